#include "tests/render/vdb_writer.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <glm/gtc/packing.hpp>

#include "scene/grid_blob.h"

namespace kiln {
namespace {

template <class... Plain>
std::string bytes_of(const Plain&... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
}

std::string counted(const std::string& text) { return bytes_of(static_cast<uint32_t>(text.size())) + text; }

std::string note(const std::string& name, const std::string& type, const std::string& value) {
  return counted(name) + counted(type) + counted(value);
}

std::string values_of(const WrittenGrid& grid, const std::vector<glm::vec3>& values) {
  std::string bytes = "\6";  // Every value follows, active or not.
  for (const glm::vec3& value : values) {
    for (int channel = 0; channel < grid.channels; ++channel)
      bytes += grid.is_half ? bytes_of(glm::packHalf1x16(value[channel])) : bytes_of(value[channel]);
  }
  return bytes;
}

// The root has one child, whose first child holds all the leaves.
std::string tree_of(const WrittenGrid& grid) {
  const glm::vec3 background(grid.background);
  std::bitset<4096> children;
  std::bitset<4096> active_tiles;
  std::vector<glm::vec3> tiles(children.size(), background);
  const std::string all_active = bytes_of(~std::bitset<512>());
  std::string masks;
  std::string buffers;
  for_each_place(glm::ivec3(0), glm::ivec3(grid.side / 8 - 1), [&](const glm::ivec3& leaf) {
    std::vector<glm::vec3> values;
    for_each_place(leaf * 8, leaf * 8 + 7, [&](const glm::ivec3& voxel) { values.push_back(grid.value(voxel)); });
    const size_t index = table_index(leaf, glm::ivec3(16));
    if (grid.has_tiles && std::ranges::count(values, values[0]) == std::ssize(values)) {
      tiles[index] = values[0];
      active_tiles[index] = grid.background == 0;
      return;
    }
    children[index] = true;
    masks += all_active;
    buffers += all_active + values_of(grid, values);
  });
  const std::string root =
      bytes_of(1) + bytes_of(background).substr(0, sizeof(float) * grid.channels) + bytes_of(0, 1, glm::ivec3(0));
  const std::string upper =
      bytes_of(std::bitset<32768>(1), std::bitset<32768>()) + values_of(grid, std::vector(32768, background));
  return root + upper + bytes_of(children, active_tiles) + values_of(grid, tiles) + masks + buffers;
}

}  // namespace

std::string vdb_file(const std::vector<WrittenGrid>& grids) {
  std::string file = bytes_of(int64_t{0x56444220}, 224, 10, 0, true) + "00000000-0000-4000-8000-000000000000" +
                     bytes_of(0, static_cast<int32_t>(grids.size()));
  for (const WrittenGrid& grid : grids) {
    const std::string type = grid.channels == 3 ? "Tree_vec3s_5_4_3" : "Tree_float_5_4_3";
    file += counted(grid.name) + counted(grid.is_half ? type + "_HalfFloat" : type) + counted("");
    const std::string body = bytes_of(0, 3) + note("class", "string", grid.background != 0 ? "level set" : "unknown") +
                             note("file_mem_bytes", "int64", bytes_of(grid.claimed_bytes)) +
                             note("is_saved_as_half_float", "bool", bytes_of(grid.is_half)) + counted("AffineMap") +
                             bytes_of(grid.transform) + tree_of(grid);
    const int64_t start = std::ssize(file) + 3 * int64_t{sizeof(int64_t)};
    file += bytes_of(start, start, start + std::ssize(body)) + body;
  }
  return file;
}

}  // namespace kiln
