#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kiln {

// Changes only ASCII letters, whatever the locale.
inline std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lowered;
}

// Valid UTF-8 that is safe on a terminal: control codes and stray bytes are escaped. Line breaks stay.
std::string printable(std::string_view text);
// The same, with line breaks escaped too.
std::string printable_line(std::string_view text);

// That many unguessable bytes, in hexadecimal.
std::string random_hex(size_t bytes);

// Such as "1.5 GB".
std::string describe_bytes(int64_t bytes);

}  // namespace kiln
