#include "render/landscape/landscape.h"

#include <bit>
#include <glm/geometric.hpp>
#include <glm/mat4x4.hpp>
#include <glm/matrix.hpp>
#include <numeric>

#include "core/error.h"
#include "render/landscape/ground_cover.h"
#include "scene/finite.h"
#include "scene/scene_blob.h"
#include "shaders/support/scatter_point.h"

namespace kiln {
namespace {

// Each takes about 700 bytes, most of it Embree's.
constexpr double kMostInstances = 1'500'000;
// In instances.
constexpr double kCostOfMotionStep = 0.3;
// Models that look smaller than this are thinned out.
constexpr float kLeastPixels = 0.7F;

// The water around a map. It has no depth of its own, so it is deep.
Mesh open_sea(glm::vec2 extent, float level) {
  constexpr float kReach = 50;  // in widths of the map
  Mesh sea;
  for (const glm::vec2 corner : {glm::vec2(-1, -1), glm::vec2(-1, 1), glm::vec2(1, 1), glm::vec2(1, -1)}) {
    const auto inner = static_cast<uint32_t>(sea.positions.size());
    const uint32_t next = (inner + 2) % 8;
    for (const glm::vec2 half : {extent / 2.0F, glm::vec2(kReach * std::max(extent.x, extent.y))})
      sea.positions.emplace_back(corner.x * half.x, level, corner.y * half.y);
    sea.triangles.emplace_back(inner, inner + 1, next + 1);
    sea.triangles.emplace_back(inner, next + 1, next);
  }
  return sea;
}

class LandscapeBuilder {
 public:
  LandscapeBuilder(const Scene& scene, const TerrainObject& terrain, const TerrainMaps& maps, std::vector<Mesh>& meshes,
                   std::vector<Instance>& instances)
      : scene_(scene), terrain_(terrain), maps_(maps), meshes_(meshes), instances_(instances) {
    if (scene.dicing) view_.emplace(*scene.dicing, terrain.transform);
  }

  void add_surfaces() {
    const TerrainContents& contents = maps_.contents();
    TerrainMeshes made = terrain_meshes(maps_, view_ ? &*view_ : nullptr);
    add_whole(std::move(made.ground), terrain_.material);
    if (contents.has_water()) add_whole(std::move(made.water), contents.water_material);
    if (contents.sea_level) add_whole(open_sea(terrain_.extent, *contents.sea_level), contents.water_material);
    if (!contents.grass_material || !contents.stone_material || !view_) return;
    const std::vector<GroundLayer> layers = ground_layers(scene_.materials[terrain_.material]["layers"]);
    const glm::mat4x3& axes = terrain_.transform;
    GroundCover cover =
        ground_cover(maps_, *view_, layers, {glm::length(axes[0]), glm::length(axes[1]), glm::length(axes[2])});
    add_whole(std::move(cover.blades), *contents.grass_material);
    add_whole(std::move(cover.stones_and_flowers), *contents.stone_material);
  }

  // Of the models that are too small to make out, a share is kept and enlarged to cover as much as all would (Cook,
  // Halstead, Planck and Ryu 2007, "Stochastic simplification of aggregate detail").
  void add_scattered(BlobSource& blobs) {
    for (const std::vector<ScatteredModel>& variants : maps_.contents().scatters) {
      std::vector<Variant>& loaded = scatters_.emplace_back();
      for (const ScatteredModel& model : variants) loaded.push_back(load(model, blobs));
    }
    const double cost = 1 + kCostOfMotionStep * static_cast<double>(terrain_.motion.size());
    const float least = least_pixels(kMostInstances / (cost * static_cast<double>(scene_.terrains.size())));
    for_each_point([&](const ScatterPoint& point, const Variant& variant) {
      const float size = std::min(pixels_of(point, variant) / least, 1.0F);
      RandomStream random(std::bit_cast<glm::ivec2>(glm::vec2(point.position.x, point.position.z)));
      if (random() >= size * size) return;
      glm::mat4 transform(point.transform());
      for (int axis = 0; axis < 3; ++axis) transform[axis] /= size;
      // Neighbours lean to the same tint, as a stand of trees does.
      constexpr float kStand = 70;
      const glm::vec2 stand = glm::vec2(point.position.x, point.position.z) / kStand + glm::vec2{random(), random()};
      const float tint = 0.45F * RandomStream(glm::floor(stand))() + 0.55F * random();
      for (uint32_t mesh = variant.first_mesh; const ScatteredPart& part : *variant.parts)
        add(mesh++, int64_t{part.material} + static_cast<int>(tint * static_cast<float>(part.tints)), transform);
    });
  }

 private:
  struct Variant {
    const ScatteredModel* parts;
    uint32_t first_mesh;
    float size;  // the longest side of its box
  };

  Variant load(const ScatteredModel& model, BlobSource& blobs) {
    Variant variant{&model, static_cast<uint32_t>(meshes_.size()), 0};
    glm::vec3 low(0);
    glm::vec3 high(0);
    for (const ScatteredPart& part : model) {
      for (const glm::vec3& position : meshes_.emplace_back(decode_mesh(*blobs.get(part.mesh))).positions) {
        low = glm::min(low, position);
        high = glm::max(high, position);
      }
    }
    variant.size = std::max({high.x - low.x, high.y - low.y, high.z - low.z});
    return variant;
  }

  template <class Visit>
  void for_each_point(const Visit& visit) const {
    for (size_t i = 0; i < scatters_.size(); ++i) {
      if (scatters_[i].empty()) continue;
      for_each_in_list<ScatterPoint>(maps_.points(i), [&](const ScatterPoint& point) {
        visit(point, scatters_[i][point.variant(scatters_[i].size())]);
      });
    }
  }

  float pixels_of(const ScatterPoint& point, const Variant& variant) const {
    return variant.size * point.scale * (view_ ? view_->pixels_per_metre(point.position) : 1);
  }

  // The size below which thinning must start, for about `room` instances to be left.
  float least_pixels(double room) const {
    constexpr int kSteps = 128;
    constexpr float kStepsInOctave = 4;
    const auto size_of = [](int step) { return kLeastPixels * std::exp2(static_cast<float>(step) / kStepsInOctave); };
    // By the first step that is larger than they are: how many there are, and their area.
    std::array<double, kSteps> counts{};
    std::array<double, kSteps> areas{};
    for_each_point([&](const ScatterPoint& point, const Variant& variant) {
      const float pixels = pixels_of(point, variant);
      const float above = std::ceil(std::log2(pixels / kLeastPixels) * kStepsInOctave);
      const auto step = static_cast<int>(std::max(0.0F, std::min<float>(above, kSteps - 1)));
      const auto parts = static_cast<double>(variant.parts->size());
      counts[step] += parts;
      areas[step] += parts * pixels * pixels;
    });
    double whole = std::reduce(counts.begin(), counts.end());
    double area = 0;
    for (int step = 0; step < kSteps - 1; ++step) {
      whole -= counts[step];
      area += areas[step];
      if (whole + area / (size_of(step) * size_of(step)) <= room) return size_of(step);
    }
    return size_of(kSteps);
  }

  void add_whole(Mesh mesh, int64_t material) {
    if (mesh.triangles.empty()) return;
    add(meshes_.size(), material, glm::mat4(1));
    meshes_.push_back(std::move(mesh));
  }

  void add(uint32_t mesh, int64_t material, const glm::mat4& on_terrain) {
    if (material < 0 || material >= std::ssize(scene_.materials)) throw Error("a terrain names a missing material");
    Instance instance{mesh, static_cast<uint32_t>(material), terrain_.transform * on_terrain};
    for (const glm::mat4x3& step : terrain_.motion) instance.motion.push_back(step * on_terrain);
    if (all_finite(instance.transform)) instances_.push_back(std::move(instance));
  }

  const Scene& scene_;
  const TerrainObject& terrain_;
  const TerrainMaps& maps_;
  std::vector<Mesh>& meshes_;
  std::vector<Instance>& instances_;
  std::optional<TerrainView> view_;
  std::vector<std::vector<Variant>> scatters_;
};

// Of the ground or its water: the highest of the terrains that lie there, or else the edge of the nearest.
float surface_height(const Scene& scene, std::span<const TerrainMaps> maps, glm::vec3 point) {
  std::pair best(-std::numeric_limits<float>::infinity(), 0.0F);
  for (size_t i = 0; i < maps.size(); ++i) {
    const glm::mat4x3& transform = scene.terrains[i].transform;
    const glm::vec2 place = maps[i].place_of(glm::inverse(glm::mat4(transform)) * glm::vec4(point, 1));
    glm::vec3 below = maps[i].point(place);
    if (maps[i].contents().has_water()) below.y += maps[i].value(maps[i].contents().depth_channel(), place);
    const glm::vec2 outside = (place - glm::clamp(place, glm::vec2(0), maps[i].last())) * maps[i].spacing();
    best = std::max(best, {-glm::length(outside), (transform * glm::vec4(below, 1)).y});
  }
  return best.second;
}

}  // namespace

size_t count_terrain_inputs(const Scene& scene) {
  size_t count = 0;
  for (const TerrainObject& terrain : scene.terrains) count += TerrainContents::of(terrain.contents).inputs();
  return count;
}

void add_landscapes(const Scene& scene, std::span<const Image> inputs, BlobSource& blobs, std::vector<Mesh>& meshes,
                    std::vector<Instance>& instances) {
  const std::vector<TerrainMaps> maps = terrain_maps(scene, inputs);
  for (size_t i = 0; i < maps.size(); ++i) {
    LandscapeBuilder builder(scene, scene.terrains[i], maps[i], meshes, instances);
    builder.add_surfaces();
    builder.add_scattered(blobs);
  }
}

void resolve_grounded_view(Scene& scene, std::span<const Image> inputs) {
  const std::optional<GroundedView> view = std::exchange(scene.grounded_view, std::nullopt);
  if (!view) return;
  const std::vector<TerrainMaps> maps = terrain_maps(scene, inputs);
  const auto lifted = [&](glm::vec3 point) { return point + glm::vec3(0, surface_height(scene, maps, point), 0); };
  const glm::mat4x3 given = scene.camera.transform;
  const glm::vec3 position = lifted(given[3]);
  const glm::vec3 back = glm::normalize(position - lifted(view->look_at));
  const glm::vec3 side = glm::cross(glm::normalize(view->up), back);
  const glm::vec3 right = glm::length(side) > 1e-5F ? glm::normalize(side) : given[0];
  const glm::mat4x3 transform(right, glm::cross(back, right), back, position);
  if (!all_finite(transform)) throw InputError("camera: above the ground, it looks at its own position");
  const glm::mat4x3 change = transform * glm::inverse(glm::mat4(given));
  for (CameraStep& step : scene.camera.motion) step.transform = change * glm::mat4(step.transform);
  if (scene.dicing && scene.dicing->camera.transform == given) scene.dicing->camera.transform = transform;
  scene.camera.transform = transform;
}

}  // namespace kiln
