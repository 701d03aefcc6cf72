#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kiln {

// Valid UTF-8 that is safe on a terminal: control codes and stray bytes are escaped. Line breaks stay.
std::string printable(std::string_view text);
// The same, with line breaks escaped too.
std::string printable_line(std::string_view text);

// That many unguessable bytes, in hexadecimal.
std::string random_hex(size_t bytes);

// Such as "1.5 GB".
std::string describe_bytes(int64_t bytes);

}  // namespace kiln
