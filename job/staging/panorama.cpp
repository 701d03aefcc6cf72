#include "job/staging/panorama.h"

#include <tbb/parallel_for.h>

#include <glm/vec4.hpp>
#include <numbers>

#include "core/bitmap.h"
#include "job/staging/direction.h"

namespace kiln {

std::string bake_panorama(int height, const RadianceFrom& radiance, Symmetry symmetry) {
  const int width = 2 * height;
  const int baked = symmetry == Symmetry::kMirrored ? width / 2 : width;
  std::string blob = Bitmap::allocate({width, height}, TexelFormat::kRgbaFloat);
  auto* texels = static_cast<glm::vec4*>(Bitmap::texels_of(blob));
  tbb::parallel_for(0, height, [&](int row) {
    for (int column = 0; column < baked; ++column) {
      const double azimuth = kPanoramaAzimuth + 180 - 360 * (column + 0.5) / width;
      texels[row * width + column] = {radiance(direction_towards(azimuth, 90 - 180 * (row + 0.5) / height)), 1};
    }
    for (int column = baked; column < width; ++column)
      texels[row * width + column] = texels[(row + 1) * width - 1 - column];
  });
  return blob;
}

glm::dvec3 irradiance_from_above(const RadianceFrom& radiance) {
  // A sunflower's seeds, lifted from the disc, are spread by the cosine.
  constexpr int kDirections = 2048;
  constexpr double kGoldenAngle = 360 / (std::numbers::phi * std::numbers::phi);
  glm::dvec3 sum(0);
  for (int i = 0; i < kDirections; ++i) {
    sum += radiance(direction_towards(i * kGoldenAngle, glm::degrees(std::acos(std::sqrt((i + 0.5) / kDirections)))));
  }
  return sum * (std::numbers::pi / kDirections);
}

}  // namespace kiln
