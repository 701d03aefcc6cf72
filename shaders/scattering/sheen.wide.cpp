#include <cmath>

#include "core/wide_sampling.h"
#include "shaders/scattering/bsdf.h"
#include "shaders/support/texels.h"

namespace kiln::KILN_ISA {
namespace {

// Below this the paper's fit does not hold.
constexpr float kMinRoughness = 0.07F;
constexpr int kTableSide = 32;
using AlbedoTable = std::array<float, size_t{kTableSide} * kTableSide>;

Float masking(Float cosine, Float alpha) {
  const Float smoothness = square(1.0F - alpha);
  const auto fit = [&](Float x) {
    const Float bend = fma(mix(3.82987F, 3.32435F, smoothness), pow(x, mix(0.19823F, 0.16801F, smoothness)), 1.0F);
    return mix(21.5473F, 25.3245F, smoothness) / bend +
           fma(mix(-1.97760F, -1.27393F, smoothness), x, mix(-4.32054F, -4.85967F, smoothness));
  };
  const Float nearer_edge = fit(min(cosine, 1.0F - cosine));
  return exp(select(cosine < 0.5F, nearer_edge, 2.0F * fit(0.5F) - nearer_edge));
}

// Rows are roughness. Columns are the square root of the view's cosine, since the albedo climbs steeply at grazing.
AlbedoTable integrate_albedo() {
  constexpr int kSteps = 16;
  const auto middle = [](int step, int steps) { return (static_cast<float>(step) + 0.5F) / static_cast<float>(steps); };
  AlbedoTable table{};
  for (int cell = 0; cell < kTableSide * kTableSide; cell += kLanes) {
    const Float cosine = square((Float::lane_index() + (static_cast<float>(cell % kTableSide) + 0.5F)) / kTableSide);
    const Vec3 view(safe_sqrt(1.0F - square(cosine)), 0.0F, cosine);
    Float sum = 0.0F;
    for (int step = 0; step < kSteps * kSteps; ++step) {
      const float root = middle(step / kSteps, kSteps);
      const float height = root * root;
      const float radius = std::sqrt(1 - height * height);
      const Vec2 around = on_circle(middle(step % kSteps, 2 * kSteps));
      const Vec3 light(around.x * radius, around.y * radius, height);
      sum += sheen_reflection(middle(cell / kTableSide, kTableSide), view, light) * (2 * root);
    }
    saturate(sum * (2 * kPi / (kSteps * kSteps))).store(&table[cell]);
  }
  return table;
}

}  // namespace

Float sheen_reflection(Float roughness, const Vec3& view, const Vec3& light) {
  const Float alpha = square(max(roughness, kMinRoughness));
  const Vec3 half = normalize(view + light);
  const Float distribution = (2.0F + 1.0F / alpha) * pow(1.0F - square(half.z), 0.5F / alpha) * (0.5F / kPi);
  return distribution / ((1.0F + masking(view.z, alpha) + masking(saturate(light.z), alpha)) * 4.0F * view.z);
}

Float sheen_albedo(Float roughness, Float view_cosine) {
  static const AlbedoTable table = integrate_albedo();
  return bilinear(neighbours(sqrt(view_cosine), kTableSide, Wrap::kClamp),
                  neighbours(roughness, kTableSide, Wrap::kClamp), kTableSide,
                  [](Int index) { return gather(table.data(), index); });
}

}  // namespace kiln::KILN_ISA
