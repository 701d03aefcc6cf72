#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/value.h"

namespace kiln {

inline constexpr std::string_view kBackslashAdvice = R"(a backslash starts an escape, so write a path with / or \\)";

// A JSON file that can say where each of its values stands. Comments are allowed.
class JsonText {
 public:
  enum class RepeatedKeys : bool { kRefused, kLastCounts };

  // Throws InputError with the line and column.
  JsonText(const std::filesystem::path& file, std::string text, RepeatedKeys repeated_keys);

  const Value& root() const { return root_; }

  // "job.json:12:5: materials.hero.color". A place that is not in the text takes the position of its nearest parent.
  // It reads the text again, which only an error is worth.
  std::string locate(const std::string& place) const;

 private:
  std::string position(size_t offset) const;

  std::string name_;
  std::string text_;
  Value root_;
};

// Whether a place is `parent` or lies inside it.
bool is_within(std::string_view place, std::string_view parent);

}  // namespace kiln
