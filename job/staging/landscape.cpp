#include "job/staging/landscape.h"

#include <glm/matrix.hpp>

#include "job/declarations.h"
#include "job/job_file.h"
#include "job/staging/shapes.h"
#include "job/terrain/usual_layers.h"
#include "scene/terrain/terrain_bake.h"
#include "scene/terrain_contents.h"
#include "shaders/families.h"
#include "shaders/support/ground_layers.h"

namespace kiln {
namespace {

// A guess at a terrain's heights, as a share of its width, for framing it.
constexpr double kUsualRelief = 0.1;
constexpr const char* kWaterMaterial = "water";
// Both take their colours from their vertices. Blades have the same lush and dry patches as the ground below them.
constexpr const char* kBladeMaterial =
    R"({"type": "ground", "translucency": 0.4, "layers": [{"type": "grass", "color": 1, "bump": 0}]})";
constexpr const char* kStoneMaterial = R"({"type": "pbr", "roughness": 0.9, "specular": 0.3})";
// At its full variation, a scattered model comes in these, from dark and cool to pale and warm.
constexpr auto kTints = std::to_array<glm::vec3>({{0.62F, 0.7F, 0.74F},
                                                  {0.74F, 0.82F, 0.84F},
                                                  {0.9F, 0.92F, 0.94F},
                                                  {1.04F, 1.04F, 1},
                                                  {1.24F, 1.16F, 1.02F},
                                                  {1.55F, 1.32F, 1.08F}});

// The names that a material's attribute nodes read, wherever in it they are.
void find_attribute_names(const Value& value, std::set<std::string>& names) {
  if (value["attribute_name"].is_text()) names.insert(value["attribute_name"].text());
  for (const Value& item : value.is_list() ? value.items() : std::vector<Value>()) find_attribute_names(item, names);
  if (!value.is_object()) return;
  for (const auto& [key, inner] : value.entries()) find_attribute_names(inner, names);
}

Value tinted(const Value& material, const glm::vec3& tint) {
  const Value color = material["color"];
  if (color.is_list()) return material.with("color", color.vec3() * tint);
  return color.has("factor") ? material.with("color", color.with("factor", color["factor"].vec3() * tint)) : material;
}

// The user's own models keep their colours, unless the node says otherwise.
float variation_of(const Value& scatter) {
  if (scatter.has("variation")) return scatter["variation"].number();
  if (scatter.has("file")) return 0;
  const bool is_plant = scatter["model"] != "rock" && scatter["model"] != "house";
  return is_plant ? 1 : 0.4F;
}

std::vector<glm::vec3> tints_of(const Value& scatter) {
  const float variation = variation_of(scatter);
  std::vector<glm::vec3> tints(variation > 0 ? kTints.size() : 1, scatter["tint"].vec3());
  for (size_t i = 0; i < tints.size(); ++i) tints[i] *= glm::mix(glm::vec3(1), kTints.at(i), variation);
  return tints;
}

class TerrainImporter {
 public:
  TerrainImporter(const JobFile& file, const Value& settings, const Staging& staging, MaterialTable& materials)
      : file_(file), bake_(settings), staging_(staging), materials_(materials) {}

  const TerrainBake& bake() const { return bake_; }

  // A colour map, or a material of the job's, is the user's own look.
  uint32_t add_ground(const std::optional<std::string>& chosen, const std::string& place) {
    const Value layers = bake_.settings["layers"];
    const bool is_plain = layers.is_null() && (bake_.color || chosen || staging_.job.written_materials.has("*"));
    expect_masks(layers, file_.context(), "layers");
    const Value usual =
        is_plain
            ? Value::object({{"type", "pbr"}, {"roughness", 1}})
            : Value::object({{"type", "ground"},
                             {"layers", layers.is_null() ? usual_layers(bake_.graph, bake_.shown_nodes) : layers}});
    const uint32_t ground = materials_.add_for_shape(usual, chosen, place);
    expect_masks(materials_.materials()[ground]["layers"], staging_.context,
                 place_of(place_of("materials", chosen.value_or("*")), "layers"));
    return ground;
  }

  TerrainContents contents(uint32_t ground, const std::string& place) {
    const Value material = materials_.materials()[ground];
    TerrainContents contents{
        .samples = bake_.grid.size, .has_color = material["type"] != "ground", .attributes = attributes_of(material)};
    contents.water_nodes = nodes_with_result(bake_.graph, bake_.shown_nodes, "water");
    if (contents.has_water()) {
      const bool is_named = staging_.job.written_materials.has(kWaterMaterial);
      contents.water_material = materials_.add_for_shape(
          "water", is_named ? std::optional<std::string>(kWaterMaterial) : std::nullopt, place);
    }
    contents.sea_level = highest_sea(bake_.graph, bake_.shown_nodes);
    const auto has_cover = [](const GroundLayer& layer) { return layer.blades > 0 || layer.stones > 0; };
    if (std::ranges::any_of(ground_layers(material["layers"]), has_cover)) {
      contents.grass_material = materials_.add(check_variant(material_family, Value::parse(kBladeMaterial)));
      contents.stone_material = materials_.add(check_variant(material_family, Value::parse(kStoneMaterial)));
    }
    for (const NodePort scatter : bake_.scatters) {
      const GraphNode& node = bake_.graph[scatter];
      const std::vector<glm::vec3> tints = tints_of(node.parameters);
      std::vector<ScatteredModel>& variants = contents.scatters.emplace_back();
      for (const std::vector<ModelPart>& parts : bake_.models.at(node.name)) {
        ScatteredModel& model = variants.emplace_back();
        for (const ModelPart& part : parts)
          model.push_back({part.mesh, add_tints(part.material, tints), static_cast<int>(tints.size())});
      }
    }
    return contents;
  }

 private:
  void expect_masks(const Value& layers, const CheckContext& context, const std::string& place) const {
    for (size_t i = 0; const GroundLayer& layer : ground_layers(layers)) {
      if (!layer.mask.empty()) bake_.graph.find_number(layer.mask, context, place_of(place_of(place, i), "mask"));
      ++i;
    }
  }

  std::vector<std::string> attributes_of(const Value& material) const {
    std::set<std::string> names;
    find_attribute_names(material, names);
    std::erase_if(names, [&](const std::string& name) {
      return !bake_.settings["nodes"].has(std::string_view(name).substr(0, name.rfind('.')));
    });
    for (const std::string& name : names) bake_.graph.find_number(name, staging_.context, "materials");
    for (const GroundLayer& layer : ground_layers(material["layers"])) {
      if (layer.mask.empty()) continue;
      names.insert(layer.mask);
      // The mesh is finer where a distance is small.
      const GraphNode& node = bake_.graph[bake_.graph.find_number(layer.mask, staging_.context, "materials")];
      if (node.type->declaration.name == "road") names.insert(node.name + ".distance");
    }
    return {names.begin(), names.end()};
  }

  int add_tints(const Value& material, const std::vector<glm::vec3>& tints) {
    std::vector<Value> all(tints.size());
    std::ranges::transform(tints, all.begin(), [&](const glm::vec3& tint) { return tinted(material, tint); });
    const auto [entry, is_new] = first_tints_.try_emplace(Value::list(all).dump(), materials_.materials().size());
    if (is_new) {
      for (const Value& each : all) materials_.add_stored(each);
    }
    return entry->second;
  }

  const JobFile& file_;
  TerrainBake bake_;
  const Staging& staging_;
  MaterialTable& materials_;
  std::map<std::string, int> first_tints_;
};

// Where the lower part of the picture meets the level of what the camera looks at. Without that, the camera's own
// place.
glm::dvec3 nearest_in_view(const PlacedCamera& placed) {
  const Camera& camera = placed.camera;
  const glm::dvec3 lower = placed.orientation[1] * (-0.5 * camera.half_height);
  const glm::dvec3 start = camera.orthographic ? placed.position + lower : placed.position;
  const glm::dvec3 direction = camera.orthographic ? -placed.orientation[2] : lower - placed.orientation[2];
  const double drop = start.y - (placed.position.y - placed.orientation[2].y * camera.focus_distance);
  const bool meets = !placed.above_ground && drop > 0 && direction.y < 0 && camera.projection == Projection::kPlanar;
  return meets ? start - direction * (drop / direction.y) : start;
}

}  // namespace

void import_terrain_object(const JobObject& object, const glm::dmat4& transform, const std::string& place,
                           const Staging& staging, MaterialTable& materials, ImportedObjects& imported) {
  if (glm::determinant(transform) == 0) refuse(staging.context, place_of(place, "scale"), "a terrain's cannot be zero");
  std::vector<std::string> overrides;
  if (object.terrain_size) overrides.push_back("size=" + to_stored(*object.terrain_size).dump());
  const JobFile file(object.file, overrides, staging.log);
  if (file.kind() != "terrain")
    refuse(staging.context, place_of(place, "terrain"), R"(expected a job of "kind": "terrain")");
  const Value& settings = imported.terrains.emplace_back(file.import_terrain(staging.blobs, /*with_models=*/true));
  TerrainImporter importer(file, settings, staging, materials);
  const uint32_t ground = importer.add_ground(object.material, place);
  const Value& contents = imported.terrain_contents.emplace_back(to_stored(importer.contents(ground, place)));
  imported.model_blobs.insert(importer.bake().model_blobs.begin(), importer.bake().model_blobs.end());

  const glm::vec2 extent = settings["extent"].vec2();
  const double relief = kUsualRelief * std::max(extent.x, extent.y);
  auto stand_in = std::make_shared<Model>(rigid_model({unit_box()}, {}));
  stand_in->nodes[0].pose = {.translation = {0, relief / 2, 0}, .scale = {extent.x, relief, extent.y}};
  imported.objects.push_back({.model = std::move(stand_in),
                              .transform = transform,
                              .materials = {ground},
                              .terrain_extent = extent,
                              .terrain_contents = contents});
}

JobEnvironment outdoor_environment(const Staging& staging, double camera_azimuth) {
  // Light from the side shows the relief.
  const Value sky = Value::object({{"elevation", 27},
                                   {"azimuth", camera_azimuth - 75},
                                   {"atmosphere", true},
                                   {"ground", glm::vec3(0.09F, 0.11F, 0.05F)}});
  const auto usual = JobEnvironment::from_stored(check_object(kEnvironmentDeclaration, Value::object({{"sky", sky}})));
  JobEnvironment environment = staging.job.environment.value_or(usual);
  environment.sky = usual.sky;
  return environment;
}

std::vector<glm::ivec2> terrain_focus(const PosedScene& posed) {
  std::vector<glm::ivec2> samples;
  for (const PlacedTerrain& placed : posed.terrains) {
    const glm::dvec3 own = glm::inverse(placed.transform) * glm::dvec4(nearest_in_view(posed.dicing_camera), 1);
    const glm::dvec2 share = glm::dvec2(own.x, own.z) / glm::dvec2(placed.terrain.extent) + 0.5;
    const Size size = TerrainContents::of(placed.terrain.contents).samples;
    samples.emplace_back(glm::clamp(share, 0.0, 1.0) * glm::dvec2(size.width - 1, size.height - 1));
  }
  return samples;
}

}  // namespace kiln
