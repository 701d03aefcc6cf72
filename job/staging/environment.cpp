#include "job/staging/environment.h"

#include "core/error.h"
#include "image_io/read_image.h"
#include "import/files.h"
#include "job/declarations.h"
#include "job/staging/direction.h"
#include "job/staging/panorama.h"
#include "job/staging/section.h"
#include "job/staging/studio.h"

namespace kiln {
namespace {

constexpr Range kRadiance{0, 1e9};

constexpr auto kEnvironmentKeys = keys_with_light_options<JobEnvironment>(
    key<&JobEnvironment::map>(
        {.name = "map",
         .type = Type::kFile,
         .help = "A panorama, usually .hdr or .exr. Its middle faces +X, and +Z is a quarter turn to the right"}),
    key<&JobEnvironment::sky>({.name = "sky",
                               .type = Type::kObject,
                               .object = &kSkyDeclaration,
                               .help = "Instead of a map: a clear sky with a sun"}),
    key<&JobEnvironment::color>({.name = "color",
                                 .type = Type::kColor,
                                 .range = kRadiance,
                                 .help = "The same radiance from all around, or a tint for the map or sky"}),
    key<&JobEnvironment::strength>(
        {.name = "strength", .fallback = "1", .range = kRadiance, .help = "Multiplies the light"}),
    key<&JobEnvironment::rotation>({.name = "rotation",
                                    .fallback = "0",
                                    .unit = "degrees",
                                    .help = "Turns it counter-clockwise, seen from above"}),
    key<&JobEnvironment::backdrop>(
        {.name = "backdrop", .type = Type::kColor, .range = kRadiance, .help = "What the camera sees in its place"}));
constexpr Section kEnvironment(
    "environment", "Light from all around. With no map, sky, colour or shader, it is a photographer's studio",
    kEnvironmentKeys);

Hash import_map(const std::string& file, const Staging& staging) {
  const std::string content = read_file(file);
  const Warn warn = [&](std::string_view warning) { staging.log.warn(file, warning); };
  return staging.blobs.put(reading(shown(file), [&] { return decode_environment(content, warn); }));
}

// What applies to every source of light. `turn` is in degrees.
Environment adjusted(const JobEnvironment& given, double turn) {
  return {.color = given.color.value_or(glm::vec3(1)) * given.strength,
          .rotation = static_cast<float>(glm::radians(std::remainder(turn + given.rotation, 360))),
          .backdrop = given.backdrop};
}

Surroundings import_sky(const JobEnvironment& given, BlobSink& blobs) {
  const JobSky& sky = *given.sky;
  Sky baked = bake_sky(sky);
  const glm::dvec3 to_sun = direction_towards(sky.azimuth + given.rotation, sky.elevation);
  if (baked.air) baked.air->to_sun = to_sun;
  Surroundings surroundings{.environment = adjusted(given, sky.azimuth - kPanoramaAzimuth)};
  surroundings.environment.map = blobs.put(std::move(baked.map));
  surroundings.environment.air = baked.air;
  if (baked.irradiance != glm::vec3(0)) {
    surroundings.sun = {.type = LightType::kSun,
                        .emission = baked.irradiance * surroundings.environment.color,
                        .direction = -to_sun,
                        .angle = glm::radians(sky.sun_angle) / 2,
                        .of_environment = true};
  }
  return surroundings;
}

}  // namespace

constexpr Declaration kEnvironmentDeclaration = kEnvironment.declaration;

JobEnvironment JobEnvironment::from_stored(const Value& checked) { return kEnvironment.read(checked); }

Surroundings import_environment(const JobEnvironment& given, const Staging& staging) {
  if (given.map && given.sky) refuse(staging.context, "environment", "give a map or a sky, not both");
  if (given.shader && (given.map || given.sky)) {
    refuse(staging.context, "environment", "a shader takes the place of a map or a sky");
  }
  if (given.sky) return import_sky(given, staging.blobs);
  Environment environment = adjusted(given, 0);
  if (given.map) environment.map = import_map(*given.map, staging);
  return {environment};
}

Surroundings studio_environment(const Staging& staging, double camera_azimuth, float strength) {
  const JobEnvironment given = staging.job.environment.value_or(kEnvironment.defaults());
  Environment environment = adjusted(given, camera_azimuth - kPanoramaAzimuth);
  environment.map = staging.blobs.put(studio_map());
  environment.color *= strength;
  if (!environment.backdrop) environment.backdrop = studio_backdrop() * environment.color;
  return {environment};
}

}  // namespace kiln
