#pragma once

#include <httplib.h>
#include <openssl/bio.h>

#include <memory>
#include <string>

#include "wire/waiting.h"

namespace kiln {

// One accepted socket, good for one request, so that a body that was not read cannot pass for the next one.
//
// cpp-httplib's own streams hold a thread while a peer sends or reads as slowly as it likes. This one never waits: it
// takes in the request's head, within limits of size and time, shows the library that alone, and then sends on what the
// library wrote.
class HttpConnection : public httplib::Stream {
 public:
  enum class Need : uint8_t { kInput, kAnswer, kRoomForOutput, kNothing };

  // Owns the socket, which must not block. With a context, it speaks TLS.
  HttpConnection(int socket, SSL_CTX* tls);

  // Receives or sends all that it can. It needs an answer once: the library must then write it to this stream.
  Need advance();
  int descriptor() const { return socket_; }
  bool is_overdue() const { return Clock::now() > deadline_; }

  bool is_readable() const override { return !unread_.empty(); }
  bool is_writable() const override { return true; }
  ssize_t read(char* bytes, size_t size) override;
  ssize_t write(const char* bytes, size_t size) override;
  void get_remote_ip_and_port(std::string& address, int& port) const override;
  void get_local_ip_and_port(std::string& address, int& port) const override;
  // The library must not reach past this stream.
  socket_t socket() const override { return INVALID_SOCKET; }

 private:
  Need receive_head();
  Need send_answer();
  Need obstacle() const;

  int socket_;
  std::unique_ptr<BIO, decltype(&BIO_free_all)> channel_;
  Clock::time_point deadline_;
  bool has_head_ = false;
  std::string head_;
  std::string_view unread_;
  std::string answer_;
  size_t sent_ = 0;
};

}  // namespace kiln
