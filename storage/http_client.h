#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "storage/blob_stream.h"

namespace kiln {

struct HttpCall {
  const char* method = "GET";
  std::string url;
  // HOST:PORT to connect to in place of the URL's, which the request still names.
  std::string via;
  // Each is "Name: value".
  std::vector<std::string> headers;
  std::optional<BlobStream> body;
  // What comes after this much of the answer is not read.
  size_t most_bytes = size_t{8} << 20;
  // It fails once next to nothing has moved for this long.
  std::chrono::seconds patience{20};
  std::stop_token stop;
};

struct HttpAnswer {
  bool is_success() const { return status / 100 == 2; }

  int status = 0;
  std::string body;
  // Of the whole resource, even if only a range or the headers were asked for. Negative if it is not given.
  int64_t size = -1;
};

// Makes HTTP and HTTPS calls, and keeps their connections open. It uses no proxy and follows no redirect. Safe from
// several threads.
class HttpClient {
 public:
  // Throws Unavailable if no whole answer comes, Interrupted if stopped, and whatever the body throws. No message has
  // the URL, which may be a secret.
  HttpAnswer send(HttpCall call);

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<void>> idle_;
};

// Calls `action` for each index below `count`, on up to that many threads, since each waits for the network. After one
// throws, no more are begun, and that exception comes out.
void for_each_at_once(size_t count, size_t threads, const std::function<void(size_t)>& action);

}  // namespace kiln
