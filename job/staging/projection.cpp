#include "job/staging/projection.h"

#include <glm/trigonometric.hpp>
#include <numbers>

#include "job/staging/section.h"

namespace kiln {
namespace {

// The least half height of a film, so that a range with no length still has pixels.
constexpr double kLeastFilm = 1e-6;

constexpr auto kLongitude = key<&JobPanorama::longitude>({.name = "longitude",
                                                          .type = Type::kVector2,
                                                          .fallback = "[-180, 180]",
                                                          .range = {-3600, 3600},
                                                          .unit = "degrees",
                                                          .help = "At the picture's left and right edges"});
constexpr auto kFisheyeFov = key<&JobPanorama::fov>({.name = "fov",
                                                     .fallback = "180",
                                                     .range = {0.01, 3600},
                                                     .unit = "degrees",
                                                     .help = "Across the circle, outside which the picture is black"});

constexpr auto kNoKeys = keys_of<JobPanorama>();
constexpr auto kEquirectangularKeys =
    keys_of<JobPanorama>(kLongitude, key<&JobPanorama::latitude>({.name = "latitude",
                                                                  .type = Type::kVector2,
                                                                  .fallback = "[-90, 90]",
                                                                  .range = {-360, 360},
                                                                  .unit = "degrees",
                                                                  .help = "At the picture's bottom and top"}));
constexpr auto kEquidistantKeys = keys_of<JobPanorama>(kFisheyeFov);
constexpr auto kEquisolidKeys = keys_of<JobPanorama>(
    kFisheyeFov, key<&JobPanorama::focal_length>({.name = "focal_length",
                                                  .fallback = "10.5",
                                                  .range = {1e-3, 1e6},
                                                  .unit = "mm",
                                                  .help = "A shorter lens makes a smaller circle"}));
constexpr auto kPolynomialKeys = keys_of<JobPanorama>(
    kFisheyeFov, key<&JobPanorama::polynomial>({.name = "polynomial",
                                                .count = Count::kList,
                                                .required = true,
                                                .range = {-1e6, 1e6},
                                                .help = "Up to five terms, k0 + k1 r + k2 r^2 and so on: the degrees "
                                                        "from the axis at r mm from the sensor's middle"}));
constexpr auto kCylindricalKeys = keys_of<JobPanorama>(
    kLongitude, key<&JobPanorama::height>({.name = "height",
                                           .type = Type::kVector2,
                                           .fallback = "[-1, 1]",
                                           .range = {-1e9, 1e9},
                                           .help = "At the picture's bottom and top, on a cylinder of radius 1"}));

void check_polynomial(const Value& checked, const CheckContext& context, const std::string& place) {
  const size_t terms = checked["polynomial"].items().size();
  if (terms < 2 || terms > Camera().polynomial.size())
    refuse(context, place_of(place, "polynomial"), "expected from two to five numbers");
}

constexpr Section<JobPanorama> checked_by(Section<JobPanorama> section, decltype(Declaration::check) check) {
  section.declaration.check = check;
  return section;
}

// In the order of PanoramaType.
constexpr auto kPanoramas = std::to_array<Section<JobPanorama>>({
    {"equirectangular", "Longitude across and latitude up, as in an environment map", kEquirectangularKeys},
    {"equiangular_cubemap_face", "A quarter turn each way, with equal angles between pixels", kNoKeys},
    {"mirror_ball", "Every direction, as a mirrored ball shows it", kNoKeys},
    {"fisheye_equidistant", "A circle that fills the picture, as for a dome", kEquidistantKeys},
    {"fisheye_equisolid", "A real fisheye lens, on the camera's sensor", kEquisolidKeys},
    checked_by({"fisheye_lens_polynomial", "A measured lens, on the camera's sensor", kPolynomialKeys},
               check_polynomial),
    {"central_cylindrical", "Longitude across, with upright lines in perspective", kCylindricalKeys},
});

// Each range runs from the picture's left or bottom edge to the other.
void set_film(Projection projection, const glm::dvec2& across, const glm::dvec2& up, double aspect, Camera& camera) {
  const glm::dvec2 half = glm::dvec2(across.y - across.x, up.y - up.x) / 2.0;
  const double half_height = std::max(std::abs(half.y), kLeastFilm);
  camera.projection = projection;
  camera.half_height = static_cast<float>(half_height);
  camera.stretch = half / glm::dvec2(half_height * aspect, half_height);
  camera.shift = glm::dvec2(across.x, up.x) + half;
}

void set_centred_film(Projection projection, const glm::dvec2& half, double aspect, Camera& camera) {
  set_film(projection, {-half.x, half.x}, {-half.y, half.y}, aspect, camera);
}

// The film is measured in about radians, and not in millimetres, so that a pixel's size on it is its angle.
void set_polynomial(std::span<const double> terms, const glm::dvec2& half_sensor, double aspect, Camera& camera) {
  double degrees_for_each_mm = 0;
  for (size_t power = 1; power < terms.size(); ++power)
    degrees_for_each_mm += std::abs(terms[power]) * std::pow(half_sensor.y, power - 1);
  const double scale = std::max(glm::radians(degrees_for_each_mm), kLeastFilm);
  for (size_t power = 0; power < terms.size(); ++power)
    camera.polynomial[power] = static_cast<float>(glm::radians(terms[power]) / std::pow(scale, power));
  set_centred_film(Projection::kPolynomial, half_sensor * scale, aspect, camera);
}

}  // namespace

glm::dvec2 JobSensor::half_size(double aspect) const {
  const double shape = aspect * pixel_aspect;
  const bool fits_width = sensor_fit == SensorFit::kHorizontal || (sensor_fit == SensorFit::kAuto && shape > 1);
  return (fits_width ? glm::dvec2(1, 1 / shape) : glm::dvec2(shape, 1)) * (sensor_size / 2);
}

std::vector<const Declaration*> panorama_family() { return family_of(kPanoramas); }

JobPanorama JobPanorama::from_stored(const Value& checked) {
  return read_variant(kPanoramas, checked, "type", &JobPanorama::type);
}

void JobPanorama::project(const JobSensor& sensor, double aspect, Camera& camera) const {
  camera.widest_angle = static_cast<float>(glm::radians(fov / 2));
  switch (type) {
    case PanoramaType::kEquirectangular:
      set_film(Projection::kEquirectangular, glm::radians(longitude), glm::radians(latitude), aspect, camera);
      break;
    case PanoramaType::kCubemapFace:
      set_centred_film(Projection::kCubemapFace, glm::dvec2(std::numbers::pi / 4), aspect, camera);
      break;
    case PanoramaType::kMirrorBall:
      camera.widest_angle = std::numbers::pi_v<float>;
      set_centred_film(Projection::kEquisolid, glm::dvec2(2), aspect, camera);
      break;
    case PanoramaType::kEquidistant:
      camera.polynomial = {0, 1};
      set_centred_film(Projection::kPolynomial, glm::dvec2(camera.widest_angle), aspect, camera);
      break;
    case PanoramaType::kEquisolid:
      set_centred_film(Projection::kEquisolid, sensor.half_size(aspect) / focal_length, aspect, camera);
      break;
    case PanoramaType::kPolynomial:
      set_polynomial(polynomial, sensor.half_size(aspect), aspect, camera);
      break;
    case PanoramaType::kCylindrical:
      set_film(Projection::kCylindrical, glm::radians(longitude), height, aspect, camera);
  }
}

}  // namespace kiln
