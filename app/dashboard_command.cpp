#include "app/dashboard_command.h"

#include <spawn.h>
#include <unistd.h>

#include <array>

#include "app/signals.h"
#include "core/farm_errors.h"
#include "server/dashboard/site.h"
#include "server/rpc/addresses.h"
#include "server/rpc/certificate.h"
#include "storage/files.h"

namespace kiln {
namespace {

// Every user can read a program's arguments, so a browser is given this private page, which leads on to the link.
std::filesystem::path write_forwarding_page(const std::string& link) {
  if (!link.starts_with("http") || link.find_first_of("\"<") != std::string::npos)
    throw Error("it is not a web address");
  const std::filesystem::path page = std::filesystem::absolute(Home::from_environment().data / "sign-in.html");
  create_private_folder(page.parent_path(), Durability::kCache);
  write_private_file(
      page, fmt::format(R"(<!doctype html><title>Kiln</title><meta http-equiv="refresh" content="0;url={}">)", link),
      Durability::kCache);
  return page;
}

// The link that is printed is enough if this fails. With no display, xdg-open would take over the terminal.
void open_browser(const std::function<std::string()>& make_link) try {
  if (!environment_variable("DISPLAY") && !environment_variable("WAYLAND_DISPLAY")) return;
  std::string program = "xdg-open";
  std::string page = write_forwarding_page(make_link());
  const std::array<char*, 3> words{program.data(), page.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // A browser that inherited the port would keep it after this process has gone.
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  // Ctrl-C here is not meant for the browser.
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  posix_spawnp(nullptr, words[0], &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
} catch (const Error& error) {
  Console::warn(fmt::format("cannot open the link in a browser: {}", error.what()));
}

void offer(const Console& console, const Arguments& arguments, const std::function<std::string()>& make_link,
           const Value& fingerprint = {}) {
  if (console.json) {
    Console::print_json(Value::object({{"url", make_link()}}).with("certificate_sha256", fingerprint));
    return;
  }
  console.remark(fmt::format("This link signs one browser in, within {} minutes:", SignIn::kTicketLife.count()));
  Console::print(make_link());
  if (!fingerprint.is_null()) console.remark("The certificate's SHA-256 fingerprint is " + fingerprint.text());
  if (!arguments.no_browser) open_browser(make_link);
}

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

  Site site([&] { return JoinFile::read(join_file).token; },
            [&](const v1::WebRequest& request) { return session.connection.browse(request, session.stop); });
  const HttpServer server(listen, [&](const HttpRequest& request) { return site.answer(request); }, certificate);
  const Address address = reachable(advertised, server.address().port);
  offer(session.console, arguments, [&] { return site.make_link(address, is_encrypted); }, fingerprint);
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
    offer(session.console, arguments, [&] { return session.connection.invite(session.stop).link(); });
  } else {
    relay(session, join_file, arguments);
  }
}

}  // namespace kiln
