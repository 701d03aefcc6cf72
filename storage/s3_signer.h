#pragma once

#include <chrono>
#include <map>
#include <string>

#include "core/hash.h"

namespace kiln {

// Where a bucket is, and the keys to it.
struct S3Settings {
  // Takes s3://BUCKET/PREFIX, and the rest from the variables that docs/farm.md lists. Throws InputError.
  static S3Settings from_environment(const std::string& url);

  std::string bucket;
  // Empty, or ending in a slash.
  std::string prefix;
  // Each is a scheme and a host. The second is how workers and clients reach the server.
  std::string endpoint;
  std::string public_endpoint;
  std::string region;
  std::string key_id;
  std::string secret;
  std::string session_token;
};

// Makes URLs that carry their own authority for a while, by AWS Signature Version 4. libcurl signs only headers.
class S3Signer {
 public:
  using Fields = std::map<std::string, std::string>;

  S3Signer(const S3Settings& settings, std::string endpoint, std::chrono::sys_seconds from, std::chrono::seconds life);

  // Paths are already escaped, and the names of headers are in lower case. A request must have the signed headers.
  std::string url(std::string_view method, const std::string& path, const Fields& parameters = {},
                  const Fields& headers = {}) const;
  // Its two last parts. The first depends on the names of the headers, and not on their values.
  std::string tail(const Fields& parameters, const Fields& headers) const;
  Hash signature(std::string_view method, const std::string& path, const Fields& parameters,
                 const Fields& headers) const;

 private:
  std::string query(Fields parameters, const Fields& headers) const;
  Fields with_host(Fields headers) const;

  std::string endpoint_;
  std::string time_;
  std::string scope_;
  Hash key_;
  Fields authority_;
};

// Percent-encodes all but the unreserved characters and those in `kept`.
std::string escape_url(std::string_view text, std::string_view kept = "");

}  // namespace kiln
