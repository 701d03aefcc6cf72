#pragma once

#include <functional>

#include "shaders/terrain/support/drainage.h"

namespace kiln {

// Carries `load`, the metres of gravel that each cell yields, down the streams. Where a stream is too gentle to move
// it, it is poured out as a low cone, so that fans spread from the mouths of ravines and merge along valley floors.
// `fan_grade` is the slope of the fan of a river that drains the whole map.
void build_fans(const MapGrid& grid, const Drainage& drainage, CellValues load, float fan_grade, CellValues& height,
                const std::function<void()>& checkpoint);

// Rivers and their valleys on a whole, coarse grid. It uses only arithmetic and square roots, in a fixed order, so it
// gives the same bits everywhere.
class Landscape {
 public:
  struct Rules {
    float sea_level = 0;
    // Rise over run of the steepest valley side.
    float steepest_grade = 1;
    uint32_t seed = 0;
    std::function<void()> checkpoint;
  };

  // `first_guess` decides where the rivers start out. It may be the uneroded ground. `keep` is empty, or says from
  // 0 to 1 where ridges keep their height.
  Landscape(const MapGrid& grid, Rules rules, CellValues uneroded, CellValues strength, CellValues keep,
            CellValues first_guess);

  // Lets the rivers cut down and compete for ground.
  void carve(int rounds);
  // Lays some of what was cut away in fans and valley floors. `amount` is from 0 to 1.
  void deposit(float amount);

  const CellValues& height() const { return height_; }
  const CellValues& bedrock() const { return bedrock_; }
  const CellValues& drained_area() const { return drainage_.area; }

 private:
  void incise(float share);
  float kept_height(int cell, float below, float worn) const;
  float hollowness(int cell, const CellValues& ground) const;
  void soften();
  void spread_gravel(float share_of_wear, float fan_grade);
  void silt_up(float depth);
  void bank_up();
  void open_channels();
  void join_corners();

  MapGrid grid_;
  Rules rules_;
  CellValues uneroded_;
  CellValues strength_;
  CellValues keep_;
  CellValues height_;
  CellValues bedrock_;
  Drainage drainage_;
};

}  // namespace kiln
