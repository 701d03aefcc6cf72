// Cem Yuksel's HAIR format: http://www.cemyuksel.com/research/hairmodels/

#include <array>

#include "core/error.h"
#include "core/read_file.h"
#include "import/files.h"
#include "import/model/import_model.h"
#include "import/model/round_parts.h"
#include "scene/finite.h"

namespace kiln {
namespace {

// The arrays that follow the header, in this order.
enum HairArray : uint8_t { kSegments = 1, kPoints = 2, kThicknesses = 4, kTransparencies = 8, kColors = 16 };

// Its values serve where there is no array.
struct HairHeader {
  std::array<char, 4> format;
  uint32_t strands, points, arrays;
  uint32_t segments;
  float thickness, transparency;
  glm::vec3 color;
  std::array<char, 88> notes;
};
static_assert(sizeof(HairHeader) == 128);

template <class Element>
std::vector<Element> take(std::string_view& bytes, size_t count) {
  if (count > bytes.size() / sizeof(Element)) throw InputError("it has been cut short");
  std::vector<Element> values(count);
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(values.data()), count * sizeof(Element)));
  return values;
}

Mesh read_strands(std::string_view bytes) {
  if (!bytes.starts_with("HAIR")) throw InputError("it does not start as a HAIR file does");
  const HairHeader header = take<HairHeader>(bytes, 1)[0];
  const auto has = [&](HairArray array) { return (header.arrays & array) != 0; };
  if (!has(kPoints) || header.points == 0) throw InputError("it has no points");
  const std::vector<uint16_t> segments = take<uint16_t>(bytes, has(kSegments) ? header.strands : 0);
  Mesh mesh{.positions = take<glm::vec3>(bytes, header.points), .kind = MeshKind::kRibbons, .ribbon_steps = 2};
  uint64_t end = 0;
  for (uint32_t strand = 0; strand < header.strands && end <= header.points; ++strand) {
    end += uint64_t{segments.empty() ? header.segments : segments[strand]} + 1;
    mesh.strand_ends.push_back(static_cast<uint32_t>(end));
  }
  if (end != header.points) throw InputError("its strands do not add up to its {} points", header.points);

  mesh.radii = has(kThicknesses) ? take<float>(bytes, header.points) : std::vector(header.points, header.thickness);
  for (float& radius : mesh.radii) radius /= 2;
  // That stands in for the light that a hair shader passes.
  if (has(kTransparencies)) take<float>(bytes, header.points);
  for (const glm::vec3& color : take<glm::vec3>(bytes, has(kColors) ? header.points : 0))
    mesh.colors.emplace_back(color, 1);
  if (mesh.colors.empty()) {
    const glm::vec3 color = all_finite(header.color) ? glm::clamp(header.color, 0.0F, 1.0F) : glm::vec3(0);
    mesh.strand_attributes.push_back({std::string(kColorAttribute), std::vector(header.strands, glm::vec4(color, 1))});
  }
  return mesh;
}

}  // namespace

Model import_hair(const ModelSource& source) {
  const std::string bytes = source.log.read(source.file);
  std::vector<MeshPart> parts(1);
  parts[0].mesh = reading(shown(source.file), [&] { return read_strands(bytes); });
  const Value material = hair_material(/*has_colors=*/true);
  return rigid_model(std::move(parts), {{.settings = material}});
}

}  // namespace kiln
