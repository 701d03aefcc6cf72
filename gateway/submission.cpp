#include "gateway/submission.h"

#include <algorithm>
#include <array>
#include <glm/common.hpp>

#include "client/commands.h"
#include "client/receipt.h"
#include "core/farm_errors.h"
#include "core/suggest.h"
#include "gateway/importer.h"
#include "gateway/results.h"
#include "gateway/work_folder.h"
#include "job/job_file.h"
#include "scene/settings.h"
#include "scene/stored.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr double kPreviewSide = 640;
constexpr int kPreviewSamples = 16;
constexpr int kPreviewPriority = 1000;
constexpr int64_t kMostResultBytes = 64 << 20;

Value run_import(const Visit& visit, const WorkFolder& folder, const JobOrder& order, const char* task) {
  GatewayResources& resources = visit.resources;
  for (const char* part : {"in", "out"}) fs::create_directory(folder.path() / part);
  visit.uploads->link(order.upload.value(), folder.path() / "in");
  const Value request = Value::object({{"task", task}, {"order", to_stored(order)}, {"room", resources.upload_bytes}});
  write_private_file(folder.path() / "in/request.json", request.dump(), Durability::kCache);
  while (!resources.imports.try_acquire_for(std::chrono::milliseconds(100))) {
    if (visit.session().stop.stop_requested()) throw Interrupted();
  }
  const auto release = [](std::counting_semaphore<>* turns) { turns->release(); };
  const std::unique_ptr<std::counting_semaphore<>, decltype(release)> turn(&resources.imports);
  run_in_sandbox(kImporterCommand, folder.path(), resources.import_limits, visit.session().stop);

  const File written(folder.path() / "out/result.json", O_RDONLY);
  if (written.size() > kMostResultBytes) throw InputError("the job's settings are too large");
  const Value result = Value::parse(written.read_all());
  if (result.has("damaged")) visit.uploads->remove(Hash::from_hex(result["damaged"].text()));
  if (result.has("error")) throw InputError("{}", result["error"].text());
  return result;
}

// Only what no imported file depends on.
Value changed_settings(Value settings, const JobOrder& order) {
  constexpr std::array<std::string_view, 3> kKeys{"samples", "denoise", "tonemap"};
  if (kind_of(settings) != JobKind::kRender) {
    if (order.set.empty() && order.preset.empty()) return settings;
    throw InputError("to change this job, drop its files");
  }
  for (const std::string& assignment : order.set) {
    const Overridden changed = apply_override(settings, assignment);
    if (std::ranges::none_of(kKeys, [&](auto key) { return is_within(changed.place, std::string(key)); }))
      throw InputError("to change {}, drop the job's files", in_quotes(changed.place));
    settings = changed.place == "samples" ? changed.job.with("time_limit", {}) : changed.job;
  }
  return check_settings(settings);
}

Value preview_settings(const Value& settings) {
  if (kind_of(settings) != JobKind::kRender) return settings;
  RenderSettings render = read_render_settings(settings);
  const double scale = std::min(1.0, kPreviewSide / std::max(render.size.width, render.size.height));
  const auto scaled = [&](Size size) {
    return Size{std::max(static_cast<int>(size.width * scale), 1), std::max(static_cast<int>(size.height * scale), 1)};
  };
  render.size = scaled(render.size);
  if (render.crop) {
    render.crop->size = scaled(render.crop->size);
    render.crop->position = glm::min(glm::ivec2(glm::dvec2(render.crop->position) * scale),
                                     glm::ivec2(render.size.width - 1, render.size.height - 1));
  }
  render.samples = std::min(render.samples, kPreviewSamples);
  render.frames.resize(1);
  render.passes.clear();
  render.time_limit.reset();
  return stored_settings(render);
}

v1::JobSpec spec_for(const Visit& visit, const JobOrder& order, Value settings, JobPurpose purpose) {
  if (uses_tone_map_file(settings)) throw InputError("{}; choose another tone map", kNoToneMapFiles);
  RunRequest request{.job = {order.file}, .priority = order.priority, .engine = visit.resources.engine};
  request.title = order.name;
  request.outputs.assign(order.outputs.begin(), order.outputs.end());
  // Without this, `kiln fetch` would try to put them in a PNG.
  if (request.outputs.empty() && !settings["passes"].items().empty())
    request.outputs = {request.job.file.stem().string() + (settings["animated"] == true ? "_####.exr" : ".exr")};
  if (purpose == JobPurpose::kPreview) {
    settings = preview_settings(settings);
    request.title = "Preview of " + fs::path(order.file).filename().string();
    request.priority = kPreviewPriority;
    request.outputs.clear();
  }
  v1::JobSpec spec = make_spec({.settings = settings}, request);
  // They would be the gateway's own folders.
  spec.clear_paths();
  spec.set_streamed(purpose != JobPurpose::kFiles);
  spec.set_key(make_job_key(WorkDate::clock::now()));
  return spec;
}

// The farm may have taken a job whose reader has just left. Submitting its key again tells which job that is.
int64_t submit_or_withdraw(const JobSession& session, const v1::JobSpec& spec) try {
  return submit_job(session, spec);
} catch (const Interrupted&) {
  const int64_t job = spec.streamed() ? session.connection.submit(spec, {}).job() : 0;
  if (job != 0) session.connection.control(job, v1::ControlRequest::ACTION_REMOVE, {});
  throw;
}

SubmittedJob submit_upload(const Visit& visit, const Value& request, JobPurpose purpose) {
  const auto order = from_stored<JobOrder>(request["order"]);
  const WorkFolder folder(visit.resources.work);
  const Value imported = run_import(visit, folder, order, purpose == JobPurpose::kPreview ? "preview" : "import");
  SubmittedJob job{.spec = spec_for(visit, order, imported["settings"], purpose), .warnings = imported["warnings"]};
  if (purpose == JobPurpose::kFiles) visit.uploads->keep_request(job.spec.key(), request);
  LocalCache cache(folder.path() / "out/cache", visit.resources.import_limits.disk_bytes, LocalCache::Hold::kNothing);
  FarmBlobs blobs(visit.session().connection, cache, {});
  job.id = submit_or_withdraw({visit.session(), blobs, visit.session().home}, job.spec);
  return job;
}

SubmittedJob submit_again(const Visit& visit, JobOrder order, JobPurpose purpose) try {
  const v1::JobSpec earlier = look_up_job(visit.session(), order.earlier_job.value()).spec();
  order.file = earlier.name();
  order.outputs.assign(earlier.files().begin(), earlier.files().end());
  SubmittedJob job{.spec = spec_for(visit, order, changed_settings(Value::parse(earlier.settings()), order), purpose)};
  job.spec.set_tile(earlier.tile());
  job.spec.set_exact(earlier.exact());
  *job.spec.mutable_needs() = earlier.needs();
  if (purpose == JobPurpose::kFiles) visit.uploads->keep_request(job.spec.key(), Value::object());
  job.id = submit_or_withdraw(visit.session(), job.spec);
  return job;
} catch (const MissingBlob&) {
  throw InputError("the farm no longer has the files of job {}; drop them again", *order.earlier_job);
}

}  // namespace

Value list_upload(const Visit& visit, const Hash& upload) {
  return run_import(visit, WorkFolder(visit.resources.work), {.upload = upload}, "list");
}

SubmittedJob submit_order(const Visit& visit, const Value& request, JobPurpose purpose) {
  const auto order = from_stored<JobOrder>(request["order"]);
  if (order.upload.has_value() == order.earlier_job.has_value())
    throw InputError("a job is made from an upload, or from an earlier job");
  return order.upload ? submit_upload(visit, request, purpose) : submit_again(visit, order, purpose);
}

}  // namespace kiln
