#include "picture/metering.h"

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>
#include <glm/exponential.hpp>
#include <numbers>

#include "core/isa_list.h"
#include "core/primaries.h"

namespace kiln {
namespace {

// A meter's weight falls to nothing this many frames away.
constexpr int kWindow = 12;

}  // namespace

MeteringSettings MeteringSettings::of(const RenderSettings& render) {
  MeteringSettings settings{.tone_map = render.tone_map, .frame_height = render.size.height};
  for (const StagedFrame& meter : render.meter_frames) settings.meters.push_back(meter.number);
  return settings;
}

Metering::Metering(const MeteringSettings& settings)
    : look_(settings.tone_map),
      tone_map_(make_tone_map(look_.parameters)),
      frame_height_(static_cast<float>(settings.frame_height)) {
  for (const int64_t meter : settings.meters) meters_[meter] = std::nullopt;
}

void Metering::receive(int64_t meter, const Raster& raster) {
  const float scale = static_cast<float>(raster.size().height) / frame_height_;
  meters_.at(meter) = {KILN_WIDE(active_isa(), average_luminance)(raster), tone_map_->measure(raster, 1, scale)};
}

std::vector<int64_t> Metering::narrow_to(const std::set<int64_t>& frames) {
  std::vector<int64_t> unneeded;
  for (auto& [meter, reading] : meters_) {
    if (reading || frames.upper_bound(meter - kWindow) != frames.lower_bound(meter + kWindow)) continue;
    reading = Reading();
    unneeded.push_back(meter);
  }
  return unneeded;
}

auto Metering::around(int64_t frame) const -> std::pair<Meters::const_iterator, Meters::const_iterator> {
  return {meters_.upper_bound(frame - kWindow), meters_.lower_bound(frame + kWindow)};
}

bool Metering::is_ready(int64_t frame) const {
  const auto [first, last] = around(frame);
  return std::all_of(first, last, [](const auto& meter) { return meter.second.has_value(); });
}

std::optional<Metering::Reading> Metering::smoothed(int64_t frame) const {
  // Keeps the logarithm of a black region finite, and far below anything that would show.
  constexpr double kFloor = 1e-6;
  glm::dvec3 sum(0);
  double total_weight = 0;
  for (auto [meter, last] = around(frame); meter != last; ++meter) {
    const auto& [average, range] = meter->second.value();
    if (average == 0) continue;
    const double weight = 1 + std::cos(std::numbers::pi * static_cast<double>(meter->first - frame) / kWindow);
    sum += weight * glm::log(glm::max(glm::dvec3(average, range.darkest, range.brightest), average * kFloor));
    total_weight += weight;
  }
  if (total_weight == 0) return std::nullopt;
  const glm::vec3 mean(glm::exp(sum / total_weight));
  return Reading{mean.x, {mean.y, mean.z}};
}

Development Metering::prepare(int64_t frame, const Raster& raster) {
  const std::optional<Reading> metered = smoothed(frame);
  float gain = 1;
  if (look_.exposure) {
    gain = std::exp2(*look_.exposure);
  } else if (const float average = metered ? metered->average : KILN_WIDE(active_isa(), average_luminance)(raster);
             average > 0) {
    gain = kMiddleGrey / average;
  }
  tone_map_->adapt(metered ? LightRange{metered->range.darkest * gain, metered->range.brightest * gain}
                           : tone_map_->measure(raster, gain, 1));
  return {.tone_map = tone_map_.get(), .gain = gain, .dither = look_.dither};
}

}  // namespace kiln
