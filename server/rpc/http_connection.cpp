#include "server/rpc/http_connection.h"

#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

#include <array>

namespace kiln {
namespace {

constexpr size_t kMostHeadBytes = 32 << 10;
// Browsers open connections ahead of need, and each holds a thread.
constexpr std::chrono::seconds kFirstBytePatience{1};
// For the whole head, and then for each piece of the answer.
constexpr std::chrono::seconds kPatience{5};
constexpr std::string_view kEndOfHead = "\r\n\r\n";
constexpr std::string_view kTooLarge =
    "HTTP/1.1 431 Request Header Fields Too Large\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";

void name_end(decltype(&getpeername) ask, int socket, std::string& address, int& port) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* end = reinterpret_cast<sockaddr*>(&storage);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> service{};
  if (ask(socket, end, &size) != 0 || getnameinfo(end, size, host.data(), host.size(), service.data(), service.size(),
                                                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return;
  }
  address = host.data();
  port = std::stoi(service.data());
}

}  // namespace

HttpConnection::HttpConnection(int socket, SSL_CTX* tls)
    : socket_(socket), channel_(BIO_new_socket(socket, BIO_CLOSE), BIO_free_all) {
  BIO_socket_nbio(socket, 1);
  if (tls == nullptr) return;
  BIO* encrypted = BIO_new_ssl(tls, /*client=*/0);
  // If that failed, there is no channel: it must not fall back to clear text.
  channel_.reset(encrypted == nullptr ? nullptr : BIO_push(encrypted, channel_.release()));
}

HttpConnection::~HttpConnection() {
  channel_.reset();
  // OpenSSL would blame what is left in this thread's queue on its next connection.
  ERR_clear_error();
}

bool HttpConnection::receive_head() {
  if (!channel_ || !await(POLLIN, Clock::now() + kFirstBytePatience)) return false;
  const Clock::time_point deadline = Clock::now() + kPatience;
  head_.resize(kMostHeadBytes);
  for (size_t size = 0; size < head_.size();) {
    size_t count = 0;
    while (BIO_read_ex(channel_.get(), &head_[size], head_.size() - size, &count) != 1) {
      if (!await_retry(deadline)) return false;
    }
    const size_t searched = size - std::min(size, kEndOfHead.size());
    size += count;
    const size_t end = std::string_view(head_.data(), size).find(kEndOfHead, searched);
    if (end == std::string_view::npos) continue;
    unread_ = {head_.data(), end + kEndOfHead.size()};
    return true;
  }
  write(kTooLarge.data(), kTooLarge.size());
  return false;
}

ssize_t HttpConnection::read(char* bytes, size_t size) {
  const size_t count = unread_.copy(bytes, size);
  unread_.remove_prefix(count);
  return static_cast<ssize_t>(count);
}

ssize_t HttpConnection::write(const char* bytes, size_t size) {
  const Clock::time_point deadline = Clock::now() + kPatience;
  // TLS reports nothing until all that it was given has gone.
  size = std::min<size_t>(size, SSL3_RT_MAX_PLAIN_LENGTH);
  size_t count = 0;
  while (BIO_write_ex(channel_.get(), bytes, size, &count) != 1) {
    if (!await_retry(deadline)) return -1;
  }
  return static_cast<ssize_t>(count);
}

void HttpConnection::get_remote_ip_and_port(std::string& address, int& port) const {
  name_end(getpeername, socket_, address, port);
}

void HttpConnection::get_local_ip_and_port(std::string& address, int& port) const {
  name_end(getsockname, socket_, address, port);
}

bool HttpConnection::await(int events, Clock::time_point deadline) const {
  pollfd wanted{.fd = socket_, .events = static_cast<int16_t>(events)};
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left.count() <= 0) return false;
    const int ready = poll(&wanted, 1, static_cast<int>(left.count()));
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

bool HttpConnection::await_retry(Clock::time_point deadline) const {
  return BIO_should_retry(channel_.get()) != 0 &&
         await(BIO_should_read(channel_.get()) != 0 ? POLLIN : POLLOUT, deadline);
}

}  // namespace kiln
