#include "job/staging/staging.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_for_each.h>
#include <tbb/parallel_invoke.h>

#include <atomic>
#include <bit>
#include <unordered_map>
#include <unordered_set>

#include "core/error.h"
#include "import/blend/exported_scene.h"
#include "job/declarations.h"
#include "job/staging/labeller.h"
#include "job/staging/landscape.h"
#include "job/staging/lights.h"
#include "job/staging/scene_builder.h"
#include "job/staging/transparency.h"
#include "job/staging/volume_files.h"
#include "scene/finite.h"
#include "scene/frames.h"
#include "scene/scene_blob.h"
#include "scene/scene_pieces.h"

namespace kiln {
namespace {

// Building a triangle into a tree takes about as long as 8 paths lose by being cast at two trees. It is doubled, since
// each worker that has a part of a frame would build its own.
constexpr double kPathsForEachTriangle = 16;
constexpr double kUsualSamples = 64;

std::vector<int> frames_of(const Staging& staging, int last_frame) {
  if (staging.sequence != nullptr) return {staging.sequence->frame};
  const std::string text = staging.job.frames.value_or(staging.job.turntable ? "all" : "1");
  try {
    return parse_frames(text == "all" ? fmt::format("1-{}", last_frame) : text);
  } catch (const InputError& error) {
    refuse(staging.context, "frames", error.what());
  }
}

int within_loop(const CheckedRenderJob& job, int frame) {
  if (!job.turntable) return frame;
  const int period = *job.turntable;
  return 1 + ((frame - 1) % period + period) % period;
}

// Stores the meshes that outlive a frame, so that frames share them.
MeshNames store_meshes(const std::vector<const MeshPart*>& parts, const Staging& staging) {
  MeshNames names;
  for (const MeshPart* part : parts) names[part] = {};
  const FrameSequence* sequence = staging.sequence;
  tbb::parallel_for_each(names, [&](auto& entry) {
    const bool is_stored = sequence != nullptr && sequence->mesh_names.contains(entry.first);
    entry.second = is_stored ? sequence->mesh_names.at(entry.first) : staging.blobs.put(encode_mesh(entry.first->mesh));
  });
  return names;
}

void hand_on(std::shared_ptr<const ExportedScene> scene, const MeshNames& names, FrameSequence& sequence) {
  sequence.mesh_names.clear();
  for (const Prototype& prototype : scene->prototypes) {
    for (const Prototype::Part& used : prototype.parts) {
      if (const auto name = names.find(used.part); name != names.end()) sequence.mesh_names.insert(*name);
    }
  }
  sequence.last_scene = std::move(scene);
}

Camera camera_of(const PlacedCamera& placed, const glm::dvec3& origin) {
  Camera camera = placed.camera;
  const glm::dmat3& orientation = placed.orientation;
  const glm::dvec3 shift(origin.x, placed.above_ground ? 0 : origin.y, origin.z);
  camera.transform = glm::dmat4x3(orientation[0], orientation[1], orientation[2], placed.position - shift);
  for (const auto& [step, half_height] : placed.motion)
    camera.motion.push_back({glm::dmat4x3(step[0], step[1], step[2], step[3] - shift), half_height});
  return camera;
}

// Whether each frame should build one whole tree, though some of its parts move.
bool is_one_tree_quicker(const PosedScene& posed, std::span<const Value> materials, double paths) {
  // Rays cross a second tree anyway for what is blurred, and dicing makes any number of triangles.
  const auto gains_by_sharing = [&](const PlacedPart& placed) {
    const bool is_diced =
        displaces(materials[placed.material]) || (placed.traits != nullptr && placed.traits->subdivision >= 0);
    return placed.moves ? !placed.motion.empty() : is_diced;
  };
  if (std::ranges::any_of(posed.parts, gains_by_sharing)) return false;
  // A mesh with many instances is built only once.
  std::unordered_set<const MeshPart*> meshes;
  double triangles = 0;
  for (const PlacedPart& placed : posed.parts) {
    const bool is_kept = placed.part == placed.source && meshes.insert(placed.part).second;
    triangles += is_kept ? static_cast<double>(placed.part->mesh.primitives()) : 1;
  }
  return paths > kPathsForEachTriangle * triangles;
}

// Puts the still parts first, so that workers can keep their tree from frame to frame, and returns their number. It
// returns nothing if one tree for each frame is quicker.
std::optional<uint32_t> separate_still_parts(PosedScene& posed, std::span<const Value> materials, double paths) {
  if (!posed.terrains.empty()) return std::nullopt;
  if (std::ranges::none_of(posed.parts, &PlacedPart::moves)) return posed.parts.size();
  if (is_one_tree_quicker(posed, materials, paths)) return std::nullopt;
  return std::ranges::stable_partition(posed.parts, std::not_fn(&PlacedPart::moves)).begin() - posed.parts.begin();
}

Scene scene_of(const PosedScene& posed, const MeshNames& shared, BlobSink& blobs) {
  const auto relative = [&](glm::dmat4x3 transform) {
    transform[3] -= posed.origin;
    return glm::mat4x3(transform);
  };
  Scene scene{.camera = camera_of(posed.camera, posed.origin)};
  std::unordered_map<const MeshPart*, uint32_t> part_indices;
  std::unordered_map<Hash, uint32_t> mesh_indices;
  for (const PlacedPart& placed : posed.parts) {
    const auto [entry, is_new] = part_indices.try_emplace(placed.part);
    if (is_new) {
      const auto stored = shared.find(placed.part);
      const Hash name = stored != shared.end() ? stored->second : blobs.put(encode_mesh(placed.part->mesh));
      entry->second = mesh_indices.try_emplace(name, scene.meshes.size()).first->second;
      if (entry->second == scene.meshes.size()) scene.meshes.push_back(name);
    }
    Instance& instance = scene.instances.emplace_back(placed.traits != nullptr ? *placed.traits : Instance());
    instance.mesh = entry->second;
    instance.material = placed.material;
    instance.transform = relative(placed.transform);
    std::ranges::transform(placed.motion, std::back_inserter(instance.motion), relative);
    instance.camera_only = placed.camera_only;
    instance.object = placed.object;
  }
  for (const auto& [terrain, transform, motion] : posed.terrains) {
    scene.terrains.emplace_back(terrain).transform = relative(glm::dmat4x3(transform));
    std::ranges::transform(motion, std::back_inserter(scene.terrains.back().motion), relative);
  }
  if (const auto& view = posed.camera.above_ground) {
    // The ground's height takes in the origin's.
    scene.grounded_view = {view->first - posed.origin * glm::dvec3(1, 0, 1), view->second};
  }
  for (const PlacedLight& placed : posed.lights)
    scene.lights.emplace_back(placed.light).position = placed.position - posed.origin;
  return scene;
}

// A scene is laid out in double precision, but stored in single.
bool survives_rounding(const Scene& scene) {
  const auto has_finite_transform = [](const auto& placed) {
    return all_finite(placed.transform) && all_finite(placed.motion);
  };
  const auto is_finite = [](const Light& light) { return all_finite(std::array{light.emission, light.position}); };
  const Camera& camera = scene.camera;
  return std::ranges::all_of(scene.instances, has_finite_transform) &&
         std::ranges::all_of(scene.terrains, has_finite_transform) && std::ranges::all_of(scene.lights, is_finite) &&
         has_finite_transform(camera) && all_finite(camera.polynomial) &&
         all_finite(std::array{camera.half_height, camera.focus_distance, camera.aperture_radius}) &&
         all_finite(std::array{camera.stretch, camera.shift}) && camera.half_height > 0;
}

std::vector<Hash> assets_of(const Scene& scene) {
  std::set<Hash> grids;
  for (const GridSet& set : scene.grids) {
    for (const GridSet::Grid& grid : set.grids) grids.insert(grid.blob);
  }
  std::vector<Hash> assets = scene.meshes;
  assets.insert(assets.end(), grids.begin(), grids.end());
  return assets;
}

// Leaves each frame with only the meshes that some other frame lacks.
std::set<Hash> take_common_meshes(std::vector<StagedFrame>& frames) {
  std::set<Hash> common(frames[0].assets.begin(), frames[0].assets.end());
  for (StagedFrame& frame : frames) {
    std::ranges::sort(frame.assets);
    std::erase_if(common, [&](const Hash& mesh) { return !std::ranges::binary_search(frame.assets, mesh); });
  }
  for (StagedFrame& frame : frames)
    std::erase_if(frame.assets, [&](const Hash& mesh) { return common.contains(mesh); });
  return common;
}

std::vector<std::string> material_types_of(const std::vector<Value>& materials) {
  std::set<std::string> types;
  for (const Value& material : materials) types.insert(material["type"].text());
  return {types.begin(), types.end()};
}

// Fills in the distances of the passes that need them, and leaves out those of the others.
void choose_pass_distances(const SceneBuilder& builder, RenderSettings& settings) {
  const auto keep_if_wanted = [&](RenderPass pass, auto& setting, const auto& choose) {
    if (!settings.wants(pass)) setting.reset();
    if (settings.wants(pass) && !setting) setting = choose();
  };
  keep_if_wanted(RenderPass::kMist, settings.mist, [&] { return Mist{.depth = builder.extent().farthest}; });
  keep_if_wanted(RenderPass::kAmbientOcclusion, settings.occlusion_distance,
                 [&] { return builder.extent().width / 4; });
}

// With a time limit, the usual number would soon be reached. This one still makes a job of a size that is quick to
// plan.
int most_samples(const RenderSettings& settings, const Staging& staging, size_t frames) {
  if (!settings.time_limit || staging.job.has_chosen_samples) return settings.samples;
  constexpr double kMostPaths = 1e11;
  const double fitting = kMostPaths / static_cast<double>(settings.size.area()) / static_cast<double>(frames);
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(std::clamp(fitting, 64.0, 65536.0))));
}

// The frames to stage: those that were asked for, then those that measure their light, and then their neighbours.
struct FrameNumbers {
  FrameNumbers(const Staging& staging, int last_frame) : all(frames_of(staging, last_frame)), selected(all.size()) {
    const RenderOptions& options = staging.job.options;
    if (staging.sequence != nullptr) return;
    const std::vector<int> asked = all;
    if (staging.job.is_animated() && options.tone_map.adapts)
      std::ranges::copy(meter_frames_for(asked, staging.job.turntable.has_value()), std::back_inserter(all));
    metered = all.size() - selected;
    if (options.wants(RenderPass::kMotion)) std::ranges::copy(neighbour_frames_of(asked), std::back_inserter(all));
  }

  void share_out(const std::vector<StagedFrame>& frames, RenderSettings& settings) const {
    const auto first_meter = std::next(frames.begin(), static_cast<ptrdiff_t>(selected));
    const auto first_neighbour = std::next(first_meter, static_cast<ptrdiff_t>(metered));
    settings.frames.assign(frames.begin(), first_meter);
    settings.meter_frames.assign(first_meter, first_neighbour);
    settings.neighbour_frames.assign(first_neighbour, frames.end());
  }

  std::vector<int> all;
  size_t selected;
  size_t metered = 0;
};

void merge_names(std::vector<std::string>& names, const std::vector<std::string>& more) {
  std::vector<std::string> all;
  std::ranges::set_union(names, more, std::back_inserter(all));
  names = std::move(all);
}

}  // namespace

RenderSettings stage_job(const Staging& staging) {
  RenderSettings settings{staging.job.options};
  settings.animated = staging.job.is_animated();
  MaterialTable table(staging);
  const ImportedObjects imported = import_objects(staging, table);
  expect_linked_tags(staging, imported.object_attributes);
  const SceneBuilder builder(staging, imported.objects, table);
  const std::optional<WorldVolume> fog = staging.job.fog ? std::optional(staging.job.fog->volume(table)) : std::nullopt;
  const FrameNumbers numbers(staging, std::max(builder.last_frame(), last_frame_of_volumes(imported)));

  std::set<Hash> assets = imported.model_blobs;
  std::vector<Value> materials;
  MeshNames meshes;
  Surroundings surroundings;
  TransparencyCheck transparency(staging);
  tbb::parallel_invoke([&] { materials = table.store(transparency, assets); },
                       [&] { surroundings = builder.surroundings(); },
                       [&] { meshes = store_meshes(builder.lasting_parts(), staging); });
  transparency.warn(imported.objects, table, materials);
  settings.environment_map = surroundings.environment.map;
  if (settings.environment_map) assets.insert(*settings.environment_map);

  settings.size = builder.size();
  // It must not depend on the samples, or asking for more would change the scene.
  const double paths = static_cast<double>(settings.size.area()) * kUsualSamples;
  settings.samples = most_samples(settings, staging, numbers.selected);
  choose_pass_distances(builder, settings);
  Labeller labeller(staging, imported.objects, table);
  std::atomic<bool> catches_shadows = false;
  const Shutter shutter = shutter_of(staging.job);
  std::vector<StagedFrame> frames(numbers.all.size());
  tbb::parallel_for(size_t{0}, frames.size(), [&](size_t i) {
    const int number = numbers.all[i];
    PosedScene posed = builder.pose(i < numbers.selected ? number : within_loop(staging.job, number));
    std::vector<GridSet> grids = imported.exported ? imported.exported->grids : std::vector<GridSet>();
    const auto boxes = place_volumes(imported, number, posed.parts, grids);
    const std::optional<uint32_t> still =
        settings.animated ? separate_still_parts(posed, materials, paths) : std::nullopt;
    Scene scene = scene_of(posed, meshes, staging.blobs);
    scene.grids = std::move(grids);
    scene.still_instances = still.value_or(0);
    scene.camera.shutter = shutter;
    scene.shares_trees = still.has_value();
    if (!survives_rounding(scene))
      refuse(staging.context, "", "a scale, a light or the view is too large or too small to render");
    scene.materials = table.at(materials, posed.seconds);
    scene.object_attributes = imported.object_attributes;
    if (imported.exported) scene.subdivisions = imported.exported->subdivisions;
    scene.dicing =
        dicing_of(scene, staging.job.subdivision, camera_of(posed.dicing_camera, posed.origin), settings.size);
    scene.environment = surroundings.environment;
    if (fog) scene.environment.volumes.emplace_back(*fog).base_height -= static_cast<float>(posed.origin.y);
    if (surroundings.sun) scene.lights.push_back(*surroundings.sun);
    frames[i] = {.number = number, .assets = assets_of(scene), .terrain_focus = terrain_focus(posed)};
    if (std::ranges::any_of(scene.instances, &Instance::shadow_catcher)) catches_shadows = true;
    if (settings.needs_labels()) frames[i].labels = staging.blobs.put(labeller.label(posed, scene).encode());
    frames[i].scene = staging.sequence != nullptr
                          ? store_in_pieces(encode_scene(scene), staging.blobs, frames[i].assets)
                          : staging.blobs.put(encode_scene(scene));
  });
  assets.merge(take_common_meshes(frames));
  numbers.share_out(frames, settings);
  settings.catches_shadows = catches_shadows;
  labeller.list_names(settings);
  settings.assets.assign(assets.begin(), assets.end());
  settings.material_types = material_types_of(materials);
  settings.terrains = imported.terrains;
  settings.terrain_contents = imported.terrain_contents;
  if (staging.sequence != nullptr) hand_on(imported.exported, meshes, *staging.sequence);
  return settings;
}

void add_frame(RenderSettings& settings, RenderSettings next) {
  std::vector<Hash> common;
  std::vector<Hash> lost;
  std::ranges::partition_copy(settings.assets, std::back_inserter(common), std::back_inserter(lost),
                              [&](const Hash& name) { return std::ranges::binary_search(next.assets, name); });
  for (StagedFrame& frame : settings.frames) frame.assets.insert(frame.assets.end(), lost.begin(), lost.end());
  StagedFrame& added = settings.frames.emplace_back(std::move(next.frames[0]));
  std::ranges::set_difference(next.assets, common, std::back_inserter(added.assets));
  settings.assets = std::move(common);
  for (const auto list : {&RenderSettings::material_types, &RenderSettings::object_names,
                          &RenderSettings::material_names, &RenderSettings::light_groups})
    merge_names(settings.*list, next.*list);
  settings.catches_shadows |= next.catches_shadows;
}

}  // namespace kiln
