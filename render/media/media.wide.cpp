#include "render/media/media.h"

#include <ranges>

namespace kiln::KILN_ISA {

Media::Media(const Materials& materials) {
  for (const auto& material : materials) {
    any_absorbs_ |= extinctions_.emplace_back(material->glass().value_or(Glass()).extinction) != glm::vec3(0);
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

Int Media::beyond(Int medium, Int material, Mask entering, Mask lanes) {
  if (!any_absorbs_) return medium;
  auto media = medium.lanes();
  const auto materials = material.lanes();
  for_each_lane(Int::lane_index(), lanes & entering,
                [&](int lane) { media[lane] = entered(media[lane], materials[lane]); });
  for_each_lane(Int::lane_index(), lanes & !entering,
                [&](int lane) { media[lane] = left(media[lane], materials[lane]); });
  return Int::load(media.data());
}

Int Media::around(const Vec3& points, Mask lanes, const Geometry& geometry, const RayCaster& caster) {
  struct Face {
    Int material;
    Mask back, solid;
  };
  std::vector<Face> faces;
  // A little aslant, so that it runs along no wall.
  Ray ray{points, normalize(Vec3(0.0137F, 1.0F, 0.0071F))};
  while (any_absorbs_ && faces.size() < kMostCrossings) {
    const RayCaster::Result result = caster.intersect(ray, lanes, RayCaster::Kind::kScattered);
    lanes = result.found;
    if (!any(lanes)) break;
    const SurfaceReader reader(geometry, result.hit);
    Surface surface;
    reader.read(surface, ray.origin, ray.direction);
    faces.push_back({reader.material(), !surface.front, lanes & has_flag(reader.flags(), Part::kSolid)});
    ray.origin = surface.start(ray.direction);
  }
  Int medium = kAir;
  for (const Face& face : std::views::reverse(faces)) medium = beyond(medium, face.material, face.back, face.solid);
  return medium;
}

}  // namespace kiln::KILN_ISA
