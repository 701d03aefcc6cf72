#include "server/store/result_table.h"

#include <SQLiteCpp/Transaction.h>

#include <array>
#include <cmath>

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

ResultTable::ResultTable(const std::filesystem::path& file, Durability durability, int64_t most_results)
    : database_(file, kSchema, durability), most_results_(most_results) {
  database_.locked([&] { measure(); });
}

std::optional<StoredResult> ResultTable::find(const Hash& task) {
  return database_.locked([&]() -> std::optional<StoredResult> {
    auto rows = database_.query(
        "SELECT blob, worker, cpu_class, job, microseconds FROM results WHERE prefix = ? AND task = ? ORDER BY id DESC",
        prefix_of(task), task.bytes());
    if (!rows.next()) return std::nullopt;
    return StoredResult{Hash::from_bytes(rows.bytes(0)),
                        {rows.bytes(1), rows.bytes(2)},
                        rows.integer(3),
                        static_cast<double>(rows.integer(4)) * kMicrosecond};
  });
}

void ResultTable::add(std::span<const NewResult> results) {
  database_.locked([&] {
    SQLite::Transaction transaction(database_.connection());
    for (const auto& [task, result, content] : results) {
      database_.run("INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", prefix_of(task), task.bytes(),
                    result.blob.bytes(), result.job, result.maker.worker, result.maker.cpu_class,
                    std::lround(result.seconds / kMicrosecond));
      if (content.empty()) continue;
      database_.run("INSERT INTO blobs VALUES (NULL, ?, ?, ?)", prefix_of(result.blob), result.blob.bytes(), content);
    }
    database_.run("DELETE FROM results WHERE id <= (SELECT max(id) FROM results) - ?", most_results_);
    measure();
    transaction.commit();
  });
  database_.sync();
}

Blob ResultTable::read_blob(const Hash& name) {
  return database_.locked([&] {
    auto rows = database_.query("SELECT content FROM blobs WHERE prefix = ? AND name = ? ORDER BY id DESC",
                                prefix_of(name), name.bytes());
    return rows.next() ? std::make_shared<const std::string>(rows.bytes(0)) : nullptr;
  });
}

std::optional<int64_t> ResultTable::blob_size(const Hash& name) {
  return database_.locked([&] {
    auto rows = database_.query("SELECT length(content) FROM blobs WHERE prefix = ? AND name = ?", prefix_of(name),
                                name.bytes());
    return rows.next() ? std::optional(rows.integer(0)) : std::nullopt;
  });
}

void ResultTable::remove_blob(const Hash& name) {
  database_.locked(
      [&] { database_.run("DELETE FROM blobs WHERE prefix = ? AND name = ?", prefix_of(name), name.bytes()); });
}

std::vector<ResultTable::Row> ResultTable::list_blobs(int64_t after) {
  return database_.locked([&] {
    std::vector<Row> found;
    auto rows =
        database_.query("SELECT id, name, length(content) FROM blobs WHERE id > ? ORDER BY id LIMIT 1024", after);
    while (rows.next()) found.push_back({rows.integer(0), Hash::from_bytes(rows.bytes(1)), rows.integer(2)});
    return found;
  });
}

// This is not synced: rows that come back after a power cut are only evicted again.
void ResultTable::remove_blobs(std::span<const Row> rows) {
  database_.locked([&] {
    SQLite::Transaction transaction(database_.connection());
    for (const Row& row : rows) database_.run("DELETE FROM blobs WHERE id = ? AND name = ?", row.id, row.blob.bytes());
    transaction.commit();
    measure();
  });
}

// Counts the pages in use, since free ones are filled before the file grows.
void ResultTable::measure() {
  const auto ask = [&](const char* pragma) {
    auto rows = database_.query(pragma);
    return rows.next() ? rows.integer(0) : 0;
  };
  bytes_ = (ask("PRAGMA page_count") - ask("PRAGMA freelist_count")) * ask("PRAGMA page_size");
}

}  // namespace kiln
