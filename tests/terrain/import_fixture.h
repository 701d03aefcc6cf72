#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "shaders/terrain/support/map_grid.h"
#include "tests/terrain/bakery.h"

namespace kiln {

class TerrainImport : public testing::Test {
 protected:
  static std::string job(std::string_view file, std::string_view node_keys = "", std::string_view job_keys = "") {
    return fmt::format(
        R"({{{} "nodes": {{"out": {{{} "type": "import", "file": "{}"}}}}, "outputs": [{{"node": "out", "file": "copy.tif"}}]}})",
        job_keys, node_keys, file);
  }
  glm::dvec2 extent(const std::string& text) { return precise_pair(bakery_.settings(Value::parse(text))["extent"]); }
  void write_small_grid(std::string_view file, std::string_view placement) const {
    bakery_.folder.write(file, fmt::format("ncols 3\nnrows 2\n{}\n1 2 3\n4 5 6.5\n", placement));
  }

  static double hill(double x, double y) { return 100 + 3 * x + y + x * y / 8; }
  // Writes base.tif: 33 x 25 samples of the hill, 10 m apart in UTM.
  Image write_base() {
    bakery_.write_grid("base.asc", {33, 25}, hill);
    bakery_.run("gdal_translate -q -a_srs EPSG:32632 -a_ullr 500000 5000000 500330 4999750 base.asc base.tif");
    return bakery_.read_with_gdal("base.tif");
  }
  // Writes a VRT of one file, with these elements for the dataset and for its band.
  void write_vrt(std::string_view file, Size size, std::string_view source, std::string_view dataset,
                 std::string_view band = "") const {
    bakery_.folder.write(file, fmt::format(R"(<VRTDataset rasterXSize="{}" rasterYSize="{}">{}
        <VRTRasterBand dataType="Float32" band="1">{}<SimpleSource>
        <SourceFilename relativeToVRT="1">{}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>)",
                                           size.width, size.height, dataset, band, source));
  }

  Bakery bakery_;
};

}  // namespace kiln
