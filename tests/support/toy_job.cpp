#include "tests/support/toy_job.h"

#include <algorithm>
#include <csignal>
#include <fstream>
#include <thread>

#include "core/error.h"
#include "tests/support/process.h"

namespace kiln {
namespace {

int integer_or(const Value& value, int fallback) {
  return value.is_null() ? fallback : static_cast<int>(value.integer());
}

Image make_tile(const Rect& tile, const std::function<float(int x, int y)>& cell) {
  Image image(tile, 1);
  for (int y = tile.y; y < tile.bottom(); ++y) {
    for (int x = tile.x; x < tile.right(); ++x) image.at(0, x, y) = cell(x, y);
  }
  return image;
}

void misbehave(const KernelCall& call) {
  if (const Value trap = call.parameters["trap"]; !trap.is_null()) {
    std::ofstream(trap.text() + "/entered", std::ios::app) << getpid() << '\n';
    wait_until("the trap opens", [&] {
      call.checkpoint();
      return std::filesystem::exists(trap.text() + "/open");
    });
  }
  if (call.parameters["fault"] == "input") throw InputError("the toy's input is bad");
  if (call.parameters["fault"] == "error") throw Error("the toy broke");
  if (call.parameters["fault"] == "crash") std::ignore = std::raise(SIGABRT);
}

Image fill(const KernelCall& call) {
  const Value asset = call.parameters["asset"];
  const size_t offset = asset.is_null() ? 0 : call.assets.get(Hash::from_hex(asset.text()))->size();
  if (call.tile.x == 0 && call.tile.y == 0) misbehave(call);
  std::this_thread::sleep_for(std::chrono::milliseconds(integer_or(call.parameters["milliseconds"], 0)));
  const int seed = integer_or(call.parameters["seed"], 0);
  return make_tile(call.tile,
                   [&](int x, int y) { return static_cast<float>((x * 31 + y * 17 + seed) % 101 + offset); });
}

}  // namespace

Plan plan_toy_job(const Value& settings, int tile) {
  const int side = tile > 0 ? tile : 16;
  const Tiling tiling{{integer_or(settings["width"], 64), integer_or(settings["height"], 64)}, {side, side}};
  Plan plan;
  for (int frame = 1; frame <= integer_or(settings["frames"], 0); ++frame) {
    Value parameters = settings.with("frame", frame);
    if (std::ranges::count(settings["bad_frames"].items(), Value(frame)) == 0)
      parameters = parameters.with("fault", {}).with("trap", {});
    const int stage = plan.add({.kernel = "toy.fill", .label = "fill", .parameters = parameters, .tiling = tiling});
    plan.outputs.push_back({{OutputKind::kPicture, frame}, stage});
  }
  if (!plan.outputs.empty()) return plan;
  int last =
      plan.add({.kernel = "toy.fill", .label = "fill", .parameters = settings.with("gain", {}), .tiling = tiling});
  if (settings.has("asset")) plan.stages[last].assets = {Hash::from_hex(settings["asset"].text())};
  if (settings.has("gain")) {
    const int blur =
        plan.add({.kernel = "toy.blur", .label = "blur", .tiling = tiling, .inputs = {{last, Reach::halo(2)}}});
    const int peak = plan.add(
        {.kernel = "toy.peak", .label = "peak", .tiling = {{1, 1}, {1, 1}}, .inputs = {{blur, Reach::everything()}}});
    last = plan.add({.kernel = "toy.scale",
                     .label = "scale",
                     .parameters = settings["gain"],
                     .tiling = tiling,
                     .inputs = {{blur, {}}, {peak, Reach::everything()}}});
  }
  plan.outputs = {{OutputId::parse("toy"), last}};
  return plan;
}

Image run_toy_kernel(const std::string& kernel, const KernelCall& call) {
  if (kernel == "toy.fill") return fill(call);
  const Image& source = call.inputs.front();
  if (kernel == "toy.blur") {
    return make_tile(call.tile, [&](int x, int y) { return source.at(0, x - 2, y - 2) + source.at(0, x + 2, y + 2); });
  }
  if (kernel == "toy.scale") {
    const float scale = call.parameters.number() / call.inputs[1].at(0, 0, 0);
    return make_tile(call.tile, [&](int x, int y) { return source.at(0, x, y) * scale; });
  }
  float peak = 1;
  for (int y = 0; y < source.rect().height; ++y) {
    peak = std::max(peak, *std::max_element(source.cell(0, 0, y), source.cell(0, source.rect().width, y)));
  }
  return make_tile(call.tile, [&](int, int) { return peak; });
}

}  // namespace kiln
