#include <algorithm>
#include <cmath>
#include <glm/geometric.hpp>
#include <utility>

#include "render/guiding/learning.h"

namespace kiln {
namespace {

constexpr size_t kMostGlints = 1024;
constexpr size_t kMostOnlookers = 128;
constexpr size_t kCentresTried = 16;
constexpr size_t kFewestGlints = 6;
// The relative variance of a path without its glints, which no guiding would remove.
constexpr double kOtherNoise = 0.1;
// A glint brightens the pixels that it is judged against, and a pilot pass misses the rarest, so their noise is
// understated. Aiming too often also costs less than aiming too seldom.
constexpr float kBoostMargin = 1.7F;
// A guiding target must promise to remove this share of the noise, to pay for the time that aiming takes.
constexpr double kLeastGain = 0.04;

struct Glint {
  glm::vec3 position;
  double noise;  // its squared share of its pixel
};

// The greatest glints, and the noise of everything: that of the others, and that which no guiding would remove.
struct Evidence {
  std::vector<Glint> glints;
  std::vector<Observations::RayOrigin> origins;
  double noise = 0;
};

// Keeps the greatest glints, and merges each run of lesser ones into its last.
std::vector<Glint> thinned(std::span<const Glint> glints) {
  double total = 0;
  for (const Glint& glint : glints) total += glint.noise;
  std::vector<Glint> kept;
  double run = 0;
  for (const Glint& glint : glints) {
    run += glint.noise;
    if (run >= total / kMostGlints) kept.push_back({glint.position, std::exchange(run, 0)});
  }
  return kept;
}

Evidence gather_evidence(std::span<const Observations> observations, float darkest) {
  Evidence evidence;
  std::vector<Observations::RayOrigin> origins;
  for (const Observations& block : observations) {
    for (const Observations::Glint& glint : block.glints) {
      const double share = glint.light / std::hypot(glint.brightness, darkest);
      if (!std::isfinite(share)) continue;
      evidence.glints.push_back({glint.position, share * share});
      evidence.noise += share * share;
    }
    evidence.noise += kOtherNoise * block.paths;
    origins.insert(origins.end(), block.origins.begin(), block.origins.end());
  }
  std::ranges::stable_sort(evidence.glints, std::greater(), &Glint::noise);
  evidence.glints = thinned(evidence.glints);
  const size_t kept = std::min(origins.size(), kMostOnlookers);
  for (size_t i = 0; i < kept; ++i) evidence.origins.push_back(origins[i * origins.size() / kept]);
  return evidence;
}

// About the share of all rays that head for a sphere by chance.
double share_of_rays(const glm::vec3& centre, float radius, std::span<const Observations::RayOrigin> origins) {
  double sum = 0;
  for (const auto& [position, normal] : origins) {
    const float distance = std::max(glm::distance(position, centre), radius);
    const float sine = radius / distance;
    sum += sine * sine * std::clamp(glm::dot(normal, centre - position) / distance + sine / 2, 0.05F, 1.0F);
  }
  return sum / static_cast<double>(origins.size());
}

struct Candidate {
  GuidingTarget spot{};
  double noise_inside = 0;
  double gain = 0;  // in the square root of the noise
};

// Tries spheres around more and more of the glints nearest to a point. When a part of the rays, with noise S, is
// sampled as often as is best, it adds sqrt(S x its share of rays) to the root of the total.
Candidate best_sphere_near(const glm::vec3& point, const Evidence& evidence) {
  std::vector<std::pair<float, const Glint*>> nearest;
  nearest.reserve(evidence.glints.size());
  for (const Glint& glint : evidence.glints) nearest.emplace_back(glm::distance(glint.position, point), &glint);
  std::ranges::sort(nearest);

  Candidate best;
  for (size_t count = kFewestGlints; count <= nearest.size(); count += count / 2) {
    glm::vec3 low = point;
    glm::vec3 high = point;
    double inside = 0;
    double greatest = 0;
    for (const auto& [distance, glint] : std::span(nearest).first(count)) {
      low = glm::min(low, glint->position);
      high = glm::max(high, glint->position);
      inside += glint->noise;
      greatest = std::max(greatest, glint->noise);
    }
    const glm::vec3 centre = (low + high) / 2.0F;
    float radius = 0;
    for (const auto& [distance, glint] : std::span(nearest).first(count)) {
      radius = std::max(radius, glm::distance(glint->position, centre));
    }
    // A few points understate the extent of what they were drawn from.
    radius *= 1 + 2 / static_cast<float>(count);
    if (!(radius > 0)) continue;
    const double rays = share_of_rays(centre, radius, evidence.origins);
    // The greatest glint is left out, since one lucky path proves nothing.
    const double proven = inside - greatest;
    const double outside = evidence.noise - proven;
    const double gain =
        std::sqrt(evidence.noise) - std::sqrt(proven * rays) - std::sqrt(outside * std::max(1 - rays, 0.0));
    if (gain > best.gain && proven > rays * evidence.noise)
      best = {{centre, radius, static_cast<float>(std::sqrt(proven / rays))}, inside, gain};
  }
  return best;
}

}  // namespace

std::vector<GuidingTarget> find_guiding_targets(std::span<const Observations> observations,
                                                float darkest_that_matters) {
  Evidence evidence = gather_evidence(observations, darkest_that_matters);
  std::vector<GuidingTarget> spots;
  while (spots.size() < GuidingCache::kMaxGuidingTargets && evidence.glints.size() >= kFewestGlints) {
    Candidate best;
    // Centres are taken mostly from the greatest glints, which come first.
    for (size_t i = 0; i < kCentresTried && i * i < evidence.glints.size(); ++i) {
      const Candidate candidate = best_sphere_near(evidence.glints[i * i].position, evidence);
      if (candidate.gain > best.gain) best = candidate;
    }
    if (!(2 * best.gain > kLeastGain * std::sqrt(evidence.noise))) break;
    spots.push_back(best.spot);
    std::erase_if(evidence.glints, [&](const Glint& glint) {
      const bool inside = glm::distance(glint.position, best.spot.centre) <= best.spot.radius;
      evidence.noise -= inside ? glint.noise : 0;
      return inside;
    });
  }
  for (GuidingTarget& spot : spots) spot.boost *= kBoostMargin / static_cast<float>(std::sqrt(evidence.noise));
  return spots;
}

}  // namespace kiln
