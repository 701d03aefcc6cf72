#include "server/store/database.h"

#include <SQLiteCpp/Transaction.h>
#include <fcntl.h>
#include <sqlite3.h>

#include "core/farm_errors.h"
#include "storage/files.h"

namespace kiln {
namespace {

// The log is folded into the database at 32 MB, and cut back to 64 MB if one commit took it further.
constexpr const char* kLogSettings = R"(
  PRAGMA journal_mode = WAL;
  PRAGMA wal_autocheckpoint = 8192;
  PRAGMA journal_size_limit = 67108864;
)";
// An exclusive lock keeps the log's index in memory, where a full disk cannot fault it.
constexpr const char* kConnectionSettings = R"(
  PRAGMA locking_mode = EXCLUSIVE;
  PRAGMA synchronous = FULL;
  PRAGMA secure_delete = OFF;
  PRAGMA temp_store = MEMORY;
  PRAGMA cache_size = -32768;
)";

// A coordinator may have been killed between writing a commit and syncing it. SQLite recovers that commit from the
// system's cache without syncing it, and it would then be acknowledged. SQLite holds no lock on the log for this to
// drop.
void sync_leftover_log(const std::filesystem::path& database) {
  const std::optional<File> log = File::open_existing(database.string() + "-wal");
  if (!log) return;
  log->sync();
  File(std::filesystem::absolute(database).parent_path(), O_RDONLY).sync();
}

SQLite::Database connect(const std::filesystem::path& path) try {
  if (!path.empty()) sync_leftover_log(path);
  return {path.string(),
          SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLITE_OPEN_NOMUTEX | (path.empty() ? SQLITE_OPEN_MEMORY : 0)};
} catch (const SQLite::Exception& error) {
  throw Error("{}: {}", path.string(), error.what());
}

}  // namespace

Database::Database(const std::filesystem::path& path, std::span<const char* const> schema)
    : path_(path), connection_(connect(path)) {
  locked([&] {
    connection_.exec(kConnectionSettings);
    const int version = connection_.execAndGet("PRAGMA user_version").getInt();
    if (version < 0 || version > std::ssize(schema)) throw Error("{} was written by a newer Kiln", path_.string());
    connection_.exec(kLogSettings);
    if (version == std::ssize(schema)) return;
    SQLite::Transaction transaction(connection_);
    for (const char* step : schema.subspan(version)) connection_.exec(step);
    connection_.exec(fmt::format("PRAGMA user_version = {}", schema.size()));
    transaction.commit();
  });
}

// SQLite requires values that were bound without a copy to last until they are unbound, and a reset leaves them bound.
Database::Query::~Query() {
  statement_.tryReset();
  statement_.clearBindings();
}

void Database::fail(const SQLite::Exception& error) const {
  if (error.getErrorCode() == SQLITE_FULL)
    throw DiskFull("the disk that holds {} is full", path_.parent_path().string());
  const int detail = error.getExtendedErrorCode();
  // Evicting results, as for a full disk, would be no cure.
  if (detail == SQLITE_IOERR_READ || detail == SQLITE_IOERR_SHORT_READ)
    throw Error("{} cannot be read", path_.string());
  // A quota or a limit on file size arrives as this.
  if (error.getErrorCode() == SQLITE_IOERR) throw DiskFull("{} cannot be written; is its disk full?", path_.string());
  throw Error("{}: {}", path_.string(), error.what());
}

}  // namespace kiln
