#pragma once

#include "render/guiding/notes.h"

namespace kiln {

// Learns where more samples remove the most noise for their cost, and where paths can be dropped: Rath et al. 2022,
// "EARS: efficiency-aware Russian roulette and splitting".
class Effort {
 public:
  void count(const Notes& notes, float darkest_that_matters);
  // Sets the cells' copies and survival.
  void advise(Advice& advice) const;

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
    Moments light, bsdf, sequel;
  };

  Moments camera_;
  std::vector<Sums> cells_ = std::vector<Sums>(Advice::kCells);
};

}  // namespace kiln
