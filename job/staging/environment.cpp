#include "job/staging/environment.h"

#include <array>

#include "core/error.h"
#include "image_io/read_image.h"
#include "import/files.h"
#include "job/staging/direction.h"
#include "job/staging/panorama.h"
#include "job/staging/sky.h"
#include "job/staging/studio.h"

namespace kiln {
namespace {

constexpr Range kRadiance{0, 1e9};

constexpr auto kEnvironmentParameters = std::to_array<Parameter>({
    {.name = "map",
     .type = Type::kFile,
     .help = "A panorama, usually .hdr or .exr. Its middle faces +X, and +Z is a quarter turn to the right"},
    {.name = "sky",
     .type = Type::kObject,
     .object = &kSkyDeclaration,
     .help = "Instead of a map: a clear sky with a sun"},
    {.name = "color",
     .type = Type::kColor,
     .range = kRadiance,
     .help = "The same radiance from all around, or a tint for the map or sky"},
    {.name = "strength", .fallback = "1", .range = kRadiance, .help = "Multiplies the light"},
    {.name = "rotation", .fallback = "0", .unit = "degrees", .help = "Turns it counter-clockwise, seen from above"},
    {.name = "backdrop", .type = Type::kColor, .range = kRadiance, .help = "What the camera sees in its place"},
});

Hash import_map(const std::string& file, const Staging& staging) {
  const std::string content = read_file(file);
  const Warn warn = [&](std::string_view warning) { staging.log.warn(file, warning); };
  return staging.blobs.put(reading(shown(file), [&] { return decode_environment(content, warn); }));
}

// What applies to every source of light. `turn` is in degrees.
Environment adjusted(const Value& given, double turn) {
  Environment environment{
      .color = (given.has("color") ? given["color"].vec3() : glm::vec3(1)) * given["strength"].number(),
      .rotation = static_cast<float>(glm::radians(std::remainder(turn + given["rotation"].precise_number(), 360)))};
  if (given.has("backdrop")) environment.backdrop = given["backdrop"].vec3();
  return environment;
}

Surroundings import_sky(const Value& given, BlobSink& blobs) {
  const Value sky = given["sky"];
  const double azimuth = sky["azimuth"].precise_number();
  Sky baked = bake_sky(sky);
  Surroundings surroundings{.environment = adjusted(given, azimuth - kPanoramaAzimuth)};
  surroundings.environment.map = blobs.put(std::move(baked.map));
  if (baked.irradiance != glm::vec3(0)) {
    surroundings.sun = {.type = LightType::kSun,
                        .emission = baked.irradiance * surroundings.environment.color,
                        .direction = -direction_towards(azimuth + given["rotation"].precise_number(),
                                                        sky["elevation"].precise_number()),
                        .angle = glm::radians(sky["sun_angle"].number()) / 2,
                        .of_environment = true};
  }
  return surroundings;
}

}  // namespace

constexpr Declaration kEnvironmentDeclaration{
    "environment", "Light from all around. With no map, sky or colour, it is a photographer's studio",
    kEnvironmentParameters};

bool has_own_light(const Value& environment) {
  return environment.has("map") || environment.has("sky") || environment.has("color");
}

Surroundings import_environment(const Staging& staging) {
  const Value given = staging.job["environment"];
  if (given.has("map") && given.has("sky")) refuse(staging.context, "environment", "give a map or a sky, not both");
  if (given.has("sky")) return import_sky(given, staging.blobs);
  Environment environment = adjusted(given, 0);
  if (given.has("map")) environment.map = import_map(given["map"].text(), staging);
  return {environment};
}

Surroundings studio_environment(const Staging& staging, double camera_azimuth, float strength) {
  const Value given = staging.job.has("environment") ? staging.job["environment"]
                                                     : check_object(kEnvironmentDeclaration, Value::object());
  Environment environment = adjusted(given, camera_azimuth - kPanoramaAzimuth);
  environment.map = staging.blobs.put(studio_map());
  environment.color *= strength;
  if (!environment.backdrop) environment.backdrop = studio_backdrop() * environment.color;
  return {environment};
}

}  // namespace kiln
