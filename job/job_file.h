#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/blob.h"
#include "core/check.h"
#include "import/import_log.h"
#include "import/json_text.h"

namespace kiln {

struct Overridden {
  Value job;
  std::string place;  // of the value that was set
};

// Applies one `key.path=value`. A step is a key, a "key in quotes" or a list index, as in lights[0].intensity or
// lights.0.intensity. The value is JSON, or 1920x1080 for a size, or else text. Throws InputError.
Overridden apply_override(const Value& job, std::string_view assignment);

// A job as the user wrote it, in a file and on the command line. A bare model is the job that has it as its scene.
class JobFile {
 public:
  // With `shows_terrain`, a terrain job likewise is the render job that has it as its object.
  JobFile(const std::filesystem::path& file, const std::vector<std::string>& overrides, ImportLog& log,
          bool shows_terrain = false);
  JobFile(const JobFile&) = delete;
  JobFile& operator=(const JobFile&) = delete;

  const Value& written() const { return written_; }
  bool is_bare_model() const { return !text_; }
  // Whether the command line set this place.
  bool is_overridden(const std::string& place) const;
  // "render", "post" or "terrain".
  std::string kind() const;

  // It locates errors in the text, and turns each file's name into the path where it was found.
  const CheckContext& context() const { return context_; }

  // The settings of a terrain job.
  Value import_terrain(BlobSink& blobs, bool with_models = false) const;

 private:
  std::string locate(const std::string& place) const;
  std::string find(const std::string& written) const;

  std::filesystem::path file_;
  std::filesystem::path folder_;
  ImportLog& log_;
  std::optional<JsonText> text_;
  std::vector<std::string> overridden_places_;
  Value written_;
  CheckContext context_;
};

}  // namespace kiln
