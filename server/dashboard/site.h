#pragma once

#include "core/value.h"
#include "server/dashboard/sign_in.h"
#include "server/dashboard/web_files.h"
#include "server/rpc/http_server.h"

namespace kiln {

inline constexpr std::string_view kApiPrefix = "/api/";

// Nothing may be loaded from elsewhere, run inline or parsed from a string as markup, and no other page may frame this.
inline constexpr const char* kStrictContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

struct SiteOptions {
  // They must include those of web/dashboard/public, under /public.
  std::span<const WebFile> files;
  // Everyone is signed out when it changes.
  std::function<std::string()> read_secret;
  // Answers each GET or POST under /api/ that is signed in and comes from the site's own page. What it throws is sent
  // as {"error": ...}, with 400 for InputError, 401 for AccessDenied, 403 for Forbidden, 507 for DiskFull, 503 for
  // Unavailable and 409 for any other Error.
  HttpServer::Handler api;
  // If it is set, a browser may sign in with a join file's token. Throws AccessDenied unless the farm knows the token.
  std::function<void(const std::string& token)> check_token;
  std::string content_policy = kStrictContentPolicy;
};

// All that stands between a browser and an API: the page's files, signing in, and the checks of where a request comes
// from. Safe from several threads.
class Site {
 public:
  explicit Site(SiteOptions options) : options_(std::move(options)), sign_in_(options_.read_secret) {}

  // Signs in the first browser that opens it. That browser's requests then carry the token.
  std::string make_link(const Address& address, bool is_encrypted, const std::string& token = "");
  HttpReply answer(const HttpRequest& request);

 private:
  HttpReply file(std::string_view path, HttpStatus status = kHttpOk) const;
  HttpReply route(const HttpRequest& request);
  HttpReply follow_link(const HttpRequest& request);
  HttpReply sign_in(const HttpRequest& request);
  HttpReply call_api(HttpRequest request);

  SiteOptions options_;
  SignIn sign_in_;
};

HttpReply json_reply(const Value& value);
// By a file's extension.
const char* media_type(std::string_view path);

}  // namespace kiln
