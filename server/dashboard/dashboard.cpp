#include "server/dashboard/dashboard.h"

#include "server/dashboard/api.h"
#include "server/dashboard/web_call.h"
#include "server/rpc/addresses.h"

namespace kiln {

Dashboard::Dashboard(Coordinator& coordinator, const Identity& identity)
    : api_(std::make_unique<DashboardApi>(coordinator)),
      site_({.files = dashboard_files(),
             .read_secret = [&identity] { return identity.token(Role::kAdmin); },
             .api =
                 [this, &identity](const HttpRequest& request) {
                   return to_http_reply(browse(identity.identify(request.token), to_web_request(request)));
                 },
             .check_token = [&identity](const std::string& token) { identity.identify(token); }}) {}

Dashboard::~Dashboard() = default;

void Dashboard::serve_at(const Address& address) {
  const std::scoped_lock lock(mutex_);
  if (is_loopback(address.host)) loopback_ = address;
  if (is_wildcard(address.host)) loopback_ = {address.host == "::" ? "::1" : "127.0.0.1", address.port};
}

v1::Invitation Dashboard::invite(const Caller& caller) {
  const std::scoped_lock lock(mutex_);
  v1::Invitation invitation;
  invitation.set_loopback(loopback_identity());
  if (loopback_) invitation.set_link(site_.make_link(*loopback_, false, caller.token));
  return invitation;
}

v1::WebReply Dashboard::browse(const Caller& caller, const v1::WebRequest& request) {
  return api_->answer(caller, request);
}

}  // namespace kiln
