#pragma once

#include "shaders/graph/program.h"
#include "shaders/scattering/phase.h"
#include "shaders/texture.h"

namespace kiln::KILN_ISA {

// What a medium does to light, for each metre.
struct VolumeCoefficients {
  Color extinction{0.0F};  // absorption and scattering together
  Color scattering{0.0F};
  Color emission{0.0F};
};

// The compiled "volume" input of a graph.
class VolumeShader {
 public:
  // Throws InputError.
  VolumeShader(const Value& graph, const FindBitmap& find_bitmap);
  static VolumeShader absorbing(const glm::vec3& extinction);

  bool is_empty() const { return !dims_ && !emits_; }
  bool dims() const { return dims_; }
  bool scatters() const { return !kinds_.empty(); }
  bool emits() const { return emits_; }
  // Zero unless it is to be ray-marched.
  float step_rate() const { return step_rate_; }
  // It says what the coefficients depend on.
  const Program& program() const { return coefficients_; }

  // None is negative or infinite. With `only_extinction`, the others are left zero.
  VolumeCoefficients coefficients(const ShadingPoint& point, bool only_extinction) const;
  // Adds its lobes.
  void read_phase(const ShadingPoint& point, Phase& phase) const;

 private:
  Program coefficients_, extinction_, phase_;
  std::array<VectorSocket, 3> coefficient_sockets_;
  std::vector<VectorSocket> phase_sockets_;  // of each lobe: its two numbers, and its scattering
  std::vector<PhaseKind> kinds_;
  float step_rate_;
  bool dims_, emits_;
};

}  // namespace kiln::KILN_ISA
