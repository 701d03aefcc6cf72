#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "wire/join_file.h"

namespace kiln {

// Accepts TCP connections, and keeps strangers from using up the process's descriptors or memory.
//
// A connection is a stranger until it is trusted. Past a limit, each new one cuts off the oldest stranger of the host
// that has the most, so there is always room for the next caller.
class Listener {
 public:
  static constexpr size_t kMostTrusted = 4096;
  // It is given a socket that does not block, and must close it when it ends.
  using Serve = std::function<void(int socket)>;

  // Listens on each address of the host; "::" takes IPv4 too. Throws Error if the address is taken.
  explicit Listener(const Address& address);
  ~Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  // The one that the system chose, if the address had port 0.
  int port() const { return port_; }
  // `serve` is called from one thread, until stop() returns.
  void start(Serve serve);
  void stop();
  // The connection stays a stranger if its holder already has the most that it may.
  void trust(const Address& peer, const std::string& holder = "", size_t most = kMostTrusted);

 private:
  struct Stranger {
    int socket = -1;
    // Tells it from a later socket that has the same descriptor.
    uint64_t cookie = 0;
    int port = 0;

    bool is_open() const;
  };

  void admit(int socket);
  void cut_off(const Stranger& stranger);

  std::vector<int> sockets_;
  int port_;
  size_t most_strangers_;
  std::mutex mutex_;
  // By host, oldest first. Some have closed since.
  std::map<std::string, std::deque<Stranger>> strangers_;
  size_t stranger_count_ = 0;
  std::deque<Stranger> closing_;
  // By holder. Some have closed since.
  std::map<std::string, std::vector<Stranger>> trusted_;
  std::jthread thread_;
};

// The numeric addresses of a socket's two ends, with IPv4 as such and no zone. The host is empty if there is none.
Address local_address(int socket);
Address peer_address(int socket);

}  // namespace kiln
