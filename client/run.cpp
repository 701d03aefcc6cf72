#include <utility>

#include "client/commands.h"
#include "client/compositing.h"
#include "client/follow.h"
#include "client/local_mipmaps.h"
#include "client/receipt.h"
#include "client/tile_stream.h"
#include "core/farm_errors.h"
#include "core/text.h"
#include "job/job_file.h"
#include "picture/preview.h"
#include "wire/limits.h"
#include "wire/messages.h"
#include "wire/versions.h"

namespace kiln {
namespace {

// The coordinator may evict a blob, or find it damaged, between being given it and being given the job.
constexpr int kUploadRounds = 5;
// For a job that took all of its time to import.
constexpr double kLeastTimeLimit = 0.001;

class CacheSink : public BlobSink {
 public:
  explicit CacheSink(const JobSession& session) : session_(session) {}

  Hash put(std::string content) override {
    if (session_.stop.stop_requested()) throw Interrupted();
    const Hash name = Hash::of(content);
    session_.blobs.store(name, std::make_shared<const std::string>(std::move(content)));
    return name;
  }

 private:
  const JobSession& session_;
};

void check_kind(const std::string& kind, const RunRequest& request) {
  if ((kind == "terrain") == request.bake) return;
  const std::string file = request.job.file.string();
  if (request.bake) throw InputError("{}: this is a {} job; use `kiln render`", file, kind);
  throw InputError("{}: --set cannot make it a terrain job; use `kiln bake`", file);
}

// Turns the job's first preset to this engine, keeping its colour and layers, or else adds one for the job's ground.
std::string preset_override(const Value& job, const std::string& preset) {
  const std::vector<Value> outputs = job["outputs"].is_list() ? job["outputs"].items() : std::vector<Value>();
  const auto found = std::ranges::find_if(outputs, [](const Value& output) { return output.has("preset"); });
  if (found != outputs.end()) return fmt::format("outputs.{}.preset={}", found - outputs.begin(), preset);
  const Value ground = job.has("height") || outputs.empty() ? job["height"] : outputs.front()["node"];
  if (ground.is_null()) throw InputError(R"(--preset needs the job's "height" to name a node)");
  return fmt::format("outputs.{}={}", outputs.size(), Value::object({{"node", ground}, {"preset", preset}}).dump());
}

// Nobody else would want the tiles, so the job ends with its reader.
void stream_job(const JobSession& session, int64_t job, const Collector::OpenDelivery& open) try {
  follow_job(session, job, open, {.with_drafts = true});
} catch (const Error&) {
  try {
    if (!session.connection.in_process()) session.connection.control(job, v1::ControlRequest::ACTION_CANCEL, {});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has ended, or the first error says what is wrong.
  }
  throw;
}

}  // namespace

// The kind is checked before the job is loaded, or the wrong command's options would be refused as unknown keys.
JobRequest job_to_load(const RunRequest& request) {
  ImportLog log;
  const JobFile file(request.job.file, request.job.overrides, log, !request.bake);
  check_kind(file.kind(), request);
  JobRequest job = request.job;
  job.shows_terrain = !request.bake;
  if (!request.preset.empty()) job.overrides.push_back(preset_override(file.written(), request.preset));
  return job;
}

v1::JobSpec make_spec(const Job& job, const RunRequest& request) {
  v1::JobSpec spec;
  spec.set_name(printable_line(request.job.file.filename().string()));
  spec.set_engine(request.engine);
  spec.set_protocol(kProtocol);
  spec.set_settings(job.settings.dump());
  spec.set_tile(request.tile);
  spec.set_priority(request.priority);
  spec.set_exact(request.exact);
  spec.set_title(printable_line(request.title));
  for (const std::string& tag : request.needs) spec.add_needs(checked_tag(tag));
  spec.mutable_after()->Assign(request.after.begin(), request.after.end());
  for (const std::filesystem::path& output : request.outputs) {
    spec.add_paths(std::filesystem::absolute(output).string());
    spec.add_files((output.has_filename() ? output : output.parent_path()).filename().string());
  }
  if (spec.settings().size() > limits::kSettingsBytes) {
    throw InputError("{}: a job's settings may take at most {} MiB", spec.name(), limits::kSettingsBytes >> 20);
  }
  return spec;
}

int64_t submit_job(const JobSession& session, const v1::JobSpec& spec) {
  for (int round = 0; round < kUploadRounds; ++round) {
    v1::SubmitReply reply;
    session.patiently([&] {
      reply = session.connection.submit(spec, session.stop);
      if (reply.job() == 0) session.upload(unpack(reply.missing_blobs()));
    });
    if (reply.job() != 0) return reply.job();
  }
  throw Error("the coordinator keeps losing this job's files");
}

void run_command(const JobSession& session, const RunRequest& request) {
  CacheSink sink(session);
  LocalMipmaps mipmaps(session);
  Job job = load_job(job_to_load(request), sink, session.stop, &mipmaps);
  if (const Value limit = job.settings["time_limit"]; limit.is_number()) {
    const double left = limit.precise_number() - Seconds(Clock::now() - session.began).count();
    job.settings = job.settings.with("time_limit", std::max(left, kLeastTimeLimit));
  }
  plan_locally(job, request.job.file, request.tile);
  v1::JobSpec spec = make_spec(job, request);
  spec.set_streamed(session.console.stream);
  Destination destination{.paths = request.outputs,
                          .job_name = request.job.file.stem(),
                          .inputs = job.files,
                          .job_file = spec.name(),
                          .engine = spec.engine()};
  const auto open = [&] {
    if (session.console.stream) return open_tile_stream(job.settings);
    std::unique_ptr<Delivery> files = open_delivery(job.settings, destination);
    if (!job.compositor.empty()) files = with_compositor(std::move(files), job.settings, job.compositor, session.stop);
    return with_preview(std::move(files), job.settings, destination);
  };
  std::unique_ptr<Delivery> delivery = open();
  destination.submitted = delivery->date_as_newest();
  spec.set_key(make_job_key(*destination.submitted));
  for (const std::string& warning : job.warnings) Console::warn(warning);

  const bool on_farm = !session.connection.in_process();
  if (on_farm) keep_receipt(session.home, spec, destination);
  if (on_farm && !job.compositor.empty()) keep_compositor(session.home, job.settings, job.compositor);
  const int64_t id = submit_job(session, spec);
  session.on_submitted();
  if (request.detach) {
    session.console.remark(
        fmt::format("Submitted job {0}. Follow it with `kiln watch {0}`, and get it with `kiln fetch {0}`.", id));
    Console::print_json(session.console.json ? Value::object({{"id", id}}) : Value(id));
    return;
  }
  if (on_farm) session.console.remark(fmt::format("Submitted job {}.", id));
  const auto reopen = [&](const v1::JobSpec& running) {
    if (std::exchange(destination.engine, running.engine()) != running.engine()) delivery.reset();
    if (running.settings() != spec.settings()) {
      job.settings = Value::parse(running.settings());
      delivery.reset();
    }
    return delivery ? std::move(delivery) : open();
  };
  if (session.console.stream) {
    stream_job(session, id, reopen);
  } else {
    follow_job(session, id, reopen, {.with_drafts = delivery->wants_drafts()});
  }
}

}  // namespace kiln
