#pragma once

#include <stop_token>

#include "editor/edited_job.h"
#include "editor/job_folder.h"
#include "editor/packet.h"

namespace kiln {

inline constexpr std::string_view kRenderFolder = "renders";

// Bakes and renders. Each is an ordinary command of this program, in a process of its own, so it gives the same files
// as one that the user types. Its "status" and "log" lines are sent as they come, and then its "exit".
//
// A stop ends the command. As with Ctrl-C, a farm goes on with the job.
class Exports {
 public:
  // `farm` is a join file, or empty if there is none.
  Exports(JobFolder& folder, std::filesystem::path farm) : folder_(folder), farm_(std::move(farm)) {}

  bool has_farm() const { return !farm_.empty(); }

  // Of the job as it is saved. These throw InputError for options that are wrong.
  void bake(const Value& options, const Packet::Sink& sink, const std::stop_token& stop) const;
  // Of the job as it stands, to a new file in renders/.
  void render(const EditedJob& job, const Value& options, const Packet::Sink& sink, const std::stop_token& stop) const;
  void cancel_on_farm(int64_t job, const Packet::Sink& sink, const std::stop_token& stop) const;

 private:
  void run(std::vector<std::string> words, bool on_farm, const Packet::Sink& sink, const std::stop_token& stop) const;

  JobFolder& folder_;
  std::filesystem::path farm_;
};

}  // namespace kiln
