#include "server/rpc/rpc_server.h"

#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "core/error.h"
#include "server/rpc/addresses.h"
#include "server/rpc/health_service.h"
#include "server/rpc/listener.h"
#include "server/rpc/watch_streams.h"
#include "server/rpc/work_streams.h"
#include "wire/limits.h"

namespace kiln {
namespace {

constexpr int kMostThreads = 2048;
// For messages that are still arriving. Past this gRPC slows its callers, and then ends their calls.
constexpr size_t kMostBufferBytes = size_t{1} << 30;
constexpr int kPingEveryMilliseconds = 30'000;
// Joiners ping every ten seconds, and a server hangs up on pings that come sooner than this.
constexpr int kSoonestPingMilliseconds = 5'000;
// Each waits for a call, so that a steady flow of calls does not start and end a thread for each.
constexpr int kMostIdleThreads = 8;
// How long a peer may leave data unacknowledged, as on the sockets that gRPC accepts itself.
constexpr int kUnacknowledgedMilliseconds = 20'000;

// The join files then give this machine's name, which may stand for an address of either family.
std::unique_ptr<Listener> listen_on(const Address& address) {
  return std::make_unique<Listener>(Address{is_wildcard(address.host) ? "::" : address.host, address.port});
}

}  // namespace

struct RpcServer::State {
  State(Coordinator& served, const FarmParts& parts, std::unique_ptr<Listener> port)
      : coordinator(served),
        listener(std::move(port)),
        gate(parts.identity, listener.get(), served.log()),
        service(served, parts, gate) {
    builder.RegisterService(&service);
    builder.SetMaxReceiveMessageSize(limits::kMessageBytes);
    builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kMostIdleThreads);
    queue = builder.AddCompletionQueue();
    watch_queue = builder.AddCompletionQueue();
  }
  ~State() {
    if (listener) listener->stop();
    if (server) server->Shutdown(std::chrono::system_clock::now());
  }

  bool start() {
    server = builder.BuildAndStart();
    if (server) streams.emplace(service, *queue, coordinator, gate);
    if (server) watches.emplace(service, *watch_queue, coordinator, gate);
    return server != nullptr;
  }

  Coordinator& coordinator;
  // Null inside a client.
  std::unique_ptr<Listener> listener;
  Gate gate;
  FarmService service;
  HealthService health;
  grpc::ServerBuilder builder;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor;
  std::unique_ptr<grpc::ServerCompletionQueue> queue;
  std::unique_ptr<grpc::ServerCompletionQueue> watch_queue;
  std::unique_ptr<grpc::Server> server;
  std::optional<WorkStreams> streams;
  std::optional<WatchStreams> watches;
};

RpcServer::RpcServer(Coordinator& coordinator, const FarmParts& parts, const Address& address)
    : state_(std::make_unique<State>(coordinator, parts, listen_on(address))) {
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({parts.identity->private_key(), parts.identity->certificate()});
  grpc::ServerBuilder& builder = state_->builder;
  builder.RegisterCallbackGenericService(&state_->health);
  const std::shared_ptr<grpc::ServerCredentials> credentials = grpc::SslServerCredentials(tls);
  credentials->SetAuthMetadataProcessor(state_->gate.doorman());
  // gRPC's own listener takes any number of idle peers, and stops for good once they have used up the descriptors.
  state_->acceptor = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, credentials);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMostThreads).Resize(kMostBufferBytes));
  std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> interceptors;
  interceptors.push_back(state_->gate.call_watcher());
  builder.experimental().SetInterceptorCreators(std::move(interceptors));
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kPingEveryMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, kSoonestPingMilliseconds);
  if (!state_->start()) throw Error("cannot start the coordinator");
  state_->listener->start([&acceptor = *state_->acceptor](int socket) {
    setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &kUnacknowledgedMilliseconds, sizeof kUnacknowledgedMilliseconds);
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
    connection.fd = socket;
    acceptor.HandleNewConnection(&connection);
  });
}

RpcServer::RpcServer(Coordinator& coordinator) : state_(std::make_unique<State>(coordinator, FarmParts(), nullptr)) {
  if (!state_->start()) throw Error("cannot start the coordinator");
}

RpcServer::~RpcServer() = default;

int RpcServer::port() const { return state_->listener->port(); }

std::shared_ptr<grpc::Channel> RpcServer::channel() const {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(limits::kMessageBytes);
  return state_->server->InProcessChannel(arguments);
}

}  // namespace kiln
