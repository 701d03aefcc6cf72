#pragma once

#include <filesystem>
#include <memory>

#include "server/store/result_store.h"
#include "storage/blob_folder.h"

namespace kiln {

class Database;

// A store whose writes survive power loss once they return. Results and small blobs are rows in SQLite, so that
// thousands share one sync. Other blobs are files.
class DurableStore : public ResultStore {
 public:
  explicit DurableStore(const std::filesystem::path& folder);
  ~DurableStore() override;

  Blob read_blob(const Hash& name) override;
  void write_blob(const Hash& name, std::string_view content) override { files_.write(name, content); }
  std::optional<int64_t> blob_size(const Hash& name) override;

  std::optional<StoredResult> find_result(const Hash& task) override;
  void commit(std::span<const NewResult> results) override;

  int64_t bytes() override { return files_.bytes() + database_bytes_; }
  std::optional<int64_t> free_bytes() override;
  void evict(int64_t bytes, const std::function<bool(const Hash&)>& is_needed) override;

 private:
  void measure_database();

  std::filesystem::path folder_;
  std::unique_ptr<Database> database_;
  BlobFolder files_;
  std::atomic<int64_t> database_bytes_ = 0;
};

}  // namespace kiln
