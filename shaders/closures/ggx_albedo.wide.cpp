#include "shaders/closures/ggx_albedo.h"

#include <algorithm>
#include <cmath>

#include "core/wide_records.h"
#include "shaders/scattering/microfacets.h"

namespace kiln::KILN_ISA {
namespace {

// A place between two of an axis's evenly spaced nodes.
struct Between {
  Int first;
  Float onward;

  // Clamped as integers too, so that not even NaN reads outside a table.
  KILN_INLINE Between(Float share, int nodes) {
    const Float position = saturate(share) * static_cast<float>(nodes - 1);
    first = clamp(to_int(position), 0, nodes - 2);
    onward = position - to_float(first);
  }
};

// Each cell holds its four corners, since one record costs less to gather than one number.
KILN_INLINE Float blend_cell(const glm::vec4* cells, Int index, Float across, Float down) {
  const Quad corners = gather_records(cells, index);
  return mix(mix(corners.xyz.x, corners.xyz.y, across), mix(corners.xyz.z, corners.w, across), down);
}

// What one sampled facet contributes.
using Integrand = Float (*)(int layer, float alpha, const Vec3& view, const Vec2& disc);

// Over half the disc, as the view lies in the plane y = 0. The points of a Fibonacci lattice are crowded towards the
// rim, where the steep facets are.
Float integrate(Integrand integrand, int layer, float roughness, Float cosine) {
  constexpr int kPoints = 144;
  constexpr int kStride = 89;
  const Vec3 view(safe_sqrt(1.0F - square(cosine)), 0.0F, cosine);
  Float sum = 0.0F;
  for (int i = 0; i < kPoints; ++i) {
    const float inward = (static_cast<float>(i) + 0.5F) / kPoints;
    const float radius = std::sqrt(1 - inward * inward);
    const Vec2 rim = on_circle((static_cast<float>(i * kStride % kPoints) + 0.5F) / (2 * kPoints));
    sum += integrand(layer, roughness * roughness, view, {rim.x * radius, rim.y * radius}) * (2 * inward);
  }
  return sum / kPoints;
}

// Layers of Side x Side nodes, with a row for each roughness and a column for each cosine.
template <int Side, int LayerCount>
class AlbedoTable {
 public:
  explicit AlbedoTable(Integrand integrand) {
    constexpr float kStep = 1.0F / (Side - 1);
    for (int layer = 0; layer < LayerCount; ++layer) {
      std::array<float, Side> row{};
      float mean = 0;
      for (int y = 0; y < Side; ++y) {
        const std::array<float, Side> above = row;
        for (int x = 0; x < Side; x += kLanes) {
          const Float cosine = max((Float::lane_index() + static_cast<float>(x)) * kStep, 2e-3F);
          saturate(integrate(integrand, layer, static_cast<float>(y) * kStep, cosine)).store(&row[x]);
        }
        const float mean_above = std::exchange(mean, -row.back() * kStep);
        for (int x = 0; x < Side; ++x) mean += 2 * static_cast<float>(x) * kStep * row[x] * kStep;
        if (y == 0) continue;
        const int line = layer * Side + y - 1;
        for (int x = 0; x + 1 < Side; ++x) cells_[line * Side + x] = {above[x], above[x + 1], row[x], row[x + 1]};
        means_[line] = {mean_above, mean, mean_above, mean};
        if (layer > 0) means_[line - Side] = {means_[line - Side].x, means_[line - Side].y, mean_above, mean};
      }
    }
  }

  KILN_INLINE Float seen(const Between& row, const Between& column, Int layer) const {
    return blend_cell(cells_.data(), (layer * Side + row.first) * Side + column.first, column.onward, row.onward);
  }
  KILN_INLINE Float seen(const Between& row, const Between& column, const Between& layer) const {
    return mix(seen(row, column, layer.first), seen(row, column, layer.first + 1), layer.onward);
  }
  KILN_INLINE Float mean(const Between& row, Int layer, Float onward) const {
    return blend_cell(means_.data(), layer * Side + row.first, row.onward, onward);
  }

 private:
  std::array<glm::vec4, size_t{LayerCount} * Side * Side> cells_{};
  std::array<glm::vec4, size_t{LayerCount} * Side> means_{};  // across rows, and down layers
};

// The axes are those of Cycles, so that the two renderers interpolate alike at grazing views.
constexpr int kFineSide = 32;
constexpr int kSide = 16;

KILN_INLINE Between layer_of(Float ior) { return {sqrt(abs(ior - 1.0F) / (ior + 1.0F)), kSide}; }

float ior_of(int layer) {
  const float root = std::clamp(static_cast<float>(layer) / (kSide - 1), 0.02F, 0.99F);
  return (1 + root * root) / (1 - root * root);
}

KILN_INLINE Float unmasked(const Microfacets& facets, const Vec3& facet, const Vec3& light, Mask valid) {
  const auto [value, density] = facets.reflection(facet, light);
  return select(valid, value / density, 0.0F);
}

Float mirror_integrand(int /*layer*/, float alpha, const Vec3& view, const Vec2& disc) {
  const Microfacets facets(alpha, alpha, view, Mask::every(true));
  const Vec3 facet = facets.sample(disc);
  const Vec3 light = reflect(view, facet);
  return unmasked(facets, facet, light, light.z > 0.0F);
}

// The later half of the layers are for light that leaves the glass.
Float glass_integrand(int layer, float alpha, const Vec3& view, const Vec2& disc) {
  const float ior = layer < kSide ? ior_of(layer) : 1 / ior_of(layer - kSide);
  const Microfacets facets(alpha, alpha, view, Mask::every(false));
  const Vec3 facet = facets.sample(disc);
  const Vec3 reflected = reflect(view, facet);
  const Vec3 refracted = refract(view, facet, ior);
  return mix(unmasked(facets, facet, refracted, refracted.z < 0.0F),
             unmasked(facets, facet, reflected, reflected.z > 0.0F), dielectric_reflectance(dot(view, facet), ior));
}

Float rise_integrand(int layer, float alpha, const Vec3& view, const Vec2& disc) {
  const Vec3 facet = Microfacets(alpha, alpha, view, Mask::every(false)).sample(disc);
  return select(reflect(view, facet).z > 0.0F, FresnelRise(ior_of(layer)).at(dot(view, facet)), 0.0F);
}

}  // namespace

GgxAlbedo mirror_albedo(Float roughness, Float cosine) {
  static const AlbedoTable<kFineSide, 1> table(mirror_integrand);
  const Between row(roughness, kFineSide);
  return {table.seen(row, {cosine, kFineSide}, 0), table.mean(row, 0, 0.0F)};
}

GgxAlbedo glass_albedo(Float roughness, Float cosine, Float relative_ior) {
  static const AlbedoTable<kSide, 2 * kSide> table(glass_integrand);
  const Between row(roughness, kSide);
  Between layer = layer_of(relative_ior);
  layer.first += select(relative_ior < 1.0F, Int(kSide), 0);
  return {table.seen(row, {cosine, kSide}, layer), table.mean(row, layer.first, layer.onward)};
}

Float mean_fresnel_rise(Float roughness, Float cosine, Float ior) {
  static const AlbedoTable<kSide, kSide> table(rise_integrand);
  return table.seen({roughness, kSide}, {cosine, kSide}, layer_of(ior));
}

}  // namespace kiln::KILN_ISA
