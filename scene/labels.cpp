#include "scene/labels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/error.h"

namespace kiln {
namespace {

struct Header {
  std::array<char, 4> format{'K', 'L', 'B', '1'};
  std::array<uint32_t, 3> counts{};
};

// Appleby's MurmurHash3_x86_32, with a seed of zero.
uint32_t murmur3(std::string_view text) {
  uint32_t hash = 0;
  for (size_t at = 0; at < text.size(); at += sizeof(uint32_t)) {
    uint32_t word = 0;
    const size_t bytes = text.copy(reinterpret_cast<char*>(&word), sizeof word, at);
    hash ^= std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U;
    if (bytes == sizeof word) hash = std::rotl(hash, 13) * 5 + 0xe6546b64U;
  }
  hash ^= static_cast<uint32_t>(text.size());
  hash = (hash ^ hash >> 16) * 0x85ebca6bU;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
  return hash ^ hash >> 16;
}

}  // namespace

// A compositor would spoil a denormal, an infinity or a NaN, so the specification moves those exponents by one.
uint32_t cryptomatte_id(std::string_view name) {
  const uint32_t hash = murmur3(name);
  const uint32_t exponent = hash >> 23 & 0xff;
  return exponent == 0 || exponent == 0xff ? hash ^ 1U << 23 : hash;
}

std::string SceneLabels::encode() const {
  Header header;
  std::string blob(sizeof header, '\0');
  for (size_t index = 0; const std::vector<Label>* list : {&instances, &lights, &materials}) {
    header.counts[index++] = static_cast<uint32_t>(list->size());
    blob.append(reinterpret_cast<const char*>(list->data()), list->size() * sizeof(Label));
  }
  std::memcpy(blob.data(), &header, sizeof header);
  return blob;
}

SceneLabels SceneLabels::decode(std::string_view blob) {
  Header header;
  const size_t header_bytes = blob.copy(reinterpret_cast<char*>(&header), sizeof header);
  blob.remove_prefix(header_bytes);
  const size_t total = size_t{header.counts[0]} + header.counts[1] + header.counts[2];
  if (header_bytes < sizeof header || header.format != Header().format || blob.size() != total * sizeof(Label))
    throw Error("a scene's labels are damaged");
  SceneLabels labels;
  for (size_t index = 0; std::vector<Label>* list : {&labels.instances, &labels.lights, &labels.materials}) {
    list->resize(header.counts[index++]);
    blob.remove_prefix(blob.copy(reinterpret_cast<char*>(list->data()), list->size() * sizeof(Label)));
  }
  return labels;
}

}  // namespace kiln
