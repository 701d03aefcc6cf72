#include <meshoptimizer.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <bit>
#include <numbers>
#include <numeric>

#include "import/blend/exported_mesh.h"

namespace kiln {
namespace {

glm::vec3 unit_or_zero(const glm::vec3& vector) {
  return glm::dot(vector, vector) > 0 ? glm::normalize(vector) : glm::vec3(0);
}

// Bob Jenkins' lookup3 of one word, with the seed that Cycles uses.
uint32_t jenkins_hash(uint32_t key) {
  constexpr uint32_t kSeed = 0xdeadbeef + 4 + 13;
  std::array<uint32_t, 3> words{kSeed + key, kSeed, kSeed};
  for (int step = 1; const int bits : {14, 11, 25, 16, 4, 14, 24}) {
    const uint32_t before = words[step++ % 3];
    words[step % 3] = (words[step % 3] ^ before) - std::rotl(before, bits);
  }
  return words[2];
}

}  // namespace

// Vertices at one place count as one, so that a seam does not look like an edge.
std::vector<float> pointiness(std::span<const glm::vec3> positions, std::span<const glm::vec3> normals,
                              std::span<const glm::uvec2> edges) {
  std::vector<glm::vec3> places(positions.size());
  // Adding zero takes the sign off a negative zero.
  std::ranges::transform(positions, places.begin(), [](const glm::vec3& position) { return position + 0.0F; });
  std::vector<uint32_t> joined(places.size());
  const size_t count = meshopt_generateVertexRemap(joined.data(), nullptr, places.size(), places.data(), places.size(),
                                                   sizeof places[0]);
  std::vector<glm::vec3> normal_sums(count, glm::vec3(0));
  for (size_t i = 0; i < joined.size(); ++i) {
    places[joined[i]] = positions[i];
    normal_sums[joined[i]] += normals[i];
  }
  std::vector<std::pair<uint32_t, uint32_t>> links(edges.size());
  std::ranges::transform(edges, links.begin(),
                         [&](const glm::uvec2& edge) { return std::minmax(joined[edge.x], joined[edge.y]); });
  tbb::parallel_sort(links);
  links.erase(std::ranges::unique(links).begin(), links.end());

  // The sum of the directions to a vertex's neighbours, and their number.
  std::vector<glm::vec4> rings(count, glm::vec4(0));
  for (const auto& [from, to] : links) {
    const glm::vec3 direction = unit_or_zero(places[to] - places[from]);
    rings[from] += glm::vec4(direction, 1);
    rings[to] += glm::vec4(-direction, 1);
  }
  std::vector<float> angles(count);
  tbb::parallel_for(size_t{0}, count, [&](size_t i) {
    if (rings[i].w == 0) return;
    const float cosine = glm::dot(unit_or_zero(normal_sums[i]), glm::vec3(rings[i]) / rings[i].w);
    angles[i] = std::acos(std::clamp(cosine, -1.0F, 1.0F)) / std::numbers::pi_v<float>;
  });
  std::vector<float> sums = angles;
  for (const auto& [from, to] : links) {
    sums[from] += angles[to];
    sums[to] += angles[from];
  }
  std::vector<float> means(joined.size());
  std::ranges::transform(joined, means.begin(), [&](uint32_t i) { return sums[i] / (rings[i].w + 1); });
  return means;
}

// An island's number is the hash of its root in a union by rank. To have Cycles' roots, the edges are taken in order,
// and an edge's first vertex wins a tie.
std::vector<float> random_per_island(size_t vertices, std::span<const glm::uvec2> edges) {
  std::vector<uint32_t> parents(vertices);
  std::iota(parents.begin(), parents.end(), 0);
  std::vector<uint8_t> ranks(vertices);
  const auto root_of = [&](uint32_t vertex) {
    while (parents[vertex] != vertex) vertex = parents[vertex];
    return vertex;
  };
  for (const glm::uvec2& edge : edges) {
    const uint32_t first = root_of(edge.x);
    const uint32_t second = root_of(edge.y);
    if (ranks[first] < ranks[second]) {
      parents[first] = second;
    } else if (first != second) {
      parents[second] = first;
      ranks[first] = std::max<int>(ranks[first], ranks[second] + 1);
    }
  }
  std::vector<float> randoms(vertices);
  tbb::parallel_for(size_t{0}, vertices,
                    [&](size_t i) { randoms[i] = static_cast<float>(jenkins_hash(root_of(i))) * 0x1p-32F; });
  return randoms;
}

}  // namespace kiln
