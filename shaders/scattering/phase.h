#pragma once

#include "core/wide_vector.h"

namespace kiln::KILN_ISA {

// Each takes two numbers.
enum class PhaseKind : uint8_t {
  // Anisotropy and alpha. It is Henyey-Greenstein where alpha is 0, and Rayleigh at (0, 1): Draine 2003, "Scattering by
  // interstellar dust grains".
  kDraine,
  // The particles' index of refraction, and the share of light that they scatter backwards: Fournier and Forand 1994,
  // "Analytic phase function for ocean water".
  kFournierForand,
};

// How a medium spreads the light that it scatters. Cosines are of the angle through which the light turns.
class Phase {
 public:
  static constexpr int kMostLobes = 8;

  // `scattering` matters only against that of the other lobes.
  void add(PhaseKind kind, Float first, Float second, const Color& scattering);

  struct Scatter {
    Color value;
    Float density;  // of sample(), for each steradian
  };
  Scatter evaluate(Float cosine) const;
  // Returns a cosine.
  Float sample(Float random) const;

 private:
  struct Lobe {
    PhaseKind kind;
    Float first, second;
    Color scattering;
  };

  std::array<Lobe, kMostLobes> lobes_;
  int count_ = 0;
  Color total_{0.0F};
};

}  // namespace kiln::KILN_ISA
