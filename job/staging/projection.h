#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "core/parameter.h"
#include "scene/scene.h"

namespace kiln {

enum class SensorFit : uint8_t { kAuto, kHorizontal, kVertical };
constexpr auto stored_names(SensorFit) { return std::to_array<std::string_view>({"auto", "horizontal", "vertical"}); }

struct JobSensor {
  // In millimetres. `aspect` is the picture's width over its height, in pixels.
  glm::dvec2 half_size(double aspect) const;

  double sensor_size = 0;
  SensorFit sensor_fit = SensorFit::kAuto;
  double pixel_aspect = 1;
};

std::vector<const Declaration*> panorama_family();

enum class PanoramaType : uint8_t {
  kEquirectangular,
  kCubemapFace,
  kMirrorBall,
  kEquidistant,
  kEquisolid,
  kPolynomial,
  kCylindrical,
};

// Each type declares only some of these. Angles are in degrees.
struct JobPanorama {
  static JobPanorama from_stored(const Value& checked);

  // Sets the camera's projection and its film.
  void project(const JobSensor& sensor, double aspect, Camera& camera) const;

  PanoramaType type = PanoramaType::kEquirectangular;
  glm::dvec2 longitude{0}, latitude{0}, height{0};
  double fov = 0;
  double focal_length = 0;
  std::vector<double> polynomial;
};

}  // namespace kiln
