#include "render/lights/light_groups.h"

#include <map>

#include "core/error.h"

namespace kiln::KILN_ISA {

LightGroups::LightGroups(const World& world, const SceneLabels& labels, std::span<const std::string> names,
                         int32_t environment_group)
    : of_environment(environment_group),
      of_part(world.geometry().parts.size() + 1),
      of_emitter(world.light_tables().emitters.size() + 1, environment_group),
      of_key_source(world.key_sources().size(), environment_group) {
  const Geometry& geometry = world.geometry();
  const LightTables& tables = world.light_tables();
  const std::vector<Light>& lights = world.scene().lights;
  if (labels.lights.size() != lights.size()) throw Error("the labels are not those of the scene");
  std::map<uint32_t, int32_t> numbers;
  for (int32_t number = 0; const std::string& name : names) numbers[cryptomatte_id(name)] = ++number;

  for (size_t index = 0; index < geometry.parts.size(); ++index) {
    const Part& part = geometry.parts[index];
    const int32_t group = of_part[index] = numbers[labels.of_part(index, part.material).light_group];
    if ((part.flags & (Part::kEmits | Part::kInstanced | Part::kRound)) != Part::kEmits) continue;
    for (const Triangle& triangle :
         std::span(geometry.triangles).subspan(part.first_triangle, geometry.ranges[index].triangle_count)) {
      if (triangle.emitter >= 0) of_emitter[triangle.emitter] = group;
    }
  }
  for (int emitter = tables.first_instance(); const EmissiveInstance& instance : tables.instances)
    of_emitter[emitter++] = of_part[instance.part];

  // The sun of a sky's graph comes before the scene's own lights.
  size_t key = tables.sky_sun < 0 ? 0 : 1;
  int sun = tables.first_sun() + static_cast<int>(key);
  for (size_t index = 0; index < lights.size(); ++index, ++key) {
    const KeySource& source = world.key_sources()[key];
    int first = tables.first_sphere_light();
    if (source.shape == Shape::kAreaLight) first = tables.first_area_light();
    if (source.shape == Shape::kPointLight) first = tables.first_point_light();
    const int emitter = source.shape == Shape::kSun ? sun++ : first + source.index;
    if (!lights[index].of_environment)
      of_key_source[key] = of_emitter[emitter] = numbers[labels.lights[index].light_group];
  }
}

}  // namespace kiln::KILN_ISA
