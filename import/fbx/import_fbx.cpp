#include <tbb/parallel_for_each.h>

#include <algorithm>

#include "import/fbx/deformers.h"
#include "import/fbx/material.h"
#include "import/fbx/node.h"
#include "import/fbx/take.h"
#include "import/files.h"
#include "import/model/import_model.h"

namespace kiln::fbx {
namespace {

// About what a material's settings take.
constexpr size_t kMaterialBytes = 8192;

// A geometry, which any number of nodes may show.
struct SharedMesh {
  Geometry geometry;
  std::vector<Bone> bones;
  BlendShapes shapes;
  uint32_t first_part = 0;
};

// A node's mesh gets a node of its own in the model, since its geometric transform and visibility are not inherited.
struct MeshUse {
  const SceneNode* owner = nullptr;
  const SharedMesh* mesh = nullptr;
  uint32_t node = 0;
};

using Drive = decltype(Channel::drive);

Drive transform_drive(const Object& node, const Take& take) {
  return [transform = LocalTransform(node, take)](double seconds, NodePose& pose) { transform.apply(seconds, pose); };
}

Drive visibility_drive(const MeshUse& use, const Take& take) {
  std::vector<AnimatedValue> switches;
  switches.reserve(use.owner->switches.size());
  for (const Object* node : use.owner->switches) switches.push_back(take.value(*node, "Visibility"));
  return [switches = std::move(switches)](double seconds, NodePose& pose) {
    pose.visible = std::ranges::all_of(switches, [&](const AnimatedValue& value) { return value.at(seconds).x > 0; });
  };
}

Drive blend_drive(const MeshUse& use, const Take& take, Budget& budget) {
  const BlendShapes& shapes = use.mesh->shapes;
  budget.spend(shapes.target_count, 4 * sizeof(double));
  std::vector<std::pair<AnimatedValue, BlendChannel>> channels;
  channels.reserve(shapes.sliders.size());
  for (const auto& [object, property, channel] : shapes.sliders) {
    channels.emplace_back(take.value(*object, property), channel);
  }
  return [channels = std::move(channels), count = shapes.target_count](double seconds, NodePose& pose) {
    pose.morph_weights.assign(count, 0);
    for (const auto& [percent, channel] : channels) channel.weigh(percent.at(seconds).x, pose.morph_weights);
  };
}

class Importer {
 public:
  explicit Importer(const Document& document)
      : document_(document), nodes_(read_hierarchy(document)), takes_(read_takes(document)), textures_(document) {}

  Model import() && {
    read_meshes();
    add_nodes();
    for (const SceneNode& node : nodes_) add_attributes(node);
    for (const Take& take : takes_) model_.animations.push_back(animation_of(take));
    choose_animations();
    warn_of_omissions(document_, takes_);
    return std::move(model_);
  }

 private:
  static std::vector<const Object*> shown_meshes(const SceneNode& node) {
    return node.can_show() ? node.object->sources("Geometry", "Mesh") : std::vector<const Object*>();
  }

  void read_meshes() {
    // Objects are not in memory in the file's order, and the parts must be, to give the same scene every time.
    std::vector<std::pair<const Object*, SharedMesh*>> in_order;
    for (const SceneNode& node : nodes_) {
      for (const Object* object : shown_meshes(node)) {
        const auto [entry, is_new] = meshes_.try_emplace(object);
        if (is_new) in_order.emplace_back(object, &entry->second);
      }
    }
    tbb::parallel_for_each(in_order, [&](const auto& entry) {
      const auto& [object, mesh] = entry;
      mesh->geometry = read_geometry(document_, *object, textures_.uv_sets());
      mesh->bones = add_skin(document_, *object, mesh->geometry);
      mesh->shapes = add_blend_shapes(document_, *object, takes_, mesh->geometry);
    });
    for (const auto& [object, mesh] : in_order) {
      mesh->first_part = model_.parts.size();
      for (Surface& surface : mesh->geometry.surfaces) model_.parts.push_back(std::move(surface.part));
    }
  }

  uint32_t add_node(Node node) {
    document_.budget().spend(sizeof node + node.camera_name.size() + node.parts.size() * sizeof(Instance));
    model_.nodes.push_back(std::move(node));
    return model_.nodes.size() - 1;
  }

  void add_nodes() {
    const uint32_t root = add_node({.matrix = root_transform(document_)});
    for (const SceneNode& from : nodes_) {
      Node node{.name = from.object->name,
                .parent = from.parent ? indices_.at(nodes_[*from.parent].object) : root,
                .scale_inheritance = from.parent ? scale_inheritance(*from.object) : ScaleInheritance::kWhole};
      LocalTransform(*from.object, Take()).apply(0, node.pose);
      indices_[from.object] = add_node(std::move(node));
    }
  }

  void add_attributes(const SceneNode& owner) {
    const uint32_t parent = indices_.at(owner.object);
    for (const Object* object : shown_meshes(owner)) add_mesh(owner, meshes_.at(object));
    for (const Object* object : owner.object->sources("NodeAttribute", "Camera")) {
      if (std::optional<Node> camera = read_camera(document_, *owner.object, *object)) {
        camera->parent = parent;
        add_node(std::move(*camera));
      }
    }
  }

  void add_mesh(const SceneNode& owner, const SharedMesh& mesh) {
    const MeshUse& use = uses_.emplace_back(MeshUse{&owner, &mesh, static_cast<uint32_t>(model_.nodes.size())});
    Node node{.parent = indices_.at(owner.object), .matrix = geometric_transform(*owner.object)};
    const std::vector<const Object*> materials = owner.object->sources("Material");
    uint32_t part = mesh.first_part;
    for (const Surface& surface : mesh.geometry.surfaces) {
      const Object* material = static_cast<size_t>(surface.slot) < materials.size() ? materials[surface.slot] : nullptr;
      node.parts.push_back({part++, material_index(material, mesh.geometry.second_uv_set)});
    }
    if (!mesh.bones.empty()) {
      document_.budget().spend(mesh.bones.size(), sizeof(Bone));
      Skin skin{.joints = {use.node}, .inverse_binds = {glm::dmat4(1)}};
      for (const Bone& bone : mesh.bones) {
        skin.joints.push_back(indices_.at(bone.node));
        skin.inverse_binds.push_back(bone.inverse_bind * *node.matrix);
      }
      node.skin = model_.skins.size();
      model_.skins.push_back(std::move(skin));
    }
    visibility_drive(use, Take())(0, node.pose);
    blend_drive(use, Take(), document_.budget())(0, node.pose);
    add_node(std::move(node));
  }

  uint32_t material_index(const Object* material, std::string_view second_uv_set) {
    const auto [entry, is_new] = materials_.try_emplace({material, second_uv_set}, model_.materials.size());
    if (is_new) {
      document_.budget().spend(kMaterialBytes);
      model_.materials.push_back(read_material(document_, material, textures_, second_uv_set));
    }
    return entry->second;
  }

  Animation animation_of(const Take& take) const {
    Animation animation{.name = take.name};
    const auto add = [&](uint32_t node, Property property, Drive drive) {
      animation.channels.push_back({node, property, {.times = {static_cast<float>(take.duration)}}, std::move(drive)});
    };
    std::map<uint32_t, const Object*> moved;
    for (const auto& [object, properties] : take.tracks) {
      const auto moves = [](const auto& entry) { return LocalTransform::depends_on(entry.first); };
      if (indices_.contains(object) && std::ranges::any_of(properties, moves)) moved[indices_.at(object)] = object;
    }
    for (const auto& [index, object] : moved) add(index, Property::kTranslation, transform_drive(*object, take));
    for (const MeshUse& use : uses_) {
      document_.budget().spend(1 + use.owner->switches.size() + use.mesh->shapes.sliders.size());
      const auto blinks = [&](const Object* node) { return take.animates(*node, "Visibility"); };
      const auto blends = [&](const BlendShapes::Slider& slider) {
        return take.animates(*slider.object, slider.property);
      };
      if (std::ranges::any_of(use.owner->switches, blinks))
        add(use.node, Property::kVisibility, visibility_drive(use, take));
      if (std::ranges::any_of(use.mesh->shapes.sliders, blends)) {
        add(use.node, Property::kMorphWeights, blend_drive(use, take, document_.budget()));
      }
    }
    return animation;
  }

  void choose_animations() {
    // Mixamo keeps the take that a character was uploaded with, beside the one that was asked for.
    for (Animation& animation : model_.animations) animation.is_preferred = animation.name == "mixamo.com";
    // Each of Blender's takes repeats the scene's shape keys, so they cannot play together unless they are merged.
    Animation scene{.name = "Scene", .is_preferred = true};
    std::set<std::pair<uint32_t, Property>> taken;
    for (const size_t take : assigned_actions(document_, takes_)) {
      for (Channel& channel : animation_of(takes_[take]).channels) {
        if (taken.emplace(channel.node, channel.property).second) scene.channels.push_back(std::move(channel));
      }
    }
    if (!scene.channels.empty()) model_.animations.push_back(std::move(scene));
  }

  const Document& document_;
  std::vector<SceneNode> nodes_;
  std::vector<Take> takes_;
  Textures textures_;
  std::map<const Object*, SharedMesh> meshes_;
  std::vector<MeshUse> uses_;
  // Of each object's node in the model.
  std::map<const Object*, uint32_t> indices_;
  std::map<std::pair<const Object*, std::string_view>, uint32_t> materials_;
  Model model_;
};

}  // namespace
}  // namespace kiln::fbx

namespace kiln {

Model import_fbx(const ModelSource& source) {
  const std::string file = source.log.read_text(source.file);
  std::string cause;
  Model model = reading(fmt::format("{}: cannot be read as FBX", shown(source.file)), [&] {
    const fbx::Document document(file, source);
    Model result = fbx::Importer(document).import();
    if (result.parts.empty()) cause = fbx::why_nothing_shows(document);
    return result;
  });
  if (model.parts.empty()) throw InputError("{}: the model has no triangles to render{}", shown(source.file), cause);
  return model;
}

}  // namespace kiln
