#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <list>
#include <mutex>
#include <unordered_map>

#include "core/mipmap_index.h"

namespace kiln {

// The tiles of mipmaps that a worker has in memory, each in a slot of one array.
//
// Readers take no lock and write nothing, as with a sequence lock: they note evictions(), look up slots and read
// texels, and start again if evictions() has changed meanwhile. Slots are reused by the clock algorithm. Its hand hides
// a tile from readers, and evicts it one turn later unless a reader has asked for it again.
class TileCache {
 public:
  // Where the tiles of one mipmap are.
  class Table {
   public:
    explicit Table(MipmapIndex index);

    const MipmapIndex& index() const { return index_; }
    // For each tile, its slot; or a negative number, if load() must be called first.
    const int32_t* slots() const { return slots_.data(); }

   private:
    friend class TileCache;

    MipmapIndex index_;
    std::vector<int32_t> slots_;
    std::vector<uint8_t> loads_;
  };

  // It stays at half a gigabyte, and grows towards `most_bytes` only while it keeps loading the same tiles again.
  explicit TileCache(int64_t most_bytes);
  ~TileCache();
  TileCache(const TileCache&) = delete;
  TileCache& operator=(const TileCache&) = delete;

  // Scenes that name the same mipmap share its table. Throws Error if the blob is not a MipmapIndex.
  std::shared_ptr<Table> table(const Hash& name, std::string_view blob);
  // The first slot. Each has a tile's rows at the full width of tile_size(). It is fixed once there is a table.
  const void* texels() const { return memory_; }
  uint64_t evictions() const { return evictions_.load(std::memory_order_acquire); }

  // Gives a tile a slot. Returns false if `fetch` was needed and gave null, which is how it must fail.
  bool load(const std::shared_ptr<Table>& table, int tile, const std::function<Blob()>& fetch);
  // Evicts every tile, and gives the memory back.
  void clear();

 private:
  struct Slot {
    std::shared_ptr<Table> table;
    int tile = 0;
  };

  int take_slot(bool may_grow);
  void count_eviction();

  size_t most_slots_;
  char* memory_ = nullptr;
  // Every read of a texel reads this, so it keeps clear of what the lock's holder writes.
  alignas(64) std::atomic<uint64_t> evictions_ = 0;
  alignas(64) std::mutex mutex_;
  std::condition_variable fetched_;
  std::unordered_map<Hash, std::weak_ptr<Table>> tables_;
  std::vector<Slot> slots_;
  size_t hand_ = 0;
};

// Fetches tiles for one prepared scene. A scene outlives the task that made it, so this borrows the blobs of whichever
// tasks are using the scene at the moment.
class TileLoader {
 public:
  explicit TileLoader(std::shared_ptr<TileCache> cache) : cache_(std::move(cache)) {}

  TileCache& cache() const { return *cache_; }

  // Textures may be read only inside this, from any threads. Returns what `work` does, unless a tile could not be
  // fetched meanwhile: then it throws what `blobs` threw.
  template <class Work>
  auto reading_from(BlobSource& blobs, const Work& work) {
    const Loan loan(*this, blobs);
    auto result = work();
    loan.check();
    return result;
  }

  // Returns false if the tile cannot be had. It does not throw, since cutouts are read inside Embree's callbacks.
  bool load(const std::shared_ptr<TileCache::Table>& table, int tile);

 private:
  struct Source {
    BlobSource* blobs;
    int fetches = 0;
    bool is_leaving = false;
    std::exception_ptr failure;
  };
  class Loan {
   public:
    Loan(TileLoader& loader, BlobSource& blobs);
    ~Loan();
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    void check() const;

   private:
    TileLoader& loader_;
    std::list<Source>::iterator source_;
  };

  Blob fetch(const MipmapIndex& index, int tile);

  std::shared_ptr<TileCache> cache_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::list<Source> sources_;
};

}  // namespace kiln
