#include "server/dashboard/sign_in.h"

#include <openssl/hmac.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <charconv>
#include <memory>

#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"

namespace kiln {
namespace {

constexpr size_t kTicketBytes = 16;
constexpr int kMostTicketsOfOne = 64;
// Of AES-256-GCM.
constexpr size_t kNonceBytes = 12;
constexpr size_t kTagBytes = 16;

unsigned char* bytes_of(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

Hash sign(const std::string& secret, std::string text) {
  Hash signature;
  if (secret.empty() || HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()), bytes_of(text), text.size(),
                             signature.digest.data(), nullptr) == nullptr) {
    throw Error("the client's token cannot be read");
  }
  return signature;
}

// Browsers share cookies among a host's ports, so each farm's has a name of its own.
std::string cookie_prefix(const std::string& secret) {
  return fmt::format("kiln_{:.8}=", sign(secret, "cookie name").hex());
}

std::string key_purpose(int port) { return fmt::format("key for port {}", port); }
std::string pass_purpose(const std::string& path, int port) {
  return fmt::format("pass for port {} to {}", port, path);
}

// Encrypts or decrypts in place. `box` is a nonce, a tag and the content. Each purpose and date has a key of its own.
bool apply_cipher(std::string& box, bool encrypts, const std::string& secret, std::string_view purpose,
                  int64_t expiry) {
  const Hash key = sign(secret, fmt::format("{} until {}", purpose, expiry));
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> owned(EVP_CIPHER_CTX_new(),
                                                                              EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* cipher = owned.get();
  unsigned char* tag = bytes_of(box) + kNonceBytes;
  unsigned char* content = tag + kTagBytes;
  int count = static_cast<int>(box.size() - kNonceBytes - kTagBytes);
  return EVP_CipherInit(cipher, EVP_aes_256_gcm(), key.digest.data(), bytes_of(box), encrypts ? 1 : 0) == 1 &&
         (encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, kTagBytes, tag) == 1) &&
         EVP_CipherUpdate(cipher, content, &count, content, count) == 1 &&
         EVP_CipherFinal(cipher, content + count, &count) == 1 &&
         (!encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, kTagBytes, tag) == 1);
}

std::string seal(const std::string& content, const std::string& secret, std::string_view purpose, SignIn::Time until) {
  const int64_t expiry = until.time_since_epoch().count();
  std::string box = boost::algorithm::unhex(random_hex(kNonceBytes + kTagBytes)) + content;
  if (!apply_cipher(box, true, secret, purpose, expiry)) throw Error("OpenSSL could not seal a key");
  return fmt::format("{}.{}", expiry, boost::algorithm::hex_lower(box));
}

std::optional<std::string> unseal(std::string_view sealed, const std::string& secret, std::string_view purpose,
                                  SignIn::Time now) try {
  int64_t expiry = 0;
  std::from_chars(std::to_address(sealed.begin()), std::to_address(sealed.end()), expiry);
  const std::string prefix = fmt::format("{}.", expiry);
  if (expiry < now.time_since_epoch().count() || !sealed.starts_with(prefix)) return std::nullopt;
  std::string box = boost::algorithm::unhex(std::string(sealed.substr(prefix.size())));
  if (box.size() < kNonceBytes + kTagBytes || !apply_cipher(box, false, secret, purpose, expiry)) return std::nullopt;
  return box.substr(kNonceBytes + kTagBytes);
} catch (const boost::algorithm::hex_decode_error&) {
  return std::nullopt;
}

}  // namespace

std::string SignIn::issue_ticket(Time now, const std::string& token) {
  const std::string ticket = random_hex(kTicketBytes);
  const std::scoped_lock lock(mutex_);
  std::erase_if(tickets_, [&](const Ticket& known) { return known.expiry < now; });
  if (std::ranges::count(tickets_, token, &Ticket::token) == kMostTicketsOfOne)
    tickets_.erase(std::ranges::find(tickets_, token, &Ticket::token));
  tickets_.push_back({sign(read_secret_(), "ticket " + ticket).hex(), token, now + kTicketLife});
  return ticket;
}

std::optional<SignIn::Credentials> SignIn::redeem(const std::string& ticket, int port, Time now) {
  const std::string signature = sign(read_secret_(), "ticket " + ticket).hex();
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(tickets_, signature, &Ticket::signature);
  if (found == tickets_.end() || found->expiry < now) return std::nullopt;
  Credentials granted = grant(found->token, port, now);
  tickets_.erase(found);
  return granted;
}

SignIn::Credentials SignIn::grant(const std::string& token, int port, Time now) const {
  const std::string secret = read_secret_();
  return {cookie_prefix(secret) + seal("", secret, "cookie", now + kCookieLife),
          seal(token, secret, key_purpose(port), now + kCookieLife)};
}

bool SignIn::admits(std::string_view cookies, Time now) const {
  const std::string secret = read_secret_();
  const std::string prefix = cookie_prefix(secret);
  const size_t start = cookies.find(prefix);
  if (start == std::string_view::npos) return false;
  const std::string_view cookie = cookies.substr(start, cookies.find(';', start) - start);
  return unseal(cookie.substr(prefix.size()), secret, "cookie", now).has_value();
}

std::optional<std::string> SignIn::open_key(std::string_view key, int port, Time now) const {
  return unseal(key, read_secret_(), key_purpose(port), now);
}

std::string SignIn::issue_pass(const std::string& token, const std::string& path, int port, Time now) const {
  return seal(token, read_secret_(), pass_purpose(path, port), now + kPassLife);
}

std::optional<std::string> SignIn::open_pass(std::string_view pass, const std::string& path, int port, Time now) const {
  return unseal(pass, read_secret_(), pass_purpose(path, port), now);
}

}  // namespace kiln
