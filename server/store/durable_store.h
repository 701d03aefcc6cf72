#pragma once

#include <filesystem>
#include <memory>
#include <unordered_set>

#include "server/store/result_store.h"
#include "storage/blob_index.h"

namespace kiln {

class ResultTable;

// A store whose writes survive power loss once they return. Results and small blobs are rows in SQLite, so that
// thousands share one sync. Large blobs are in a BlobStore, which is listed once, into an index.
class DurableStore : public ResultStore, private BlobStore {
 public:
  // Without a store for large blobs, they are files in the folder.
  explicit DurableStore(const std::filesystem::path& folder, std::unique_ptr<BlobStore> large = nullptr);
  ~DurableStore() override;

  BlobStore& blobs() override { return *this; }
  std::vector<Hash> missing_blobs(std::vector<Hash> names) override;
  void remove_blobs(std::span<const Hash> names) override;
  std::optional<StoredResult> find_result(const Hash& task) override;
  void commit(std::span<const NewResult> results) override;

  int64_t bytes() override;
  int64_t evict(int64_t bytes, const IsNeeded& is_needed, std::unique_lock<std::mutex>& lock) override;

  // For blobs that others read from the store for large ones, or have put there.
  bool is_large(const Hash& name) { return indexed_size(name).has_value(); }
  void note_large(const BlobInfo& blob);
  void copy_results_to(const std::filesystem::path& file);

 private:
  std::optional<BlobStream> read(const Hash& name, ByteRange range) override;
  void write(const Hash& name, BlobStream content) override;
  std::optional<int64_t> size(const Hash& name) override;
  void remove(const Hash& name) override;
  std::vector<BlobInfo> list() override;
  std::optional<int64_t> free_bytes() override { return large_->free_bytes(); }

  std::optional<int64_t> indexed_size(const Hash& name);
  void unindex(const Hash& name);
  void evict_rows(int64_t bytes, const IsNeeded& is_needed, std::unique_lock<std::mutex>& lock);

  std::unique_ptr<ResultTable> table_;
  std::unique_ptr<BlobStore> large_;
  // Never held during I/O.
  std::mutex mutex_;
  BlobIndex index_;
  // Small blobs whose rows are about to be deleted, and so count as absent.
  std::unordered_set<Hash> evicted_;
};

}  // namespace kiln
