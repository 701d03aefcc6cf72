#include "render/lights/light_sampler.h"

#include "render/glass/chain.h"
#include "render/lights/emissive_triangles.h"
#include "render/lights/patch_distributions.h"

namespace kiln::KILN_ISA {
namespace {

constexpr float kTiny = 1e-30F;
// Of the area that its edges span.
constexpr float kTriangleShare = 0.5F;

// About the mean of max(cosine, 0), for cosines that stray by `spread`. It is zero only if they do not stray.
KILN_INLINE Float soft_cosine(Float cosine, Float spread) {
  return max(max(cosine, fma(spread, 0.4F, 0.5F * cosine)), spread * 0.02F);
}

// An estimate of the irradiance that a cluster gives, with nothing in the way.
KILN_INLINE Float importance(const Lanes<LightCluster>& cluster, const Receiver& receiver, Float unturned,
                             bool has_axis) {
  const Vec3 to = fma(receiver.position, -cluster.is_near, cluster.centre);
  const Float inverse_square = 1.0F / (fma(cluster.radius, cluster.radius, dot(to, to)) + kTiny);
  const Float inverse = sqrt(inverse_square);
  const Float spread = cluster.radius * inverse;
  Float intensity = cluster.all_round;
  if (has_axis) {
    const Float along = dot(cluster.axis, to) * inverse;
    intensity = fma(cluster.forwards, soft_cosine(-along, spread),
                    fma(cluster.backwards, soft_cosine(along, spread), intensity));
  }
  return intensity * inverse_square * soft_cosine(fma(dot(receiver.normal, to), inverse, unturned), spread);
}

// Makes up the cosine where the receiver's normal is short.
KILN_INLINE Float unturned_cosine(const Receiver& receiver) {
  const Float shortfall = 1.0F - length(receiver.normal);
  return select(shortfall > 1e-3F, shortfall, 0.0F);
}

KILN_INLINE Mask is_in_disc(const Sun& sun, const Vec3& direction) {
  const Vec3 off_centre = direction - sun.direction;
  return dot(off_centre, off_centre) < 2 * sun.cap;
}

bool camera_sees_lamps(const LightTables& tables) {
  const auto is_seen = [&](const auto& light) {
    return (tables.controls[light.controls].hidden_from & kCameraRay) == 0;
  };
  return std::ranges::any_of(tables.area_lights, is_seen) || std::ranges::any_of(tables.sphere_lights, is_seen);
}

class PatchLanes {
 public:
  KILN_INLINE PatchLanes(const LightTables& tables, Int index)
      : PatchLanes(gather_records(tables.patches.data(), index),
                   gather_records(tables.patch_distributions.data(), index)) {}

  KILN_INLINE LightSample sample(const EnvironmentMap& environment, const Vec2& random) const {
    const Vec2 at{across_.place(random.x), down_.place(random.y)};
    const PatchPoint point = sample_environment(environment, bounds_, at);
    return {point.direction, kInfinity, point.radiance, density_at(at), Mask::every(false)};
  }

  // `turns` is the direction's place across a map that has not been turned, and `level` is its y.
  KILN_INLINE Float density(Float turns, Float level) const {
    return density_at({fract(turns - bounds_.left) / bounds_.width, (bounds_.top - level) / bounds_.fall});
  }

 private:
  KILN_INLINE PatchLanes(const Lanes<Patch>& bounds, const Lanes<PatchDistribution>& distribution)
      : bounds_(bounds), across_(distribution.across), down_(distribution.down) {}

  KILN_INLINE Float density_at(const Vec2& at) const {
    return across_.density(at.x) * down_.density(at.y) / (2 * kPi * bounds_.width * bounds_.fall);
  }

  Lanes<Patch> bounds_;
  QuarterDistribution across_, down_;
};

}  // namespace

LightSampler::LightSampler(const LightTables& tables, const EnvironmentMap& environment, const Geometry& geometry,
                           const Materials& materials)
    : tables_(tables),
      environment_(environment),
      geometry_(geometry),
      materials_(materials),
      lamps_(tables),
      camera_sees_lamps_(camera_sees_lamps(tables)) {}

LightSampler::Weights LightSampler::weigh(const Receiver& receiver, const GuidingCell& guiding, int clusters) const {
  Weights weights;
  const Float unturned = unturned_cosine(receiver);
  Float total = 0.0F;
  for (int i = 0; i < clusters; ++i) {
    const LightCluster& one = tables_.clusters[i];
    const Lanes<LightCluster> cluster{.centre = one.centre,
                                      .radius = one.radius,
                                      .axis = one.axis,
                                      .is_near = one.is_near,
                                      .all_round = one.all_round,
                                      .forwards = one.forwards,
                                      .backwards = one.backwards};
    total = fma(importance(cluster, receiver, unturned, one.forwards > 0), guiding.weight(i), total);
    weights.running[i] = total;
  }
  weights.clusters = clusters;
  weights.total = total;
  return weights;
}

LightSampler::Choice LightSampler::choose(const Weights& weights, const Vec2& random, Float time, Mask lanes) const {
  const auto& [running, clusters, total] = weights;
  const Float target = random.x * total;
  Int chosen = 0;
  Float start = 0.0F;
  Float end = 0.0F;
  for (int i = 0; i < clusters; ++i) {
    const Mask later = end <= target;
    chosen = select(later, i, chosen);
    start = select(later, end, start);
    end = select(later, running[i], end);
  }
  lanes &= (end > start) & (total < kInfinity);

  const Float in_cluster = reuse(target, start, end - start);
  const Lanes<LightCluster> cluster = gather_records(tables_.clusters.data(), chosen);
  const Int slot = clamp(to_int(in_cluster * to_float(cluster.slot_count)), 0, cluster.slot_count - 1);
  const Int number = gather(tables_.slots.data(), cluster.first_slot + slot);
  const Lanes<Emitter> emitter = gather_records(tables_.emitters.data(), number);
  return {.cluster = chosen,
          .emitter = number,
          .shape = cluster.shape,
          .index = emitter.index,
          .chance = select(lanes, emitter.share * (end - start) / total, 0.0F),
          .cluster_chance = (end - start) / total,
          .on_emitter = {reuse(in_cluster, emitter.start, emitter.share), random.y},
          .time = time};
}

LightSample LightSampler::sample(const Choice& choice, const Vec3& position, const LightPath* path) const {
  LightSample sample{Vec3(0.0F), 0.0F, Color(0.0F), 0.0F, Mask::every(false)};
  for_each_distinct(choice.shape, choice.chance > 0.0F, [&](int shape, Mask own) {
    const LightSample part = sample_shape(static_cast<Shape>(shape), select(own, choice.index, 0), position,
                                          choice.on_emitter, choice.time, own);
    sample = {select(own, part.direction, sample.direction),
              select(own, part.length, sample.length),
              select(own, part.radiance, sample.radiance),
              select(own, part.density, sample.density),
              sample.exact | (own & part.exact),
              select(own, part.controls, sample.controls)};
  });
  sample.density *= choice.chance;
  if (tables_.has_controls) apply_controls(sample, position, path);
  return sample;
}

LightSample LightSampler::sample(Shape shape, int index, const Vec3& position, const Vec2& random) const {
  LightSample sample = sample_shape(shape, index, position, random, 0.0F, Mask::every(true));
  if (tables_.has_controls) apply_controls(sample, position, nullptr);
  return sample;
}

KILN_INLINE Mask LightSampler::is_in_sky_sun(const Vec3& direction) const {
  return tables_.sky_sun < 0 ? Mask::every(false) : is_in_disc(tables_.suns[tables_.sky_sun], direction);
}

LightSample LightSampler::sample_shape(Shape shape, Int index, const Vec3& position, const Vec2& random, Float time,
                                       Mask lanes) const {
  if (shape == Shape::kTriangle) return sample_triangle_light(index, position, random, lanes);
  if (shape == Shape::kAreaLight) return sample_light(tables_.area_lights.data(), index, position, random, lanes);
  if (shape == Shape::kPointLight) return sample_light(tables_.point_lights.data(), index, position);
  if (shape == Shape::kSphereLight) return sample_light(tables_.sphere_lights.data(), index, position, random);
  if (shape == Shape::kSun) return sample_light(tables_.suns.data(), index, random);
  if (shape == Shape::kInstance) return sample_instance(index, position, random, time, lanes);
  LightSample sample = PatchLanes(tables_, index).sample(environment_, random);
  sample.density = select(is_in_sky_sun(sample.direction), 0.0F, sample.density);
  sample.controls = tables_.sky_controls;
  return sample;
}

LightSample LightSampler::sample_triangle_light(Int index, const Vec3& position, const Vec2& random, Mask lanes) const {
  const Lanes<TriangleLight> light = gather_records(tables_.triangles.data(), index);
  Color radiance = light.radiance;
  const Vec2 at = sample_triangle(random);
  if (const Mask varies = lanes & (light.part >= 0); any(varies)) {
    const Hit hit{select(varies, light.part, 0), select(varies, light.primitive, 0), at};
    radiance = select(varies, emitted_radiance(geometry_, materials_, hit, position, varies), radiance);
  }
  LightSample sample = sample_flat({light.corner, light.first_edge, light.second_edge, 1.0F}, at, kTriangleShare,
                                   radiance, light.two_sided != 0, position);
  sample.controls = light.controls;
  return sample;
}

LightSample LightSampler::sample_instance(Int index, const Vec3& position, const Vec2& random, Float time,
                                          Mask lanes) const {
  const Lanes<EmissiveInstance> instance = gather_records(tables_.instances.data(), index);
  const auto sum = [&](Int primitive) { return gather(tables_.triangle_sums.data(), instance.first_sum + primitive); };
  // Choosing the instance may have used most of the bits of random.x.
  Int primitive = 0;
  for (Int end = instance.triangles; any(end > primitive + 1);) {
    const Int middle = (primitive + end) >> 1;
    const Mask later = sum(middle) <= random.y;
    primitive = select(later, middle, primitive);
    end = select(later, end, middle);
  }
  const Float start = sum(primitive);
  const Float chance = sum(primitive + 1) - start;
  const Hit hit{instance.part, primitive, sample_triangle({random.x, reuse(random.y, start, chance)}), time};
  LightSample sample =
      sample_flat(SurfaceReader(geometry_, hit).triangle(), hit.weights, kTriangleShare,
                  emitted_radiance(geometry_, materials_, hit, position, lanes), instance.two_sided != 0, position);
  sample.density *= chance;
  if (!tables_.controls_of_part.empty()) sample.controls = gather(tables_.controls_of_part.data(), instance.part);
  return sample;
}

LightSampler::Chances LightSampler::chances_of(const Receiver& receiver, Float total, const GuidingCache& guiding,
                                               Int emitter) const {
  if (tables_.clusters.empty()) return {0.0F, 0.0F};
  const Lanes<Emitter> own = gather_records(tables_.emitters.data(), emitter);
  const Lanes<LightCluster> cluster = gather_records(tables_.clusters.data(), own.cluster);
  const Float weight = importance(cluster, receiver, unturned_cosine(receiver), true) *
                       GuidingCell::weight(guiding, receiver.cell, own.cluster);
  const Float cluster_chance = select((total > 0.0F) & (total < kInfinity), weight / total, 0.0F);
  return {own.share * cluster_chance, cluster_chance};
}

Float LightSampler::share_after_glass(const Chain& chain, const GuidingCache& guiding, const Vec3& position,
                                      const Sighting& light) const {
  const Mask crossed = chain.has(Chain::kCrossed);
  if (!any(crossed)) return 1.0F;
  const Mask is_near = light.distance < kInfinity;
  const Vec3 to =
      select(is_near, fma(light.direction, light.distance, position - chain.source.position), light.direction);
  const Mask frosted = chain.has(Chain::kFrosted);
  const Chances chances = chances_of(chain.source, chain.light_total, guiding, light.emitter);
  const WayThroughGlass way{
      .emitter_chance = chances.emitter,
      .cluster_chance = chances.cluster,
      .emitter_density = light.density * select(is_near, dot(to, to) / max(square(light.distance), kTiny), 1.0F),
      .bsdf_density = chain.density,
      .lone = chain.has(Chain::kLone | Chain::kDepth),
      .frosted = frosted,
      .frosted_wall = chain.has(Chain::kFrostedWall),
      .spread_density = any(frosted) ? FrostedSpread(normalize(to), is_near).density(chain.direction) : 0.0F};
  return select(crossed, 1.0F - way.shadow_share(), 1.0F);
}

// `density` is that of the point, once the emitter is chosen.
KILN_INLINE Float LightSampler::weight_of(const Finder& finder, Int emitter, Float distance, Float density) const {
  const Float chance = chances_of(finder.receiver, finder.total, finder.guiding, emitter).emitter;
  const Float weight = mis_weight(finder.density, chance * min(density, 1e30F));
  if (finder.chain == nullptr) return weight;
  return weight * share_after_glass(*finder.chain, finder.guiding, finder.receiver.position,
                                    {emitter, finder.direction, distance, density});
}

// A negative emitter stands for none.
KILN_INLINE Color LightSampler::found_share(const Finder& finder, int32_t controls, Int emitter, Float distance,
                                            Float density, Mask lanes) const {
  const Float weight = any(emitter < 0) ? 1.0F : weight_of(finder, emitter, distance, density);
  if (!tables_.has_controls || controls == LightControls::kFree) return Color(weight);
  const Float allowed = controlled_weight(weight, controls, finder.path);
  lanes &= allowed > 0.0F;
  if (tables_.controls[controls].shader == LightControls::kNoShader || !any(lanes)) return Color(allowed);
  const Color shaded = shade(controls, {finder.receiver.position, finder.direction}, distance, lanes, finder.path);
  return select(lanes, shaded * allowed, Color(0.0F));
}

Color LightSampler::found_in_sky(const Finder& finder, Mask lanes, const LampVisitor& each) const {
  Color found(0.0F);
  if (environment_.color() != glm::vec3(0)) {
    const Vec2 unturned = map_place(finder.direction);
    const Vec2 place = environment_.turned(unturned);
    Int patch = -1;
    Float density = 0.0F;
    if (!tables_.patches.empty() && any(lanes & (finder.density < kInfinity))) {
      const auto cell = [](Float at, int cells) { return clamp(to_int(at * static_cast<float>(cells)), 0, cells - 1); };
      const Size grid = tables_.patch_grid;
      patch = gather(tables_.patch_of_cell.data(), cell(place.y, grid.height) * grid.width + cell(place.x, grid.width));
      density = PatchLanes(tables_, patch).density(unturned.x, finder.direction.y);
    }
    const Color share = found_share(finder, tables_.sky_controls, patch, kInfinity, density, lanes);
    found = select(is_in_sky_sun(finder.direction), found, environment_.radiance_at(place) * share);
    if (each) each(found, -1, kInfinity, lanes);
  }
  for (int index = 0; index < std::ssize(tables_.suns); ++index) {
    const Sun& sun = tables_.suns[index];
    const Mask inside = lanes & is_in_disc(sun, finder.direction);
    if (!any(inside)) continue;
    const Color share =
        found_share(finder, sun.controls, tables_.first_sun() + index, kInfinity, 1 / (2 * kPi * sun.cap), inside);
    if (each) each(Color(sun.radiance) * share, tables_.first_sun() + index, kInfinity, inside);
    found = select(inside, found + Color(sun.radiance) * share, found);
  }
  return found;
}

Color LightSampler::found_on_lamps(const Finder& finder, Float clear_distance, Mask lanes,
                                   const LampVisitor& each) const {
  Color found(0.0F);
  const Ray ray{finder.receiver.position, finder.direction};
  lamps_.for_each_near(ray, clear_distance, lanes, [&](int emitter, Mask near) {
    const auto meet = [&](const auto& light) {
      return std::pair(intersect_light(light, ray, clear_distance, near), light.controls);
    };
    const auto [hit, controls] = emitter < tables_.first_sphere_light()
                                     ? meet(tables_.area_lights[emitter - tables_.first_area_light()])
                                     : meet(tables_.sphere_lights[emitter - tables_.first_sphere_light()]);
    if (!any(hit.lanes)) return;
    Color radiance = hit.radiance * found_share(finder, controls, emitter, hit.distance, hit.density, hit.lanes);
    if (finder.chain != nullptr) radiance = radiance * attenuation(finder.chain->extinction, hit.distance);
    if (each) each(radiance, emitter, hit.distance, hit.lanes);
    found = select(hit.lanes, found + radiance, found);
  });
  return found;
}

Float LightSampler::weight_on_triangle(const Finder& finder, const Hit& hit, const SurfaceReader& reader,
                                       Float distance, Mask lanes) const {
  Int emitter = reader.emitter();
  Float chance = 1.0F;
  if (!tables_.instances.empty()) {
    const Int index = gather(tables_.instance_of_part.data(), hit.part);
    const Mask instanced = lanes & (index >= 0);
    const Int first_sum = gather_records(tables_.instances.data(), select(instanced, index, 0)).first_sum;
    const Int sum = select(instanced, first_sum + hit.primitive, 0);
    emitter = select(instanced, index + tables_.first_instance(), emitter);
    chance = select(instanced,
                    gather(tables_.triangle_sums.data() + 1, sum) - gather(tables_.triangle_sums.data(), sum), chance);
  }
  lanes &= (emitter >= 0) & (finder.density < kInfinity);
  Float weight = 1.0F;
  if (any(lanes)) {
    const SurfaceReader::WorldTriangle triangle = reader.triangle();
    const Float seen = abs(dot(cross(triangle.first_edge, triangle.second_edge), finder.direction));
    const Float density = chance * square(distance) / max(seen * kTriangleShare, kTiny);
    weight = select(lanes, weight_of(finder, select(lanes, emitter, 0), distance, density), 1.0F);
  }
  if (tables_.controls_of_part.empty()) return weight;
  return controlled_weight(weight, gather(tables_.controls_of_part.data(), hit.part), finder.path);
}

}  // namespace kiln::KILN_ISA
