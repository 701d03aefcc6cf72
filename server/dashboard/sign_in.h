#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace kiln {

// Lets in the browsers of those who hold the client's token, without showing it to them.
//
// A ticket works once, so it may stand in a link. It buys a cookie and a key, each a date that is signed with the
// token. They therefore outlive a restart and end with a rotation, and are of no use for the farm's RPCs. Browsers send
// a cookie to every port of a host, so it only opens the page's own files. The page keeps the key, and shows it with
// each call. Safe from several threads.
class SignIn {
 public:
  using Time = std::chrono::sys_seconds;
  static constexpr std::chrono::minutes kTicketLife{10};
  static constexpr std::chrono::days kCookieLife{7};

  struct Credentials {
    // As NAME=VALUE.
    std::string cookie;
    std::string key;
  };

  explicit SignIn(std::function<std::string()> read_token) : read_token_(std::move(read_token)) {}

  static Time now() { return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()); }

  std::string issue_ticket(Time now);
  // Empty unless the ticket is good. The key works on this port alone, in case another program is later given the port.
  std::optional<Credentials> redeem(const std::string& ticket, int port, Time now);
  // Takes a request's Cookie header.
  bool admits(std::string_view cookies, Time now) const;
  bool accepts_key(std::string_view key, int port, Time now) const;

 private:
  std::function<std::string()> read_token_;
  std::mutex mutex_;
  // When each ticket expires, by its signature: a rotation then voids them too.
  std::map<std::string, Time> tickets_;
};

}  // namespace kiln
