#include <ImfIntAttribute.h>
#include <ImfStandardAttributes.h>
#include <gmock/gmock.h>
#include <lcms2.h>
#include <rapidcheck/gtest.h>
#include <turbojpeg.h>
#include <webp/encode.h>

#include <cmath>
#include <glm/gtc/color_space.hpp>

#include "core/bitmap.h"
#include "core/image.h"
#include "image_io/read_image.h"
#include "tests/image/picture_files.h"
#include "tests/support/paint.h"

namespace kiln {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

glm::vec4 from_srgb(float red, float green, float blue) {
  return {glm::convertSRGBToLinear(glm::vec3(red, green, blue) / 255.0F), 1};
}

glm::vec4 as_texture(const std::string& file, TextureRole role) {
  return stored_texel(make_texture(decode_file(file, ignore_warning), role, ignore_warning));
}

glm::vec4 as_post_image(const std::string& file) {
  MemoryBlobs blobs;
  const ImportedPicture image = import_picture(file, blobs);
  return pixel_at(Image::decode(*blobs.get(image.tiles.at(0))), 0, 0);
}

// As an environment, a post job's image and a colour texture.
void expect_color(const std::string& file, const glm::vec4& expected, float tolerance = 2e-3F) {
  EXPECT_TRUE(is_near(stored_texel(decode_environment(file)), expected, tolerance));
  EXPECT_TRUE(is_near(as_post_image(file), expected, tolerance));
  const std::string texture = decode_image(file);
  const bool is_linear = Bitmap::view(texture).format() == TexelFormat::kRgbaFloat;
  const glm::vec4 texel = stored_texel(texture);
  EXPECT_TRUE(is_near(is_linear ? texel : glm::convertSRGBToLinear(texel), expected, tolerance));
}

// Rec. 709's red, by the matrices that the Academy publishes.
ExrChannels red_in_ap1() { return {{"R", 0.613097F}, {"G", 0.070194F}, {"B", 0.020616F}}; }
ExrChannels red_in_ap0() { return {{"R", 0.439633F}, {"G", 0.089776F}, {"B", 0.017541F}}; }
constexpr glm::vec4 kRed(1, 0, 0, 1);

void state_ap1(Imf::Header& header) {
  Imf::addChromaticities(header, {{0.713F, 0.293F}, {0.165F, 0.83F}, {0.128F, 0.044F}, {0.32168F, 0.33767F}});
}

// Display P3's (200, 100, 50), by the matrix in CSS Color 4.
constexpr glm::vec4 kOrange(0.67883F, 0.10851F, 0.01367F, 1);

TEST(ExrColor, FollowsChromaticitiesTheAcesFlagAndNames) {
  expect_color(flat_exr(red_in_ap1(), state_ap1), kRed, 1e-4F);
  expect_color(
      flat_exr(red_in_ap0(), [](auto& header) { header.insert("acesImageContainerFlag", Imf::IntAttribute(1)); }), kRed,
      1e-4F);
  expect_color(flat_exr(red_in_ap1(),
                        [](auto& header) { header.insert("colorInteropID", Imf::StringAttribute("lin_ap1_scene")); }),
               kRed, 1e-4F);
}

TEST(ExrColor, ThatIsRec709KeepsItsBits) {
  EXPECT_TRUE(decode_environment(flat_exr(red_in_ap1(), [](auto& header) { Imf::addChromaticities(header, {}); })) ==
              decode_environment(flat_exr(red_in_ap1())));
}

TEST(ExrColor, OutsideTheGamutIsNegativeOnlyInAPostJob) {
  const std::string file = flat_exr({{"R", 1}, {"G", 0}, {"B", 0}}, state_ap1);
  EXPECT_TRUE(is_near(as_post_image(file), {1.70505F, -0.13026F, -0.024F, 1}));
  EXPECT_TRUE(is_near(stored_texel(decode_environment(file)), {1.70505F, 0, 0, 1}));
}

TEST(ExrColor, KeepsLightThatHasNoAlpha) {
  ExrChannels flame = red_in_ap1();
  flame["A"] = 0;
  EXPECT_TRUE(is_near(as_post_image(flat_exr(flame, state_ap1)), {1, 0, 0, 0}));
}

TEST(RadianceColor, FollowsPrimariesAndXyz) {
  const auto file = [](const std::string& line) { return "#?RADIANCE\n" + line + "\n\n-Y 1 +X 1\n\x80\x80\x40\x80"; };
  expect_color(file("PRIMARIES= 0.708 0.292 0.170 0.797 0.131 0.046 0.3127 0.3290"), {0.5182F, 0.5021F, 0.2203F, 1});
  expect_color(file("FORMAT=32-bit_rle_xyze"), {0.7271F, 0.4638F, 0.1901F, 1});
  expect_color(file("PRIMARIES=0 0 0 0 0 0 0 0"), {0.5F, 0.5F, 0.25F, 1}, 0);
}

// With its profile in two segments, the second of which comes first.
std::string jpeg_with(const std::vector<uint8_t>& pixel, const std::string& profile) {
  const std::unique_ptr<void, int (*)(tjhandle)> encoder(tjInitCompress(), tjDestroy);
  std::string file(tjBufSize(1, 1, TJSAMP_444), '\0');
  auto* bytes = reinterpret_cast<uint8_t*>(file.data());
  size_t length = file.size();
  tjCompress2(encoder.get(), pixel.data(), 1, 0, 1, pixel.size() == 4 ? TJPF_CMYK : TJPF_RGB, &bytes, &length,
              TJSAMP_444, 100, TJFLAG_NOREALLOC);
  file.resize(length);
  for (const char number : {1, 2}) {
    const std::string piece = number == 1 ? profile.substr(0, 100) : profile.substr(100);
    file.insert(2, big_endian_words({0xffe20010 + static_cast<uint32_t>(piece.size())}) + "ICC_PROFILE\0"s + number +
                       '\2' + piece);
  }
  return file;
}

std::string webp_with(const std::vector<uint8_t>& pixel, const std::string& profile) {
  uint8_t* plain = nullptr;
  const size_t length = WebPEncodeLosslessRGB(pixel.data(), 1, 1, 3, &plain);
  const auto chunk = [](const std::string& type, const std::string& content) {
    return type + bytes_of<uint32_t>({static_cast<uint32_t>(content.size())}) + content +
           std::string(content.size() % 2, '\0');
  };
  const std::string pixels(plain + 12, plain + length);
  WebPFree(plain);
  return chunk("RIFF", "WEBP" + chunk("VP8X", '\x20' + std::string(9, '\0')) + chunk("ICCP", profile) + pixels);
}

std::string psd_with(const std::vector<uint8_t>& pixel, const std::string& profile) {
  const std::string resource = "8BIM" + big_endian_words({1039 << 16, static_cast<uint32_t>(profile.size())}) + profile;
  return "8BPS" + big_endian_words({1 << 16, 0}) + "\0\3"s +
         big_endian_words({1, 1, 0x0008'0003, 0, static_cast<uint32_t>(resource.size())}) + resource +
         std::string(6, '\0') + bytes_of(pixel);
}

TEST(IccProfile, IsFollowedInEveryFormatThatHoldsOne) {
  const std::vector<uint8_t> pixel{200, 100, 50};
  expect_color(flat_png(pixel, png_profile_chunk(p3_profile())), kOrange);
  expect_color(jpeg_with(pixel, p3_profile()), kOrange, 0.01F);
  expect_color(webp_with(pixel, p3_profile()), kOrange);
  expect_color(psd_with(pixel, p3_profile()), kOrange);
  expect_color(Tiff{.samples = bytes_of(pixel), .profile = p3_profile()}.file(), kOrange);
  expect_color(Tiff{.bits = 16, .samples = bytes_of<uint16_t>({51400, 25700, 12850}), .profile = p3_profile()}.file(),
               kOrange);
}

RC_GTEST_PROP(IccProfile, GivesALargePictureTheColourOfASmallOne, (uint8_t red, uint8_t green, uint8_t blue)) {
  static const std::string chunk = png_profile_chunk(p3_profile());
  RC_ASSERT(is_near(as_post_image(flat_png({red, green, blue}, chunk, {40, 40})),
                    as_post_image(flat_png({red, green, blue}, chunk)), 1e-4F)
                .operator bool());
}

TEST(IccProfile, OfSrgbChangesNothing) {
  EXPECT_TRUE(decode_image(flat_png({9, 99, 199}, png_profile_chunk(srgb_profile()))) ==
              decode_image(flat_png({9, 99, 199})));
}

TEST(IccProfile, OfGreyGivesItsCurve) {
  expect_color(flat_png({128}, png_profile_chunk(grey_profile(1.8))), {glm::vec3(std::pow(128 / 255.0F, 1.8F)), 1});
}

// A press on which cyan alone shows, as a grey of L* 50.
std::string press_profile() {
  cmsHPROFILE profile = cmsCreateProfilePlaceholder(nullptr);
  cmsSetProfileVersion(profile, 4.3);
  cmsSetDeviceClass(profile, cmsSigInputClass);
  cmsSetColorSpace(profile, cmsSigCmykData);
  cmsSetPCS(profile, cmsSigLabData);
  std::vector<uint16_t> corners;
  for (int inks = 0; inks < 16; ++inks) {
    const uint16_t with_cyan = inks == 15 ? 0 : 0x8000;
    corners.insert(corners.end(), {inks < 8 ? uint16_t{0xffff} : with_cyan, 0x8080, 0x8080});
  }
  cmsPipeline* table = cmsPipelineAlloc(nullptr, 4, 3);
  cmsPipelineInsertStage(table, cmsAT_END, cmsStageAllocToneCurves(nullptr, 4, nullptr));
  cmsPipelineInsertStage(table, cmsAT_END, cmsStageAllocCLut16bit(nullptr, 2, 4, 3, corners.data()));
  cmsPipelineInsertStage(table, cmsAT_END, cmsStageAllocToneCurves(nullptr, 3, nullptr));
  for (const cmsTagSignature tag : {cmsSigAToB0Tag, cmsSigAToB1Tag}) cmsWriteTag(profile, tag, table);
  cmsPipelineFree(table);
  return saved_profile(profile);
}

TEST(IccProfile, OfCmykGivesItsInks) {
  constexpr glm::vec4 kGrey(0.1842F, 0.1842F, 0.1842F, 1);
  expect_color(jpeg_with({0, 255, 255, 255}, press_profile()), kGrey, 0.01F);
  Tiff cyan{.channels = 4, .tags = {{262, 5}}, .samples = "\xff\0\0\0"s};
  expect_color(cyan.file(), {0, 1, 1, 1});
  cyan.profile = press_profile();
  expect_color(cyan.file(), kGrey, 0.01F);
}

TEST(IccProfile, ThatIsDamagedGetsAWarning) {
  std::vector<std::string> warnings;
  const std::string map = decode_environment(webp_with({200, 100, 50}, p3_profile().substr(0, 140)),
                                             [&](std::string_view warning) { warnings.emplace_back(warning); });
  EXPECT_TRUE(is_near(stored_texel(map), from_srgb(200, 100, 50)));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("ICC profile is damaged")));
}

TEST(PngColor, FollowsGammaAndChromaticities) {
  const auto gamma = [](uint32_t value) { return png_chunk("gAMA", big_endian_words({value})); };
  expect_color(flat_png({51, 102, 153}, gamma(100000)), {0.2F, 0.4F, 0.6F, 1});
  expect_color(flat_png({20, 102, 153}, gamma(45455)), from_srgb(20, 102, 153), 1e-5F);
  expect_color(flat_png({20, 102, 153}, png_chunk("sRGB", "\0"s) + gamma(100000)), from_srgb(20, 102, 153), 1e-5F);
  const std::string p3 = png_chunk("cHRM", big_endian_words({31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000}));
  expect_color(flat_png({200, 100, 50}, p3), kOrange);
}

TEST(PngColor, PutsCicpFirstAndKeepsItsHighlights) {
  expect_color(flat_png({200, 100, 50}, png_chunk("cICP", "\x0c\x0d\0\1"s) + png_profile_chunk(srgb_profile())),
               kOrange);
  expect_color(flat_png({255, 255, 255}, png_chunk("cICP", "\x09\x10\0\1"s)), {glm::vec3(10000 / 203.0F), 1}, 0.01F);
}

TEST(DpxColor, IsLogIfItsTransferIsPrintingDensityOrLogarithmic) {
  // One pixel of ten-bit RGB: Cineon's white, its 18% grey and its black.
  const auto dpx = [](uint32_t transfer) {
    std::string header = "SDPX" + big_endian_words({2048}) + "V2.0" + big_endian_words({0, 2052, 1, 1664, 384});
    header.resize(768);
    header += big_endian_words({1, 1, 1, 0, 0, 0, 0, 0, 0x3200'000a | transfer << 16, 0x1'0000, 2048});
    header.resize(2048);
    return header + big_endian_words({685U << 22 | 468U << 12 | 95U << 2});
  };
  EXPECT_TRUE(is_near(stored_texel(decode_environment(dpx(1))), {1, 0.18F, 0, 1}));
  EXPECT_TRUE(is_near(stored_texel(decode_environment(dpx(3))), {1, 0.18F, 0, 1}));
  EXPECT_TRUE(is_near(stored_texel(decode_environment(dpx(0))), {0.406F, 0.177F, 0.009F, 1}));
}

TEST(DataMap, KeepsItsNumbersWhateverItsFileSays) {
  const std::string png = flat_png({51, 102, 153}, png_profile_chunk(p3_profile()));
  const std::string exr = flat_exr({{"R", 0.25}, {"G", -2}, {"B", 3}, {"A", 0.5}}, state_ap1);
  EXPECT_TRUE(is_near(as_texture(png, TextureRole::kAmount), {0.2F, 0.4F, 0.6F, 1}, 1e-6F));
  EXPECT_TRUE(is_near(as_texture(exr, TextureRole::kSigned), {0.25F, -2, 3, 0.5F}, 0));
  EXPECT_TRUE(is_near(as_texture(exr, TextureRole::kAmount), {0.25F, 0, 3, 0.5F}, 0));
}

TEST(TiffAlpha, IsPremultipliedStraightOrNoAlphaAsTheFileSays) {
  const auto file = [](uint32_t kind, const std::vector<uint8_t>& pixel) {
    return Tiff{.channels = 4, .tags = {{338, kind}}, .samples = bytes_of(pixel)}.file();
  };
  for (const std::string& same : {file(1, {40, 20, 10, 51}), file(2, {200, 100, 50, 51})}) {
    EXPECT_TRUE(is_near(as_texture(same, TextureRole::kColor), glm::vec4(200, 100, 50, 51) / 255.0F));
    EXPECT_TRUE(is_near(as_post_image(same), from_srgb(200, 100, 50) * 0.2F));
  }
  EXPECT_TRUE(is_near(as_post_image(file(0, {200, 100, 50, 51})), from_srgb(200, 100, 50)));
  EXPECT_FLOAT_EQ(as_texture(file(0, {200, 100, 50, 51}), TextureRole::kAmount).a, 0.2F);
}

}  // namespace
}  // namespace kiln
