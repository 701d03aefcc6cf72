#include "job/staging/fog.h"

#include <fmt/format.h>

#include "job/staging/section.h"
#include "shaders/families.h"

namespace kiln {
namespace {

// The optical depth straight up, by default. An endless fog would hide the sun and the sky.
constexpr float kDepthOverhead = 0.25F;

constexpr auto kFogKeys =
    keys_of<JobFog>(key<&JobFog::density>(
                        {.name = "density",
                         .required = true,
                         .range = {1e-9, 1e6},
                         .help = "The share of light that a metre of it stops. Things fade out at about 3 over this"}),
                    key<&JobFog::color>({.name = "color",
                                         .type = Type::kColor,
                                         .fallback = "0.9",
                                         .range = {0, 1},
                                         .help = "The share of that light which it scatters. It absorbs the rest"}),
                    key<&JobFog::anisotropy>({.name = "anisotropy",
                                              .fallback = "0.4",
                                              .range = {-1, 1},
                                              .help = "Higher makes it glow more when seen against the light"}),
                    key<&JobFog::height>(
                        {.name = "height",
                         .range = {0, 1e9},
                         .unit = "m",
                         .help = "It thins to about a third with each rise of this much. By default, three quarters of "
                                 "the light from overhead gets through. With 0 it is endless, and hides the sky"}),
                    key<&JobFog::level>({.name = "level",
                                         .fallback = "0",
                                         .range = {-1e9, 1e9},
                                         .unit = "m",
                                         .help = "The y at which it has that density"}));
constexpr Section kFog("fog", "Fog or haze that fills the scene, and shows beams of light", kFogKeys);

}  // namespace

constexpr Declaration kFogDeclaration = kFog.declaration;

JobFog JobFog::from_stored(const Value& checked) { return kFog.read(checked); }

WorldVolume JobFog::volume(MaterialTable& materials) const {
  const Value graph = Value::parse(fmt::format(
      R"({{"type": "graph", "volume": {{"type": "principled_volume", "density": {}, "color": [{}, {}, {}], "anisotropy": {}}}}})",
      density, color.x, color.y, color.z, anisotropy));
  return {materials.add(check_variant(material_family, graph)), height.value_or(kDepthOverhead / density), level};
}

}  // namespace kiln
