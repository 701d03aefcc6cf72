#pragma once

#include "render/integrator/key_lighting.h"
#include "render/integrator/wave.h"

namespace kiln::KILN_ISA {

// What happens where a wave's paths meet surfaces: it adds their light to the film, and queues shadow rays and the
// next bounce.
class HitShader {
 public:
  explicit HitShader(Wave& wave) : wave_(wave), world_(*wave.context.world), lighting_(wave.context) {}

  void shade(Paths& paths, const Hit& hit);

 private:
  void add_guides(const Material& material, const Surface& surface, Int pixel, Mask lanes);
  Color emitted(const SurfaceReader& reader, const Surface& surface, Mask lanes) const;
  Int cell_at(const Surface& surface, PathId id) const;
  void queue_key_shadows(const Paths& paths, const Surface& surface, const Receiver& receiver, Int medium);
  void queue_mirrored(const Paths& paths, const Receiver& receiver, const Sampler& sampler, Int medium);

  Wave& wave_;
  const World& world_;
  KeyLighting lighting_;
  std::optional<ChainStep> step_;  // Making it for each batch would clear kilobytes.
};

}  // namespace kiln::KILN_ISA
