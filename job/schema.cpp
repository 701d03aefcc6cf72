#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/check.h"
#include "job/catalogue.h"
#include "job/declarations.h"
#include "job/describe.h"
#include "shaders/families.h"

namespace kiln {
namespace {

using Json = nlohmann::json;

Json of_type(const char* type) { return {{"type", type}}; }
Json any_of(Json::array_t options) { return {{"anyOf", std::move(options)}}; }
Json list_of(const Json& item) { return {{"type", "array"}, {"items", item}}; }

Json number(Range range, const char* type = "number") {
  Json schema = of_type(type);
  if (std::isfinite(range.min)) schema["minimum"] = range.min;
  if (std::isfinite(range.max)) schema["maximum"] = range.max;
  return schema;
}

Json vector(int length, const Json& component) {
  Json list = list_of(component);
  list["minItems"] = list["maxItems"] = length;
  return any_of({component, list});
}

Json color(Range range) {
  return any_of({vector(3, number({std::max(range.min, 0.0), range.max})),
                 {{"type", "string"}, {"pattern", "^#[0-9a-fA-F]{6}$"}}});
}

Json ramp(Range range) {
  const Json stop{{"type", "object"},
                  {"properties", {{"position", number({})}, {"color", color(range)}}},
                  {"required", Json::array({"position", "color"})},
                  {"additionalProperties", false}};
  return any_of({list_of(color(range)), list_of(stop)});
}

Json choice(const Parameter& parameter) {
  Json words = Json::array();
  for (const std::string_view word : choices_of(parameter)) words.push_back(value_of_word(word).json());
  return {{"enum", words}};
}

Json number_or_word(const Parameter& parameter) {
  const Json plain = number(parameter.range, parameter.type == Type::kInteger ? "integer" : "number");
  return parameter.choices.empty() ? plain : any_of({plain, choice(parameter)});
}

class SchemaWriter {
 public:
  Json document(const std::vector<CatalogueEntry>& entries) {
    Json::array_t options;
    for (const auto& [topic, declaration] : entries) {
      options.push_back(topic->family == job_family ? job(*declaration) : member(*declaration, topic->tag));
    }
    Json schema = options.size() == 1 ? options[0] : any_of(options);
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema";
    if (!definitions_.is_null()) schema["$defs"] = definitions_;
    return schema;
  }

 private:
  Json job(const Declaration& declaration) {
    Json schema = object(declaration);
    schema["properties"]["$schema"] = of_type("string");
    if (&declaration != &render_job_declaration()) schema["required"].push_back("kind");
    return schema;
  }

  Json object(const Declaration& declaration) {
    Json schema{{"title", declaration.name},
                {"description", declaration.help},
                {"type", "object"},
                {"additionalProperties", false}};
    for (const Parameter& parameter : declaration.parameters) {
      Json& property = schema["properties"][parameter.name] = counted(parameter);
      property["description"] =
          parameter.unit.empty() ? std::string(parameter.help) : fmt::format("{} ({})", parameter.help, parameter.unit);
      if (!parameter.fallback.empty()) property["default"] = Json::parse(parameter.fallback);
      if (parameter.required) schema["required"].push_back(parameter.name);
    }
    return schema;
  }

  Json member(const Declaration& declaration, std::string_view tag) {
    Json schema = object(declaration);
    if (tag.empty()) return schema;
    schema["properties"][tag] = {{"const", declaration.name}};
    if (!is_self_naming(declaration)) schema["required"].push_back(tag);
    return schema;
  }

  // Textures hold textures, so each family is defined once and referred to.
  Json variant(const Parameter& parameter) {
    const Topic& topic = topic_of(parameter.family);
    if (!definitions_.contains(topic.name)) {
      definitions_[topic.name] = true;
      Json::array_t options;
      Json names = Json::array();
      for (const Declaration* declaration : parameter.family()) {
        options.push_back(member(*declaration, topic.tag));
        names.push_back(declaration->name);
      }
      options.push_back({{"enum", names}});
      // A material without a type changes a model's, whose keys are not known here.
      if (parameter.family == material_family)
        options.push_back({{"type", "object"}, {"not", {{"required", Json::array({"type"})}}}});
      definitions_[topic.name] = any_of(options);
    }
    return {{"$ref", fmt::format("#/$defs/{}", topic.name)}};
  }

  Json counted(const Parameter& parameter) {
    const Json one = single(parameter);
    if (parameter.count == Count::kList)
      return parameter.type == Type::kFile ? any_of({one, list_of(one)}) : list_of(one);
    return parameter.count == Count::kNamed ? Json{{"type", "object"}, {"additionalProperties", one}} : one;
  }

  Json single(const Parameter& parameter) {
    const Json text = of_type("string");
    switch (parameter.type) {
      case Type::kBoolean:
        return of_type("boolean");
      case Type::kInteger:
      case Type::kNumber:
        return number_or_word(parameter);
      case Type::kText:
        return parameter.choices == kOrNumber ? any_of({text, of_type("integer")}) : text;
      case Type::kFile:
      case Type::kImage:
      case Type::kNode:
        return of_type("string");
      case Type::kChoice:
        return choice(parameter);
      case Type::kColor:
        return color(parameter.range);
      case Type::kVector2:
        return vector(2, number(parameter.range));
      case Type::kVector3:
        return vector(3, number(parameter.range));
      case Type::kSize:
        return vector(2, number(parameter.range, "integer"));
      case Type::kRamp:
        return ramp(parameter.range);
      case Type::kObject:
        return object(*parameter.object);
      case Type::kVariant:
        return variant(parameter);
      case Type::kVectorMap:
        return any_of({vector(3, number(parameter.range)), text, variant(parameter)});
      case Type::kShader:
      case Type::kColorMap:
        return any_of({color(parameter.range), text, variant(parameter)});
      case Type::kNumberMap:
        return any_of({number(parameter.range), text, variant(parameter)});
      case Type::kNumberOrNode:
        return any_of({number(parameter.range), text});
      case Type::kColorOrNode:
        return any_of({color(parameter.range), text});
      case Type::kAny:
        return Json::object();
    }
    return {};
  }

  Json definitions_;
};

}  // namespace

std::string describe_schema(std::string_view name) {
  return SchemaWriter().document(look_up(name.empty() ? "job" : name)).dump(2) + '\n';
}

}  // namespace kiln
