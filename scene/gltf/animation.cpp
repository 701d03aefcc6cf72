#include "scene/gltf/animation.h"

#include "core/error.h"
#include "core/suggest.h"
#include "scene/finite.h"
#include "scene/gltf/accessor.h"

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

Interpolation interpolation_of(const Field& field) {
  const std::string_view name = field.text("LINEAR");
  if (name == "LINEAR") return Interpolation::kLinear;
  if (name == "STEP") return Interpolation::kStep;
  if (name == "CUBICSPLINE") return Interpolation::kCubic;
  field.fail(fmt::format("{} is not an interpolation", in_quotes(name)));
}

std::optional<Property> property_of(std::string_view path) {
  if (path == "translation") return Property::kTranslation;
  if (path == "rotation") return Property::kRotation;
  if (path == "scale") return Property::kScale;
  if (path == "weights") return Property::kMorphWeights;
  return std::nullopt;
}

Curve read_curve(const Document& document, const Field& sampler, Property property) {
  Curve curve{.interpolation = interpolation_of(sampler["interpolation"]),
              .is_rotation = property == Property::kRotation,
              .times = read_finite<float>(Accessor(document, sampler["input"]))};
  if (curve.times.empty() || !std::ranges::is_sorted(curve.times)) sampler["input"].fail("the times must be in order");
  const Accessor output(document, sampler["output"]);
  const bool morphs = property == Property::kMorphWeights;
  if (morphs) {
    curve.values = read_values<float>(output);
  } else {
    curve.values = curve.is_rotation ? read_values<glm::vec4>(output) : read_values<glm::vec3>(output);
  }
  const size_t runs = curve.times.size() * (curve.interpolation == Interpolation::kCubic ? 3 : 1);
  if (morphs ? output.count() % runs != 0 : output.count() != runs) {
    sampler["output"].fail(fmt::format("{} values do not suit {} times", output.count(), curve.times.size()));
  }
  return curve;
}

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

Animation read_animation(const Document& document, const Field& animation, const Model& model,
                         const NodeIndices& node_indices) {
  Animation result{.name = std::string(animation["name"].text(""))};
  for (const Field& channel : animation["channels"].items()) {
    const Field target = channel["target"];
    const std::optional<Property> property = property_of(target["path"].text());
    // Other targets belong to extensions, which have their own warning.
    if (!target["node"] || !property) continue;
    const uint32_t node = node_indices[target["node"].index_in(document["nodes"])];
    if (model.nodes[node].matrix && *property != Property::kMorphWeights) {
      target["node"].fail("a node that has a matrix cannot be animated");
    }
    result.channels.push_back(
        {node, *property, read_curve(document, channel["sampler"].item_of(animation["samplers"]), *property)});
  }
  return result;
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
