#pragma once

#include <string>
#include <utility>
#include <vector>

namespace kiln {

// Text that a file carries beside its pixels. A key is a short ASCII word, and a value is one line of UTF-8.
using Metadata = std::vector<std::pair<std::string, std::string>>;

// For formats that have one comment in place of keys.
inline std::string as_comment(const Metadata& metadata) {
  std::string comment;
  for (const auto& [key, value] : metadata)
    comment.append(comment.empty() ? "" : "; ").append(key + ": ").append(value);
  return comment;
}

}  // namespace kiln
