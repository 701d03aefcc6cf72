#include "app/dashboard_command.h"

#include "app/sign_in_link.h"
#include "app/signals.h"
#include "core/text.h"
#include "gateway/gateway.h"
#include "server/dashboard/site.h"
#include "server/rpc/addresses.h"
#include "server/rpc/certificate.h"
#include "storage/files.h"
#include "wire/log.h"
#include "wire/machine.h"

namespace kiln {
namespace {

constexpr size_t kSecretBytes = 32;

// Empty for plain HTTP.
std::filesystem::path choose_certificate(const Arguments& arguments, const Address& listen) {
  if (!arguments.certificate.empty() || is_loopback(listen.host)) return arguments.certificate;
  const std::filesystem::path own = Home::from_environment().data / "dashboard.pem";
  ensure_certificate(own);
  return own;
}

// The gateway's own, so that a service needs no person's token. Each farm's differs.
std::string sign_in_secret(const Home& home, const JoinFile& join) {
  const std::filesystem::path file = home.data / "dashboard.secret";
  if (!std::filesystem::exists(file)) {
    create_private_folder(home.data, Durability::kSurvivesPowerLoss);
    write_private_file(file, random_hex(kSecretBytes), Durability::kSurvivesPowerLoss);
  }
  return read_if_present(file).value_or("") + join.certificate;
}

void serve_gateway(const Session& session, const Arguments& arguments, const std::string& engine) {
  const Address listen = Address::parse(arguments.listen.empty() ? "127.0.0.1:0" : arguments.listen, "--listen");
  const Address advertised = arguments.advertise.empty() ? listen : Address::parse(arguments.advertise, "--advertise");
  const std::filesystem::path certificate = choose_certificate(arguments, listen);
  const bool is_encrypted = !certificate.empty();
  const Value fingerprint = is_encrypted ? Value(certificate_fingerprint(certificate)) : Value();

  raise_file_limit();
  const Home home = Home::from_environment();
  const JoinFile join = session.connection.join();
  Gateway gateway(session.connection, home, engine, fingerprint);
  Site site({.files = dashboard_files(),
             .read_secret = [secret = sign_in_secret(home, join)] { return secret; },
             .api = [&](const HttpRequest& request) { return gateway.answer(request); },
             .check_token = [&](const std::string& token) { gateway.check_token(token); }});
  const auto answer = [&](const HttpRequest& request) {
    return request.path == "/healthz" ? HttpReply{.body = "ok\n"} : site.answer(request);
  };
  const HttpServer server(listen, answer, certificate);
  const Address address = reachable(advertised, server.address().port);
  if (arguments.no_link) {
    const Log log(arguments.quiet ? Log::Level::kWarning : Log::Level::kInfo,
                  arguments.json ? Log::Format::kJson : Log::Format::kText);
    log.info("gateway ready",
             {{"url", (is_encrypted ? "https://" : "http://") + address.text()}, {"certificate_sha256", fingerprint}});
  } else {
    // The add-on trusts only the certificate that its link names.
    const std::string pin = is_encrypted ? "#sha256=" + fingerprint.text() : "";
    offer_sign_in_link(
        session.console, arguments.no_browser, [&] { return site.make_link(address, is_encrypted, join.token) + pin; },
        fingerprint);
    session.console.remark("Serving the dashboard from here. Press Ctrl-C to stop.");
  }
  sleep_until_stopped(session.stop);
}

}  // namespace

void dashboard_command(const Session& session, const Arguments& arguments, const std::string& engine) {
  // A service may start before its coordinator.
  v1::Invitation invitation;
  if (!arguments.no_link) session.patiently([&] { invitation = session.connection.invite(session.stop); });
  const bool is_direct = !invitation.link().empty() && invitation.loopback() == loopback_identity() &&
                         arguments.listen.empty() && arguments.advertise.empty() && arguments.certificate.empty();
  if (is_direct) {
    offer_sign_in_link(session.console, arguments.no_browser,
                       [&] { return session.connection.invite(session.stop).link(); });
  } else {
    serve_gateway(session, arguments, engine);
  }
}

}  // namespace kiln
