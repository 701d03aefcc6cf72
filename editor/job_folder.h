#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "core/hash.h"
#include "core/value.h"

namespace kiln {

// A job file and what the editor keeps beside it. It is the page's only way to the disk. Everything here throws
// InputError or Error, and is safe from several threads.
//
//   island.json                the job
//   island.layout.json         where its nodes lie on the canvas
//   .kiln-edit/island.json/    unsaved work: draft.json, and pictures that are named by their hashes
//
// "Pictures" are always {"a name in the job": "the hash of its unsaved picture"}.
class JobFolder {
 public:
  // The job need not exist yet, but its folder must.
  explicit JobFolder(const std::filesystem::path& job);
  // Removes the unsaved pictures that no draft needs.
  ~JobFolder();
  JobFolder(const JobFolder&) = delete;
  JobFolder& operator=(const JobFolder&) = delete;

  const std::filesystem::path& job() const { return job_; }
  const std::filesystem::path& folder() const { return folder_; }

  // Empty if there is no such file.
  std::string read_text();
  // Each is null if there is none.
  Value read_layout() const;
  Value read_draft() const;
  // It changes whenever the draft does, and is empty if there is none.
  std::string draft_version() const;
  // The names of the files that a job could read, for the page to offer.
  Value list_files() const;

  // Parses the page's text, and gives each node its unsaved picture. It refuses a file that lies outside the folder,
  // unless the job's file has named it.
  Value parse(const std::string& text, const Value& pictures);

  // Returns false, and writes nothing, unless the file's text is still `base`.
  bool save(const std::string& text, const std::string& base, const Value& layout, const Value& pictures);
  // Null removes it. Returns its new version, or nothing if there is a draft that is not `known`, which then stays.
  std::optional<std::string> write_draft(const Value& draft, const std::string& known);
  // Each writes the losing side of a clash beside the job, and returns that file's name.
  std::string keep_copy(const std::string& text);
  std::string keep_copy_of_file();

  // The absolute path of a name that the page gives. Throws InputError unless it lies in the folder.
  std::filesystem::path inside(const std::string& name) const;
  // A name in the folder that no file has, such as "island.2.json" for ("island.", ".json"). None is given twice.
  std::filesystem::path unused(const std::string& start, const std::string& end);

  // Makes the folder of unsaved work, and returns a path in it.
  std::filesystem::path scratch(const std::string& name) const;
  // Takes the content of a PNG file.
  Hash keep_picture(std::string_view content);
  std::filesystem::path picture(const Hash& name) const { return drafts_ / (name.hex() + ".png"); }
  void forget_picture(const Hash& name);

 private:
  std::string read_text_locked();
  std::filesystem::path layout_file() const;
  bool is_inside(const std::filesystem::path& path) const;
  bool may_escape(const std::string& pattern) const;
  Value parse_locked(const std::string& text);
  void save_layout(const Value& layout);
  void save_picture(const std::string& name, const Hash& content);
  std::string write_copy(const std::string& text);

  std::filesystem::path job_;
  std::filesystem::path folder_;
  std::filesystem::path drafts_;
  std::mutex mutex_;
  // What the job's file has named at any time.
  std::set<std::string> named_;
  std::string last_read_;
  bool has_byte_order_mark_ = false;
  std::set<Hash> own_pictures_;
  std::mutex naming_;
  std::set<std::filesystem::path> given_names_;
};

}  // namespace kiln
