#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

// Parameters are declared once, as constants beside the code that reads them. Checking, error messages,
// `kiln describe`, the JSON Schema and the reference page all come from these declarations.

struct CheckContext;
struct Declaration;
class Value;

// What a user may write, and after the semicolon what the checked value is, where that differs.
enum class Type : uint8_t {
  kBoolean,
  kInteger,
  kNumber,
  kText,
  kChoice,     // one of `choices`
  kColor,      // [r, g, b], "#rrggbb" or a grey level; linear [r, g, b]
  kVector2,    // [x, y], or one number for both; [x, y]
  kVector3,    // [x, y, z], or one number for all; [x, y, z]
  kSize,       // as kVector2, of integers
  kRamp,       // colours, evenly spaced, or {"position", "color"} stops in order; stops
  kFile,       // a path; whatever the job's importer makes of it
  kImage,      // the path of a picture; the name of its Bitmap blob, in hexadecimal
  kObject,     // the parameters of `object`
  kVariant,    // one member of `family`, chosen by its "type"
  kColorMap,   // a colour, the path of a picture, or a member of `family`; a colour or a member
  kNumberMap,  // the same with a number
  kVectorMap,  // the same with a vector
  kShader,     // a shader node of `family`; or anything that a kColorMap takes, which glows
  kNode,       // the name of a terrain node
  kNumberOrNode,
  kColorOrNode,
  kAny,  // whatever is written, which is checked where it is used
};

enum class Count : uint8_t {
  kOne,
  kList,   // [value, ...]
  kNamed,  // {"any name": value, ...}
};

// Inclusive. It applies to each component of a vector or colour.
struct Range {
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
};

// Lists the alternatives for a variant, such as all materials.
using Family = std::vector<const Declaration*> (*)();

struct Parameter {
  std::string_view name;
  Type type = Type::kNumber;
  Count count = Count::kOne;
  // The default, as JSON that a user could have written. Without one, an absent parameter stays absent.
  std::string_view fallback;
  bool required = false;
  Range range;
  std::string_view unit;
  std::string_view choices;  // separated by spaces
  const Declaration* object = nullptr;
  Family family = nullptr;
  std::string_view help;
};

struct Declaration {
  std::string_view name;
  std::string_view help;
  std::span<const Parameter> parameters;
  // Refuses what no one parameter can. It is given the checked object.
  void (*check)(const Value& checked, const CheckContext& context, const std::string& place) = nullptr;
};

// The declarations of a registry's entries, each of which has a member named `declaration`.
template <class Entry>
std::vector<const Declaration*> declarations_of(std::span<const Entry* const> entries) {
  std::vector<const Declaration*> declarations;
  declarations.reserve(entries.size());
  for (const Entry* entry : entries) declarations.push_back(&entry->declaration);
  return declarations;
}

// Null if no entry has the name.
template <class Entry>
const Entry* find_declared(std::span<const Entry* const> entries, std::string_view name) {
  for (const Entry* entry : entries) {
    if (entry->declaration.name == name) return entry;
  }
  return nullptr;
}

}  // namespace kiln
