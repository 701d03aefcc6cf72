#include "server/jobs/job_table.h"

#include <SQLiteCpp/Transaction.h>
#include <fcntl.h>

#include <array>

#include "core/farm_errors.h"
#include "server/jobs/job_views.h"
#include "server/store/database.h"
#include "storage/files.h"

namespace kiln {
namespace {

// The large parts have tables of their own, so that a change of state does not rewrite them.
constexpr std::array kSchema{R"(
  CREATE TABLE jobs(id INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB NOT NULL UNIQUE, status BLOB NOT NULL);
  CREATE TABLE specs(id INTEGER PRIMARY KEY, spec BLOB NOT NULL);
  CREATE TABLE outcomes(id INTEGER PRIMARY KEY, outcome BLOB NOT NULL);
)",
                             R"(
  CREATE TABLE outlines(id INTEGER PRIMARY KEY, outline BLOB NOT NULL);
  CREATE TABLE sheets(id INTEGER NOT NULL, stage INTEGER NOT NULL, sheet BLOB NOT NULL, PRIMARY KEY(id, stage));
  CREATE TABLE drained(id INTEGER PRIMARY KEY, run BLOB NOT NULL UNIQUE);
)",
                             R"(
  CREATE TABLE workers(id INTEGER PRIMARY KEY, identity BLOB NOT NULL, run BLOB NOT NULL, drained INTEGER NOT NULL);
  INSERT INTO workers SELECT id, run, run, 1 FROM drained;
  DROP TABLE drained;
)"};
constexpr const char* kUpdate = "UPDATE jobs SET status = ? WHERE id = ?";
constexpr uintmax_t kReserveBytes = 2 << 20;
constexpr uintmax_t kReserveStep = 64 << 10;

template <class Message>
Message parse(const std::string& bytes, JobId id) {
  Message message;
  if (!message.ParseFromString(bytes)) throw Error("the record of job {} is damaged", id);
  return message;
}

template <class Message, class... Keys>
std::optional<Message> read_part(Database& database, const char* sql, JobId id, Keys... keys) {
  return database.locked([&] {
    auto rows = database.query(sql, id, keys...);
    return rows.next() ? std::optional(parse<Message>(rows.bytes(0), id)) : std::nullopt;
  });
}

void insert_views(Database& database, JobId id, const JobViews& views) {
  database.run("INSERT INTO outlines VALUES (?, ?)", id, views.outline.SerializeAsString());
  for (const auto& [stage, sheet] : views.sheets) {
    database.run("INSERT INTO sheets VALUES (?, ?, ?)", id, stage, sheet.SerializeAsString());
  }
}

void delete_views(Database& database, JobId id) {
  database.run("DELETE FROM outlines WHERE id = ?", id);
  database.run("DELETE FROM sheets WHERE id = ?", id);
}

void write_worker(Database& database, const KnownWorker& worker) {
  database.run("REPLACE INTO workers VALUES (?, ?, ?, ?)", worker.id, worker.identity, worker.run,
               worker.drained ? 1 : 0);
}

}  // namespace

JobTable::JobTable(const std::filesystem::path& file) : database_(std::make_unique<Database>(file, kSchema)) {
  if (!file.empty()) reserve_ = file.parent_path() / "reserve";
  refill_reserve();
}

JobTable::~JobTable() = default;

void JobTable::sync() { database_->sync(); }

bool JobTable::needs_sync() const { return database_->needs_sync(); }

void JobTable::copy_to(const std::filesystem::path& file) { database_->copy_to(file); }

JobId JobTable::add(const v1::JobSpec& spec, const v1::JobStatus& status) {
  refill_reserve();
  return database_->locked([&] {
    SQLite::Transaction transaction(database_->connection());
    database_->run("INSERT INTO jobs VALUES (NULL, ?, ?)", spec.key(), status.SerializeAsString());
    const JobId id = database_->connection().getLastInsertRowid();
    database_->run("INSERT INTO specs VALUES (?, ?)", id, spec.SerializeAsString());
    transaction.commit();
    return id;
  });
}

void JobTable::update(const v1::JobStatus& status) {
  write_even_if_full([&] { database_->run(kUpdate, status.SerializeAsString(), status.id()); });
}

void JobTable::end(const v1::JobStatus& status, const v1::JobOutcome& outcome, const JobViews* views) {
  const JobId id = status.id();
  const auto write = [&](const JobViews* kept) {
    SQLite::Transaction transaction(database_->connection());
    database_->run(kUpdate, status.SerializeAsString(), id);
    database_->run("REPLACE INTO outcomes VALUES (?, ?)", id, outcome.SerializeAsString());
    delete_views(*database_, id);
    if (kept != nullptr) insert_views(*database_, id, *kept);
    transaction.commit();
  };
  try {
    database_->locked([&] { write(views); });
  } catch (const DiskFull&) {
    write_even_if_full([&] { write(nullptr); });
  }
}

void JobTable::save_workers(std::span<const KnownWorker> workers) {
  database_->locked([&] {
    SQLite::Transaction transaction(database_->connection());
    for (const KnownWorker& worker : workers) write_worker(*database_, worker);
    database_->run("DELETE FROM workers WHERE id <= (SELECT max(id) FROM workers) - ? AND NOT drained", kMostWorkers);
    transaction.commit();
  });
}

void JobTable::set_drained(const KnownWorker& worker) {
  write_even_if_full([&] { write_worker(*database_, worker); });
}

void JobTable::remove(JobId id) {
  write_even_if_full([&] {
    SQLite::Transaction transaction(database_->connection());
    database_->run("DELETE FROM jobs WHERE id = ?", id);
    database_->run("DELETE FROM specs WHERE id = ?", id);
    database_->run("DELETE FROM outcomes WHERE id = ?", id);
    delete_views(*database_, id);
    transaction.commit();
  });
}

void JobTable::write_even_if_full(const std::function<void()>& write) {
  for (;;) {
    try {
      database_->locked(write);
      return;
    } catch (const DiskFull&) {
      std::error_code absent;
      const uintmax_t left = std::filesystem::file_size(reserve_, absent);
      if (absent || left == 0) throw;
      std::filesystem::resize_file(reserve_, left - std::min(left, kReserveStep));
    }
  }
}

void JobTable::refill_reserve() const {
  try {
    if (!reserve_.empty()) File(reserve_, O_WRONLY | O_CREAT).allocate(kReserveBytes);
  } catch (const DiskFull&) {  // NOLINT(bugprone-empty-catch): the next submission tries again.
  }
}

std::optional<JobId> JobTable::find(const std::string& key) {
  return database_->locked([&] {
    auto rows = database_->query("SELECT id FROM jobs WHERE key = ?", key);
    return rows.next() ? std::optional(rows.integer(0)) : std::nullopt;
  });
}

std::vector<v1::JobStatus> JobTable::statuses() {
  return database_->locked([&] {
    std::vector<v1::JobStatus> statuses;
    for (auto rows = database_->query("SELECT id, status FROM jobs"); rows.next();) {
      statuses.emplace_back(parse<v1::JobStatus>(rows.bytes(1), rows.integer(0))).set_id(rows.integer(0));
    }
    return statuses;
  });
}

v1::JobSpec JobTable::spec(JobId id) {
  return read_part<v1::JobSpec>(*database_, "SELECT spec FROM specs WHERE id = ?", id).value_or(v1::JobSpec());
}

v1::JobOutcome JobTable::outcome(JobId id) {
  return read_part<v1::JobOutcome>(*database_, "SELECT outcome FROM outcomes WHERE id = ?", id)
      .value_or(v1::JobOutcome());
}

std::optional<v1::JobOutline> JobTable::outline(JobId id) {
  return read_part<v1::JobOutline>(*database_, "SELECT outline FROM outlines WHERE id = ?", id);
}

std::optional<v1::TileSheet> JobTable::sheet(JobId id, int stage) {
  return read_part<v1::TileSheet>(*database_, "SELECT sheet FROM sheets WHERE id = ? AND stage = ?", id, stage);
}

std::vector<KnownWorker> JobTable::workers() {
  return database_->locked([&] {
    std::vector<KnownWorker> workers;
    for (auto rows = database_->query("SELECT id, identity, run, drained FROM workers"); rows.next();) {
      workers.push_back({rows.integer(0), rows.bytes(1), rows.bytes(2), rows.integer(3) != 0});
    }
    return workers;
  });
}

}  // namespace kiln
