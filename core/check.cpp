#include "core/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <glm/common.hpp>
#include <glm/gtc/color_space.hpp>
#include <nlohmann/json.hpp>
#include <optional>
#include <ranges>

#include "core/error.h"
#include "core/suggest.h"

namespace kiln {
namespace {

using Json = nlohmann::json;

constexpr size_t kMaxRampStops = 256;
// Every integer up to this is exact as a double.
constexpr double kMaxInteger = 0x1p53;

constexpr auto kStopParameters = std::to_array<Parameter>({
    {.name = "position", .required = true},
    {.name = "color", .type = Type::kColor, .required = true},
});
constexpr Declaration kStop{.name = "stop", .parameters = kStopParameters};

std::string summarise(const Json& written) {
  if (written.is_string()) return "the text " + in_quotes(written.get_ref<const std::string&>());
  if (written.is_number()) return "the number " + written.dump();
  if (written.is_array()) return fmt::format("a list of {}", written.size());
  return written.is_object() ? "an object" : written.dump();
}

std::string describe_range(Range range) {
  if (std::isinf(range.min)) return fmt::format("at most {}", range.max);
  if (std::isinf(range.max)) return fmt::format("at least {}", range.min);
  return fmt::format("from {} to {}", range.min, range.max);
}

bool is_hex_color(const Json& written) {
  return written.is_string() && written.get_ref<const std::string&>().starts_with('#');
}

// Checks the value at one place.
class Checker {
 public:
  Checker(const CheckContext& context, std::string place) : context_(context), place_(std::move(place)) {}

  Json object(const Declaration& declaration, const Json& written, std::optional<std::string_view> tag = {}) const {
    if (!written.is_object()) mismatch("an object", written);
    for (const auto& entry : written.items()) {
      if (entry.key() != tag) expect_declared(declaration, entry.key());
    }
    Json checked = Json::object();
    for (const Parameter& parameter : declaration.parameters) {
      const auto found = written.find(parameter.name);
      if (found != written.end() && !found->is_null()) {
        checked[parameter.name] = at(parameter.name).counted(parameter, *found);
      } else if (!parameter.fallback.empty()) {
        checked[parameter.name] = at(parameter.name).counted(parameter, Value::parse(parameter.fallback).json());
      } else if (parameter.required) {
        fail(fmt::format("\"{}\" is missing", parameter.name));
      }
    }
    if (declaration.check != nullptr) declaration.check(Value(checked), context_, place_);
    return checked;
  }

  Json variant(const Parameter& parameter, const Json& written) const {
    const std::string_view tag = tag_of(parameter);
    if (written.is_string()) return variant(parameter, Json{{tag, written}});
    if (!written.is_object()) mismatch(fmt::format("an object with a \"{}\"", tag), written);
    const Declaration& member = member_of(parameter.family(), tag, written);
    Json checked = object(member, written, tag);
    checked[tag] = member.name;
    return checked;
  }

 private:
  template <class Key>
  Checker at(const Key& key) const {
    return {context_, place_of(place_, key)};
  }

  [[noreturn]] void fail(std::string_view cause) const { refuse(context_, place_, cause); }

  [[noreturn]] void mismatch(std::string_view expected, const Json& written) const {
    fail(fmt::format("expected {}, but found {}", expected, summarise(written)));
  }

  void expect_declared(const Declaration& declaration, std::string_view key) const {
    if (std::ranges::count(declaration.parameters, key, &Parameter::name) > 0) return;
    std::vector<std::string_view> names(declaration.parameters.size());
    std::ranges::transform(declaration.parameters, names.begin(), &Parameter::name);
    at(key).fail(fmt::format("unknown key {}{}", in_quotes(key), suggest(key, names)));
  }

  const Declaration& member_of(const std::vector<const Declaration*>& members, std::string_view tag,
                               const Json& written) const {
    std::vector<std::string_view> names(members.size());
    std::ranges::transform(members, names.begin(), &Declaration::name);
    if (const auto name = written.find(tag); name != written.end()) return *members[at(tag).choose(names, *name, tag)];
    for (const Declaration* member : members) {
      if (is_self_naming(*member) && written.contains(member->name)) return *member;
    }
    fail(fmt::format("\"{}\" is missing{}", tag, suggest("", names)));
  }

  Json counted(const Parameter& parameter, const Json& written) const {
    if (parameter.count == Count::kOne) return single(parameter, written);
    if (parameter.count == Count::kList) {
      // One file stands for a list of one.
      if (parameter.type == Type::kFile && !written.is_array()) return Json::array({single(parameter, written)});
      if (!written.is_array()) mismatch("a list", written);
      Json items = Json::array();
      for (const Json& item : written) items.push_back(at(items.size()).single(parameter, item));
      return items;
    }
    if (!written.is_object()) mismatch("an object of named entries", written);
    Json entries = Json::object();
    for (const auto& entry : written.items()) {
      if (!entry.value().is_null()) entries[entry.key()] = at(entry.key()).single(parameter, entry.value());
    }
    return entries;
  }

  Json single(const Parameter& parameter, const Json& written) const {
    switch (parameter.type) {
      case Type::kBoolean:
        if (!written.is_boolean()) mismatch("true or false", written);
        return written;
      case Type::kInteger:
      case Type::kNumber:
        return number_or_word(parameter, written);
      case Type::kText:
        return parameter.choices == kOrNumber && written.is_number_unsigned() ? written.dump() : text(written, "text");
      case Type::kChoice:
        return choice(parameter, written);
      case Type::kColor:
        return color(parameter.range, written);
      case Type::kVector2:
        return vector(2, parameter.range, written, &Checker::number);
      case Type::kVector3:
        return vector(3, parameter.range, written, &Checker::number);
      case Type::kSize:
        return vector(2, parameter.range, written, &Checker::integer);
      case Type::kRamp:
        return ramp(parameter.range, written);
      case Type::kFile:
      case Type::kImage:
        return file(parameter, written);
      case Type::kObject:
        return object(*parameter.object, written);
      case Type::kVariant:
        return variant(parameter, written);
      case Type::kColorMap:
      case Type::kNumberMap:
      case Type::kVectorMap:
      case Type::kShader:
        return map(parameter, written);
      case Type::kNode:
        return text(written, "the name of a node");
      case Type::kNumberOrNode:
        return written.is_number() ? number(parameter.range, written) : Json(text(written, "a number or a node"));
      case Type::kColorOrNode:
        return written.is_string() && !is_hex_color(written) ? written : color(parameter.range, written);
      case Type::kAny:
        return written;
    }
    throw Error("the parameter {} has no type", parameter.name);
  }

  const std::string& text(const Json& written, std::string_view expected) const {
    if (!written.is_string()) mismatch(expected, written);
    return written.get_ref<const std::string&>();
  }

  size_t choose(const std::vector<std::string_view>& choices, const Json& written, std::string_view noun) const {
    if (!written.is_string())
      fail(fmt::format("expected text, but found {}{}", summarise(written), suggest("", choices)));
    const auto& word = written.get_ref<const std::string&>();
    const auto found = std::ranges::find(choices, word);
    if (found == choices.end()) fail(fmt::format("unknown {} {}{}", noun, in_quotes(word), suggest(word, choices)));
    return found - choices.begin();
  }

  Json choice(const Parameter& parameter, const Json& written) const {
    const std::vector<std::string_view> words = choices_of(parameter);
    std::vector<std::string> listed;
    for (const std::string_view word : words) {
      const Value value = value_of_word(word);
      if (value.json() == written) return value.json();
      listed.push_back(value.dump());
    }
    if (!written.is_string()) mismatch(fmt::format("{}", fmt::join(listed, " or ")), written);
    return value_of_word(words[choose(words, written, "choice")]).json();
  }

  Json number(Range range, const Json& written) const {
    if (!written.is_number()) mismatch("a number", written);
    const auto number = written.get<double>();
    if (number < range.min || number > range.max) {
      fail(fmt::format("{} is out of range; it must be {}", written.dump(), describe_range(range)));
    }
    if (!std::isfinite(static_cast<float>(number))) fail(fmt::format("{} is too large", number));
    return number;
  }

  Json integer(Range range, const Json& written) const {
    if (!written.is_number()) mismatch("a whole number", written);
    const auto whole = number(range, written).get<double>();
    if (whole != std::floor(whole)) mismatch("a whole number", written);
    if (std::abs(whole) >= kMaxInteger) fail(fmt::format("{} is too large", written.dump()));
    return static_cast<int64_t>(whole);
  }

  Json number_or_word(const Parameter& parameter, const Json& written) const {
    if (written.is_number() || parameter.choices.empty()) {
      return parameter.type == Type::kInteger ? integer(parameter.range, written) : number(parameter.range, written);
    }
    std::vector<Json> words;
    for (const std::string_view word : choices_of(parameter)) {
      words.push_back(value_of_word(word).json());
    }
    if (std::ranges::count(words, written) > 0) return written;
    std::string expected = "a number";
    for (const Json& word : words) expected += " or " + word.dump();
    mismatch(expected, written);
  }

  Json vector(size_t length, Range range, const Json& written,
              Json (Checker::*component)(Range, const Json&) const) const {
    if (written.is_number()) return Json::array_t(length, (this->*component)(range, written));
    if (!written.is_array() || written.size() != length) mismatch(fmt::format("a list of {} numbers", length), written);
    Json components = Json::array();
    for (size_t i = 0; i < length; ++i) components.push_back((at(i).*component)(range, written[i]));
    return components;
  }

  Json color(Range range, const Json& written) const {
    range.min = std::max(range.min, 0.0);
    if (written.is_number() || written.is_array()) return vector(3, range, written, &Checker::number);
    constexpr std::string_view kExpected = "a colour, as [r, g, b] or \"#rrggbb\"";
    const std::string& hex = text(written, kExpected);
    uint32_t packed = 0;
    const char* end = hex.data() + hex.size();
    if (hex.size() != 7 || hex[0] != '#' || std::from_chars(hex.data() + 1, end, packed, 16).ptr != end) {
      mismatch(kExpected, written);
    }
    Json components = Json::array();
    for (const int shift : {16, 8, 0}) {
      components.push_back(number(range, glm::convertSRGBToLinear(glm::dvec3(((packed >> shift) & 255) / 255.0)).x));
    }
    return components;
  }

  Json ramp(Range range, const Json& written) const {
    if (!written.is_array() || written.empty() || written.size() > kMaxRampStops) {
      mismatch(fmt::format("a list of 1 to {} colours or stops", kMaxRampStops), written);
    }
    const auto last = static_cast<double>(std::max<size_t>(written.size() - 1, 1));
    Json stops = Json::array();
    for (size_t i = 0; i < written.size(); ++i) {
      const Checker item = at(i);
      if (written[i].is_object() != written[0].is_object()) item.fail("give every colour a position, or none");
      Json stop = written[i].is_object()
                      ? item.object(kStop, written[i])
                      : Json{{"position", static_cast<double>(i) / last}, {"color", item.color(range, written[i])}};
      item.at("color").color(range, stop["color"]);
      if (i > 0 && stop["position"] < stops.back()["position"]) item.fail("the stops must be in order of position");
      stops.push_back(std::move(stop));
    }
    return stops;
  }

  Json file(const Parameter& parameter, const Json& written) const {
    const std::string& path = text(written, "the path of a file");
    if (path.empty() || path.find('\0') != std::string::npos) mismatch("the path of a file", written);
    try {
      return context_.import_file(parameter, path).json();
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

  Json map(const Parameter& parameter, const Json& written) const {
    if (written.is_object()) return variant(parameter, written);
    if (written.is_string() && !is_hex_color(written)) {
      return variant(parameter, Json{{"type", "image"}, {"file", written}});
    }
    if (parameter.type == Type::kVectorMap && !is_hex_color(written)) {
      return vector(3, parameter.range, written, &Checker::number);
    }
    return parameter.type == Type::kNumberMap ? number(parameter.range, written) : color(parameter.range, written);
  }

  const CheckContext& context_;
  std::string place_;
};

}  // namespace

Value check_object(const Declaration& declaration, const Value& value, const CheckContext& context,
                   const std::string& place) {
  return Value(Checker(context, place).object(declaration, value.json()));
}

Value check_variant(Family family, const Value& value, const CheckContext& context, const std::string& place) {
  return Value(Checker(context, place).variant({.family = family}, value.json()));
}

void refuse(const CheckContext& context, const std::string& place, std::string_view cause) {
  const std::string location = context.locate(place);
  throw InputError("{}{}{}", location, location.empty() ? "" : ": ", cause);
}

std::string place_of(const std::string& parent, std::string_view key) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  const std::string step = !key.empty() && std::ranges::all_of(key, is_plain) ? std::string(key) : in_quotes(key);
  return parent.empty() ? step : parent + "." + step;
}

std::string place_of(const std::string& parent, size_t index) { return fmt::format("{}[{}]", parent, index); }

Value value_of_word(std::string_view word) {
  const bool is_digits = word.find_first_not_of("0123456789") == std::string_view::npos;
  return is_digits || word == "true" || word == "false" ? Value::parse(word) : std::string(word);
}

std::string_view tag_of(const Parameter& parameter) { return parameter.choices.empty() ? "type" : parameter.choices; }

bool is_self_naming(const Declaration& member) {
  return !member.parameters.empty() && member.parameters[0].required && member.parameters[0].name == member.name;
}

std::vector<std::string_view> choices_of(const Parameter& parameter) {
  std::vector<std::string_view> words;
  for (const auto word : std::views::split(parameter.choices, ' ')) words.emplace_back(word.begin(), word.end());
  return words;
}

}  // namespace kiln
