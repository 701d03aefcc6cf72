#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <set>

#include "image_io/node_texture.h"

namespace kiln {

// Keeps mipmaps from one command to the next. What is put here outlasts the command. Safe from several threads.
class MipmapCache : public BlobSink {
 public:
  // Null if the blob is absent.
  virtual Blob find(const Hash& name) = 0;
  // If it is there, it stays for the rest of the command.
  virtual bool contains(const Hash& name) = 0;
  // A note may be forgotten at any time, and is then empty.
  virtual std::string note(const Hash& key) = 0;
  virtual void keep_note(const Hash& key, std::string_view note) = 0;
};

// Converts and stores the pictures of shader nodes. Several threads may call store() at once; they take turns where
// their pictures would not fit in memory together.
class NodePictures {
 public:
  struct Request {
    NodeTextureOptions options;
    // A picture that rays read all over at full detail is better kept whole.
    bool may_be_tiled = true;

    auto operator<=>(const Request&) const = default;
  };
  struct Stored {
    // Of a Bitmap, or of a MipmapIndex.
    Hash name;
    bool is_opaque = false;
  };

  // Without a cache, every command decodes every file.
  explicit NodePictures(MipmapCache* cache) : cache_(cache) {}

  // Throws InputError with the file's name and the cause.
  Stored store(const std::filesystem::path& file, const Request& request, BlobSink& blobs, const Warn& warn);
  // Those of all the mipmaps so far.
  std::vector<Hash> tiles() const { return {tiles_.begin(), tiles_.end()}; }

 private:
  Stored convert(std::string file_bytes, const Request& request, BlobSink& blobs, const Warn& warn);
  std::optional<Stored> recall(const Hash& key, const Warn& warn);
  void add_tiles(const MipmapIndex& index);

  MipmapCache* cache_;
  std::mutex mutex_;
  std::condition_variable freed_;
  int64_t bytes_in_use_ = 0;
  std::set<Hash> tiles_;
};

}  // namespace kiln
