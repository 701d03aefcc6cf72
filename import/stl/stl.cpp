#include <cstring>
#include <utility>

#include "core/error.h"
#include "core/suggest.h"
#include "import/files.h"
#include "import/model/import_model.h"
#include "import/model/line_reader.h"
#include "import/model/mesh_builder.h"

namespace kiln {
namespace {

constexpr size_t kCommentBytes = 80;
constexpr size_t kHeaderBytes = kCommentBytes + sizeof(uint32_t);
// A normal, three corners and two spare bytes.
constexpr size_t kFacetBytes = 50;

uint32_t count_in(std::string_view content) {
  uint32_t count = 0;
  content.substr(std::min(kCommentBytes, content.size())).copy(reinterpret_cast<char*>(&count), sizeof count);
  return count;
}

// A binary file's comment may hold anything, even "solid" or a byte-order mark. But text has no zero byte unless it is
// UTF-16, and a binary file has some among its first facets, or in its count.
bool is_binary(std::string_view content) {
  if (content.size() == kHeaderBytes + count_in(content) * kFacetBytes) return true;
  return !is_utf16(content) && without_padding(content).substr(0, 1024).find('\0') != std::string_view::npos;
}

MeshPart read_binary(const ModelSource& source, std::string_view content) {
  if (content.size() < kHeaderBytes) throw InputError("{}: the file is cut short", shown(source.file));
  const uint32_t count = count_in(content);
  const size_t present = (content.size() - kHeaderBytes) / kFacetBytes;
  if (present < count) {
    throw InputError("{}: the file is cut short: it has {} of its {} triangles", shown(source.file), present, count);
  }
  if (present > count && count > 0) {
    source.log.warn(source.file, fmt::format("it has room for {} triangles, but declares only {}", present, count));
  }
  // Programs that write as they go leave the count at zero.
  MeshPart part;
  part.mesh.triangles.resize(count == 0 ? present : count);
  part.mesh.positions.resize(3 * part.mesh.triangles.size());
  for (size_t i = 0; i < part.mesh.triangles.size(); ++i) {
    std::memcpy(&part.mesh.positions[3 * i], &content[kHeaderBytes + i * kFacetBytes + sizeof(glm::vec3)],
                3 * sizeof(glm::vec3));
    part.mesh.triangles[i] = glm::uvec3(3 * i) + glm::uvec3(0, 1, 2);
  }
  return part;
}

MeshPart read_text(const std::filesystem::path& file, std::string_view content) {
  const std::string name = shown(file);
  LineReader lines(file, content);
  MeshBuilder builder;
  std::vector<MeshBuilder::Corner> corners;
  bool is_open = false;
  while (lines.next_line()) {
    std::string keyword = lower_case(lines.word());
    // Some programs part "end loop" in two, and others join "solid" to its name.
    if (keyword == "end") keyword += lower_case(lines.word());
    if (!corners.empty() && keyword != "vertex" && keyword != "endloop") lines.fail(R"(a facet has no "endloop")");
    if (keyword.starts_with("solid") || keyword.starts_with("endsolid") || keyword == "end") {
      is_open = keyword.starts_with("solid");
    } else if (!is_open) {
      lines.fail(fmt::format(R"(expected "solid", but found {})", in_quotes(keyword)));
    } else if (keyword == "vertex") {
      corners.push_back({.position = builder.add_position(lines.vector())});
      lines.expect_end();
    } else if (keyword == "endloop") {
      if (corners.size() < 3) lines.fail("a facet needs three vertices");
      reading(name, [&] { builder.add_polygon(0, std::exchange(corners, {})); });
    } else if (keyword != "facet" && !keyword.starts_with("outer") && keyword != "endfacet" && keyword != "color") {
      lines.fail(fmt::format("{} is not an STL statement", in_quotes(keyword)));
    }
  }
  if (is_open) lines.fail(R"(the file is cut short: it has no "endsolid")");
  std::vector<MeshPart> parts = std::move(builder).take_parts();
  return parts.empty() ? MeshPart() : std::move(parts[0]);
}

MeshPart read_part(const ModelSource& source) {
  std::string content = source.log.read(source.file);
  if (is_binary(content)) return read_binary(source, content);
  return read_text(source.file, reading(shown(source.file), [&] { return as_utf8(std::move(content)); }));
}

}  // namespace

Model import_stl(const ModelSource& source) {
  std::vector<MeshPart> parts;
  parts.push_back(read_part(source));
  const ModelMaterial material = plain_material("", parts[0]);
  return rigid_model(std::move(parts), {material});
}

}  // namespace kiln
