#include "server/rpc/rpc_server.h"

#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "core/error.h"
#include "server/rpc/health_service.h"
#include "server/rpc/work_streams.h"
#include "wire/limits.h"

namespace kiln {
namespace {

constexpr int kMostThreads = 2048;
constexpr int kPingEveryMilliseconds = 30'000;
// Joiners ping every ten seconds, and a server hangs up on pings that come sooner than this.
constexpr int kSoonestPingMilliseconds = 5'000;
// Each waits for a call, so that a steady flow of calls does not start and end a thread for each.
constexpr int kMostIdleThreads = 8;

}  // namespace

struct RpcServer::State {
  State(Coordinator& served, Dashboard* dashboard, const Identity* identity)
      : coordinator(served), gate(identity), service(served, dashboard, gate) {
    builder.RegisterService(&service);
    builder.SetMaxReceiveMessageSize(limits::kMessageBytes);
    builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kMostIdleThreads);
    queue = builder.AddCompletionQueue();
  }
  ~State() {
    if (server) server->Shutdown(std::chrono::system_clock::now());
  }

  bool start() {
    server = builder.BuildAndStart();
    if (server) streams.emplace(service, *queue, coordinator, gate);
    return server != nullptr;
  }

  Coordinator& coordinator;
  Gate gate;
  FarmService service;
  HealthService health;
  grpc::ServerBuilder builder;
  int port = 0;
  std::unique_ptr<grpc::ServerCompletionQueue> queue;
  std::unique_ptr<grpc::Server> server;
  std::optional<WorkStreams> streams;
};

RpcServer::RpcServer(Coordinator& coordinator, Dashboard& dashboard, const Identity& identity, const Address& address)
    : state_(std::make_unique<State>(coordinator, &dashboard, &identity)) {
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({identity.private_key(), identity.certificate()});
  grpc::ServerBuilder& builder = state_->builder;
  builder.RegisterCallbackGenericService(&state_->health);
  const std::shared_ptr<grpc::ServerCredentials> credentials = grpc::SslServerCredentials(tls);
  credentials->SetAuthMetadataProcessor(state_->gate.doorman());
  builder.AddListeningPort("dns:///" + address.text(), credentials, &state_->port);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMostThreads));
  // Otherwise two coordinators can share a port, each getting some of its calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kPingEveryMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, kSoonestPingMilliseconds);
  if (!state_->start()) throw Error("cannot listen on {}: it is in use, or is not this machine's", address.text());
}

RpcServer::RpcServer(Coordinator& coordinator) : state_(std::make_unique<State>(coordinator, nullptr, nullptr)) {
  if (!state_->start()) throw Error("cannot start the coordinator");
}

RpcServer::~RpcServer() = default;

int RpcServer::port() const { return state_->port; }

std::shared_ptr<grpc::Channel> RpcServer::channel() const {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(limits::kMessageBytes);
  return state_->server->InProcessChannel(arguments);
}

}  // namespace kiln
