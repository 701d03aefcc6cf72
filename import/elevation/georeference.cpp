#include "import/elevation/georeference.h"

#include <cpl_conv.h>

#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/matrix.hpp>
#include <glm/trigonometric.hpp>

#include "core/error.h"
#include "image_io/gdal_library.h"

namespace kiln {
namespace {

struct Ellipsoid {
  double radius = 0;
  double polar_radius = 0;

  // From the longitude and the latitude, in radians.
  glm::dvec3 position(glm::dvec2 angles) const {
    const double squash = (polar_radius / radius) * (polar_radius / radius);
    const double sine = std::sin(angles.y);
    const double ring = std::cos(angles.y);
    return glm::dvec3(ring * std::cos(angles.x), ring * std::sin(angles.x), squash * sine) * radius /
           std::sqrt(ring * ring + squash * sine * sine);
  }
};
constexpr Ellipsoid kWgs84{6378137, 6356752.314245};

// A step either way along each axis.
using Cross = std::array<glm::dvec2, 4>;

Cross cross_at(glm::dvec2 centre, double step) {
  return {centre - glm::dvec2(step, 0), centre + glm::dvec2(step, 0), centre - glm::dvec2(0, step),
          centre + glm::dvec2(0, step)};
}

GdalSystem system_of(const std::string& text) {
  GdalSystem system(KILN_GDAL(OSRNewSpatialReference)(text.c_str()));
  if (!system) throw InputError("its coordinate system cannot be read: {}", gdal_failure());
  KILN_GDAL(OSRSetAxisMappingStrategy)(system.get(), OAMS_TRADITIONAL_GIS_ORDER);
  return system;
}

bool transform_points(std::span<glm::dvec2> points, OGRSpatialReferenceH from, OGRSpatialReferenceH to) {
  const std::unique_ptr<void, void (*)(void*)> transform(KILN_GDAL(OCTNewCoordinateTransformation)(from, to),
                                                         KILN_GDAL(OCTDestroyCoordinateTransformation));
  if (!transform) return false;
  for (glm::dvec2& point : points) {
    if (KILN_GDAL(OCTTransform)(transform.get(), 1, &point.x, &point.y, nullptr) == 0) return false;
  }
  return true;
}

// Web Mercator gives WGS 84's angles to a sphere's formulas, and its cells are square only on that sphere.
Ellipsoid ellipsoid_of(OGRSpatialReferenceH system) {
  const double radius = KILN_GDAL(OSRGetSemiMajor)(system, nullptr);
  char* text = nullptr;
  KILN_GDAL(OSRExportToProj4)(system, &text);
  const bool is_sphere = text != nullptr && std::string_view(text).find("+nadgrids=@null") != std::string_view::npos;
  KILN_GDAL(VSIFree)(text);
  return {radius, is_sphere ? radius : KILN_GDAL(OSRGetSemiMinor)(system, nullptr)};
}

// As in South Africa's and Czechia's grids.
bool counts_westward(OGRSpatialReferenceH system) {
  for (const int axis : {0, 1}) {
    OGRAxisOrientation direction = OAO_Other;
    KILN_GDAL(OSRGetAxis)(system, nullptr, axis, &direction);
    if (direction == OAO_West) return true;
  }
  return false;
}

// The map's east is an axis of the system and not the compass's, so that the usual grid needs no resampling.
std::optional<glm::dmat2> measure(const Cross& angles, double step, const Ellipsoid& globe, bool westward) {
  // Less of a slant than this is not worth the blur of resampling.
  constexpr double kLeastShear = 0.01;
  const std::array<glm::dvec3, 2> axes{(globe.position(angles[1]) - globe.position(angles[0])) / (2 * step),
                                       (globe.position(angles[3]) - globe.position(angles[2])) / (2 * step)};
  const glm::dvec3 up = glm::normalize(globe.position(angles[0]));
  const glm::dvec3 compass_east = glm::cross(glm::dvec3(0, 0, 1), up);
  const glm::dvec2 eastward(glm::dot(axes[0], compass_east), glm::dot(axes[1], compass_east));
  const int across = westward && std::abs(eastward.y) > std::abs(eastward.x) ? 1 : 0;
  const glm::dvec3 east = glm::normalize(axes[across]) * (westward && eastward[across] < 0 ? -1.0 : 1.0);
  const glm::dvec3 other = axes[1 - across];
  const double shear = glm::dot(other, east);
  const glm::dvec3 upright = other - east * shear;

  glm::dmat2 scale(0);
  scale[across].x = glm::dot(axes[across], east);
  scale[1 - across].y = std::copysign(glm::length(upright), glm::dot(glm::cross(east, other), up));
  if (std::abs(shear) > kLeastShear * glm::length(upright)) scale[1 - across].x = shear;
  if (!std::isnormal(glm::determinant(scale))) return {};
  return scale;
}

std::optional<glm::dmat2> scale_of_angles(glm::dvec2 coordinates, double radians_in_unit, const Ellipsoid& globe) {
  constexpr double kStep = 1e-5;
  const glm::dvec2 angles = coordinates * radians_in_unit;
  if (std::abs(angles.y) >= glm::radians(90.0)) return {};
  return measure(cross_at(angles, kStep), kStep / radians_in_unit, globe, false);
}

}  // namespace

Georeference Georeference::of(std::string system, const Transform& transform) {
  const glm::dmat2 steps(transform[1], transform[4], transform[2], transform[5]);
  return {std::move(system), glm::dvec2(transform[0], transform[3]) + steps * glm::dvec2(0.5), steps};
}

Georeference::Transform Georeference::transform() const {
  const glm::dvec2 corner = coordinates_of(glm::dvec2(-0.5));
  return {corner.x, steps[0].x, steps[1].x, corner.y, steps[0].y, steps[1].y};
}

glm::dvec2 Georeference::sample_at(glm::dvec2 coordinates) const {
  return glm::inverse(steps) * (coordinates - first_sample);
}

std::string gps_system() { return SRS_WKT_WGS84_LAT_LONG; }

bool is_on_globe(const std::string& system) {
  return !system.empty() && KILN_GDAL(OSRIsLocal)(system_of(system).get()) == 0;
}

bool is_same_system(const std::string& a, const std::string& b) {
  if (a == b || !is_on_globe(a) || !is_on_globe(b)) return true;
  return KILN_GDAL(OSRIsSame)(system_of(a).get(), system_of(b).get()) != 0;
}

void reproject(std::span<glm::dvec2> points, const std::string& from, const std::string& to) {
  if (!is_same_system(from, to) && !transform_points(points, system_of(from).get(), system_of(to).get()))
    throw InputError("it has no place in the coordinate system of the other files: {}", gdal_failure());
}

std::optional<glm::dmat2> ground_scale(const std::string& system, glm::dvec2 coordinates) {
  // Survey grids such as UTM are made to be this true, and their users expect round numbers.
  constexpr double kLeastStretch = 0.0025;
  constexpr double kStepMetres = 10;
  const GdalSystem own = system_of(system);
  const double radians = KILN_GDAL(OSRGetAngularUnits)(own.get(), nullptr);
  if (KILN_GDAL(OSRIsGeographic)(own.get()) != 0) return scale_of_angles(coordinates, radians, ellipsoid_of(own.get()));
  const double unit = KILN_GDAL(OSRGetLinearUnits)(own.get(), nullptr);
  if (KILN_GDAL(OSRIsProjected)(own.get()) == 0) return glm::dmat2(unit);

  const GdalSystem globe(KILN_GDAL(OSRCloneGeogCS)(own.get()));
  if (!globe) return {};
  KILN_GDAL(OSRSetAxisMappingStrategy)(globe.get(), OAMS_TRADITIONAL_GIS_ORDER);
  Cross angles = cross_at(coordinates, kStepMetres / unit);
  if (!transform_points(angles, own.get(), globe.get())) return {};
  for (glm::dvec2& point : angles) point *= radians;
  std::optional<glm::dmat2> scale =
      measure(angles, kStepMetres / unit, ellipsoid_of(own.get()), counts_westward(own.get()));
  if (!scale) return {};
  const glm::dmat2 nominal(glm::round((*scale)[0] / unit) * unit, glm::round((*scale)[1] / unit) * unit);
  const glm::dmat2 stretch = (*scale - nominal) / unit;
  return std::max(glm::length(stretch[0]), glm::length(stretch[1])) < kLeastStretch ? nominal : *scale;
}

std::optional<glm::dmat2> ground_scale_of_degrees(glm::dvec2 coordinates) {
  return scale_of_angles(coordinates, glm::radians(1.0), kWgs84);
}

}  // namespace kiln
