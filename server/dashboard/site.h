#pragma once

#include "proto/farm.pb.h"
#include "server/dashboard/sign_in.h"
#include "server/rpc/http_server.h"

namespace kiln {

// All that stands between a browser and the dashboard's API: its files, signing in, and the checks of where a request
// comes from. The coordinator has one, and so has `kiln dashboard` when it relays. Safe from several threads.
class Site {
 public:
  using Api = std::function<v1::WebReply(const v1::WebRequest&)>;

  Site(std::function<std::string()> read_token, Api api) : sign_in_(std::move(read_token)), api_(std::move(api)) {}

  // Signs in the first browser that opens it.
  std::string make_link(const Address& address, bool is_encrypted);
  HttpReply answer(const HttpRequest& request);

 private:
  HttpReply route(const HttpRequest& request);
  HttpReply redeem(const HttpRequest& request);
  HttpReply call_api(const HttpRequest& request) const;

  SignIn sign_in_;
  Api api_;
};

}  // namespace kiln
