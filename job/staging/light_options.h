#pragma once

// The keys that lights and the environment share.

#include "core/ray_kind.h"
#include "job/staging/materials.h"
#include "job/staging/section.h"
#include "shaders/families.h"

namespace kiln {

struct JobLightOptions {
  // It adds any shader to the table.
  LightOptions options(MaterialTable& materials) const {
    const int hidden_from = (visible_to_diffuse ? 0 : kDiffuseRay) | (visible_to_glossy ? 0 : kGlossyRay) |
                            (visible_to_transmission ? 0 : kTransmissionRay) | (visible_to_volume ? 0 : kVolumeRay);
    return {.material = shader ? std::optional(materials.add(*shader)) : std::nullopt,
            .visible_to_camera = visible_to_camera,
            .hidden_from = static_cast<uint8_t>(hidden_from),
            .casts_shadows = cast_shadows,
            .uses_mis = multiple_importance_sampling,
            .max_bounces = max_bounces,
            .receivers = receivers.value_or(""),
            .blockers = blockers.value_or("")};
  }

  std::optional<Value> shader;
  std::optional<bool> visible_to_camera;
  bool visible_to_diffuse = true, visible_to_glossy = true, visible_to_transmission = true, visible_to_volume = true;
  std::optional<int> max_bounces;
  std::optional<std::string> light_group;
  // The environment lacks the rest.
  bool cast_shadows = true, multiple_importance_sampling = true;
  std::optional<std::string> receivers, blockers;
};

constexpr Parameter switched_on(std::string_view name, std::string_view help) {
  return {.name = name, .type = Type::kBoolean, .fallback = "true", .help = help};
}

template <class Struct, class... Keys>
constexpr auto keys_with_light_options(const Keys&... own) {
  return keys_of<Struct>(
      own...,
      key<&JobLightOptions::shader>({.name = "shader",
                                     .type = Type::kVariant,
                                     .family = material_family,
                                     .help = "A material, usually a graph, whose emission multiplies the light"}),
      key<&JobLightOptions::visible_to_camera>(
          {.name = "visible_to_camera",
           .type = Type::kBoolean,
           .help = "By default the camera sees the environment and suns, and no other light"}),
      key<&JobLightOptions::visible_to_diffuse>(switched_on("visible_to_diffuse", "Whether it lights matt surfaces")),
      key<&JobLightOptions::visible_to_glossy>(switched_on("visible_to_glossy", "Whether it shows in reflections")),
      key<&JobLightOptions::visible_to_transmission>(
          switched_on("visible_to_transmission", "Whether it shows through glass")),
      key<&JobLightOptions::visible_to_volume>(switched_on("visible_to_volume", "Whether it lights fog and smoke")),
      key<&JobLightOptions::max_bounces>({.name = "max_bounces",
                                          .type = Type::kInteger,
                                          .range = {0, 1e6},
                                          .help = "It is not sampled after a path has bounced more often than this"}),
      key<&JobLightOptions::light_group>({.name = "light_group",
                                          .type = Type::kText,
                                          .help = "Names the layer that the light_groups pass gives its light"}));
}

}  // namespace kiln
