#include <algorithm>

#include "core/suggest.h"
#include "import/fbx/node.h"
#include "import/fbx/take.h"

namespace kiln::fbx {
namespace {

std::set<std::string_view> subtypes_but(const Document& document, std::string_view type,
                                        std::initializer_list<std::string_view> known) {
  std::set<std::string_view> subtypes;
  for (const Object* object : document.objects(type)) subtypes.insert(object->subtype);
  for (const std::string_view subtype : known) subtypes.erase(subtype);
  return subtypes;
}

std::set<std::string_view> other_geometry(const Document& document) {
  return subtypes_but(document, "Geometry", {"Mesh", "Shape"});
}

bool changes(const Track& track) {
  return std::ranges::any_of(track.curves, [](const auto& curve) { return curve && !curve->is_constant(); });
}

// The rest of a node's animated properties are its rigger's controls, whose effects are baked.
bool is_omitted(const Object& object, std::string_view property) {
  if (object.type == "Model") return property.starts_with("Geometric");
  return object.type == "Material" || object.type == "Texture" || object.subtype == "Camera";
}

}  // namespace

void warn_of_omissions(const Document& document, std::span<const Take> takes) {
  document.warn_of("geometry of these kinds is not drawn; convert it to polygons", other_geometry(document));
  document.warn_of("deformers of these kinds are not read",
                   subtypes_but(document, "Deformer", {"Skin", "Cluster", "BlendShape", "BlendShapeChannel"}));
  // A character constraint only labels the bones of a skeleton.
  document.warn_of("constraints of these kinds are not solved; bake the animation",
                   subtypes_but(document, "Constraint", {"Character"}));
  std::set<std::string_view> lights;
  for (const Object* node : document.objects("Model")) {
    if (node->subtype == "Light") lights.insert(node->name);
  }
  document.warn_of("lights are not read, since FBX gives them no unit", lights);
  std::set<std::string_view> animated;
  for (const Take& take : takes) {
    for (const auto& [object, properties] : take.tracks) {
      for (const auto& [property, tracks] : properties) {
        if (is_omitted(*object, property) && std::ranges::any_of(tracks, changes)) animated.insert(property);
      }
    }
  }
  document.warn_of("the animation of these properties is not read", animated);
}

std::string why_nothing_shows(const Document& document) {
  const std::vector<SceneNode> nodes = read_hierarchy(document);
  const auto hides_mesh = [](const SceneNode& node) {
    return !node.can_show() && !node.object->sources("Geometry", "Mesh").empty();
  };
  if (std::ranges::any_of(nodes, hides_mesh)) return ": its meshes are hidden";
  if (const std::set<std::string_view> kinds = other_geometry(document); !kinds.empty()) {
    return fmt::format(": its geometry is of the kind {}; convert it to polygons", in_quotes(*kinds.begin()));
  }
  const auto is_bone = [](const SceneNode& node) { return node.object->subtype == "LimbNode"; };
  return std::ranges::any_of(nodes, is_bone) ? ": it is only a skeleton; export it with its skin" : "";
}

}  // namespace kiln::fbx
