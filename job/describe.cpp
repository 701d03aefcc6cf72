#include "job/describe.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/check.h"
#include "job/catalogue.h"

namespace kiln {
namespace {

constexpr size_t kLineWidth = 100;
// A limit past this only keeps the arithmetic safe, and would be noise in a manual.
constexpr double kLargestNotableLimit = 5e8;

std::string kind_of(const Parameter& parameter) {
  switch (parameter.type) {
    case Type::kBoolean:
      return "true or false";
    case Type::kInteger:
      return "whole number";
    case Type::kNumber:
      return "number";
    case Type::kText:
      return "text";
    case Type::kChoice:
      return fmt::format("{}", fmt::join(choices_of(parameter), ", "));
    case Type::kColor:
      return "colour";
    case Type::kVector2:
      return "1 or 2 numbers";
    case Type::kVector3:
      return "1 or 3 numbers";
    case Type::kSize:
      return "1 or 2 whole numbers";
    case Type::kRamp:
      return "colour ramp";
    case Type::kFile:
      return "file";
    case Type::kImage:
      return "picture file";
    case Type::kObject:
      return std::string(parameter.object->name);
    case Type::kVariant:
      return std::string(topic_of(parameter.family).name);
    case Type::kColorMap:
      return "colour or texture";
    case Type::kNumberMap:
      return "number or texture";
    case Type::kVectorMap:
      return "vector or texture";
    case Type::kShader:
      return "shader";
    case Type::kNode:
      return "node name";
    case Type::kNumberOrNode:
      return "number or node name";
    case Type::kColorOrNode:
      return "colour or node name";
    case Type::kAny:
      return "any value";
  }
  return {};
}

std::string limits_of(Range range) {
  const bool has_min = range.min > -kLargestNotableLimit;
  const bool has_max = range.max < kLargestNotableLimit;
  if (has_min && has_max) return fmt::format(", {} to {}", range.min, range.max);
  if (has_min) return range.min > 0 && range.min < 1e-5 ? ", above 0" : fmt::format(", {} or more", range.min);
  return has_max ? fmt::format(", up to {}", range.max) : "";
}

// Such as "number, 0 to 179 (degrees)".
std::string values_of(const Parameter& parameter) {
  std::string text = kind_of(parameter) + limits_of(parameter.range);
  if (!parameter.unit.empty()) text += fmt::format(" ({})", parameter.unit);
  if (parameter.type == Type::kNumber || parameter.type == Type::kInteger) {
    for (const std::string_view word : choices_of(parameter)) text += fmt::format(", or {}", word);
  }
  if (parameter.count == Count::kList)
    return parameter.type == Type::kFile ? text + ", or a list of them" : "list, each: " + text;
  return parameter.count == Count::kNamed ? "by name, each: " + text : text;
}

std::string sentence(std::string_view help) {
  return fmt::format("{}{}", help, help.empty() || help.ends_with('.') ? "" : ".");
}

std::string wrapped(std::string_view text, size_t indent) {
  std::string lines;
  size_t column = 0;
  for (const auto word : std::views::split(text, ' ')) {
    if (column > 0 && column + 1 + word.size() > kLineWidth) {
      lines += '\n';
      column = 0;
    }
    const size_t gap = column == 0 ? indent : 1;
    lines.append(gap, ' ').append(word.begin(), word.end());
    column += gap + word.size();
  }
  return lines.empty() ? lines : lines + '\n';
}

std::string overview() {
  std::string text;
  for (const Topic& topic : topics()) {
    std::vector<std::string_view> names;
    std::ranges::transform(topic.family(), std::back_inserter(names), &Declaration::name);
    text += fmt::format("{} ({})\n{}", topic.title, topic.name, wrapped(fmt::format("{}", fmt::join(names, ", ")), 2));
  }
  return text + "\nFor the parameters of one, or of a whole group: kiln describe NAME\n";
}

std::string help_for(const CatalogueEntry& entry) {
  std::string text = fmt::format("{}.{}\n{}\n", entry.topic->name, entry.declaration->name,
                                 wrapped(sentence(entry.declaration->help), 2));
  for (const Parameter& parameter : entry.declaration->parameters) {
    text += fmt::format("  {}: {}", parameter.name, values_of(parameter));
    if (parameter.required) text += "; required";
    if (!parameter.fallback.empty()) text += fmt::format("; default {}", parameter.fallback);
    text += '\n' + wrapped(sentence(parameter.help), 6);
  }
  return text;
}

std::string escaped(std::string_view text) {
  std::string markdown;
  for (const char letter : text) {
    if (letter == '|' || letter == '*' || letter == '<') markdown += '\\';
    markdown += letter;
  }
  return markdown;
}

std::string section_for(const Declaration& declaration) {
  std::string text = fmt::format("\n### {}\n\n{}\n", declaration.name, escaped(sentence(declaration.help)));
  if (!declaration.parameters.empty()) text += "\n| Parameter | Values | Default | Meaning |\n|---|---|---|---|\n";
  for (const Parameter& parameter : declaration.parameters) {
    const std::string fallback = parameter.fallback.empty() ? "" : fmt::format("`{}`", parameter.fallback);
    text += fmt::format("| `{}` | {} | {} | {} |\n", parameter.name, values_of(parameter),
                        parameter.required ? "required" : fallback, escaped(sentence(parameter.help)));
  }
  return text;
}

}  // namespace

std::string describe(std::string_view name) {
  if (name.empty()) return overview();
  std::string text;
  for (const CatalogueEntry& entry : look_up(name)) text += (text.empty() ? "" : "\n") + help_for(entry);
  return text;
}

std::string describe_markdown() {
  std::string text = R"(# Reference

This page is generated from the declarations in the source. `kiln describe NAME` prints any entry of it.

A colour is linear `[r, g, b]`, sRGB `"#rrggbb"` or a grey level. One number fills every component of a vector. A colour
ramp is a list of colours, evenly spaced, or of `{"position": ..., "color": ...}` stops. Where a texture is allowed, the
path of a picture is short for an `image` texture. A light, material, texture, effect, tone map or node is chosen by its
`"type"`, and an object by its `"shape"`.
)";
  for (const Topic& topic : topics()) {
    text += fmt::format("\n## {}\n", topic.title);
    for (const Declaration* member : topic.family()) text += section_for(*member);
  }
  return text;
}

}  // namespace kiln
