// Times every effect, tone map, writer and reader on one core, at 1080p and 8K. An effect's time is all that workers
// spend on it: assembling halos, the kernels, and encoding and hashing the tiles.

#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <tbb/global_control.h>

#include <cmath>
#include <map>
#include <random>

#include "core/check.h"
#include "core/isa_list.h"
#include "image_io/read_image.h"
#include "picture/bands.h"
#include "picture/delivery.h"
#include "picture/develop.h"
#include "plan/plan.h"
#include "scene/settings.h"
#include "shaders/effect.h"
#include "shaders/families.h"
#include "shaders/kernels.h"
#include "tests/support/paint.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

constexpr Size kTile{256, 256};

constexpr std::string_view kOcioConfig = R"(ocio_profile_version: 2
roles: {default: linear, scene_linear: linear}
displays: {Monitor: [!<View> {name: Standard, colorspace: display}]}
colorspaces:
  - !<ColorSpace> {name: linear}
  - !<ColorSpace> {name: display, from_scene_reference: !<ExponentWithLinearTransform> {gamma: 2.4, offset: 0.055, direction: inverse}}
)";

// Like a render: smooth shading with some noise, and highlights well above white.
Image shaded_frame(Size size) {
  std::minstd_rand generator(size.area());
  std::uniform_real_distribution<float> noise(0.98F, 1.02F);
  return paint(size, [&](int x, int y) {
    const glm::vec2 at = glm::vec2(x, y) * (9.0F / static_cast<float>(size.height));
    const float light = std::exp2(4 * std::sin(at.x) * std::sin(at.y) - 2);
    return glm::vec4(light * noise(generator), 0.7F * light * noise(generator), at.y / 9 * noise(generator), 1);
  });
}

// A checkerboard of objects.
Image surfaces_tile(const Rect& rect) {
  Image tile(rect, kObjectChannel + 1);
  for (int y = rect.y; y < rect.bottom(); ++y) {
    for (int x = rect.x; x < rect.right(); ++x) {
      tile.at(kDepthChannel, x, y) = tile.at(kObjectChannel, x, y) = static_cast<float>((x / 200 + y / 200) % 3);
    }
  }
  return tile;
}

class Frames {
 public:
  const Raster& at(Size size) {
    if (!frames_.contains(size.height)) frames_[size.height] = store_tiles(shaded_frame(size), kTile.width, blobs_);
    return frames_[size.height];
  }

 private:
  MemoryBlobs blobs_;
  std::map<int, Raster> frames_;
};

// Runs a stage's tasks. Only a stage that another one reads keeps its tiles.
Raster run_stage(const Stage& stage, const std::vector<Raster>& earlier, bool keep, MemoryBlobs& blobs) {
  Raster raster{stage.tiling, {}, &blobs};
  for (int index = 0; index < stage.tiling.count(); ++index) {
    const Rect tile = stage.tiling.rect(index);
    std::vector<Image> inputs;
    inputs.reserve(stage.inputs.size());
    for (const auto& [source, reach] : stage.inputs)
      inputs.push_back(earlier[source].read(reach.region(tile, earlier[source].size())));
    std::string result =
        run_post_kernel(stage.kernel, {stage.parameters, stage.tiling.grid, tile, inputs, blobs}).encode();
    raster.tiles.push_back(keep ? blobs.put(std::move(result)) : Hash::of(result));
  }
  return raster;
}

void time_effect(benchmark::State& state, const Raster& frame, const Value& effect) {
  MemoryBlobs surface_blobs;
  Plan plan{.stages = {{.tiling = frame.tiling}}};
  std::vector<Raster> given{frame};
  const auto add_surfaces = [&](int factor) {
    Raster& raster = given.emplace_back(
        Raster{{{frame.size().width * factor, frame.size().height * factor}, kTile}, {}, &surface_blobs});
    for (int index = 0; index < raster.tiling.count(); ++index)
      raster.tiles.push_back(surface_blobs.put(surfaces_tile(raster.tiling.rect(index)).encode()));
    return plan.add({.tiling = raster.tiling});
  };
  plan_effects(plan, 0, Value::list({effect}), add_surfaces, {});
  while (state.KeepRunning()) {
    MemoryBlobs blobs;
    std::vector<Raster> finished = given;
    for (size_t stage = given.size(); stage < plan.stages.size(); ++stage) {
      finished.push_back(run_stage(plan.stages[stage], finished, stage + 1 < plan.stages.size(), blobs));
    }
  }
}

void time_tone_map(benchmark::State& state, const Raster& frame, const Value& look) {
  const ScratchFolder folder;
  const Value config = look["type"] == "ocio" ? Value(folder.write("config.ocio", kOcioConfig).string()) : Value();
  const std::unique_ptr<ToneMap> tone_map = make_tone_map(check_variant(tone_map_family, look.with("config", config)));
  while (state.KeepRunning()) {
    tone_map->adapt(tone_map->measure(frame, 1, 1));
    for_each_band(frame, [&](const Image& band) {
      benchmark::DoNotOptimize(KILN_WIDE(active_isa(), develop_8)(band, {.tone_map = tone_map.get(), .dither = true}));
    });
  }
}

void write_file(const Raster& frame, const std::filesystem::path& path) {
  const Value image =
      Value::parse(R"({"tile": 1, "tiles": []})").with("size", Value::list({frame.size().width, frame.size().height}));
  const Value settings = check_settings(Value::object({{"kind", "post"}, {"image", image}}));
  open_delivery(settings, {.paths = {path}})->receive({OutputKind::kPicture, 1}, frame);
}

void time_writing(benchmark::State& state, const Raster& frame, const Value& name) {
  const ScratchFolder folder;
  while (state.KeepRunning()) write_file(frame, folder / name.text());
  state.counters["bytes"] = static_cast<double>(std::filesystem::file_size(folder / name.text()));
}

void time_reading(benchmark::State& state, const Raster& frame, const Value& name) {
  const ScratchFolder folder;
  write_file(frame, folder / name.text());
  const std::string file = folder.read(name.text());
  while (state.KeepRunning()) benchmark::DoNotOptimize(decode_image(file));
}

void register_all(Frames& frames, Size size, std::string_view size_name) {
  const auto add = [&](std::string_view group, std::string_view name, auto time, const Value& what) {
    benchmark::RegisterBenchmark(fmt::format("{}/{}/{}", group, name, size_name).c_str(),
                                 [=, &frames](benchmark::State& state) { time(state, frames.at(size), what); })
        ->Unit(benchmark::kMillisecond)
        ->UseRealTime();
  };
  const auto of_type = [](std::string_view name) { return Value::object({{"type", std::string(name)}}); };
  for (const Declaration* effect : effect_family()) add("effect", effect->name, time_effect, of_type(effect->name));
  for (const int radius : {17, 18, 200})
    add("effect", fmt::format("blur_radius_{}", radius), time_effect, of_type("blur").with("radius", radius));
  for (const Declaration* look : tone_map_family()) add("tonemap", look->name, time_tone_map, of_type(look->name));
  for (const char* format : {"png", "jpg", "exr"}) {
    add("write", format, time_writing, fmt::format("frame.{}", format));
    add("read", format, time_reading, fmt::format("frame.{}", format));
  }
}

}  // namespace
}  // namespace kiln

int main(int argc, char** argv) {
  const tbb::global_control one_core(tbb::global_control::max_allowed_parallelism, 1);
  kiln::Frames frames;
  kiln::register_all(frames, {1920, 1080}, "1080p");
  kiln::register_all(frames, {7680, 4320}, "8K");
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
