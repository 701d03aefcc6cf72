// Strands and spheres, as blender/kiln/strands.py writes them.

#include <tbb/parallel_for.h>

#include <algorithm>

#include "import/blend/exported_mesh.h"
#include "import/model/repair.h"
#include "scene/scene_blob.h"
#include "scene/stored.h"

namespace kiln {
namespace {

// MeshKind, from its second on.
enum class RoundKind : uint8_t {};
constexpr auto stored_names(RoundKind) {
  return std::to_array<std::string_view>({"ribbons", "thick", "linear", "spheres"});
}

enum class RoundDomain : uint8_t { kPoint, kCurve };
constexpr auto stored_names(RoundDomain) { return std::to_array<std::string_view>({"point", "curve"}); }

struct StoredStrands {
  RoundKind kind{};
  uint32_t ribbon_steps = 1;
  ArrayPlace positions, radii, strand_ends;
  std::vector<ExportedLayer<RoundDomain>> layers;

  static void fields(auto& self, auto& io) {
    io.required("kind", self.kind);
    io.optional("ribbon_steps", self.ribbon_steps);
    io.required("positions", self.positions);
    io.required("radii", self.radii);
    io.optional("strand_ends", self.strand_ends);
    io.optional("layers", self.layers);
  }
};

}  // namespace

size_t read_exported_strands(const Value& description, std::string_view bytes, MeshPart& part) {
  const auto stored = from_stored<StoredStrands>(description);
  Mesh& mesh = part.mesh;
  mesh.kind = static_cast<MeshKind>(static_cast<int>(stored.kind) + 1);
  mesh.ribbon_steps = std::clamp<uint32_t>(stored.ribbon_steps, 1, kMostRibbonSteps);
  mesh.positions = stored.positions.copy_in<glm::vec3>(bytes);
  mesh.radii = stored.radii.copy_in<float>(bytes);
  if (mesh.has_strands()) mesh.strand_ends = stored.strand_ends.copy_in<uint32_t>(bytes);
  const size_t in_strands = mesh.strand_ends.empty() ? 0 : mesh.strand_ends.back();
  if (mesh.radii.size() != mesh.positions.size() || !std::ranges::is_sorted(mesh.strand_ends) ||
      (mesh.has_strands() && in_strands != mesh.positions.size()))
    throw InputError("its strands, points and radii do not agree");

  for (const ExportedLayer<RoundDomain>& layer : stored.layers) {
    const bool of_strands = layer.domain == RoundDomain::kCurve;
    std::vector<glm::vec4> values(of_strands ? mesh.strand_ends.size() : mesh.positions.size());
    const float* given = layer.values_in(bytes, values.size());
    tbb::parallel_for(size_t{0}, values.size(),
                      [&](size_t i) { values[i] = as_rgba(given + i * layer.width, layer.width); });
    layer.expect_name();
    (of_strands ? mesh.strand_attributes : mesh.attributes).push_back({layer.name, std::move(values)});
  }
  return repair_in_place(part);
}

}  // namespace kiln
