#pragma once

#include <httplib.h>
#include <openssl/bio.h>

#include <memory>
#include <string>

#include "wire/waiting.h"

namespace kiln {

// One accepted socket, good for one request.
//
// cpp-httplib's own streams let any peer send a line of any length, and any number of headers, as slowly as it likes.
// This one takes in the request's head first, within limits of size and time, and shows the library nothing else.
class HttpConnection : public httplib::Stream {
 public:
  // Owns the socket. With a context, it speaks TLS.
  HttpConnection(int socket, SSL_CTX* tls);
  ~HttpConnection() override;
  HttpConnection(const HttpConnection&) = delete;
  HttpConnection& operator=(const HttpConnection&) = delete;

  // False if there is no request to answer: the peer left, was too slow, or sent too much and has been told so.
  bool receive_head();

  bool is_readable() const override { return !unread_.empty(); }
  bool is_writable() const override { return true; }
  ssize_t read(char* bytes, size_t size) override;
  ssize_t write(const char* bytes, size_t size) override;
  void get_remote_ip_and_port(std::string& address, int& port) const override;
  void get_local_ip_and_port(std::string& address, int& port) const override;
  // The library must not reach past this stream.
  socket_t socket() const override { return INVALID_SOCKET; }

 private:
  bool await(int events, Clock::time_point deadline) const;
  bool await_retry(Clock::time_point deadline) const;

  int socket_;
  std::unique_ptr<BIO, decltype(&BIO_free_all)> channel_;
  std::string head_;
  std::string_view unread_;
};

}  // namespace kiln
