#include <charconv>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "core/check.h"
#include "core/error.h"
#include "core/suggest.h"
#include "job/job_file.h"

namespace kiln {
namespace {

using Json = nlohmann::json;

constexpr size_t kMaxSteps = 16;

std::optional<size_t> to_whole_number(std::string_view text) {
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// Takes the steps before the "=" off the front of the text, and leaves the value.
std::vector<std::string_view> take_steps(std::string_view& text) {
  std::vector<std::string_view> steps;
  while (!text.empty() && steps.size() < kMaxSteps) {
    std::string_view closer;
    if (text.starts_with('"')) closer = "\"";
    if (text.starts_with('[')) closer = "]";
    text.remove_prefix(closer.size());
    const size_t end = text.find_first_of(closer.empty() ? ".[=" : closer);
    if (end == 0 || end == std::string_view::npos) break;
    steps.push_back(text.substr(0, end));
    text.remove_prefix(end + closer.size());
    const char next = text.empty() ? '\0' : text.front();
    if (next == '.' || next == '=') text.remove_prefix(1);
    if (next == '=') return steps;
  }
  throw InputError("expected key.path=value");
}

Json parse_value(std::string_view key, std::string_view text) {
  const size_t cross = text.find_first_of("xX");
  if (key == "size" && cross != std::string_view::npos) {
    const std::optional<size_t> width = to_whole_number(text.substr(0, cross));
    const std::optional<size_t> height = to_whole_number(text.substr(cross + 1));
    if (width && height) return Json::array({*width, *height});
  }
  if (Json::accept(text)) return Value::parse(text).json();
  if (text.starts_with('{') || text.starts_with('[')) throw InputError("the value is not valid JSON");
  return text;
}

Json& step_into(Json& parent, std::string_view step, std::string& place) {
  const std::optional<size_t> index = to_whole_number(step);
  if (index && (parent.is_array() || (parent.is_null() && *index == 0))) {
    if (*index > parent.size()) throw InputError("{} has only {} items", place, parent.size());
    place = place_of(place, *index);
    return parent[*index];
  }
  // A variant may have been written as its type's name.
  if (parent.is_string()) parent = Json{{"type", parent}};
  if (!parent.is_object() && !parent.is_null()) throw InputError("{} has no keys", place);
  place = place_of(place, step);
  return parent[step];
}

}  // namespace

Overridden apply_override(const Value& job, std::string_view assignment) {
  try {
    std::string_view text = assignment;
    const std::vector<std::string_view> steps = take_steps(text);
    Json changed = job.json();
    Json* target = &changed;
    std::string place;
    for (const std::string_view step : steps) target = &step_into(*target, step, place);
    *target = parse_value(steps.back(), text);
    return {Value(std::move(changed)), place};
  } catch (const InputError& error) {
    throw InputError("--set {}: {}", in_quotes(assignment), error.what());
  }
}

}  // namespace kiln
