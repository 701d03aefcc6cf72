#include "server/rpc/farm_server.h"

#include <fcntl.h>

#include "core/error.h"
#include "server/rpc/addresses.h"
#include "server/rpc/metrics.h"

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
  return lock;
}

}  // namespace

FarmServer::FarmServer(const Home& home, const ServerAddresses& addresses, CoordinatorOptions options)
    : lock_(lock_folder(home.server())),
      jobs_(home.server() / "jobs.db"),
      store_(home.server()),
      identity_(home),
      coordinator_(jobs_, store_, std::move(options)),
      dashboard_(coordinator_, identity_),
      rpc_(coordinator_, dashboard_, identity_, addresses.listen) {
  const Log& log = coordinator_.log();
  if (addresses.http) {
    http_.emplace(*addresses.http, [this](const HttpRequest& request) { return answer(request); });
    dashboard_.serve_at(http_->address());
    log.info("serving /healthz and /metrics, and the dashboard to this machine",
             {{"address", http_->address().text()}});
  }
  const Address address = reachable(addresses.advertise.value_or(addresses.listen), rpc_.port());
  identity_.write_join_files(address.text());
  log.info("coordinator ready",
           {{"address", address.text()}, {"join_files", home.join().string()}, {"engine", coordinator_.engine()}});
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
