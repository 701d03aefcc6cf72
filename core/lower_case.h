#pragma once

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

}  // namespace kiln
