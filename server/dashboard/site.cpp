#include "server/dashboard/site.h"

#include <algorithm>

#include "core/farm_errors.h"
#include "core/text.h"
#include "core/value.h"
#include "server/dashboard/web_files.h"
#include "server/rpc/addresses.h"

namespace kiln {
namespace {

enum HttpStatus : uint16_t {
  kOk = 200,
  kSeeOther = 303,
  kBadRequest = 400,
  kUnauthorized = 401,
  kForbidden = 403,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kConflict = 409,
  kUnavailable = 503,
};

constexpr std::string_view kApiPrefix = "/api/";
constexpr const char* kJson = "application/json";
// Nothing may be loaded from elsewhere, run inline or parsed from a string as markup, and no other page may frame this.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

const char* type_of(std::string_view path) {
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  return path.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

HttpReply file(std::string_view path, HttpStatus status = kOk) {
  const auto found = std::ranges::find(web_files(), path, &WebFile::path);
  if (found == web_files().end()) return {.status = kNotFound, .body = "There is no such page.\n"};
  return {.status = status, .type = type_of(path), .body = std::string(found->content)};
}

HttpReply failure(HttpStatus status, std::string_view reason) {
  return {.status = status, .type = kJson, .body = Value::object({{"error", printable(reason)}}).dump()};
}

// A page that has had its own name rebound to this address still sends that name.
bool names_loopback(const std::string& host) try {
  const bool has_port = host.find(':') != std::string::npos && !host.ends_with(']');
  return is_loopback(Address::parse(has_port ? host : host + ":80", "Host").host);
} catch (const InputError&) {
  return false;
}

const char* scheme(bool is_encrypted) { return is_encrypted ? "https://" : "http://"; }

// SameSite alone would let in a page from another port of this host.
bool is_from_own_page(const HttpRequest& request) {
  const bool own_origin = request.origin == scheme(request.is_encrypted) + request.host;
  if (request.method == "POST") return own_origin;
  return (own_origin || request.origin.empty()) && request.fetch_site != "cross-site" &&
         request.fetch_site != "same-site";
}

}  // namespace

std::string Site::make_link(const Address& address, bool is_encrypted) {
  return fmt::format("{}{}/sign-in?ticket={}", scheme(is_encrypted), address.text(),
                     sign_in_.issue_ticket(SignIn::now()));
}

HttpReply Site::answer(const HttpRequest& request) {
  HttpReply reply;
  try {
    reply = route(request);
  } catch (const InputError& error) {
    reply = failure(kBadRequest, error.what());
  } catch (const AccessDenied& error) {
    reply = failure(kUnauthorized, error.what());
  } catch (const Unavailable& error) {
    reply = failure(kUnavailable, error.what());
  } catch (const Error& error) {
    reply = failure(kConflict, error.what());
  }
  reply.headers.insert(reply.headers.end(), {{"Content-Security-Policy", kContentPolicy},
                                             {"X-Content-Type-Options", "nosniff"},
                                             {"Cross-Origin-Resource-Policy", "same-origin"},
                                             {"Cross-Origin-Opener-Policy", "same-origin"},
                                             {"Referrer-Policy", "same-origin"},
                                             {"Cache-Control", "no-store"}});
  return reply;
}

HttpReply Site::route(const HttpRequest& request) {
  const bool is_api = request.path.starts_with(kApiPrefix);
  if (request.method != "GET" && request.method != "HEAD" && !(is_api && request.method == "POST")) {
    return {.status = kMethodNotAllowed};
  }
  // The pages that turn a visitor away need their style.
  if (request.path.starts_with("/public/")) return file(request.path);
  // Under TLS a rebound name gains nothing: the browser rejects the certificate, and has no cookie for that name.
  if (!request.is_encrypted && !(is_loopback(request.peer) && names_loopback(request.host))) {
    return file("/public/elsewhere.html", kForbidden);
  }
  if (request.path == "/sign-in" && request.method == "GET") return redeem(request);
  if (!sign_in_.admits(request.cookies, SignIn::now())) {
    return is_api ? failure(kUnauthorized, "not signed in") : file("/public/signed-out.html", kUnauthorized);
  }
  if (!is_api) return file(request.path == "/" ? "/index.html" : request.path);
  if (!is_from_own_page(request)) return failure(kForbidden, "the request came from another site");
  if (!sign_in_.accepts_key(request.key, request.port, SignIn::now())) return failure(kUnauthorized, "not signed in");
  return call_api(request);
}

// Either way the ticket leaves the address bar, and a browser that is already signed in stays so.
HttpReply Site::redeem(const HttpRequest& request) {
  const auto ticket = request.parameters.find("ticket");
  const std::optional<SignIn::Credentials> granted =
      ticket == request.parameters.end() ? std::nullopt : sign_in_.redeem(ticket->second, request.port, SignIn::now());
  if (!granted) return {.status = kSeeOther, .headers = {{"Location", "/"}}};
  constexpr std::string_view kBlank = "KEY";
  HttpReply reply = file("/public/signing-in.html");
  reply.body.replace(reply.body.find(kBlank), kBlank.size(), granted->key);
  reply.headers.emplace_back(
      "Set-Cookie",
      fmt::format("{}; Path=/; Max-Age={}; HttpOnly; SameSite=Strict{}", granted->cookie,
                  std::chrono::seconds(SignIn::kCookieLife).count(), request.is_encrypted ? "; Secure" : ""));
  return reply;
}

HttpReply Site::call_api(const HttpRequest& request) const {
  v1::WebRequest call;
  call.set_is_action(request.method == "POST");
  call.set_path(request.path.substr(kApiPrefix.size()));
  for (const auto& [name, value] : request.parameters) (*call.mutable_parameters())[printable_line(name)] = value;
  v1::WebReply answer = api_(call);
  HttpReply reply{.type = answer.is_picture() ? "image/jpeg" : kJson, .body = std::move(*answer.mutable_body())};
  if (answer.is_behind()) reply.headers.emplace_back("Kiln-Behind", "1");
  return reply;
}

}  // namespace kiln
