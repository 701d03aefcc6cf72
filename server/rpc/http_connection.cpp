#include "server/rpc/http_connection.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>

#include "server/rpc/listener.h"

namespace kiln {
namespace {

constexpr size_t kMostHeadBytes = 32 << 10;
// For the whole head, and then for each piece of the answer.
constexpr std::chrono::seconds kPatience{5};
constexpr std::string_view kEndOfHead = "\r\n\r\n";
constexpr std::string_view kTooLarge =
    "HTTP/1.1 431 Request Header Fields Too Large\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";

void split(Address end, std::string& address, int& port) {
  address = std::move(end.host);
  port = end.port;
}

}  // namespace

HttpConnection::HttpConnection(int socket, SSL_CTX* tls)
    : socket_(socket), channel_(BIO_new_socket(socket, BIO_CLOSE), BIO_free_all), deadline_(Clock::now() + kPatience) {
  if (tls == nullptr) return;
  BIO* encrypted = BIO_new_ssl(tls, /*client=*/0);
  // If that failed, there is no channel: it must not fall back to clear text.
  channel_.reset(encrypted == nullptr ? nullptr : BIO_push(encrypted, channel_.release()));
}

auto HttpConnection::advance() -> Need {
  if (!channel_) return Need::kNothing;
  // OpenSSL would blame this connection for what another left in the thread's queue.
  ERR_clear_error();
  return has_head_ ? send_answer() : receive_head();
}

auto HttpConnection::receive_head() -> Need {
  std::array<char, 4096> piece{};
  while (head_.size() < kMostHeadBytes) {
    size_t count = 0;
    if (BIO_read_ex(channel_.get(), piece.data(), std::min(piece.size(), kMostHeadBytes - head_.size()), &count) != 1)
      return obstacle();
    const size_t searched = head_.size() - std::min(head_.size(), kEndOfHead.size());
    const size_t end = head_.append(piece.data(), count).find(kEndOfHead, searched);
    if (end == std::string::npos) continue;
    unread_ = {head_.data(), end + kEndOfHead.size()};
    has_head_ = true;
    return Need::kAnswer;
  }
  has_head_ = true;
  write(kTooLarge.data(), kTooLarge.size());
  return send_answer();
}

auto HttpConnection::send_answer() -> Need {
  while (sent_ < answer_.size()) {
    // TLS reports nothing until all that it was given has gone.
    const size_t size = std::min<size_t>(answer_.size() - sent_, SSL3_RT_MAX_PLAIN_LENGTH);
    size_t count = 0;
    if (BIO_write_ex(channel_.get(), &answer_[sent_], size, &count) != 1) return obstacle();
    sent_ += count;
    deadline_ = Clock::now() + kPatience;
  }
  return Need::kNothing;
}

auto HttpConnection::obstacle() const -> Need {
  if (BIO_should_retry(channel_.get()) == 0) return Need::kNothing;
  return BIO_should_read(channel_.get()) != 0 ? Need::kInput : Need::kRoomForOutput;
}

ssize_t HttpConnection::read(char* bytes, size_t size) {
  const size_t count = unread_.copy(bytes, size);
  unread_.remove_prefix(count);
  return static_cast<ssize_t>(count);
}

ssize_t HttpConnection::write(const char* bytes, size_t size) {
  answer_.append(bytes, size);
  deadline_ = Clock::now() + kPatience;
  return static_cast<ssize_t>(size);
}

void HttpConnection::get_remote_ip_and_port(std::string& address, int& port) const {
  split(peer_address(socket_), address, port);
}

void HttpConnection::get_local_ip_and_port(std::string& address, int& port) const {
  split(local_address(socket_), address, port);
}

}  // namespace kiln
