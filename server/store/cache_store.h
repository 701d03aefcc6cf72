#pragma once

#include <filesystem>
#include <memory>

#include "server/store/result_store.h"

namespace kiln {

class ResultTable;

// The store of a coordinator that runs inside a client. Its blobs are the local cache's, which bounds itself, and its
// table of results is shared with the other commands that run in that cache.
class CacheStore : public ResultStore {
 public:
  // The table takes about a hundredth of the cache's cap, at most.
  CacheStore(BlobStore& cache, const std::filesystem::path& folder, int64_t cap);
  ~CacheStore() override;

  BlobStore& blobs() override { return cache_; }
  std::optional<StoredResult> find_result(const Hash& task) override;
  void commit(std::span<const NewResult> results) override;

 private:
  // No job fails for want of the table: if it is damaged, locked or on a full disk, this run does without it.
  void use_table(const std::function<void()>& action);

  BlobStore& cache_;
  std::mutex mutex_;
  std::unique_ptr<ResultTable> table_;
};

}  // namespace kiln
