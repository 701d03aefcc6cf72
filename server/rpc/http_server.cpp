// Asio waits for the peers, and Beast reads and writes HTTP.

#include "server/rpc/http_server.h"

#include <netinet/tcp.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/write.hpp>
#include <charconv>
#include <future>
#include <sstream>

#include "core/farm_errors.h"
#include "core/text.h"
#include "server/rpc/growing_pool.h"
#include "server/rpc/listener.h"

namespace kiln {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Failure = boost::system::error_code;
using Socket = asio::basic_stream_socket<asio::ip::tcp, asio::io_context::executor_type>;
using TlsStream = asio::ssl::stream<Socket>;

// Past this many handlers at once, requests wait their turn.
constexpr size_t kMostThreads = 512;
constexpr size_t kMostHeadBytes = 32 << 10;
// For the whole head, and then for each piece of the answer.
constexpr std::chrono::seconds kPatience{5};
// For each piece of a body or a stream, whose peer is admitted and may be on a poor network.
constexpr std::chrono::seconds kTransferPatience{60};
constexpr size_t kPieceBytes = 256 << 10;
// Closing with bytes unread resets the connection, and the peer may then never see why it was refused.
constexpr uint64_t kMostDiscardedBytes = 16 << 20;
// Of silence before a peer is probed, and between the probes.
constexpr int kProbeSeconds = 15;

// A handler may wait for hours without writing, and a laptop that leaves the network does not say so.
void probe_when_idle(int socket) {
  constexpr int kOn = 1;
  setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &kOn, sizeof kOn);
  for (const int option : {TCP_KEEPIDLE, TCP_KEEPINTVL})
    setsockopt(socket, IPPROTO_TCP, option, &kProbeSeconds, sizeof kProbeSeconds);
}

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

// Without a length, the body is sent in chunks.
std::string head_of(const HttpReply& reply) {
  http::response<http::empty_body> response;
  response.result(reply.status);
  for (const auto& [name, value] : reply.headers) response.insert(name, value);
  if (reply.stream || !reply.body.empty()) response.set(http::field::content_type, reply.type);
  if (reply.stream && !reply.length) {
    response.chunked(true);
  } else {
    response.content_length(reply.stream ? *reply.length : reply.body.size());
  }
  response.keep_alive(false);
  std::ostringstream head;
  head << response.base();
  return head.str();
}

// What a server's connections share.
struct HttpService {
  HttpServer::Handler handler;
  Listener listener;
  std::stop_source stopping;
  GrowingPool threads{kMostThreads};
};

// One accepted socket, good for one request, so that a body that was not read cannot pass for the next one. It closes
// when no step is left that holds it. Only the loop's thread touches the stream and the timer.
template <class Stream>
class Connection : public HttpChannel, public std::enable_shared_from_this<Connection<Stream>> {
 public:
  template <class... Tls>
  Connection(HttpService& service, Socket socket, Tls&... tls)
      : service_(service),
        peer_(peer_address(socket.native_handle())),
        request_{.peer = peer_.host,
                 .port = local_address(socket.native_handle()).port,
                 .is_encrypted = kIsEncrypted,
                 .stop = stop_.get_token(),
                 .channel = this},
        stream_(std::move(socket), tls...),
        deadline_(stream_.get_executor()) {}

  void start() {
    set_deadline(kPatience);
    if constexpr (kIsEncrypted) {
      stream_.async_handshake(TlsStream::server, [self = this->shared_from_this()](Failure failure) {
        if (!failure) self->receive();
      });
    } else {
      receive();
    }
  }

  void trust() override { service_.listener.trust(peer_); }

  void read_body(uint64_t limit, const HttpSink& sink) override {
    if (is_chunked_) throw HttpError(kHttpLengthRequired, "the request must give its Content-Length");
    if (unread_ > limit)
      throw HttpError(kHttpTooLarge, fmt::format("the request may hold at most {}", describe_bytes(limit)));
    if (unread_ == 0) return;
    if (awaits_leave_) write("HTTP/1.1 100 Continue\r\n\r\n");
    // Some of it may have come with the head.
    std::string piece = std::exchange(bytes_, {});
    size_t count = std::min<uint64_t>(piece.size(), unread_);
    piece.resize(std::min<uint64_t>(unread_, kPieceBytes));
    while (true) {
      unread_ -= count;
      if (count > 0) sink({piece.data(), count});
      if (unread_ == 0) break;
      count = await([&](auto done) { asio::async_read(stream_, asio::buffer(piece, unread_), std::move(done)); });
    }
    on_loop([this] { watch_peer(); });
  }

 private:
  static constexpr bool kIsEncrypted = std::is_same_v<Stream, TlsStream>;

  Socket& socket() {
    if constexpr (kIsEncrypted) {
      return stream_.next_layer();
    } else {
      return stream_;
    }
  }

  void on_loop(std::function<void()> step) {
    asio::post(stream_.get_executor(), [self = this->shared_from_this(), step = std::move(step)] { step(); });
  }

  void close() {
    Failure ignored;
    std::ignore = socket().close(ignored);
  }

  void set_deadline(std::chrono::seconds patience) {
    deadline_.expires_after(patience);
    deadline_.async_wait([weak = this->weak_from_this()](Failure) {
      const auto self = weak.lock();
      if (self && self->deadline_.expiry() <= std::chrono::steady_clock::now()) self->close();
    });
  }

  void clear_deadline() { deadline_.expires_at(std::chrono::steady_clock::time_point::max()); }

  // Beast's own limit is on what one read brings, so it would let an endless head through in pieces.
  void receive() {
    asio::async_read_until(stream_, asio::dynamic_buffer(bytes_, kMostHeadBytes), "\r\n\r\n",
                           [self = this->shared_from_this()](Failure failure, size_t length) {
                             if (!failure) self->begin(length);
                             if (failure == asio::error::not_found)
                               self->refuse(http::status::request_header_fields_too_large);
                           });
  }

  void refuse(http::status status) {
    bytes_ = head_of({.status = static_cast<int>(status)});
    send(0);
  }

  void begin(size_t head_length) {
    http::request_parser<http::empty_body> parser;
    parser.header_limit(kMostHeadBytes);
    // The handler has its own.
    parser.body_limit(UINT64_MAX);
    Failure failure;
    parser.put(asio::buffer(bytes_, head_length), failure);
    if (failure || !parser.is_header_done()) return refuse(http::status::bad_request);
    if (!parser.get()["Range"].empty()) return refuse(http::status::range_not_satisfiable);
    read_head(parser.get(), request_);
    bytes_.erase(0, head_length);
    unread_ = parser.content_length().value_or(0);
    is_chunked_ = parser.chunked();
    awaits_leave_ = !parser.get()["Expect"].empty();
    clear_deadline();
    if (unread_ == 0 && !is_chunked_) watch_peer();
    service_.threads.post([self = this->shared_from_this()] { self->answer(); });
  }

  // The request is whole, so the socket becomes readable only as the peer leaves.
  void watch_peer() {
    socket().async_receive(asio::buffer(&peeked_, 1), Socket::message_peek,
                           [stop = stop_](Failure, size_t) mutable { stop.request_stop(); });
  }

  // On a handler's thread.
  void answer() {
    const std::stop_callback on_stopping(service_.stopping.get_token(), [this] {
      stop_.request_stop();
      on_loop([this] { close(); });
    });
    HttpReply reply{.status = static_cast<int>(http::status::internal_server_error)};
    try {
      reply = service_.handler(request_);
    } catch (const HttpError& error) {
      reply.status = error.status();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the status says so.
    }
    unread_ -= std::min<uint64_t>(unread_, bytes_.size());
    bytes_ = head_of(reply);
    if (request_.method != "HEAD") {
      bytes_ += reply.body;
      if (reply.stream && !send_stream(reply)) return;
    }
    on_loop([this] { send(0); });
  }

  bool send_stream(const HttpReply& reply) try {
    write(std::exchange(bytes_, reply.length ? "" : "0\r\n\r\n"));
    reply.stream([&](std::string_view piece) {
      if (reply.length || piece.empty()) return write(piece);
      write(fmt::format("{:x}\r\n{}\r\n", piece.size(), piece));
    });
    return true;
  } catch (const std::exception&) {
    return false;
  }

  void write(std::string_view bytes) {
    while (!bytes.empty()) {
      bytes.remove_prefix(await([&](auto done) {
        asio::async_write(stream_, asio::buffer(bytes.data(), std::min(bytes.size(), kPieceBytes)), std::move(done));
      }));
    }
  }

  // Has the loop make one transfer, and waits for its count of bytes.
  template <class Begin>
  size_t await(const Begin& begin_transfer) {
    const auto result = std::make_shared<std::promise<size_t>>();
    std::future<size_t> awaited = result->get_future();
    on_loop([&, result] {
      set_deadline(kTransferPatience);
      begin_transfer([this, result](Failure failure, size_t count) {
        clear_deadline();
        result->set_value(failure ? 0 : count);
      });
    });
    if (const size_t count = awaited.get(); count > 0) return count;
    throw Interrupted();
  }

  void send(size_t sent) {
    set_deadline(kPatience);
    const auto self = this->shared_from_this();
    if (sent < bytes_.size()) {
      stream_.async_write_some(asio::buffer(bytes_) + sent, [self, sent](Failure failure, size_t count) {
        if (!failure) self->send(sent + count);
      });
    } else {
      if (unread_ > kMostDiscardedBytes) unread_ = 0;
      finish();
    }
  }

  void finish() {
    const auto self = this->shared_from_this();
    if (unread_ > 0) {
      bytes_.resize(kMostHeadBytes);
      stream_.async_read_some(asio::buffer(bytes_, unread_), [self](Failure failure, size_t count) {
        self->unread_ -= count;
        if (!failure) self->finish();
      });
    } else if constexpr (kIsEncrypted) {
      stream_.async_shutdown([self](Failure) {});
    }
  }

  HttpService& service_;
  Address peer_;
  std::stop_source stop_;
  HttpRequest request_;
  char peeked_ = 0;
  Stream stream_;
  asio::steady_timer deadline_;
  // What has been read of the request, and then what is to be sent.
  std::string bytes_;
  // Of the body.
  uint64_t unread_ = 0;
  bool is_chunked_ = false;
  bool awaits_leave_ = false;
};

}  // namespace

std::string HttpRequest::parameter(const std::string& name) const {
  const auto found = parameters.find(name);
  return found == parameters.end() ? "" : found->second;
}

std::optional<int64_t> HttpRequest::number(const std::string& name) const {
  const std::string text = parameter(name);
  if (text.empty()) return std::nullopt;
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), std::to_address(text.end()), value);
  if (error != std::errc() || end != std::to_address(text.end())) throw InputError("{} must be a whole number", name);
  return value;
}

std::string HttpRequest::read_body(uint64_t limit) const {
  std::string body;
  read_body(limit, [&](std::string_view piece) { body += piece; });
  return body;
}

void HttpRequest::read_body(uint64_t limit, const HttpSink& sink) const {
  if (channel != nullptr) channel->read_body(limit, sink);
}

void HttpRequest::trust() const {
  if (channel != nullptr) channel->trust();
}

// One thread waits for every peer, so a slow one costs a descriptor and nothing else.
class HttpServer::Loop {
 public:
  Loop(const Address& address, Handler handler, const std::filesystem::path& certificate)
      : tls_(make_tls(certificate)), service_{std::move(handler), Listener(address)}, thread_([this] {
          const auto keep_running = asio::make_work_guard(events_);
          events_.run();
        }) {
    service_.listener.start([this](int descriptor) { accept(descriptor); });
  }

  ~Loop() {
    service_.listener.stop();
    service_.stopping.request_stop();
    service_.threads.close();
    events_.stop();
  }

  int port() const { return service_.listener.port(); }

 private:
  void accept(int descriptor) {
    probe_when_idle(descriptor);
    Socket socket(events_);
    // Nothing that is done with it depends on the family.
    if (Failure failure; socket.assign(asio::ip::tcp::v6(), descriptor, failure)) {
      close(descriptor);
    } else if (tls_) {
      start(std::make_shared<Connection<TlsStream>>(service_, std::move(socket), *tls_));
    } else {
      start(std::make_shared<Connection<Socket>>(service_, std::move(socket)));
    }
  }

  template <class Stream>
  void start(std::shared_ptr<Connection<Stream>> connection) {
    asio::post(events_, [connection = std::move(connection)] { connection->start(); });
  }

  std::optional<asio::ssl::context> tls_;
  HttpService service_;
  asio::io_context events_;
  std::jthread thread_;
};

HttpServer::HttpServer(Address address, Handler handler, const std::filesystem::path& certificate)
    : address_(std::move(address)), loop_(std::make_unique<Loop>(address_, std::move(handler), certificate)) {
  address_.port = loop_->port();
}

HttpServer::~HttpServer() = default;

}  // namespace kiln
