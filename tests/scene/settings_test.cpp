#include "scene/settings.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <map>

#include "core/output_id.h"
#include "scene/kernel_parameters.h"
#include "scene/labels.h"

namespace kiln {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const Hash& blob() {
  static const Hash name = Hash::of("a blob");
  return name;
}

// BLOB stands for a blob's name.
Value parse(std::string json) {
  for (size_t at = 0; (at = json.find("BLOB")) != std::string::npos;) json.replace(at, 4, '"' + blob().hex() + '"');
  return Value::parse(json);
}

// With every key, as stores hold them.
Value stored_render() {
  return parse(R"({"kind": "render", "size": [80, 60], "samples": 5, "seed": 4294967295, "max_bounces": 3,
    "filter": "tent", "clamp": true, "adaptive": true, "denoise": false, "transparent": true, "fps": 30.0,
    "crop": {"position": [9, 7], "size": [5, 40]}, "passes": ["object_id", "albedo"], "post": [],
    "tonemap": {"type": "standard", "exposure": "auto", "dither": true, "bits": 16},
    "animated": true, "material_types": ["pbr"], "assets": [BLOB], "environment_map": BLOB, "terrains": [{"seed": 1}],
    "meter_frames": [{"number": -3, "scene": BLOB}], "frames": [{"number": 7, "scene": BLOB, "assets": [BLOB]}]})");
}

TEST(Settings, OfARenderAreReadAndWrittenBackUnchanged) {
  const RenderSettings settings = check_render_settings(stored_render());
  EXPECT_EQ(settings.region(), (Rect{9, 7, 5, 40}));
  EXPECT_EQ(settings.seed, 0xFFFFFFFF);
  EXPECT_THAT(settings.passes, ElementsAre(RenderPass::kObjectId, RenderPass::kAlbedo));
  EXPECT_EQ(settings.tone_map.exposure, std::nullopt);
  EXPECT_EQ(settings.tone_map.bits, 16);
  EXPECT_EQ(settings.meter_frames.at(0).number, -3);
  EXPECT_THAT(settings.frames.at(0).assets, ElementsAre(blob()));
  EXPECT_EQ(stored_settings(settings).dump(), stored_render().dump());
}

TEST(Settings, AClampIsOffOnOrALimit) {
  using Case = std::pair<Value, std::optional<double>>;
  for (const auto& [clamp, limit] : {Case{false, std::nullopt}, Case{true, 10}, Case{0.1, 0.1}}) {
    const Value stored = stored_render().with("clamp", clamp);
    EXPECT_EQ(read_render_settings(stored).clamp.limit(), limit);
    EXPECT_EQ(check_settings(stored).dump(), stored.dump());
  }
}

TEST(Settings, AMissingWrongOrUnknownKeyIsRefusedByName) {
  const auto expect_refused = [](const char* key, const Value& value, const char* message) {
    EXPECT_THAT([&] { read_render_settings(stored_render().with(key, value)); },
                ThrowsMessage<InputError>(HasSubstr(message)));
  };
  expect_refused("samples", {}, R"("samples" is missing)");
  expect_refused("samples", "many", "samples: a parameter should be an integer");
  expect_refused("samples", int64_t{1} << 40, "samples: 1099511627776 is too large");
  expect_refused("sample", 1, R"(unknown key "sample")");
  expect_refused("size", parse("[1, 2, 3]"), "size: expected a list of 2 numbers");
  expect_refused("passes", parse(R"(["alpha"])"), R"(passes: unknown choice "alpha")");
  expect_refused("frames", parse(R"([{"number": 1}])"), R"(frames: "scene" is missing)");
  expect_refused("tonemap", parse(R"({"type": "standard"})"), R"(tonemap: "exposure" is missing)");
}

TEST(Settings, APostJobsPictureHasBothWindowsOrNeither) {
  const Value image = parse(R"({"size": [4, 3], "tile": 256, "tiles": [BLOB], "transparent": false})");
  const auto checked = [](const Value& picture) {
    return check_post_settings(Value::object({{"kind", "post"}, {"image", picture}})).image;
  };
  EXPECT_EQ(checked(image).display_window(), (Rect{0, 0, 4, 3}));
  const Value placed = image.with("origin", parse("[1000000001, -2]"));
  const ImportedPicture both = checked(placed.with("display", parse("[1000000000, -5, 9, 8]")));
  EXPECT_EQ(both.data_window(), (Rect{1000000001, -2, 4, 3}));
  EXPECT_EQ(both.display_window(), (Rect{1000000000, -5, 9, 8}));
  EXPECT_THROW(checked(placed), InputError);
  EXPECT_THROW(checked(placed.with("display", parse("[0, 0, 0, 8]"))), InputError);
}

TEST(KernelParameters, KeepTheirStoredFormAndTheirSeed) {
  const Value stored = parse(R"({"scene": BLOB, "terrains": [], "frame": [80, 60], "origin": [9, 7], "samples": 5,
    "max_bounces": 3, "seed": [9, -3], "filter": "box", "transparent": false, "adaptive": true,
    "first_sample": 0, "catches_shadows": false, "environment_group": 0,
    "layers": {"by_kind": true, "groups": 2, "has_shadow": false}})");
  const auto trace = from_stored<TraceParameters>(stored);
  EXPECT_EQ(trace.settings.view.origin, glm::ivec2(9, 7));
  EXPECT_EQ(trace.settings.hashed_seed(), static_cast<uint32_t>(std::hash<Hash>()(Hash::of("[9,-3]"))));
  EXPECT_EQ(to_stored(trace).dump(), stored.dump());
}

// The first two are among the examples in Psyop's own tests. The exponent of the empty name's hash is zero.
TEST(Cryptomatte, NamesHaveTheIdsOfTheSpecification) {
  EXPECT_EQ(std::bit_cast<float>(cryptomatte_id("hello")), 6.0705627102400005616e-17F);
  EXPECT_EQ(std::bit_cast<float>(cryptomatte_id("cube")), -4.08461912519e+15F);
  EXPECT_EQ(cryptomatte_id(""), 1U << 23);
}

TEST(SceneLabels, ComeBackFromTheirBlobUnlessItIsCut) {
  const std::string blob = SceneLabels{{{1, 2, 3}, {4, 5, 6}}, {}, {{7, 8, 9}}}.encode();
  const SceneLabels labels = SceneLabels::decode(blob);
  EXPECT_EQ(labels.of_part(1, 0).material, 5);
  EXPECT_EQ(labels.of_part(2, 0).light_group, 9);
  for (size_t size = 0; size < blob.size(); ++size) EXPECT_THROW(SceneLabels::decode(blob.substr(0, size)), Error);
}

TEST(OutputId, HasTheNamesThatStoresHold) {
  using enum OutputKind;
  const std::map<std::string, OutputId> stored{{"12", {kPicture, 12}},
                                               {"12.guides", {kGuides, 12}},
                                               {"0.surfaces", {kSurfaces, 0}},
                                               {"meter.-3", {kMeter, -3}},
                                               {"2.layers", {kLayers, 2}},
                                               {"2.geometry", {kGeometry, 2}},
                                               {"2.mattes", {kMattes, 2}},
                                               {"preview", {kPreview}},
                                               {"range 3.1", {.kind = kRange, .node = 3, .result = 1}}};
  for (const auto& [name, id] : stored) {
    EXPECT_EQ(id.name(), name);
    EXPECT_EQ(OutputId::parse(name), id) << name;
  }
  for (const char* name : {"", "-", "012", "12.", "meter.", "12.guide", "range 3", "field 3.0", "99999999999999999999"})
    EXPECT_EQ(OutputId::parse(name), (OutputId{.kind = kMap, .map = name})) << name;
}

RC_GTEST_PROP(OutputId, GivesBackWhateverNameItWasReadFrom, (const std::string& name)) {
  RC_ASSERT(OutputId::parse(name).name() == name);
}

RC_GTEST_PROP(OutputId, OfAnyFrameIsReadBackFromItsName, (int64_t frame)) {
  using enum OutputKind;
  const OutputId id{*rc::gen::element(kPicture, kGuides, kSurfaces, kMeter), frame};
  RC_ASSERT(OutputId::parse(id.name()) == id);
}

}  // namespace
}  // namespace kiln
