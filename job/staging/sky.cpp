#include "job/staging/sky.h"

#include <numbers>

#include "job/staging/atmosphere.h"
#include "job/staging/direction.h"
#include "job/staging/panorama.h"
#include "job/staging/section.h"

namespace kiln {
namespace {

constexpr int kMapHeight = 256;
constexpr glm::dvec3 kLuminance{0.2126, 0.7152, 0.0722};
// What the sun and sky together give to a typical surface.
constexpr double kIrradiance = 3.7;
// Film and eyes lift shadows, and a tone map that keeps colours does not. So the sky is this much brighter, beside the
// sun, than the real one.
constexpr double kSkyLift = 1.7;
// The sine of the angle below the horizon over which the ground comes out of the haze.
constexpr double kHazeDepth = 0.06;

constexpr auto kSkyKeys = keys_of<JobSky>(
    key<&JobSky::elevation>({.name = "elevation",
                             .fallback = "35",
                             .range = {-5, 90},
                             .unit = "degrees",
                             .help = "The sun's height. 0 is sunset and 90 is overhead"}),
    key<&JobSky::azimuth>({.name = "azimuth",
                           .fallback = "-40",
                           .unit = "degrees",
                           .help = "Where the sun stands. 0 is +Z and 90 is +X"}),
    key<&JobSky::haze>({.name = "haze",
                        .fallback = "1",
                        .range = {0, 20},
                        .help = "Dust and damp in the air. 0 is a mountain's sky, and 5 a city's"}),
    key<&JobSky::sun_angle>({.name = "sun_angle",
                             .fallback = "0.53",
                             .range = {0, 90},
                             .unit = "degrees",
                             .help = "The width of the sun's disc. A wider one casts softer shadows"}),
    key<&JobSky::ground>({.name = "ground",
                          .type = Type::kColor,
                          .fallback = "[0.2, 0.18, 0.15]",
                          .range = {0, 1},
                          .help = "The colour of the land below the horizon"}),
    key<&JobSky::atmosphere>({.name = "atmosphere",
                              .type = Type::kBoolean,
                              .fallback = "false",
                              .help = "Whether its air also lies before the scene, so that distant things fade"}),
    key<&JobSky::distance_scale>(
        {.name = "distance_scale",
         .fallback = "1",
         .range = {1e-3, 1e6},
         .help = "The atmosphere treats the scene as this many times larger, and the sky stays as it is"}));
constexpr Section kSky("sky", "A clear sky and its sun, from dusk to noon", kSkyKeys);

}  // namespace

constexpr Declaration kSkyDeclaration = kSky.declaration;

JobSky JobSky::from_stored(const Value& checked) { return kSky.read(checked); }

Sky bake_sky(const JobSky& sky) {
  const glm::dvec3 to_sun = direction_towards(kPanoramaAzimuth, sky.elevation);
  const glm::dvec3 albedo = sky.ground;
  const Atmosphere air(to_sun, sky.haze, albedo);
  const auto above = [&](const glm::dvec3& direction) { return kSkyLift * air.radiance(direction); };
  const glm::dvec3 skylight = irradiance_from_above(above);
  const double height = std::max(to_sun.y, 0.0);
  const glm::dvec3 ground = albedo * (skylight + air.sunlight() * height) / std::numbers::pi;

  // Like a camera, this opens up as the light fails. At dusk it is the sky that must not burn out.
  const double sky_weight = glm::mix(4.0, 1.0, glm::smoothstep(-0.1, 0.25, to_sun.y));
  const double scale =
      kIrradiance / glm::dot(kLuminance, glm::mix(0.55, 1.0, height) * air.sunlight() + sky_weight * skylight);
  // Aerial perspective reads the horizon from the map, so the row below that must hold none of the ground.
  const double margin = sky.atmosphere ? std::numbers::pi / kMapHeight : 0;
  const auto radiance = [&](const glm::dvec3& direction) {
    if (direction.y >= 0) return scale * above(direction);
    const double haze = std::exp(std::min(direction.y + margin, 0.0) / kHazeDepth);
    if (haze < 1e-3) return scale * ground;
    return scale * glm::mix(ground, above(glm::normalize(glm::dvec3(direction.x, 0, direction.z))), haze);
  };
  Sky baked{.map = bake_panorama(kMapHeight, radiance, Symmetry::kMirrored), .irradiance = scale * air.sunlight()};
  if (sky.atmosphere) baked.air.emplace(air.near_ground(sky.distance_scale)).ground = scale * ground;
  return baked;
}

}  // namespace kiln
