#include "render/integrator/volume_tracker.h"

#include "render/integrator/volume_scatterer.h"

namespace kiln::KILN_ISA {
namespace {

// A camera ray's walk goes on for certain down to this transmittance.
constexpr float kSureTransmittance = 0.04F;

template <class Visit>
KILN_INLINE void for_each_vector_of(const Queue<VolumeWalk>& queue, const Visit& visit) {
  for (int first = 0; first < queue.size(); first += kLanes) {
    Lanes<VolumeWalk> walks = load_records(queue.data() + first);
    visit(walks, Mask::first(queue.size() - first));
  }
}

}  // namespace

void VolumeTracker::add(int first, Mask lanes, Float start, const RayCaster::Result& cast) {
  const Lanes<QueuedPath> path = load_records(wave_.paths.data() + first);
  const PathId id{path.id};
  const RayInfo info = PathHistories::ray_of(wave_.histories.load(id.number(), wave_.bounce), wave_.bounce);
  layers_.push_back({kInfinity, path.throughput});
  if (wave_.bounce == 0 && first == 0) in_open_mesh_.fill(0);
  const Volumes::Rays rays{.ray = {path.origin, path.direction, wave_.time(id)},
                           .start = start,
                           .end = cast.distance,
                           .lanes = lanes,
                           .stops = cast.found,
                           .looks_up = Mask::every(wave_.bounce == 0) | has_been_in_open_mesh(id),
                           .from_camera = wave_.bounce == 0,
                           .visibility = visibility_of(info.kinds)};
  const auto [list, flags, in_open_mesh] =
      spans_.add({rays, info, layers_, wave_.sampler(id), wave_.volume_dimension(kStepDimension)});
  layers_.clear();
  for_each_lane(id.camera_ray(), in_open_mesh, [&](int ray) { in_open_mesh_[ray] = 1; });
  if (!any(list != 0)) return;
  const Quad clear{Color(1.0F), 0.0F};
  const Walks walks{.transmittance = Color(1.0F),
                    .to_even_sample = clear,
                    .to_equiangular_sample = clear,
                    .path = Int::lane_index() + first,
                    .spans = list};
  const Mask varies = has_flag(flags, VolumeSpan::kVaries);
  if (any(varies)) unstarted_.push(varies, walks);
  if (const Mask even = (list != 0) & !varies; any(even)) finished_.push(even, walks);
}

void VolumeTracker::track(std::span<int32_t> groups, int32_t missed, int32_t ended) {
  for_each_vector_of(unstarted_, [&](Walks& walks, Mask lanes) { start(walks, lanes); });
  unstarted_.clear();
  for (int round = 1; next_walks_.size() > 0; ++round) {
    std::swap(walks_, next_walks_);
    next_walks_.clear();
    for_each_vector_of(walks_, [&](Walks& walks, Mask lanes) {
      if (round == kMostCollisions) walks.transmittance = Color(0.0F);
      collide(walks, lanes);
    });
  }

  for_each_vector_of(finished_, [&](const Walks& walks, Mask lanes) {
    const VolumeSegment segment(wave_, spans_, walks, lanes);
    const Mask has_hit = gather(groups.data(), select(lanes, walks.path, 0)) != missed;
    const Color throughput = scatter_in_volumes(wave_, segment, walks, has_hit);
    std::array<glm::vec4, kLanes> throughputs;
    store_records(throughputs.data(), {throughput, 0.0F});
    const auto places = walks.path.lanes();
    for_each_lane(Int::lane_index(), lanes,
                  [&](int lane) { wave_.paths.data()[places[lane]].throughput = throughputs[lane]; });
    for_each_lane(walks.path, lanes & (magnitude(throughput) == 0.0F), [&](int path) { groups[path] = ended; });
  });
  finished_.clear();
  spans_.clear();
}

// The places that are sampled in closed form are drawn here for the walk to pass, and again when it is over.
void VolumeTracker::start(Walks& walks, Mask lanes) {
  const VolumeSegment segment(wave_, spans_, walks, lanes);
  const Sampler sampler = wave_.sampler(segment.paths.id);
  walks.to_even_sample.w = segment.sample_even_spans().distance;
  if (wave_.context.world->equiangular().has_lights()) {
    walks.to_equiangular_sample.w = segment.sample_near_lamp(segment.scattering_stretch(), sampler).distance;
  }
  const Vec2 random = sampler.pair(wave_.volume_dimension(kCollisionDimension));
  walks.chance = random.y;
  walks.random =
      as<Int>(mix_bits(as<Uint>(random.x) + mix_bits(as<Uint>(random.y) + wave_.pixel_seed(segment.paths.id))));
  march(walks, segment.ray(), lanes, lanes, random.x);
}

void VolumeTracker::collide(Walks& walks, Mask lanes) {
  const VolumeSegment segment(wave_, spans_, walks, lanes);
  const Lanes<VolumeSpan> span = spans_.at(select(lanes, walks.span, 0));
  VolumeCoefficients here;
  for_each_distinct(span.volume, lanes, [&](int volume, Mask own) {
    const VolumeCoefficients one = volumes_[volume].coefficients(segment.point_at(walks.distance, own));
    here = {select(own, one.extinction, here.extinction), select(own, one.scattering, here.scattering),
            select(own, one.emission, here.emission)};
  });

  const Color weight = span.throughput * walks.transmittance / walks.rate;
  if (const Mask glows = lanes & is_lit(here.emission); any(glows)) {
    walks.emission += weight * here.emission * segment.even_transmittance(walks.distance, glows);
  }
  const Color scattered = weight * here.scattering;
  const Float size = select(segment.scatters, magnitude(scattered), 0.0F);
  const Mask takes = offer_to_reservoir(size, walks.total, walks.chance);
  walks.kept_color = select(takes, scattered / size, walks.kept_color);
  walks.kept_distance = select(takes, walks.distance, walks.kept_distance);
  walks.kept_extinction = select(takes, average(here.extinction), walks.kept_extinction);
  walks.kept_span = select(takes, walks.span, walks.kept_span);

  walks.transmittance = walks.transmittance * (Color(1.0F) - here.extinction / walks.rate);
  const Mask goes_on = play_roulette(walks, span.throughput, lanes);
  for (Quad* probe : {&walks.to_even_sample, &walks.to_equiangular_sample}) {
    probe->xyz = select(walks.distance < probe->w, walks.transmittance, probe->xyz);
  }
  march(walks, segment.ray(), lanes, goes_on, next_random(walks.random));
}

// A camera ray sees as much as it can. A later one decides at each collision whether it scatters there, as in spectral
// tracking, which is quicker and keeps its weight level: Kutz et al. 2017, "Spectral and decomposition tracking".
KILN_INLINE Mask VolumeTracker::play_roulette(Walks& walks, const Color& throughput, Mask lanes) const {
  const Float whole = max(magnitude(throughput), 1e-30F);
  const Float ahead = magnitude(throughput * walks.transmittance);
  const bool decides = wave_.bounce > 0;
  const Float chance =
      ahead / (decides ? max(ahead + walks.total, 0.5F * whole) : max(ahead, kSureTransmittance * whole));
  const Mask goes_on = lanes & (next_random(walks.random) < chance);
  walks.transmittance = select(goes_on, walks.transmittance / chance, Color(0.0F));
  if (decides) walks.total = select(goes_on, 0.0F, walks.total / (1.0F - chance));
  return goes_on;
}

// The next collision is the nearest of those of each span.
void VolumeTracker::march(Walks& walks, const Ray& ray, Mask lanes, Mask goes_on, Float random) {
  const auto use = wave_.bounce == 0 ? MajorantGrid::Use::kCamera : MajorantGrid::Use::kPath;
  Float nearest = kInfinity;
  spans_.for_each(walks.spans, goes_on, [&](const Lanes<VolumeSpan>& span, Int index, Mask open) {
    const Float start = max(span.start, walks.distance);
    const Float end = min(span.end, nearest);
    open &= has_flag(span.flags, VolumeSpan::kVaries) & (start < end);
    for_each_distinct(span.volume, open, [&](int volume, Mask own) {
      const MajorantGrid::Collision next = volumes_[volume].march(ray, start, end, random, own, use);
      nearest = select(next.found, next.distance, nearest);
      walks.rate = select(next.found, next.rate, walks.rate);
      walks.span = select(next.found, index, walks.span);
    });
    random = select(open, next_random(walks.random), random);
  });
  walks.distance = nearest;
  const Mask collides = nearest < kInfinity;
  if (any(collides)) next_walks_.push(collides, walks);
  if (any(lanes & !collides)) finished_.push(lanes & !collides, walks);
}

}  // namespace kiln::KILN_ISA
