#include "import/model/line_reader.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

#include "core/error.h"
#include "core/suggest.h"
#include "import/files.h"

namespace kiln {
namespace {

constexpr auto kIsLineEnd = [](char letter) { return letter == '\n' || letter == '\r'; };
constexpr auto kIsBlank = [](char letter) { return letter == ' ' || letter == '\t'; };

std::string_view after_line(std::string_view text) {
  text = {std::ranges::find_if(text, kIsLineEnd), text.end()};
  return text.substr(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
}

bool starts_with_continuation(std::string_view text) {
  return text.size() > 1 && text[0] == '\\' && kIsLineEnd(text[1]);
}

template <class Number>
std::optional<Number> parse(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  if (error == std::errc() && end == word.end()) return number;
  // Old Windows programs print "-1.#IND00" and the like for what is not finite.
  if (std::is_floating_point_v<Number> && std::string_view(word.begin(), end).ends_with("1.") &&
      std::string_view(end, word.end()).starts_with('#')) {
    return std::numeric_limits<Number>::quiet_NaN();
  }
  return std::nullopt;
}

std::string found(std::string_view word) {
  if (word.empty()) return "the line ends";
  return fmt::format("found {}{}", in_quotes(word),
                     word.find(',') == std::string_view::npos ? "" : "; decimals need a point, not a comma");
}

}  // namespace

std::optional<double> parse_number(std::string_view word) { return parse<double>(word); }

std::string_view without_padding(std::string_view text) {
  using std::string_view_literals::operator""sv;
  const size_t end = text.find_last_not_of("\0\x1A \t\r\n"sv) + 1;
  return text.substr(0, text.find_first_of("\0\x1A"sv, end));
}

LineReader::LineReader(const std::filesystem::path& file, std::string_view text)
    : file_(&file), text_(without_padding(text)), rest_(text_) {}

bool LineReader::next_line() {
  if (std::exchange(started_, true)) {
    while (has_word()) word();
    rest_ = after_line(rest_);
  }
  while (!has_word() && !rest_.empty()) rest_ = after_line(rest_);
  return !rest_.empty();
}

bool LineReader::has_word() {
  rest_ = {std::ranges::find_if_not(rest_, kIsBlank), rest_.end()};
  while (starts_with_continuation(rest_)) rest_ = {std::ranges::find_if_not(after_line(rest_), kIsBlank), rest_.end()};
  return !rest_.empty() && !kIsLineEnd(rest_[0]) && rest_[0] != '#';
}

std::string_view LineReader::peek_word() {
  if (!has_word()) return {};
  std::string_view word(
      rest_.begin(), std::ranges::find_if(rest_, [](char letter) { return kIsBlank(letter) || kIsLineEnd(letter); }));
  if (starts_with_continuation(rest_.substr(word.size() - 1))) word.remove_suffix(1);
  return word;
}

std::string_view LineReader::word() {
  const std::string_view word = peek_word();
  rest_.remove_prefix(word.size());
  return word;
}

std::string_view LineReader::name() {
  has_word();
  std::string_view name(rest_.begin(), std::ranges::find_if(rest_, kIsLineEnd));
  rest_.remove_prefix(name.size());
  name = name.substr(0, std::min(name.find(" # "), name.find("\t# ")));
  name = name.substr(0, name.find_last_not_of(" \t") + 1);
  return name.size() > 1 && name.starts_with('"') && name.ends_with('"') ? name.substr(1, name.size() - 2) : name;
}

double LineReader::number() { return number_in(word()); }

glm::dvec3 LineReader::vector() { return {number(), number(), number()}; }

void LineReader::expect_end() {
  if (has_word()) fail("expected the end of the line, but " + found(word()));
}

double LineReader::number_in(std::string_view word) const {
  const std::optional<double> number = parse<double>(word);
  if (!number) fail("expected a number, but " + found(word));
  return *number;
}

int64_t LineReader::integer_in(std::string_view word) const {
  const std::optional<int64_t> number = parse<int64_t>(word);
  if (!number) fail("expected a whole number, but " + found(word));
  return *number;
}

std::string_view LineReader::following() const { return after_line(rest_); }

int64_t LineReader::line_number() const {
  const std::string_view before = text_.substr(0, text_.size() - rest_.size());
  return 1 + std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
}

void LineReader::fail(std::string_view cause) const {
  throw InputError("{}:{}: {}", shown(*file_), line_number(), cause);
}

}  // namespace kiln
