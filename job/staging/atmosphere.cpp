#include "job/staging/atmosphere.h"

#include <algorithm>
#include <glm/exponential.hpp>
#include <numbers>

#include "job/staging/direction.h"

namespace kiln {
namespace {

using std::numbers::pi;

// Lengths are kilometres, and points are measured from the planet's centre.
constexpr double kPlanetRadius = 6360;
constexpr double kDepth = 80;
constexpr glm::dvec3 kEye{0, kPlanetRadius + 0.2, 0};

// For sRGB's primaries, each of which spans many wavelengths.
constexpr glm::dvec3 kMoleculeScattering{7.0e-3, 14.0e-3, 31.0e-3};
constexpr double kMoleculeHeight = 8;
constexpr glm::dvec3 kAerosolScattering{8e-3, 9e-3, 11e-3};
constexpr double kAerosolAlbedo = 0.9;
constexpr double kAerosolHeight = 1.2;
constexpr double kAerosolAsymmetry = 0.82;
constexpr glm::dvec3 kOzoneAbsorption{2.0e-3, 2.0e-3, 0.1e-3};
constexpr double kOzoneAltitude = 25;
constexpr double kOzoneHalfDepth = 15;

constexpr int kAltitudes = 24;
constexpr int kSunHeights = 96;
constexpr double kEvenPhase = 1 / (4 * pi);

// The tables are finest near the ground and near the horizon.
double altitude_of(int row) { return kDepth * std::pow(row / (kAltitudes - 1.0), 2); }
double row_of(double altitude) { return (kAltitudes - 1) * std::sqrt(std::clamp(altitude / kDepth, 0.0, 1.0)); }

double sine_of(int column) {
  const double root = 2 * column / (kSunHeights - 1.0) - 1;
  return root * std::abs(root);
}
double column_of(double sine) { return (kSunHeights - 1) * (1 + std::copysign(std::sqrt(std::abs(sine)), sine)) / 2; }

template <class Entry>
glm::dvec3 interpolate(double index, int count, const Entry& entry) {
  const int low = std::clamp(static_cast<int>(index), 0, count - 2);
  return glm::mix(entry(low), entry(low + 1), index - low);
}

bool meets_ground(const glm::dvec3& start, const glm::dvec3& direction) {
  const double along = glm::dot(start, direction);
  return along < 0 && glm::dot(start, start) - along * along < kPlanetRadius * kPlanetRadius;
}

double path_length(const glm::dvec3& start, const glm::dvec3& direction) {
  const bool down = meets_ground(start, direction);
  const double radius = down ? kPlanetRadius : kPlanetRadius + kDepth;
  const double along = glm::dot(start, direction);
  const double half_chord = std::sqrt(std::max(0.0, along * along - glm::dot(start, start) + radius * radius));
  return std::max(0.0, -along + (down ? -half_chord : half_chord));
}

}  // namespace

Atmosphere::Air Atmosphere::air_at(double altitude) const {
  const glm::dvec3 molecules = kMoleculeScattering * std::exp(-altitude / kMoleculeHeight);
  const glm::dvec3 aerosols = kAerosolScattering * (haze_ * std::exp(-altitude / kAerosolHeight));
  const glm::dvec3 ozone = kOzoneAbsorption * std::max(0.0, 1 - std::abs(altitude - kOzoneAltitude) / kOzoneHalfDepth);
  return {molecules, aerosols, molecules + aerosols / kAerosolAlbedo + ozone};
}

// Visits each step of a ray with the length that counts there, after what the air has taken. Returns the
// transmittance of the whole ray.
template <class Visit>
glm::dvec3 Atmosphere::march(const glm::dvec3& start, const glm::dvec3& direction, int steps,
                             const Visit& visit) const {
  const double unit = path_length(start, direction) / (steps * steps);
  glm::dvec3 transmittance(1);
  for (int step = 0; step < steps; ++step) {
    const glm::dvec3 point = start + direction * (unit * (step * step + step + 0.5));
    const Air air = air_at(glm::length(point) - kPlanetRadius);
    const glm::dvec3 kept = glm::exp(-air.extinction * (unit * (2 * step + 1)));
    visit(point, air, transmittance * (1.0 - kept) / air.extinction);
    transmittance *= kept;
  }
  return transmittance;
}

Atmosphere::Atmosphere(const glm::dvec3& to_sun, double haze, const glm::dvec3& ground_albedo)
    : to_sun_(to_sun), haze_(haze) {
  for (int row = 0; row < kAltitudes; ++row) {
    const glm::dvec3 point(0, kPlanetRadius + altitude_of(row), 0);
    for (int column = 0; column < kSunHeights; ++column) {
      const glm::dvec3 direction = direction_towards(0, glm::degrees(std::asin(sine_of(column))));
      transmittances_.push_back(meets_ground(point, direction) ? glm::dvec3(0)
                                                               : march(point, direction, 24, [](const auto&...) {}));
    }
  }
  for (int row = 0; row < kAltitudes; ++row) glows_.push_back(glow_at(altitude_of(row), ground_albedo));
}

glm::dvec3 Atmosphere::sunlight_at(const glm::dvec3& point) const {
  const double radius = glm::length(point);
  const double sun_column = column_of(glm::dot(point, to_sun_) / radius);
  return interpolate(row_of(radius - kPlanetRadius), kAltitudes, [&](int row) {
    return interpolate(sun_column, kSunHeights,
                       [&](int column) { return transmittances_[row * kSunHeights + column]; });
  });
}

// The mean radiance of light that has scattered at least once. Each further scattering returns the same share of it,
// which makes a geometric series.
glm::dvec3 Atmosphere::glow_at(double altitude, const glm::dvec3& ground_albedo) const {
  constexpr int kDirections = 64;
  const glm::dvec3 start(0, kPlanetRadius + altitude, 0);
  glm::dvec3 scattered(0);
  glm::dvec3 returned(0);
  for (int i = 0; i < kDirections; ++i) {
    const glm::dvec3 direction =
        direction_towards(360 * std::numbers::phi * i, glm::degrees(std::asin((2.0 * i + 1) / kDirections - 1)));
    const glm::dvec3 transmittance =
        march(start, direction, 16, [&](const glm::dvec3& point, const Air& air, const glm::dvec3& length) {
          returned += (air.molecules + air.aerosols) * length;
          scattered += (air.molecules + air.aerosols) * length * sunlight_at(point) * kEvenPhase;
        });
    if (meets_ground(start, direction))
      scattered += transmittance * ground_albedo * sunlight() * (std::max(to_sun_.y, 0.0) / pi);
  }
  return scattered / (double{kDirections} - returned);
}

glm::dvec3 Atmosphere::radiance(const glm::dvec3& direction) const {
  constexpr double kG = kAerosolAsymmetry;
  const double cosine = glm::dot(direction, to_sun_);
  const double rayleigh = kEvenPhase * 0.75 * (1 + cosine * cosine);
  const double henyey_greenstein = kEvenPhase * (1 - kG * kG) / std::pow(1 + kG * kG - 2 * kG * cosine, 1.5);
  glm::dvec3 sum(0);
  march(kEye, direction, 16, [&](const glm::dvec3& point, const Air& air, const glm::dvec3& length) {
    const glm::dvec3 glow =
        interpolate(row_of(glm::length(point) - kPlanetRadius), kAltitudes, [&](int row) { return glows_[row]; });
    sum += length * (sunlight_at(point) * (air.molecules * rayleigh + air.aerosols * henyey_greenstein) +
                     glow * (air.molecules + air.aerosols));
  });
  return sum;
}

glm::dvec3 Atmosphere::sunlight() const { return sunlight_at(kEye); }

AerialPerspective Atmosphere::near_ground(double distance_scale) const {
  const double kilometres = distance_scale / 1000;
  const Air air = air_at(0);
  const auto layer = [&](const glm::dvec3& scattering, double albedo, double height) {
    return AerialPerspective::Layer{scattering * kilometres, scattering * (kilometres / albedo),
                                    static_cast<float>(height / kilometres)};
  };
  return {.molecules = layer(air.molecules, 1, kMoleculeHeight),
          .aerosols = layer(air.aerosols, kAerosolAlbedo, kAerosolHeight),
          .aerosol_asymmetry = kAerosolAsymmetry,
          .sunlight = sunlight(),
          .skylight = glows_[1]};
}

}  // namespace kiln
