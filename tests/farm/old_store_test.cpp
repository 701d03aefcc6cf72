// A store and join files as Kiln 0.2.0 left them.
#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <fmt/core.h>

#include <bit>
#include <csignal>

#include "tests/farm/toy_farm.h"

namespace kiln {
namespace {

using OldStore = ToyFarm;

TEST_F(OldStore, ItsQueuedJobFinishesAndItsClientFileIsAnAdmins) {
  cluster_.server().signal(SIGTERM);
  cluster_.server().wait();
  const std::filesystem::path store = cluster_.folder() / "server/server";
  for (const char* name : {"jobs.db", "jobs.db-wal", "results.db", "results.db-wal"})
    std::filesystem::remove(store / name);
  const std::filesystem::path handed_out = cluster_.folder() / "handed-out.json";
  std::filesystem::copy_file(cluster_.join_file("client"), handed_out);

  const Value settings = Value::object({{"gain", 2}});
  v1::JobSpec spec = make_spec(settings);
  spec.add_files("night.exr");
  v1::JobStatus queued;
  queued.set_name(spec.name());
  {
    SQLite::Database jobs(store / "jobs.db", SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    jobs.exec(R"(
      CREATE TABLE jobs(id INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB NOT NULL UNIQUE, status BLOB NOT NULL);
      CREATE TABLE specs(id INTEGER PRIMARY KEY, spec BLOB NOT NULL);
      CREATE TABLE outcomes(id INTEGER PRIMARY KEY, outcome BLOB NOT NULL);
      CREATE TABLE outlines(id INTEGER PRIMARY KEY, outline BLOB NOT NULL);
      CREATE TABLE sheets(id INTEGER NOT NULL, stage INTEGER NOT NULL, sheet BLOB NOT NULL, PRIMARY KEY(id, stage));
      CREATE TABLE drained(id INTEGER PRIMARY KEY, run BLOB NOT NULL UNIQUE);
      PRAGMA user_version = 2;)");
    SQLite::Database results(store / "results.db", SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    results.exec(R"(
      CREATE TABLE results(id INTEGER PRIMARY KEY, prefix INTEGER NOT NULL, task BLOB NOT NULL, blob BLOB NOT NULL,
                           job INTEGER NOT NULL, worker BLOB, cpu_class BLOB, microseconds INTEGER NOT NULL DEFAULT 0);
      CREATE INDEX results_by_prefix ON results(prefix);
      CREATE TABLE blobs(id INTEGER PRIMARY KEY, prefix INTEGER NOT NULL, name BLOB NOT NULL, content BLOB NOT NULL);
      CREATE INDEX blobs_by_prefix ON blobs(prefix);
      PRAGMA user_version = 2;)");
    const auto insert = [](SQLite::Database& database, const std::string& sql, std::string_view bytes) {
      SQLite::Statement statement(database, sql);
      statement.bind(1, bytes.data(), static_cast<int>(bytes.size()));
      statement.exec();
    };
    insert(jobs, "INSERT INTO jobs VALUES (4, 'key', ?)", queued.SerializeAsString());
    insert(jobs, "INSERT INTO specs VALUES (4, ?)", spec.SerializeAsString());
    const auto prefix = std::bit_cast<std::array<int32_t, 8>>(Hash::of("tile"))[0];
    insert(results, fmt::format("INSERT INTO blobs VALUES (1, {}, ?, CAST('tile' AS BLOB))", prefix),
           Hash::of("tile").bytes());
  }

  cluster_.start_server();
  cluster_.add_worker();
  expect_right_output(4, settings);
  EXPECT_EQ(status(4).owner(), "admin");
  EXPECT_EQ(status(4).outputs(0), "night.exr");
  Connection connection(handed_out);
  EXPECT_EQ(connection.who_am_i({}).role(), "admin");
  Blob tile;
  connection.download(std::vector{Hash::of("tile")}, 0, [&](const Hash&, const Blob& blob) { tile = blob; }, {});
  EXPECT_TRUE(tile && *tile == "tile");
}

}  // namespace
}  // namespace kiln
