#pragma once

#include "storage/s3_signer.h"
#include "tests/support/process.h"

namespace kiln {

// Garage as a process on loopback, with one empty bucket. scripts/install-s3-server installs it.
class S3Server {
 public:
  // Its prefix needs escaping.
  static constexpr const char* kUrl = "s3://kiln/show one/é";

  S3Server();

  int port() const { return port_; }
  // For a coordinator, which reaches the server through that port of loopback.
  static std::vector<std::string> environment(int port);
  S3Settings settings() const;

  // Returns once it answers again.
  void start();
  void kill();
  Process& process() { return *process_; }

 private:
  Command command(const std::vector<std::string>& words) const;
  std::string run(const std::vector<std::string>& words) const;

  ScratchFolder folder_;
  int port_ = 0;
  std::optional<Process> process_;
};

}  // namespace kiln
