#include "import/volume/volume.h"

#include "core/read_file.h"
#include "core/suggest.h"

namespace kiln {

void VolumeBuilder::add(const std::string& name, const std::function<Voxels()>& read) {
  const std::string named = "grid " + in_quotes(name);
  reading(named, [&] {
    Voxels voxels = read();
    if (repair(voxels)) warn_(named + " has values that are not finite, which count as zero");
    grids_.grids.push_back({name, blobs_.put(build_grid(voxels))});
    const auto widen = [&](Bounds& bounds, double margin) {
      const Bounds own = bounds_of(voxels, margin);
      if (own.empty()) return;
      bounds.include(own.low);
      bounds.include(own.high);
    };
    widen(voxels_, 0.5);
    widen(reach_, grids_.interpolation == GridSet::Interpolation::kCubic ? 2 : 1);
  });
}

MeshPart VolumeBuilder::box(const std::optional<Bounds>& texture_space) const {
  if (reach_.empty()) return {};
  MeshPart part = box_around(reach_);
  const Bounds space = texture_space.value_or(voxels_);
  Attribute& generated = part.mesh.attributes.emplace_back(Attribute{std::string(kGeneratedAttribute)});
  for (const glm::dvec3 corner : part.mesh.positions)
    generated.values.emplace_back((corner - space.low) / glm::max(space.size(), 1e-20), 1);
  return part;
}

MeshPart box_around(const Bounds& bounds) {
  const std::array<glm::vec3, 8> corners = bounds.corners();
  Mesh mesh{.positions = {corners.begin(), corners.end()}};
  // Each bit of a corner's index is an axis.
  for (uint32_t axis = 0; axis < 3; ++axis) {
    const uint32_t across = 1U << (axis + 1) % 3;
    const uint32_t up = 1U << (axis + 2) % 3;
    for (const glm::uvec3 half : {glm::uvec3(0, across, across | up), glm::uvec3(0, across | up, up)}) {
      mesh.triangles.push_back(half | 1U << axis);
      mesh.triangles.emplace_back(half.x, half.z, half.y);
    }
  }
  return {.mesh = std::move(mesh), .bounds = Bounds::of(corners)};
}

}  // namespace kiln
