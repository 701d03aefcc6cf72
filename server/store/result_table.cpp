#include "server/store/result_table.h"

#include <SQLiteCpp/Transaction.h>

#include <array>
#include <cmath>
#include <set>

#include "core/text.h"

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
                             "ALTER TABLE results ADD COLUMN microseconds INTEGER NOT NULL DEFAULT 0",
                             R"(
  CREATE TABLE packs(id INTEGER PRIMARY KEY, file BLOB NOT NULL, bytes INTEGER NOT NULL, live_bytes INTEGER NOT NULL,
                     first_blob INTEGER NOT NULL, last_blob INTEGER NOT NULL);
  ALTER TABLE blobs ADD COLUMN pack INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE blobs ADD COLUMN start INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE blobs ADD COLUMN packed_bytes INTEGER NOT NULL DEFAULT 0;
)"};
constexpr int kLogBytes = 32 << 20;
// A pack costs two more syncs, which a batch of this size repays.
constexpr int64_t kLeastPackBytes = 1 << 20;
constexpr double kMicrosecond = 1e-6;

int64_t prefix_of(const Hash& name) {
  int32_t prefix = 0;
  std::memcpy(&prefix, name.digest.data(), sizeof prefix);
  return prefix;
}

}  // namespace

ResultTable::ResultTable(const std::filesystem::path& file, Durability durability, int64_t most_results)
    : database_(file, kSchema, durability, kLogBytes), most_results_(most_results) {
  if (durability == Durability::kSurvivesPowerLoss && !file.empty()) packs_ = file.parent_path() / kPackFolder;
  std::set<std::string> known;
  database_.locked([&] {
    for (auto rows = database_.query("SELECT file, bytes FROM packs"); rows.next();) {
      known.insert(rows.bytes(0));
      pack_bytes_ += rows.integer(1);
    }
    measure();
  });
  // Any other is from a commit that never finished.
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(packs_, absent)) {
    if (!known.contains(entry.path().filename())) std::filesystem::remove(entry.path());
  }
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
  int64_t bytes = 0;
  for (const NewResult& result : results) bytes += std::ssize(result.content);
  const std::string pack = !packs_.empty() && bytes >= kLeastPackBytes ? write_pack(results) : "";
  try {
    database_.locked([&] {
      SQLite::Transaction transaction(database_.connection());
      for (const auto& [task, result, content] : results) {
        database_.run("INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", prefix_of(task), task.bytes(),
                      result.blob.bytes(), result.job, result.maker.worker, result.maker.cpu_class,
                      std::lround(result.seconds / kMicrosecond));
      }
      add_blobs(results, pack);
      database_.run("DELETE FROM results WHERE id <= (SELECT max(id) FROM results) - ?", most_results_);
      transaction.commit();
    });
  } catch (const Error&) {
    if (!pack.empty()) std::filesystem::remove(packs_ / pack);
    throw;
  }
  database_.locked([&] {
    if (!pack.empty()) pack_bytes_ += bytes;
    measure();
  });
  database_.sync();
}

// It is on the disk before any row names it.
std::string ResultTable::write_pack(std::span<const NewResult> results) const {
  constexpr size_t kNameBytes = 16;
  constexpr size_t kPieceBytes = 256 << 10;
  if (!std::filesystem::exists(packs_)) create_private_folder(packs_, Durability::kSurvivesPowerLoss);
  std::string name = random_hex(kNameBytes);
  const auto fill = [&](const File& file) {
    std::string piece;
    for (const NewResult& result : results) {
      piece += result.content;
      if (piece.size() < kPieceBytes && &result != &results.back()) continue;
      file.write(piece);
      piece.clear();
    }
  };
  write_private_file(packs_ / name, fill, Durability::kSurvivesPowerLoss);
  return name;
}

void ResultTable::add_blobs(std::span<const NewResult> results, const std::string& pack) {
  int64_t id = 0;
  if (!pack.empty()) {
    database_.run("INSERT INTO packs VALUES (NULL, ?, 0, 0, (SELECT ifnull(max(id), 0) + 1 FROM blobs), 0)", pack);
    id = database_.connection().getLastInsertRowid();
  }
  int64_t start = 0;
  for (const auto& [task, result, content] : results) {
    if (content.empty()) continue;
    const int64_t packed = pack.empty() ? 0 : std::ssize(content);
    database_.run("INSERT INTO blobs VALUES (NULL, ?, ?, ?, ?, ?, ?)", prefix_of(result.blob), result.blob.bytes(),
                  std::string_view(content).substr(packed), id, start, packed);
    start += packed;
  }
  if (pack.empty()) return;
  database_.run("UPDATE packs SET bytes = ?1, live_bytes = ?1, last_blob = ?2 WHERE id = ?3", start,
                database_.connection().getLastInsertRowid(), id);
}

// What a lost pack held reads as damaged, and so is removed.
std::string ResultTable::read_packed(const std::string& pack, int64_t start, int64_t bytes) const {
  std::string content(bytes, '\0');
  if (const std::optional<File> file = File::open_existing(packs_ / pack)) file->read_at(start, content);
  return content;
}

Blob ResultTable::read_blob(const Hash& name) {
  return database_.locked([&]() -> Blob {
    auto rows = database_.query(
        "SELECT content, file, start, packed_bytes FROM blobs LEFT JOIN packs ON packs.id = pack "
        "WHERE prefix = ? AND name = ? ORDER BY blobs.id DESC",
        prefix_of(name), name.bytes());
    if (!rows.next()) return nullptr;
    return std::make_shared<const std::string>(
        rows.integer(3) == 0 ? rows.bytes(0) : read_packed(rows.bytes(1), rows.integer(2), rows.integer(3)));
  });
}

std::optional<int64_t> ResultTable::blob_size(const Hash& name) {
  return database_.locked([&] {
    auto rows = database_.query("SELECT length(content) + packed_bytes FROM blobs WHERE prefix = ? AND name = ?",
                                prefix_of(name), name.bytes());
    return rows.next() ? std::optional(rows.integer(0)) : std::nullopt;
  });
}

void ResultTable::remove_blob(const Hash& name) {
  std::vector<Row> found;
  database_.locked([&] {
    auto rows = database_.query("SELECT id FROM blobs WHERE prefix = ? AND name = ?", prefix_of(name), name.bytes());
    while (rows.next()) found.push_back({rows.integer(0), name});
  });
  if (!found.empty()) remove_blobs(found);
}

std::vector<ResultTable::Row> ResultTable::list_blobs(int64_t after) {
  return database_.locked([&] {
    std::vector<Row> found;
    auto rows = database_.query(
        "SELECT id, name, length(content) + packed_bytes FROM blobs WHERE id > ? ORDER BY id LIMIT 1024", after);
    while (rows.next()) found.push_back({rows.integer(0), Hash::from_bytes(rows.bytes(1)), rows.integer(2)});
    return found;
  });
}

// Unless a pack goes, this is not synced: rows that come back after a power cut are only evicted again.
void ResultTable::remove_blobs(std::span<const Row> rows) {
  std::vector<std::string> emptied;
  database_.locked([&] {
    SQLite::Transaction transaction(database_.connection());
    std::map<int64_t, int64_t> freed;
    for (const Row& row : rows) {
      auto gone = database_.query("DELETE FROM blobs WHERE id = ? AND name = ? RETURNING pack, packed_bytes", row.id,
                                  row.blob.bytes());
      while (gone.next()) freed[gone.integer(0)] += gone.integer(1);
    }
    freed.erase(0);
    int64_t bytes = 0;
    for (const auto& [pack, less] : freed) bytes += shrink_pack(pack, less, emptied);
    transaction.commit();
    pack_bytes_ -= bytes;
    measure();
  });
  if (!emptied.empty()) database_.sync();
  for (const std::string& pack : emptied) std::filesystem::remove(packs_ / pack);
}

// A few blobs that are still needed must not keep a whole pack, so they move into their rows.
int64_t ResultTable::shrink_pack(int64_t id, int64_t bytes, std::vector<std::string>& emptied) {
  database_.run("UPDATE packs SET live_bytes = live_bytes - ? WHERE id = ?", bytes, id);
  int64_t size = 0;
  {
    auto pack = database_.query(
        "SELECT file, bytes, first_blob, last_blob FROM packs WHERE id = ? AND 4 * live_bytes <= bytes", id);
    if (!pack.next()) return 0;
    const std::string& file = emptied.emplace_back(pack.bytes(0));
    size = pack.integer(1);
    std::vector<std::array<int64_t, 3>> left;
    for (auto rows = database_.query("SELECT id, start, packed_bytes FROM blobs WHERE id BETWEEN ? AND ? AND pack = ?",
                                     pack.integer(2), pack.integer(3), id);
         rows.next();) {
      left.push_back({rows.integer(0), rows.integer(1), rows.integer(2)});
    }
    for (const auto& [blob, start, length] : left) {
      database_.run("UPDATE blobs SET content = ?, pack = 0, start = 0, packed_bytes = 0 WHERE id = ?",
                    read_packed(file, start, length), blob);
    }
  }
  database_.run("DELETE FROM packs WHERE id = ?", id);
  return size;
}

// Counts the pages in use, since free ones are filled before the file grows.
void ResultTable::measure() {
  const auto ask = [&](const char* pragma) {
    auto rows = database_.query(pragma);
    return rows.next() ? rows.integer(0) : 0;
  };
  bytes_ = (ask("PRAGMA page_count") - ask("PRAGMA freelist_count")) * ask("PRAGMA page_size") + pack_bytes_;
}

}  // namespace kiln
