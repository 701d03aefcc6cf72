#include "render/lights/light_links.h"

#include <algorithm>

#include "core/error.h"
#include "core/ray_kind.h"

namespace kiln {
namespace {

constexpr size_t kMostSets = 32;
constexpr std::string_view kReceiversPrefix = ".link_receivers:";
constexpr std::string_view kBlockersPrefix = ".link_blockers:";

bool has(const Attribute& attribute, const Instance& instance) {
  return instance.object >= 0 && attribute.values[instance.object].x != 0;
}

}  // namespace

LightLinker::LightLinker(const Scene& scene, LightTables& tables) : scene_(scene), tables_(tables) {
  tables_.controls = {{}, {.hidden_from = kCameraRay}};
}

int32_t LightLinker::bit_of(const std::string& set) {
  if (set.empty()) return 0;
  if (const auto known = bits_.find(set); known != bits_.end()) return known->second;
  if (bits_.size() == kMostSets) throw InputError("lights are linked to over {} sets of objects", kMostSets);
  return bits_.emplace(set, static_cast<int32_t>(1U << bits_.size())).first->second;
}

LightControls LightLinker::controls_for(const LightOptions& options, bool is_seen_by_default) {
  return {
      .hidden_from = options.hidden_from | (options.visible_to_camera.value_or(is_seen_by_default) ? 0 : kCameraRay),
      .receivers = bit_of(options.receivers),
      .blockers = bit_of(options.blockers),
      .max_bounces = options.max_bounces.value_or(INT32_MAX),
      .casts_shadows = options.casts_shadows ? 1 : 0,
      .uses_mis = options.uses_mis ? 1 : 0};
}

// Like lights mostly follow one another.
int32_t LightLinker::add(const LightControls& controls) {
  std::vector<LightControls>& table = tables_.controls;
  for (const size_t index : {size_t{LightControls::kFree}, size_t{LightControls::kUnseen}, table.size() - 1}) {
    if (table[index] == controls) return static_cast<int32_t>(index);
  }
  table.push_back(controls);
  return static_cast<int32_t>(table.size()) - 1;
}

void LightLinker::add_emissive_parts(const Geometry& geometry) {
  for (size_t part = 0; part < scene_.instances.size(); ++part) {
    if ((geometry.parts[part].flags & Part::kEmits) == 0) continue;
    const Instance& instance = scene_.instances[part];
    LightOptions options{
        .hidden_from = static_cast<uint8_t>(instance.hidden_from & (kDiffuseRay | kGlossyRay | kTransmissionRay))};
    for (const Attribute& attribute : scene_.object_attributes) {
      const std::string& name = attribute.name;
      if (!has(attribute, instance)) continue;
      if (name.starts_with(kReceiversPrefix)) options.receivers = name.substr(kReceiversPrefix.size());
      if (name.starts_with(kBlockersPrefix)) options.blockers = name.substr(kBlockersPrefix.size());
    }
    if (options == LightOptions()) continue;
    tables_.controls_of_part.resize(geometry.parts.size(), LightControls::kFree);
    tables_.controls_of_part[part] = add(controls_for(options, true));
  }
}

void LightLinker::finish(Geometry& geometry) {
  if (bits_.empty()) return;
  std::vector<int32_t>& sets = tables_.sets_of_part;
  sets.resize(geometry.parts.size());
  for (const Attribute& attribute : scene_.object_attributes) {
    const auto bit = bits_.find(attribute.name);
    if (bit == bits_.end()) continue;
    for (size_t part = 0; part < scene_.instances.size(); ++part) {
      if (has(attribute, scene_.instances[part])) sets[part] |= bit->second;
    }
  }
  int32_t blockers = 0;
  for (const LightControls& controls : tables_.controls) blockers |= controls.blockers;
  for (size_t part = 0; part < sets.size(); ++part) {
    if ((sets[part] & blockers) == blockers) continue;
    geometry.parts[part].flags |= Part::kLinked;
    geometry.any_flags |= Part::kLinked;
  }
}

}  // namespace kiln
