// The air is two layers that thin out exponentially, over flat ground, so its optical depth has a closed form. Its
// light is not integrated again, but taken from the sky's own map in the same direction, in proportion to the air's
// opacity. So whatever lies far enough away is exactly the sky's colour.

#include "render/integrator/aerial_perspective.h"

#include "render/integrator/volume_spans.h"
#include "shaders/scattering/henyey_greenstein.h"
#include "shaders/sky/atmospheres.h"

namespace kiln::KILN_ISA {
namespace {

// A ray from a rougher lobe than this shows too little of what it meets to be worth the work.
constexpr float kLeastHazedDensity = 8;
constexpr uint32_t kFirstAirDimension = 3 << 25;
// No shadow is followed further than this many times the scene's height.
constexpr double kLongestShadow = 30;
// Sunlit air of this radiance, under a sky of strength one, is always tested for shadow. Fainter air is now and then.
constexpr float kSureGlow = 0.005F;
constexpr float kMostThinning = 8;
constexpr float kFarthest = 1e15F;
constexpr float kTiny = 1e-20F;

KILN_INLINE Color ratio(const Color& a, const Color& b) {
  return {a.x / max(b.x, kTiny), a.y / max(b.y, kTiny), a.z / max(b.z, kTiny)};
}

// An amount of each layer, as a share of what lies at the bottom.
struct Amounts {
  Float molecules, aerosols;
};

// The air along some rays.
class AirAlong {
 public:
  AirAlong(const AerialPerspective& air, Float height, Float rise) : air_(air), height_(height), rise_(rise) {}

  Amounts at(Float distance) const {
    const Float height = height_at(distance);
    return {exp(height / -air_.molecules.scale_height), exp(height / -air_.aerosols.scale_height)};
  }

  // In metres.
  Amounts up_to(Float distance) const {
    const Float end = height_at(distance);
    const auto column = [&](float scale) {
      return distance * exp(min(height_, end) / -scale) * decayed_length(abs(end - height_) / scale, 1.0F);
    };
    return {column(air_.molecules.scale_height), column(air_.aerosols.scale_height)};
  }

  Color extinction(const Amounts& amounts) const {
    return fma(air_.molecules.extinction, amounts.molecules, Color(air_.aerosols.extinction) * amounts.aerosols);
  }
  Color transmittance(const Amounts& amounts) const { return attenuation(extinction(amounts), 1.0F); }

  struct Glow {
    Color of_sun, of_sky;
  };
  // The radiance of air that is too thick to see through.
  Glow glow(const EnvironmentMap& sky, const Vec3& direction, const Amounts& amounts) const {
    // Below the horizon it is that of the horizon, but for the angle to the sun.
    const Vec3 upward = normalize({direction.x + 1e-10F, max(direction.y, 0.0F), direction.z});
    const Float slant = 1.0F / max(upward.y, 1e-9F);
    const Amounts whole_sky{slant * air_.molecules.scale_height, slant * air_.aerosols.scale_height};
    const Color molecules = Color(air_.molecules.scattering) * amounts.molecules;
    const Color aerosols = Color(air_.aerosols.scattering) * amounts.aerosols;
    const auto sunlit = [&](const Vec3& towards) {
      const Float cosine = dot(towards, air_.to_sun);
      return fma(molecules, rayleigh_phase(cosine), aerosols * henyey_greenstein(cosine, air_.aerosol_asymmetry)) *
             air_.sunlight;
    };
    const Color skylit = (molecules + aerosols) * air_.skylight;
    const Color scale =
        ratio(sky.radiance(upward), (Color(1.0F) - transmittance(whole_sky)) * (sunlit(upward) + skylit));
    return {scale * sunlit(direction), scale * skylit};
  }

 private:
  Float height_at(Float distance) const { return max(fma(rise_, distance, height_), 0.0F); }

  const AerialPerspective& air_;
  Float height_, rise_;
};

// How far along the rays something in the bounds could still cast a shadow.
Float shadowed_length(const Bounds& bounds, const glm::vec3& to_sun, const Paths& paths) {
  const double reach = bounds.radius() + bounds.size().y / std::max<double>(to_sun.y, 1 / kLongestShadow);
  const Float across = length(paths.origin.position - glm::vec3(bounds.centre())) + static_cast<float>(reach);
  const Float below_top = max(static_cast<float>(bounds.high.y) - paths.origin.position.y, 0.0F);
  return select(paths.direction.y > 0.0F, min(across, below_top / paths.direction.y), across);
}

// The sunlight of all the air has been added. This takes back an estimate of it from one point of each ray, for a
// shadow ray to restore. So air that is wholly in the sun has no noise.
void test_for_shadow(Wave& wave, const Paths& paths, const AirAlong& along, const Color& sun_glow, Float distance,
                     Mask to_sky) {
  const Environment& environment = wave.context.world->scene().environment;
  const glm::vec3& to_sun = environment.air->to_sun;
  distance = min(distance, shadowed_length(wave.context.world->air_bounds(), to_sun, paths));
  const Float depth = max(average(along.extinction(along.up_to(distance))), kTiny);
  const Float opacity = depth * decayed_length(depth, 1.0F);
  const Float worth = opacity * average(abs(paths.throughput * sun_glow));
  const Float chance = min(sqrt(worth / (kSureGlow * average(Color(environment.color)))), 1.0F);
  const Float random = wave.sampler(paths.id).single(kFirstAirDimension + wave.bounce) / chance;
  const Mask lanes = paths.lanes & (random < 1.0F) & (opacity > 1e-5F);
  if (!any(lanes)) return;

  // The point is drawn as if there were one layer, with the same density at each end.
  const auto extinction_at = [&](Float place) { return along.extinction(along.at(place)); };
  const Float ends = max(average(extinction_at(0.0F)), kTiny) / max(average(extinction_at(distance)), kTiny);
  const Float thinning = clamp(log(ends), -kMostThinning, kMostThinning);
  const Float column = decayed_length(thinning, 1.0F);
  const Float share = undecayed_length(thinning, column * undecayed_length(depth, random * opacity / depth));
  const Float place = min(share, 1.0F) * distance;
  const Float density = (1.0F - random * opacity) * depth * exp(-thinning * share) / (opacity * column * distance);
  const Color radiance =
      paths.throughput * sun_glow * extinction_at(place) * along.transmittance(along.up_to(place)) / (density * chance);
  // The sky holds the light of the air before it, so that is where its shadow is taken from.
  const LightSource source = LightSource::environment(select(to_sky, Int(kBackgroundLayer), kVolumeLayer));
  wave.add_light(lanes, paths.id, -wave.received(paths.id, radiance, wave.bounce + 1), source);
  wave.push_shadow(lanes, paths.id, {fma(paths.direction, place, paths.origin.position), to_sun}, kInfinity, radiance,
                   wave.step_for(lanes, paths.id, source),
                   {.odds = 0.0F, .medium = Media::kAir, .passes = QueuedShadow::kAnyGlass});
}

Mask is_hazed(const Wave& wave, const Paths& paths) {
  if (wave.bounce == 0) return paths.lanes;
  return paths.lanes & (paths.density > kLeastHazedDensity) & !paths.id.was_guided();
}

Float height_of(const World& world, const Paths& paths) {
  return max(paths.origin.position.y - static_cast<float>(world.air_bounds().low.y), 0.0F);
}

// Adds the light of the air up to a distance, and returns its transmittance. The sky's map already holds that light for
// the rays that go `to_sky`, so only their shadows are left to find.
Color cross_air(Wave& wave, const Paths& paths, Float distance, Mask to_sky) {
  const World& world = *wave.context.world;
  const Environment& environment = world.scene().environment;
  distance = min(distance, kFarthest);
  const AirAlong along(*environment.air, height_of(world, paths), paths.direction.y);
  const Amounts crossed = along.up_to(distance);
  const Color kept = along.transmittance(crossed);
  const auto [of_sun, of_sky] = along.glow(world.environment(), paths.direction, crossed);
  const Color radiance = paths.throughput * (of_sun + of_sky) * (Color(1.0F) - kept);
  wave.add_light(paths.lanes & !to_sky, paths.id, wave.received(paths.id, radiance, wave.bounce),
                 LightSource::environment(kVolumeLayer));
  if (environment.air->sunlight != glm::vec3(0) && environment.options.casts_shadows)
    test_for_shadow(wave, paths, along, of_sun, distance, to_sky);
  return kept;
}

// What will be put in such a hole has its own air before it.
Mask hits_hole(const Wave& wave, int first, Mask hits) {
  const Geometry& geometry = wave.context.world->geometry();
  if ((geometry.any_flags & (Part::kHoldout | Part::kShadowCatcher)) == 0) return Mask::every(false);
  const Int part = select(hits, load_records(wave.hits.data() + first).part, 0);
  const Int flags = gather_records(geometry.parts.data(), part).flags;
  return hits & (has_flag(flags, Part::kHoldout) | has_flag(flags, Part::kShadowCatcher));
}

void add_air(Wave& wave, int first, Mask lanes, Float distance) {
  const World& world = *wave.context.world;
  const Environment& environment = world.scene().environment;
  Lanes<QueuedPath> stored = load_records(wave.paths.data() + first);
  Paths paths = Paths::of(lanes, stored);
  const Mask hits = lanes & (distance < kInfinity);
  const Mask meets_plain = (paths.direction.y < 0.0F) & !hits;
  paths.lanes = is_hazed(wave, paths);
  if (wave.bounce > 0) {
    // Light samples find the map's ground, so these rays must too.
    paths.lanes &= !meets_plain;
  } else {
    paths.lanes &= !hits_hole(wave, first, hits);
    if (wave.context.transparent || environment.backdrop) paths.lanes &= hits;
  }
  if (!any(paths.lanes)) return;

  distance = select(meets_plain, height_of(world, paths) / -paths.direction.y, distance);
  const Color passed = paths.throughput * cross_air(wave, paths, distance, !(hits | meets_plain));
  if (const Mask on_plain = paths.lanes & meets_plain; any(on_plain)) {
    const Color plain = passed * (environment.air->ground * environment.color);
    wave.add_light(on_plain, paths.id, wave.received(paths.id, plain, wave.bounce),
                   LightSource::environment(kBackgroundLayer));
    stored.throughput = select(on_plain, Color(0.0F), stored.throughput);
  }
  stored.throughput = select(paths.lanes & hits, passed, stored.throughput);
  store_records(wave.paths.data() + first, stored);
}

}  // namespace

Color add_air_before_volume(Wave& wave, Paths paths, const Color& opacity, Float distance) {
  paths.lanes = is_hazed(wave, paths);
  if (!any(paths.lanes)) return Color(1.0F);
  paths.throughput = paths.throughput * opacity;
  return select(paths.lanes, cross_air(wave, paths, distance, Mask::every(false)), Color(1.0F));
}

void add_aerial_perspective(Wave& wave, std::span<const float> distances) {
  for (int first = 0; first < wave.paths.size(); first += kLanes)
    add_air(wave, first, Mask::first(wave.paths.size() - first), Float::load(&distances[first]));
}

}  // namespace kiln::KILN_ISA
