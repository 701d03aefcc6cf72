#include "server/jobs/job_spec.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "server/jobs/job_outputs.h"
#include "wire/limits.h"
#include "wire/messages.h"

namespace kiln {

void check_priority(int priority) {
  if (priority < -limits::kPriority || priority > limits::kPriority) {
    throw InputError("a priority must be from -{0} to {0}", limits::kPriority);
  }
}

void check_spec(const v1::JobSpec& spec) {
  const auto too_long = [](const std::string& text) { return text.size() > limits::kNameBytes; };
  if (spec.key().empty() || too_long(spec.key()))
    throw InputError("a job needs a key of 1 to {} bytes", limits::kNameBytes);
  if (too_long(spec.name()) || too_long(spec.title()) || std::ranges::any_of(spec.files(), too_long)) {
    throw InputError("a name may have at most {} bytes", limits::kNameBytes);
  }
  if (std::max(spec.files_size(), spec.paths_size()) > limits::kFilesPerJob)
    throw InputError("-o may be given at most {} times", limits::kFilesPerJob);
  if (spec.settings().size() > limits::kSettingsBytes) {
    throw InputError("a job's settings may take at most {} MiB", limits::kSettingsBytes >> 20);
  }
  if (spec.tile() < 0 || spec.tile() > limits::kTileSide)
    throw InputError("--tile may be at most {}", limits::kTileSide);
  if (std::ranges::any_of(spec.paths(), [](const std::string& path) { return path.size() > limits::kPathBytes; }))
    throw InputError("a path may have at most {} bytes", limits::kPathBytes);
  if (spec.needs_size() > limits::kTags) throw InputError("--needs may be given at most {} times", limits::kTags);
  if (spec.after_size() > limits::kJobsBefore)
    throw InputError("--after may be given at most {} times", limits::kJobsBefore);
  std::ranges::for_each(spec.needs(), checked_tag);
  check_priority(spec.priority());
}

void require_kernels(const Plan& plan, const std::vector<const v1::WorkerProfile*>& workers) {
  if (workers.empty()) return;
  for (const std::string& kernel : workers.front()->absent_kernels()) {
    const auto lacks = [&](const auto* worker) { return std::ranges::count(worker->absent_kernels(), kernel) > 0; };
    if (std::ranges::count(plan.stages, kernel, &Stage::kernel) == 0 || !std::ranges::all_of(workers, lacks)) continue;
    throw InputError(
        "the job needs {}, whose library no worker was built with; install micromamba, mamba or conda and run "
        "scripts/build again",
        kernel);
  }
}

void describe_spec(const v1::JobSpec& spec, const google::protobuf::RepeatedPtrField<v1::Output>& outputs,
                   v1::JobStatus& status) {
  status.set_file(printable_line(spec.name()));
  if (!spec.title().empty()) status.set_name(printable_line(spec.title()));
  if (status.name().empty()) status.set_name(status.file());
  for (const std::string& file : spec.files()) status.add_outputs(printable_line(file));
  for (const std::string& tag : spec.needs()) status.add_needs(checked_tag(tag));
  *status.mutable_after() = spec.after();
  status.set_streamed(spec.streamed());
  const std::vector<int> frames = frames_of(outputs);
  status.set_frames(describe_frames(frames));
  status.set_frame_count(static_cast<int>(frames.size()));
}

int64_t record_bytes(const v1::JobStatus& status) {
  constexpr size_t kLeast = 1024;
  size_t bytes = kLeast + status.name().size() + status.file().size() + status.frames().size() +
                 sizeof(JobId) * status.after_size() + 2 * limits::kWordBytes * status.needs_size();
  for (const std::string& output : status.outputs()) bytes += output.size();
  return static_cast<int64_t>(bytes);
}

int64_t plan_bytes(const v1::JobSpec& spec, const TaskGraph& graph) {
  constexpr int64_t kForTask = 64;
  constexpr int64_t kForStage = 4096;
  constexpr int64_t kForBlob = 160;
  constexpr int64_t kForJsonByte = 16;
  int64_t bytes =
      kForTask * graph.size() + kForBlob * std::ssize(graph.input_blobs()) + kForJsonByte * std::ssize(spec.settings());
  for (const Stage& stage : graph.plan().stages) bytes += kForStage + std::ssize(stage.assets) * int64_t{sizeof(Hash)};
  return bytes;
}

}  // namespace kiln
