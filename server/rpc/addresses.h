#pragma once

#include <string>

#include "wire/join_file.h"

namespace kiln {

// "localhost", or a number in 127.0.0.0/8 or ::1. No other name counts, whatever it resolves to.
bool is_loopback(const std::string& host);
// Whether listening on this host means listening on every interface.
bool is_wildcard(const std::string& host);

// What to tell other machines: this machine's name in place of a wildcard, and `port` in place of port 0.
Address reachable(Address address, int port);

// Equal for two processes only if they share a loopback interface, as those of two containers do not.
std::string loopback_identity();

}  // namespace kiln
