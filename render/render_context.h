#pragma once

#include "render/guiding/guiding_cache.h"
#include "render/integrator/pixel_filter.h"
#include "render/lights/irradiance.h"
#include "render/world.h"
#include "scene/path_limits.h"
#include "scene/render_passes.h"

namespace kiln::KILN_ISA {

// A frame with shadow catchers is put together from several traces: see shadow_catchers.h.
enum class CatcherPass : uint8_t {
  kMatte,       // camera rays end at catchers
  kLight,       // only the camera rays that meet catchers go on
  kBackground,  // camera rays meet nothing
};

// What is traced in place of the picture, if anything: an albedo and a normal.
enum class Guides : uint8_t { kNone, kFirstHit, kThroughGlass };

struct LightGroups;

// All that the tiles of one frame share.
struct RenderContext {
  std::shared_ptr<const World> world;
  Viewer viewer;
  int max_bounces = 0;
  PathLimits limits;
  uint32_t seed = 0;
  FilterOffsets filter{};
  // The most that one path may add, once it has bounced.
  float indirect_limit = kInfinity;
  // If not, every ray is cast at time zero.
  bool has_motion = false;
  bool transparent = false;
  bool transparent_glass = false;
  bool adaptive = false;
  float exposure = 1;
  Guides guides = Guides::kNone;
  LayerSet layers;
  // If there are layers for them.
  std::shared_ptr<const LightGroups> light_groups;
  // The pilot pass changes these two, to measure what the others would hide.
  int camera_ray_shift = 0;  // each run of 2 to this power samples shares one camera ray
  bool shadow_roulette = true;
  // For tests: a sample that is not finite is an error.
  bool strict = false;
  std::optional<IrradianceMap> irradiance;

  CatcherPass catcher_pass = CatcherPass::kMatte;
  // The same frame with nothing in it but its catchers, if it has any.
  std::shared_ptr<const RenderContext> catchers_alone;

  GuidingCache guiding;  // learnt by run_pilot_pass()
};

}  // namespace kiln::KILN_ISA
