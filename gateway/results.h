#pragma once

#include "gateway/visit.h"
#include "server/rpc/http_server.h"

// A job's files, made by the code that `kiln fetch` runs, and sent as each is written.
namespace kiln {

// Such a tone map names a file of its author's choosing, and is applied outside the sandbox.
inline constexpr const char* kNoToneMapFiles = "the gateway does not open OpenColorIO configurations";
bool uses_tone_map_file(const Value& settings);

// Its status and its spec.
v1::JobUpdate look_up_job(const Session& session, int64_t job);

// What can be downloaded of a job, and what it can be run again from.
Value describe_results(const Visit& visit, int64_t job);

struct DownloadOptions {
  // An extension, such as "png" or "mp4". By default, the files that the job was submitted for.
  std::string format;
  // As for --frames. By default, all.
  std::string frames;
  // A pass to show as a PNG.
  std::string layer;
  // Unlike a zip, a tar can be unpacked as it arrives.
  bool as_tar = false;
  // Whether the files are to be saved, and not just looked at.
  bool is_saved = false;
  // Whether to refuse what would fail, and send nothing.
  bool only_checks = false;
};

// One file as it is, or several in an archive. For a job that has yet to end, they come as they finish.
HttpReply download_results(const std::shared_ptr<Visit>& visit, int64_t job, const DownloadOptions& options);

// Waits for a job's first picture, as a PNG, and then removes the job.
std::string take_preview(const std::shared_ptr<Visit>& visit, int64_t job);

// Sends the warnings, and then a job's progress and tiles. Throws unless the job is done, and then cancels it.
void stream_tiles(const Visit& visit, int64_t job, const Value& warnings, const HttpSink& send);

}  // namespace kiln
