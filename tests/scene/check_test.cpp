#include "core/check.h"

#include <gtest/gtest.h>

#include <array>

#include "core/error.h"
#include "job/catalogue.h"
#include "shaders/families.h"

namespace kiln {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    {.name = "count", .type = Type::kInteger, .fallback = "4", .range = {1, 9}},
    {.name = "exposure", .choices = "auto false"},
    {.name = "label", .type = Type::kText},
    {.name = "wrap", .type = Type::kChoice, .choices = "repeat clamp"},
    {.name = "bits", .type = Type::kChoice, .choices = "8 16"},
    {.name = "color", .type = Type::kColor},
    {.name = "offset", .type = Type::kVector2},
    {.name = "ramp", .type = Type::kRamp},
    {.name = "paint", .type = Type::kColorMap, .family = texture_family},
});

Value checked(std::string_view json) { return check_object({.parameters = kParameters}, Value::parse(json)); }

std::string complaint(std::string_view json) {
  try {
    return checked(json).dump();
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(Check, EachWayOfWritingAValueGivesOneForm) {
  EXPECT_EQ(checked("{}").dump(), R"({"count":4})");
  EXPECT_EQ(checked(R"({"count": 6.0, "exposure": 2, "offset": 3, "label": null})").dump(),
            R"({"count":6,"exposure":2.0,"offset":[3.0,3.0]})");
  EXPECT_EQ(checked(R"({"exposure": "auto"})")["exposure"], "auto");
  EXPECT_EQ(checked(R"({"bits": 16.0})")["bits"].dump(), "16");
  EXPECT_EQ(checked(R"({"exposure": false})")["exposure"], false);
  EXPECT_EQ(checked(R"({"ramp": [0, 1, 0]})")["ramp"].items()[1]["position"], 0.5);
  EXPECT_EQ(checked(R"({"paint": "wood.png"})")["paint"],
            checked(R"({"paint": {"type": "image", "file": "wood.png"}})")["paint"]);
}

TEST(Check, HexadecimalColoursAreSrgb) {
  const glm::vec3 color = checked(R"({"color": "#FF8004"})")["color"].vec3();
  EXPECT_EQ(color.r, 1);
  EXPECT_NEAR(color.g, 0.2158605, 1e-6);
  EXPECT_NEAR(color.b, 0.0012141, 1e-6);
}

TEST(Check, AMistakeIsNamedWithItsPlace) {
  EXPECT_EQ(complaint(R"({"colour": 1})"), R"(colour: unknown key "colour"; did you mean "color"?)");
  EXPECT_EQ(complaint(R"({"wrap": "Clamp"})"), R"(wrap: unknown choice "Clamp"; did you mean "clamp"?)");
  EXPECT_EQ(complaint(R"({"wrap": "tile"})"), R"(wrap: unknown choice "tile"; the choices are "repeat" and "clamp")");
  EXPECT_EQ(complaint(R"({"bits": 12})"), "bits: expected 8 or 16, but found the number 12");
  EXPECT_EQ(complaint(R"({"count": 2.5})"), "count: expected a whole number, but found the number 2.5");
  EXPECT_EQ(complaint(R"({"count": "2"})"), R"(count: expected a whole number, but found the text "2")");
  EXPECT_EQ(complaint(R"({"count": 10})"), "count: 10 is out of range; it must be from 1 to 9");
  EXPECT_EQ(complaint(R"({"label": 7})"), "label: expected text, but found the number 7");
  EXPECT_EQ(complaint(R"({"exposure": true})"), R"(exposure: expected a number or "auto" or false, but found true)");
  EXPECT_EQ(complaint(R"({"exposure": 1e99})"), "exposure: 1e+99 is too large");
  EXPECT_EQ(complaint(R"({"color": [0, -1, 0]})"), "color[1]: -1 is out of range; it must be at least 0");
  EXPECT_EQ(complaint(R"({"offset": [1, 2, 3]})"), "offset: expected a list of 2 numbers, but found a list of 3");
  EXPECT_EQ(complaint(R"({"paint": {"type": "image"}})"), R"(paint: "file" is missing)");
  EXPECT_EQ(complaint(R"({"ramp": [{"position": 1, "color": 0}, {"position": 0, "color": 0}]})"),
            "ramp[1]: the stops must be in order of position");
}

TEST(Check, EveryDeclaredDefaultIsValidAndCheckingItAgainChangesNothing) {
  for (const Topic& topic : topics()) {
    for (const Declaration* declaration : topic.family()) {
      for (const Parameter& parameter : declaration->parameters) {
        if (parameter.fallback.empty()) continue;
        const Declaration alone{.parameters = std::span(&parameter, 1)};
        const Value once = check_object(alone, Value::object(), {}, std::string(declaration->name));
        EXPECT_EQ(check_object(alone, once).dump(), once.dump());
      }
    }
  }
}

}  // namespace
}  // namespace kiln
