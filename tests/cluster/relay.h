#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

namespace kiln {

// Forwards TCP connections from one port on loopback to another, and can cut them all.
class Relay {
 public:
  explicit Relay(int target_port);
  ~Relay();
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;

  int port() const { return port_; }
  void cut_connections() { cut_ = true; }
  // Passed on so far, both ways.
  int64_t bytes() const { return bytes_; }

 private:
  void forward(int target_port, const std::stop_token& stop);

  int listener_;
  int port_ = 0;
  std::atomic<bool> cut_ = false;
  std::atomic<int64_t> bytes_ = 0;
  std::jthread thread_;
};

}  // namespace kiln
