#pragma once

#include <glm/mat3x3.hpp>
#include <glm/vec2.hpp>
#include <optional>
#include <span>
#include <string_view>

namespace kiln {

// In linear light: the reflectance of a photographer's grey card.
inline constexpr float kMiddleGrey = 0.18F;

// The CIE xy chromaticities that define a linear RGB colour space.
struct Primaries {
  glm::dvec2 red, green, blue, white;

  // False if they are not finite, or span no gamut.
  bool is_valid() const;
  // Whether they are the same, but for the rounding that files give them.
  bool is_near(const Primaries& other) const;
};

inline constexpr glm::dvec2 kD65{0.3127, 0.3290};
inline constexpr glm::dvec2 kAcesWhite{0.32168, 0.33767};

// Kiln renders in these, which are also sRGB's.
inline constexpr Primaries kRec709{{0.64, 0.33}, {0.30, 0.60}, {0.15, 0.06}, kD65};
inline constexpr Primaries kRec2020{{0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}, kD65};
inline constexpr Primaries kDisplayP3{{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}, kD65};
inline constexpr Primaries kAdobeRgb{{0.64, 0.33}, {0.21, 0.71}, {0.15, 0.06}, kD65};
inline constexpr Primaries kAcesAp0{{0.7347, 0.2653}, {0, 1}, {0.0001, -0.0770}, kAcesWhite};
inline constexpr Primaries kAcesAp1{{0.713, 0.293}, {0.165, 0.830}, {0.128, 0.044}, kAcesWhite};
inline constexpr Primaries kCieXyz{{1, 0}, {0, 1}, {0, 0}, {1.0 / 3, 1.0 / 3}};

// White stays white, by Bradford's adaptation. CIE XYZ has no white of its own, and is not adapted.
glm::dmat3 to_rec709(const Primaries& primaries);

struct NamedPrimaries {
  const char* name;
  Primaries primaries;
};

// What OpenColorIO configurations and EXR files call the usual linear spaces, with the names of Rec. 709 first.
std::span<const NamedPrimaries> linear_space_names();
// In any letter case.
std::optional<Primaries> linear_space_named(std::string_view name);

}  // namespace kiln
