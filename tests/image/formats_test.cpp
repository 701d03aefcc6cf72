#include <ImfStandardAttributes.h>
#include <gmock/gmock.h>

#include "core/bitmap.h"
#include "core/error.h"
#include "image_io/read_image.h"
#include "tests/image/picture_files.h"

namespace kiln {
namespace {

using namespace std::string_literals;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

glm::vec4 first_texel(const std::string& file) { return stored_texel(decode_image(file)); }

std::string dds(const std::string& code, const std::string& blocks, uint32_t side = 4) {
  return "DDS " + bytes_of<uint32_t>({124, 0x81007, side, side, 8, 0, 0}) + std::string(44, '\0') +
         bytes_of<uint32_t>({32, 4}) + code + std::string(20, '\0') + bytes_of<uint32_t>({0x1000, 0, 0, 0, 0}) + blocks;
}

// Its palette is black, red and blue.
std::string bmp_runs(uint16_t bits, const std::string& runs) {
  return "BM" + bytes_of<uint32_t>({0, 0, 66, 40, 4, 2}) + bytes_of<uint16_t>({1, bits}) +
         bytes_of<uint32_t>({bits == 8 ? 1U : 2U, 0, 0, 0, 3, 0, 0, 0xff0000, 0xff}) + runs;
}

TEST(Tiff, IsReadAtEveryDepthTopRowFirst) {
  const std::string tall = decode_image(Tiff{.size = {1, 2}, .samples = "\xff\0\0\0\0\xff"s}.file());
  EXPECT_TRUE(is_near(stored_texel(tall, 0, 0), {1, 0, 0, 1}));
  EXPECT_TRUE(is_near(stored_texel(tall, 0, 1), {0, 0, 1, 1}));
  EXPECT_TRUE(is_near(first_texel(Tiff{.channels = 1, .bits = 16, .samples = bytes_of<uint16_t>({300})}.file()),
                      glm::vec4(300, 300, 300, 65535) / 65535.0F, 1e-7F));
  const std::string sun = Tiff{.bits = 32, .samples = bytes_of<float>({5000, 0.5F, NAN})}.file();
  EXPECT_TRUE(is_near(stored_texel(decode_environment(sun)), {5000, 0.5F, 0, 1}, 0));
}

TEST(Dds, IsReadAndATwoChannelNormalMapGetsItsBlue) {
  EXPECT_TRUE(is_near(first_texel(dds("DXT1", bytes_of<uint16_t>({0xf800, 0, 0, 0}))), {1, 0, 0, 1}));
  const std::string normals = dds("ATI2", bytes_of<uint16_t>({204, 0, 0, 0, 128, 0, 0, 0}));
  EXPECT_TRUE(is_near(first_texel(normals), {0.8F, 0.5F, 0.9F, 1}, 0.01F));
}

TEST(Dds, IsReadWithADirect3d10Header) {
  const auto file = [](uint32_t format, const std::string& pixels) {
    return dds("DX10", bytes_of<uint32_t>({format, 3, 0, 1, 0}) + pixels, 1);
  };
  EXPECT_TRUE(is_near(first_texel(file(72, bytes_of<uint16_t>({0xf800, 0, 0, 0}))), {1, 0, 0, 1}));
  EXPECT_TRUE(is_near(first_texel(file(91, "\x33\x66\x99\xcc")), {0.6F, 0.4F, 0.2F, 0.8F}));
  EXPECT_TRUE(is_near(first_texel(file(24, bytes_of<uint32_t>({0xc00ffc00}))), {0, 1, 0, 1}));
  EXPECT_TRUE(is_near(first_texel(file(10, bytes_of<uint16_t>({0x4400, 0x4000, 0x3800, 0x3c00}))), {4, 2, 0.5F, 1}));
  EXPECT_THROW(decode_image(file(10, "abc")), InputError);
}

TEST(Bmp, IsReadWithSpareBytesBeforeItsPixels) {
  const std::string file = "BM" + bytes_of<uint32_t>({66, 0, 62, 40, 1, 1}) + bytes_of<uint16_t>({1, 24}) +
                           bytes_of<uint32_t>({0, 4, 0, 0, 0, 0, 0, 0, 0x336699});
  EXPECT_TRUE(is_near(first_texel(file), {0.2F, 0.4F, 0.6F, 1}));
}

TEST(Bmp, IsReadFromRunsOfBytesOrNibbles) {
  // The bottom row is a run of red. The top skips a pixel, and then lists blue, red and blue.
  for (const std::string& file :
       {bmp_runs(8, "\4\1\0\0\0\2\1\0\0\3\2\1\2\0\0\0\0\1"s), bmp_runs(4, "\4\x11\0\0\0\2\1\0\0\3\x21\x20\0\0\0\1"s)}) {
    const std::string bitmap = decode_image(file);
    EXPECT_TRUE(is_near(stored_texel(bitmap, 3, 1), {1, 0, 0, 1}));
    EXPECT_TRUE(is_near(stored_texel(bitmap, 0, 0), {0, 0, 0, 1}));
    EXPECT_TRUE(is_near(stored_texel(bitmap, 2, 0), {1, 0, 0, 1}));
    EXPECT_TRUE(is_near(stored_texel(bitmap, 3, 0), {0, 0, 1, 1}));
    for (size_t length = 0; length < file.size(); ++length) {
      EXPECT_THROW(decode_image(file.substr(0, length)), InputError) << length;
    }
  }
}

TEST(Psd, OfSixteenBitsIsReadWhateverItsLayersHold) {
  const std::string file = "8BPS" + big_endian_words({1 << 16, 0}) + "\0\1"s +
                           big_endian_words({1, 1, 0x0010'0001, 0, 0, 8, 4, 0x0001'ffff}) + "\0\0\x01\x2c"s;
  EXPECT_TRUE(is_near(first_texel(file), glm::vec4(300, 300, 300, 65535) / 65535.0F, 1e-7F));
}

TEST(Pnm, IsReadAsTextSixteenBitsAndFloats) {
  EXPECT_TRUE(is_near(first_texel("P3 1 1 255\n255 51 0\n"), {1, 0.2F, 0, 1}));
  EXPECT_TRUE(is_near(first_texel("P5 1 1 65535\n\x01\x2c"), glm::vec4(300, 300, 300, 65535) / 65535.0F, 1e-7F));
  // Its bottom row comes first.
  EXPECT_TRUE(is_near(first_texel("Pf\n1 2\n-1.0\n" + bytes_of<float>({3, 7})), {7, 7, 7, 1}));
}

TEST(RarerFormats, ThatAreCutShortOrOverstateTheirSizeAreRefused) {
  const auto refusal = [](const char* pattern) { return ThrowsMessage<InputError>(ContainsRegex(pattern)); };
  EXPECT_THAT([] { decode_image(Tiff{.size = {99999, 99999}, .samples = "abc"}.file()); }, refusal("the limit is"));
  EXPECT_THAT([] { decode_image(Tiff{.size = {16000, 16000}, .samples = "abc"}.file()); }, refusal("TIFF"));
  EXPECT_THAT([] { decode_image(dds("DXT1", "", 16000)); }, refusal("cut short"));
  EXPECT_THAT([] { decode_image(dds("DXT1", "abc")); }, refusal("DDS"));
  EXPECT_THAT([] { decode_image("II*\0 and no more"s); }, refusal("TIFF"));
}

TEST(RarerFormats, DoNotIncludeThoseThatNameOtherFiles) {
  for (const char* playlist : {"#EXTM3U\n#EXTINF:1,\nother.ts\n", "ffconcat version 1.0\nfile other.png\n"}) {
    EXPECT_THAT([&] { decode_image(playlist); }, ThrowsMessage<InputError>(HasSubstr("not a PNG")));
  }
}

TEST(ExrChannels, AreFoundUnderOtherProgramsNames) {
  for (const std::string layer : {"", "rgba.", "beauty.", "C.", "ViewLayer.Combined."}) {
    for (const auto& names : {std::array{"r", "g", "b"}, {"red", "green", "blue"}}) {
      const ExrChannels channels{{"AO.R", 9},           {"AO.G", 9},           {"A", 0.5},
                                 {layer + names[0], 1}, {layer + names[1], 2}, {layer + names[2], 3}};
      EXPECT_TRUE(is_near(first_texel(flat_exr(channels)), {2, 4, 6, 0.5F})) << layer << names[0];
    }
  }
  EXPECT_TRUE(is_near(first_texel(flat_exr({{"G", 2}})), {2, 2, 2, 1}));
  EXPECT_TRUE(is_near(first_texel(flat_exr({{"X", 1}, {"Y", 2}, {"Z", 3}})), {1, 2, 3, 1}));
}

TEST(ExrChannels, AreFoundInALaterPart) {
  const std::string file = multipart_exr({{{"Z", 9}}, {{"AO.R", 8}}, {{"R", 1}, {"G", 2}, {"B", 3}}});
  EXPECT_TRUE(is_near(first_texel(file), {1, 2, 3, 1}));
}

TEST(ExrChannels, ThatAreAGuessAreNamedInAWarning) {
  std::vector<std::string> warnings;
  decode_file(flat_exr({{"diffuse.R", 1}, {"diffuse.G", 1}, {"diffuse.B", 1}, {"specular.R", 2}, {"specular.G", 2}}),
              [&](std::string_view warning) { warnings.emplace_back(warning); });
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("\"diffuse\" is read")));
}

TEST(ExrWindows, PlaceATexturesPixelsInItsDisplayWindow) {
  const std::string file = flat_exr({{"Y", 3}}, [](Imf::Header& header) { header.dataWindow() = {{20, -5}, {30, 1}}; });
  for (const std::string& bitmap : {decode_image(file), decode_environment(file)}) {
    ASSERT_EQ(Bitmap::view(bitmap).size(), (Size{24, 18}));
    EXPECT_TRUE(is_near(stored_texel(bitmap, 20, 1), {3, 3, 3, 1}));
    EXPECT_TRUE(is_near(stored_texel(bitmap, 19, 1), {0, 0, 0, 1}));
    EXPECT_TRUE(is_near(stored_texel(bitmap, 20, 2), {0, 0, 0, 1}));
  }
}

TEST(Environment, ThatIsACubeMapIsRefusedByName) {
  const std::string file = flat_exr({{"Y", 3}}, [](Imf::Header& header) { Imf::addEnvmap(header, Imf::ENVMAP_CUBE); });
  EXPECT_THAT([&] { decode_environment(file); }, ThrowsMessage<InputError>(HasSubstr("cube map")));
}

}  // namespace
}  // namespace kiln
