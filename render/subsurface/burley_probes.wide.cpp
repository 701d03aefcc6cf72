// Subsurface scattering by the profile of Christensen and Burley 2015, "Approximate reflectance profiles for efficient
// subsurface scattering". A probe ray finds where the light leaves: King et al. 2013, "BSSRDF importance sampling".
#include "render/subsurface/subsurface_paths.h"
#include "shaders/closures/closure.h"

namespace kiln::KILN_ISA {
namespace {

enum ProbeDimension : uint8_t { kPlace, kHeroAndFace, kProbeDimensions };

// In radii. The profile is cut off here, with all but 0.4% of its light.
constexpr float kReach = 16;

float share_within_reach() { return 1 - 0.25F * std::exp(-kReach) - 0.75F * std::exp(-kReach / 3); }

// For each unit of distance from the entry.
Color profile(const Color& radius, Float distance) {
  return each_channel(
      [&](Float own) {
        const Float slow = exp(distance / (-3.0F * own));
        return select(distance < kReach * own, fma(square(slow), slow, slow) / own, 0.0F);
      },
      radius);
}

// In radii. The profile's integral is a cubic in exp(-r / 3), which Cardano's formula solves: Golubev 2019.
Float sample_profile(Float random) {
  const Float rest = 2.0F * (1.0F - random * share_within_reach());
  const Float root = pow(rest + sqrt(fma(rest, rest, 1.0F)), 1.0F / 3);
  return max(-3.0F * log(root - 1.0F / root), 0.0F);
}

}  // namespace

void follow_burley_probes(const Wave& wave, const SubsurfacePaths::Entered& entered,
                          const SubsurfacePaths::Leave& leave) {
  const World& world = *wave.context.world;
  const uint32_t dimension = kFirstSubsurfaceDimension + wave.bounce * kProbeDimensions;
  for (int first = 0; first < entered.paths.size(); first += kLanes) {
    Mask lanes = Mask::first(entered.paths.size() - first);
    const Int index = select(lanes, Int::lane_index() + first, first);
    const Lanes<QueuedPath> path = gather_records(entered.paths.data(), index);
    const Lanes<QueuedEntry> entry = gather_records(entered.entries.data(), index);
    const Sampler sampler = wave.sampler({path.id});
    const Vec2 place = sampler.pair(dimension + kPlace);
    auto [for_hero, for_face] = sampler.pair(dimension + kHeroAndFace);
    const HeroChannel hero(
        each_channel([](Float light) { return select(light != 0.0F, Float(1.0F), 0.0F); }, path.throughput), for_hero);

    // Half of the probes go along the normal, and the others find the faces that are steep to it.
    const Frame frame = Frame::around(entry.face_normal);
    const Mask along_normal = place.y < 0.5F;
    const Vec3 axis = select(along_normal, frame.normal, select(place.y < 0.75F, frame.tangent, frame.bitangent));
    const Vec2 around = on_circle(place.y * select(along_normal, Float(2.0F), 4.0F));
    const Float radii = sample_profile(place.x);
    const Float radius = hero.of(entry.radius);
    // As in Cycles, it reaches only as deep as its own channel does.
    const Float height = radius * safe_sqrt(kReach * kReach - square(radii));
    const Vec3 offset = Frame::around(axis).to_world({around.x * radii * radius, around.y * radii * radius, height});
    const Ray ray{path.origin + offset, -axis, wave.time({path.id})};
    const Float density = dot(hero.chances, profile(entry.radius, radii * radius));

    // One of the faces that it meets is kept, in proportion to its light.
    SubsurfacePaths::Exit exit{Paths::of(lanes, path),
                               {0, 0, {0.0F, 0.0F}, ray.time},
                               axis,
                               has_flag(entry.flags, SubsurfacePaths::kBumped),
                               1.0F};
    Color kept(0.0F);
    Float total = 0.0F;
    const CastOptions options{.inside = entry.part};
    constexpr auto kKind = RayCaster::Kind::kInside;
    RayCaster::Result result = world.caster().intersect(ray, lanes, kKind, 2.0F * height, options);
    for (int faces = 0; faces < kMostCrossings && any(result.found); ++faces) {
      Surface surface;
      SurfaceReader(world.geometry(), result.hit).read(surface, ray.origin, ray.direction);
      // The power heuristic, over the three axes.
      const Vec3 facing = frame.to_local(surface.face_normal) * Vec3(0.25F, 0.25F, 0.5F);
      const Float share =
          abs(dot(axis, surface.face_normal)) * select(along_normal, Float(0.5F), 0.25F) / dot(facing, facing);
      const Color light =
          path.throughput * profile(entry.radius, length(surface.position - path.origin)) * (share / density);
      const Float worth = select(result.found & (density > 0.0F), average(abs(light)), 0.0F);
      const Mask takes = offer_to_reservoir(worth, total, for_face);
      const Mask is_turned = surface.front ^ has_flag(entry.flags, SubsurfacePaths::kFromFront);
      kept = select(takes, light / worth, kept);
      exit.hit = select(takes, result.hit, exit.hit);
      exit.outward = select(takes, select(is_turned, -surface.face_normal, surface.face_normal), exit.outward);
      result = world.caster().intersect_past(result, ray, result.found, kKind, 2.0F * height, options);
    }
    exit.paths.lanes = lanes & (total > 0.0F);
    exit.paths.throughput = kept * total;
    if (any(exit.paths.lanes)) leave(exit);
  }
}

}  // namespace kiln::KILN_ISA
