#include "app/dashboard_command.h"

#include "app/sign_in_link.h"
#include "app/signals.h"
#include "server/dashboard/web_call.h"
#include "server/rpc/addresses.h"
#include "server/rpc/certificate.h"

namespace kiln {
namespace {

// Empty for plain HTTP.
std::filesystem::path choose_certificate(const Arguments& arguments, const Address& listen) {
  if (!arguments.certificate.empty() || is_loopback(listen.host)) return arguments.certificate;
  const std::filesystem::path own = Home::from_environment().data / "dashboard.pem";
  ensure_certificate(own);
  return own;
}

void relay(const Session& session, const std::filesystem::path& join_file, const Arguments& arguments) {
  const Address listen = Address::parse(arguments.listen.empty() ? "127.0.0.1:0" : arguments.listen, "--listen");
  const Address advertised = arguments.advertise.empty() ? listen : Address::parse(arguments.advertise, "--advertise");
  const std::filesystem::path certificate = choose_certificate(arguments, listen);
  const bool is_encrypted = !certificate.empty();
  const Value fingerprint = is_encrypted ? Value(certificate_fingerprint(certificate)) : Value();

  Site site({.files = dashboard_files(),
             .read_secret = [&] { return JoinFile::read(join_file).token; },
             .api =
                 [&](const HttpRequest& request) {
                   return to_http_reply(session.connection.browse(to_web_request(request), request.stop));
                 }});
  const HttpServer server(listen, [&](const HttpRequest& request) { return site.answer(request); }, certificate);
  const Address address = reachable(advertised, server.address().port);
  offer_sign_in_link(
      session.console, arguments.no_browser, [&] { return site.make_link(address, is_encrypted); }, fingerprint);
  session.console.remark("Serving the dashboard from here. Press Ctrl-C to stop.");
  sleep_until_stopped(session.stop);
}

}  // namespace

void dashboard_command(const Session& session, const std::filesystem::path& join_file, const Arguments& arguments) {
  v1::Invitation invitation;
  session.patiently([&] { invitation = session.connection.invite(session.stop); });
  const bool is_direct = !invitation.link().empty() && invitation.loopback() == loopback_identity() &&
                         arguments.listen.empty() && arguments.advertise.empty() && arguments.certificate.empty();
  if (is_direct) {
    offer_sign_in_link(session.console, arguments.no_browser,
                       [&] { return session.connection.invite(session.stop).link(); });
  } else {
    relay(session, join_file, arguments);
  }
}

}  // namespace kiln
