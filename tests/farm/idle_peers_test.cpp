#include <arpa/inet.h>
#include <httplib.h>
#include <openssl/ssl.h>
#include <poll.h>

#include <deque>

#include "core/error.h"
#include "server/rpc/listener.h"
#include "tests/farm/toy_farm.h"

namespace kiln {
namespace {

constexpr int kDescriptors = 256;

// A connection to loopback that says no more than it is told to.
class IdlePeer {
 public:
  explicit IdlePeer(int port, const char* from = "127.0.0.1") {
    const sockaddr_in own{.sin_family = AF_INET, .sin_addr = {inet_addr(from)}};
    const sockaddr_in other{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (bind(socket_, reinterpret_cast<const sockaddr*>(&own), sizeof own) != 0 ||
        connect(socket_, reinterpret_cast<const sockaddr*>(&other), sizeof other) != 0) {
      throw Error("cannot connect to port {}", port);
    }
  }
  ~IdlePeer() { close(socket_); }
  IdlePeer(const IdlePeer&) = delete;
  IdlePeer& operator=(const IdlePeer&) = delete;

  void say(char byte) const { send(socket_, &byte, 1, MSG_NOSIGNAL); }
  bool shake_hands() const {
    const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
    const std::unique_ptr<SSL, decltype(&SSL_free)> tls(SSL_new(context.get()), SSL_free);
    constexpr std::array<unsigned char, 3> kHttp2{2, 'h', '2'};
    SSL_set_alpn_protos(tls.get(), kHttp2.data(), kHttp2.size());
    SSL_set_fd(tls.get(), socket_);
    return SSL_connect(tls.get()) == 1;
  }
  bool is_cut_off() const {
    pollfd state{.fd = socket_, .events = POLLRDHUP};
    return poll(&state, 1, 0) > 0;
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
};

class IdlePeers : public ToyFarm {
 protected:
  IdlePeers() { cluster_.start_server({}, {"prlimit", fmt::format("--nofile={}", kDescriptors)}); }

  int rpc_port() const { return Address::parse(JoinFile::read(cluster_.join_file("client")).address, "farm").port; }
  int http_port() {
    const std::string log = cluster_.server().errors();
    const size_t start = log.rfind('\n', log.find("/healthz")) + 1;
    return Address::parse(Value::parse(log.substr(start, log.find('\n', start) - start))["address"].text(), "log").port;
  }
};

TEST_F(IdlePeers, MoreThanTheCoordinatorHasDescriptorsShutOutNobodyAndDropNoWorker) {
  const Process& worker = cluster_.add_worker();
  const std::string log_before = worker.errors();
  const IdlePeer from_elsewhere(rpc_port(), "127.0.0.2");
  const int http = http_port();
  const int rpc = rpc_port();
  std::deque<IdlePeer> peers;
  for (int index = 0; index < kDescriptors; ++index) {
    peers.emplace_back(http).say('G');
    const IdlePeer& peer = peers.emplace_back(rpc);
    if (index % 3 == 1) peer.say('\x16');
    ASSERT_TRUE(index % 3 != 2 || peer.shake_hands());
  }

  const httplib::Result health = httplib::Client("127.0.0.1", http).Get("/healthz");
  ASSERT_TRUE(health);
  EXPECT_EQ(health->body, "ok\n");
  expect_right_output(submit(Value::object()), Value::object());
  EXPECT_TRUE(peers[1].is_cut_off());
  EXPECT_FALSE(peers.back().is_cut_off());
  EXPECT_FALSE(from_elsewhere.is_cut_off());
  EXPECT_EQ(worker.errors(), log_before);
}

TEST(Listener, RefusesAPortThatIsTaken) {
  const Listener first({"localhost", 0});
  EXPECT_THROW(Listener({"127.0.0.1", first.port()}), Error);
}

}  // namespace
}  // namespace kiln
