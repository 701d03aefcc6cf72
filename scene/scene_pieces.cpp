#include "scene/scene_pieces.h"

#include <algorithm>
#include <bit>
#include <climits>

#include "core/error.h"
#include "scene/scene_blob.h"

namespace kiln {
namespace {

// It is followed by the names of the pieces. No whole scene starts like this.
constexpr std::string_view kListFormat = "KSP1";
constexpr size_t kNameBytes = sizeof(Hash::digest);
// Each piece costs a name in the job's settings and a request to fetch it.
constexpr size_t kSmallestPiece = size_t{16} << 10;
constexpr size_t kMostPieces = 128;

// Cuts where a rolling hash of the last 64 bytes is small, so that an insertion moves no later cut (Xia et al.,
// "FastCDC", 2016).
size_t length_of_piece(std::string_view rest, size_t least) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const uint64_t threshold = ~uint64_t{0} / least;
  const size_t most = std::min(rest.size(), 8 * least);
  uint64_t hash = 0;
  for (size_t i = least - 64; i < most; ++i) {
    hash = 2 * hash + std::rotl((static_cast<uint8_t>(rest[i]) + 1) * kGoldenRatio, 32) * kGoldenRatio;
    if (hash < threshold && i >= least) return i;
  }
  return most;
}

}  // namespace

Hash store_in_pieces(std::string_view scene, BlobSink& blobs, std::vector<Hash>& pieces) {
  const size_t least = std::max(kSmallestPiece, std::bit_ceil(scene.size() / kMostPieces));
  if (scene.size() < 4 * least) return blobs.put(std::string(scene));
  std::string list(kListFormat);
  while (!scene.empty()) {
    const size_t length = length_of_piece(scene, least);
    list += pieces.emplace_back(blobs.put(std::string(scene.substr(0, length)))).bytes();
    scene.remove_prefix(length);
  }
  return blobs.put(std::move(list));
}

Scene load_scene(const Hash& name, BlobSource& blobs) {
  const Blob blob = blobs.get(name);
  const std::string_view list = *blob;
  if (!list.starts_with(kListFormat)) return decode_scene(list);
  std::string whole;
  for (size_t at = kListFormat.size(); at < list.size(); at += kNameBytes) {
    whole += *blobs.get(Hash::from_bytes(list.substr(at, kNameBytes)));
    if (whole.size() > INT_MAX) throw Error("a scene's pieces are too large");
  }
  return decode_scene(whole);
}

}  // namespace kiln
