#include "shaders/support/tile_cache.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "core/error.h"

namespace kiln {
namespace {

constexpr size_t kSlotBytes = MipmapIndex::kTileBytes;
constexpr size_t kUsualSlots = (size_t{512} << 20) / kSlotBytes;
// Texels are gathered by a signed 32-bit count of words.
constexpr size_t kMostSlots = (size_t{8} << 30) / kSlotBytes;
// One lookup can need four tiles at once.
constexpr size_t kLeastSlotsForThread = 8;
// A tile on the border between rows of a render's tiles is loaded a few times, however well the cache works.
constexpr uint8_t kLoadsBeforeGrowing = 3;

constexpr int32_t kAbsent = -1;
constexpr int32_t kOnTheWay = -2;
// Turns a slot into the mark of a hidden tile, and back.
constexpr int32_t flipped(int32_t slot) { return -3 - slot; }

void publish(int32_t& entry, int32_t slot) { std::atomic_ref(entry).store(slot, std::memory_order_release); }

}  // namespace

TileCache::Table::Table(MipmapIndex index)
    : index_(std::move(index)), slots_(index_.tiles.size(), kAbsent), loads_(index_.tiles.size()) {}

TileCache::TileCache(int64_t most_bytes)
    : most_slots_(std::min(std::max(static_cast<size_t>(most_bytes) / kSlotBytes,
                                    kLeastSlotsForThread * std::max(std::thread::hardware_concurrency(), 1U)),
                           kMostSlots)) {}

TileCache::~TileCache() {
  if (memory_ != nullptr) munmap(memory_, most_slots_ * kSlotBytes);
}

std::shared_ptr<TileCache::Table> TileCache::table(const Hash& name, std::string_view blob) {
  const std::scoped_lock lock(mutex_);
  if (memory_ == nullptr) {
    // Only the slots that are filled take any memory.
    void* mapped = mmap(nullptr, most_slots_ * kSlotBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    memory_ = static_cast<char*>(mapped);
  }
  if (std::shared_ptr<Table> known = tables_[name].lock()) return known;
  std::erase_if(tables_, [](const auto& entry) { return entry.second.expired(); });
  auto table = std::make_shared<Table>(MipmapIndex::decode(blob));
  tables_[name] = table;
  return table;
}

bool TileCache::load(const std::shared_ptr<Table>& table, int tile, const std::function<Blob()>& fetch) {
  const Size size = table->index_.size_of_tile(tile);
  int32_t& entry = table->slots_[tile];
  std::unique_lock lock(mutex_);
  fetched_.wait(lock, [&] { return entry != kOnTheWay; });
  if (entry != kAbsent) {
    if (entry < 0) publish(entry, flipped(entry));
    return true;
  }
  publish(entry, kOnTheWay);
  lock.unlock();
  const Blob blob = fetch();
  lock.lock();
  publish(entry, kAbsent);
  fetched_.notify_all();
  if (!blob) return false;

  uint8_t& loads = table->loads_[tile];
  const int slot = take_slot(loads == kLoadsBeforeGrowing);
  if (loads < kLoadsBeforeGrowing) ++loads;
  slots_[slot] = {table, tile};
  const size_t row_bytes = size.width * texel_bytes(table->index_.format);
  const size_t stride = kSlotBytes / table->index_.tile_size().height;
  const char* rows = blob->data() + MipmapIndex::kTileHeader.size();
  for (int y = 0; y < size.height; ++y) {
    std::memcpy(memory_ + slot * kSlotBytes + y * stride, rows + y * row_bytes, row_bytes);
  }
  publish(entry, slot);
  return true;
}

int TileCache::take_slot(bool may_grow) {
  if (slots_.size() < std::min(may_grow ? kMostSlots : kUsualSlots, most_slots_)) {
    slots_.emplace_back();
    return static_cast<int>(slots_.size()) - 1;
  }
  while (true) {
    hand_ = (hand_ + 1) % slots_.size();
    int32_t& entry = slots_[hand_].table->slots_[slots_[hand_].tile];
    const bool was_hidden = entry < 0;
    publish(entry, was_hidden ? kAbsent : flipped(entry));
    if (!was_hidden) continue;
    count_eviction();
    return static_cast<int>(hand_);
  }
}

// Readers must see the count change before they can see the slot change.
void TileCache::count_eviction() {
  ++evictions_;
  std::atomic_thread_fence(std::memory_order_release);
}

void TileCache::clear() {
  const std::scoped_lock lock(mutex_);
  if (slots_.empty()) return;
  for (const auto& [table, tile] : slots_) publish(table->slots_[tile], kAbsent);
  count_eviction();
  madvise(memory_, slots_.size() * kSlotBytes, MADV_DONTNEED);
  slots_.clear();
}

bool TileLoader::load(const std::shared_ptr<TileCache::Table>& table, int tile) {
  return cache_->load(table, tile, [&] { return fetch(table->index(), tile); });
}

// One task's failure may mean only that it was cancelled, so each is tried in turn. When none is left, the caller's own
// task has failed too, and its result will be thrown away.
Blob TileLoader::fetch(const MipmapIndex& index, int tile) {
  const size_t bytes = MipmapIndex::kTileHeader.size() + index.size_of_tile(tile).area() * texel_bytes(index.format);
  std::unique_lock lock(mutex_);
  while (true) {
    const auto source =
        std::ranges::find_if(sources_, [](const Source& each) { return !each.failure && !each.is_leaving; });
    if (source == sources_.end()) return nullptr;
    ++source->fetches;
    lock.unlock();
    Blob blob;
    std::exception_ptr failure;
    try {
      blob = source->blobs->get(index.tiles[tile]);
      if (!MipmapIndex::is_tile(*blob) || blob->size() != bytes) throw InputError("a mipmap's tile does not fit it");
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    --source->fetches;
    returned_.notify_all();
    if (!failure) return blob;
    source->failure = failure;
  }
}

// The newest comes first, since it is the furthest from leaving.
TileLoader::Loan::Loan(TileLoader& loader, BlobSource& blobs) : loader_(loader) {
  const std::scoped_lock lock(loader_.mutex_);
  source_ = loader_.sources_.insert(loader_.sources_.begin(), Source{.blobs = &blobs});
}

TileLoader::Loan::~Loan() {
  std::unique_lock lock(loader_.mutex_);
  source_->is_leaving = true;
  loader_.returned_.wait(lock, [&] { return source_->fetches == 0; });
  loader_.sources_.erase(source_);
}

void TileLoader::Loan::check() const {
  const std::scoped_lock lock(loader_.mutex_);
  if (source_->failure) std::rethrow_exception(source_->failure);
}

}  // namespace kiln
