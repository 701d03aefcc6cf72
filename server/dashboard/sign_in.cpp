#include "server/dashboard/sign_in.h"

#include <openssl/hmac.h>

#include <charconv>

#include "core/error.h"
#include "core/hash.h"
#include "server/rpc/identity.h"
#include "wire/text.h"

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

std::string make_cookie(const std::string& token, int64_t expiry) {
  return fmt::format("{}{}.{}", cookie_prefix(token), expiry, sign(token, fmt::format("cookie until {}", expiry)));
}

}  // namespace

std::string SignIn::issue_ticket(Time now) {
  const std::string ticket = random_hex(kTicketBytes);
  const std::scoped_lock lock(mutex_);
  std::erase_if(tickets_, [&](const auto& entry) { return entry.second < now; });
  tickets_[sign(read_token_(), "ticket " + ticket)] = now + kTicketLife;
  return ticket;
}

std::optional<std::string> SignIn::redeem(const std::string& ticket, Time now) {
  const std::string token = read_token_();
  const std::scoped_lock lock(mutex_);
  const auto known = tickets_.extract(sign(token, "ticket " + ticket));
  if (!known || known.mapped() < now) return std::nullopt;
  return make_cookie(token, (now + kCookieLife).time_since_epoch().count());
}

bool SignIn::admits(std::string_view cookies, Time now) const {
  const std::string token = read_token_();
  const std::string prefix = cookie_prefix(token);
  const size_t start = cookies.find(prefix);
  if (start == std::string_view::npos) return false;
  const std::string_view cookie = cookies.substr(start, cookies.find(';', start) - start);
  int64_t expiry = 0;
  std::from_chars(std::to_address(cookie.begin() + std::ssize(prefix)), std::to_address(cookie.end()), expiry);
  return expiry >= now.time_since_epoch().count() && is_secret(cookie, make_cookie(token, expiry));
}

}  // namespace kiln
