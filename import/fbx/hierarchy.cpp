#include <algorithm>
#include <unordered_map>

#include "core/error.h"
#include "core/suggest.h"
#include "import/fbx/node.h"

namespace kiln::fbx {
namespace {

using Objects = std::vector<const Object*>;

// Of several parents, the first counts. Null stands for the scene's root.
const Object* parent_of(const Object& node) {
  for (const Link& link : node.outputs) {
    if (link.property.empty() && link.object->type == "Model") return link.object;
  }
  return nullptr;
}

class HierarchyReader {
 public:
  explicit HierarchyReader(const Document& document) : document_(document), models_(document.objects("Model")) {
    for (const Object* model : models_) {
      parents_[model] = parent_of(*model);
      if (parents_[model] == nullptr) roots_.push_back(model);
    }
    for (const Object* layer : document.objects("CollectionExclusive")) {
      if (layer->subtype != "DisplayLayer" || layer->properties.integer("Show", 1) != 0) continue;
      for (const Object* member : layer->sources("Model")) excluded_.insert(member);
    }
  }

  std::vector<SceneNode> read() && {
    add_children(roots_, std::nullopt);
    for (uint32_t i = 0; i < nodes_.size(); ++i) {
      const Object& node = *nodes_[i].object;
      Objects children;
      for (const Object* child : node.sources("Model")) {
        // A node leaves the map when it is placed, so that a repeated connection does not place it twice.
        const auto found = parents_.find(child);
        if (found == parents_.end() || found->second != &node) continue;
        children.push_back(child);
        parents_.erase(found);
      }
      // A group's first child has the most detail.
      if (children.size() > 1 && (node.subtype == "LodGroup" || !node.sources("NodeAttribute", "LodGroup").empty())) {
        excluded_.insert(children.begin() + 1, children.end());
      }
      add_children(children, i);
    }
    for (const Object* model : models_) {
      const auto unplaced = parents_.find(model);
      if (unplaced == parents_.end() || unplaced->second == nullptr) continue;
      throw InputError("the parents of {} form a cycle", in_quotes(model->name));
    }
    document_.warn_of("by their names, these are lower levels of detail, and are not drawn", named_levels_);
    return std::move(nodes_);
  }

 private:
  // Game engines take "rock_LOD1" beside "rock_LOD0" for a lower level of detail, and most programs write no group.
  void exclude_named_levels(const Objects& siblings) {
    constexpr std::string_view kSuffix = "_LOD";
    std::set<std::string_view> names;
    for (const Object* sibling : siblings) names.insert(sibling->name);
    for (const Object* sibling : siblings) {
      const std::string_view name = sibling->name;
      if (name.empty() || name.back() < '1' || name.back() > '9') continue;
      const std::string stem(name.substr(0, name.size() - 1));
      if (stem.ends_with(kSuffix) && names.contains(stem + '0') && excluded_.insert(sibling).second) {
        named_levels_.insert(name);
      }
    }
  }

  void add_children(const Objects& children, std::optional<uint32_t> parent) {
    exclude_named_levels(children);
    for (const Object* child : children) {
      SceneNode node{.object = child, .parent = parent};
      if (parent && excluded_.contains(nodes_[*parent].object)) excluded_.insert(child);
      // In Blender, hiding an object does not hide its children.
      if (parent && !document_.is_from_blender() && child->properties.integer("Visibility Inheritance", 1) != 0) {
        node.is_hidden = nodes_[*parent].is_hidden;
        node.switches = nodes_[*parent].switches;
        document_.budget().spend(node.switches.size(), sizeof(Link));
      }
      node.is_hidden |= excluded_.contains(child);
      if (child->source_of("Visibility", "AnimationCurveNode") != nullptr) {
        node.switches.push_back(child);
      } else {
        node.is_hidden |= child->properties.number("Visibility", 1) <= 0;
      }
      nodes_.push_back(std::move(node));
    }
  }

  const Document& document_;
  Objects models_;
  Objects roots_;
  std::unordered_map<const Object*, const Object*> parents_;
  // These are hidden with all that is below them, whatever its visibility.
  std::set<const Object*> excluded_;
  std::set<std::string_view> named_levels_;
  std::vector<SceneNode> nodes_;
};

}  // namespace

std::vector<SceneNode> read_hierarchy(const Document& document) { return HierarchyReader(document).read(); }

}  // namespace kiln::fbx
