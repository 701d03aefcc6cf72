#include "import/json_text.h"

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <vector>

#include "core/check.h"
#include "core/error.h"
#include "core/suggest.h"
#include "import/files.h"

namespace kiln {
namespace {

using Json = nlohmann::json;

// Copying and checking recurse. Settings nest a job's values a little deeper, and Value::parse takes 64 levels.
constexpr size_t kMaxNesting = 48;

// The library's message, without its own code and position and without its echo of the user's bytes. `rest` is the text
// from the fault on.
std::string plain_cause(std::string_view message, std::string_view rest) {
  const auto says = [&](std::string_view part) { return message.find(part) != std::string_view::npos; };
  if (says("after backslash") || says("followed by 4 hex digits")) return std::string(kBackslashAdvice);
  if (says("ill-formed UTF-8")) return "the text is not UTF-8; save it as that";
  if (rest.starts_with('\'') || rest.starts_with("\u201C") || rest.starts_with("\u201D")) {
    return R"(text goes between straight double quotes, as in "text")";
  }
  if (rest.starts_with("NaN") || rest.starts_with("Infinity")) return "a number must be finite";
  if (rest.starts_with("\u00A0")) return "this is a no-break space; type an ordinary one";
  const size_t dash = message.find(" - ");
  message.remove_prefix(dash == std::string_view::npos ? message.find("] ") + 2 : dash + 3);
  return std::string(message.substr(0, message.find("; last read")));
}

// The offset of the first token from `offset` on that starts a key or value.
size_t next_token(std::string_view text, size_t offset) {
  while ((offset = text.find_first_not_of(" \t\r\n,:", offset)) < text.size() && text[offset] == '/') {
    const std::string_view end = text.substr(offset).starts_with("//") ? "\n" : "*/";
    offset = std::min(text.find(end, offset + 2), text.size()) + end.size();
  }
  return std::min(offset, text.size());
}

// Reads JSON without storing it, and keeps track of the place.
class Walker : public Json::json_sax_t {
 public:
  struct Fault {
    size_t offset = 0;
    std::string cause;
  };
  // Called for each key and list item, with the offset at which it starts.
  using Visit = std::function<void(const std::string& place, size_t offset)>;

  Walker(const std::string& text, JsonText::RepeatedKeys repeated_keys, Visit visit)
      : text_(text), stream_(text), repeated_keys_(repeated_keys), visit_(std::move(visit)) {}

  std::optional<Fault> walk() {
    Json::sax_parse(stream_, this, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
    return fault_;
  }

  bool null() override { return value(); }
  bool boolean(bool /*value*/) override { return value(); }
  bool number_integer(int64_t /*value*/) override { return number(); }
  bool number_unsigned(uint64_t /*value*/) override { return number(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return number(); }
  bool string(std::string& /*value*/) override { return value(); }
  bool binary(Json::binary_t& /*value*/) override { return value(); }
  bool start_object(size_t /*size*/) override { return open(/*is_list=*/false); }
  bool start_array(size_t /*size*/) override { return open(/*is_list=*/true); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    if (repeated_keys_ == JsonText::RepeatedKeys::kRefused && !levels_.back().keys.insert(name).second) {
      return fail(fmt::format("the key {} is given twice", in_quotes(name)));
    }
    if (visit_) enter(name);
    return advance();
  }

  bool parse_error(size_t offset, const std::string& token, const Json::exception& error) override {
    offset = std::min(offset - 1, text_.size());
    const size_t before = offset == 0 ? std::string::npos : text_.find_last_not_of(" \t\r\n", offset - 1);
    const bool closes = token.ends_with('}') || token.ends_with(']');
    if (closes && before != std::string::npos && text_[before] == ',') {
      fault_ = {before, "JSON allows no comma after the last item"};
    } else {
      fault_ = {offset, "not valid JSON: " + plain_cause(error.what(), std::string_view(text_).substr(offset))};
    }
    return false;
  }

 private:
  struct Level {
    bool is_list = false;
    std::string place;
    size_t items = 0;
    std::set<std::string> keys;
  };

  template <class Step>
  void enter(const Step& step) {
    place_ = place_of(levels_.back().place, step);
    visit_(place_, next_token(text_, consumed_));
  }

  bool advance() {
    consumed_ = stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    return true;
  }

  bool value() {
    if (visit_ && !levels_.empty() && levels_.back().is_list) enter(levels_.back().items++);
    return advance();
  }

  // The parser has to read one character past a number to see it end.
  bool number() {
    value();
    --consumed_;
    return true;
  }

  bool open(bool is_list) {
    if (levels_.size() == kMaxNesting) return fail(fmt::format("values are nested more than {} deep", kMaxNesting));
    value();
    levels_.push_back({.is_list = is_list, .place = place_});
    return true;
  }

  bool close() {
    levels_.pop_back();
    return advance();
  }

  bool fail(std::string cause) {
    fault_ = {next_token(text_, consumed_), std::move(cause)};
    return false;
  }

  const std::string& text_;
  std::istringstream stream_;
  JsonText::RepeatedKeys repeated_keys_;
  Visit visit_;
  std::vector<Level> levels_;
  std::string place_;
  size_t consumed_ = 0;
  std::optional<Fault> fault_;
};

}  // namespace

JsonText::JsonText(const std::filesystem::path& file, std::string text, RepeatedKeys repeated_keys)
    : name_(shown(file)), text_(std::move(text)) {
  if (next_token(text_, 0) == text_.size()) throw InputError("{}: the file is empty", name_);
  if (const std::optional<Walker::Fault> fault = Walker(text_, repeated_keys, nullptr).walk()) {
    throw InputError("{}: {}", position(fault->offset), fault->cause);
  }
  root_ = Value(Json::parse(text_, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true));
}

std::string JsonText::locate(const std::string& place) const {
  if (place.empty()) return name_;
  std::optional<size_t> found;
  Walker(text_, RepeatedKeys::kLastCounts, [&](const std::string& visited, size_t offset) {
    if (is_within(place, visited)) found = offset;
  }).walk();
  return fmt::format("{}: {}", found ? position(*found) : name_, place);
}

std::string JsonText::position(size_t offset) const {
  const std::string_view before = std::string_view(text_).substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  const auto starts_character = [](unsigned char byte) { return (byte & 0xC0) != 0x80; };
  return fmt::format("{}:{}:{}", name_, std::ranges::count(before, '\n') + 1,
                     std::ranges::count_if(line, starts_character) + 1);
}

bool is_within(std::string_view place, std::string_view parent) {
  if (!place.starts_with(parent)) return false;
  return place.size() == parent.size() || place[parent.size()] == '.' || place[parent.size()] == '[';
}

}  // namespace kiln
