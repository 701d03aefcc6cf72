#include "server/dashboard/site.h"

#include <algorithm>
#include <array>

#include "core/farm_errors.h"
#include "core/text.h"
#include "server/rpc/addresses.h"
#include "wire/forbidden.h"

namespace kiln {
namespace {

HttpReply failure(HttpStatus status, std::string_view reason) {
  HttpReply reply = json_reply(Value::object({{"error", printable(reason)}}));
  reply.status = status;
  return reply;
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
void require_own_page(const HttpRequest& request) {
  const bool own_origin = request.origin == scheme(request.is_encrypted) + request.host;
  const bool from_elsewhere = request.fetch_site == "cross-site" || request.fetch_site == "same-site";
  if (request.method == "POST" ? !own_origin : from_elsewhere || !(own_origin || request.origin.empty()))
    throw HttpError(kHttpForbidden, "the request came from another site");
}

// A pass is good for one path with one set of parameters.
std::string target_of(const std::string& path, const HttpRequest& request) {
  std::string target = path;
  for (const auto& [name, value] : request.parameters) {
    if (name != "pass") target += fmt::format(" {}:{} {}:{}", name.size(), name, value.size(), value);
  }
  return target;
}

HttpReply with_cookie(HttpReply reply, const std::string& cookie, const HttpRequest& request) {
  reply.headers.emplace_back("Set-Cookie", fmt::format("{}; Path=/; Max-Age={}; HttpOnly; SameSite=Strict{}", cookie,
                                                       std::chrono::seconds(SignIn::kCookieLife).count(),
                                                       request.is_encrypted ? "; Secure" : ""));
  return reply;
}

}  // namespace

HttpReply json_reply(const Value& value) { return {.type = "application/json", .body = value.dump()}; }

const char* media_type(std::string_view path) {
  constexpr auto kTypes = std::to_array<std::pair<std::string_view, const char*>>({
      {".html", "text/html; charset=utf-8"},
      {".js", "text/javascript; charset=utf-8"},
      {".mjs", "text/javascript; charset=utf-8"},
      {".css", "text/css; charset=utf-8"},
      {".json", "application/json"},
      {".svg", "image/svg+xml"},
      {".png", "image/png"},
      {".jpg", "image/jpeg"},
      {".jpeg", "image/jpeg"},
      {".webp", "image/webp"},
      {".mp4", "video/mp4"},
      {".woff2", "font/woff2"},
      {".zip", "application/zip"},
  });
  const auto* found = std::ranges::find_if(kTypes, [&](const auto& type) { return path.ends_with(type.first); });
  return found == kTypes.end() ? "application/octet-stream" : found->second;
}

std::string Site::make_link(const Address& address, bool is_encrypted, const std::string& token) {
  return fmt::format("{}{}/sign-in?ticket={}", scheme(is_encrypted), address.text(),
                     sign_in_.issue_ticket(SignIn::now(), token));
}

HttpReply Site::answer(const HttpRequest& request) {
  HttpReply reply;
  try {
    reply = route(request);
  } catch (const HttpError& error) {
    reply = failure(error.status(), error.what());
  } catch (const InputError& error) {
    reply = failure(kHttpBadRequest, error.what());
  } catch (const AccessDenied& error) {
    reply = failure(kHttpUnauthorized, error.what());
  } catch (const Forbidden& error) {
    reply = failure(kHttpForbidden, error.what());
  } catch (const DiskFull& error) {
    reply = failure(kHttpInsufficientStorage, error.what());
  } catch (const Unavailable& error) {
    reply = failure(kHttpUnavailable, error.what());
  } catch (const Error& error) {
    reply = failure(kHttpConflict, error.what());
  }
  reply.headers.insert(reply.headers.end(), {{"Content-Security-Policy", options_.content_policy},
                                             {"X-Content-Type-Options", "nosniff"},
                                             {"Cross-Origin-Resource-Policy", "same-origin"},
                                             {"Cross-Origin-Opener-Policy", "same-origin"},
                                             {"Referrer-Policy", "same-origin"},
                                             {"Cache-Control", "no-store"}});
  return reply;
}

HttpReply Site::file(std::string_view path, HttpStatus status) const {
  const auto found = std::ranges::find(options_.files, path, &WebFile::path);
  if (found == options_.files.end()) return {.status = kHttpNotFound, .body = "There is no such page.\n"};
  return {.status = status, .type = media_type(path), .body = std::string(found->content)};
}

HttpReply Site::route(const HttpRequest& request) {
  const bool is_api = request.path.starts_with(kApiPrefix);
  const bool is_sign_in = request.path == "/sign-in";
  const bool is_post = request.method == "POST";
  if (request.method != "GET" && request.method != "HEAD" && !(is_post && (is_api || is_sign_in))) {
    return {.status = kHttpMethodNotAllowed};
  }
  // The pages that turn a visitor away need their style.
  if (request.path.starts_with("/public/")) return file(request.path);
  // Under TLS a rebound name gains nothing: the browser rejects the certificate, and has no cookie for that name.
  if (!request.is_encrypted && !(is_loopback(request.peer) && names_loopback(request.host))) {
    return file("/public/elsewhere.html", kHttpForbidden);
  }
  if (is_sign_in && is_post) return sign_in(request);
  if (is_sign_in && request.method == "GET") return follow_link(request);
  if (!sign_in_.admits(request.cookies, SignIn::now())) {
    return is_api ? failure(kHttpUnauthorized, "not signed in") : file("/public/signed-out.html", kHttpUnauthorized);
  }
  return is_api ? call_api(request) : file(request.path == "/" ? "/index.html" : request.path);
}

// Either way the ticket leaves the address bar, and a browser that is already signed in stays so.
HttpReply Site::follow_link(const HttpRequest& request) {
  const auto granted = sign_in_.redeem(request.parameter("ticket"), request.port, SignIn::now());
  if (!granted) return {.status = kHttpSeeOther, .headers = {{"Location", "/#spent"}}};
  constexpr std::string_view kBlank = "KEY";
  HttpReply reply = file("/public/signing-in.html");
  reply.body.replace(reply.body.find(kBlank), kBlank.size(), granted->key);
  return with_cookie(std::move(reply), granted->cookie, request);
}

// The caller is a stranger, so no body is read: a join file's token comes in the key's header.
HttpReply Site::sign_in(const HttpRequest& request) {
  require_own_page(request);
  std::optional<SignIn::Credentials> granted;
  if (!request.key.empty() && options_.check_token) {
    options_.check_token(request.key);
    granted = sign_in_.grant(request.key, request.port, SignIn::now());
  } else {
    granted = sign_in_.redeem(request.parameter("ticket"), request.port, SignIn::now());
  }
  if (!granted) throw AccessDenied("this link has been used, or is over {} minutes old", SignIn::kTicketLife.count());
  return with_cookie(json_reply(Value::object({{"key", granted->key}})), granted->cookie, request);
}

HttpReply Site::call_api(HttpRequest request) {
  require_own_page(request);
  const SignIn::Time now = SignIn::now();
  const std::optional<std::string> token =
      request.method != "POST" && request.parameters.contains("pass")
          ? sign_in_.open_pass(request.parameter("pass"), target_of(request.path, request), request.port, now)
          : sign_in_.open_key(request.key, request.port, now);
  if (!token) throw AccessDenied("not signed in");
  request.token = *token;
  request.trust();
  if (request.method == "POST" && request.path == "/api/pass") {
    const std::string target = target_of(request.parameter("pass"), request);
    return json_reply(Value::object({{"pass", sign_in_.issue_pass(*token, target, request.port, now)}}));
  }
  if (request.method == "POST" && request.path == "/api/link") {
    if (options_.check_token) options_.check_token(*token);
    return json_reply(Value::object({{"ticket", sign_in_.issue_ticket(now, *token)}}));
  }
  return options_.api(request);
}

}  // namespace kiln
