// `kiln fetch`, and `kiln watch`, which is the same without the files.
#include "client/fetch.h"

#include <algorithm>

#include "client/compositing.h"
#include "client/follow.h"
#include "client/receipt.h"
#include "core/error.h"
#include "core/text.h"
#include "picture/output_paths.h"
#include "plan/plan.h"
#include "scene/settings.h"

namespace kiln {
namespace {

// Following waits for ever for a coordinator to come back, which is wrong for one that was never there.
// The status is empty if there is no such job, which following then reports.
v1::JobStatus look_up(const Session& session, int64_t job) {
  v1::JobPage page;
  session.patiently([&] { page = session.connection.list_jobs(std::max<int64_t>(job, 1) - 1, session.stop); });
  return page.jobs().empty() || page.jobs(0).id() != job ? v1::JobStatus() : page.jobs(0);
}

// The coordinator notes only the second, so the id orders the jobs within it.
WorkDate listed_date(const v1::JobStatus& status) {
  return WorkDate::clock::from_time_t(status.submitted()) + std::chrono::nanoseconds(status.id());
}

// A newer client may have submitted the job, and a setting that this one does not know must not be passed over.
Value known_settings(const v1::JobSpec& spec, int64_t job) {
  Value settings = Value::parse(spec.settings());
  try {
    if (spec.protocol() != 0) make_plan(settings, {.tile = spec.tile()});
  } catch (const InputError& error) {
    throw Error("job {} needs a newer build; upgrade Kiln on this machine: {}", job, error.what());
  }
  return settings;
}

// Each frame's files are the same as if all were written.
Value with_frames(const Value& settings, const std::vector<int>& frames) {
  if (frames.empty() || kind_of(settings) != JobKind::kRender) return settings;
  std::vector<Value> kept = settings["frames"].items();
  std::erase_if(kept,
                [&](const Value& frame) { return !std::ranges::binary_search(frames, frame["number"].integer()); });
  return settings.with("frames", Value::list(kept));
}

// A video of some frames must not take the place of the whole one.
void leave_out_videos(Destination& destination, int64_t job) {
  const auto is_video = [](const std::filesystem::path& path) { return OutputPath::of(path).is_video(); };
  if (std::erase_if(destination.paths, is_video) > 0 && destination.paths.empty()) {
    throw InputError("job {} writes only a video; with --frames, add -o NAME_####.png, or -o for another video", job);
  }
}

}  // namespace

std::unique_ptr<Delivery> open_fetched(const JobSession& session, const v1::JobStatus& status, const v1::JobSpec& spec,
                                       Destination destination, const FetchRequest& request) {
  if (!destination.submitted) destination.submitted = listed_date(status);
  destination.force = request.force;
  const Value settings = with_frames(known_settings(spec, status.id()), request.frames);
  if (!settings.has("compositor")) return open_delivery(settings, destination);
  // With other settings, these frames are not taken for composited ones when a later fetch resumes.
  if (request.no_compositor) return open_delivery(settings.with("compositor", {}), destination);
  std::optional<std::string> compositor = recall_compositor(session.home, settings);
  if (!compositor) {
    throw InputError(
        "job {} uses Blender's compositor, which stays on the machine that submitted it; fetch it there, or add "
        "--no-compositor",
        status.id());
  }
  return with_compositor(open_delivery(settings, destination), settings, std::move(*compositor), session.stop);
}

void watch_command(const JobSession& session, int64_t job) {
  look_up(session, job);
  follow_job(session, job, nullptr);
}

void fetch_command(const JobSession& session, int64_t job, const FetchRequest& request) {
  const v1::JobStatus status = look_up(session, job);
  const auto open = [&](const v1::JobSpec& spec) {
    Destination destination = recall_destination(session.home, spec);
    if (!request.outputs.empty()) {
      destination.paths = request.outputs;
    } else if (!request.frames.empty()) {
      leave_out_videos(destination, job);
    }
    return open_fetched(session, status, spec, std::move(destination), request);
  };
  follow_job(session, job, open, {.is_repeat = status.fetched() && request.outputs.empty(), .frames = request.frames});
}

}  // namespace kiln
