#include "tests/farm_support/s3_server.h"

#include <netinet/in.h>
#include <unistd.h>

#include <csignal>

#include "core/error.h"
#include "storage/s3_store.h"

namespace kiln {
namespace {

constexpr const char* kKey = "GK000000000000000000000001";
constexpr const char* kSecret = "0000000000000000000000000000000000000000000000000000000000000002";

// Below the ports that the system hands out, so that no connection takes it while the server is dead.
int free_port(int skipped) {
  constexpr int kFirst = 20'000;
  constexpr int kCount = 12'000;
  for (int step = 0; step < kCount; ++step) {
    const int port = kFirst + (4 * getpid() + step) % kCount;
    const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const bool is_free = bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    close(probe);
    if (is_free && port != skipped) return port;
  }
  throw Error("there is no free port");
}

}  // namespace

S3Server::S3Server() : port_(free_port(0)) {
  if (!std::filesystem::exists(S3_SERVER)) throw Error("this test needs scripts/install-s3-server to have run");
  folder_.write("garage.toml", fmt::format(R"(
    metadata_dir = "{0}/meta"
    data_dir = "{0}/data"
    db_engine = "sqlite"
    replication_factor = 1
    compression_level = "none"
    rpc_bind_addr = "127.0.0.1:{1}"
    rpc_public_addr = "127.0.0.1:{1}"
    rpc_secret = "{2}"
    [s3_api]
    s3_region = "garage"
    api_bind_addr = "127.0.0.1:{3}"
  )",
                                           folder_.path().string(), free_port(port_), kSecret, port_));
  process_.emplace(command({"server"}));
  wait_until("the S3 server is up", [&] {
    if (!process_->running()) throw Error("the S3 server ended: {}", process_->errors());
    return Process(command({"status"})).wait().status == 0;
  });
  const std::string node = run({"node", "id", "--quiet"});
  run({"layout", "assign", "--zone", "here", "--capacity", "10G", node.substr(0, node.find('@'))});
  run({"layout", "apply", "--version", "1"});
  run({"bucket", "create", "kiln"});
  run({"key", "import", "--yes", kKey, kSecret});
  run({"bucket", "allow", "--read", "--write", "--key", kKey, "kiln"});
}

std::vector<std::string> S3Server::environment(int port) {
  return {fmt::format("AWS_ENDPOINT_URL_S3=http://127.0.0.1:{}", port),
          "AWS_REGION=garage",
          fmt::format("AWS_ACCESS_KEY_ID={}", kKey),
          fmt::format("AWS_SECRET_ACCESS_KEY={}", kSecret),
          "AWS_SESSION_TOKEN=",
          fmt::format("KILN_STORE={}", kUrl)};
}

S3Settings S3Server::settings() const {
  const std::string endpoint = fmt::format("http://127.0.0.1:{}", port_);
  return {"kiln", "show one/é/", endpoint, endpoint, "garage", kKey, kSecret};
}

void S3Server::start() {
  process_.emplace(command({"server"}));
  S3Store store(settings());
  wait_until("the S3 server answers", [&] {
    try {
      store.size({});
      return true;
    } catch (const BucketTrouble&) {
      return false;
    }
  });
}

void S3Server::kill() {
  process_->signal(SIGKILL);
  process_->wait();
}

Command S3Server::command(const std::vector<std::string>& words) const {
  Command command{{S3_SERVER, "--config", folder_ / "garage.toml"}, {"RUST_LOG=warn"}};
  command.words.insert(command.words.end(), words.begin(), words.end());
  return command;
}

std::string S3Server::run(const std::vector<std::string>& words) const {
  const Outcome outcome = Process(command(words)).wait();
  if (outcome.status != 0) throw Error("garage {} failed: {}", words.front(), outcome.errors);
  return outcome.output;
}

}  // namespace kiln
