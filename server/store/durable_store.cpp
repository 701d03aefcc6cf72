#include "server/store/durable_store.h"

#include "server/store/result_table.h"
#include "storage/folder_store.h"
#include "storage/http_client.h"
#include "wire/limits.h"

namespace kiln {

DurableStore::DurableStore(const std::filesystem::path& folder, std::unique_ptr<BlobStore> large)
    : table_(std::make_unique<ResultTable>(folder / "results.db", Durability::kSurvivesPowerLoss, limits::kLiveTasks)),
      large_(large ? std::move(large)
                   : std::make_unique<FolderStore>(folder / "blobs", Durability::kSurvivesPowerLoss)),
      index_(large_->list()) {}

DurableStore::~DurableStore() = default;

// Each question to a bucket is a round trip. If a sample of very many blobs is all there, the odd one that is not will
// be asked for when a worker misses it.
std::vector<Hash> DurableStore::missing_blobs(std::vector<Hash> names) {
  constexpr size_t kSample = 256;
  std::vector<Hash> indexed = names;
  std::erase_if(indexed, [&](const Hash& name) { return !is_large(name); });
  std::atomic<bool> any_lost = false;
  const auto confirm = [&](std::span<const Hash> some) {
    for_each_at_once(some.size(), large_->calls_at_once(), [&](size_t index) {
      if (large_->size(some[index])) return;
      unindex(some[index]);
      any_lost = true;
    });
  };
  const size_t first = large_->calls_at_once() > 1 ? std::min(kSample, indexed.size()) : indexed.size();
  confirm(std::span(indexed).first(first));
  if (any_lost) confirm(std::span(indexed).subspan(first));
  return ResultStore::missing_blobs(std::move(names));
}

void DurableStore::remove_blobs(std::span<const Hash> names) {
  for_each_at_once(names.size(), large_->calls_at_once(), [&](size_t index) { remove(names[index]); });
}

std::optional<StoredResult> DurableStore::find_result(const Hash& task) { return table_->find(task); }

void DurableStore::commit(std::span<const NewResult> results) { table_->add(results); }

int64_t DurableStore::bytes() {
  const std::scoped_lock lock(mutex_);
  return index_.bytes() + table_->bytes();
}

// A blob counts as absent from the moment that it is chosen, so nothing can come to need it before it is deleted.
int64_t DurableStore::evict(int64_t bytes, const IsNeeded& is_needed, std::unique_lock<std::mutex>& lock) {
  std::unique_lock index_lock(mutex_);
  const int64_t files_before = index_.bytes();
  std::vector<BlobInfo> chosen;
  index_.take_oldest(bytes - table_->bytes(), [&](const BlobInfo& blob) {
    if (is_needed(blob.name)) return false;
    chosen.push_back(blob);
    return true;
  });
  const int64_t files_freed = files_before - index_.bytes();
  index_lock.unlock();
  unlocked(lock, [&] {
    // Those that could not be deleted still take room, and are chosen again.
    std::vector<char> is_gone(chosen.size());
    const AtExit put_back([&] {
      for (size_t index = 0; index < chosen.size(); ++index) {
        if (is_gone[index] == 0) note_large(chosen[index]);
      }
    });
    for_each_at_once(chosen.size(), large_->calls_at_once(), [&](size_t index) {
      large_->remove(chosen[index].name);
      is_gone[index] = 1;
    });
  });
  const int64_t rows_before = table_->bytes();
  evict_rows(bytes, is_needed, lock);
  return files_freed + std::max<int64_t>(rows_before - table_->bytes(), 0);
}

void DurableStore::evict_rows(int64_t bytes, const IsNeeded& is_needed, std::unique_lock<std::mutex>& lock) {
  for (int64_t after = 0; this->bytes() > bytes;) {
    const std::vector<ResultTable::Row> rows = unlocked(lock, [&] { return table_->list_blobs(after); });
    if (rows.empty()) return;
    std::vector<ResultTable::Row> chosen;
    int64_t excess = this->bytes() - bytes;
    for (const ResultTable::Row& row : rows) {
      if (excess <= 0) break;
      after = row.id;
      if (is_needed(row.blob)) continue;
      chosen.push_back(row);
      excess -= row.bytes;
      const std::scoped_lock index_lock(mutex_);
      evicted_.insert(row.blob);
    }
    const AtExit forget([&] {
      const std::scoped_lock index_lock(mutex_);
      evicted_.clear();
    });
    unlocked(lock, [&] { table_->remove_blobs(chosen); });
  }
}

std::optional<BlobStream> DurableStore::read(const Hash& name, ByteRange range) {
  if (indexed_size(name)) {
    if (std::optional<BlobStream> stream = large_->read(name, range)) return stream;
    unindex(name);
  }
  const Blob small = table_->read_blob(name);
  return small ? std::optional(BlobStream(small, range)) : std::nullopt;
}

void DurableStore::write(const Hash& name, BlobStream content) {
  const int64_t bytes = content.left();
  large_->write(name, std::move(content));
  note_large({name, bytes});
}

void DurableStore::note_large(const BlobInfo& blob) {
  const std::scoped_lock lock(mutex_);
  index_.add(blob);
}

void DurableStore::copy_results_to(const std::filesystem::path& file) { table_->copy_to(file); }

std::optional<int64_t> DurableStore::size(const Hash& name) {
  std::unique_lock lock(mutex_);
  if (const std::optional<int64_t> size = index_.use(name); size || evicted_.contains(name)) return size;
  lock.unlock();
  return table_->blob_size(name);
}

void DurableStore::remove(const Hash& name) {
  // It counts as absent first, since deleting can be slow, or fail.
  const bool was_large = is_large(name);
  unindex(name);
  if (was_large) large_->remove(name);
  table_->remove_blob(name);
}

std::vector<BlobInfo> DurableStore::list() {
  std::vector<BlobInfo> blobs;
  for (auto rows = table_->list_blobs(0); !rows.empty(); rows = table_->list_blobs(rows.back().id)) {
    for (const ResultTable::Row& row : rows) blobs.push_back({row.blob, row.bytes});
  }
  const std::scoped_lock lock(mutex_);
  blobs.insert(blobs.end(), index_.oldest_first().begin(), index_.oldest_first().end());
  return blobs;
}

std::optional<int64_t> DurableStore::indexed_size(const Hash& name) {
  const std::scoped_lock lock(mutex_);
  return index_.use(name);
}

void DurableStore::unindex(const Hash& name) {
  const std::scoped_lock lock(mutex_);
  index_.erase(name);
}

}  // namespace kiln
