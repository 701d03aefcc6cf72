#include "job/blend_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/read_file.h"
#include "import/blend/blender_process.h"
#include "job/declarations.h"
#include "scene/frames.h"

namespace kiln {
namespace {

constexpr size_t kMostProblemsShown = 30;

constexpr auto kBlenderKeys = keys_of<JobBlender>(
    key<&JobBlender::view_layer>(
        {.name = "view_layer",
         .type = Type::kText,
         .choices = kOrNumber,
         .help = "The name or number of a view layer. By default, the first that is rendered"}),
    key<&JobBlender::compositor>({.name = "compositor",
                                  .type = Type::kBoolean,
                                  .fallback = "true",
                                  .help = "Whether Blender applies the file's compositor to each frame"}),
    key<&JobBlender::scripts>({.name = "scripts",
                               .type = Type::kBoolean,
                               .fallback = "false",
                               .help = "Runs the file's Python scripts and drivers. Only --set can turn it on"}),
    key<&JobBlender::ignore_problems>(
        {.name = "ignore_problems",
         .type = Type::kBoolean,
         .fallback = "false",
         .help = "Renders, with warnings, a file that lacks a texture or has something that Kiln does not support"}));
constexpr Section kBlender("blender", "How a .blend scene is read", kBlenderKeys);

struct FileFrames {
  int current = 0, first = 0, last = 0, step = 0;

  static void fields(auto& self, auto& io) {
    io.required("current", self.current);
    io.required("first", self.first);
    io.required("last", self.last);
    io.required("step", self.step);
  }
};

struct ExportedFrame {
  std::string job;
  std::vector<std::string> problems, warnings;

  static void fields(auto& self, auto& io) {
    io.required("job", self.job);
    io.required("problems", self.problems);
    io.required("warnings", self.warnings);
  }
};

// A slip in these keys need not wait for Blender. The others may be just changes to what the file supplies.
CheckedRenderJob check_own_keys(const JobFile& file) {
  Value own = file.written();
  for (const char* key : {"camera", "environment", "materials", "tonemap", "mist"}) own = own.with(key, {});
  CheckedRenderJob job = CheckedRenderJob::read(check_object(render_job_declaration(), own, file.context()), own);
  if (job.blender && job.blender->scripts && !file.is_overridden("blender.scripts")) {
    refuse(file.context(), "blender.scripts",
           "a job file cannot let scripts run; if you trust the .blend, add --set blender.scripts=true");
  }
  return job;
}

class BlendJob {
 public:
  BlendJob(const JobFile& file, ImportLog& log, const ExportedFrames& exported, const StageWritten& stage)
      : file_(file),
        log_(log),
        exported_(exported),
        stage_(stage),
        job_(check_own_keys(file)),
        options_(job_.blender.value_or(kBlender.defaults())),
        name_(shown(*job_.scene)) {}

  RenderSettings stage(const std::stop_token& stop) {
    if (exported_) return stage_animation(parse_frames(job_.frames.value_or("")));
    const FileFrames frames = reading(name_, [&] { return open(stop); });
    if (job_.frames && !job_.turntable) return stage_animation(selected_frames(frames));
    if (!job_.turntable && wants_motion()) return stage_animation({std::clamp(frames.current, 0, kLastFrame)});
    ask_for(frames.current);
    const Value written = receive_job();
    blender_->end();
    RenderSettings settings = stage_(written, nullptr);
    if (!settings.animated) settings.frames[0].number = std::clamp(frames.current, 0, kLastFrame);
    return settings;
  }

  void add_compositor(RenderSettings& settings, std::string& content) const {
    if (compositor_passes_.is_null()) return;
    settings.compositor_passes = added_passes();
    content = read_file(blender_->folder() / "compositor.blend");
    // Blender never writes the same bytes twice, but a job that is run again must have the same settings.
    settings.compositor = Hash::of(
        Value::list({std::filesystem::absolute(*job_.scene).string(), int64_t{saved_.time_since_epoch().count()},
                     to_stored(job_.subscene), to_stored(options_.view_layer)})
            .dump());
  }

 private:
  // Those that only the compositor wants.
  std::vector<RenderPass> added_passes() const {
    auto passes = from_stored<std::vector<RenderPass>>(compositor_passes_);
    std::erase_if(passes, [&](RenderPass pass) { return job_.options.wants(pass); });
    return passes;
  }

  std::vector<RenderPass> all_passes() const {
    std::vector<RenderPass> passes = job_.options.passes;
    std::ranges::copy(added_passes(), std::back_inserter(passes));
    return passes;
  }

  bool wants_motion() const { return std::ranges::count(all_passes(), RenderPass::kMotion) > 0; }

  FileFrames open(const std::stop_token& stop) try {
    const Value camera = file_.written()["camera"]["name"];
    blender_.emplace(Value::object({{"module", "export_service"},
                                    {"file", std::filesystem::absolute(*job_.scene).string()},
                                    {"scripts", options_.scripts},
                                    {"compositor", options_.compositor},
                                    {"scene", to_stored(job_.subscene)},
                                    {"view_layer", to_stored(options_.view_layer)},
                                    {"camera", camera.is_null() || camera.is_text() ? camera : camera.dump()},
                                    {"needs_camera", uses_own_camera(file_.written())},
                                    {"shutter", to_stored(job_.shutter)},
                                    {"shutter_position", file_.written()["motion_blur"]["position"]},
                                    {"size", job_.has_chosen_size ? to_stored(job_.options.size) : Value()}}),
                     stop);
    const Value opened = blender_->receive();
    saved_ = std::filesystem::last_write_time(*job_.scene);
    compositor_passes_ = opened["compositor_passes"];
    return from_stored<FileFrames>(opened.with("compositor_passes", {}));
  } catch (const BlenderCrash& crash) {
    // So far it has only read the file.
    throw InputError("{}", crash.what());
  }

  std::vector<int> selected_frames(const FileFrames& frames) const try {
    return parse_frames(job_.frames == "all" ? fmt::format("{}-{}x{}", frames.first, frames.last, frames.step)
                                             : *job_.frames);
  } catch (const InputError& error) {
    refuse(file_.context(), "frames", error.what());
  }

  // Two sets of files take turns.
  void ask_for(int frame) {
    asked_frame_ = frame;
    if (exported_) return;
    blender_->send(Value::object({{"frame", frame}, {"name", ++asked_ % 2 == 1 ? "frame" : "next_frame"}}));
  }

  Value receive_job() try {
    const auto frame = exported_ ? ExportedFrame{.job = exported_(asked_frame_)}
                                 : from_stored<ExportedFrame>(reading(name_, [&] { return blender_->receive(); }));
    for (const std::string& warning : frame.warnings) log_.warn(*job_.scene, warning);
    report(frame.problems);
    const Value exported = Value::parse(read_file(frame.job));
    const std::filesystem::path scene = std::filesystem::path(frame.job).parent_path() / exported["scene"].text();
    return over_exported_job(file_.written(), exported.with("scene", scene.string()))
        .with("passes", to_stored(all_passes()));
  } catch (const BlenderCrash& crash) {
    throw Error("{}: at frame {}, {}", name_, asked_frame_, crash.what());
  }

  void report(std::vector<std::string> problems) const {
    if (options_.ignore_problems || problems.empty()) {
      for (const std::string& problem : problems) log_.warn(*job_.scene, problem);
      return;
    }
    if (const size_t count = problems.size(); count > kMostProblemsShown) {
      problems.resize(kMostProblemsShown);
      problems.push_back(fmt::format("and {} more", count - kMostProblemsShown));
    }
    throw InputError(
        "{}: {} would not look as it does in Cycles:\n  {}\nTo render it all the same, add "
        "--set blender.ignore_problems=true",
        name_, job_.frames ? fmt::format("frame {}", asked_frame_) : "the picture", fmt::join(problems, "\n  "));
  }

  // A job has one set of options. A seed that changes is an "animated_seed".
  void expect_same_options(const RenderOptions& first, RenderOptions later) const {
    later.seed = first.seed;
    const Value before = to_stored(first);
    const Value after = to_stored(later);
    std::set<std::string> changed;
    for (const Value& options : {before, after}) {
      for (const auto& [key, value] : options.entries()) {
        if (before[key] != after[key])
          changed.insert(
              fmt::format("Kiln cannot animate the settings behind \"{}\", and keeps the first frame's", key));
      }
    }
    report({changed.begin(), changed.end()});
  }

  RenderSettings stage_animation(const std::vector<int>& selected) {
    ask_for(selected[0]);
    std::set<int> waiting(selected.begin() + 1, selected.end());
    const std::vector<int> neighbours = wants_motion() ? neighbour_frames_of(selected) : std::vector<int>();
    waiting.insert(neighbours.begin(), neighbours.end());
    std::vector<int> metered;
    std::optional<RenderSettings> whole;
    FrameSequence sequence;
    for (bool has_next = true; has_next;) {
      const Value written = receive_job();
      sequence.frame = asked_frame_;
      // Only the first frame tells whether others must be metered.
      if (whole) has_next = ask_for_next(waiting);
      RenderSettings one = stage_(written, &sequence);
      if (whole) {
        expect_same_options(*whole, one);
        add_frame(*whole, std::move(one));
        continue;
      }
      whole = std::move(one);
      if (whole->animated && whole->tone_map.adapts) metered = meter_frames_for(selected, /*loops=*/false);
      waiting.insert(metered.begin(), metered.end());
      waiting.erase(selected[0]);
      has_next = ask_for_next(waiting);
    }
    std::ranges::sort(whole->frames, {}, &StagedFrame::number);
    const auto is_among = [](const std::vector<int>& numbers) {
      return [&](const StagedFrame& frame) { return std::ranges::binary_search(numbers, frame.number); };
    };
    std::ranges::copy_if(whole->frames, std::back_inserter(whole->meter_frames), is_among(metered));
    std::ranges::copy_if(whole->frames, std::back_inserter(whole->neighbour_frames), is_among(neighbours));
    std::erase_if(whole->frames, std::not_fn(is_among(selected)));
    return std::move(*whole);
  }

  bool ask_for_next(std::set<int>& waiting) {
    if (waiting.empty()) {
      if (blender_) blender_->end();
      return false;
    }
    ask_for(waiting.extract(waiting.begin()).value());
    return true;
  }

  const JobFile& file_;
  ImportLog& log_;
  const ExportedFrames& exported_;
  const StageWritten& stage_;
  CheckedRenderJob job_;
  JobBlender options_;
  std::string name_;
  std::optional<BlenderProcess> blender_;
  std::filesystem::file_time_type saved_;
  // Null if no compositor is to be applied.
  Value compositor_passes_;
  int asked_ = 0;
  int asked_frame_ = 0;
};

}  // namespace

constexpr Declaration kBlenderDeclaration = kBlender.declaration;

JobBlender JobBlender::from_stored(const Value& checked) { return kBlender.read(checked); }

RenderSettings stage_blend_job(const JobFile& file, ImportLog& log, const std::stop_token& stop,
                               const ExportedFrames& exported, const StageWritten& stage, std::string& compositor) {
  BlendJob job(file, log, exported, stage);
  RenderSettings settings = job.stage(stop);
  job.add_compositor(settings, compositor);
  return settings;
}

}  // namespace kiln
