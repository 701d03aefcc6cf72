#include "shaders/closures/closure_node.h"

#include "shaders/closures/specular.h"
#include "shaders/nodes/support/tangents.h"

namespace kiln::KILN_ISA {
namespace {

// Products of a few such numbers are still finite.
KILN_INLINE Float bounded(Float value) { return select(value > 0.0F, min(value, 1e6F), 0.0F); }

KILN_INLINE Vec3 unit_or(const Vec3& vector, const Vec3& otherwise) {
  const Float size = length(vector);
  return select((size > 1e-15F) & (size < kInfinity), vector / size, otherwise);
}

}  // namespace

ClosureNode::ClosureNode(Node& own) : node(own) {
  // Hair takes no normal, and so has no bumps.
  if (node.parameters().has(kBumpCorrection.name)) {
    if (node.is(kBumpCorrection.name, "none")) correction = BumpCorrection::kNone;
    if (node.is(kBumpCorrection.name, "chiang")) correction = BumpCorrection::kChiang;
  }
  smooth_normal = node.apply_on_surface(
      [](const ShadingPoint& point, const Vec3& given) { return unit_or(given, point.normal); }, node.normal());
  normal = unit_normal(kNormalInput.name);
}

VectorSocket ClosureNode::unit_normal(std::string_view input) const {
  if (!node.parameters().has(input)) return smooth_normal;
  return node.apply([](const Vec3& given, const Vec3& smooth) { return unit_or(given, smooth); }, node.vector(input),
                    smooth_normal);
}

NumberSocket ClosureNode::share(std::string_view input) const {
  return node.apply([](Float value) { return min(bounded(value), 1.0F); }, node.number(input));
}

NumberSocket ClosureNode::amount(std::string_view input) const {
  return node.apply([](Float value) { return bounded(value); }, node.number(input));
}

VectorSocket ClosureNode::color(std::string_view input) const {
  return node.apply([](const Color& value) { return Color(bounded(value.x), bounded(value.y), bounded(value.z)); },
                    node.color(input));
}

VectorSocket ClosureNode::weighted(const VectorSocket& color) const {
  if (node.value_of(node.weight()) == 1.0F) return color;
  return node.apply([](const Color& value, Float weight) { return value * weight; }, color, node.weight());
}

NumberSocket ClosureNode::ior(std::string_view input) const {
  return node.apply([](Float value) { return usable_ior(bounded(value)); }, node.number(input));
}

NumberSocket ClosureNode::alpha(std::string_view input) const {
  return node.apply([](Float roughness) { return square(min(bounded(roughness), 1.0F)); }, node.number(input));
}

FacetDistribution ClosureNode::distribution() const {
  if (node.is("distribution", "ggx")) return FacetDistribution::kGgx;
  if (node.is("distribution", "beckmann")) return FacetDistribution::kBeckmann;
  return node.is("distribution", "multi_ggx") ? FacetDistribution::kMultiscatterGgx
                                              : FacetDistribution::kAshikhminShirley;
}

VectorSocket ClosureNode::tangent(std::string_view rotation) const {
  const VectorSocket given =
      node.parameters().has(kTangentInput.name) ? node.vector(kTangentInput.name) : surface_tangent(node);
  const NumberSocket turns = node.number(rotation);
  if (node.value_of(turns) == 0.0F) return given;
  return node.apply(
      [](const Vec3& along, const Vec3& axis, Float by) {
        const Vec2 turned = on_circle(by);
        return fma(along, turned.x, cross(axis, along) * turned.y);
      },
      given, normal, turns);
}

ClosureNode::Anisotropy ClosureNode::anisotropy(NumberSocket alpha, std::string_view amount,
                                                std::string_view rotation) const {
  const NumberSocket strength = share(amount);
  if (node.value_of(strength) == 0.0F) return {alpha, alpha, {}};
  const auto [along, across] = node.apply(
      [](Float mean, Float stretch) {
        const Float aspect = sqrt(fma(stretch, -0.9F, 1.0F));
        return std::tuple(min(mean / aspect, 1.0F), mean * aspect);
      },
      alpha, strength);
  return {along, across, tangent(rotation)};
}

ClosureNode::Film ClosureNode::film() const {
  const NumberSocket thickness = amount(kFilmThickness.name);
  return {thickness, node.value_of(thickness) == 0.0F ? node.constant(1) : ior(kFilmIor.name)};
}

}  // namespace kiln::KILN_ISA
