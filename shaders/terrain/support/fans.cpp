#include <algorithm>
#include <cmath>
#include <queue>
#include <ranges>
#include <utility>

#include "shaders/terrain/support/landscape.h"

namespace kiln {
namespace {

constexpr float kSteepestFan = 0.13F;
// The share of its load that a level stream drops in each cell.
constexpr float kSettlingRate = 0.2F;
// Gravel gathers until it fills this many cubes the size of a cell.
constexpr float kCubesInPour = 2;

// Pouring a cone is filling a lake in ground that is tilted up away from the apex.
class ConePourer {
 public:
  ConePourer(const MapGrid& grid, const Drainage& drainage, CellValues& height)
      : width_(grid.size.width),
        spacing_(grid.spacing()),
        drainage_(drainage),
        height_(height),
        visits_(height.size()) {}

  // The volume is in metres times cells.
  void pour(int apex, float volume, float grade) {
    ++visit_;
    covered_.clear();
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> rim;
    const auto reach = [&](int cell) {
      visits_[cell] = visit_;
      const int rows = cell / width_ - apex / width_;
      const glm::vec2 away = glm::vec2(cell % width_ - apex % width_, rows) * spacing_;
      rim.emplace(height_[cell] + grade * std::sqrt(away.x * away.x + away.y * away.y), cell);
    };
    reach(apex);
    double sum = volume;
    const auto level = [&] { return static_cast<float>(sum / static_cast<double>(covered_.size())); };
    while (!rim.empty() && covered_.size() < kMostCells && (covered_.empty() || rim.top().first < level())) {
      covered_.push_back(rim.top());
      sum += rim.top().first;
      rim.pop();
      drainage_.for_each_neighbour(covered_.back().second, [&](int neighbour, float) {
        if (visits_[neighbour] != visit_) reach(neighbour);
      });
    }
    const float top = level();
    for (const auto& [tilted, cell] : covered_) height_[cell] += std::max(top - tilted, 0.0F);
  }

 private:
  using Entry = std::pair<float, int>;
  static constexpr size_t kMostCells = 20000;

  int width_;
  glm::vec2 spacing_;
  const Drainage& drainage_;
  CellValues& height_;
  std::vector<int> visits_;
  int visit_ = 0;
  std::vector<Entry> covered_;
};

// Averaged over some cells downstream, so that one gentle step does not start a fan.
CellValues stream_grades(const Drainage& drainage, const CellValues& height) {
  CellValues grades(height.size());
  for (const int cell : drainage.order) {
    const int below = drainage.receiver[cell];
    const float own = (height[cell] - drainage.level_below(cell, height)) / drainage.distance[cell];
    grades[cell] = below < 0 ? own : 0.8F * grades[below] + 0.2F * own;
  }
  return grades;
}

}  // namespace

void build_fans(const MapGrid& grid, const Drainage& drainage, CellValues load, float fan_grade, CellValues& height,
                const std::function<void()>& checkpoint) {
  const CellValues grades = stream_grades(drainage, height);
  const float side = std::sqrt(drainage.cell_area());
  const auto map_area = static_cast<float>(grid.extent.x * grid.extent.y);
  CellValues dropped(height.size());
  ConePourer pourer(grid, drainage, height);
  int pours = 0;
  for (const int cell : std::views::reverse(drainage.order)) {
    // Larger streams build flatter fans.
    const float grade = std::min(fan_grade / std::sqrt(std::sqrt(drainage.area[cell] / map_area)), kSteepestFan);
    const float settled = load[cell] * std::max(1 - grades[cell] / grade, 0.0F) * kSettlingRate;
    load[cell] -= settled;
    dropped[cell] += settled;
    if (dropped[cell] > kCubesInPour * side) {
      pourer.pour(cell, std::exchange(dropped[cell], 0), grade);
      if (++pours % 256 == 0) checkpoint();
    }
    if (const int below = drainage.receiver[cell]; below >= 0) {
      load[below] += load[cell];
      dropped[below] += dropped[cell];
    }
  }
}

}  // namespace kiln
