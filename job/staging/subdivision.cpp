#include "job/staging/subdivision.h"

#include <algorithm>

#include "job/staging/section.h"

namespace kiln {
namespace {

constexpr auto kSubdivisionKeys = keys_of<JobSubdivision>(
    key<&JobSubdivision::dicing_rate>(
        {.name = "dicing_rate",
         .fallback = "1",
         .range = {0.01, 1e6},
         .unit = "pixels",
         .help = "About how wide the triangles become. Twice this makes a quarter as many"}),
    key<&JobSubdivision::offscreen_scale>({.name = "offscreen_scale",
                                           .fallback = "4",
                                           .range = {1, 1e6},
                                           .help = "How much wider they become outside the view"}),
    key<&JobSubdivision::max_triangles>(
        {.name = "max_triangles",
         .type = Type::kInteger,
         .fallback = "8000000",
         .range = {0, kMostDicedTriangles},
         .help = "The rate is raised until dicing adds no more than this. A million take about 150 MB"}),
    key<&JobSubdivision::camera>(
        {.name = "camera",
         .type = Type::kObject,
         .object = &kCameraDeclaration,
         .help = "The view to dice for, if not the job's own. A still one keeps the surface the same in every frame"}));
constexpr Section kSubdivision("subdivision", "How finely terrains and displaced surfaces are cut into triangles",
                               kSubdivisionKeys);

// It errs towards yes. Nodes reach the camera only through types, outputs and spaces that have these words.
bool may_read_camera(const Value& material) {
  const std::string text = material.dump();
  return text.find("camera") != std::string::npos || text.find("window") != std::string::npos;
}

}  // namespace

constexpr Declaration kSubdivisionDeclaration = kSubdivision.declaration;

JobSubdivision JobSubdivision::from_stored(const Value& checked) { return kSubdivision.read(checked); }

std::optional<Dicing> dicing_of(const Scene& scene, const std::optional<JobSubdivision>& given, const Camera& camera,
                                Size frame) {
  std::vector<bool> displacing;
  bool needs_camera = false;
  for (const Value& material : scene.materials) {
    displacing.push_back(displaces(material));
    needs_camera = needs_camera || (displacing.back() && may_read_camera(material));
  }
  bool is_needed = false;
  for (const Instance& instance : scene.instances) {
    const Subdivision own = instance.subdivision >= 0 ? scene.subdivisions[instance.subdivision] : Subdivision();
    if (!displacing[instance.material] && !own.smooth) continue;
    is_needed = true;
    needs_camera = needs_camera || (own.in_pixels && own.edge_length > 0);
  }
  if (!scene.terrains.empty()) is_needed = needs_camera = true;
  if (!is_needed) return std::nullopt;
  const JobSubdivision settings = given.value_or(kSubdivision.defaults());
  return Dicing{needs_camera ? camera : Camera(), frame, settings.dicing_rate, settings.offscreen_scale,
                static_cast<uint32_t>(settings.max_triangles)};
}

}  // namespace kiln
