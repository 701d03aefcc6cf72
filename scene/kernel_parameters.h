#pragma once

// What plan/ tells the renderer's kernels, through scene/stored.h. The stored form is part of each task's name.

#include "scene/path_limits.h"
#include "scene/stored.h"

namespace kiln {

// For "render.surfaces": a scene through its camera.
struct ViewParameters {
  Hash scene;
  // They name the bakes whose surfaces are the stage's first inputs.
  std::vector<Hash> terrains;
  // The whole frame, of which the stage's grid may be a crop that starts at `origin`.
  Size frame;
  glm::ivec2 origin{0};

  static void fields(auto& self, auto& io) {
    io.required("scene", self.scene);
    io.required("terrains", self.terrains);
    io.required("frame", self.frame);
    io.required("origin", self.origin);
  }
};

// For "render.trace".
struct TraceParameters {
  // Any change to this changes the noise of every picture.
  uint32_t hashed_seed() const { return static_cast<uint32_t>(std::hash<Hash>()(Hash::of(to_stored(seeds).dump()))); }

  ViewParameters view;
  int samples = 0;
  int max_bounces = 0;
  std::optional<PathLimits> limits;
  // The job's seed and the frame's number.
  std::vector<int64_t> seeds;
  std::string filter;
  std::optional<double> filter_radius;
  std::optional<double> film_exposure;
  std::optional<double> indirect_limit;
  bool transparent = false;
  bool adaptive = false;
  // Whether albedo and normal follow RGBA in the result.
  bool guides = false;
  // As in RenderContext.
  bool strict = false;

  static void fields(auto& self, auto& io) {
    ViewParameters::fields(self.view, io);
    io.required("samples", self.samples);
    io.required("max_bounces", self.max_bounces);
    io.required("seed", self.seeds);
    io.optional("limits", self.limits);
    io.required("filter", self.filter);
    io.optional("filter_radius", self.filter_radius);
    io.optional("film_exposure", self.film_exposure);
    io.optional("indirect_limit", self.indirect_limit);
    io.required("transparent", self.transparent);
    io.required("adaptive", self.adaptive);
    io.required("guides", self.guides);
    io.optional("strict", self.strict);
  }
};

// For "render.irradiance".
struct IrradianceParameters {
  // The environment's bitmap.
  Hash map;

  static void fields(auto& self, auto& io) { io.required("map", self.map); }
};

// For "render.brightness".
struct BrightnessParameters {
  // Each cell of the result sums a square of this many pixels along a side.
  int side = 0;

  static void fields(auto& self, auto& io) { io.required("side", self.side); }
};

}  // namespace kiln
