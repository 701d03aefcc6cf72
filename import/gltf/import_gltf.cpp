#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/error.h"
#include "core/suggest.h"
#include "import/choose.h"
#include "import/gltf/animation.h"
#include "import/gltf/material.h"
#include "import/gltf/node.h"
#include "import/model/import_model.h"

namespace kiln::gltf {
namespace {

constexpr auto kExtensions = std::to_array<std::string_view>({
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_variants",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
    // These two hold only metadata.
    "KHR_xmp",
    "KHR_xmp_json_ld",
});

bool is_supported(std::string_view extension) {
  return std::ranges::count(kExtensions, extension) > 0 || is_material_extension(extension);
}

void check_extensions(const Document& document) {
  for (const Field& name : document["extensionsRequired"].items()) {
    if (!is_supported(name.text())) {
      name.fail(
          fmt::format("the model requires the extension {}, which Kiln does not support", in_quotes(name.text())));
    }
  }
  for (const Field& name : document["extensionsUsed"].items()) {
    if (!is_supported(name.text())) {
      document.warn(fmt::format("the extension {} is not supported, and is ignored", in_quotes(name.text())));
    }
  }
}

std::optional<size_t> chosen_variant(const Document& document) {
  const std::optional<std::string>& wanted = document.source().variant;
  if (!wanted) return std::nullopt;
  std::vector<std::string_view> names;
  for (const Field& variant : document.root().extension("KHR_materials_variants")["variants"].items()) {
    names.push_back(variant["name"].text(""));
  }
  return choose_in_model(document.source().file, "variant", *wanted, names);
}

// One more than the highest joint that moves a vertex.
size_t joints_used(const MeshPart& part) {
  size_t count = 0;
  for (const Influences& influences : part.influences) {
    for (size_t vertex = 0; vertex < influences.joints.size(); ++vertex) {
      for (int i = 0; i < 4; ++i) {
        if (influences.weights[vertex][i] > 0) count = std::max(count, size_t{influences.joints[vertex][i]} + 1);
      }
    }
  }
  return count;
}

// Reads only what the chosen scene shows.
class Importer {
 public:
  explicit Importer(const Document& document)
      : document_(document),
        tree_(read_node_tree(document)),
        variant_(chosen_variant(document)),
        materials_(document) {}

  Model import() && {
    node_indices_.resize(tree_.order.size());
    for (uint32_t i = 0; i < tree_.order.size(); ++i) node_indices_[tree_.order[i]] = i;
    for (const uint32_t index : tree_.order) add_node(index);
    read_parts();
    for (const Field& skin : document_["skins"].items())
      model_.skins.push_back(read_skin(document_, skin, node_indices_));
    check_joints();
    model_.animations = read_animations(document_, model_, node_indices_, materials_);
    model_.materials = std::move(materials_).take();
    return std::move(model_);
  }

 private:
  struct PendingPart {
    Field primitive;
    size_t second_uv_set = 0;
  };

  void add_node(uint32_t index) {
    const Field field = document_["nodes"].item(index);
    Node& node = model_.nodes.emplace_back(read_node(field));
    if (const std::optional<uint32_t> parent = tree_.parents[index]) node.parent = node_indices_[*parent];
    if (!tree_.in_scene[index]) return;
    if (field["camera"]) {
      const Field camera = field["camera"].item_of(document_["cameras"]);
      node.camera = read_camera(document_, camera);
      node.camera_aspect = read_camera_aspect(camera);
      node.camera_name = camera["name"].text(node.name);
    }
    if (tree_.hidden[index]) return;
    if (field["mesh"]) add_mesh(field, node);
    if (const Field light = field.extension("KHR_lights_punctual")["light"]) {
      read_light(light.item_of(document_.root().extension("KHR_lights_punctual")["lights"]), node);
    }
  }

  void add_mesh(const Field& field, Node& node) {
    const Field mesh = field["mesh"].item_of(document_["meshes"]);
    const auto [parts, is_new] = mesh_parts_.try_emplace(field["mesh"].whole_number());
    if (is_new) {
      for (const Field& primitive : mesh["primitives"].items()) parts->second.push_back(add_primitive(primitive));
    }
    document_.charge(field, std::span(parts->second).size_bytes());
    node.parts = parts->second;
    node.copies = read_copies(document_, field.extension("EXT_mesh_gpu_instancing"));
    instances_ += node.instances();
    if (instances_ > kMaxInstances) field.fail(fmt::format("the limit is {} instances", kMaxInstances));
    const Field weights = field["weights"] ? field["weights"] : mesh["weights"];
    document_.charge(weights, weights.size() * sizeof(double));
    node.pose.morph_weights = weights.numbers(weights.size());
    if (field["skin"]) node.skin = field["skin"].index_in(document_["skins"]);
  }

  // A primitive holds its material, so files repeat one for each material that the same triangles take.
  PartUse add_primitive(const Field& primitive) {
    const MaterialUse material = materials_.use(material_of(primitive));
    const auto [entry, is_new] =
        part_indices_.try_emplace({primitive.dump_without("material"), material.second_uv_set}, pending_.size());
    if (is_new) pending_.push_back({primitive, material.second_uv_set});
    return {.part = entry->second, .material = material.index};
  }

  Field material_of(const Field& primitive) const {
    for (const Field& mapping : primitive.extension("KHR_materials_variants")["mappings"].items()) {
      for (const Field& variant : mapping["variants"].items()) {
        if (variant.whole_number() == variant_) return mapping["material"];
      }
    }
    return primitive["material"];
  }

  void read_parts() {
    model_.parts.resize(pending_.size());
    tbb::parallel_for(size_t{0}, pending_.size(), [&](size_t i) {
      model_.parts[i] = read_primitive(document_, pending_[i].primitive, pending_[i].second_uv_set);
    });
  }

  void check_joints() const {
    std::vector<size_t> needed(model_.parts.size());
    std::ranges::transform(model_.parts, needed.begin(), joints_used);
    for (const Node& node : model_.nodes) {
      if (!node.skin) continue;
      const size_t joints = model_.skins[*node.skin].joints.size();
      for (const auto [part, material] : node.parts) {
        if (needed[part] <= joints) continue;
        pending_[part].primitive["attributes"].fail(
            fmt::format("joint {} is out of range: the skin has {}", needed[part] - 1, joints));
      }
    }
  }

  const Document& document_;
  NodeTree tree_;
  std::optional<size_t> variant_;
  Materials materials_;
  NodeIndices node_indices_;
  std::map<size_t, std::vector<PartUse>> mesh_parts_;
  std::map<std::pair<std::string, size_t>, uint32_t> part_indices_;
  std::vector<PendingPart> pending_;
  size_t instances_ = 0;
  Model model_;
};

}  // namespace
}  // namespace kiln::gltf

namespace kiln {

Model import_gltf(const ModelSource& source) {
  const gltf::Document document(source);
  gltf::check_extensions(document);
  return gltf::Importer(document).import();
}

}  // namespace kiln
