#include "app/sign_in_link.h"

#include <spawn.h>
#include <unistd.h>

#include <array>

#include "core/error.h"
#include "server/dashboard/sign_in.h"
#include "storage/files.h"
#include "storage/home.h"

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

}  // namespace

void offer_sign_in_link(const Console& console, bool no_browser, const std::function<std::string()>& make_link,
                        const Value& fingerprint) {
  if (console.json) {
    Console::print_json(Value::object({{"url", make_link()}}).with("certificate_sha256", fingerprint));
    return;
  }
  console.remark(fmt::format("This link signs one browser in, within {} minutes:", SignIn::kTicketLife.count()));
  Console::print(make_link());
  if (!fingerprint.is_null()) console.remark("The certificate's SHA-256 fingerprint is " + fingerprint.text());
  if (!no_browser) open_browser(make_link);
}

}  // namespace kiln
