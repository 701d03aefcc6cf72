#pragma once

#include <string>

namespace kiln {

// An empty string with room for that many bytes. A large one lies in huge pages, since faulting in small ones takes
// several times as long as filling them.
std::string reserve_bytes(size_t bytes);

}  // namespace kiln
