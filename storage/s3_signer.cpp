#include "storage/s3_signer.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <ranges>

#include "core/error.h"
#include "core/suggest.h"
#include "core/text.h"
#include "storage/home.h"

namespace kiln {
namespace {

constexpr std::string_view kAlgorithm = "AWS4-HMAC-SHA256";
constexpr std::string_view kSchemeEnd = "://";

Hash hmac(std::string_view key, std::string_view text) {
  Hash result;
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), reinterpret_cast<const uint8_t*>(text.data()),
           text.size(), result.digest.data(), nullptr) == nullptr) {
    throw Error("a URL cannot be signed");
  }
  return result;
}

std::string names_of(const S3Signer::Fields& headers) {
  return fmt::format("{}", fmt::join(headers | std::views::keys, ";"));
}

std::string required_variable(const char* name, const char* meaning) {
  if (const std::optional<std::string> value = environment_variable(name)) return *value;
  throw InputError("a store in a bucket needs {} set to {}", name, meaning);
}

// It is written as libcurl will name the host, which is signed.
std::string checked_endpoint(const std::string& given) {
  std::string url = lower_case(given);
  while (url.ends_with('/')) url.pop_back();
  const bool is_secure = url.starts_with("https://");
  const std::string host =
      is_secure || url.starts_with("http://") ? url.substr(url.find(kSchemeEnd) + kSchemeEnd.size()) : "";
  if (host.empty() || escape_url(host, ":[]") != host) {
    throw InputError("an S3 endpoint is http://HOST:PORT or https://HOST, with nothing more");
  }
  return url.ends_with(is_secure ? ":443" : ":80") ? url.substr(0, url.rfind(':')) : url;
}

}  // namespace

std::string escape_url(std::string_view text, std::string_view kept) {
  constexpr std::string_view kUnreserved = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~";
  std::string escaped;
  for (const char letter : text) {
    if (kUnreserved.find(letter) != std::string_view::npos || kept.find(letter) != std::string_view::npos) {
      escaped += letter;
    } else {
      escaped += fmt::format("%{:02X}", static_cast<uint8_t>(letter));
    }
  }
  return escaped;
}

S3Settings S3Settings::from_environment(const std::string& url) {
  constexpr std::string_view kScheme = "s3://";
  std::string path = url.starts_with(kScheme) ? url.substr(kScheme.size()) : "";
  if (!path.ends_with('/')) path += '/';
  S3Settings settings{.bucket = path.substr(0, path.find('/')), .prefix = path.substr(path.find('/') + 1)};
  // Servers and clients differ in what they make of such parts.
  const auto has = [&](std::string_view part) { return ('/' + path).find(part) != std::string::npos; };
  if (escape_url(settings.bucket) != settings.bucket || has("//") || has("/./") || has("/../")) {
    throw InputError("--store is {}, but should be s3://BUCKET/PREFIX", in_quotes(url));
  }
  const std::optional<std::string> own = environment_variable("AWS_ENDPOINT_URL_S3");
  settings.endpoint =
      checked_endpoint(own ? *own : required_variable("AWS_ENDPOINT_URL", "the S3 server's address, as https://HOST"));
  settings.public_endpoint = checked_endpoint(environment_variable("KILN_S3_PUBLIC_URL").value_or(settings.endpoint));
  settings.region =
      environment_variable("AWS_REGION").value_or(environment_variable("AWS_DEFAULT_REGION").value_or("us-east-1"));
  settings.key_id = required_variable("AWS_ACCESS_KEY_ID", "a key that may list, read, write and delete in it");
  settings.secret = required_variable("AWS_SECRET_ACCESS_KEY", "that key's secret");
  settings.session_token = environment_variable("AWS_SESSION_TOKEN").value_or("");
  return settings;
}

S3Signer::S3Signer(const S3Settings& settings, std::string endpoint, std::chrono::sys_seconds from,
                   std::chrono::seconds life)
    : endpoint_(std::move(endpoint)),
      time_(fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(from.time_since_epoch().count()))) {
  const std::string date = time_.substr(0, time_.find('T'));
  scope_ = fmt::format("{}/{}/s3/aws4_request", date, settings.region);
  key_ = hmac("AWS4" + settings.secret, date);
  for (const std::string_view part : {settings.region.c_str(), "s3", "aws4_request"}) key_ = hmac(key_.bytes(), part);
  authority_ = {{"X-Amz-Algorithm", std::string(kAlgorithm)},
                {"X-Amz-Credential", settings.key_id + '/' + scope_},
                {"X-Amz-Date", time_},
                {"X-Amz-Expires", std::to_string(life.count())}};
  if (!settings.session_token.empty()) authority_["X-Amz-Security-Token"] = settings.session_token;
}

std::string S3Signer::url(std::string_view method, const std::string& path, const Fields& parameters,
                          const Fields& headers) const {
  return endpoint_ + path + tail(parameters, headers) + signature(method, path, parameters, headers).hex();
}

std::string S3Signer::tail(const Fields& parameters, const Fields& headers) const {
  return fmt::format("?{}&X-Amz-Signature=", query(parameters, with_host(headers)));
}

Hash S3Signer::signature(std::string_view method, const std::string& path, const Fields& parameters,
                         const Fields& headers) const {
  const Fields all = with_host(headers);
  std::string request = fmt::format("{}\n{}\n{}\n", method, path, query(parameters, all));
  for (const auto& [name, value] : all) request += fmt::format("{}:{}\n", name, value);
  request += fmt::format("\n{}\nUNSIGNED-PAYLOAD", names_of(all));
  return hmac(key_.bytes(), fmt::format("{}\n{}\n{}\n{}", kAlgorithm, time_, scope_, Hash::of(request).hex()));
}

std::string S3Signer::query(Fields parameters, const Fields& headers) const {
  parameters.insert(authority_.begin(), authority_.end());
  parameters["X-Amz-SignedHeaders"] = names_of(headers);
  std::string text;
  for (const auto& [name, value] : parameters)
    text += fmt::format("{}{}={}", text.empty() ? "" : "&", name, escape_url(value));
  return text;
}

S3Signer::Fields S3Signer::with_host(Fields headers) const {
  headers["host"] = endpoint_.substr(endpoint_.find(kSchemeEnd) + kSchemeEnd.size());
  return headers;
}

}  // namespace kiln
