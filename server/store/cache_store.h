#pragma once

#include "server/store/result_store.h"
#include "storage/local_cache.h"

namespace kiln {

// The store of a coordinator that runs inside a client: the local cache, which the client and the worker use too.
class CacheStore : public ResultStore {
 public:
  explicit CacheStore(LocalCache& cache) : cache_(cache) {}

  Blob read_blob(const Hash& name) override { return cache_.read(name); }
  void write_blob(const Hash& name, std::string_view content) override { cache_.write(name, content); }
  std::optional<int64_t> blob_size(const Hash& name) override { return cache_.size(name); }

  std::optional<StoredResult> find_result(const Hash& task) override {
    const std::optional<Hash> blob = cache_.result_of(task);
    return blob ? std::optional(StoredResult{.blob = *blob, .maker = {.worker = "cache"}}) : std::nullopt;
  }

  void commit(std::span<const NewResult> results) override {
    for (const auto& [task, result, content] : results) {
      if (!content.empty()) cache_.write(result.blob, content);
      cache_.record_result(task, result.blob);
    }
  }

 private:
  LocalCache& cache_;
};

}  // namespace kiln
