#include "editor/catalogue.h"

#include <cmath>

#include "import/json_text.h"
#include "job/terrain/include_graphs.h"
#include "scene/terrain/terrain_bake.h"
#include "shaders/families.h"

namespace kiln {
namespace {

// In the order of Type.
constexpr auto kTypeNames = std::to_array<const char*>(
    {"boolean",    "integer", "number", "text",           "choice",        "color",   "vector2",   "vector3",
     "size",       "ramp",    "file",   "image",          "object",        "variant", "color_map", "number_map",
     "vector_map", "shader",  "node",   "number_or_node", "color_or_node", "any"});
static_assert(kTypeNames.size() == static_cast<size_t>(Type::kAny) + 1);
constexpr std::array kCountNames{"one", "list", "named"};

Value words_of(std::string_view text) {
  std::vector<Value> words;
  for (const std::string_view word : choices_of({.choices = text})) words.push_back(value_of_word(word));
  return Value::list(words);
}

Value describe(const Declaration& declaration);

Value describe(const Parameter& parameter) {
  const auto finite = [](double limit) { return std::isfinite(limit) ? Value(limit) : Value(); };
  std::vector<Value> members;
  // The nodes are listed by themselves.
  if (parameter.family != nullptr && parameter.family != terrain_node_family) {
    for (const Declaration* member : parameter.family()) members.push_back(describe(*member));
  }
  return Value::object({{"name", std::string(parameter.name)},
                        {"type", kTypeNames.at(static_cast<size_t>(parameter.type))},
                        {"count", kCountNames.at(static_cast<size_t>(parameter.count))},
                        {"required", parameter.required},
                        {"unit", std::string(parameter.unit)},
                        {"choices", words_of(parameter.choices)},
                        {"family", Value::list(members)},
                        {"help", std::string(parameter.help)}})
      .with("fallback", parameter.fallback.empty() ? Value() : Value::parse(parameter.fallback))
      .with("min", finite(parameter.range.min))
      .with("max", finite(parameter.range.max))
      .with("object", parameter.object == nullptr ? Value() : describe(*parameter.object));
}

Value describe(const Declaration& declaration) {
  std::vector<Value> parameters;
  parameters.reserve(declaration.parameters.size());
  for (const Parameter& parameter : declaration.parameters) parameters.push_back(describe(parameter));
  return Value::object({{"name", std::string(declaration.name)},
                        {"help", std::string(declaration.help)},
                        {"parameters", Value::list(parameters)}});
}

Value describe(const NodeType& type) {
  return describe(type.declaration)
      .with("signal", static_cast<int>(type.signal))
      .with("results", words_of(type.extra_results))
      .with("takes_color", words_of(type.takes_color))
      .with("takes_points", std::string(type.takes_points))
      .with("measures_ground", type.reads == Reads::kNeighbours);
}

}  // namespace

Value editor_catalogue() {
  std::vector<Value> nodes;
  for (const Declaration* declaration : terrain_node_family()) nodes.push_back(describe(node_type(declaration->name)));
  Value looks = Value::object();
  const Parameter& look = *std::ranges::find(node_type("include").declaration.parameters, "look", &Parameter::name);
  for (const std::string_view name : choices_of(look)) {
    const JsonText text(name, std::string(look_text(name)), JsonText::RepeatedKeys::kRefused);
    looks = looks.with(std::string(name), text.root()["parameters"]);
  }
  return Value::object({{"job", describe(terrain_job_declaration())}, {"nodes", Value::list(nodes)}, {"looks", looks}});
}

}  // namespace kiln
