#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace kiln {

// Lets in the browsers of those who hold a farm's token, without showing it to them.
//
// A ticket works once, so it may stand in a link. It buys a cookie and a key, each sealed with a secret and an expiry
// date. They therefore outlive a restart and end when the secret changes, and are of no use for the farm's RPCs.
// Browsers send a cookie to every port of a host, so it only opens the page's own files. The page keeps the key, and
// shows it with each call. The key holds the person's token, encrypted. Safe from several threads.
class SignIn {
 public:
  using Time = std::chrono::sys_seconds;
  static constexpr std::chrono::minutes kTicketLife{10};
  static constexpr std::chrono::days kCookieLife{7};
  static constexpr std::chrono::minutes kPassLife{10};

  struct Credentials {
    // As NAME=VALUE.
    std::string cookie;
    std::string key;
  };

  explicit SignIn(std::function<std::string()> read_secret) : read_secret_(std::move(read_secret)) {}

  static Time now() { return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()); }

  // A token has a few tickets at most, and loses its oldest to a new one.
  std::string issue_ticket(Time now, const std::string& token = "");
  // Empty unless the ticket is good.
  std::optional<Credentials> redeem(const std::string& ticket, int port, Time now);
  // The key works on this port alone, in case another program is later given the port.
  Credentials grant(const std::string& token, int port, Time now) const;
  // Takes a request's Cookie header.
  bool admits(std::string_view cookies, Time now) const;
  // The token in it, if it is good.
  std::optional<std::string> open_key(std::string_view key, int port, Time now) const;

  // A browser sends no key when it follows a link, as to save a file. A pass stands in for it, for one path.
  std::string issue_pass(const std::string& token, const std::string& path, int port, Time now) const;
  std::optional<std::string> open_pass(std::string_view pass, const std::string& path, int port, Time now) const;

 private:
  struct Ticket {
    // A new secret then voids it too.
    std::string signature;
    std::string token;
    Time expiry;
  };

  std::function<std::string()> read_secret_;
  std::mutex mutex_;
  // Oldest first.
  std::vector<Ticket> tickets_;
};

}  // namespace kiln
