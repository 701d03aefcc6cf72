#include "render/integrator/volume_shadows.h"

namespace kiln::KILN_ISA {
namespace {

// Below this transmittance a walk faces Russian roulette: first for what the camera sees, and then for the rest.
constexpr float kFirstSureTransmittance = 0.03F;
constexpr float kSureTransmittance = 0.2F;

}  // namespace

KILN_INLINE RayInfo VolumeShadows::info_of(PathId id) const {
  if (rays_ == Rays::kShadow) return {.kinds = kShadowRay, .depth = wave_.bounce + 1};
  return PathHistories::ray_of(wave_.histories.load(id.number(), wave_.bounce), wave_.bounce);
}

void VolumeShadows::dim(Rays rays) {
  rays_ = rays;
  spans_.clear();
  for (int first = 0; first < wave_.unblocked.size(); first += kLanes) start(first);
  for (int round = 0; next_walks_.size() > 0; ++round) {
    std::swap(walks_, next_walks_);
    next_walks_.clear();
    for (int first = 0; first < walks_.size() && round < kMostCollisions; first += kLanes) {
      const Mask lanes = Mask::first(walks_.size() - first);
      Walks walks = load_records(walks_.data() + first);
      walks.ray = select(lanes, walks.ray, 0);
      walks.span = select(lanes, walks.span, 0);
      collide(walks, lanes);
    }
  }
  wave_.unblocked.clear();
}

void VolumeShadows::start(int first) {
  const Mask lanes = Mask::first(wave_.unblocked.size() - first);
  const Lanes<QueuedShadow> ray = load_records(wave_.unblocked.data() + first);
  const PathId id{ray.id};
  const RayInfo info = info_of(id);
  const std::vector<int32_t>& sets = wave_.context.world->light_tables().sets_of_part;
  const std::array layers{VolumeSpans::Layer{kInfinity, Color(1.0F)}};
  const Volumes::Rays rays{.ray = {ray.origin, ray.direction, wave_.time(id)},
                           .start = 0.0F,
                           .end = ray.length,
                           .lanes = lanes,
                           .stops = ray.length < kInfinity,
                           .looks_up = tracker_.has_been_in_open_mesh(id),
                           .visibility = visibility_of(info.kinds),
                           .sets_of_part = sets.empty() ? nullptr : sets.data(),
                           .blockers = ray.blockers};
  const Sampler sampler = wave_.sampler(id);
  const VolumeSpans::Lists lists = spans_.add({rays, info, layers, sampler, wave_.volume_dimension(kStepDimension)});
  const Color even = spans_.even_transmittance(lists.first, kInfinity, lanes);
  const Mask varies = has_flag(lists.flags, VolumeSpan::kVaries);
  add(lanes & !varies, ray, even);
  if (!any(varies)) return;
  const Uint seed = mix_bits(as<Uint>(ray.origin.x) + mix_bits(as<Uint>(ray.direction.y) + wave_.pixel_seed(id)));
  Walks walks{even, 0.0F, Int::lane_index() + first, lists.first, 0.0F, 0.0F, as<Int>(seed) + ray.id, Vec3(0.0F)};
  march(walks, varies, sampler.single(wave_.volume_dimension(kTransmittanceDimension)));
}

void VolumeShadows::collide(Walks& walks, Mask lanes) {
  const Lanes<QueuedShadow> ray = gather_records(wave_.unblocked.data(), walks.ray);
  VolumePoint at{lanes,
                 fma(ray.direction, walks.distance, ray.origin),
                 ray.direction,
                 info_of({ray.id}),
                 &wave_.context.viewer,
                 wave_.time({ray.id})};
  for_each_distinct(spans_.at(walks.span).volume, lanes, [&](int volume, Mask own) {
    at.lanes = own;
    const Color residual =
        volumes_[volume].coefficients(at, /*only_extinction=*/true).extinction - Color(walks.control);
    walks.transmittance = select(own, walks.transmittance * (Color(1.0F) - residual / walks.rate), walks.transmittance);
  });
  const float sure = wave_.bounce == 0 ? kFirstSureTransmittance : kSureTransmittance;
  const Float chance = min(max_component(abs(walks.transmittance)) / sure, 1.0F);
  lanes &= next_random(walks.random) < chance;
  walks.transmittance = walks.transmittance / chance;
  march(walks, lanes, next_random(walks.random));
}

// A ray's spans are taken one after another, in any order, since their transmittances multiply.
void VolumeShadows::march(Walks& walks, Mask lanes, Float random) {
  const Lanes<QueuedShadow> ray = gather_records(wave_.unblocked.data(), select(lanes, walks.ray, 0));
  Mask collides = Mask::every(false);
  Float control_depth = 0.0F;
  for (Mask open = lanes; any(open); open &= walks.span != 0) {
    const Lanes<VolumeSpan> span = spans_.at(walks.span);
    const Mask varies = open & has_flag(span.flags, VolumeSpan::kVaries);
    for_each_distinct(span.volume, varies, [&](int volume, Mask own) {
      if (!volumes_[volume].shader().dims()) return;
      const MajorantGrid::Collision next =
          volumes_[volume].march({ray.origin, ray.direction, wave_.time({ray.id})}, max(span.start, walks.distance),
                                 span.end, random, own, MajorantGrid::Use::kShadow);
      collides |= next.found;
      control_depth += next.control_depth;
      walks.distance = select(next.found, next.distance, walks.distance);
      walks.rate = select(next.found, next.rate, walks.rate);
      walks.control = select(next.found, next.control, walks.control);
    });
    open &= !collides;
    walks.span = select(open, span.next, walks.span);
    walks.distance = select(open, 0.0F, walks.distance);
    random = select(varies, next_random(walks.random), random);
  }
  walks.transmittance = walks.transmittance * exp(-min(control_depth, 200.0F));
  if (any(collides)) next_walks_.push(collides, walks);
  add(lanes & !collides, ray, walks.transmittance);
}

KILN_INLINE void VolumeShadows::add(Mask lanes, const Lanes<QueuedShadow>& ray, const Color& transmittance) {
  if (!any(lanes)) return;
  const PathId id{ray.id};
  if (rays_ == Rays::kPath) {
    const Float share = wave_.add_found(lanes, id, ray.radiance * transmittance, wave_.bounce);
    if (wave_.layers) wave_.layers->add_deferred(lanes, id, ray.radiance * transmittance * share, ray.step);
  } else {
    wave_.add_unshadowed(lanes, wave_.received(id, ray.radiance * transmittance, wave_.bounce + 1), id, ray.step);
  }
}

}  // namespace kiln::KILN_ISA
