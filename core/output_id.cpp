#include "core/output_id.h"

#include <algorithm>
#include <charconv>

#include "core/error.h"

namespace kiln {
namespace {

// Takes the first number, and all before it, off the text. Zero if there is none.
template <class Integer>
Integer take_number(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_of("-0123456789"), text.size()));
  Integer number = 0;
  const char* start = std::to_address(text.begin());
  text.remove_prefix(std::from_chars(start, std::to_address(text.end()), number).ptr - start);
  return number;
}

}  // namespace

std::string OutputId::name() const {
  switch (kind) {
    case OutputKind::kPicture:
      return fmt::format("{}", frame);
    case OutputKind::kGuides:
      return fmt::format("{}.guides", frame);
    case OutputKind::kSurfaces:
      return fmt::format("{}.surfaces", frame);
    case OutputKind::kLayers:
      return fmt::format("{}.layers", frame);
    case OutputKind::kGeometry:
      return fmt::format("{}.geometry", frame);
    case OutputKind::kMattes:
      return fmt::format("{}.mattes", frame);
    case OutputKind::kMeter:
      return fmt::format("meter.{}", frame);
    case OutputKind::kPreview:
      return "preview";
    case OutputKind::kRange:
      return fmt::format("range {}.{}", node, result);
    case OutputKind::kMap:
      return map;
  }
  throw Error("an output has no kind");
}

// It tries each kind with the name's numbers, so that name() alone knows the forms.
OutputId OutputId::parse(std::string_view name) {
  using enum OutputKind;
  std::string_view rest = name;
  const auto first = take_number<int64_t>(rest);
  const OutputId range{.kind = kRange, .node = static_cast<int>(first), .result = take_number<int>(rest)};
  for (const OutputKind kind : {kPicture, kGuides, kSurfaces, kLayers, kGeometry, kMattes, kMeter}) {
    if (const OutputId id{kind, first}; id.name() == name) return id;
  }
  for (const OutputId& id : {OutputId{kPreview}, range}) {
    if (id.name() == name) return id;
  }
  return {.kind = kMap, .map = std::string(name)};
}

}  // namespace kiln
