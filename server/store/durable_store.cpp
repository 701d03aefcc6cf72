#include "server/store/durable_store.h"

#include <SQLiteCpp/Transaction.h>
#include <fcntl.h>

#include <array>
#include <cmath>
#include <vector>

#include "server/store/database.h"
#include "wire/limits.h"

namespace kiln {
namespace {

// Rows are only appended, so commits write in sequence. Only the indexes are written at random, and they hold a
// name's first bytes alone, so that a batch of results touches few pages. Of rows with one name, the last counts.
constexpr std::array kSchema{R"(
  CREATE TABLE results(id INTEGER PRIMARY KEY, prefix INTEGER NOT NULL, task BLOB NOT NULL, blob BLOB NOT NULL,
                       job INTEGER NOT NULL, worker BLOB, cpu_class BLOB);
  CREATE INDEX results_by_prefix ON results(prefix);
  CREATE TABLE blobs(id INTEGER PRIMARY KEY, prefix INTEGER NOT NULL, name BLOB NOT NULL, content BLOB NOT NULL);
  CREATE INDEX blobs_by_prefix ON blobs(prefix);
)",
                             "ALTER TABLE results ADD COLUMN microseconds INTEGER NOT NULL DEFAULT 0"};
constexpr double kMicrosecond = 1e-6;

int64_t prefix_of(const Hash& name) {
  int32_t prefix = 0;
  std::memcpy(&prefix, name.digest.data(), sizeof prefix);
  return prefix;
}

}  // namespace

DurableStore::DurableStore(const std::filesystem::path& folder)
    : folder_(folder),
      database_(std::make_unique<Database>(folder / "results.db", kSchema)),
      files_(folder / "blobs", Durability::kSurvivesPowerLoss) {
  // The last coordinator may have been killed between naming a file and syncing the name.
  File(folder / "blobs", O_RDONLY).sync();
  files_.trim(INT64_MAX, {});
  database_->locked([&] { measure_database(); });
}

DurableStore::~DurableStore() = default;

Blob DurableStore::read_blob(const Hash& name) {
  if (Blob blob = files_.read(name)) return blob;
  return database_->locked([&]() -> Blob {
    {
      auto rows = database_->query("SELECT content FROM blobs WHERE prefix = ? AND name = ? ORDER BY id DESC",
                                   prefix_of(name), name.bytes());
      if (!rows.next()) return nullptr;
      auto blob = std::make_shared<const std::string>(rows.bytes(0));
      if (Hash::of(*blob) == name) return blob;
    }
    database_->run("DELETE FROM blobs WHERE prefix = ? AND name = ?", prefix_of(name), name.bytes());
    return nullptr;
  });
}

std::optional<int64_t> DurableStore::blob_size(const Hash& name) {
  if (const std::optional<int64_t> size = files_.size(name)) return size;
  return database_->locked([&] {
    auto rows = database_->query("SELECT length(content) FROM blobs WHERE prefix = ? AND name = ?", prefix_of(name),
                                 name.bytes());
    return rows.next() ? std::optional(rows.integer(0)) : std::nullopt;
  });
}

std::optional<StoredResult> DurableStore::find_result(const Hash& task) {
  return database_->locked([&]() -> std::optional<StoredResult> {
    auto rows = database_->query(
        "SELECT blob, worker, cpu_class, job, microseconds FROM results WHERE prefix = ? AND task = ? ORDER BY id DESC",
        prefix_of(task), task.bytes());
    if (!rows.next()) return std::nullopt;
    return StoredResult{Hash::from_bytes(rows.bytes(0)),
                        {rows.bytes(1), rows.bytes(2)},
                        rows.integer(3),
                        static_cast<double>(rows.integer(4)) * kMicrosecond};
  });
}

void DurableStore::commit(std::span<const NewResult> results) {
  database_->locked([&] {
    SQLite::Transaction transaction(database_->connection());
    for (const auto& [task, result, content] : results) {
      database_->run("INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", prefix_of(task), task.bytes(),
                     result.blob.bytes(), result.job, result.maker.worker, result.maker.cpu_class,
                     std::lround(result.seconds / kMicrosecond));
      if (content.empty()) continue;
      database_->run("INSERT INTO blobs VALUES (NULL, ?, ?, ?)", prefix_of(result.blob), result.blob.bytes(), content);
    }
    database_->run("DELETE FROM results WHERE id <= (SELECT max(id) FROM results) - ?", limits::kLiveTasks);
    transaction.commit();
    measure_database();
  });
}

std::optional<int64_t> DurableStore::free_bytes() {
  std::error_code unknown;
  const std::filesystem::space_info disk = std::filesystem::space(folder_, unknown);
  // Some network file systems report no size at all.
  return unknown || disk.capacity == 0 ? std::nullopt : std::optional<int64_t>(disk.available);
}

void DurableStore::evict(int64_t bytes, const std::function<bool(const Hash&)>& is_needed) {
  files_.trim(bytes - database_bytes_, [&](const Hash& name, BlobFolder::Time) { return !is_needed(name); });
  database_->locked([&] {
    std::vector<int64_t> doomed;
    int64_t excess = this->bytes() - bytes;
    for (auto rows = database_->query("SELECT id, name, length(content) FROM blobs"); excess > 0 && rows.next();) {
      if (is_needed(Hash::from_bytes(rows.bytes(1)))) continue;
      doomed.push_back(rows.integer(0));
      excess -= rows.integer(2);
    }
    SQLite::Transaction transaction(database_->connection());
    for (const int64_t row : doomed) database_->run("DELETE FROM blobs WHERE id = ?", row);
    transaction.commit();
    measure_database();
  });
}

// Counts the pages in use, since free ones are filled before the file grows.
void DurableStore::measure_database() {
  const auto ask = [&](const char* pragma) {
    auto rows = database_->query(pragma);
    return rows.next() ? rows.integer(0) : 0;
  };
  database_bytes_ = (ask("PRAGMA page_count") - ask("PRAGMA freelist_count")) * ask("PRAGMA page_size");
}

}  // namespace kiln
