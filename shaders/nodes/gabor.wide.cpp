// Lagae et al. 2009, "Procedural noise using sparse Gabor convolution", with the complex kernel of Tricard et al. 2019,
// "Procedural phasor noise", which also gives a phase and an intensity.

#include <cmath>

#include "core/wide_sampling.h"
#include "shaders/support/pattern_hash.h"
#include "shaders/support/pattern_inputs.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    choice_setting("gabor_type", R"("2d")", "2d 3d", "How many coordinates it reads"),
    kPatternVector,
    kPatternScale,
    number_input("frequency", "2", "Stripes for each cell"),
    number_input("anisotropy", "1", "1 lines the stripes up, and 0 turns them every way"),
    vector_input("orientation", "",
                 "The way across the stripes: in 2d an angle in radians, and in 3d a direction. It is halfway between "
                 "x and y, unless it is given"),
    node_outputs("value phase intensity"),
});

constexpr int kImpulsesPerCell = 8;

// Angles are in turns.
struct FlatImpulses {
  static constexpr int kCells = 9;
  Float azimuth, isotropy;

  KILN_INLINE static Vec3 step_to(int cell) { return glm::vec3(cell % 3 - 1, cell / 3 - 1, 0); }
  KILN_INLINE static Vec3 center(const Vec3& cell, Float seed) {
    return {Lookup3::unit(cell.x, cell.y, seed), Lookup3::unit(seed, cell.x, cell.y), 0.0F};
  }
  KILN_INLINE static Float random(const Vec3& cell, Float seed) { return Lookup3::unit(cell.x, cell.y, seed); }
  KILN_INLINE Vec3 direction(const Vec3& cell, Float seed) const {
    const Vec2 way = on_circle(fma(fma(random(cell, seed), 0.5F, -0.25F), isotropy, azimuth));
    return {way.x, way.y, 0.0F};
  }
};

struct SolidImpulses {
  static constexpr int kCells = 27;
  Float azimuth, inclination, isotropy;

  KILN_INLINE static Vec3 step_to(int cell) { return glm::vec3(cell % 3 - 1, cell / 3 % 3 - 1, cell / 9 - 1); }
  KILN_INLINE static Vec3 center(const Vec3& cell, Float seed) { return white_noise<4>(coordinates_of(cell, seed)); }
  KILN_INLINE static Float random(const Vec3& cell, Float seed) { return center(cell, seed).x; }
  KILN_INLINE Vec3 direction(const Vec3& cell, Float seed) const {
    const Vec3 turns = center(cell, seed) * 0.5F;
    const Vec2 down = on_circle(fma(turns.x, isotropy, inclination));
    const Vec2 around = on_circle(fma(turns.y, isotropy, azimuth));
    return {down.y * around.x, down.y * around.y, down.x};
  }
};

// The real and imaginary parts of the sum of the kernels, each of which reaches one cell. An impulse has three seeds:
// for its direction, its centre and its sign.
template <class Impulses>
[[gnu::flatten]] std::tuple<Float, Float> phasor(const Impulses& impulses, const Vec3& at, Float frequency) {
  const Vec3 corner(floor(at.x), floor(at.y), floor(at.z));
  const bool any_turned = any(impulses.isotropy != 0.0F);
  const Vec3 common_direction = impulses.direction(corner, 0.0F);
  const Float stripes = max(frequency, 1e-3F);
  Vec2 sum{0.0F, 0.0F};
  for (int neighbor = 0; neighbor < Impulses::kCells; ++neighbor) {
    const Vec3 cell = corner + Impulses::step_to(neighbor);
    const Vec3 inside = at - corner - Impulses::step_to(neighbor);
    for (int impulse = 0; impulse < kImpulsesPerCell; ++impulse) {
      const auto seed = static_cast<float>(3 * impulse);
      const Vec3 way = inside - Impulses::center(cell, seed + 1);
      const Float squared = dot(way, way);
      if (!any(squared < 1.0F)) continue;
      // A Hann window takes the Gaussian smoothly to zero.
      const Float envelope = exp(-kPi * squared) * fma(on_circle(0.5F * squared).x, 0.5F, 0.5F);
      const Float weight = select(Impulses::random(cell, seed + 2) < 0.5F, -envelope, envelope);
      const Vec2 wave = on_circle(stripes * dot(way, any_turned ? impulses.direction(cell, seed) : common_direction));
      sum = {select(squared < 1.0F, fma(wave.x, weight, sum.x), sum.x),
             select(squared < 1.0F, fma(wave.y, weight, sum.y), sum.y)};
    }
  }
  return {sum.x, sum.y};
}

constexpr float kTurn = 2 * kPi;

std::tuple<NumberSocket, NumberSocket> flat_phasor(const Node& node, NumberSocket scatter) {
  return node.apply(
      [](const Vec3& at, Float frequency, Float isotropy, Float angle) {
        return phasor(FlatImpulses{angle / kTurn, isotropy}, {at.x, at.y, 0.0F}, frequency);
      },
      scaled_vector(node), node.number("frequency"), scatter,
      node.parameters().has("orientation") ? node.number("orientation") : node.constant(kPi / 4));
}

std::tuple<NumberSocket, NumberSocket> solid_phasor(const Node& node, NumberSocket scatter) {
  return node.apply(
      [](const Vec3& at, Float frequency, Float isotropy, const Vec3& way) {
        const Float inclination = atan2(sqrt(square(way.x) + square(way.y)), way.z);
        return phasor(SolidImpulses{atan2(way.y, way.x) / kTurn, inclination / kTurn, isotropy}, at, frequency);
      },
      scaled_vector(node), node.number("frequency"), scatter, node.vector("orientation", node.constant({1, 1, 0})));
}

void compile(Node& node) {
  const bool is_flat = node.is("gabor_type", "2d");
  const NumberSocket isotropy =
      node.apply([](Float given) { return 1.0F - saturate(given); }, node.number("anisotropy"));
  const auto [real, imaginary] = is_flat ? flat_phasor(node, isotropy) : solid_phasor(node, isotropy);
  // Six standard deviations, as Blender estimates them from the integral of the kernel's square.
  const float integral = is_flat ? 0.25F : 0.25F / std::numbers::sqrt2_v<float>;
  const float range = 6 * std::sqrt(0.5F * kImpulsesPerCell * integral);
  node.give("value", node.apply([range](Float y) { return fma(y, 0.5F / range, 0.5F); }, imaginary));
  node.give("phase", node.apply([](Float x, Float y) { return atan2(y, x) / kTurn + 0.5F; }, real, imaginary));
  node.give("intensity",
            node.apply([range](Float x, Float y) { return sqrt(fma(x, x, y * y)) / range; }, real, imaginary));
}

}  // namespace

extern constexpr ShaderNodeType gabor_shader_node{{"gabor", "Noise of interleaved stripes", kParameters}, compile};

}  // namespace kiln::KILN_ISA
