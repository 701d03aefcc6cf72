#include <algorithm>
#include <charconv>
#include <limits>

#include "core/error.h"
#include "core/suggest.h"
#include "import/fbx/record.h"
#include "import/model/line_reader.h"

namespace kiln::fbx {
namespace {

constexpr auto kIsSeparator = [](char letter) { return static_cast<uint8_t>(letter) <= ' ' || letter == ','; };
constexpr auto kEndsWord = [](char letter) {
  return kIsSeparator(letter) || letter == ':' || letter == ';' || letter == '"' || letter == '{' || letter == '}';
};

class TextParser {
 public:
  explicit TextParser(std::string_view file) : file_(file), rest_(file) {}

  Record parse() {
    Record root;
    read_children(root, 0);
    return root;
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    const std::string_view before = file_.substr(0, file_.size() - rest_.size());
    const auto line_ends = std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
    throw InputError("line {}: {}", line_ends + 1, cause);
  }

  bool accept(std::string_view start) {
    skip_separators(rest_);
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }

  std::string_view take_through(size_t closing) {
    if (closing == std::string_view::npos) fail("the file is cut short");
    const std::string_view taken = rest_.substr(0, closing);
    rest_.remove_prefix(closing + 1);
    return taken;
  }

  // After the star of "*3 { a: 1,2,3 }".
  Array read_array() {
    const Field count = parse_word(take_word(rest_));
    if (!std::holds_alternative<int64_t>(count) || !accept("{")) fail("expected an array's length, then {");
    accept("a:");
    size_t brace = rest_.find('}');
    // A comment may hold a brace.
    for (size_t at = 0; (at = rest_.substr(0, brace).find(';', at)) != std::string_view::npos;) {
      at = rest_.find_first_of("\r\n", at);
      if (at > brace) brace = rest_.find('}', at);
    }
    return {.bytes = take_through(brace), .count = static_cast<size_t>(std::get<int64_t>(count))};
  }

  // They run up to a brace, or to the next record's name.
  void read_fields(Record& record) {
    while (true) {
      if (accept("\"")) {
        record.fields.emplace_back(take_through(rest_.find('"')));
      } else if (accept("*")) {
        record.fields.emplace_back(read_array());
      } else {
        std::string_view after = rest_;
        const std::string_view word = take_word(after);
        if (word.empty() || after.starts_with(':')) return;
        record.fields.push_back(parse_word(word));
        rest_ = after;
      }
    }
  }

  void read_children(Record& parent, int depth) {
    if (depth > kMaxRecordDepth) fail("records are nested too deeply");
    for (skip_separators(rest_); depth == 0 ? !rest_.empty() : !accept("}"); skip_separators(rest_)) {
      const std::string_view start = rest_;
      const std::string_view name = take_word(rest_);
      if (rest_.empty() && depth > 0) fail("the file is cut short");
      if (name.empty() || !accept(":")) {
        rest_ = start;
        fail(fmt::format("expected a name and a colon, but found {}",
                         in_quotes(name.empty() ? start.substr(0, 1) : name)));
      }
      Record& record = parent.children.emplace_back(Record{.name = name});
      read_fields(record);
      if (accept("{")) read_children(record, depth + 1);
    }
  }

  std::string_view file_;
  std::string_view rest_;
};

}  // namespace

void skip_separators(std::string_view& text) {
  while (!text.empty() && (kIsSeparator(text.front()) || text.front() == ';')) {
    text.remove_prefix(text.front() == ';' ? std::min(text.find_first_of("\r\n"), text.size()) : 1);
  }
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word(text.begin(), std::ranges::find_if(text, kEndsWord));
  text.remove_prefix(word.size());
  return word;
}

Field parse_word(std::string_view word) {
  int64_t integer = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), integer);
  if (error == std::errc() && end == word.end()) return integer;
  if (const std::optional<double> number = parse_number(word)) return *number;
  // Windows prints what is not finite as "1.#INF" or "-1.#IND".
  if (word.find(".#") != std::string_view::npos) return std::numeric_limits<double>::quiet_NaN();
  return word;
}

Record parse_text(std::string_view file) { return TextParser(file).parse(); }

}  // namespace kiln::fbx
