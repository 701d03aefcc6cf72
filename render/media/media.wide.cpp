#include "render/media/media.h"

#include <ranges>

namespace kiln::KILN_ISA {

Media::Media(const Materials& materials) {
  for (const auto& material : materials) {
    any_absorbs_ |= extinctions_.emplace_back(material->glass().value_or(Glass()).extinction, 0) != glm::vec4(0);
  }
}

void Media::clear() {
  stacks_.resize(1);
  numbers_.clear();
}

int Media::entered(int medium, int material) {
  const auto [entry, is_new] = numbers_.try_emplace({medium, material}, stacks_.size());
  if (is_new) stacks_.push_back({extinctions_[material], material, medium});
  return entry->second;
}

// Solids may overlap, as a drink does its glass, so the one that is left need not be the innermost.
int Media::left(int medium, int material) {
  int found = medium;
  while (found != kAir && stacks_[found].material != material) found = stacks_[found].outer;
  const MediumStack innermost = stacks_[medium];
  // If it is not there, one solid has faces of several materials.
  if (found == medium || found == kAir) return innermost.outer;
  return entered(left(innermost.outer, material), innermost.material);
}

Color Media::extinction_before(Int medium, const SurfaceReader& face, Mask front, Mask entered) const {
  const Mask untracked = entered & !front & (medium == kAir);
  return select(untracked, gather_records(extinctions_.data(), face.material()).xyz, extinction(medium));
}

Int Media::beyond(Int medium, const SurfaceReader& face, Mask front, Mask lanes) {
  auto media = medium.lanes();
  const auto materials = face.material().lanes();
  for_each_lane(Int::lane_index(), lanes & front & has_flag(face.flags(), Part::kHoldsMedium),
                [&](int lane) { media[lane] = entered(media[lane], materials[lane]); });
  for_each_lane(Int::lane_index(), lanes & !front & has_flag(face.flags(), Part::kHoldsMedium | Part::kOpen),
                [&](int lane) { media[lane] = left(media[lane], materials[lane]); });
  return Int::load(media.data());
}

// Three rays must agree, so that a skylight is not taken for the sea. None runs along a wall.
Int Media::around(const Vec3& points, Float time, Mask lanes, const Geometry& geometry, const RayCaster& caster) {
  if ((geometry.any_flags & Part::kHoldsMedium) == 0) return kAir;
  Int medium = along({points, normalize(Vec3(0.0137F, 1.0F, 0.0071F)), time}, lanes, geometry, caster);
  for (const float side : {-1.0F, 1.0F}) {
    const Ray aslant{points, normalize(Vec3(1.7F * side, 1.0F, 1.3F * side)), time};
    medium = select(along(aslant, lanes & (medium != kAir), geometry, caster) != kAir, medium, kAir);
  }
  return medium;
}

// The medium at the ray's origin, if it is air where the ray ends.
Int Media::along(Ray ray, Mask lanes, const Geometry& geometry, const RayCaster& caster) {
  struct Face {
    Hit hit;
    Mask back, lanes;
  };
  std::vector<Face> faces;
  while (any(lanes) && faces.size() < kMostCrossings) {
    const RayCaster::Result result = caster.intersect(ray, lanes, RayCaster::Kind::kScattered);
    lanes = result.found;
    Surface surface;
    SurfaceReader(geometry, result.hit).read(surface, ray.origin, ray.direction);
    faces.push_back({result.hit, !surface.front, lanes});
    ray.origin = surface.start(ray.direction);
  }
  Int medium = kAir;
  for (const Face& face : std::views::reverse(faces)) {
    medium = beyond(medium, SurfaceReader(geometry, face.hit), face.back, face.lanes);
  }
  return medium;
}

}  // namespace kiln::KILN_ISA
