#pragma once

#include "server/store/database.h"
#include "server/store/result_store.h"

namespace kiln {

// Beside results.db. Its files never change.
inline constexpr const char* kPackFolder = "packs";

// results.db: which blob each task gave, and the blobs that came inline with their results. SQLite writes a row twice,
// so the blobs of a large batch go end to end in one file, a pack, and their rows say where. Safe from several threads.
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
  // Returns its file's name.
  std::string write_pack(std::span<const NewResult> results) const;
  std::string read_packed(const std::string& pack, int64_t start, int64_t bytes) const;
  // These three need the database's lock. The second returns the pack's size if that is now to be deleted.
  void add_blobs(std::span<const NewResult> results, const std::string& pack);
  int64_t shrink_pack(int64_t id, int64_t bytes, std::vector<std::string>& emptied);
  void measure();

  Database database_;
  int64_t most_results_;
  // Empty if it makes no packs.
  std::filesystem::path packs_;
  int64_t pack_bytes_ = 0;
  std::atomic<int64_t> bytes_ = 0;
};

}  // namespace kiln
