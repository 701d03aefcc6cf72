#include "scene/grid_blob.h"

#include <algorithm>
#include <array>
#include <glm/glm.hpp>

#include "core/error.h"
#include "core/reserve_bytes.h"
#include "scene/finite.h"

namespace kiln {
namespace {

constexpr std::array kSignature{'K', 'G', 'R', '1'};

struct Header {
  std::array<char, 4> signature{};
  glm::mat4x3 to_voxels{};
  glm::ivec3 size{};
  int32_t channels = 0;
  uint32_t node_entries = 0, bricks = 0, levels = 0;
};

void expect(bool holds) {
  if (!holds) throw Error("a voxel grid is damaged, or from a newer Kiln");
}

template <class Element>
std::span<const Element> take(std::string_view& bytes, size_t count) {
  expect(count <= bytes.size() / sizeof(Element));
  const std::span taken(reinterpret_cast<const Element*>(bytes.data()), count);
  bytes.remove_prefix(taken.size_bytes());
  return taken;
}

bool all_below(std::span<const int32_t> indices, size_t count) {
  return std::ranges::all_of(indices, [&](int32_t index) { return static_cast<uint32_t>(index) < count; });
}

}  // namespace

std::string encode_grid(const GridTables& tables) {
  const Header header{kSignature,
                      tables.to_voxels,
                      tables.size,
                      tables.channels,
                      static_cast<uint32_t>(tables.nodes.size()),
                      static_cast<uint32_t>(tables.bricks.size()),
                      static_cast<uint32_t>(tables.levels.size())};
  const auto join = [](auto... parts) {
    std::string blob = reserve_bytes((parts.size_bytes() + ...));
    (blob.append(reinterpret_cast<const char*>(parts.data()), parts.size_bytes()), ...);
    return blob;
  };
  return join(std::span(&header, 1), tables.places, tables.nodes, tables.bricks, tables.levels);
}

GridTables decode_grid(const std::string& blob) {
  std::string_view rest = blob;
  const Header header = take<Header>(rest, 1)[0];
  expect(header.signature == kSignature && (header.channels == 1 || header.channels == 3) &&
         all_finite(header.to_voxels) && std::isnormal(glm::determinant(glm::dmat3(glm::mat3(header.to_voxels)))) &&
         header.size == glm::clamp(header.size, 1, GridTables::kLongestSide));
  const size_t places = table_index(header.size - 1, header.size) + 1;
  expect(places <= GridTables::kMostPlaces && header.node_entries <= GridTables::kMostNodes * kBricksInNode &&
         header.levels < 1U << 30);
  const GridTables tables{header.to_voxels,
                          header.size,
                          header.channels,
                          take<int32_t>(rest, places),
                          take<int32_t>(rest, header.node_entries),
                          take<GridBrick>(rest, header.bricks),
                          take<uint16_t>(rest, header.levels)};
  expect(rest.empty() && all_below(tables.places, tables.nodes.size() / kBricksInNode) &&
         all_below(tables.nodes, tables.bricks.size() / tables.channels));
  for (const GridBrick& brick : tables.bricks) {
    expect(brick.first_level >= 0 && brick.first_level <= std::ssize(tables.levels) - kStoredVoxels &&
           std::abs(brick.least) <= GridTables::kLargestValue && brick.step >= 0 &&
           brick.step <= GridTables::kLargestValue && brick.most >= brick.least && std::isfinite(brick.most));
  }
  return tables;
}

}  // namespace kiln
