// Subsurface scattering by random walk: Chiang, Kutz and Burley 2016, "Practical and controllable subsurface scattering
// for production path tracing".
//
// One colour channel leads a whole walk. What the walk is worth in each channel then follows from just its length and
// its number of bounces, so a step costs little more than its ray: Wilkie et al. 2014, "Hero wavelength spectral
// sampling".
#include "render/subsurface/subsurface_paths.h"
#include "shaders/closures/closure.h"
#include "shaders/scattering/henyey_greenstein.h"

namespace kiln::KILN_ISA {

struct Walker {
  glm::vec3 position;
  float radius;
  glm::vec3 direction;
  float anisotropy;
  float length;        // since it last changed its medium
  float early_length;  // before that
  float late_radius;
  float most_bounces;
  int32_t entry;
  int32_t part;
  uint32_t seed;
  float time;
};
KILN_RECORD(Walker, position, radius, direction, anisotropy, length, early_length, late_radius, most_bounces, entry,
            part, seed, time);

struct FinishedWalk {
  int32_t part, primitive;
  float u, v;
  glm::vec3 direction;
  int32_t entry;
  float length, early_length, bounces, unused;
};
KILN_RECORD(FinishedWalk, part, primitive, u, v, direction, entry, length, early_length, bounces, unused);

namespace {

enum WalkDimension : uint8_t { kHeroAndRoulette, kFirstStep, kWalkDimensions };

// Russian roulette holds a walk's light up at this share.
constexpr float kLeastLight = 0.3F;
// Past this many bounces, a short walk ends, and any other survives with a chance that falls by this power.
constexpr float kLongWalk = 256;
constexpr float kLongWalkPower = 0.75F;
constexpr float kLongestWalk = 1 << 16;
// After this many rays, a short walk goes on in the isotropic medium that is most like its own.
constexpr int kEarlyRays = 10;

// The medium in its two stages. Without short walks they are the same.
struct Medium {
  Medium(const Lanes<QueuedEntry>& entry, bool is_short) : radius(entry.radius), late_radius(radius) {
    const auto minus_log = [](Float albedo) { return -log(albedo); };
    loss = late_loss = each_channel(minus_log, entry.albedo);
    if (!is_short) return;
    const Color stretch =
        each_channel([&](Float albedo) { return 1.0F / (1.0F - albedo * entry.anisotropy); }, entry.albedo);
    late_radius = radius * stretch;
    late_loss = each_channel(minus_log, entry.albedo * stretch * (1.0F - entry.anisotropy));
  }

  Color radius, late_radius;
  Color loss, late_loss;  // at each bounce, in nepers
};

class RandomWalks {
 public:
  RandomWalks(const Wave& wave, const SubsurfacePaths::Entered& entered)
      : wave_(wave), entered_(entered), is_short_(wave.context.limits.short_walks == true) {}

  void start() {
    for (int first = 0; first < entered_.paths.size(); first += kLanes) {
      const Mask lanes = Mask::first(entered_.paths.size() - first);
      const Int index = select(lanes, Int::lane_index() + first, first);
      const Lanes<QueuedPath> path = gather_records(entered_.paths.data(), index);
      const Lanes<QueuedEntry> entry = gather_records(entered_.entries.data(), index);
      const Sampler sampler = wave_.sampler({path.id});
      const Vec2 random = sampler.pair(dimension(kHeroAndRoulette));
      const Vec2 more = sampler.pair(dimension(kFirstStep));
      const HeroChannel hero(worth(path, entry), random.x);
      const Medium medium(entry, is_short_);

      // The whole of its roulette is played in advance.
      const Float budget = -log(kLeastLight * (1.0F - random.y));
      const Float early_loss = hero.of(medium.loss) * static_cast<float>(kEarlyRays);
      const Float affordable =
          select(budget < early_loss, budget / hero.of(medium.loss),
                 (budget - early_loss) / max(hero.of(medium.late_loss), 1e-9F) + static_cast<float>(kEarlyRays));
      const Float longest =
          is_short_ ? kLongWalk - 1 : min(kLongWalk * pow(1.0F - more.y, -1 / kLongWalkPower), kLongestWalk);
      Lanes<Walker> walker{
          .position = path.origin,
          .radius = hero.of(medium.radius),
          .direction = path.direction,
          .anisotropy = entry.anisotropy,
          .length = 0.0F,
          .early_length = 0.0F,
          .late_radius = hero.of(medium.late_radius),
          .most_bounces = min(affordable, longest),
          .entry = index,
          .part = entry.part,
          .seed = as<Int>(mix_bits(as<Uint>(more.x) + wave_.pixel_seed({path.id})) ^ as<Uint>(random.x)),
          .time = wave_.time({path.id})};
      advance(walker, lanes, more.x, 0);
    }
  }

  void walk() {
    for (int bounces = 1; next_.size() > 0; ++bounces) {
      std::swap(walking_, next_);
      next_.clear();
      for (int first = 0; first < walking_.size(); first += kLanes) {
        Lanes<Walker> walker = load_records(walking_.data() + first);
        if (bounces == kEarlyRays) {
          walker.early_length = std::exchange(walker.length, 0.0F);
          walker.radius = walker.late_radius;
          if (is_short_) walker.anisotropy = 0.0F;
        }
        const auto random = [&](uint32_t use) {
          return to_unit(mix_bits(as<Uint>(walker.seed) + (3 * bounces + use) * 0x9e3779b9U));
        };
        walker.direction =
            normalize(sample_henyey_greenstein(walker.direction, walker.anisotropy, {random(0), random(1)}));
        advance(walker, Mask::first(walking_.size() - first), random(2), bounces);
      }
    }
  }

  void finish(const SubsurfacePaths::Leave& leave) const {
    for (int first = 0; first < finished_.size(); first += kLanes) {
      const Mask lanes = Mask::first(finished_.size() - first);
      const Lanes<FinishedWalk> walk =
          gather_records(finished_.data(), select(lanes, Int::lane_index() + first, first));
      const Lanes<QueuedPath> path = gather_records(entered_.paths.data(), walk.entry);
      const Lanes<QueuedEntry> entry = gather_records(entered_.entries.data(), walk.entry);
      SubsurfacePaths::Exit exit{Paths::of(lanes, path),
                                 {walk.part, walk.primitive, {walk.u, walk.v}, wave_.time({path.id})},
                                 walk.direction,
                                 has_flag(entry.flags, SubsurfacePaths::kBumped),
                                 walk.bounces + 1.0F};
      exit.paths.throughput = path.throughput * weight_of(walk, entry, HeroChannel(worth(path, entry), 0.0F).chances);
      leave(exit);
    }
  }

 private:
  uint32_t dimension(WalkDimension use) const {
    return kFirstSubsurfaceDimension + wave_.bounce * kWalkDimensions + use;
  }

  // About what each channel will bring out. The last factor is van de Hulst's, to first order.
  static Color worth(const Lanes<QueuedPath>& path, const Lanes<QueuedEntry>& entry) {
    const auto escaping = [&](Float albedo) {
      const Float root = sqrt((1.0F - albedo) / (1.0F - albedo * entry.anisotropy));
      return (1.0F - root) / (1.0F + root);
    };
    return abs(path.throughput) * each_channel(escaping, entry.albedo);
  }

  KILN_INLINE void advance(Lanes<Walker>& walker, Mask lanes, Float random, int bounces) {
    const Float step = walker.radius * -log(1.0F - random);
    const RayCaster::Result result =
        wave_.context.world->caster().intersect({walker.position, walker.direction, walker.time}, lanes,
                                                RayCaster::Kind::kInside, step, {.inside = walker.part});
    if (any(result.found)) {
      finished_.push(result.found, {.part = result.hit.part,
                                    .primitive = result.hit.primitive,
                                    .u = result.hit.weights.x,
                                    .v = result.hit.weights.y,
                                    .direction = walker.direction,
                                    .entry = walker.entry,
                                    .length = walker.length + result.distance,
                                    .early_length = walker.early_length,
                                    .bounces = static_cast<float>(bounces),
                                    .unused = 0.0F});
    }
    walker.position = fma(walker.direction, step, walker.position);
    walker.length += step;
    next_.push(lanes & !result.found & (walker.most_bounces >= static_cast<float>(bounces + 1)), walker);
  }

  // The balance heuristic, over the channels that could have led it. Densities are kept as logarithms.
  Color weight_of(const Lanes<FinishedWalk>& walk, const Lanes<QueuedEntry>& entry, const Color& chances) const {
    const Medium medium(entry, is_short_);
    const Float early = min(walk.bounces, static_cast<float>(kEarlyRays));
    const Float late = walk.bounces - early;
    const Mask is_late = walk.bounces >= static_cast<float>(kEarlyRays);
    const Color density = each_channel(
        [&](Float radius, Float late_radius, Float chance) {
          const Float depth = walk.early_length / radius + walk.length / select(is_late, late_radius, radius);
          return select(chance > 0.0F, -(depth + early * log(radius) + late * log(late_radius)), -1e30F);
        },
        medium.radius, medium.late_radius, chances);
    const Color loss = medium.loss * early + medium.late_loss * late;
    const Color surviving = density - non_negative(loss + Color(std::log(kLeastLight)));
    const auto relative = [most = max_component(surviving)](Float logarithm) {
      return exp(max(logarithm - most, -80.0F));
    };
    const Float long_survival = min(pow(kLongWalk / max(walk.bounces, 1.0F), kLongWalkPower), 1.0F);
    return each_channel(relative, density - loss) / (dot(chances, each_channel(relative, surviving)) * long_survival);
  }

  const Wave& wave_;
  const SubsurfacePaths::Entered& entered_;
  bool is_short_;
  Queue<Walker> walking_, next_;
  Queue<FinishedWalk> finished_;
};

}  // namespace

void follow_random_walks(const Wave& wave, const SubsurfacePaths::Entered& entered,
                         const SubsurfacePaths::Leave& leave) {
  RandomWalks walks(wave, entered);
  walks.start();
  walks.walk();
  walks.finish(leave);
}

}  // namespace kiln::KILN_ISA
