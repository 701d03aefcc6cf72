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
// A ticket works once, so it may stand in a link. It buys a cookie: a date, signed with the token. The cookie therefore
// outlives a restart and ends with a rotation, and it is of no use for the farm's RPCs. Safe from several threads.
class SignIn {
 public:
  using Time = std::chrono::sys_seconds;
  static constexpr std::chrono::minutes kTicketLife{10};
  static constexpr std::chrono::days kCookieLife{7};

  explicit SignIn(std::function<std::string()> read_token) : read_token_(std::move(read_token)) {}

  static Time now() { return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()); }

  std::string issue_ticket(Time now);
  // Returns the cookie, as NAME=VALUE, if the ticket is good.
  std::optional<std::string> redeem(const std::string& ticket, Time now);
  // Takes a request's Cookie header.
  bool admits(std::string_view cookies, Time now) const;

 private:
  std::function<std::string()> read_token_;
  std::mutex mutex_;
  // When each ticket expires, by its signature: a rotation then voids them too.
  std::map<std::string, Time> tickets_;
};

}  // namespace kiln
