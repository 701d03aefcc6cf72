#pragma once

// What the shader nodes that scatter light have in common.

#include "shaders/closures/closure.h"
#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {

// Each such node declares this, and kNormalInput.
inline constexpr Parameter kBumpCorrection{
    .name = "bump_correction",
    .type = Type::kChoice,
    .fallback = R"("conty")",
    .choices = "none chiang conty",
    .help = "How the black edges of strong bumps are softened. Blender used chiang before 4.5"};

inline constexpr Parameter kScatteredColor = color_input("color", "0.8", "The share of the light that is scattered");
inline constexpr Parameter kTangentInput =
    vector_input("tangent", "", "The direction of the anisotropy. By default it circles the object's z axis");
inline constexpr Parameter kFilmThickness =
    number_input("thin_film_thickness", "0", "In nanometres. From about 100 to 1000 gives the colours of soap or oil");
inline constexpr Parameter kFilmIor = number_input("thin_film_ior", "1.33", "The thin film's index of refraction");
inline constexpr Parameter kDiffuseBounces{
    .name = "diffuse_multiscatter",
    .type = Type::kBoolean,
    .fallback = "true",
    .help = "Whether a rough matt surface keeps its brightness. Before Blender 4.3 it did not"};

constexpr Parameter distribution_choice(std::string_view fallback, std::string_view choices) {
  return {.name = "distribution",
          .type = Type::kChoice,
          .fallback = fallback,
          .choices = choices,
          .help = "The shape of the roughness. Only multi_ggx stays as bright when it is rough"};
}

enum class FacetDistribution : uint8_t;

// The inputs are kept within the range that closures can take.
class ClosureNode {
 public:
  explicit ClosureNode(Node& own);

  // `formula` takes a ClosureSite, and then its inputs.
  template <class Formula, class... Sockets>
  void scatter(Formula formula, const Sockets&... inputs) const {
    node.scatter([formula, bumps = correction](
                     Closures& closures, const ShadingPoint& point, const Vec3& own, const Vec3& smooth,
                     const auto&... values) { formula(ClosureSite{closures, point, own, smooth, bumps}, values...); },
                 normal, smooth_normal, inputs...);
  }

  // From 0 to 1.
  NumberSocket share(std::string_view input) const;
  // Not negative.
  NumberSocket amount(std::string_view input) const;
  VectorSocket color(std::string_view input) const;
  VectorSocket weighted(const VectorSocket& color) const;
  NumberSocket ior(std::string_view input) const;
  VectorSocket unit_normal(std::string_view input) const;
  // The square of a roughness.
  NumberSocket alpha(std::string_view input) const;
  FacetDistribution distribution() const;

  // The tangent, turned about the normal by the given input.
  VectorSocket tangent(std::string_view rotation) const;
  struct Anisotropy {
    NumberSocket alpha_x, alpha_y;
    VectorSocket tangent;
  };
  // As in Burley 2012, "Physically based shading at Disney".
  Anisotropy anisotropy(NumberSocket alpha, std::string_view amount, std::string_view rotation) const;

  struct Film {
    NumberSocket thickness, ior;
  };
  Film film() const;

  Node& node;
  BumpCorrection correction = BumpCorrection::kConty;
  VectorSocket smooth_normal, normal;
};

}  // namespace kiln::KILN_ISA
