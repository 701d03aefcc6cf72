#include "server/store/database.h"

#include <gtest/gtest.h>
#include <sqlite3.h>

#include <array>

#include "core/at_exit.h"
#include "core/farm_errors.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

constexpr std::array kSchema{"CREATE TABLE notes(note BLOB)"};

template <class Action>
std::string failure_of(const Action& action) try {
  action();
  return "";
} catch (const DiskFull&) {
  return "full";
} catch (const Error& error) {
  return error.what();
}

TEST(Database, OneThatCannotBeOpenedIsNamed) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder / "absent/jobs.db";
  EXPECT_EQ(failure_of([&] { Database(path, kSchema); }), path.string() + ": unable to open database file");
}

TEST(Database, ItsLogIsFoldedInByASyncAndNeverByACommit) {
  const ScratchFolder folder;
  Database database(folder / "jobs.db", kSchema);
  const std::string note(1 << 20, 'n');
  for (int count = 0; count < 10; ++count) database.locked([&] { database.run("INSERT INTO notes VALUES (?)", note); });
  EXPECT_LT(std::filesystem::file_size(folder / "jobs.db"), note.size());
  database.sync();
  EXPECT_GT(std::filesystem::file_size(folder / "jobs.db"), 10 * note.size());
}

TEST(Database, AFinishedQueryKeepsNoPointerToItsValues) {
  Database database({}, kSchema);
  constexpr const char* kEcho = "SELECT ?";
  database.run(kEcho, std::string_view("lent"));
  auto unbound = database.query(kEcho);
  ASSERT_TRUE(unbound.next());
  EXPECT_EQ(unbound.bytes(0), "");
}

ssize_t refuse_to_read(int /*file*/, void* /*bytes*/, size_t /*count*/, off_t /*offset*/) {
  errno = ESTALE;
  return -1;
}

TEST(Database, AFailedReadIsNotTakenForAFullDisk) {
  const ScratchFolder folder;
  Database database(folder / "notes.db", kSchema);
  sqlite3_db_release_memory(database.connection().getHandle());
  sqlite3_vfs* system = sqlite3_vfs_find(nullptr);
  const AtExit restore([&] { system->xSetSystemCall(system, nullptr, nullptr); });
  for (const char* call : {"read", "pread", "pread64"}) {
    system->xSetSystemCall(system, call, reinterpret_cast<sqlite3_syscall_ptr>(refuse_to_read));
  }
  EXPECT_EQ(failure_of([&] { database.locked([&] { database.run("SELECT note FROM notes"); }); }),
            (folder / "notes.db").string() + " cannot be read");
}

}  // namespace
}  // namespace kiln
