#include "render/subsurface/subsurface_paths.h"

#include "shaders/closures/subsurface.h"

namespace kiln::KILN_ISA {

void SubsurfacePaths::enter(Paths paths, const SubsurfaceEntry& entry, const SurfaceReader& reader,
                            const Surface& surface) {
  const Int flags = select(entry.is_bumped, Int(kBumped), 0) | select(surface.front, Int(kFromFront), 0);
  const Mask lanes = paths.lanes;
  for (Entered* entered : {&walks_, &probes_}) {
    paths.lanes = lanes & (entered == &probes_ ? entry.is_burley : !entry.is_burley);
    if (!any(paths.lanes)) continue;
    paths.push_to(entered->paths);
    entered->entries.push(paths.lanes, {.radius = entry.radius,
                                        .anisotropy = entry.anisotropy,
                                        .albedo = entry.albedo,
                                        .part = reader.part(),
                                        .face_normal = surface.face_normal,
                                        .flags = flags});
  }
}

void SubsurfacePaths::follow(const Leave& leave) {
  if (walks_.paths.size() > 0) follow_random_walks(wave_, walks_, leave);
  if (probes_.paths.size() > 0) follow_burley_probes(wave_, probes_, leave);
  for (Entered* entered : {&walks_, &probes_}) {
    entered->paths.clear();
    entered->entries.clear();
  }
}

}  // namespace kiln::KILN_ISA
