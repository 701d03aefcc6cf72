#include "job/catalogue.h"

#include <algorithm>
#include <array>

#include "core/check.h"
#include "core/error.h"
#include "core/suggest.h"
#include "job/declarations.h"
#include "job/staging/lights.h"
#include "job/staging/objects.h"
#include "shaders/families.h"
#include "shaders/support/ground_layers.h"

namespace kiln {
namespace {

void add_parts_of(const Declaration& whole, std::vector<const Declaration*>& parts) {
  for (const Parameter& parameter : whole.parameters) {
    if (parameter.object == nullptr || std::ranges::count(parts, parameter.object) > 0) continue;
    parts.push_back(parameter.object);
    add_parts_of(*parameter.object, parts);
  }
}

// The objects that stand within others, such as the camera.
std::vector<const Declaration*> part_family() {
  std::vector<const Declaration*> parts;
  for (const Topic& topic : topics()) {
    if (topic.family == part_family) continue;
    for (const Declaration* member : topic.family()) add_parts_of(*member, parts);
  }
  return parts;
}

constexpr auto kTopics = std::to_array<Topic>({
    {"job", "Jobs", job_family, ""},
    {"part", "Parts of jobs", part_family, ""},
    {"object", "Objects", object_family, "shape"},
    {"panorama", "Panoramas", panorama_family},
    {"light", "Lights", light_family},
    {"material", "Materials", material_family},
    {"layer", "Layers of ground", ground_layer_family},
    {"texture", "Textures", texture_family},
    {"effect", "Post effects", effect_family},
    {"tonemap", "Tone maps", tone_map_family},
    {"node", "Terrain nodes", terrain_node_family},
});

// A word that is only a key or a choice is described with the first entry that has it.
void refuse_if_within_entry(std::string_view word) {
  for (const Topic& topic : kTopics) {
    for (const Declaration* member : topic.family()) {
      for (const Parameter& parameter : member->parameters) {
        const bool is_choice = parameter.type == Type::kChoice && std::ranges::count(choices_of(parameter), word) > 0;
        if (!is_choice && parameter.name != word) continue;
        throw InputError("{} is {} of {}; see `kiln describe {}.{}`", in_quotes(word), is_choice ? "a choice" : "a key",
                         in_quotes(is_choice ? parameter.name : member->name), topic.name, member->name);
      }
    }
  }
}

}  // namespace

std::span<const Topic> topics() { return kTopics; }

const Topic& topic_of(Family family) {
  const auto* const found = std::ranges::find(kTopics, family, &Topic::family);
  if (found == kTopics.end()) throw Error("a family is missing from the catalogue");
  return *found;
}

std::vector<CatalogueEntry> look_up(std::string_view name) {
  std::vector<CatalogueEntry> entries;
  std::vector<std::string_view> names;
  for (const Topic& topic : kTopics) {
    names.push_back(topic.name);
    for (const Declaration* member : topic.family()) {
      names.push_back(member->name);
      if (name == topic.name || name == member->name || name == fmt::format("{}.{}", topic.name, member->name)) {
        entries.push_back({&topic, member});
      }
    }
  }
  if (!entries.empty()) return entries;
  refuse_if_within_entry(name);
  throw InputError("nothing is named {}{}", in_quotes(name), suggest(name, names));
}

}  // namespace kiln
