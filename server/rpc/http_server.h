#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "core/error.h"
#include "wire/join_file.h"

namespace kiln {

enum HttpStatus : uint16_t {
  kHttpOk = 200,
  kHttpSeeOther = 303,
  kHttpBadRequest = 400,
  kHttpUnauthorized = 401,
  kHttpForbidden = 403,
  kHttpNotFound = 404,
  kHttpMethodNotAllowed = 405,
  kHttpConflict = 409,
  kHttpLengthRequired = 411,
  kHttpTooLarge = 413,
  kHttpTooManyRequests = 429,
  kHttpUnavailable = 503,
  kHttpInsufficientStorage = 507,
};

// A refusal that has a status of its own.
class HttpError : public Error {
 public:
  HttpError(HttpStatus status, const std::string& reason) : Error("{}", reason), status_(status) {}
  HttpStatus status() const { return status_; }

 private:
  HttpStatus status_;
};

// Takes the next piece of a body.
using HttpSink = std::function<void(std::string_view)>;

// A handler's way back to its connection.
class HttpChannel {
 public:
  virtual ~HttpChannel() = default;
  virtual void trust() = 0;
  virtual void read_body(uint64_t limit, const HttpSink& sink) = 0;
};

struct HttpRequest {
  std::string method;
  std::string path;
  std::map<std::string, std::string> parameters;
  // The numeric address that it came from.
  std::string peer;
  // The one that it came to.
  int port = 0;
  bool is_encrypted = false;
  // Headers, each empty if absent.
  std::string host;
  std::string origin;
  std::string fetch_site;
  std::string cookies;
  std::string key;
  // Whose call this is, once a Site has admitted it: the token that the link was made for.
  std::string token;
  // Requested when the server stops, or the peer leaves after sending its body. A handler that waits must heed it.
  std::stop_token stop;
  // Null in a request that no server made.
  HttpChannel* channel = nullptr;

  // Empty if it is absent.
  std::string parameter(const std::string& name) const;
  // The same. Throws InputError if it is not a whole number.
  std::optional<int64_t> number(const std::string& name) const;
  // Nothing of a body is read before one of these is called, so admit the caller first. They throw HttpError at once
  // for a body of over `limit` bytes or of unknown length, and Interrupted if the peer leaves or stalls.
  std::string read_body(uint64_t limit) const;
  void read_body(uint64_t limit, const HttpSink& sink) const;
  // Keeps a flood of other connections from cutting this one off.
  void trust() const;
};

struct HttpReply {
  int status = kHttpOk;
  std::string type = "text/plain";
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
  // In place of `body`, for admitted callers only. It runs on the handler's thread once the head is sent, and each
  // piece goes out at once. The sink throws Interrupted if the peer leaves or stalls. If this throws, the peer sees a
  // broken reply, and never a short one.
  std::function<void(const HttpSink&)> stream;
  // Of the stream, if it is known.
  std::optional<uint64_t> length;
};

// Answers requests until it is destroyed. Each handler has a thread to itself, and may block. No thread waits for a
// peer, unless its handler reads a body or streams a reply.
class HttpServer {
 public:
  using Handler = std::function<HttpReply(const HttpRequest&)>;

  // With a PEM file that holds a key and its certificates, it speaks HTTPS. Throws Error if the address is taken.
  HttpServer(Address address, Handler handler, const std::filesystem::path& certificate = {});
  // Asks the handlers to stop, and waits for them.
  ~HttpServer();

  // With the port that the system chose, if it was 0.
  const Address& address() const { return address_; }

 private:
  class Loop;

  Address address_;
  std::unique_ptr<Loop> loop_;
};

}  // namespace kiln
