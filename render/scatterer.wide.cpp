#include "render/scatterer.h"

namespace kiln::KILN_ISA {
namespace {

// Russian roulette spares a shadow ray that may add this share of its pixel's brightness.
constexpr float kSureShadowShare = 0.2F;

// A path's last ray can find only what glows, which is the light sampler's job.
std::span<const HotSpot> hot_spots_for(const Wave& wave) {
  return wave.bounce < wave.shot.max_bounces ? wave.shot.advice.hot_spots : std::span<const HotSpot>();
}

}  // namespace

Scatterer::Scatterer(Wave& wave, const Paths& paths, const Surface& surface, const Lobes& lobes,
                     const Receiver& receiver)
    : wave_(wave),
      advice_(wave.shot.advice),
      lights_(wave.shot.world->light_sampler()),
      paths_(paths),
      surface_(surface),
      lanes_(lobes.lanes),
      bsdf_(lobes, surface.view),
      receiver_{receiver.position, select(lobes.layers.transmission > 0.0F, Vec3(0.0F), bsdf_.normal()), receiver.cell},
      cell_(advice_, receiver.cell),
      weights_(lights_.weigh(receiver_, cell_, static_cast<int>(wave.shot.world->light_tables().clusters.size()))),
      guide_(hot_spots_for(wave), cell_, receiver_, bsdf_.diffuse_chance()) {}

// Only camera rays split.
KILN_INLINE Scatterer::Copy Scatterer::copy(int index, Int copies) const {
  const PathId id = wave_.bounce == 0 ? paths_.id.split(index, copies) : paths_.id;
  return {lanes_ & (copies > index), id, wave_.sampler(id)};
}

KILN_INLINE Vec3 Scatterer::start(const Vec3& direction) const {
  const Float side = dot(direction, surface_.face_normal);
  return fma(surface_.face_normal, copy_sign(surface_.clearance, side), surface_.position);
}

// A direction counts only if the face and the shading normal agree on which side it is, or light would leak.
KILN_INLINE Mask Scatterer::is_consistent(const Vec3& direction) const {
  return dot(direction, surface_.face_normal) * dot(direction, bsdf_.normal()) > 0.0F;
}

KILN_INLINE Float Scatterer::sensitivity() const { return gather(wave_.sensitivity.data(), paths_.id.pixel()); }

KILN_INLINE Float Scatterer::survival() const {
  if (wave_.bounce == 0) return kFirstSurvival;
  const Float learnt = max(cell_.survival() * sensitivity() / paths_.id.copies(), 1.0F);
  // A guided path is dim only because it went where the light is bright.
  return select(paths_.id.was_guided(), max(learnt, 1.0F / max_component(paths_.throughput)), learnt);
}

void Scatterer::scatter() {
  const Int light_copies = wave_.bounce == 0 ? cell_.light_copies() : 1;
  const Int bsdf_copies = wave_.bounce == 0 ? cell_.bsdf_copies() : 1;
  if (wave_.bounce == 0) bsdf_ratio_ = to_float(bsdf_copies) / to_float(light_copies);

  Int cluster = Trail::kNone;
  Departure departure;
  for (int index = 0; weights_.clusters > 0 && any(lanes_ & (light_copies > index)); ++index) {
    cluster = sample_light(copy(index, light_copies));
  }
  for (int index = 0; any(lanes_ & (bsdf_copies > index)); ++index) departure = sample_bsdf(copy(index, bsdf_copies));
  if (wave_.trail != nullptr) record_steps(cluster, departure);
}

Int Scatterer::sample_light(const Copy& copy) {
  const auto [light, cluster] =
      lights_.sample(weights_, receiver_.position, copy.sampler.pair(wave_.dimension(kLightDimension)), copy.lanes);
  const Bsdf::Scatter scatter = bsdf_.evaluate(light.direction);
  const Float weight = select(light.exact, 1.0F, mis_weight(light.density, scatter.density * bsdf_ratio_));
  Color radiance = paths_.throughput * scatter.value * light.radiance * (weight / light.density);
  Mask lanes = (light.density > 0.0F) & (max_component(radiance) > 0.0F) & is_consistent(light.direction);

  if (wave_.trail == nullptr && advice_.darkest_that_matters > 0) {
    // A shadow ray that could change its pixel little is cast only now and then.
    const Float visible = CellAdvice::weight(advice_, receiver_.cell, cluster) * (1.0F / UINT8_MAX);
    const Float worth = max_component(radiance) * visible * sensitivity();
    const Float chance = min(worth / (kSureShadowShare * advice_.darkest_that_matters), 1.0F);
    lanes &= copy.sampler.single(wave_.dimension(kShadowRouletteDimension)) < chance;
    radiance = radiance / chance;
  }
  wave_.push_shadow(lanes, copy.id, {start(light.direction), light.direction}, light.length, radiance,
                    wave_.trail != nullptr ? next_steps() : ShadowRecord::kNoStep);
  return select(weights_.total > 0.0F, cluster, Trail::kNone);
}

Scatterer::Departure Scatterer::sample_bsdf(const Copy& copy) {
  const Vec2 random = copy.sampler.pair(wave_.dimension(kBsdfDimension));
  const Float unguided = guide_.unguided_chance();
  Bsdf::Sample sample = bsdf_.sample({guide_.is_idle() ? random.x : reuse(random.x, 0.0F, unguided), random.y});
  Int hot_spot = Trail::kNone;
  const Mask guided = copy.lanes & (random.x >= unguided);
  if (any(guided)) {
    const Guide::Aim aim = guide_.aim(random);
    sample = {select(guided, aim.direction, sample.direction), sample.valid | guided};
    hot_spot = select(guided, aim.hot_spot, hot_spot);
  }
  const Vec3& direction = sample.direction;
  const Bsdf::Scatter scatter = bsdf_.evaluate(direction);
  const Color carried = paths_.throughput * scatter.value;
  // Roulette and the weights against light samples both go by the BSDF's own density: a guided ray carries little, but
  // heads for much light.
  const Float unguided_density = scatter.density * unguided;
  Paths next{copy.lanes & sample.valid & (scatter.density > 0.0F) & is_consistent(direction),
             {start(direction), receiver_.normal, receiver_.cell},
             weights_.total,
             direction,
             scatter.density * bsdf_ratio_,
             carried / (unguided_density + guide_.density(direction)),
             copy.id.with_guided(guided)};
  wave_.push_survivors(next, max_component(carried) / unguided_density * survival(), copy.sampler);
  return {select(next.lanes, max_component(next.throughput), 0.0F), hot_spot};
}

// Those that record_steps() is about to add to the trail.
Int Scatterer::next_steps() const {
  std::array<int32_t, kLanes> steps{};
  auto next = static_cast<int32_t>(wave_.trail->steps.size());
  for_each_lane(Int::lane_index(), lanes_, [&](int lane) { steps[lane] = next++; });
  return Int::load(steps.data());
}

void Scatterer::record_steps(Int cluster, const Departure& departure) {
  std::array<Trail::Step, kLanes> steps{};
  store_run(steps.data(), &Trail::Step::position, {receiver_.position, as<Float>(receiver_.cell)});
  store_run(steps.data(), &Trail::Step::normal, {receiver_.normal, as<Float>(paths_.id.camera_ray())});
  store_run(steps.data(), &Trail::Step::bounce,
            {{as<Float>(Int(wave_.bounce)), departure.throughput, as<Float>(cluster)}, as<Float>(departure.hot_spot)});
  for_each_lane(Int::lane_index(), lanes_, [&](int lane) { wave_.trail->add(steps[lane]); });
}

}  // namespace kiln::KILN_ISA
