#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "core/at_exit.h"
#include "storage/files.h"

namespace kiln {

// One SQLite connection. A durable database belongs to one process, and several may share a cache's.
class Database {
 public:
  // A prepared statement with its values bound, which is reset when this ends.
  class Query {
   public:
    explicit Query(SQLite::Statement& statement) : statement_(statement) {}
    ~Query();
    Query(const Query&) = delete;
    Query& operator=(const Query&) = delete;

    bool next() { return statement_.executeStep(); }
    int64_t integer(int column) const { return statement_.getColumn(column).getInt64(); }
    std::string bytes(int column) const { return statement_.getColumn(column).getString(); }

   private:
    SQLite::Statement& statement_;
  };

  // An empty path keeps it in memory. Each step of the schema makes the next version from the one before, and those
  // that the file lacks are run. Throws Error, and changes nothing, if the file is from a newer Kiln.
  // sync() folds the log in once it has `log_bytes`, and other calls on the database wait for that.
  Database(const std::filesystem::path& path, std::span<const char* const> schema,
           Durability durability = Durability::kSurvivesPowerLoss, int log_bytes = 2 << 20);

  // A commit survives a kill at once, and power loss only after this.
  void sync();
  // Writes a new file that holds the database as it is when this returns. Other calls go on meanwhile.
  void copy_to(const std::filesystem::path& file);
  bool needs_sync() const { return needs_sync_; }

  // Runs `action` alone, and turns SQLite's failures into DiskFull or Error. The rest is for use inside it.
  template <class Action>
  auto locked(const Action& action) {
    const std::scoped_lock lock(mutex_);
    const AtExit note([&, before = connection_.getTotalChanges()] {
      if (is_durable_ && connection_.getTotalChanges() != before) needs_sync_ = true;
    });
    try {
      return action();
    } catch (const SQLite::Exception& error) {
      fail(error);
    }
  }

  // `sql` is a literal. Values are integers, or bytes that outlive the query.
  template <class... Values>
  Query query(const char* sql, const Values&... values) {
    SQLite::Statement& statement = statements_.try_emplace(sql, connection_, sql).first->second;
    [[maybe_unused]] int index = 0;
    (bind(statement, ++index, values), ...);
    return Query(statement);
  }
  template <class... Values>
  void run(const char* sql, const Values&... values) {
    query(sql, values...).next();
  }
  SQLite::Database& connection() { return connection_; }

 private:
  static void bind(SQLite::Statement& statement, int index, int64_t value) { statement.bind(index, value); }
  static void bind(SQLite::Statement& statement, int index, std::string_view value) {
    statement.bindNoCopy(index, value.data(), static_cast<int>(value.size()));
  }
  [[noreturn]] void fail(const SQLite::Exception& error) const;

  std::filesystem::path path_;
  bool is_durable_;
  std::mutex sync_mutex_;
  std::atomic<bool> needs_sync_ = false;
  std::atomic<int> log_pages_ = 0;
  int most_log_pages_ = 0;
  std::mutex mutex_;
  SQLite::Database connection_;
  std::map<const char*, SQLite::Statement> statements_;
};

}  // namespace kiln
