// These tests read the registry, so they cover a new shader node with no further work.

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/check.h"
#include "shaders/closures/closures.h"
#include "shaders/graph/compiler.h"
#include "tests/support/memory_blobs.h"

namespace kiln::KILN_ISA {
namespace {

std::string picture() { return Bitmap::allocate({5, 3}, TexelFormat::kRgba8); }

bool is_input(const Parameter& parameter) {
  return parameter.type == Type::kNumberMap || parameter.type == Type::kVectorMap || parameter.type == Type::kColorMap;
}

// With the files that the node needs.
Value plain_node(const Declaration& type) {
  Value node = Value::object({{"type", std::string(type.name)}});
  for (const Parameter& parameter : type.parameters) {
    const std::string name(parameter.name);
    if (parameter.type == Type::kImage && parameter.count == Count::kOne)
      node = node.with(name, Hash::of(picture()).hex());
    if (name == "resolution" && parameter.required) node = node.with(name, 2);
    if (name == "profile") node = node.with(name, "TILT=NONE\n1 -1 1 3 1 1 2 0 0 0 1 1 10\n0 90 180\n0\n9 4 1\n");
  }
  return node;
}

// The node with its defaults, and then with each other choice of each setting in turn.
std::vector<Value> modes_of(const Declaration& type) {
  std::vector modes{plain_node(type)};
  for (const Parameter& parameter : type.parameters) {
    const std::string name(parameter.name);
    if (parameter.type == Type::kBoolean) modes.push_back(modes[0].with(name, parameter.fallback != "true"));
    if (parameter.type != Type::kChoice || name == "output") continue;
    for (const std::string_view word : choices_of(parameter)) modes.push_back(modes[0].with(name, value_of_word(word)));
  }
  return modes;
}

// Each input reads the attribute of its own name.
Value with_varying_inputs(Value node, const Declaration& type) {
  for (const Parameter& parameter : type.parameters) {
    const std::string name(parameter.name);
    if (is_input(parameter)) node = node.with(name, Value::object({{"type", "attribute"}, {"attribute_name", name}}));
  }
  return node;
}

float ordinary_number(std::minstd_rand& random) { return std::uniform_real_distribution(0.05F, 1.0F)(random); }

float wild_number(std::minstd_rand& random) {
  constexpr std::array kSizes{0.0F, 1e-42F, 1e-20F, 0.5F,    1.0F,      2.0F, 17.0F,
                              1e5F, 3e9F,   1e20F,  3.4e38F, kInfinity, NAN};
  if (random() % 2 == 0) return ordinary_number(random);
  return kSizes[random() % kSizes.size()] * (random() % 3 == 0 ? -1.0F : 1.0F);
}

// A point whose attributes are made up. The first lane is ordinary, and depends only on `seed`. The others are wild.
class MadeUpPoint : public PointQueries {
 public:
  MadeUpPoint(uint32_t seed, uint32_t wild_seed) : seed_(seed), wild_seed_(wild_seed) {}

  AttributeSample attribute(int32_t id, const Vec2& /*weights*/) const override {
    // A vector is averaged to make a number, so some must be grey for the wild values to reach number inputs.
    const Float first = numbers(id, 0);
    const Mask is_grey = (Int::lane_index() & 1) == 1;
    return {select(is_grey, Vec3(first), {first, numbers(id, 1), numbers(id, 2)}), first, Mask::every(true)};
  }

  // As in a batch of hits, the lanes that are not in use hold anything.
  ShadingPoint point() const {
    const auto vector = [&](int id) { return attribute(id, {}).value; };
    const Mask lanes = Int::lane_index() < kLanes - 1;
    const Vec3 normal = select(lanes, normalize({0.1F, 0.2F, 1.0F}), vector(1));
    return {.lanes = lanes,
            .position = vector(2),
            .normal = normal,
            .face_normal = normal,
            .view = select(lanes, normalize({0.6F, 0.1F, 0.7F}), vector(3)),
            .footprint = select(lanes, 0.01F, vector(4).x),
            .blur = select(lanes, 0.01F, vector(5).x),
            .queries = this};
  }

 private:
  Float numbers(int32_t id, uint32_t part) const {
    const auto start = [&](uint32_t seed) {
      return std::minstd_rand(mix_bits(mix_bits(Uint(seed * 3 + part)) ^ static_cast<uint32_t>(id)).lanes()[0]);
    };
    std::minstd_rand ordinary = start(seed_);
    std::minstd_rand wild = start(wild_seed_);
    std::array<float, kLanes> values{ordinary_number(ordinary)};
    for (int lane = 1; lane < kLanes; ++lane) values[lane] = wild_number(wild);
    return Float::load(values.data());
  }

  uint32_t seed_, wild_seed_;
};

// Every output of a node, or all that a shader does.
class CompiledNode {
 public:
  CompiledNode(const ShaderNodeType& type, const Value& node) {
    blobs_.put(picture());
    const auto declared = std::ranges::find(type.declaration.parameters, "output", &Parameter::name);
    if (declared == type.declaration.parameters.end()) {
      add(type, node);
      return;
    }
    for (const std::string_view output : choices_of(*declared)) add(type, node.with("output", std::string(output)));
  }

  // Those of the first lane.
  std::vector<float> results(const ShadingPoint& point) const {
    std::vector<float> all;
    const auto keep = [&](const Vec3& value) {
      for (const Float part : {value.x, value.y, value.z}) all.push_back(part.lanes()[0]);
    };
    for (const Program& program : programs_) {
      Closures closures;
      closures.begin(point, {});
      for (const Vec3& result : program.run(point, &closures)) keep(result);
      closures.finish();
      if (!any(closures.lanes())) continue;
      const Closures::Sample sample = closures.sample({0.3F, 0.6F});
      const Color scattered = closures.evaluate(sample.direction).value;
      if (any(closures.lanes() & sample.valid & Mask::first(1))) keep(scattered);
    }
    return all;
  }

 private:
  void add(const ShaderNodeType& type, const Value& node) {
    GraphCompiler compiler(Value::object({{"result", check_variant(texture_family, node)}}), find_bitmap_);
    if (type.is_shader) {
      const GraphCompiler::Shader shader = compiler.shader("result");
      programs_.push_back(compiler.program(shader.emission, shader.transparency, /*with_closures=*/true));
    } else {
      programs_.push_back(compiler.program(compiler.root().vector("result")));
    }
  }

  MemoryBlobs blobs_;
  FindBitmap find_bitmap_{blobs_};
  std::vector<Program> programs_;
};

std::vector<const ShaderNodeType*> compiled_types() {
  std::vector<const ShaderNodeType*> types;
  std::ranges::copy_if(shader_node_types(), std::back_inserter(types),
                       [](const ShaderNodeType* type) { return type->compile != nullptr; });
  return types;
}

bool are_finite(const std::vector<float>& values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

class EveryNode : public testing::TestWithParam<const ShaderNodeType*> {
 protected:
  const ShaderNodeType& type_ = *GetParam();
};

TEST_P(EveryNode, GivesFiniteResultsWithItsDefaultsAndWithEachChoice) {
  for (const Value& mode : modes_of(type_.declaration)) {
    EXPECT_TRUE(are_finite(CompiledNode(type_, mode).results(MadeUpPoint(1, 2).point()))) << mode.dump();
  }
}

// Otherwise a picture would depend on which rays share a batch.
TEST_P(EveryNode, WildInputsInOtherLanesChangeNothing) {
  for (const Value& mode : modes_of(type_.declaration)) {
    const CompiledNode node(type_, with_varying_inputs(mode, type_.declaration));
    for (uint32_t seed = 0; seed < 8; ++seed) {
      const std::vector<float> expected = node.results(MadeUpPoint(seed, 0).point());
      ASSERT_TRUE(are_finite(expected)) << mode.dump() << ", seed " << seed;
      for (uint32_t wild_seed = 1; wild_seed < 4; ++wild_seed) {
        ASSERT_EQ(node.results(MadeUpPoint(seed, seed * 4 + wild_seed).point()), expected)
            << mode.dump() << ", seed " << seed;
      }
    }
  }
}

// Constants are folded as a graph is compiled, and decide how much of a node is compiled at all.
TEST_P(EveryNode, WildConstantsNeitherHangNorCrashIt) {
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  const std::vector<Value> modes = modes_of(type_.declaration);
  for (size_t trial = 0; trial < 2 * modes.size() + 20; ++trial) {
    Value node = modes[trial % modes.size()];
    for (const Parameter& parameter : type_.declaration.parameters) {
      const double least = parameter.type == Type::kColorMap ? 0 : parameter.range.min;
      const double number = std::clamp<double>(wild_number(random), least, parameter.range.max);
      if (is_input(parameter) && std::isfinite(number)) node = node.with(std::string(parameter.name), number);
    }
    ASSERT_NO_THROW(CompiledNode(type_, node).results(MadeUpPoint(1, trial).point())) << node.dump();
  }
}

INSTANTIATE_TEST_SUITE_P(Registry, EveryNode, testing::ValuesIn(compiled_types()),
                         [](const auto& test) { return std::string(test.param->declaration.name); });

}  // namespace
}  // namespace kiln::KILN_ISA
