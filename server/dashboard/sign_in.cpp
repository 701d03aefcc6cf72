#include "server/dashboard/sign_in.h"

#include <openssl/hmac.h>

#include <charconv>

#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"
#include "server/rpc/identity.h"

namespace kiln {
namespace {

constexpr size_t kTicketBytes = 16;

std::string sign(const std::string& token, const std::string& text) {
  Hash signature;
  const auto* bytes = reinterpret_cast<const unsigned char*>(text.data());
  if (token.empty() || HMAC(EVP_sha256(), token.data(), static_cast<int>(token.size()), bytes, text.size(),
                            signature.digest.data(), nullptr) == nullptr) {
    throw Error("the client's token cannot be read");
  }
  return signature.hex();
}

// Browsers share cookies among a host's ports, so each farm's has a name of its own.
std::string cookie_prefix(const std::string& token) { return fmt::format("kiln_{:.8}=", sign(token, "cookie name")); }

std::string key_purpose(int port) { return fmt::format("key for port {}", port); }

std::string signed_date(const std::string& token, std::string_view purpose, int64_t expiry) {
  return fmt::format("{}.{}", expiry, sign(token, fmt::format("{} until {}", purpose, expiry)));
}

bool is_valid(std::string_view given, const std::string& token, std::string_view purpose, SignIn::Time now) {
  int64_t expiry = 0;
  std::from_chars(std::to_address(given.begin()), std::to_address(given.end()), expiry);
  return expiry >= now.time_since_epoch().count() && is_secret(given, signed_date(token, purpose, expiry));
}

}  // namespace

std::string SignIn::issue_ticket(Time now) {
  const std::string ticket = random_hex(kTicketBytes);
  const std::scoped_lock lock(mutex_);
  std::erase_if(tickets_, [&](const auto& entry) { return entry.second < now; });
  tickets_[sign(read_token_(), "ticket " + ticket)] = now + kTicketLife;
  return ticket;
}

std::optional<SignIn::Credentials> SignIn::redeem(const std::string& ticket, int port, Time now) {
  const std::string token = read_token_();
  const std::scoped_lock lock(mutex_);
  const auto known = tickets_.extract(sign(token, "ticket " + ticket));
  if (!known || known.mapped() < now) return std::nullopt;
  const int64_t expiry = (now + kCookieLife).time_since_epoch().count();
  return Credentials{cookie_prefix(token) + signed_date(token, "cookie", expiry),
                     signed_date(token, key_purpose(port), expiry)};
}

bool SignIn::admits(std::string_view cookies, Time now) const {
  const std::string token = read_token_();
  const std::string prefix = cookie_prefix(token);
  const size_t start = cookies.find(prefix);
  if (start == std::string_view::npos) return false;
  const std::string_view cookie = cookies.substr(start, cookies.find(';', start) - start);
  return is_valid(cookie.substr(prefix.size()), token, "cookie", now);
}

bool SignIn::accepts_key(std::string_view key, int port, Time now) const {
  return is_valid(key, read_token_(), key_purpose(port), now);
}

}  // namespace kiln
