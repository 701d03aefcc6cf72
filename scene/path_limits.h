#pragma once

#include <optional>

namespace kiln {

// Cycles' ways to trade a little light for less noise. The defaults leave every path alone.
struct PathLimits {
  bool operator==(const PathLimits&) const = default;

  // The most bounces of each kind.
  std::optional<int> diffuse_bounces, glossy_bounces, transmission_bounces;
  std::optional<int> volume_bounces;
  // The most see-through surfaces that a path crosses and still scatters, and that it and its shadow ray cross
  // together. The second counts only with the first, and is the same by default.
  std::optional<int> transparent_bounces, transparent_shadow_bounces;
  // Whether closures reflect and refract the light that is on its way to a diffuse surface.
  bool reflective_caustics = true, refractive_caustics = true;
  // Closures are made rougher for paths that have been scattered widely. Zero is off, and 1 is usual.
  double filter_glossy = 0;
  // The most that a path may add with light that has met one surface or none.
  std::optional<double> clamp_direct;
  // Whether both clamps go by the mean of a colour's channels, and not by the largest.
  std::optional<bool> clamp_by_mean;
  // Whether walks under a surface lose their anisotropy after ten bounces, and end after 256.
  std::optional<bool> short_walks;

  static void fields(auto& self, auto& io) {
    io.optional("diffuse_bounces", self.diffuse_bounces);
    io.optional("glossy_bounces", self.glossy_bounces);
    io.optional("transmission_bounces", self.transmission_bounces);
    io.optional("volume_bounces", self.volume_bounces);
    io.optional("transparent_bounces", self.transparent_bounces);
    io.optional("transparent_shadow_bounces", self.transparent_shadow_bounces);
    io.required("reflective_caustics", self.reflective_caustics);
    io.required("refractive_caustics", self.refractive_caustics);
    io.required("filter_glossy", self.filter_glossy);
    io.optional("clamp_direct", self.clamp_direct);
    io.optional("clamp_by_mean", self.clamp_by_mean);
    io.optional("short_walks", self.short_walks);
  }
};

}  // namespace kiln
