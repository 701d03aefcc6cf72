#include "import/node_pictures.h"

#include <tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "core/at_exit.h"
#include "core/read_file.h"
#include "core/value.h"

namespace kiln {
namespace {

// Up to this, tiles would save too little to pay for finding them. It is 512 x 512 texels of 8 bits.
constexpr size_t kLargestWholeBytes = size_t{1} << 20;
// Pictures are decoded side by side while they are expected to take less than this in all.
constexpr int64_t kDecodingBytes = int64_t{512} << 20;
// Raise it when a file would be converted differently.
constexpr int kConversionVersion = 1;

// A guess, except that a PNG file can shrink a thousandfold, and says its size at its start.
int64_t bytes_to_decode(const std::filesystem::path& file) {
  constexpr int64_t kUsualRatio = 24;
  std::array<char, 25> start{};
  std::ifstream(file, std::ios::binary).read(start.data(), start.size());
  const std::string_view header(start.data(), start.size());
  std::error_code unreadable;
  const auto bytes = static_cast<int64_t>(std::filesystem::file_size(file, unreadable));
  if (unreadable) return 0;
  if (!header.starts_with("\x89PNG")) return kUsualRatio * bytes;
  const auto side = [&](size_t at) { return std::min<int64_t>(big_endian(header, at, 4), Bitmap::kMaxSide); };
  return bytes + side(16) * side(20) * (header.back() == 16 ? 10 : 5);
}

}  // namespace

NodePictures::Stored NodePictures::store(const std::filesystem::path& file, const Request& request, BlobSink& blobs,
                                         const Warn& warn) {
  const int64_t bytes = bytes_to_decode(file);
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [&] { return bytes_in_use_ == 0 || bytes_in_use_ + bytes <= kDecodingBytes; });
  bytes_in_use_ += bytes;
  lock.unlock();
  const AtExit give_back([&] {
    lock.lock();
    bytes_in_use_ -= bytes;
    freed_.notify_all();
  });
  // Without isolation this thread could take up another picture meanwhile, and wait for its own memory.
  return tbb::this_task_arena::isolate([&] {
    std::string file_bytes = read_file(file);
    return reading(shown(file), [&] { return convert(std::move(file_bytes), request, blobs, warn); });
  });
}

// A file is known by its content, since dates can lie and Blender's packed files are written afresh each time.
NodePictures::Stored NodePictures::convert(std::string file_bytes, const Request& request, BlobSink& blobs,
                                           const Warn& warn) {
  const NodeTextureOptions& options = request.options;
  std::optional<Hash> key;
  if (cache_ != nullptr && request.may_be_tiled) {
    key = Hash::of(fmt::format("{} {} {} {}", kConversionVersion, Hash::of(file_bytes).hex(), options.color_space,
                               options.alpha_mode));
    if (const std::optional<Stored> known = recall(*key, warn)) return *known;
  }
  std::vector<Value> warnings;
  const Warn warn_and_note = [&](std::string_view warning) {
    warnings.emplace_back(std::string(warning));
    warn(warning);
  };
  DecodedImage picture = decode_file(std::exchange(file_bytes, {}), warn_and_note);
  NodeBitmap texture = make_node_texture(std::move(picture), options, warn_and_note);
  const bool is_opaque = texture.is_opaque;
  const Bitmap bitmap = Bitmap::view(texture.bitmap);
  if (!request.may_be_tiled || bitmap.size().area() * texel_bytes(bitmap.format()) <= kLargestWholeBytes) {
    return {blobs.put(std::move(texture.bitmap)), is_opaque};
  }
  BlobSink& sink = key ? *cache_ : blobs;
  const MipmapIndex index = store_mipmap(std::move(texture), sink);
  add_tiles(index);
  const Hash name = sink.put(index.encode());
  if (key) {
    const Value note =
        Value::object({{"index", name.hex()}, {"opaque", is_opaque}, {"warnings", Value::list(warnings)}});
    cache_->keep_note(*key, note.dump());
  }
  return {name, is_opaque};
}

std::optional<NodePictures::Stored> NodePictures::recall(const Hash& key, const Warn& warn) {
  const std::string text = cache_->note(key);
  if (text.empty()) return std::nullopt;
  const Value note = Value::parse(text);
  const Hash name = Hash::from_hex(note["index"].text());
  const Blob blob = cache_->find(name);
  if (!blob) return std::nullopt;
  const MipmapIndex index = MipmapIndex::decode(*blob);
  if (!std::ranges::all_of(index.tiles, [&](const Hash& tile) { return cache_->contains(tile); })) return std::nullopt;
  for (const Value& warning : note["warnings"].items()) warn(warning.text());
  add_tiles(index);
  return Stored{name, note["opaque"].boolean()};
}

void NodePictures::add_tiles(const MipmapIndex& index) {
  const std::scoped_lock lock(mutex_);
  tiles_.insert(index.tiles.begin(), index.tiles.end());
}

}  // namespace kiln
