#pragma once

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

}  // namespace kiln
