#pragma once

// What the pilot pass learns from its observations.

#include "render/guiding/observations.h"

namespace kiln {

// Learns where more samples remove the most noise for their cost, and where paths can be dropped: Rath et al. 2022,
// "EARS: efficiency-aware Russian roulette and splitting".
class SplittingStatistics {
 public:
  void count(const Observations& observations, float darkest_that_matters);
  // Sets the cells' copies and survival.
  void update(GuidingCache& guiding) const;

  // Of one kind of sample, summed over a cell or the frame.
  struct Moments {
    double samples = 0;
    double noise = 0;
    double weight = 0;  // what the noise is divided by
    double steps = 0;   // that follow the samples

    void add(const Moments& other, double share);
  };

 private:
  struct Sums {
    Moments light, bsdf, continuation;
  };

  Moments camera_;
  std::vector<Sums> cells_ = std::vector<Sums>(GuidingCache::kCells);
};

// Learns how often rays from each cell reach each cluster of lights and each guiding target, so that samples pass over
// lamps in other rooms and sky behind walls.
class Visibility {
 public:
  void count(const Observations::Attempt& attempt);
  // Sets the cells' weights.
  void update(GuidingCache& guiding) const;

 private:
  static constexpr int kTargets = std::tuple_size_v<decltype(GuidingCache::Cell::weights)>;

  struct Tally {
    float tries = 0;
    float arrivals = 0;
  };

  // Most cells are never visited, and have no row.
  std::vector<int32_t> row_of_cell_ = std::vector<int32_t>(GuidingCache::kCells, -1);
  std::vector<std::array<Tally, kTargets>> rows_;
};

// Finds the spheres at which aiming rays would remove the most noise, if any would. `observations` are of unguided
// paths.
std::vector<GuidingTarget> find_guiding_targets(std::span<const Observations> observations, float darkest_that_matters);

}  // namespace kiln
