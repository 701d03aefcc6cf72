#include <cmath>

#include "core/suggest.h"
#include "import/fbx/node.h"

namespace kiln::fbx {
namespace {

constexpr double kMillimetresInInch = 25.4;
// Autodesk's programs divide an orthographic view's size by this.
constexpr double kUnitsInZoom = 30;

enum AspectMode : uint8_t { kWindowSize, kFixedRatio, kFixedResolution, kFixedWidth, kFixedHeight };
enum ApertureMode : uint8_t { kBothAngles, kHorizontalAngle, kVerticalAngle, kFocalLength };
enum GateFit : uint8_t { kNoFit, kFitHeight, kFitWidth, kFill, kOverscan };

// Where one side is fixed, the other number is a ratio.
double aspect_of(const Properties& camera, const glm::dvec2& film) {
  const double width = camera.number("AspectWidth", film.x);
  const double height = camera.number("AspectHeight", film.y);
  const int64_t mode = camera.integer("AspectRatioMode");
  if (mode == kFixedWidth) return 1 / height;
  return mode == kFixedHeight ? width : width / height;
}

// Whether the film's width, rather than its height, spans the picture.
bool fits_width(const Properties& camera, const glm::dvec2& film, double aspect) {
  const int64_t fit = camera.integer("GateFit");
  return fit == kFitWidth || fit == (aspect > film.x / film.y ? kFill : kOverscan);
}

double perspective_half_height(const Properties& camera, const glm::dvec2& film, double aspect) {
  const auto tan_half = [&](std::string_view angle) { return std::tan(glm::radians(camera.number(angle, 40)) / 2); };
  switch (camera.integer("ApertureMode", kVerticalAngle)) {
    case kBothAngles:
      return tan_half("FieldOfViewY");
    case kHorizontalAngle:
      return tan_half("FieldOfView") / aspect;
    case kFocalLength:
      return (fits_width(camera, film, aspect) ? film.x / aspect : film.y) * kMillimetresInInch / 2 /
             camera.number("FocalLength");
    default:
      return tan_half("FieldOfView");
  }
}

}  // namespace

std::optional<Node> read_camera(const Document& document, const Object& node, const Object& camera) {
  const Properties& properties = camera.properties;
  const glm::dvec2 film(properties.number("FilmWidth", 0.816), properties.number("FilmHeight", 0.612));
  const double aspect = aspect_of(properties, film);
  const bool orthographic = properties.integer("CameraProjectionType") == 1;
  double half_height = perspective_half_height(properties, film, aspect);
  if (orthographic) {
    const double metres = document.is_from_blender() ? 1 : kUnitsInZoom * glm::length(root_transform(document)[0]);
    half_height = metres * properties.number("OrthoZoom", 1) / 2 / (fits_width(properties, film, aspect) ? aspect : 1);
  }
  const auto is_within = [](double number, double limit) { return number > 1 / limit && number < limit; };
  const bool is_aimed = node.source_of("LookAtProperty", "Model") != nullptr;
  if (is_aimed || !is_within(half_height, 1e9) || !is_within(aspect, 1e3)) {
    document.warn(fmt::format("the camera {} {}, and is not read", in_quotes(node.name),
                              is_aimed ? "follows a target" : "has no usable lens"));
    return std::nullopt;
  }
  // The format's cameras look along +X. Most files carry one that nobody aimed, so it is not used unasked.
  return Node{.pose = {.rotation = RotationOrder().rotation({0, -90, 0})},
              .camera = Camera{.orthographic = orthographic, .half_height = static_cast<float>(half_height)},
              .camera_name = node.name,
              .camera_aspect = aspect,
              .camera_is_default = false};
}

}  // namespace kiln::fbx
