// Asio waits for the peers, and Beast reads and writes HTTP.

#include "server/rpc/http_server.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/write.hpp>
#include <charconv>
#include <optional>
#include <sstream>

#include "core/error.h"
#include "server/rpc/listener.h"

namespace kiln {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Failure = boost::system::error_code;
using Socket = asio::basic_stream_socket<asio::ip::tcp, asio::io_context::executor_type>;
using TlsStream = asio::ssl::stream<Socket>;

// They only make answers, but a relay's may wait for its coordinator.
constexpr size_t kThreads = 64;
constexpr size_t kMostHeadBytes = 32 << 10;
// For the whole head, and then for each piece of the answer.
constexpr std::chrono::seconds kPatience{5};

std::optional<asio::ssl::context> make_tls(const std::filesystem::path& certificate) try {
  if (certificate.empty()) return std::nullopt;
  asio::ssl::context tls(asio::ssl::context::tls_server);
  tls.use_certificate_chain_file(certificate);
  tls.use_private_key_file(certificate, asio::ssl::context::pem);
  SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
  return tls;
} catch (const boost::system::system_error&) {
  throw InputError("{}: it must hold a private key and that key's certificate, in PEM", certificate.string());
}

// Takes what precedes the separator off the front of `text`, and undoes its percent-encoding.
std::string take_decoded(std::string_view& text, char separator, char plus) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  std::string decoded;
  for (size_t at = 0; at < taken.size(); ++at) {
    uint8_t byte = 0;
    const char* digits = taken.data() + at + 1;
    if (taken[at] == '%' && at + 2 < taken.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      decoded += static_cast<char>(byte);
      at += 2;
    } else {
      decoded += taken[at] == '+' ? plus : taken[at];
    }
  }
  return decoded;
}

void read_head(const http::request_header<>& head, HttpRequest& request) {
  request.method = std::string(head.method_string());
  std::string_view target(head.target().data(), head.target().size());
  request.path = take_decoded(target, '?', '+');
  while (!target.empty()) {
    std::string_view pair = target.substr(0, target.find('&'));
    target.remove_prefix(std::min(pair.size() + 1, target.size()));
    std::string name = take_decoded(pair, '=', ' ');
    if (!name.empty()) request.parameters.emplace(std::move(name), take_decoded(pair, '&', ' '));
  }
  request.host = std::string(head["Host"]);
  request.origin = std::string(head["Origin"]);
  request.fetch_site = std::string(head["Sec-Fetch-Site"]);
  request.cookies = std::string(head["Cookie"]);
  request.key = std::string(head["Kiln-Key"]);
}

HttpReply refusal(http::status status) { return {.status = static_cast<int>(status)}; }

// `request` comes with what is known of the connection, and gets the rest.
HttpReply reply_to(std::string_view head, HttpRequest& request, const HttpServer::Handler& handler) try {
  http::request_parser<http::empty_body> parser;
  parser.header_limit(kMostHeadBytes);
  // Any length may be announced, since the body is never read.
  parser.body_limit(UINT64_MAX);
  Failure failure;
  parser.put(asio::buffer(head.data(), head.size()), failure);
  if (failure || !parser.is_header_done()) return refusal(http::status::bad_request);
  read_head(parser.get(), request);
  return parser.get()["Range"].empty() ? handler(request) : refusal(http::status::range_not_satisfiable);
} catch (const std::exception&) {
  return refusal(http::status::internal_server_error);
}

std::string serialized(const HttpReply& reply, bool with_body) {
  http::response<http::empty_body> response;
  response.result(reply.status);
  for (const auto& [name, value] : reply.headers) response.insert(name, value);
  if (!reply.body.empty()) response.set(http::field::content_type, reply.type);
  response.content_length(reply.body.size());
  response.keep_alive(false);
  std::ostringstream head;
  head << response.base();
  return with_body ? head.str() + reply.body : head.str();
}

// One accepted socket, good for one request, so that a body that was not read cannot pass for the next one. It closes
// when no step is left that holds it.
template <class Stream>
class Connection : public std::enable_shared_from_this<Connection<Stream>> {
 public:
  template <class... Tls>
  Connection(const HttpServer::Handler& handler, asio::thread_pool& pool, Socket socket, Tls&... tls)
      : handler_(handler),
        pool_(pool),
        request_{.peer = peer_address(socket.native_handle()).host,
                 .port = local_address(socket.native_handle()).port,
                 .is_encrypted = kIsEncrypted},
        stream_(std::move(socket), tls...),
        deadline_(stream_.get_executor()) {}

  void start() {
    renew_deadline();
    if constexpr (kIsEncrypted) {
      stream_.async_handshake(TlsStream::server, [self = this->shared_from_this()](Failure failure) {
        if (!failure) self->receive();
      });
    } else {
      receive();
    }
  }

 private:
  static constexpr bool kIsEncrypted = std::is_same_v<Stream, TlsStream>;

  void renew_deadline() {
    deadline_.expires_after(kPatience);
    deadline_.async_wait([weak = this->weak_from_this()](Failure) {
      const auto self = weak.lock();
      Failure ignored;
      if (self && self->deadline_.expiry() <= std::chrono::steady_clock::now())
        std::ignore = self->stream_.lowest_layer().close(ignored);
    });
  }

  // Beast's own limit is on what one read brings, so it would let an endless head through in pieces.
  void receive() {
    asio::async_read_until(stream_, asio::dynamic_buffer(bytes_, kMostHeadBytes), "\r\n\r\n",
                           [self = this->shared_from_this()](Failure failure, size_t length) {
                             if (!failure) self->answer(length);
                             if (failure != asio::error::not_found) return;
                             self->bytes_ = serialized(refusal(http::status::request_header_fields_too_large), false);
                             self->send(0);
                           });
  }

  // The handler runs on the pool, and may take as long as it needs.
  void answer(size_t head_length) {
    deadline_.expires_at(std::chrono::steady_clock::time_point::max());
    asio::post(pool_, [this, head_length, self = this->shared_from_this()]() mutable {
      const HttpReply reply = reply_to(std::string_view(bytes_).substr(0, head_length), request_, handler_);
      bytes_ = serialized(reply, request_.method != "HEAD");
      asio::post(stream_.get_executor(), [self = std::move(self)] { self->send(0); });
    });
  }

  void send(size_t sent) {
    renew_deadline();
    const auto self = this->shared_from_this();
    if (sent < bytes_.size()) {
      stream_.async_write_some(asio::buffer(bytes_) + sent, [self, sent](Failure failure, size_t count) {
        if (!failure) self->send(sent + count);
      });
    } else if constexpr (kIsEncrypted) {
      stream_.async_shutdown([self](Failure) {});
    }
  }

  const HttpServer::Handler& handler_;
  asio::thread_pool& pool_;
  HttpRequest request_;
  Stream stream_;
  asio::steady_timer deadline_;
  // The request's head, and then the answer.
  std::string bytes_;
};

}  // namespace

// One thread waits for every peer, so a slow one costs a descriptor and nothing else.
class HttpServer::Loop {
 public:
  Loop(const Address& address, Handler handler, const std::filesystem::path& certificate)
      : handler_(std::move(handler)), tls_(make_tls(certificate)), listener_(address), thread_([this] {
          const auto keep_running = asio::make_work_guard(events_);
          events_.run();
        }) {
    listener_.start([this](int descriptor) { accept(descriptor); });
  }

  ~Loop() {
    listener_.stop();
    events_.stop();
  }

  int port() const { return listener_.port(); }

 private:
  void accept(int descriptor) {
    Socket socket(events_);
    // Nothing that is done with it depends on the family.
    if (Failure failure; socket.assign(asio::ip::tcp::v6(), descriptor, failure)) {
      close(descriptor);
    } else if (tls_) {
      start(std::make_shared<Connection<TlsStream>>(handler_, pool_, std::move(socket), *tls_));
    } else {
      start(std::make_shared<Connection<Socket>>(handler_, pool_, std::move(socket)));
    }
  }

  template <class Stream>
  void start(std::shared_ptr<Connection<Stream>> connection) {
    asio::post(events_, [connection = std::move(connection)] { connection->start(); });
  }

  Handler handler_;
  std::optional<asio::ssl::context> tls_;
  Listener listener_;
  asio::io_context events_;
  asio::thread_pool pool_{kThreads};
  std::jthread thread_;
};

HttpServer::HttpServer(Address address, Handler handler, const std::filesystem::path& certificate)
    : address_(std::move(address)), loop_(std::make_unique<Loop>(address_, std::move(handler), certificate)) {
  address_.port = loop_->port();
}

HttpServer::~HttpServer() = default;

}  // namespace kiln
