#pragma once

#include "render/integrator/key_lighting.h"
#include "render/integrator/scatterer.h"

namespace kiln::KILN_ISA {

// What happens where a wave's paths meet surfaces: it adds their light to the film, and queues shadow rays and the
// next bounce.
class HitShader {
 public:
  explicit HitShader(Wave& wave) : wave_(wave), world_(*wave.context.world), lighting_(wave.context, closures_) {}

  void shade(Paths& paths, const Hit& hit);
  // It must be called after the last hits of a bounce.
  void follow_subsurface_paths();

 private:
  // A batch of hits.
  struct Arrival {
    Paths& paths;
    const SurfaceReader& reader;
    const Surface& surface;
    const PathHistories::History& history;
    const Chain* chain;
  };

  void shade_with_graphs(const Arrival& arrival, const Hit& hit, Surface& surface);
  void add_emitted(const Arrival& arrival, const Hit& hit);
  void scatter(const Arrival& arrival);
  void leave_subsurface(SubsurfacePaths::Exit& exit);
  HitPoint point_for_graphs(const Arrival& arrival, Surface& surface, const Sampler& sampler) const;
  void run_materials(const Arrival& arrival, Mask with_closures);
  void find_guides(const Arrival& arrival);
  Mask follow_guides(const Arrival& arrival, Mask lanes, const Closures* closures);
  void queue_guides(const Arrival& arrival, Mask lanes, const Vec3& direction, const Color& weight, Float density,
                    Int kinds);
  Color emitted(const SurfaceReader& reader, const Surface& surface, Mask lanes) const;
  Int cell_at(const Surface& surface, PathId id) const;
  void queue_key_shadows(const Paths& paths, const Surface& surface, const Receiver& receiver, Int medium);
  void queue_caught_shadows(const Paths& paths, const Surface& surface, const Receiver& receiver, Int medium);
  void queue_mirrored(const Arrival& arrival, const Receiver& receiver, const Sampler& sampler, Int medium);

  Wave& wave_;
  const World& world_;
  Closures closures_;
  SubsurfacePaths subsurface_{wave_};
  KeyLighting lighting_;
  std::optional<ChainStep> step_;  // Making it for each batch would clear kilobytes.
};

}  // namespace kiln::KILN_ISA
