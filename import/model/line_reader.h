#pragma once

#include <cstdint>
#include <filesystem>
#include <glm/vec3.hpp>
#include <optional>
#include <string_view>

namespace kiln {

// Reads text as lines of words. A word that starts with "#" begins a comment, and a backslash at the end of a line
// joins the next to it. Its errors give the file and the line.
class LineReader {
 public:
  LineReader(const std::filesystem::path& file, std::string_view text);

  // Moves to the next line that has a word. False at the end of the text.
  bool next_line();
  bool has_word();
  // Empty at the end of the line.
  std::string_view word();
  std::string_view peek_word();
  // The rest of the line, as a name that may hold spaces. "Material #25" is a name, but "# " begins a comment.
  std::string_view name();
  double number();
  glm::dvec3 vector();
  void expect_end();
  // The word as a number, or an error.
  double number_in(std::string_view word) const;
  int64_t integer_in(std::string_view word) const;

  // All that follows this line.
  std::string_view following() const;

  int64_t line_number() const;
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  const std::filesystem::path* file_;
  std::string_view text_;
  std::string_view rest_;
  bool started_ = false;
};

std::optional<double> parse_number(std::string_view word);

// ZBrush ends a text with a zero byte, and DOS programs with a Ctrl-Z. A LineReader leaves these off.
std::string_view without_padding(std::string_view text);

}  // namespace kiln
