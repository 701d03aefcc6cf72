#include "server/store/backup.h"

#include <SQLiteCpp/Database.h>
#include <fcntl.h>

#include <array>
#include <set>
#include <unordered_set>

#include "core/at_exit.h"
#include "core/farm_errors.h"
#include "server/store/result_table.h"
#include "storage/folder_store.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr Durability kDurable = Durability::kSurvivesPowerLoss;
// In the order in which they are put in place. Results without their jobs are only a cache.
constexpr std::array kDatabases{"results.db", "jobs.db"};
constexpr std::array kSmallFiles{"identity.pem", "client.token", "worker.token", "users.json", "address", "bucket"};
// Jobs that were submitted after the backup are lost with their coordinator, and their clients may still be waiting. So
// that none is sent another job's frames, the next coordinator passes over this many ids.
constexpr int kSkippedIds = 100'000;

bool is_backup_or_empty(const fs::path& folder) {
  if (fs::exists(folder / "server" / kBackupMark) || !fs::exists(folder)) return true;
  const auto is_nothing = [](const fs::directory_entry& entry) {
    return entry.path().filename() == "lost+found" || (entry.path().filename() == "server" && fs::is_empty(entry));
  };
  return fs::is_directory(folder) && std::ranges::all_of(fs::directory_iterator(folder), is_nothing);
}

void copy_databases(const fs::path& from, const fs::path& to) {
  fs::remove_all(to);
  create_private_folder(to, kDurable);
  for (const std::string name : kDatabases) {
    fs::copy_file(from / name, to / name);
    if (fs::exists(from / (name + "-wal"))) fs::copy_file(from / (name + "-wal"), to / (name + "-wal"));
  }
}

// Closing a database folds its log in.
void finish_databases(const fs::path& folder) try {
  for (const std::string name : kDatabases) {
    {
      SQLite::Database database(folder / name, SQLite::OPEN_READWRITE);
      database.exec("PRAGMA locking_mode = EXCLUSIVE");
      if (database.tableExists("jobs")) {
        database.exec("INSERT INTO sqlite_sequence SELECT 'jobs', 0 WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence)");
        database.exec(fmt::format("UPDATE sqlite_sequence SET seq = seq + {}", kSkippedIds));
      }
    }
    if (fs::exists(folder / (name + "-wal")))
      throw DiskFull("{} cannot be written; is its disk full?", folder.string());
    File(folder / name, O_RDONLY).sync();
  }
} catch (const SQLite::Exception& error) {
  throw Error("{}: {}", folder.string(), error.what());
}

// The coordinator's folder is only read. Returns the blobs that it has.
std::unordered_set<Hash> copy_blobs(const fs::path& from, FolderStore& to, BackupReport& report,
                                    const std::stop_token& stop) {
  std::unordered_set<Hash> names;
  if (!fs::exists(from)) return names;
  for (const auto& entry : fs::directory_iterator(from)) {
    if (stop.stop_requested()) throw Interrupted();
    if (!names_a_blob(entry.path().filename().string())) continue;
    const Hash name = Hash::from_hex(entry.path().filename().string());
    names.insert(name);
    std::optional<BlobStream> content = to.info(name) ? std::nullopt : read_blob_file(entry.path(), {});
    if (!content) continue;
    try {
      const int64_t bytes = content->left();
      to.write(name, std::move(*content).checked(name));
      report.copied_bytes += bytes;
    } catch (const DamagedBlob&) {
      // A coordinator makes it again, or asks for it, just as this one would.
      names.erase(name);
    }
  }
  report.blobs = std::ssize(names);
  return names;
}

// Returns their names.
std::set<fs::path> copy_packs(const fs::path& from, const fs::path& to, BackupReport& report) {
  std::set<fs::path> names;
  if (!fs::exists(from)) return names;
  create_private_folder(to, kDurable);
  for (const auto& entry : fs::directory_iterator(from)) {
    const fs::path name = entry.path().filename();
    if (name.native().starts_with(kPartialFilePrefix)) continue;
    names.insert(name);
    if (fs::exists(to / name)) continue;
    const std::string content = File(entry.path(), O_RDONLY).read_all();
    write_private_file(to / name, content, kDurable);
    report.copied_bytes += std::ssize(content);
  }
  return names;
}

void prune_packs(const fs::path& folder, const std::set<fs::path>& kept) {
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    if (!kept.contains(entry.path().filename())) fs::remove(entry.path());
  }
}

}  // namespace

// The databases are copied before the blobs, so every blob that they name is there, unless it was no longer needed.
BackupReport back_up(const Home& home, const fs::path& folder, const std::function<void()>& take_snapshot,
                     const std::stop_token& stop) {
  const fs::path from = home.server();
  const fs::path to = Home::at(folder).server();
  if (!fs::exists(from / "address")) {
    throw InputError("no coordinator has run in {}; back it up on its machine, with its KILN_HOME", home.data.string());
  }
  if (!is_backup_or_empty(folder) || (fs::exists(to) && fs::equivalent(from, to))) {
    throw InputError("{} is neither empty nor a backup that no coordinator has used; choose another folder",
                     folder.string());
  }
  if (const auto known = read_if_present(to / "identity.pem"); known && known != read_if_present(from / "identity.pem"))
    throw InputError("{} is a backup of another farm; choose another folder", folder.string());
  const File only_backup(from / "identity.pem", O_RDONLY);
  if (!only_backup.try_lock()) throw Error("another backup of this farm is under way");
  create_private_folder(to, kDurable);
  const File in_use(to, O_RDONLY);
  if (!in_use.try_lock()) throw Error("a coordinator is using {}", to.string());
  File(to / kBackupMark, O_WRONLY | O_CREAT).sync();

  BackupReport report{.bucket = read_if_present(from / "bucket").value_or("")};
  const fs::path staged = to / kSnapshotFolder;
  std::set<fs::path> packs;
  const auto copy_from = [&](const fs::path& source) {
    copy_databases(source, staged);
    packs = copy_packs(source / kPackFolder, to / kPackFolder, report);
  };
  if (const File idle(from, O_RDONLY); idle.try_lock()) {
    copy_from(from);
  } else {
    const AtExit tidy([&] {
      std::error_code ignored;
      fs::remove_all(from / kSnapshotFolder, ignored);
    });
    take_snapshot();
    copy_from(from / kSnapshotFolder);
  }
  finish_databases(staged);

  FolderStore blobs(to / "blobs", kDurable);
  const std::unordered_set<Hash> names = copy_blobs(from / "blobs", blobs, report, stop);
  for (const char* name : kSmallFiles) {
    if (const std::optional<std::string> content = read_if_present(from / name)) {
      write_private_file(to / name, *content, kDurable);
    } else {
      fs::remove(to / name);
    }
  }
  for (const char* name : kDatabases) fs::rename(staged / name, to / name);
  fs::remove_all(staged);
  in_use.sync();
  prune_packs(to / kPackFolder, packs);
  for (const BlobInfo& blob : blobs.list()) {
    if (!names.contains(blob.name)) blobs.remove(blob.name);
  }
  return report;
}

}  // namespace kiln
