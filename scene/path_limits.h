#pragma once

#include <optional>

namespace kiln {

// Cycles' ways to trade a little light for less noise. The defaults leave every path alone.
struct PathLimits {
  bool operator==(const PathLimits&) const = default;

  // The most bounces of each kind.
  std::optional<int> diffuse_bounces, glossy_bounces, transmission_bounces;
  std::optional<int> volume_bounces;
  // Whether closures reflect and refract the light that is on its way to a diffuse surface.
  bool reflective_caustics = true, refractive_caustics = true;
  // Closures are made rougher for paths that have been scattered widely. Zero is off, and 1 is usual.
  double filter_glossy = 0;
  // The most that a path may add with light that has met one surface or none.
  std::optional<double> clamp_direct;

  static void fields(auto& self, auto& io) {
    io.optional("diffuse_bounces", self.diffuse_bounces);
    io.optional("glossy_bounces", self.glossy_bounces);
    io.optional("transmission_bounces", self.transmission_bounces);
    io.optional("volume_bounces", self.volume_bounces);
    io.required("reflective_caustics", self.reflective_caustics);
    io.required("refractive_caustics", self.refractive_caustics);
    io.required("filter_glossy", self.filter_glossy);
    io.optional("clamp_direct", self.clamp_direct);
  }
};

}  // namespace kiln
