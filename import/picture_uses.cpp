#include "import/picture_uses.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "image_io/read_image.h"
#include "shaders/families.h"
#include "shaders/graph/links.h"

namespace kiln {
namespace {

using Json = nlohmann::json;

// A parameter whose name ends in "_map" holds normals, directions or heights, even if it has three channels.
TextureRole role_of(const Parameter& parameter) {
  if (parameter.name.ends_with("_map") || parameter.type == Type::kVectorMap) return TextureRole::kSigned;
  return parameter.type == Type::kNumberMap ? TextureRole::kAmount : TextureRole::kColor;
}

bool has_type(const Json& value, std::string_view type) {
  return value.is_object() && value.contains("type") && value["type"] == type;
}

bool mentions_type(const Json& value, std::string_view type) {
  return has_type(value, type) ||
         (value.is_object() && std::ranges::any_of(value, [&](const Json& part) { return mentions_type(part, type); }));
}

// Whether it may turn a small change into a large one, so that an average in does not give the average out.
bool has_threshold(const Json& node) {
  constexpr auto kTypes = std::to_array<std::string_view>({"color_ramp", "float_curve", "map_range", "rgb_curves"});
  constexpr auto kLinear = std::to_array<std::string_view>({"add", "subtract", "multiply", "multiply_add"});
  return std::ranges::any_of(kTypes, [&](std::string_view type) { return has_type(node, type); }) ||
         (has_type(node, "math") && std::ranges::count(kLinear, node.value("operation", "add")) == 0);
}

class UseFinder {
 public:
  explicit UseFinder(const Value& material)
      : material_(material.json()),
        nodes_(material["nodes"]),
        has_transparent_(mentions_type(material_, "transparent")) {
    follow_inputs(material_, declaration_of(material_family(), material_), Averaging::kAlways);
  }

  Value changed(const std::function<Value(const Value&, const PictureUse&)>& change) && {
    for (Json& part : material_) change_within(part, change);
    return Value(std::move(material_));
  }

 private:
  static const Declaration& declaration_of(const std::vector<const Declaration*>& family, const Json& member) {
    return **std::ranges::find(family, member["type"].get_ref<const std::string&>(), &Declaration::name);
  }

  Averaging averaging_for(const Json& member, std::string_view input) const {
    if (input == "alpha" || input == "displacement") return Averaging::kNever;
    if (has_transparent_ && (has_type(member, "mix_shader") ? input == "factor" : has_type(member, "transparent"))) {
      return Averaging::kNever;
    }
    const bool steers = input.ends_with("normal") || input.ends_with("_map") || input == "tangent" || input == "height";
    // Coordinates that are averaged lead somewhere else altogether.
    const bool places = input == "vector" && member["type"].get_ref<const std::string&>().ends_with("_texture");
    return steers || places || has_threshold(member) ? Averaging::kAfterBounces : Averaging::kAlways;
  }

  void follow_inputs(const Json& member, const Declaration& type, Averaging averaging) {
    for (const Parameter& parameter : type.parameters) {
      const auto input = member.find(parameter.name);
      if (parameter.family != texture_family || parameter.count != Count::kOne || input == member.end()) continue;
      if (input->is_object())
        follow(&*input, role_of(parameter), std::max(averaging, averaging_for(member, parameter.name)));
    }
  }

  // Checking has refused loops and links to nothing, except in a material that has no "nodes".
  void follow(const Json* node, TextureRole role, Averaging averaging) {
    std::string output;
    while (has_type(*node, "link")) {
      const LinkTarget target = link_target(Value(*node), nodes_);
      if (!target.output.empty()) output = target.output;
      if (!material_.contains("nodes") || !material_["nodes"].contains(target.node)) return;
      node = &material_["nodes"][target.node];
    }
    if (output.empty()) output = node->value("output", "");
    PictureUse& use = uses_.try_emplace(node, PictureUse{role}).first->second;
    if (role == TextureRole::kColor) use.role = role;
    if (output == "alpha") {
      use.uses_alpha = true;
    } else {
      use.averaging = std::max(use.averaging, averaging);
    }
    const auto [followed, is_new] = followed_.try_emplace(node, averaging);
    if (!is_new && followed->second >= averaging) return;
    followed->second = averaging;
    follow_inputs(*node, declaration_of(textures_, *node), averaging);
  }

  // The innermost come first, since uses are known by address and a change moves all that it holds.
  void change_within(Json& value, const std::function<Value(const Value&, const PictureUse&)>& change) {
    if (!value.is_object()) return;
    for (Json& part : value) change_within(part, change);
    const auto has_picture = [&](const Declaration* type) {
      return has_type(value, type->name) && std::ranges::count(type->parameters, Type::kImage, &Parameter::type) > 0;
    };
    if (std::ranges::none_of(textures_, has_picture)) return;
    const auto use = uses_.find(&value);
    value = change(Value(value), use != uses_.end() ? use->second : PictureUse{TextureRole::kColor}).json();
  }

  Json material_;
  Value nodes_;
  bool has_transparent_;
  std::vector<const Declaration*> textures_ = texture_family();
  std::map<const Json*, PictureUse> uses_;
  std::map<const Json*, Averaging> followed_;
};

}  // namespace

Value map_pictures(const Value& material, const std::function<Value(const Value&, const PictureUse&)>& change) {
  return UseFinder(material).changed(change);
}

}  // namespace kiln
