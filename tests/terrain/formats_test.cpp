// What the values in imported files mean, in every format.
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <thread>

#include "tests/terrain/import_fixture.h"

namespace kiln {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::IsEmpty;

class TerrainFormats : public TerrainImport {
 protected:
  static std::string plain(std::string_view file, std::string_view keys = "") {
    return job(file, keys, R"("extent": 1,)");
  }

  // A PNG of 2 x 2 pixels, whose bytes have the channels of a pixel side by side.
  void write_png(std::string_view file, const std::vector<uint8_t>& bytes) const {
    bakery_.folder.write("pixels.bip", std::string(bytes.begin(), bytes.end()));
    bakery_.folder.write("pixels.hdr",
                         fmt::format("NROWS 2\nNCOLS 2\nNBANDS {}\nNBITS 8\nLAYOUT BIP\n", bytes.size() / 4));
    bakery_.run(fmt::format("gdal_translate -q --config GDAL_PAM_ENABLED NO pixels.bip {}", file));
  }

  template <class Sample>
  void write_raw(std::string_view file, bool big_endian, double scale) const {
    std::string bytes;
    for (int y = 0; y < 32; ++y) {
      for (int x = 0; x < 32; ++x) {
        auto sample = std::bit_cast<std::array<char, sizeof(Sample)>>(static_cast<Sample>(hill(x, y) * scale));
        if (big_endian) std::ranges::reverse(sample);
        bytes.append(sample.begin(), sample.end());
      }
    }
    bakery_.folder.write(file, bytes);
  }
};

TEST_F(TerrainFormats, OrdinaryElevationFormatsGiveTheSameGround) {
  const Image base = write_base();
  for (const auto& [file, driver] : {std::pair{"a.vrt", "VRT"},
                                     {"b.bil", "EHdr"},
                                     {"c.xyz", "XYZ"},
                                     {"d.img", "HFA"},
                                     {"e.dat", "ENVI"},
                                     {"f.nc", "netCDF"},
                                     {"g.grd", "GS7BG"},
                                     {"h.sdat", "SAGA"}}) {
    bakery_.run(fmt::format("gdal_translate -q -of {} base.tif {}", driver, file));
    EXPECT_EQ(largest_difference(bakery_.field(job(file)), base), 0) << file;
    EXPECT_EQ(extent(job(file)), glm::dvec2(320, 240)) << file;
  }
  EXPECT_THAT(bakery_.warnings, IsEmpty());
  bakery_.run("truncate -s 3000 b.bil e.dat");
  for (const char* file : {"b.bil", "e.dat"}) EXPECT_THAT(bakery_.refusal(job(file)), HasSubstr("cut short"));
}

TEST_F(TerrainFormats, PointsAreReadInAnyOrderAndHoweverTheyAreSaved) {
  for (const char* text : {"0 10 1\n5 10 2.5\n0 0 3\n5 0 4\n",
                           "\xEF\xBB\xBFHill\r\nX;Y;Z\r\n5;0;4\r\n0;0;3\r\n5;10;2,5\r\n0;10;1\r\n;;\r\n",
                           "id, northing, easting, height\n1, 0, 0, 3\n2, 10, 0, 1\n3, 0, 5, 4\n4, 10, 5, \"2.5\"",
                           "0\t10\t1\n5\t10\t2,5\n0\t0\t3\n5\t0\t4\n"}) {
    bakery_.folder.write("a.xyz", text);
    EXPECT_THAT(cells_of(bakery_.field(job("a.xyz"))), ElementsAre(1, 2.5, 3, 4)) << text;
    EXPECT_EQ(extent(job("a.xyz")), glm::dvec2(5, 10));
  }
  bakery_.folder.write("a.xyz", "0 0 1\n1 0 2\n2.4 1 3\n0 1 4\n");
  EXPECT_THAT(bakery_.refusal(job("a.xyz")), HasSubstr("not an even grid"));
  bakery_.folder.write("a.xyz", "0 0 1\n1 0 2\n0 1 x\n");
  EXPECT_THAT(bakery_.refusal(job("a.xyz")), HasSubstr(R"(line 3: "x" is not a number)"));
}

TEST_F(TerrainFormats, HeightsInAnyUnitBecomeMetresAndAnUnknownOneIsAskedFor) {
  write_small_grid("a.asc", "cellsize 1");
  const std::string placed = "<GeoTransform>6000000, 30, 0, 2000000, 0, -30</GeoTransform>";
  for (const auto& [unit, metres] :
       {std::pair{"cm", 0.01}, {"Millimeters", 0.001}, {"ftUS", 0.3048006}, {"Feet", 0.3048}}) {
    write_vrt("a.vrt", {3, 2}, "a.asc", placed,
              fmt::format("<UnitType>{}</UnitType><Scale>2</Scale><Offset>98</Offset>", unit));
    EXPECT_NEAR(bakery_.field(job("a.vrt")).at(0, 0, 0), 100 * metres, 1e-5) << unit;
  }
  write_vrt("a.vrt", {3, 2}, "a.asc", placed + "<SRS>EPSG:2227</SRS>");
  EXPECT_THAT(bakery_.refusal(job("a.vrt")), HasSubstr(R"("height_unit")"));
  EXPECT_EQ(bakery_.field(job("a.vrt", R"("height_unit": "feet",)")).at(0, 0, 0), 0.3048F);
  // Depths below sea level.
  write_vrt("a.vrt", {3, 2}, "a.asc", placed + "<SRS>EPSG:32632+5715</SRS>");
  EXPECT_EQ(bakery_.field(job("a.vrt")).at(0, 0, 0), -1);
}

TEST_F(TerrainFormats, AnUntaggedMarkOfNoDataIsFilledWithAWarning) {
  for (const int marker : {-32768, -32767, -99999, -999, 32767, 65535, -88888}) {
    bakery_.warnings.clear();
    bakery_.write_grid("a.asc", {9, 9}, [&](int x, int y) { return x == 4 && y > 3 ? marker : 70; });
    EXPECT_THAT(cells_of(bakery_.field(job("a.asc"))), Each(FloatNear(70, 1e-3))) << marker;
    EXPECT_THAT(bakery_.warnings, ElementsAre(HasSubstr(std::to_string(marker))));
    EXPECT_EQ(bakery_.field(job("a.asc", R"("nodata": 0,)")).at(0, 4, 4), marker);
  }
}

TEST_F(TerrainFormats, RealGroundThatReachesSuchAValueIsKept) {
  bakery_.write_grid("a.asc", {9, 9}, [](int x, int y) { return 40 * (x + y) - 999; });
  EXPECT_EQ(bakery_.field(job("a.asc")).at(0, 0, 0), -999);
  EXPECT_THAT(bakery_.warnings, IsEmpty());
}

TEST_F(TerrainFormats, GroundThatNoSourceOfAMosaicCoversIsAGap) {
  write_base();
  bakery_.run(
      "gdal_translate -q -a_nodata none -srcwin 0 0 15 25 base.tif w.tif && "
      "gdal_translate -q -a_nodata none -srcwin 17 0 16 25 base.tif e.tif && gdalbuildvrt -q a.vrt w.tif e.tif");
  const std::string before = bakery_.folder.read("a.vrt");
  EXPECT_NEAR(bakery_.field(job("a.vrt")).at(0, 16, 12), hill(16, 12), 1);
  EXPECT_EQ(bakery_.folder.read("a.vrt"), before);
}

TEST_F(TerrainFormats, ColourAnywhereIsRefusedUnlessAChannelIsChosen) {
  write_png("a.png", {51, 102, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  EXPECT_THAT(bakery_.refusal(plain("a.png", R"("range": [0, 5],)")),
              AllOf(HasSubstr("in colour"), HasSubstr("channel")));
  EXPECT_THAT(bakery_.refusal(plain("a.png")), HasSubstr("in colour"));
  EXPECT_THAT(cells_of(bakery_.field(plain("a.png", R"("range": [0, 5], "channel": "green",)"))),
              ElementsAre(2, 0, 0, 0));
  bakery_.bake(
      R"({"size": 2, "nodes": {"a": {"type": "color", "color": [1, 2, 3]}}, "outputs": [{"node": "a", "file": "a.exr"}]})");
  EXPECT_THAT(bakery_.refusal(plain("out/a.exr")), HasSubstr("in colour"));
  EXPECT_THAT(cells_of(bakery_.field(plain("out/a.exr", R"("channel": "blue",)"))), Each(3));
}

TEST_F(TerrainFormats, AlphaFadesAMaskAndLeavesGapsInHeights) {
  write_png("a.png", {255, 255, 255, 255, 255, 255, 255, 51, 255, 0, 9, 0, 51, 51, 51, 255});
  EXPECT_THAT(cells_of(bakery_.field(plain("a.png", R"("range": [0, 1],)"))),
              ElementsAre(1, FloatNear(0.2, 1e-6), 0, 0.2F));
  EXPECT_THAT(cells_of(bakery_.field(plain("a.png", R"("range": [0, 1], "channel": "alpha",)"))),
              ElementsAre(1, 0.2F, 0, 1));
  EXPECT_THAT(cells_of(bakery_.field(plain("a.png", R"("range": [0, 1], "channel": "red",)"))),
              ElementsAre(1, 1, 1, 0.2F));
  write_png("b.png", {51, 255, 51, 255, 0, 0, 51, 255});
  EXPECT_THAT(cells_of(bakery_.field(plain("b.png", R"("range": [0, 500],)"))), Each(FloatNear(100, 1e-3)));
}

TEST_F(TerrainFormats, AGreyPaletteIsRead) {
  bakery_.write_grid("a.asc", {2, 2}, [](int x, int) { return x; });
  bakery_.folder.write("a.vrt", R"(<VRTDataset rasterXSize="2" rasterYSize="2"><VRTRasterBand dataType="Byte" band="1">
      <ColorTable><Entry c1="255" c2="255" c3="255" c4="255"/><Entry c1="51" c2="51" c3="51" c4="255"/></ColorTable>
      <SimpleSource><SourceFilename>a.asc</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>)");
  bakery_.run("gdal_translate -q a.vrt a.png");
  EXPECT_THAT(cells_of(bakery_.field(plain("a.png", R"("range": [0, 5],)"))), ElementsAre(5, 1, 5, 1));
}

TEST_F(TerrainFormats, MapTilesAreDecoded) {
  write_png("rgb.png", {1, 134, 160, 1, 138, 136, 1, 138, 137, 2, 0, 0});
  EXPECT_THAT(cells_of(bakery_.field(plain("rgb.png"))), ElementsAre(FloatNear(0, 1e-6), 100, 100.1F, 3107.2F));
  write_png("terrarium.png", {128, 0, 0, 128, 100, 128, 127, 255, 0, 129, 0, 0});
  EXPECT_THAT(bakery_.refusal(plain("terrarium.png")), HasSubstr(R"("encoding")"));
  EXPECT_THAT(cells_of(bakery_.field(plain("terrarium.png", R"("encoding": "terrarium",)"))),
              ElementsAre(0, 100.5, -1, 256));
}

TEST_F(TerrainFormats, RawFilesAreReadInEitherByteOrderAndTheWrongOneIsNoticed) {
  for (const bool big : {false, true}) {
    write_raw<uint16_t>("a.raw", big, 100);
    write_raw<float>("a.r32", big, 1);
    for (const auto& [file, keys] : {std::pair{"a.raw", R"("range": [0, 655.35],)"}, {"a.r32", ""}}) {
      if (big) {
        EXPECT_THAT(bakery_.refusal(plain(file, keys)), HasSubstr(R"("byte_order")"));
      }
      const std::string all = std::string(keys) + (big ? R"("byte_order": "big",)" : "");
      EXPECT_NEAR(bakery_.field(plain(file, all)).at(0, 20, 7), hill(20, 7), 0.01) << file;
    }
  }
  write_raw<uint8_t>("a.raw", false, 0.5);
  EXPECT_EQ(bakery_.field(plain("a.raw", R"("range": [0, 510], "bits": 8,)")).at(0, 8, 2), hill(8, 2));
}

// Counts the connections to a port on the loopback interface, and closes each.
class Listener {
 public:
  Listener() {
    socklen_t size = sizeof address_;
    auto* address = reinterpret_cast<sockaddr*>(&address_);
    EXPECT_TRUE(bind(socket_, address, size) == 0 && listen(socket_, 8) == 0 &&
                getsockname(socket_, address, &size) == 0);
    thread_ = std::thread([this] {
      for (int peer = 0; (peer = accept(socket_, nullptr, nullptr)) >= 0; close(peer)) ++connections;
    });
  }
  ~Listener() {
    shutdown(socket_, SHUT_RDWR);
    thread_.join();
    close(socket_);
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  std::string url() const { return fmt::format("http://127.0.0.1:{}/a.tif", ntohs(address_.sin_port)); }

  std::atomic<int> connections = 0;

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address_{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  std::thread thread_;
};

TEST_F(TerrainFormats, NothingThatAFileNamesReachesTheNetwork) {
  const Listener listener;
  const std::string url = listener.url();
  write_base();
  bakery_.folder.write("tiles.xml", fmt::format(R"(<GDAL_WMS><Service name="TMS"><ServerUrl>{}</ServerUrl></Service>
      <DataWindow><UpperLeftX>0</UpperLeftX><UpperLeftY>1</UpperLeftY><LowerRightX>1</LowerRightX><LowerRightY>0</LowerRightY>
      <TileLevel>0</TileLevel></DataWindow></GDAL_WMS>)",
                                                url));
  const std::string mask = R"(<Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2</MDI></Metadata>)";
  for (const std::string& source :
       {"/vsicurl/" + url, "/vsicurl?url=" + url, "/vsicurl_streaming/" + url, url,
        "/vsizip//vsicurl/" + url + ".zip/a.tif", "NETCDF:\"" + url + "\":z", std::string("tiles.xml")}) {
    write_vrt("inner.vrt", {33, 25}, source, "");
    write_vrt("outer.vrt", {33, 25}, "inner.vrt", "");
    for (const char* file : {"inner.vrt", "outer.vrt"})
      EXPECT_THAT(bakery_.refusal(plain(file)), HasSubstr(file)) << source;
    // GDAL finds this one by itself.
    write_vrt("base.tif.msk", {33, 25}, source, mask);
    bakery_.refusal(job("base.tif"));
    EXPECT_EQ(listener.connections, 0) << source;
  }
  write_vrt("a.vrt", {33, 25}, "base.asc", "<SRS>" + url + "</SRS>");
  bakery_.refusal(plain("a.vrt"));
  EXPECT_EQ(listener.connections, 0);
  // GDAL's own tools do follow such a mask.
  write_vrt("base.tif.msk", {33, 25}, "/vsicurl/" + url, mask);
  bakery_.run("no_proxy=127.0.0.1 gdal_translate -q -b mask base.tif b.tif || true");
  EXPECT_GT(listener.connections, 0);
}

TEST_F(TerrainFormats, AVrtThatHoldsAProgramOrNamesItselfIsRefused) {
  write_base();
  write_vrt("a.vrt", {33, 25}, "base.tif", "", "<PixelFunctionLanguage>Python</PixelFunctionLanguage>");
  EXPECT_THAT(bakery_.refusal(plain("a.vrt")), HasSubstr("does not run"));
  write_vrt("a.vrt", {33, 25}, "a.vrt", "");
  EXPECT_THAT(bakery_.refusal(plain("a.vrt")), HasSubstr("name each other"));
}

}  // namespace
}  // namespace kiln
