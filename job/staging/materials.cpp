#include "job/staging/materials.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/suggest.h"
#include "import/files.h"
#include "job/declarations.h"
#include "job/staging/material_changes.h"
#include "shaders/families.h"

namespace kiln {
namespace {

constexpr const char* kEveryMaterial = "*";
constexpr size_t kMaxSuggestions = 4;

bool is_missing(const Pictures::Ticket& ticket, const Pictures& pictures) {
  try {
    pictures.expect_present({ticket});
    return false;
  } catch (const InputError&) {
    return true;
  }
}

// Whether a job's material sets what the channel would change.
bool overrides(const Value& written, const Channel& channel) {
  const Value given = written[channel.parameter];
  return is_edit(given) ? given.has(channel.picture_key) : !given.is_null();
}

}  // namespace

std::vector<uint32_t> MaterialTable::add_for_model(const SceneObject& scene_object,
                                                   const std::optional<std::string>& chosen, const std::string& place) {
  const Model& model = *scene_object.model;
  std::vector<std::vector<const Channel*>> channels(model.materials.size());
  for (const Channel* channel : scene_object.channels) {
    if (channel->property == Property::kMaterial) channels[channel->node].push_back(channel);
  }
  const Value& written = staging_.job.written_materials;
  std::vector<uint32_t> indices;
  for (const ModelMaterial& own : model.materials) {
    const std::vector<std::string> changes = changes_to(own.name, chosen, place);
    if (!own.missing_library.empty() && (changes.empty() || is_edit(written[changes[0]]))) {
      throw InputError(
          "{}: a file that it needs is missing: {}; put it beside the model, or add "
          "--set 'materials.*=pbr' to render it in plain materials",
          shown(model.file), in_quotes(own.missing_library));
    }
    const Value material = changed(own.settings, changes, /*inherits=*/true);
    const bool is_replaced = !changes.empty() && !is_edit(written[changes[0]]);
    std::erase_if(channels[indices.size()], [&](const Channel* channel) {
      const Value value = material[channel->parameter];
      return value.is_null() || (is_replaced && value != own.settings[channel->parameter]) ||
             std::ranges::any_of(changes, [&](const std::string& name) { return overrides(written[name], *channel); });
    });
    indices.push_back(add(material, own.name, std::move(channels[indices.size()])));
  }
  return indices;
}

uint32_t MaterialTable::add_for_shape(const Value& fallback, const std::optional<std::string>& chosen,
                                      const std::string& place) {
  return add(changed(check_variant(material_family, fallback), changes_to({}, chosen, place), /*inherits=*/false));
}

uint32_t MaterialTable::add(const Value& material, const std::string& name, std::vector<const Channel*> channels) {
  const auto [entry, is_new] = indices_.try_emplace({material.dump(), channels}, materials_.size());
  if (is_new) {
    materials_.push_back(animated(material, channels, 0));
    origins_.push_back({name, std::move(channels)});
  }
  return entry->second;
}

void MaterialTable::add_stored(const Value& material) {
  materials_.push_back(check_variant(material_family, "pbr"));
  origins_.push_back({.stored = material});
}

// The names of the job's materials that apply, from the least particular to the most. Only the first can have a type.
std::vector<std::string> MaterialTable::changes_to(const std::string& name, const std::optional<std::string>& chosen,
                                                   const std::string& place) {
  const Value& written = staging_.job.written_materials;
  std::vector<std::string> names{kEveryMaterial};
  if (!name.empty()) names.push_back(*names_in_use_.insert(name).first);
  if (chosen) {
    if (!written.has(*chosen)) {
      const std::vector<Value::Entry> entries = written.entries();
      std::vector<std::string_view> choices(entries.size());
      std::ranges::transform(entries, choices.begin(), &Value::Entry::first);
      refuse(staging_.context, place_of(place, "material"),
             fmt::format(R"("materials" has no {}{})", in_quotes(*chosen), suggest(*chosen, choices)));
    }
    names.push_back(*names_in_use_.insert(*chosen).first);
  }
  std::vector<std::string> changes;
  for (const std::string& candidate : names) {
    if (!written.has(candidate)) continue;
    if (!is_edit(written[candidate])) changes.clear();
    changes.push_back(candidate);
  }
  return changes;
}

Value MaterialTable::changed(Value material, const std::vector<std::string>& changes, bool inherits) const {
  for (const std::string& name : changes) {
    Value written = staging_.job.written_materials[name];
    if (!is_edit(written)) {
      const Value replacement = staging_.job.materials[name];
      material = inherits ? inheriting(replacement, written, material) : replacement;
      continue;
    }
    // A model may mix lit and unlit materials, and a change to all of them passes over those that lack the key.
    for (const auto& [key, value] : written.entries()) {
      if (name != kEveryMaterial || declares(material, key) || !declares(Value::object({{"type", "pbr"}}), key))
        continue;
      staging_.log.warn("materials", fmt::format("the type {} has no {}, so materials of that type go without it",
                                                 material["type"].dump(), in_quotes(key)));
      written = written.with(key, {});
    }
    material = edited(material, written, staging_.context, place_of("materials", name));
  }
  return material;
}

void MaterialTable::expect_all_used() const {
  for (const auto& [name, material] : staging_.job.written_materials.entries()) {
    if (material.is_null() || name == kEveryMaterial || names_in_use_.contains(name)) continue;
    const std::vector<std::string_view> names(names_in_use_.begin(), names_in_use_.end());
    refuse(staging_.context, place_of("materials", name),
           fmt::format("no object or model uses a material named {}{}", in_quotes(name), suggest(name, names)));
  }
}

void MaterialTable::expect_pictures_present() const {
  std::set<Pictures::Ticket> missing;
  std::set<std::string> by_name;
  std::set<std::string> for_all;
  for (size_t i = 0; i < materials_.size(); ++i) {
    for (const auto& [key, value] : materials_[i].entries()) {
      if (!value.has("file") || !is_missing(value["file"].text(), staging_.pictures)) continue;
      missing.insert(value["file"].text());
      const std::string& name = origins_[i].name;
      by_name.insert(place_of(name.empty() ? "materials.*" : place_of("materials", name), key));
      for_all.insert(place_of("materials.*", key));
    }
  }
  try {
    staging_.pictures.expect_present(missing);
  } catch (const InputError& error) {
    throw InputError("{0}; put {1} beside the model, or add --set '{2}=null' to do without {1}", error.what(),
                     missing.size() == 1 ? "it" : "them",
                     fmt::join(by_name.size() <= kMaxSuggestions ? by_name : for_all, "=null' --set '"));
  }
}

bool MaterialTable::is_animated(uint32_t index, std::string_view parameter) const {
  return std::ranges::count(origins_[index].channels, parameter, &Channel::parameter) > 0;
}

std::optional<int> MaterialTable::tangent_uv_set(uint32_t index) const {
  const Value& material = materials_[index];
  for (const char* key : {"normal_map", "clearcoat_normal_map", "anisotropy_map", "bump_map"}) {
    if (material[key].is_object()) return material[key]["uv_set"] == 1 ? 1 : 0;
  }
  const bool is_anisotropic = material.has("anisotropy") && material["anisotropy"] != 0;
  return is_anisotropic || is_animated(index, "anisotropy") ? std::optional(0) : std::nullopt;
}

std::vector<Value> MaterialTable::at(std::vector<Value> stored, double seconds) const {
  for (size_t i = 0; i < stored.size(); ++i) stored[i] = animated(stored[i], origins_[i].channels, seconds);
  return stored;
}

std::vector<Value> MaterialTable::store(BlobSink& blobs, std::set<Hash>& assets) const {
  std::vector<Value> stored = staging_.pictures.store(materials_, blobs, assets);
  for (size_t i = 0; i < stored.size(); ++i) {
    if (!origins_[i].stored.is_null()) stored[i] = origins_[i].stored;
  }
  return stored;
}

}  // namespace kiln
