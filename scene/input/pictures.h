#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/blob.h"
#include "scene/input/import_log.h"

namespace kiln {

// The pictures that materials name. A material holds a ticket for each until the job's replacements are made, so
// that only those still in use are decoded, all at once.
class Pictures {
 public:
  using Ticket = std::string;
  // Takes a Bitmap blob and returns another.
  using Conversion = std::function<std::string(std::string bitmap)>;

  explicit Pictures(ImportLog& log) : log_(log) {}

  Ticket add_file(const std::filesystem::path& file);
  // A file that a model names, and that may be missing.
  Ticket add_companion(const std::filesystem::path& model, std::string_view written);
  // A file inside a model. `origin` names it in messages.
  Ticket add_embedded(std::string origin, std::string file_bytes);
  // `name` stands for the conversion, so that materials that share a picture share the work.
  Ticket add_converted(const Ticket& original, const std::string& name, Conversion convert);

  // Throws one InputError that lists all of these that are missing.
  void expect_present(const std::set<Ticket>& tickets) const;
  // Decodes in parallel. Throws InputError.
  std::map<Ticket, Hash> store(const std::set<Ticket>& tickets, BlobSink& blobs) const;

 private:
  struct Source {
    std::string origin;
    std::filesystem::path file;
    Blob embedded;
    std::string missing;  // the path as written, if there is no such file
    Conversion convert;
  };

  Ticket add(Source source);
  const Source& source_of(const Ticket& ticket) const { return sources_.at(std::stoul(ticket)); }
  static std::string decode(const Source& source);

  ImportLog& log_;
  std::vector<Source> sources_;
  std::map<std::filesystem::path, Ticket> file_tickets_;
  std::map<std::pair<Ticket, std::string>, Ticket> converted_tickets_;
};

}  // namespace kiln
