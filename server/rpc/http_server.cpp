#include "server/rpc/http_server.h"

#include "core/error.h"
#include "server/rpc/http_connection.h"

namespace kiln {
namespace {

// A connection holds a thread, and browsers open several ahead of need. Probes must still find one free.
constexpr int kThreads = 64;
constexpr int kRangeNotSatisfiable = 416;

// Either of the library's servers, reading through an HttpConnection. There is one request for each connection, so that
// a body that was not read cannot pass for the next request.
template <class Base>
class BoundedServer : public Base {
 public:
  using Base::Base;

 private:
  bool process_and_close_socket(socket_t socket) override {
    SSL_CTX* tls = nullptr;
    if constexpr (std::is_same_v<Base, httplib::SSLServer>) tls = this->ssl_context();
    HttpConnection connection(socket, tls);
    if (!connection.receive_head()) return false;
    bool closed = false;
    if constexpr (requires { this->process_request(connection, true, closed, nullptr); }) {
      return this->process_request(connection, true, closed, nullptr);
    } else {
      // Debian 13's version of the library wants the addresses from its caller.
      std::string peer;
      int port = 0;
      connection.get_remote_ip_and_port(peer, port);
      return this->process_request(connection, peer, port, "", 0, true, closed, nullptr);
    }
  }
};

std::unique_ptr<httplib::Server> make_server(const std::filesystem::path& certificate) {
  if (certificate.empty()) return std::make_unique<BoundedServer<httplib::Server>>();
  auto server = std::make_unique<BoundedServer<httplib::SSLServer>>(certificate.c_str(), certificate.c_str());
  if (!server->is_valid()) {
    throw InputError("{}: it must hold a private key and that key's certificate, in PEM", certificate.string());
  }
  SSL_CTX_set_min_proto_version(server->ssl_context(), TLS1_2_VERSION);
  return server;
}

HttpRequest read(const httplib::Request& request, bool is_encrypted) {
  return {.method = request.method,
          .path = request.path,
          .parameters = {request.params.begin(), request.params.end()},
          .peer = request.remote_addr,
          .is_encrypted = is_encrypted,
          .host = request.get_header_value("Host"),
          .origin = request.get_header_value("Origin"),
          .fetch_site = request.get_header_value("Sec-Fetch-Site"),
          .cookies = request.get_header_value("Cookie")};
}

void write(HttpReply reply, httplib::Response& response) {
  response.status = reply.status;
  for (const auto& [name, value] : reply.headers) response.set_header(name, value);
  if (reply.body.empty()) return;
  // The library would compress a plain body with Brotli at its slowest, which costs more than making it did.
  const size_t size = reply.body.size();
  response.set_content_provider(size, reply.type,
                                [body = std::move(reply.body)](size_t start, size_t count, httplib::DataSink& sink) {
                                  return sink.write(&body[start], count);
                                });
}

}  // namespace

HttpServer::HttpServer(Address address, Handler handler, const std::filesystem::path& certificate)
    : address_(std::move(address)), server_(make_server(certificate)) {
  server_->new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  server_->set_tcp_nodelay(true);
  server_->set_pre_routing_handler([handler = std::move(handler), is_encrypted = !certificate.empty()](
                                       const httplib::Request& request, httplib::Response& response) {
    // The library would pass a range on unchecked.
    write(request.ranges.empty() ? handler(read(request, is_encrypted)) : HttpReply{kRangeNotSatisfiable}, response);
    return httplib::Server::HandlerResponse::Handled;
  });
  // Without this, the library puts an exception's text in a header.
  server_->set_exception_handler(
      [](const httplib::Request&, httplib::Response& response, const std::exception_ptr&) { response.status = 500; });
  listen();
}

HttpServer::~HttpServer() {
  server_->stop();
  thread_.join();
}

void HttpServer::listen() {
  const auto listener = std::make_shared<int>(-1);
  // The library's default also sets SO_REUSEPORT, which lets two servers share a port.
  server_->set_socket_options([listener](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    *listener = socket;
  });
  const int port = address_.port == 0 ? server_->bind_to_any_port(address_.host) : address_.port;
  if (port < 0 || (address_.port != 0 && !server_->bind_to_port(address_.host, port))) {
    throw Error("cannot listen on {}: it is in use, or is not this machine's", address_.text());
  }
  address_.port = port;
  // The library's backlog is five, and each connection past that waits a second.
  ::listen(*listener, SOMAXCONN);
  thread_ = std::thread([this] { server_->listen_after_bind(); });
  // stop() does nothing to a server that has not begun to run.
  while (!server_->is_running()) std::this_thread::yield();
}

}  // namespace kiln
