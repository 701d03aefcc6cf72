#include "import/gltf/animation.h"

#include <array>
#include <charconv>
#include <map>

#include "core/error.h"
#include "core/suggest.h"
#include "import/gltf/accessor.h"
#include "import/gltf/pointer.h"
#include "scene/finite.h"

namespace kiln::gltf {
namespace {

template <class Item>
std::vector<Item> read_finite(const Accessor& accessor) {
  std::vector<Item> items = accessor.of_width(scalars_in<Item>()).template read<Item>();
  if (!all_finite(items)) accessor.field().fail("it holds a number that is not finite");
  return items;
}

template <class Item>
std::vector<double> read_values(const Accessor& accessor) {
  const std::vector<Item> items = read_finite<Item>(accessor);
  return {floats_of(items).begin(), floats_of(items).end()};
}

// By the numbers in an element.
constexpr std::array kValueReaders{read_values<float>, read_values<glm::vec2>, read_values<glm::vec3>,
                                   read_values<glm::vec4>};

Interpolation interpolation_of(const Field& field) {
  const std::string_view name = field.text("LINEAR");
  if (name == "LINEAR") return Interpolation::kLinear;
  if (name == "STEP") return Interpolation::kStep;
  if (name == "CUBICSPLINE") return Interpolation::kCubic;
  field.fail(fmt::format("{} is not an interpolation", in_quotes(name)));
}

// A key holds a weight for each morph target.
constexpr size_t kAnyWidth = 0;

Curve read_curve(const Document& document, const Field& sampler, size_t width) {
  Curve curve{.interpolation = interpolation_of(sampler["interpolation"]),
              .times = read_finite<float>(Accessor(document, sampler["input"]))};
  if (curve.times.empty() || !std::ranges::is_sorted(curve.times)) sampler["input"].fail("the times must be in order");
  const Accessor output(document, sampler["output"]);
  curve.values = kValueReaders[std::max<size_t>(width, 1) - 1](output);
  const size_t runs = curve.times.size() * (curve.interpolation == Interpolation::kCubic ? 3 : 1);
  if (width == kAnyWidth ? output.count() % runs != 0 : output.count() != runs) {
    sampler["output"].fail(fmt::format("{} values do not suit {} times", output.count(), curve.times.size()));
  }
  return curve;
}

using List = Pointer::List;

struct NodeProperty {
  List list;
  std::string_view path;
  Property property;
  size_t width;
};

constexpr auto kNodeProperties = std::to_array<NodeProperty>({
    {List::kNodes, "translation", Property::kTranslation, 3},
    {List::kNodes, "rotation", Property::kRotation, 4},
    {List::kNodes, "scale", Property::kScale, 3},
    {List::kNodes, "weights", Property::kMorphWeights, kAnyWidth},
    {List::kNodes, kVisibilityPath, Property::kVisibility, 1},
    {List::kMeshes, "weights", Property::kMorphWeights, kAnyWidth},
    {List::kCameras, "perspective/yfov", Property::kCameraHeight, 1},
    {List::kCameras, "orthographic/ymag", Property::kCameraHeight, 1},
    {List::kLights, "color", Property::kLightColor, 3},
    {List::kLights, "intensity", Property::kLightIntensity, 1},
    {List::kLights, "range", Property::kLightRange, 1},
    {List::kLights, "spot/outerConeAngle", Property::kLightAngle, 1},
    {List::kLights, "spot/innerConeAngle", Property::kLightInnerAngle, 1},
});

// Takes the number off a path such as "weights/3".
std::optional<uint32_t> take_weight_index(std::string_view& path) {
  constexpr std::string_view kStart = "weights/";
  if (!path.starts_with(kStart)) return std::nullopt;
  uint32_t index = 0;
  const auto [end, error] = std::from_chars(path.begin() + kStart.size(), path.end(), index);
  if (error != std::errc() || end != path.end()) return std::nullopt;
  path = path.substr(0, kStart.size() - 1);
  return index;
}

class AnimationReader {
 public:
  AnimationReader(const Document& document, const Model& model, const NodeIndices& node_indices,
                  const Materials& materials)
      : document_(document),
        model_(model),
        node_indices_(node_indices),
        materials_(materials),
        zoomed_cameras_(animated_items(document, List::kCameras, "orthographic/ymag")) {
    for (uint32_t i = 0; i < node_indices.size(); ++i) {
      const Field field = document["nodes"].item(i);
      const Node& node = model.nodes[node_indices[i]];
      const auto add = [&](List list, const Field& index) {
        users_[{list, index.whole_number()}].push_back(node_indices[i]);
      };
      if (!node.parts.empty() && !field["weights"]) add(List::kMeshes, field["mesh"]);
      if (node.camera) add(List::kCameras, field["camera"]);
      if (node.light) add(List::kLights, field.extension("KHR_lights_punctual")["light"]);
    }
  }

  Animation read(const Field& animation) {
    channels_.clear();
    for (const Field& channel : animation["channels"].items()) {
      const Field target = channel["target"];
      const std::optional<Pointer> pointer = pointer_of(document_, target);
      if (pointer && add(*pointer, target, channel["sampler"].item_of(animation["samplers"]))) continue;
      // Other targets belong to extensions, which have their own warning.
      if (const Field text = target.extension(kPointerExtension)["pointer"])
        document_.warn(fmt::format("the animation of {} is not supported, and is ignored", in_quotes(text.text())));
    }
    return {.name = std::string(animation["name"].text("")), .channels = std::move(channels_)};
  }

 private:
  // False if Kiln cannot animate that.
  bool add(Pointer pointer, const Field& target, const Field& sampler) {
    if (pointer.list == List::kMaterials) return add_to_material(pointer, sampler);
    // The picture keeps its shape, so the view's width follows its height.
    if (pointer.path == "orthographic/xmag") return zoomed_cameras_.contains(pointer.index);
    const std::optional<uint32_t> element = take_weight_index(pointer.path);
    const auto* known = std::ranges::find_if(kNodeProperties, [&](const NodeProperty& property) {
      return property.list == pointer.list && property.path == pointer.path;
    });
    if (known == kNodeProperties.end()) return false;

    Curve curve = read_curve(document_, sampler, element ? 1 : known->width);
    curve.is_rotation = known->property == Property::kRotation;
    if (known->property == Property::kVisibility && curve.interpolation == Interpolation::kLinear)
      curve.interpolation = Interpolation::kStep;
    for (const uint32_t node : nodes_of(pointer)) {
      if (model_.nodes[node].matrix && known->property <= Property::kScale)
        (target["node"] ? target["node"] : target).fail("a node that has a matrix cannot be animated");
      if (element && !has_morph_target(model_.nodes[node], *element)) continue;
      document_.charge(sampler, std::span(curve.values).size_bytes());
      channels_.push_back({.node = node, .property = known->property, .curve = curve, .element = element});
    }
    return true;
  }

  bool add_to_material(const Pointer& pointer, const Field& sampler) {
    const std::optional<std::vector<MaterialTarget>> targets = material_targets(pointer.path);
    const std::optional<uint32_t> material = materials_.index_of(pointer.index);
    const bool is_fallback = pointer.path.starts_with("pbrMetallicRoughness/") &&
                             document_["materials"].item(pointer.index).extension(kSpecularGlossiness);
    if (!targets || !material || is_fallback) return targets.has_value();
    for (const MaterialTarget& target : *targets) {
      Curve curve = read_curve(document_, sampler, target.width);
      const std::vector<double> whole = std::exchange(curve.values, {});
      for (size_t i = target.first; i < whole.size(); i += target.width) {
        for (const double value : std::span(whole).subspan(i, target.count))
          curve.values.push_back(target.is_angle ? glm::degrees(value) : value);
      }
      channels_.push_back({.node = *material,
                           .property = Property::kMaterial,
                           .curve = std::move(curve),
                           .element = target.element,
                           .parameter = target.parameter,
                           .picture_key = target.picture_key});
    }
    return true;
  }

  std::span<const uint32_t> nodes_of(const Pointer& pointer) {
    if (pointer.list == List::kNodes) return {&node_indices_[pointer.index], 1};
    return users_[{pointer.list, pointer.index}];
  }

  bool has_morph_target(const Node& node, uint32_t index) const {
    return std::ranges::any_of(node.parts, [&](PartUse use) { return index < model_.parts[use.part].targets.size(); });
  }

  const Document& document_;
  const Model& model_;
  const NodeIndices& node_indices_;
  const Materials& materials_;
  std::set<uint32_t> zoomed_cameras_;
  // The model's nodes that show each of the file's cameras and lights, or that take a mesh's own weights.
  std::map<std::pair<List, size_t>, std::vector<uint32_t>> users_;
  std::vector<Channel> channels_;
};

}  // namespace

Skin read_skin(const Document& document, const Field& skin, const NodeIndices& node_indices) {
  Skin result;
  for (const Field& joint : skin["joints"].items())
    result.joints.push_back(node_indices[joint.index_in(document["nodes"])]);
  if (result.joints.empty()) skin["joints"].fail("a skin needs at least one joint");
  result.inverse_binds.assign(result.joints.size(), glm::dmat4(1));
  if (const Field reference = skin["inverseBindMatrices"]) {
    const std::vector<glm::mat4> matrices = read_finite<glm::mat4>(Accessor(document, reference));
    if (matrices.size() < result.joints.size()) reference.fail("there are fewer matrices than joints");
    std::copy_n(matrices.begin(), result.joints.size(), result.inverse_binds.begin());
  }
  return result;
}

std::vector<Animation> read_animations(const Document& document, const Model& model, const NodeIndices& node_indices,
                                       const Materials& materials) {
  std::vector<Animation> animations;
  if (document["animations"].size() == 0) return animations;
  AnimationReader reader(document, model, node_indices, materials);
  for (const Field& animation : document["animations"].items()) animations.push_back(reader.read(animation));
  return animations;
}

std::vector<glm::dmat4> read_copies(const Document& document, const Field& instancing) {
  const Field attributes = instancing["attributes"];
  std::optional<size_t> count;
  const auto read = [&]<class Item>(std::string_view name, std::vector<Item>& items) {
    if (!attributes[name]) return;
    const Accessor accessor(document, attributes[name]);
    if (accessor.count() > kMaxInstances)
      attributes[name].fail(fmt::format("the limit is {} instances", kMaxInstances));
    if (count && accessor.count() != count) attributes[name].fail("the attributes differ in length");
    count = accessor.count();
    items = read_finite<Item>(accessor);
  };
  std::vector<glm::vec3> translations;
  std::vector<glm::vec4> rotations;
  std::vector<glm::vec3> scales;
  read("TRANSLATION", translations);
  read("ROTATION", rotations);
  read("SCALE", scales);

  document.charge(instancing, count.value_or(0) * sizeof(glm::dmat4));
  std::vector<glm::dmat4> copies(count.value_or(0));
  for (size_t i = 0; i < copies.size(); ++i) {
    NodePose pose;
    if (!translations.empty()) pose.translation = translations[i];
    if (!rotations.empty()) pose.rotation = {rotations[i].w, rotations[i].x, rotations[i].y, rotations[i].z};
    if (!scales.empty()) pose.scale = scales[i];
    copies[i] = pose.matrix();
  }
  return copies;
}

}  // namespace kiln::gltf
