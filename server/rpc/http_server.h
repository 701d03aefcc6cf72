#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "wire/join_file.h"

namespace kiln {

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
};

struct HttpReply {
  int status = 200;
  std::string type = "text/plain";
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
};

// Answers requests on several threads until it is destroyed. No thread waits for a peer, and a request's body is never
// read.
class HttpServer {
 public:
  using Handler = std::function<HttpReply(const HttpRequest&)>;

  // With a PEM file that holds a key and its certificates, it speaks HTTPS. Throws Error if the address is taken.
  HttpServer(Address address, Handler handler, const std::filesystem::path& certificate = {});
  ~HttpServer();

  // With the port that the system chose, if it was 0.
  const Address& address() const { return address_; }

 private:
  class Loop;

  Address address_;
  std::unique_ptr<Loop> loop_;
};

}  // namespace kiln
