#include "server/store/database.h"

#include <SQLiteCpp/Backup.h>
#include <fcntl.h>
#include <sqlite3.h>

#include <thread>

#include "core/farm_errors.h"

namespace kiln {
namespace {

// The log is cut back to 64 MB if one commit took it further.
constexpr const char* kLogSettings = R"(
  PRAGMA journal_mode = WAL;
  PRAGMA journal_size_limit = 67108864;
)";
// An exclusive lock keeps the log's index in memory, where a full disk cannot fault it. SQLite syncs only when it folds
// the log in, and leaves the commits to sync().
constexpr const char* kDurableSettings = R"(
  PRAGMA locking_mode = EXCLUSIVE;
  PRAGMA synchronous = NORMAL;
)";
// A log would need shared memory, which a home on a network file system lacks.
constexpr const char* kCacheSettings = R"(
  PRAGMA busy_timeout = 2000;
  PRAGMA synchronous = OFF;
  PRAGMA journal_mode = PERSIST;
)";
constexpr const char* kConnectionSettings = R"(
  PRAGMA secure_delete = OFF;
  PRAGMA temp_store = MEMORY;
  PRAGMA cache_size = -32768;
)";

// SQLite holds no lock on the log for this to drop.
void sync_log(const std::filesystem::path& database) {
  if (const std::optional<File> log = File::open_existing(database.string() + "-wal")) log->sync_data();
}

SQLite::Database connect(const std::filesystem::path& path) try {
  return {path.string(),
          SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLITE_OPEN_NOMUTEX | (path.empty() ? SQLITE_OPEN_MEMORY : 0)};
} catch (const SQLite::Exception& error) {
  throw Error("{}: {}", path.string(), error.what());
}

}  // namespace

Database::Database(const std::filesystem::path& path, std::span<const char* const> schema, Durability durability,
                   int log_bytes)
    : path_(path),
      is_durable_(durability == Durability::kSurvivesPowerLoss && !path.empty()),
      connection_(connect(path)) {
  const auto find_version = [&] {
    const int version = connection_.execAndGet("PRAGMA user_version").getInt();
    if (version < 0 || version > std::ssize(schema)) throw Error("{} was written by a newer Kiln", path_.string());
    return version;
  };
  locked([&] {
    connection_.exec(is_durable_ ? kDurableSettings : kCacheSettings);
    connection_.exec(kConnectionSettings);
    const int version = find_version();
    if (is_durable_) connection_.exec(kLogSettings);
    // This takes the place of SQLite's own hook, which folds the log in during whichever commit fills it.
    most_log_pages_ = log_bytes / connection_.execAndGet("PRAGMA page_size").getInt();
    const auto note_log = [](void* log_pages, sqlite3*, const char*, int pages) {
      *static_cast<std::atomic<int>*>(log_pages) = pages;
      return SQLITE_OK;
    };
    sqlite3_wal_hook(connection_.getHandle(), note_log, &log_pages_);
    if (version == std::ssize(schema)) return;
    // Another process may be upgrading a cache too. A failure closes the connection, which rolls this back.
    connection_.exec("BEGIN IMMEDIATE");
    for (const char* step : schema.subspan(find_version())) connection_.exec(step);
    connection_.exec(fmt::format("PRAGMA user_version = {}; COMMIT", schema.size()));
  });
  if (!is_durable_) return;
  // A coordinator may have been killed between writing a commit and syncing it. SQLite recovers that commit from the
  // system's cache without syncing it, and it would then be acknowledged.
  sync_log(path_);
  File(std::filesystem::absolute(path_).parent_path(), O_RDONLY).sync();
}

// A caller whose commit another thread is already syncing waits for that thread.
void Database::sync() {
  const std::scoped_lock lock(sync_mutex_);
  if (!needs_sync_.exchange(false)) return;
  try {
    sync_log(path_);
  } catch (const Error&) {
    needs_sync_ = true;
    throw;
  }
  if (log_pages_ < most_log_pages_) return;
  // If this fails, as on a full disk, the commits are safe in the log, and the next sync tries again.
  locked([&] { sqlite3_wal_checkpoint(connection_.getHandle(), nullptr); });
}

// What this connection writes meanwhile goes to the copy too.
void Database::copy_to(const std::filesystem::path& file) {
  constexpr int kPagesAtOnce = 512;
  // Without it, a thread that waits for the lock might never get it.
  constexpr std::chrono::milliseconds kPause{1};
  std::filesystem::remove(file);
  SQLite::Database copy = connect(file);
  std::optional<SQLite::Backup> backup;
  const AtExit finish([&] {
    const std::scoped_lock lock(mutex_);
    backup.reset();
  });
  locked([&] {
    copy.exec("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    backup.emplace(copy, connection_);
  });
  while (locked([&] { return backup->executeStep(kPagesAtOnce); }) != SQLITE_DONE) std::this_thread::sleep_for(kPause);
}

// SQLite requires values that were bound without a copy to last until they are unbound, and a reset leaves them bound.
Database::Query::~Query() {
  statement_.tryReset();
  statement_.clearBindings();
}

void Database::fail(const SQLite::Exception& error) const {
  if (error.getErrorCode() == SQLITE_FULL)
    throw DiskFull("the disk that holds {} is full", path_.parent_path().string());
  // A cache is never synced, so a power cut can damage it. The next process starts a new one.
  if (!is_durable_ && (error.getErrorCode() == SQLITE_CORRUPT || error.getErrorCode() == SQLITE_NOTADB)) {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }
  const int detail = error.getExtendedErrorCode();
  // Evicting results, as for a full disk, would be no cure.
  if (detail == SQLITE_IOERR_READ || detail == SQLITE_IOERR_SHORT_READ)
    throw Error("{} cannot be read", path_.string());
  // A quota or a limit on file size arrives as this.
  if (error.getErrorCode() == SQLITE_IOERR) throw DiskFull("{} cannot be written; is its disk full?", path_.string());
  throw Error("{}: {}", path_.string(), error.what());
}

}  // namespace kiln
