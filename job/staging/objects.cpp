#include "job/staging/objects.h"

#include <tbb/parallel_for_each.h>

#include <glm/ext/matrix_transform.hpp>
#include <map>

#include "core/error.h"
#include "import/blend/blender_process.h"
#include "import/blend/exported_scene.h"
#include "import/built_in/built_in_model.h"
#include "import/choose.h"
#include "import/model/import_model.h"
#include "import/model/repair.h"
#include "import/model/round_parts.h"
#include "import/volume/vdb_file.h"
#include "import/volume/volume.h"
#include "job/declarations.h"
#include "job/staging/landscape.h"
#include "job/staging/object_keys.h"
#include "job/staging/shapes.h"
#include "job/staging/volume_files.h"

namespace kiln {
namespace {

glm::dmat4 transform_of(const JobObject& object) {
  return NodePose{
      .translation = object.position, .rotation = glm::dquat(glm::radians(object.rotation)), .scale = object.scale}
      .matrix();
}

glm::dmat4 upright(UpAxis up) { return up == UpAxis::kZ ? glm::dmat3(1, 0, 0, 0, 0, -1, 0, 1, 0) : glm::dmat3(1); }

// A file may hold takes that exclude each other, such as a walk and a run, or one animation for each object.
std::vector<const Channel*> compatible_channels(std::span<const Animation> animations) {
  std::vector<const Channel*> channels;
  const auto target_of = [](const Channel& channel) {
    return std::tuple(channel.node, channel.property, channel.element, channel.parameter, channel.picture_key);
  };
  std::set<std::invoke_result_t<decltype(target_of), Channel>> taken;
  const auto is_taken = [&](const Channel& channel) { return taken.contains(target_of(channel)); };
  for (const bool preferred : {true, false}) {
    for (const Animation& animation : animations) {
      if (animation.is_preferred != preferred || std::ranges::any_of(animation.channels, is_taken)) continue;
      for (const Channel& channel : animation.channels) {
        taken.insert(target_of(channel));
        channels.push_back(&channel);
      }
    }
  }
  return channels;
}

std::vector<const Channel*> channels_of(const Model& model, const std::optional<std::string>& wanted) {
  if (!wanted) return compatible_channels(model.animations);
  std::vector<std::string_view> names(model.animations.size());
  std::ranges::transform(model.animations, names.begin(), &Animation::name);
  return compatible_channels(
      std::span(model.animations).subspan(choose_in_model(model.file, "animation", *wanted, names), 1));
}

class ObjectImporter {
 public:
  ObjectImporter(const Staging& staging, MaterialTable& materials) : staging_(staging), materials_(materials) {}

  ImportedObjects import() && {
    const CheckedRenderJob& job = staging_.job;
    if (job.scene && is_exported_scene(*job.scene)) {
      add_exported(*job.scene);
    } else if (job.scene && is_vdb_file(*job.scene)) {
      JobObject object = plain_volume(*job.scene);
      object.up = job.up;
      add_volume(object, "");
    } else if (job.scene) {
      add_model(*job.scene, job, glm::dmat4(1), std::nullopt, "");
    }
    if (job.scene) imported_.objects.back().name = std::filesystem::path(*job.scene).stem();
    for (size_t i = 0; i < job.objects.size(); ++i) {
      add_object(job.objects[i], place_of("objects", i));
      name_last_object(job.objects[i]);
      tag_last_object(job.objects[i].tags, place_of(place_of("objects", i), "tags"));
      if (job.objects[i].fur) add_fur(*job.objects[i].fur, place_of(place_of("objects", i), "fur"));
    }
    expect_few_enough_instances();
    materials_.expect_all_used();
    materials_.expect_pictures_present();
    fit_tangents();
    return std::move(imported_);
  }

 private:
  void add_object(const JobObject& object, const std::string& place) {
    switch (object.shape) {
      case ObjectShape::kSphere:
        add_shape(unit_sphere, glm::dvec3(object.radius), object, place);
        break;
      case ObjectShape::kPlane:
        add_shape(unit_plane, {object.plane_size.x, 1, object.plane_size.y}, object, place);
        break;
      case ObjectShape::kBox:
        add_shape(unit_box, object.box_size, object, place);
        break;
      case ObjectShape::kModel:
        add_model(object.file, object, transform_of(object), object.material, place);
        break;
      case ObjectShape::kVolume:
        add_volume(object, place);
        break;
      case ObjectShape::kStrands:
      case ObjectShape::kPoints:
        add_round(object, place);
        break;
      case ObjectShape::kTerrain:
        import_terrain_object(object, transform_of(object), place, staging_, materials_, imported_);
        break;
      default:
        add_built_in(object, place);
    }
  }

  void add_model(const std::string& file, const ModelChoices& choices, const glm::dmat4& transform,
                 const std::optional<std::string>& material, const std::string& place) {
    if (is_blend_file(file))
      refuse(staging_.context, place_of(place, "model"), R"(a .blend can only be the job's "scene")");
    if (is_vdb_file(file)) refuse(staging_.context, place_of(place, "model"), R"(a .vdb is a "volume", not a "model")");
    std::shared_ptr<Model>& model = models_[{file, choices.variant, choices.subscene}];
    if (!model) {
      model = std::make_shared<Model>(
          import_model({file, choices.variant, choices.subscene, staging_.log, staging_.pictures}));
    }
    place_model(model, choices, transform, material, place);
  }

  void place_model(const std::shared_ptr<Model>& model, const ModelChoices& choices, const glm::dmat4& transform,
                   const std::optional<std::string>& material, const std::string& place) {
    SceneObject scene_object{.model = model,
                             .transform = transform * upright(choices.up),
                             .channels = channels_of(*model, choices.animation)};
    scene_object.materials = materials_.add_for_model(scene_object, material, place);
    imported_.objects.push_back(std::move(scene_object));
  }

  void add_round(const JobObject& object, const std::string& place) {
    std::optional<Model> source;
    if (object.source) source = import_model({*object.source, {}, {}, staging_.log, staging_.pictures});
    try {
      const auto make = object.shape == ObjectShape::kStrands ? strands_model : points_model;
      source = make(object, std::move(source));
    } catch (const InputError& error) {
      refuse(staging_.context, place, error.what());
    }
    place_model(std::make_shared<Model>(std::move(*source)), object, transform_of(object), object.material, place);
  }

  // On the last object.
  void add_fur(const JobFur& fur, const std::string& place) {
    std::vector<SceneObject>& objects = imported_.objects;
    if (objects.back().terrain_extent)
      refuse(staging_.context, place, "a terrain cannot have it, but can scatter grass");
    try {
      objects.push_back(grow_fur(fur, objects.back()));
    } catch (const InputError& error) {
      refuse(staging_.context, place, error.what());
    }
    if (!fur.material) return;
    std::ranges::fill(objects.back().materials, materials_.add_for_shape(hair_material(false), fur.material, place));
    objects.back().material_name = fur.material;
  }

  void add_exported(const std::string& file) {
    const CheckedRenderJob& job = staging_.job;
    if (job.variant || job.animation || job.up != UpAxis::kY)
      refuse(staging_.context, "", R"("up", "variant" and "animation" do not apply to a .blend)");
    const ExportedScene* before = staging_.sequence != nullptr ? staging_.sequence->last_scene.get() : nullptr;
    imported_.exported = std::make_shared<const ExportedScene>(
        read_exported_scene(file, staging_.context, staging_.log, staging_.blobs, before));
    imported_.object_attributes = imported_.exported->object_attributes;
    numbered_objects_ = static_cast<int32_t>(imported_.exported->instance_prototypes.size());
    SceneObject scene_object{
        .model = std::make_shared<Model>(Model{.file = "scene", .materials = imported_.exported->materials}),
        .exported = imported_.exported};
    scene_object.materials = materials_.add_for_model(scene_object, std::nullopt, "");
    imported_.objects.push_back(std::move(scene_object));
  }

  // Those that would have one name are numbered, as in Blender.
  void name_last_object(const JobObject& object) {
    SceneObject& named = imported_.objects.back();
    named.name = object.name.value_or(object.file.empty() ? std::string(shape_name(object.shape))
                                                          : std::filesystem::path(object.file).stem().string());
    const int repeats = object.name ? 0 : uses_of_names_[named.name]++;
    if (repeats > 0) named.name += fmt::format(".{:03}", repeats);
    named.has_chosen_name = object.name || repeats > 0;
    named.material_name = object.material;
    named.light_group = object.light_group.value_or("");
  }

  void tag_last_object(const std::vector<std::string>& tags, const std::string& place) {
    if (tags.empty()) return;
    SceneObject& tagged = imported_.objects.back();
    if (tagged.terrain_extent) refuse(staging_.context, place, "a terrain cannot have tags");
    tagged.object = numbered_objects_++;
    std::vector<Attribute>& attributes = imported_.object_attributes;
    for (const std::string& tag : tags) {
      if (std::ranges::count(attributes, tag, &Attribute::name) == 0) attributes.push_back({tag});
    }
    for (Attribute& attribute : attributes) {
      attribute.values.resize(numbered_objects_, glm::vec4(0));
      if (std::ranges::count(tags, attribute.name) > 0) attribute.values.back() = glm::vec4(1);
    }
  }

  void add_shape(MeshPart (*make)(), const glm::dvec3& size, const JobObject& object, const std::string& place) {
    std::shared_ptr<Model>& model = shapes_[{object.shape, 0}];
    if (!model) model = std::make_shared<Model>(rigid_model({make()}, {}));
    const Value grey = Value::object({{"type", "pbr"}, {"color", 0.6}});
    imported_.objects.push_back({.model = model,
                                 .transform = glm::scale(transform_of(object), size),
                                 .materials = {materials_.add_for_shape(grey, object.material, place)},
                                 .is_scenery = make == unit_plane});
  }

  void add_built_in(const JobObject& object, const std::string& place) {
    std::shared_ptr<Model>& model = shapes_[{object.shape, object.shape_variant}];
    const std::string_view name = shape_name(object.shape);
    if (!model) model = std::make_shared<Model>(built_in_model(name, object.shape_variant));
    imported_.objects.push_back(
        {.model = model,
         .transform = transform_of(object),
         .materials = {materials_.add_for_shape(model->materials[0].settings, object.material, place)}});
  }

  void add_volume(const JobObject& object, const std::string& place) {
    std::optional<Value> chosen;
    if (object.material) {
      chosen = materials_.materials()[materials_.add_for_shape("graph", object.material, place)];
      if (!chosen->has("volume"))
        refuse(staging_.context, place_of(place, "material"), R"(expected a "graph" material with a "volume")");
    }
    const auto request = VolumeFiles::Request::of(object, chosen);
    std::shared_ptr<const VolumeFiles>& files = volume_files_[request];
    if (!files) files = std::make_shared<const VolumeFiles>(request, staging_);
    const auto stand_in = std::make_shared<Model>(rigid_model({box_around(files->bounds())}, {}));
    stand_in->file = object.file;
    imported_.volumes[stand_in->parts.data()] = files;
    imported_.objects.push_back({.model = stand_in,
                                 .transform = transform_of(object) * upright(object.up),
                                 .materials = {materials_.add(chosen ? *chosen : files->material_for(object))}});
  }

  void expect_few_enough_instances() const {
    size_t instances = 0;
    for (const SceneObject& scene_object : imported_.objects) {
      for (const Node& node : scene_object.model->nodes) instances += node.instances();
      if (instances <= kMaxInstances) continue;
      refuse(staging_.context, "objects", fmt::format("a scene may have at most {} instances", kMaxInstances));
    }
  }

  // A part keeps or gains tangents only if one of the materials that it ends up with needs them.
  void fit_tangents() {
    std::vector<std::optional<int>> uv_sets(materials_.materials().size());
    for (uint32_t i = 0; i < uv_sets.size(); ++i) uv_sets[i] = materials_.tangent_uv_set(i);
    std::map<MeshPart*, std::optional<int>> needs;
    for (const SceneObject& scene_object : imported_.objects) {
      for (const Node& node : scene_object.model->nodes) {
        for (const PartUse use : node.parts) {
          std::optional<int>& need = needs[&scene_object.model->parts[use.part]];
          if (!need) need = uv_sets[scene_object.materials[use.material]];
        }
      }
    }
    tbb::parallel_for_each(needs, [](const auto& entry) {
      const auto& [part, uv_set] = entry;
      if (uv_set && part->mesh.tangents.empty()) add_tangents(*part, *uv_set);
      if (!uv_set) drop_tangents(*part);
    });
  }

  const Staging& staging_;
  MaterialTable& materials_;
  // By file, variant and subscene.
  std::map<std::tuple<std::string, std::optional<std::string>, std::optional<std::string>>, std::shared_ptr<Model>>
      models_;
  // By shape and variant.
  std::map<std::pair<ObjectShape, int>, std::shared_ptr<Model>> shapes_;
  std::map<VolumeFiles::Request, std::shared_ptr<const VolumeFiles>> volume_files_;
  ImportedObjects imported_;
  int32_t numbered_objects_ = 0;
  std::map<std::string, int> uses_of_names_;
};

}  // namespace

ImportedObjects import_objects(const Staging& staging, MaterialTable& materials) {
  return ObjectImporter(staging, materials).import();
}

}  // namespace kiln
