#pragma once

// Light that enters a surface in one place and leaves it in another. The closure only chooses the way in: the renderer
// follows it from there.

#include "shaders/closures/closure_node.h"

namespace kiln::KILN_ISA {

constexpr Parameter subsurface_method(std::string_view name) {
  return {.name = name,
          .type = Type::kChoice,
          .fallback = R"("random_walk")",
          .choices = "random_walk random_walk_skin random_walk_legacy burley",
          .help = "A walk suits closed objects, and burley open ones. The legacy walk is that of Blender before 5.2"};
}

enum class SubsurfaceMethod : uint8_t { kRandomWalk, kRandomWalkSkin, kRandomWalkLegacy, kBurley };
SubsurfaceMethod subsurface_method_of(const Node& node, std::string_view parameter);

struct SubsurfaceLayer {
  Color weight;
  Color albedo;  // of all the bounces together
  Color radius;
  Float anisotropy;
  // Of the face that light is refracted at.
  Float ior, alpha;
};
void add_subsurface(const ClosureSite& site, SubsurfaceMethod method, const SubsurfaceLayer& layer);

// What lies under the surface, where a path has entered it.
struct SubsurfaceEntry {
  Color weight{0.0F};  // over the chance of choosing this closure
  Color radius{1.0F};  // the mean free path of a walk, or the scale of Burley's profile
  Color albedo{1.0F};  // of one bounce
  Float anisotropy = 0.0F;
  Mask is_burley = Mask::every(false);
  // Whether the closure has a normal of its own, which must be worked out again where the light leaves.
  Mask is_bumped = is_burley;
};

}  // namespace kiln::KILN_ISA
