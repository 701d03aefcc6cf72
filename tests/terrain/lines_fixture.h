#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <glm/geometric.hpp>
#include <sstream>

#include "shaders/terrain/support/polyline.h"
#include "tests/terrain/bakery.h"

namespace kiln {

// A map of 2 km a side, whose node "land" is the ground.
class LinesFixture : public testing::Test {
 protected:
  static constexpr double kExtent = 2000;

  // One baked result, read between its samples.
  struct Baked {
    Image cells;

    double operator()(glm::dvec2 place) const { return MapSampler(cells, {.extent = glm::dvec2(kExtent)})(place); }
  };

  static int pick(int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high + 1)); }
  static glm::dvec2 pick_place() { return glm::ivec2{pick(-900, 900), pick(-900, 900)}; }
  static std::string text_of(glm::dvec2 place) { return fmt::format("[{}, {}]", place.x, place.y); }

  void pick_map() {
    size_ = {pick(30, 130), pick(30, 130)};
    tile_ = pick(17, 70);
    land_ = fmt::format(R"("fbm", "wavelength": {}, "amplitude": {}, "octaves": 4, "seed": {})", pick(200, 2000),
                        pick(5, 900), pick(0, 999));
  }

  // The node "out" reads "land".
  std::string job(std::string_view out, std::string_view outputs = "") const {
    return fmt::format(R"({{"size": [{}, {}], "extent": {}, "outputs": [{}], "nodes": {{{}
                           "land": {{"type": {}}}, "out": {{"input": "land", "type": {}}}}}}})",
                       size_.width, size_.height, kExtent, outputs, other_nodes_, land_, out);
  }
  Baked baked(std::string_view out, const std::string& node = "out") { return {bakery_.field(job(out), node, tile_)}; }
  std::string refusal(std::string_view out) { return bakery_.refusal(job(out, R"({"node": "out", "file": "a.exr"})")); }

  std::vector<Polyline> exported_lines(std::string_view out) {
    bakery_.bake(job(out, R"({"node": "out", "file": "lines.csv"})"), tile_);
    return read_lines("out/lines.csv");
  }
  std::vector<Polyline> read_lines(const std::string& file) const {
    std::string text = bakery_.folder.read(file);
    EXPECT_THAT(text, testing::StartsWith("line,x,y,z,width\n"));
    std::ranges::replace(text, ',', ' ');
    std::istringstream rows(text.substr(text.find('\n')));
    std::vector<Polyline> lines;
    Station station;
    for (size_t line = 0; rows >> line >> station.place.x >> station.height >> station.place.y >> station.width;) {
      lines.resize(line + 1);
      lines.back().push_back(station);
    }
    return lines;
  }

  Bakery bakery_;
  Size size_{201, 201};
  int tile_ = 64;
  std::string land_ = R"("fbm", "wavelength": 900, "amplitude": 300)";
  // Each with a comma after it.
  std::string other_nodes_;
};

}  // namespace kiln
