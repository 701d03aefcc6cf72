#include "import/gltf/node.h"

#include <algorithm>
#include <glm/gtc/type_ptr.hpp>
#include <numbers>

#include "core/error.h"
#include "core/suggest.h"
#include "import/choose.h"
#include "import/gltf/pointer.h"

namespace kiln::gltf {
namespace {

// The file gives a directional light no size, so it gets that of the real sun.
constexpr float kSunRadius = glm::radians(0.265F);
constexpr double kMaxMagnitude = 1e12;

double number_within(const Field& field, std::optional<double> fallback, double low, double high) {
  const double number = field.number(fallback);
  if (number < low || number > high) {
    field.fail(fmt::format("{} is out of range; it must be from {:.4g} to {:.4g}", number, low, high));
  }
  return number;
}

std::vector<std::optional<uint32_t>> read_parents(const Field& nodes) {
  std::vector<std::optional<uint32_t>> parents(nodes.size());
  for (uint32_t node = 0; node < parents.size(); ++node) {
    for (const Field& child : nodes.item(node)["children"].items()) {
      const uint32_t index = child.index_in(nodes);
      if (parents[index]) child.fail(fmt::format("node {} has two parents", index));
      parents[index] = node;
    }
  }
  return parents;
}

std::vector<uint32_t> parents_first(const Field& nodes, const std::vector<std::optional<uint32_t>>& parents) {
  std::vector<uint32_t> order;
  std::vector<bool> reached(parents.size());
  std::vector<uint32_t> pending;
  for (size_t node = parents.size(); node-- > 0;) {
    if (!parents[node]) pending.push_back(node);
  }
  while (!pending.empty()) {
    order.push_back(pending.back());
    pending.pop_back();
    reached[order.back()] = true;
    const Field children = nodes.item(order.back())["children"];
    for (size_t i = children.size(); i-- > 0;) pending.push_back(children.item(i).index_in(nodes));
  }
  const auto stranded = std::ranges::find(reached, false);
  if (stranded != reached.end()) nodes.item(stranded - reached.begin()).fail("its parents form a cycle");
  return order;
}

bool is_visible(const Field& node) { return node.extension("KHR_node_visibility")["visible"].boolean(true); }

Field chosen_scene(const Document& document) {
  const Field scenes = document["scenes"];
  if (const std::optional<std::string>& wanted = document.source().scene) {
    std::vector<std::string_view> names;
    for (const Field& scene : scenes.items()) names.push_back(scene["name"].text(""));
    return scenes.item(choose_in_model(document.source().file, "scene", *wanted, names));
  }
  if (document["scene"]) return document["scene"].item_of(scenes);
  return scenes.size() > 0 ? scenes.item(0) : document["scene"];
}

}  // namespace

NodeTree read_node_tree(const Document& document) {
  const Field nodes = document["nodes"];
  NodeTree tree{.parents = read_parents(nodes)};
  tree.order = parents_first(nodes, tree.parents);
  // A file without scenes is a library, and all of it is shown.
  const Field scene = chosen_scene(document);
  tree.in_scene.assign(nodes.size(), !scene);
  for (const Field& root : scene["nodes"].items()) tree.in_scene[root.index_in(nodes)] = true;
  tree.hidden.resize(nodes.size());
  const std::set<uint32_t> animated = animated_items(document, Pointer::List::kNodes, kVisibilityPath);
  for (const uint32_t node : tree.order) {
    const std::optional<uint32_t> parent = tree.parents[node];
    tree.hidden[node] = (parent && tree.hidden[*parent]) || (!is_visible(nodes.item(node)) && !animated.contains(node));
    tree.in_scene[node] = tree.in_scene[node] || (parent && tree.in_scene[*parent]);
  }
  return tree;
}

Node read_node(const Field& node) {
  const glm::dvec4 rotation = node["rotation"].vector(glm::dvec4(0, 0, 0, 1));
  Node result{.name = std::string(node["name"].text("")),
              .pose = {.translation = node["translation"].vector(glm::dvec3(0)),
                       .rotation = {rotation.w, rotation.x, rotation.y, rotation.z},
                       .scale = node["scale"].vector(glm::dvec3(1)),
                       .visible = is_visible(node)}};
  if (node["matrix"]) {
    // Some exporters write an identity matrix on nodes that they also animate.
    const glm::dmat4 matrix(glm::dmat4x3(glm::make_mat4(node["matrix"].numbers(16).data())));
    if (matrix != glm::dmat4(1)) result.matrix = matrix;
  }
  return result;
}

Camera read_camera(const Document& document, const Field& camera) {
  const std::string_view type = camera["type"].text();
  if (type == "perspective") {
    const double fov = number_within(camera[type]["yfov"], {}, 1e-6, 3.14);
    return {.half_height = static_cast<float>(std::tan(fov / 2))};
  }
  if (type != "orthographic") camera["type"].fail(fmt::format("{} is not a type of camera", in_quotes(type)));
  const Field ymag = camera[type]["ymag"];
  const double half_height = std::abs(number_within(ymag, {}, -kMaxMagnitude, kMaxMagnitude));
  if (half_height < 1 / kMaxMagnitude) ymag.fail("the view has no height");
  if (ymag.number() < 0 || camera[type]["xmag"].number(1) < 0) {
    document.warn("a camera has a negative magnification, but its picture is not mirrored");
  }
  return {.orthographic = true, .half_height = static_cast<float>(half_height)};
}

std::optional<double> read_camera_aspect(const Field& camera) {
  const Field lens = camera[camera["type"].text()];
  const double aspect = camera["type"].text() == "perspective" ? lens["aspectRatio"].number(0)
                                                               : lens["xmag"].number(0) / lens["ymag"].number();
  return std::isnormal(aspect) ? std::optional(std::abs(aspect)) : std::nullopt;
}

void read_light(const Field& light, Node& node) {
  const glm::dvec3 color = glm::clamp(light["color"].vector(glm::dvec3(1)), 0.0, kMaxMagnitude);
  node.pose.light_intensity = number_within(light["intensity"], 1, 0, kMaxMagnitude);
  Light& result = node.light.emplace(Light{.emission = color, .direction = {0, 0, -1}});
  const std::string_view type = light["type"].text();
  if (type == "directional") {
    result.type = LightType::kSun;
    result.angle = kSunRadius;
  } else if (type == "spot") {
    result.type = LightType::kSpot;
    result.angle = static_cast<float>(number_within(light["spot"]["outerConeAngle"], std::numbers::pi / 4, 0, 1.571));
    result.inner_angle =
        std::min(static_cast<float>(number_within(light["spot"]["innerConeAngle"], 0, 0, 1.571)), result.angle);
  } else if (type != "point") {
    light["type"].fail(fmt::format("{} is not a type of light", in_quotes(type)));
  }
  if (result.type != LightType::kSun)
    result.range = static_cast<float>(std::clamp(light["range"].number(0), 0.0, kMaxMagnitude));
}

}  // namespace kiln::gltf
