#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>

#include "core/blob.h"
#include "scene/terrain/terrain_bake.h"

namespace kiln {

// Something that is wrong with a job.
struct JobFault {
  // Empty if the fault lies outside the nodes.
  std::string node;
  // Within the node, or else within the job: "points[2]" or "outputs[0].file".
  std::string place;
  std::string cause;

  Value to_value() const { return Value::object({{"node", node}, {"place", place}, {"cause", cause}}); }
};

// When each of some files was last changed.
class FileDates {
 public:
  void note(const std::filesystem::path& file);
  void note(const FileDates& others);
  // As a job writes it. There may be no such file yet, or it may be a pattern.
  void note_name(const std::filesystem::path& folder, const std::string& name);
  // The same files, as they are now.
  FileDates renewed() const;
  bool have_changed() const;

 private:
  std::map<std::filesystem::path, std::filesystem::file_time_type> dates_;
  std::map<std::filesystem::path, std::set<std::string>> matches_;
};

// As much of a job as works. A graph is often unfinished while it is edited, so each faulty part is set aside, with
// whatever reads it.
struct EditedJob {
  // What is left, as the user wrote it.
  Value written;
  // Absent if the fault is in no one part.
  std::optional<TerrainBake> bake;
  std::optional<NodePort> ground;
  // The job names a ground, which has been set aside.
  bool has_lost_ground = false;
  std::vector<JobFault> faults;
  // The nodes that read a faulty one.
  std::set<std::string> blocked;
  std::vector<std::string> warnings;
  std::shared_ptr<BlobSource> imports;
  FileDates files;
};

// The job without these nodes and all that reads them, which are added to `names`.
Value without_nodes(const Value& written, std::set<std::string>& names);

// Loads one job after another, and reads no file of heights again unless it has to. Safe from several threads.
class JobLoader {
 public:
  explicit JobLoader(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // Throws Interrupted if it is stopped while it waits for its turn.
  std::shared_ptr<const EditedJob> load(const Value& written, const std::stop_token& stop);
  // Whether a file that the last job reads has changed since.
  bool is_stale();

 private:
  class Imports;

  Value import(const Value& written, const CheckContext& context, EditedJob& job);

  std::filesystem::path folder_;
  std::mutex mutex_;
  Value last_written_;
  std::shared_ptr<const EditedJob> last_;
  std::shared_ptr<Imports> imports_;
};

}  // namespace kiln
