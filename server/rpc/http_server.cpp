#include "server/rpc/http_server.h"

#include <openssl/ssl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <array>
#include <unordered_map>

#include "core/error.h"
#include "server/rpc/http_connection.h"
#include "server/rpc/listener.h"

namespace kiln {
namespace {

// They only make answers, but a relay's may wait for its coordinator.
constexpr int kThreads = 64;
constexpr int kRangeNotSatisfiable = 416;
constexpr std::chrono::milliseconds kSweepPeriod{1000};

using Tls = std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)>;

Tls make_tls(const std::filesystem::path& certificate) {
  if (certificate.empty()) return {nullptr, SSL_CTX_free};
  Tls tls(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!tls || SSL_CTX_use_certificate_chain_file(tls.get(), certificate.c_str()) != 1 ||
      SSL_CTX_use_PrivateKey_file(tls.get(), certificate.c_str(), SSL_FILETYPE_PEM) != 1) {
    throw InputError("{}: it must hold a private key and that key's certificate, in PEM", certificate.string());
  }
  SSL_CTX_set_min_proto_version(tls.get(), TLS1_2_VERSION);
  return tls;
}

// The library's parser and writer, without its sockets.
class Responder : public httplib::Server {
 public:
  Responder(HttpServer::Handler handler, bool is_encrypted, int port) {
    set_pre_routing_handler(
        [=, handler = std::move(handler)](const httplib::Request& request, httplib::Response& response) {
          // The library would pass a range on unchecked.
          write(request.ranges.empty() ? handler(read(request, is_encrypted, port)) : HttpReply{kRangeNotSatisfiable},
                response);
          return HandlerResponse::Handled;
        });
    // Without this, the library puts an exception's text in a header.
    set_exception_handler(
        [](const httplib::Request&, httplib::Response& response, const std::exception_ptr&) { response.status = 500; });
  }

  // It is a template so that it need only compile for the library that is installed.
  template <class Stream>
  void answer(Stream& connection) {
    // The library would compress with Brotli at its slowest, which costs more than making the answer did.
    const auto leave_plain = [](httplib::Request& request) { request.headers.erase("Accept-Encoding"); };
    bool closed = false;
    if constexpr (requires { this->process_request(connection, true, closed, leave_plain); }) {
      process_request(connection, true, closed, leave_plain);
    } else {
      // Debian 13's version wants the addresses from its caller.
      const Address peer = peer_address(connection.descriptor());
      process_request(connection, peer.host, peer.port, "", 0, true, closed, leave_plain);
    }
  }

 private:
  static HttpRequest read(const httplib::Request& request, bool is_encrypted, int port) {
    return {.method = request.method,
            .path = request.path,
            .parameters = {request.params.begin(), request.params.end()},
            .peer = request.remote_addr,
            .port = port,
            .is_encrypted = is_encrypted,
            .host = request.get_header_value("Host"),
            .origin = request.get_header_value("Origin"),
            .fetch_site = request.get_header_value("Sec-Fetch-Site"),
            .cookies = request.get_header_value("Cookie"),
            .key = request.get_header_value("Kiln-Key")};
  }

  static void write(HttpReply reply, httplib::Response& response) {
    response.status = reply.status;
    for (const auto& [name, value] : reply.headers) response.set_header(name, value);
    if (reply.body.empty()) return;
    response.set_header("Content-Type", reply.type);
    response.body = std::move(reply.body);
  }
};

}  // namespace

// One thread waits for every peer, so a slow one costs a descriptor and nothing else.
class HttpServer::Loop {
 public:
  Loop(const Address& address, Handler handler, const std::filesystem::path& certificate)
      : tls_(make_tls(certificate)), listener_(address), responder_(std::move(handler), tls_ != nullptr, port()) {
    epoll_event event{.events = EPOLLIN, .data = {.fd = alarm_}};
    epoll_ctl(events_, EPOLL_CTL_ADD, alarm_, &event);
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
    listener_.start([this](int socket) { advance(std::make_shared<HttpConnection>(socket, tls_.get())); });
  }

  ~Loop() {
    listener_.stop();
    thread_.request_stop();
    eventfd_write(alarm_, 1);
    thread_.join();
    pool_.shutdown();
    close(alarm_);
    close(events_);
  }

  int port() const { return listener_.port(); }

 private:
  using Need = HttpConnection::Need;

  // A connection is held by one thread at a time, or else waits. It closes when it is dropped.
  void advance(std::shared_ptr<HttpConnection> connection) {
    const Need need = connection->advance();
    if (need == Need::kAnswer) {
      pool_.enqueue([this, connection] {
        responder_.answer(*connection);
        advance(connection);
      });
    } else if (need != Need::kNothing) {
      const int socket = connection->descriptor();
      epoll_event event{.events = need == Need::kInput ? EPOLLIN : EPOLLOUT, .data = {.fd = socket}};
      const std::scoped_lock lock(mutex_);
      if (epoll_ctl(events_, EPOLL_CTL_ADD, socket, &event) == 0) waiting_.emplace(socket, std::move(connection));
    }
  }

  std::shared_ptr<HttpConnection> wake(int socket) {
    const std::scoped_lock lock(mutex_);
    auto entry = waiting_.extract(socket);
    if (!entry) return nullptr;
    epoll_ctl(events_, EPOLL_CTL_DEL, socket, nullptr);
    return std::move(entry.mapped());
  }

  void run(const std::stop_token& stop) {
    std::array<epoll_event, 64> ready{};
    for (Clock::time_point next_sweep; !stop.stop_requested();) {
      const int count = epoll_wait(events_, ready.data(), ready.size(), kSweepPeriod.count());
      for (int index = 0; index < count; ++index) {
        auto connection = wake(ready.at(index).data.fd);
        if (connection && !connection->is_overdue()) advance(std::move(connection));
      }
      if (Clock::now() < next_sweep) continue;
      next_sweep = Clock::now() + kSweepPeriod;
      const std::scoped_lock lock(mutex_);
      std::erase_if(waiting_, [](const auto& entry) { return entry.second->is_overdue(); });
    }
  }

  Tls tls_;
  Listener listener_;
  Responder responder_;
  int events_ = epoll_create1(EPOLL_CLOEXEC);
  int alarm_ = eventfd(0, EFD_CLOEXEC);
  std::mutex mutex_;
  std::unordered_map<int, std::shared_ptr<HttpConnection>> waiting_;
  httplib::ThreadPool pool_{kThreads};
  std::jthread thread_;
};

HttpServer::HttpServer(Address address, Handler handler, const std::filesystem::path& certificate)
    : address_(std::move(address)), loop_(std::make_unique<Loop>(address_, std::move(handler), certificate)) {
  address_.port = loop_->port();
}

HttpServer::~HttpServer() = default;

}  // namespace kiln
