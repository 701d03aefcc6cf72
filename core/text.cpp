#include "core/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <vector>

#include "core/error.h"

namespace kiln {
namespace {

// fmt's debug format escapes all that is needed, and also quotes, backslashes and line breaks, which are put back.
std::string escape(std::string_view text, bool keep_line_breaks) {
  const std::string quoted = fmt::format("{:?}", text);
  std::string result;
  for (size_t i = 1; i + 1 < quoted.size(); ++i) {
    const char next = quoted[i + 1];
    if (quoted[i] == '\\' && (next == '"' || next == '\\' || (next == 'n' && keep_line_breaks))) {
      result += next == 'n' ? '\n' : next;
      ++i;
    } else {
      result += quoted[i];
    }
  }
  return result;
}

}  // namespace

std::string printable(std::string_view text) { return escape(text, true); }
std::string printable_line(std::string_view text) { return escape(text, false); }

std::string random_hex(size_t bytes) {
  std::vector<uint8_t> random(bytes);
  if (getentropy(random.data(), bytes) != 0) throw Error("the system gives no random numbers");
  return fmt::format("{:02x}", fmt::join(random, ""));
}

std::string describe_bytes(int64_t bytes) {
  const double megabytes = static_cast<double>(bytes) / 1e6;
  return megabytes < 1000 ? fmt::format("{:.1f} MB", megabytes) : fmt::format("{:.1f} GB", megabytes / 1000);
}

}  // namespace kiln
