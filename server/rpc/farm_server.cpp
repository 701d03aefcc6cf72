#include "server/rpc/farm_server.h"

#include <fcntl.h>

#include "core/error.h"
#include "server/rpc/addresses.h"
#include "server/rpc/metrics.h"
#include "server/store/backup.h"
#include "server/store/result_table.h"

namespace kiln {
namespace {

// A coordinator that was just killed may take a moment to let go.
constexpr std::chrono::seconds kLockPatience{1};

File lock_folder(const std::filesystem::path& folder) {
  create_private_folder(folder, Durability::kSurvivesPowerLoss);
  File lock(folder, O_RDONLY);
  const Clock::time_point deadline = Clock::now() + kLockPatience;
  for (Backoff backoff; !lock.try_lock(); backoff.wait({})) {
    if (Clock::now() > deadline) throw Error("another coordinator is using {}", folder.string());
  }
  // A backup that is started is a farm from now on, and no later backup may overwrite it.
  const bool was_backup = std::filesystem::exists(folder / kBackupMark);
  if (was_backup && !std::filesystem::exists(folder / "jobs.db"))
    throw Error("{} is a backup that was never finished", folder.string());
  std::filesystem::remove(folder / kBackupMark);
  std::filesystem::remove_all(folder / kSnapshotFolder);
  return lock;
}

// Links keep them from eviction. One that goes meanwhile has had its blobs moved into the database.
void link_packs(const std::filesystem::path& snapshot) {
  create_private_folder(snapshot / kPackFolder, Durability::kCache);
  std::error_code error;
  for (const auto& pack : std::filesystem::directory_iterator(snapshot.parent_path() / kPackFolder, error)) {
    std::filesystem::create_hard_link(pack, snapshot / kPackFolder / pack.path().filename(), error);
    if (error && error != std::errc::file_exists && error != std::errc::no_such_file_or_directory)
      throw Error("{}: cannot link it: {}", pack.path().string(), error.message());
  }
}

CoordinatorOptions with_announcer(CoordinatorOptions options, const AnnouncerOptions& announcer) {
  options.announces = !announcer.empty();
  return options;
}

}  // namespace

FarmServer::FarmServer(const Home& home, const ServerSettings& settings, CoordinatorOptions options,
                       const std::stop_token& stop)
    : lock_(lock_folder(home.server())),
      jobs_(home.server() / "jobs.db"),
      store_(home.server(), settings.store, options.log, stop),
      identity_(home),
      coordinator_(jobs_, *store_.store, with_announcer(std::move(options), settings.announcer)),
      announcer_(coordinator_, settings.announcer),
      dashboard_(coordinator_, identity_),
      rpc_(coordinator_,
           {&dashboard_, &identity_, &store_, [this, home] { take_snapshot(home.server() / kSnapshotFolder); }},
           settings.listen) {
  const Log& log = coordinator_.log();
  if (settings.http) {
    http_.emplace(*settings.http, [this](const HttpRequest& request) { return answer(request); });
    dashboard_.serve_at(http_->address());
    log.info("serving /healthz and /metrics, and the dashboard to this machine",
             {{"address", http_->address().text()}});
  }
  const Address address = reachable(settings.advertise.value_or(settings.listen), rpc_.port());
  identity_.write_join_files(address.text());
  log.info("coordinator ready",
           {{"address", address.text()}, {"join_files", home.join().string()}, {"engine", coordinator_.engine()}});
}

// The jobs come first, so that the results are at least as new.
void FarmServer::take_snapshot(const std::filesystem::path& folder) {
  const std::scoped_lock lock(snapshot_mutex_);
  create_private_folder(folder, Durability::kCache);
  try {
    jobs_.copy_to(folder / "jobs.db");
    link_packs(folder);
    store_.store->copy_results_to(folder / "results.db");
    link_packs(folder);
  } catch (const Error&) {
    std::filesystem::remove_all(folder);
    throw;
  }
}

// The first two need no token, and name no job or worker.
HttpReply FarmServer::answer(const HttpRequest& request) {
  // A full disk is not ill health: a restart would not cure it.
  if (request.path == "/healthz") return {.body = "ok\n"};
  if (request.path == "/metrics") {
    return {.type = "text/plain; version=0.0.4", .body = prometheus_text(coordinator_.figures())};
  }
  return dashboard_.answer(request);
}

}  // namespace kiln
