#include "server/rpc/addresses.h"

#include <arpa/inet.h>

#include <fstream>

#include "core/text.h"
#include "wire/machine.h"

namespace kiln {

bool is_loopback(const std::string& host) {
  if (in_addr address{}; inet_pton(AF_INET, host.c_str(), &address) == 1) {
    return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  if (in6_addr address{}; inet_pton(AF_INET6, host.c_str(), &address) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&address) || (IN6_IS_ADDR_V4MAPPED(&address) && address.s6_addr[12] == IN_LOOPBACKNET);
  }
  return host == "localhost";
}

bool is_wildcard(const std::string& host) { return host == "0.0.0.0" || host == "::"; }

Address reachable(Address address, int port) {
  if (is_wildcard(address.host)) address.host = host_name();
  if (address.port == 0) address.port = port;
  return address;
}

std::string loopback_identity() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code hidden;
  const std::string network = std::filesystem::read_symlink("/proc/self/ns/net", hidden);
  return boot.empty() || hidden ? random_hex(16) : boot + network;
}

}  // namespace kiln
