#include "shaders/graph/volume_shader.h"

#include "core/check.h"
#include "core/error.h"
#include "shaders/families.h"
#include "shaders/graph/compiler.h"

namespace kiln::KILN_ISA {
namespace {

// What is not a number becomes zero.
KILN_INLINE Color bounded(const Color& color) {
  const auto one = [](Float part) { return select(part > 0.0F, min(part, 1e12F), 0.0F); };
  return {one(color.x), one(color.y), one(color.z)};
}

}  // namespace

VolumeShader::VolumeShader(const Value& graph, const FindBitmap& find_bitmap)
    : step_rate_(graph.has("volume_step_rate") ? graph["volume_step_rate"].number() : 0) {
  GraphCompiler compiler(graph, find_bitmap);
  const Node root = compiler.root();
  const GraphCompiler::Shader shader = compiler.shader("volume");
  if (shader.phase_lobes.size() > Phase::kMostLobes) {
    throw InputError("a volume scatters light in over {} ways at once", Phase::kMostLobes);
  }
  coefficient_sockets_ = {shader.extinction, shader.scattering, shader.emission};
  coefficients_ = compiler.program_for(coefficient_sockets_);
  extinction_ = compiler.program(shader.extinction);
  for (const GraphCompiler::PhaseLobe& lobe : shader.phase_lobes) {
    kinds_.push_back(lobe.kind);
    phase_sockets_.push_back({lobe.first, lobe.second, {}});
    // A lone lobe needs no weight, which would cost as much as the density.
    phase_sockets_.push_back(shader.phase_lobes.size() > 1 ? lobe.scattering : root.constant(glm::vec3(1)));
  }
  phase_ = compiler.program_for(phase_sockets_);
  dims_ = root.value_of(shader.extinction) != glm::vec3(0);
  emits_ = root.value_of(shader.emission) != glm::vec3(0);
}

VolumeShader VolumeShader::absorbing(const glm::vec3& extinction) {
  const Value volume = Value::object(
      {{"type", "volume_coefficients"}, {"absorption_coefficients", extinction}, {"scatter_coefficients", 0}});
  return {check_variant(material_family, Value::object({{"type", "graph"}, {"volume", volume}})), {}};
}

VolumeCoefficients VolumeShader::coefficients(const ShadingPoint& point, bool only_extinction) const {
  if (only_extinction) return {bounded(extinction_.run(point)[0])};
  std::array<Vec3, 3> values;
  coefficients_.run(point, coefficient_sockets_, values.data());
  return {bounded(values[0]), bounded(values[1]), bounded(values[2])};
}

void VolumeShader::read_phase(const ShadingPoint& point, Phase& phase) const {
  std::array<Vec3, 2 * Phase::kMostLobes> values;
  phase_.run(point, phase_sockets_, values.data());
  for (size_t i = 0; i < kinds_.size(); ++i) {
    phase.add(kinds_[i], values[2 * i].x, values[2 * i].y, bounded(values[2 * i + 1]));
  }
}

}  // namespace kiln::KILN_ISA
