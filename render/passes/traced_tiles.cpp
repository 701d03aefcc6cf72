#include "render/passes/traced_tiles.h"

#include <algorithm>
#include <glm/common.hpp>
#include <glm/vec4.hpp>

#include "render/integrator/flush_denormals.h"
#include "render/integrator/running_mean.h"
#include "scene/kernel_parameters.h"

namespace kiln {
namespace {

constexpr int kRgba = TraceLayout::kRgba;
constexpr int kAlpha = 3;

// With the spare cells of its rows.
template <class Tile>
auto planes_of(Tile& image) {
  const Rect rect = image.rect();
  return std::span(image.cell(0, rect.x, rect.y), image.stride() * rect.height * image.channels());
}

RunningMean mean_of(const Image& tile, int samples) {
  const std::span<const float> planes = planes_of(tile);
  return {{planes.begin(), planes.end()}, samples};
}

class TracedPixel {
 public:
  TracedPixel(const Image& traced, const TraceLayout& layout, int x, int y)
      : traced_(traced), layout_(layout), x_(x), y_(y) {
    if (!layout.catches_shadows) return;
    // The alpha of each of the catchers' traces is how much of the pixel they cover.
    const int in_scene = layout.catcher_channel(0);
    const int alone = layout.catcher_channel(1);
    const float covered = at(in_scene + kAlpha);
    float share = 0;
    for (int channel = 0; channel < 3; ++channel) {
      const float whole = at(alone + channel) * covered;
      share += (whole > 0 ? at(in_scene + channel) * at(alone + kAlpha) / whole : 1) / 3;
    }
    share = std::min(share, 1.0F);
    caught_ = covered * (1 - share);
    if (!layout.transparent) behind_ = color(layout.catcher_channel(2)) * covered * share;
  }

  // Shadows that have a layer of their own are not in the alpha as well, or a plate would be darkened twice.
  glm::vec4 picture() const {
    const float shadow = layout_.layers.has_shadow ? -at(layer_channel(layout_.layers.shadow())) : caught_;
    const float alpha = layout_.transparent ? at(kAlpha) + shadow : 1;
    return {glm::max(color(0), 0.0F) + behind_, std::max(alpha, 0.0F)};
  }

  glm::vec3 layer(int index) const {
    const LayerSet& set = layout_.layers;
    const glm::vec3 own = color(layer_channel(index));
    if (index == set.shadow()) return glm::clamp(1 - caught_ - own, 0.0F, 1.0F);
    const bool has_background =
        index < set.first_group() ? index == kBackgroundLayer : index == set.first_group() + layout_.environment_group;
    return has_background ? own + behind_ : own;
  }

 private:
  static int layer_channel(int index) { return kRgba + 3 * index; }
  float at(int channel) const { return traced_.at(channel, x_, y_); }
  glm::vec3 color(int first) const { return {at(first), at(first + 1), at(first + 2)}; }

  const Image& traced_;
  const TraceLayout& layout_;
  int x_, y_;
  // The share of the pixel that is shadow on an object that catches it, and what shows through the rest of that.
  float caught_ = 0;
  glm::vec3 behind_{0};
};

}  // namespace

Image merge_pieces(const KernelCall& call) {
  // As the tracer does, which gives the same bits when it takes the whole run itself.
  [[maybe_unused]] const FlushDenormals flush;
  const auto given = from_stored<MergeParameters>(call.parameters);
  Image merged(call.tile, call.inputs.front().channels());
  if (std::ranges::any_of(call.inputs, [&](const Image& input) { return input.channels() != merged.channels(); }))
    throw Error("the pieces of a run differ in their channels");
  PairwiseMean run;
  for (int first = given.first;
       const Image& piece : call.inputs.first(call.inputs.size() - (given.first > 0 ? 1 : 0))) {
    run.add(mean_of(piece, std::min(given.piece_samples, given.end - first)));
    first += given.piece_samples;
  }
  RunningMean total = mean_of(given.first > 0 ? call.inputs.back() : merged, given.first);
  total.add(run.finish());
  const size_t plane = merged.stride() * call.tile.height;
  total.clamp(0, kRgba * plane);
  for (int trace = 0; trace < given.layout.catcher_traces(); ++trace)
    total.clamp(given.layout.catcher_channel(trace) * plane, kRgba * plane);
  std::ranges::copy(total.values, planes_of(merged).begin());
  return merged;
}

Image develop_picture(const KernelCall& call) {
  const auto given = from_stored<DevelopParameters>(call.parameters);
  const Image& traced = call.inputs.front();
  const Rect rect = traced.rect();
  if (traced.channels() != given.layout.channels() || rect.size() != call.tile.size())
    throw Error("a traced tile is not what was planned");
  const int layers = given.gives_layers ? given.layout.layers.count() : 0;
  Image result(rect, given.gives_layers ? 3 * layers : kRgba);
  for (int y = rect.y; y < rect.bottom(); ++y) {
    for (int x = rect.x; x < rect.right(); ++x) {
      const TracedPixel pixel(traced, given.layout, x, y);
      const auto store = [&](int first, const auto& values) {
        for (int channel = 0; channel < values.length(); ++channel) result.at(first + channel, x, y) = values[channel];
      };
      if (!given.gives_layers) store(0, pixel.picture());
      for (int layer = 0; layer < layers; ++layer) store(3 * layer, pixel.layer(layer));
    }
  }
  return moved_to(std::move(result), call.tile.x, call.tile.y);
}

Image join_channels(const KernelCall& call) {
  int channels = 0;
  for (const Image& input : call.inputs) channels += input.channels();
  Image joined(call.tile, channels);
  for (auto next = planes_of(joined).begin(); const Image& input : call.inputs)
    next = std::ranges::copy(planes_of(input), next).out;
  return joined;
}

Image moved_to(Image image, int x, int y) {
  const Rect rect{x, y, image.rect().width, image.rect().height};
  if (image.rect() == rect) return image;
  Image moved(rect, image.channels());
  std::ranges::copy(planes_of(image), planes_of(moved).begin());
  return moved;
}

}  // namespace kiln
