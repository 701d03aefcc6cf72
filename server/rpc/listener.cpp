#include "server/rpc/listener.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include "core/error.h"
#include "core/waiting.h"

namespace kiln {
namespace {

// gRPC spends about 150 kB on each.
constexpr rlim_t kMostStrangers = 2048;
// Sockets that have been cut off, and that their owner has yet to close.
constexpr size_t kMostClosing = 32;
constexpr std::chrono::milliseconds kPause{1};
constexpr std::chrono::milliseconds kClosingPatience{100};

void set_option(int socket, int level, int name, int value) { setsockopt(socket, level, name, &value, sizeof value); }

uint64_t cookie_of(int socket) {
  uint64_t cookie = 0;
  socklen_t size = sizeof cookie;
  getsockopt(socket, SOL_SOCKET, SO_COOKIE, &cookie, &size);
  return cookie;
}

Address name_end(decltype(&getpeername) ask, int socket) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* end = reinterpret_cast<sockaddr*>(&storage);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> service{};
  if (ask(socket, end, &size) != 0 || getnameinfo(end, size, host.data(), host.size(), service.data(), service.size(),
                                                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return {};
  }
  constexpr std::string_view kMapped = "::ffff:";
  std::string name = host.data();
  name = name.substr(0, name.find('%'));
  if (name.starts_with(kMapped) && name.find('.') != std::string::npos) name.erase(0, kMapped.size());
  return {name, std::stoi(service.data())};
}

// Returns the socket, or minus an error number.
int listen_at(const addrinfo& place, int port) {
  const int listening = socket(place.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (listening < 0) return -errno;
  set_option(listening, SOL_SOCKET, SO_REUSEADDR, 1);
  if (place.ai_family == AF_INET6) set_option(listening, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  // Both families keep the port in the same place.
  reinterpret_cast<sockaddr_in*>(place.ai_addr)->sin_port = htons(port);
  if (bind(listening, place.ai_addr, place.ai_addrlen) == 0 && listen(listening, SOMAXCONN) == 0) return listening;
  const int failure = errno;
  close(listening);
  return -failure;
}

// A name such as localhost may also have an address that this machine lacks. Empty if one is in use.
std::vector<int> listen_on(const std::string& host, int port) {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &wanted, &found) != 0) return {};
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owned(found, freeaddrinfo);
  std::vector<int> sockets;
  std::vector<std::string_view> tried;
  for (const addrinfo* place = found; place != nullptr; place = place->ai_next) {
    // A hosts file may give an address twice. The port comes before these bytes.
    const auto bytes = std::string_view(reinterpret_cast<const char*>(place->ai_addr), place->ai_addrlen).substr(4);
    if (std::ranges::count(tried, bytes) > 0) continue;
    tried.push_back(bytes);
    const int result = listen_at(*place, sockets.empty() ? port : local_address(sockets[0]).port);
    if (result == -EAFNOSUPPORT && host == "::") return listen_on("0.0.0.0", port);
    if (result >= 0) sockets.push_back(result);
    if (result != -EADDRINUSE) continue;
    std::ranges::for_each(sockets, close);
    return {};
  }
  return sockets;
}

// A process has two listeners, and keeps half of its descriptors for its work.
size_t stranger_limit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::clamp<rlim_t>(files.rlim_cur / 4, 1, kMostStrangers);
}

}  // namespace

Address local_address(int socket) { return name_end(getsockname, socket); }
Address peer_address(int socket) { return name_end(getpeername, socket); }

bool Listener::Stranger::is_open() const { return cookie != 0 && cookie_of(socket) == cookie; }

Listener::Listener(const Address& address)
    : sockets_(listen_on(address.host, address.port)),
      port_(sockets_.empty() ? 0 : local_address(sockets_[0]).port),
      most_strangers_(stranger_limit()) {
  if (sockets_.empty()) throw Error("cannot listen on {}: it is in use, or is not this machine's", address.text());
}

Listener::~Listener() {
  stop();
  std::ranges::for_each(sockets_, close);
}

void Listener::start(Serve serve) {
  thread_ = std::jthread([this, serve = std::move(serve)](const std::stop_token& stop) {
    std::vector<pollfd> wanted;
    wanted.reserve(sockets_.size());
    for (const int listening : sockets_) wanted.push_back({.fd = listening, .events = POLLIN});
    while (!stop.stop_requested()) {
      poll(wanted.data(), wanted.size(), -1);
      for (const int listening : sockets_) {
        const int socket = accept4(listening, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket >= 0) {
          admit(socket);
          serve(socket);
        } else if (errno != EAGAIN) {
          // Most likely there is no descriptor to spare, and the caller waits in the queue until there is.
          sleep_unless_stopped(10 * kPause, stop);
        }
      }
    }
  });
}

void Listener::stop() {
  thread_.request_stop();
  for (const int listening : sockets_) shutdown(listening, SHUT_RDWR);
  if (thread_.joinable()) thread_.join();
}

void Listener::trust(const Address& peer, const std::string& holder, size_t most) {
  const std::scoped_lock lock(mutex_);
  const auto host = strangers_.find(peer.host);
  if (host == strangers_.end()) return;
  const auto is_peer = [&](const Stranger& stranger) { return stranger.port == peer.port; };
  const auto newest = std::find_if(host->second.rbegin(), host->second.rend(), is_peer);
  if (newest == host->second.rend()) return;
  std::vector<Stranger>& trusted = trusted_[holder];
  if (trusted.size() >= most) std::erase_if(trusted, [](const Stranger& known) { return !known.is_open(); });
  if (trusted.size() >= most) return;
  trusted.push_back(*newest);
  stranger_count_ -= std::erase_if(host->second, is_peer);
  if (host->second.empty()) strangers_.erase(host);
}

void Listener::admit(int socket) {
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  const Address peer = peer_address(socket);
  std::unique_lock lock(mutex_);
  std::optional<Stranger> oldest;
  if (stranger_count_ == most_strangers_) {
    const auto busiest = std::ranges::max_element(strangers_, {}, [](const auto& host) { return host.second.size(); });
    oldest = busiest->second.front();
    busiest->second.pop_front();
    if (busiest->second.empty()) strangers_.erase(busiest);
    --stranger_count_;
  }
  strangers_[peer.host].push_back({socket, cookie_of(socket), peer.port});
  ++stranger_count_;
  lock.unlock();
  if (oldest) cut_off(*oldest);
}

// Its owner then finds the socket ended, and closes it. Accepting must not run far ahead of that.
void Listener::cut_off(const Stranger& stranger) {
  if (!stranger.is_open()) return;
  shutdown(stranger.socket, SHUT_RDWR);
  closing_.push_back(stranger);
  if (closing_.size() <= kMostClosing) return;
  for (const auto deadline = Clock::now() + kClosingPatience; closing_.front().is_open() && Clock::now() < deadline;)
    std::this_thread::sleep_for(kPause);
  closing_.pop_front();
}

}  // namespace kiln
