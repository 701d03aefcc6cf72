#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/closures/shaded.h"
#include "tests/render/chi_square.h"

namespace kiln::KILN_ISA {
namespace {

// A strand along x, which is met at an offset from -1 to 1 across its width.
class OnStrand final : public PointQueries {
 public:
  OnStrand(float degrees, Float offset, const Vec2& random = {0.3F, 0.6F}) : random_(random) {
    const float angle = degrees * kPi / 180;
    point.view = {std::sin(angle), 0.0F, std::cos(angle)};
    point.normal = point.face_normal = {0.0F, offset, sqrt(1.0F - square(offset))};
    point.queries = this;
  }
  RoundPoint round_point() const override { return {.on_strand = Mask::every(true), .tangent = {1.0F, 0.0F, 0.0F}}; }
  Vec2 random(int /*index*/, int /*count*/) const override { return random_; }

  ShadingPoint point;

 private:
  Vec2 random_;
};

Value hair(std::string_view inputs) { return Value::parse(inputs).with("type", "principled_hair"); }

// Over the strand's whole width.
glm::vec3 albedo_of(const Value& shader, float degrees) {
  const Program program = CompiledShader(shader).program;
  Closures closures;
  int first = 0;
  return Shaded::mean(1 << 15, [&](const Vec2& lattice) {
    first += kLanes;
    const OnStrand strand(degrees, fma(lattice.x, 2.0F, -1.0F), random_pair(2 * first));
    closures.begin(strand.point, {});
    program.run(strand.point, &closures);
    closures.finish();
    const Closures::Sample sample = closures.sample(random_pair(2 * first + kLanes));
    const auto [value, density] = closures.evaluate(sample.direction);
    return select(sample.valid & (density > 0.0F), value / density, Color(0.0F));
  });
}

std::vector<Value> rough_hairs() {
  return {hair(R"({"color": [0.8, 0.5, 0.2], "roughness": 0.4, "radial_roughness": 0.4, "coat": 0.3, "offset": 0.1})"),
          hair(R"({"color": 1, "roughness": 0.9, "radial_roughness": 0.9})"),
          hair(R"({"model": "huang", "color": [0.8, 0.5, 0.2], "roughness": 0.4})"),
          hair(R"({"model": "huang", "color": 1, "roughness": 0.5, "aspect_ratio": 0.7})"),
          Value::parse(R"({"type": "hair", "roughnessu": 0.2, "roughnessv": 0.7, "offset": 0.1})"),
          Value::parse(R"({"type": "hair", "component": "transmission", "roughnessv": 0.3})")};
}

TEST(Hair, IsSampledWithTheDensityThatItReportsAndFindsAllOfItsLight) {
  for (const Value& shader : rough_hairs()) {
    for (const auto& [degrees, offset] : {std::pair(10.0F, 0.2F), {-50.0F, -0.6F}}) {
      SCOPED_TRACE(testing::Message() << shader.dump() << " at " << degrees);
      const OnStrand strand(degrees, offset);
      const Shaded shaded(shader, strand.point);
      const auto draw = [&](const Vec2& random) {
        const Closures::Sample sample = shaded.closures.sample(random);
        return Drawn{sample.direction, sample.valid};
      };
      EXPECT_TRUE(follows_density(draw, [&](const Vec3& light) { return shaded.closures.evaluate(light).density; }));
      const glm::vec3 integrated = shaded.integrated_albedo();
      EXPECT_GT(integrated.x, 0.3F);
      for (int i = 0; i < 3; ++i) EXPECT_NEAR(shaded.sampled_albedo()[i], integrated[i], 0.015F);
    }
  }
}

TEST(Hair, ChiangsVanishesInAFurnaceIfItAbsorbsNothing) {
  for (const double roughness : {0.1, 0.3, 0.6, 1.0}) {
    for (const float degrees : {0.0F, 40.0F, 80.0F}) {
      const Value shader = hair(R"({"color": 1})").with("roughness", roughness).with("radial_roughness", roughness);
      const OnStrand strand(degrees, 0.5F);
      EXPECT_NEAR(Shaded(shader, strand.point).integrated_albedo().x, 1, 0.01) << roughness << " at " << degrees;
    }
  }
}

TEST(Hair, HuangsNearlyVanishesInAFurnace) {
  for (const double roughness : {0.02, 0.1, 0.3}) {
    for (const float degrees : {0.0F, 40.0F}) {
      const Value shader = hair(R"({"model": "huang", "color": 1})").with("roughness", roughness);
      EXPECT_NEAR(albedo_of(shader, degrees).x, 1, 0.06) << roughness << " at " << degrees;
    }
  }
}

TEST(Hair, ThroughItsMiddleItKeepsWhatFresnelAndBeerLeave) {
  const double reflected = std::pow(0.55 / 2.55, 2);
  const double crossing = std::exp(-2 * 0.4);
  const double expected = reflected + std::pow(1 - reflected, 2) * crossing / (1 - reflected * crossing);
  const Value shader = hair(R"({"parametrization": "absorption", "absorption_coefficient": 0.4, "roughness": 0.01,
                                "offset": 0})");
  const OnStrand strand(0, 0.0F);
  for (const char* model : {"chiang", "huang"})
    EXPECT_NEAR(Shaded(shader.with("model", model), strand.point).sampled_albedo().x, expected, 0.005) << model;
}

RC_GTEST_PROP(Hair, GivesFiniteLightWhateverItsInputs, ()) {
  const auto extreme = [] { return *rc::gen::element(0.0, 1e-6, 0.3, 1.0, 50.0); };
  Value shader = hair("{}").with("model", *rc::gen::element<std::string>("chiang", "huang"));
  shader = shader.with("parametrization", *rc::gen::element<std::string>("color", "melanin", "absorption"));
  for (const char* input :
       {"color", "melanin", "roughness", "radial_roughness", "coat", "aspect_ratio", "ior", "offset"})
    shader = shader.with(input, extreme());
  const OnStrand strand(*rc::gen::element(0.0F, 45.0F, 90.0F), *rc::gen::element(-1.0F, 0.0F, 0.7F));
  const Shaded shaded(shader, strand.point);
  const Color weight = shaded.weight(random_pair(*rc::gen::inRange(0, 1000)));
  RC_ASSERT(all(is_finite(average(weight)) & (min_component(weight) >= 0.0F)));
}

}  // namespace
}  // namespace kiln::KILN_ISA
