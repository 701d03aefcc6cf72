#include "job/staging/labeller.h"

#include <algorithm>
#include <map>

#include "core/text.h"
#include "import/blend/exported_scene.h"
#include "job/declarations.h"

namespace kiln {
namespace {

// A channel's name may have 255.
constexpr size_t kMostGroupBytes = 200;
constexpr std::string_view kUnnamedMaterial = "default";

std::string object_name(const SceneObject& owner, uint32_t node) {
  if (owner.exported) return owner.exported->objects[node].name;
  const std::string& own = owner.model->nodes[node].name;
  if (own.empty()) return owner.model->nodes.size() == 1 ? owner.name : fmt::format("{}/{}", owner.name, node);
  return owner.has_chosen_name ? fmt::format("{}/{}", owner.name, own) : own;
}

std::string material_name(const SceneObject& owner, uint32_t material) {
  if (owner.material_name) return *owner.material_name;
  const std::vector<ModelMaterial>& own = owner.model->materials;
  if (material < own.size() && !own[material].name.empty()) return own[material].name;
  return own.size() > 1 ? fmt::format("{}/{}", owner.name, material) : std::string(kUnnamedMaterial);
}

// A dot would start a channel's name.
std::string as_layer_name(std::string_view group) {
  std::string name = printable_line(group);
  std::ranges::replace(name, '.', '_');
  return name == kOtherLights ? "" : name;
}

}  // namespace

uint32_t Labeller::add_name(std::string_view name, std::set<std::string>& names) {
  const std::scoped_lock lock(mutex_);
  return cryptomatte_id(*names.insert(printable_line(name)).first);
}

uint32_t Labeller::add_group(std::string_view name) {
  const std::string layer = as_layer_name(name);
  if (layer.size() > kMostGroupBytes)
    refuse(staging_.context, "", fmt::format("a light group's name may have at most {} bytes", kMostGroupBytes));
  return layer.empty() ? 0 : add_name(layer, groups_);
}

Label Labeller::label_of(const PartOrigin& origin) {
  if (origin.owner == nullptr) {
    if (staging_.job.floor && staging_.job.floor->only_shadow) return {};
    return {add_name("floor", object_names_), add_name("floor", material_names_)};
  }
  const SceneObject& owner = *origin.owner;
  return {add_name(object_name(owner, origin.node), object_names_),
          add_name(material_name(owner, origin.material), material_names_),
          add_group(owner.exported ? owner.exported->objects[origin.node].light_group : owner.light_group)};
}

SceneLabels Labeller::label(const PosedScene& posed, const Scene& scene) {
  SceneLabels labels;
  std::map<PartOrigin, Label> known;
  for (const PlacedPart& placed : posed.parts) {
    const auto [entry, is_new] = known.try_emplace(placed.origin);
    if (is_new) entry->second = label_of(placed.origin);
    labels.instances.push_back(entry->second);
  }
  for (const PlacedLight& placed : posed.lights) labels.lights.push_back({.light_group = add_group(placed.group)});
  // The sky's sun goes with the environment.
  labels.lights.resize(scene.lights.size());

  // Only workers know what grows on a terrain. It has the first terrain's name, and its own materials'.
  const auto terrain =
      std::ranges::find_if(objects_, [](const SceneObject& one) { return one.terrain_extent.has_value(); });
  for (uint32_t index = 0; terrain != objects_.end() && index < scene.materials.size(); ++index) {
    const std::string& own = materials_.name(index);
    labels.materials.push_back(
        {add_name(terrain->name, object_names_),
         add_name(own.empty() ? fmt::format("{}/{}", terrain->name, index) : own, material_names_),
         add_group(terrain->light_group)});
  }
  return labels;
}

void Labeller::list_names(RenderSettings& settings) {
  if (settings.wants(RenderPass::kCryptomatte)) {
    settings.object_names.assign(object_names_.begin(), object_names_.end());
    settings.material_names.assign(material_names_.begin(), material_names_.end());
  }
  if (!settings.wants(RenderPass::kLightGroups)) return;
  const std::optional<JobEnvironment>& environment = staging_.job.environment;
  if (environment && add_group(environment->light_group.value_or("")) != 0)
    settings.environment_group = as_layer_name(environment->light_group.value_or(""));
  settings.light_groups.assign(groups_.begin(), groups_.end());
}

}  // namespace kiln
