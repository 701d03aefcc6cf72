#include "job/staging/framing.h"

#include <algorithm>

#include "job/staging/direction.h"

namespace kiln {
namespace {

// The share of the picture's width or height that the subject fills. The rest leaves room for its shadow.
constexpr double kFill = 0.84;

// One for something that is thin along an axis, falling to zero for something that has a body.
double flatness(const glm::dvec3& size, int axis) {
  const double face = std::min(size[(axis + 1) % 3], size[(axis + 2) % 3]);
  return face > 0 ? 1 - glm::smoothstep(0.1, 0.4, size[axis] / face) : 0;
}

}  // namespace

Viewpoint flattering_viewpoint(const Subject& subject) {
  const glm::dvec3 size = subject.bounds().size();
  // Something long, such as a car or an animal, shows more of its side.
  double azimuth = glm::mix(32.0, 52.0, glm::smoothstep(size.x, 2 * size.x + 1e-30, size.z));
  azimuth = glm::mix(glm::mix(azimuth, 72.0, flatness(size, 0)), 16.0, flatness(size, 2));
  const double elevation = glm::mix(18.0, 10.0, std::max(flatness(size, 0), flatness(size, 2)));
  return {azimuth, glm::mix(elevation, 42.0, flatness(size, 1))};
}

PlacedCamera frame_subject(const Subject& subject, Viewpoint viewpoint, Camera lens, double aspect) {
  const glm::dmat3 frame = facing(-direction_towards(viewpoint.azimuth, viewpoint.elevation));
  // The four sides of the view lean in by these slopes, and each must clear the subject.
  const glm::dvec2 slope = glm::dvec2(aspect, 1) * (lens.orthographic ? 0 : kFill * lens.half_height);
  const std::vector<double> reach =
      subject.reach(std::array{frame * glm::dvec3(1, 0, slope.x), frame * glm::dvec3(-1, 0, slope.x),
                               frame * glm::dvec3(0, 1, slope.y), frame * glm::dvec3(0, -1, slope.y), frame[2]});
  const glm::dvec2 middle = glm::dvec2(reach[0] - reach[1], reach[2] - reach[3]) / 2.0;
  const glm::dvec2 half_size = glm::dvec2(reach[0] + reach[1], reach[2] + reach[3]) / 2.0;
  const double radius = subject.bounds().radius();
  double distance = reach[4] + radius / 100;
  if (lens.orthographic) {
    lens.half_height = static_cast<float>(std::max({half_size.x / aspect, half_size.y, radius / 1000}) / kFill);
    // Far enough back that the lowest rays start above a floor.
    distance += 8 * radius;
  } else {
    distance = std::max({distance, half_size.x / slope.x, half_size.y / slope.y});
  }
  return {.camera = lens,
          .orientation = frame,
          .position = subject.bounds().centre() + frame * glm::dvec3(middle, distance)};
}

}  // namespace kiln
