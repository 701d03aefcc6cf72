#pragma once

#include "server/store/database.h"
#include "server/store/result_store.h"

namespace kiln {

// results.db: which blob each task gave, and the blobs that came inline with their results. Safe from several threads.
class ResultTable {
 public:
  struct Row {
    int64_t id = 0;
    Hash blob;
    int64_t bytes = 0;
  };

  // An empty path keeps it in memory. It forgets all but the latest `most_results`.
  ResultTable(const std::filesystem::path& file, Durability durability, int64_t most_results);

  std::optional<StoredResult> find(const Hash& task);
  // In a durable table they survive power loss once this returns.
  void add(std::span<const NewResult> results);
  void copy_to(const std::filesystem::path& file) { database_.copy_to(file); }
  int64_t bytes() const { return bytes_; }

  // Null if absent. It is not checked.
  Blob read_blob(const Hash& name);
  std::optional<int64_t> blob_size(const Hash& name);
  void remove_blob(const Hash& name);
  // Some of the oldest blobs that come after that row.
  std::vector<Row> list_blobs(int64_t after);
  void remove_blobs(std::span<const Row> rows);

 private:
  void measure();

  Database database_;
  int64_t most_results_;
  std::atomic<int64_t> bytes_ = 0;
};

}  // namespace kiln
