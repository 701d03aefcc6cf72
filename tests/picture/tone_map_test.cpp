#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <glm/geometric.hpp>
#include <numbers>

#include "core/error.h"
#include "shaders/families.h"
#include "tests/picture/deliver.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// `settings` follows the type in the tone map's JSON object.
Decoded tone_map(const Image& frame, std::string_view type, std::string_view settings = R"("bits": 16)") {
  return Decoded(deliver(frame, "a.png", fmt::format(R"({{"tonemap": {{"type": "{}", {}}}}})", type, settings)));
}

glm::dvec3 linear(const glm::ivec4& codes) {
  glm::dvec3 color = glm::dvec3(codes) / 65535.0;
  for (int i = 0; i < 3; ++i)
    color[i] = color[i] <= 0.04045 ? color[i] / 12.92 : std::pow((color[i] + 0.055) / 1.055, 2.4);
  return color;
}

double luminance(const glm::dvec3& color) { return glm::dot(color, {0.2126, 0.7152, 0.0722}); }

void expect_maps(std::string_view type, glm::vec3 scene, glm::dvec3 display, std::string_view more = "") {
  const Decoded read = tone_map(paint({1, 1}, glm::vec4(scene, 1)), type, fmt::format(R"("bits": 16 {})", more));
  for (int channel = 0; channel < 3; ++channel)
    EXPECT_NEAR(linear(read.at(0))[channel], display[channel], 1e-4) << type << more;
}

glm::vec4 grey(double level) { return {glm::vec3(static_cast<float>(level)), 1}; }

TEST(ToneMap, StandardClampsAndEncodes) {
  EXPECT_EQ(tone_map(paint({1, 1}, {0.18F, 0.002F, 7, 1}), "standard", R"("dither": false)").at(0),
            glm::ivec4(118, 7, 255, 255));
  expect_maps("standard", {0.1F, 0.2F, 0.3F}, {0.4, 0.8, 1}, R"(, "exposure": 2)");
}

TEST(ToneMap, PbrNeutralFollowsTheKhronosFormula) {
  expect_maps("pbr_neutral", {0.5F, 0.3F, 0.2F}, {0.46, 0.26, 0.16});
  expect_maps("pbr_neutral", {0.5F, 0.3F, 0.04F}, {0.47, 0.27, 0.01});
  // The peak of 2 becomes 1 - 0.24^2 / 1.48 = 0.961081, and the colour keeps 1 / 1.155838 of its saturation.
  expect_maps("pbr_neutral", {2.04F, 1.04F, 0.14F}, {0.961081, 0.545330, 0.171155});
}

TEST(ToneMap, ReinhardFollowsItsFormula) {
  expect_maps("reinhard", {0.25F, 1, 3}, {0.2, 0.5, 0.75});
  expect_maps("reinhard", {0, 1, 2}, {0, 0.625, 1}, R"(, "white": 2)");
}

TEST(ToneMap, AcesFollowsHillsFit) {
  expect_maps("aces", glm::vec3(0.18F), glm::dvec3(0.105591));
  expect_maps("aces", {1, 0.2F, 0.05F}, {0.674068, 0.145508, 0.029203});
}

// Benjamin Wrensch fitted this polynomial to the table in the original AgX configuration.
TEST(ToneMap, AgxFollowsThePublishedCurveAndTurnsPureColoursWhite) {
  const Decoded ramp = tone_map(paint({34, 1}, [](int x, int) { return grey(0.18 * std::exp2(x / 2.0 - 10)); }), "agx");
  for (int step = 0; step < 34; ++step) {
    const double x = step / 33.0;
    const double fit = (((((15.5 * x - 40.14) * x + 31.96) * x - 6.868) * x + 0.4298) * x + 0.1191) * x - 0.00232;
    EXPECT_NEAR(ramp.at(step).g / 65535.0, fit, 0.006) << step;
  }
  EXPECT_NEAR(ramp.at(20).g, 32767.5, 1);
  expect_maps("agx", {0, 0, 1000}, {1, 1, 1});
}

TEST(ToneMap, EveryOneTakesARampFromBlackToWhiteWithoutTurningBack) {
  const Image ramp = paint({120, 1}, [](int x, int) { return grey(x == 0 ? 0 : std::exp2(x - 20)); });
  for (const Declaration* type : tone_map_family()) {
    if (std::ranges::any_of(type->parameters, &Parameter::required)) continue;
    const Decoded read = tone_map(ramp, type->name, R"("dither": false)");
    EXPECT_EQ(read.at(0), glm::ivec4(0, 0, 0, 255)) << type->name;
    EXPECT_EQ(read.at(119), glm::ivec4(255)) << type->name;
    for (int x = 1; x < 120; ++x) ASSERT_GE(read.at(x).g, read.at(x - 1).g) << type->name << " at " << x;
  }
}

TEST(ToneMap, AutomaticExposureBringsTheGeometricMeanOfLitPixelsToMiddleGrey) {
  const Image frame = paint({99, 5}, [](int x, int) { return grey(std::array{0, 100, 400}[x % 3]); });
  const Decoded read = tone_map(frame, "standard", R"("exposure": "auto", "bits": 16)");
  EXPECT_NEAR(linear(read.at(1)).g, 0.09, 1e-4);
  EXPECT_NEAR(linear(read.at(2)).g, 0.36, 1e-4);
  expect_maps("standard", {0, 0, 0}, {0, 0, 0}, R"(, "exposure": "auto")");
}

TEST(ToneMap, DitherKeepsTheMeanBetweenTwoCodesAndLeavesBlackAndWhitePure) {
  // 0.18 is code 117.65.
  const Decoded read = tone_map(paint({64, 64}, {0, 0.18F, 1, 1}), "standard", R"("dither": true)");
  double total = 0;
  for (int i = 0; i < 64 * 64; ++i) {
    const glm::ivec4 codes = read.at(i % 64, i / 64);
    ASSERT_THAT(codes, testing::AnyOf(glm::ivec4(0, 117, 255, 255), glm::ivec4(0, 118, 255, 255)));
    total += codes.g;
  }
  EXPECT_NEAR(total / (64 * 64), 117.65, 0.02);
}

TEST(HdrView, StretchesLuminanceBetweenTheExtremesAndIgnoresFireflies) {
  const Image frame = paint({300, 100}, [](int x, int y) {
    if (x == 250 && y == 50) return grey(1e6);
    return std::array{grey(2), glm::vec4(9, 3, 1, 1), grey(10)}[x / 100];
  });
  for (const char* settings : {R"("bits": 16)", R"("bits": 16, "radius": 25)"}) {
    const Decoded read = tone_map(frame, "hdr_view", settings);
    EXPECT_EQ(read.at(50), glm::ivec4(0, 0, 0, 65535));
    EXPECT_EQ(read.at(250), glm::ivec4(65535));
    const glm::dvec3 middle = linear(read.at(150));
    EXPECT_NEAR(luminance(middle), (luminance({9, 3, 1}) - 2) / 8, 1e-4);
    EXPECT_NEAR((middle.r - middle.g) / (middle.g - middle.b), 3, 1e-2) << "the hue has changed";
  }
}

TEST(HdrView, MetersThroughAGaussianOfOnePercentOfTheHeight) {
  // A stripe 6 pixels wide, under a deviation of 3, peaks at the sum of six samples of the bell.
  const Image frame = paint({100, 900}, [](int x, int) { return grey(x >= 50 && x < 56 ? 1 : 0); });
  Image probed = frame;
  for (int channel = 0; channel < 3; ++channel) probed.at(channel, 10, 0) = 0.3F;
  double peak = 0;
  for (int offset = -2; offset <= 3; ++offset)
    peak += std::exp(-offset * offset / 18.0) / (3 * std::sqrt(2 * std::numbers::pi));
  EXPECT_NEAR(linear(tone_map(probed, "hdr_view").at(10)).g, 0.3 / peak, 1e-4);
}

TEST(HdrView, LeavesAFlatPictureAsItIs) {
  expect_maps("hdr_view", {0.5F, 0.2F, 0.1F}, {0.5, 0.2, 0.1}, R"(, "radius": 50)");
}

RC_GTEST_PROP(HdrView, GivesAnyColouredPictureAPureBlackAndAPureWhite, ()) {
  const Size size{20 + *rc::gen::inRange(0, 60), 20 + *rc::gen::inRange(0, 60)};
  const auto tint = *rc::gen::element(glm::vec4(1), glm::vec4(0, 0, 1, 1), glm::vec4(50, 1, 0, 1));
  const Image noise = paint_noise(size, *rc::gen::element(1e-4F, 1.0F, 1e5F));
  const Image frame = paint(size, [&](int x, int y) { return pixel_at(noise, x, y) * tint; });
  const Decoded read = tone_map(frame, "hdr_view", fmt::format(R"("radius": {})", *rc::gen::inRange(0, 30)));
  bool black = false;
  bool white = false;
  for (int i = 0; i < size.area(); ++i) {
    black |= read.at(i % size.width, i / size.width) == glm::ivec4(0, 0, 0, 255);
    white |= read.at(i % size.width, i / size.width) == glm::ivec4(255);
  }
  RC_ASSERT(black && white);
}

// An animation whose light jumps sixteenfold at frame 42. Returns the linear value that each frame shows for a pixel
// of its own that never changes.
std::vector<double> adapted_levels(std::string_view look, int first, int last) {
  std::vector<Value> frames;
  std::vector<Value> meters;
  for (int number = first - 12; number <= last + 12; ++number) {
    if (number >= first && number <= last) frames.push_back(Value::object({{"number", number}}));
    if (number % 4 == 0) meters.push_back(Value::object({{"number", number}}));
  }
  const Value more = Value::parse(fmt::format(R"({{"tonemap": {{{}, "bits": 16}}}})", look))
                         .with("frames", Value::list(frames))
                         .with("meter_frames", Value::list(meters));
  const ScratchFolder folder;
  MemoryBlobs blobs;
  const auto delivery = open_delivery(render_settings({4, 4}, more.dump()), {{folder / "##.png"}});
  for (const Value& frame : frames)
    delivery->receive({OutputKind::kPicture, frame["number"].integer()}, store_tiles(paint({4, 4}, grey(1)), 4, blobs));
  for (const Value& meter : meters) {
    const double light = meter["number"].integer() < 42 ? 2 : 32;
    const Image half_lit = paint({8, 4}, [&](int x, int) { return grey(x < 4 ? 0 : light); });
    delivery->receive({OutputKind::kMeter, meter["number"].integer()}, store_tiles(half_lit, 4, blobs));
  }
  delivery->finish();
  std::vector<double> levels;
  for (int number = first; number <= last; ++number)
    levels.push_back(linear(Decoded(folder.read(fmt::format("{}.png", number))).at(0)).g);
  return levels;
}

TEST(Metering, AdaptsSmoothlyAndTheSameWhicheverFramesAreRendered) {
  for (const auto& [look, shown_as] :
       {std::pair(R"("type": "standard", "exposure": "auto")", 0.18), {R"("type": "hdr_view", "exposure": 1)", 1.0}}) {
    const std::vector<double> levels = adapted_levels(look, 30, 54);
    EXPECT_NEAR(levels.front() / shown_as, 1 / 2.0, 2e-4) << look;
    EXPECT_NEAR(levels[12] / shown_as, 1 / 8.0, 2e-4) << look;
    EXPECT_NEAR(levels.back() / shown_as, 1 / 32.0, 2e-4) << look;
    for (size_t i = 1; i < levels.size(); ++i) {
      EXPECT_THAT(std::log2(levels[i - 1] / levels[i]), testing::AllOf(testing::Ge(0), testing::Lt(0.35))) << look << i;
    }
    EXPECT_EQ(adapted_levels(look, 39, 39).front(), levels[9]) << look;
  }
}

constexpr std::string_view kOcioConfig = R"(ocio_profile_version: 2
roles: {default: working, scene_linear: working}
displays:
  Monitor:
    - !<View> {name: Root, colorspace: root}
    - !<View> {name: Raw, colorspace: working}
colorspaces:
  - !<ColorSpace> {name: working}
  - !<ColorSpace> {name: lin_rec709, to_scene_reference: !<MatrixTransform> {matrix: [0.25,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1]}}
  - !<ColorSpace> {name: root, from_scene_reference: !<ExponentTransform> {value: [0.5, 0.5, 0.5, 1]}}
)";

glm::ivec4 through_ocio(std::string_view config, std::string_view more = "") {
  const ScratchFolder folder;
  const std::string settings = fmt::format(R"("config": "{}" {})", folder.write("config.ocio", config).string(), more);
  return tone_map(paint({3, 1}, {0.16F, 0.36F, 0.64F, 1}), "ocio", settings + R"(, "dither": false)").at(2);
}

TEST(Ocio, ConvertsFromRec709ToTheChosenView) {
  EXPECT_EQ(through_ocio(kOcioConfig), glm::ivec4(51, 153, 204, 255));
  EXPECT_EQ(through_ocio(kOcioConfig, R"(, "source": "working")"), glm::ivec4(102, 153, 204, 255));
  EXPECT_EQ(through_ocio(kOcioConfig, R"(, "display": "Monitor", "view": "Raw")"), glm::ivec4(10, 92, 163, 255));
}

TEST(Ocio, NamesWhatIsWrong) {
  EXPECT_THAT([] { through_ocio(kOcioConfig, R"(, "view": "Roof")"); },
              ThrowsMessage<InputError>(HasSubstr(R"(did you mean "Root")")));
  EXPECT_THAT([] { through_ocio(kOcioConfig, R"(, "source": "log")"); }, ThrowsMessage<InputError>(HasSubstr("log")));
  EXPECT_THAT([] { through_ocio("{"); }, ThrowsMessage<InputError>(HasSubstr("config.ocio")));
}

}  // namespace
}  // namespace kiln
