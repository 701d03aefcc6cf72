#include "tests/cluster/relay.h"

#include <netinet/in.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <string>
#include <vector>

#include "core/error.h"

namespace kiln {
namespace {

sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int open_socket() { return socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0); }

// Passes on what the receiver has room for, so that a frozen one holds up no other. False once either end has closed.
bool pass_bytes(int from, int to, std::atomic<int64_t>& total) {
  std::array<char, 1 << 16> bytes{};
  const ssize_t count = recv(from, bytes.data(), bytes.size(), MSG_PEEK);
  if (count <= 0) return false;
  const ssize_t sent = send(to, bytes.data(), count, MSG_NOSIGNAL | MSG_DONTWAIT);
  if (sent > 0) total += sent;
  return sent < 0 ? errno == EAGAIN : recv(from, bytes.data(), sent, 0) == sent;
}

}  // namespace

Relay::Relay(int target_port) : listener_(open_socket()) {
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_, generic, size) != 0 || listen(listener_, SOMAXCONN) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    throw Error("the relay cannot listen");
  }
  port_ = ntohs(address.sin_port);
  thread_ = std::jthread([this, target_port](const std::stop_token& stop) { forward(target_port, stop); });
}

Relay::~Relay() {
  thread_ = {};
  close(listener_);
}

void Relay::forward(int target_port, const std::stop_token& stop) {
  // After the listener come pairs of sockets.
  std::vector<pollfd> sockets{{listener_, POLLIN}};
  do {
    poll(sockets.data(), sockets.size(), 10);
    const bool cut = cut_.exchange(false) || stop.stop_requested();
    for (auto pair = sockets.begin() + 1; pair != sockets.end();) {
      const auto flows = [this](const pollfd& from, const pollfd& to) {
        return from.revents == 0 || pass_bytes(from.fd, to.fd, bytes_);
      };
      if (!cut && flows(pair[0], pair[1]) && flows(pair[1], pair[0])) {
        pair += 2;
        continue;
      }
      close(pair[0].fd);
      close(pair[1].fd);
      pair = sockets.erase(pair, pair + 2);
    }
    if (sockets[0].revents == 0) continue;
    sockets.push_back({accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC), POLLIN});
    sockets.push_back({open_socket(), POLLIN});
    const sockaddr_in target = loopback(target_port);
    // If this fails, the next poll finds the socket closed.
    std::ignore = connect(sockets.back().fd, reinterpret_cast<const sockaddr*>(&target), sizeof target);
  } while (!stop.stop_requested() || sockets.size() > 1);
}

}  // namespace kiln
