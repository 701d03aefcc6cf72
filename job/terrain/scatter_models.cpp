#include "job/terrain/scatter_models.h"

#include <tbb/parallel_for.h>

#include <glm/gtc/matrix_inverse.hpp>

#include "import/built_in/built_in_model.h"
#include "import/model/import_model.h"
#include "import/picture_uses.h"
#include "job/staging/scene_objects.h"
#include "scene/scene_blob.h"
#include "scene/stored.h"
#include "shaders/terrain/support/scatter.h"

namespace kiln {
namespace {

constexpr size_t kMostTriangles = 20'000'000;

void append_placed(const PlacedPart& placed, Mesh& joined) {
  const Mesh& mesh = placed.part->mesh;
  const auto first = static_cast<uint32_t>(joined.positions.size());
  const glm::dmat3 axes(placed.transform);
  const glm::dmat3 for_normals = glm::inverseTranspose(axes);
  const bool mirrors = glm::determinant(axes) < 0;
  for (const glm::vec3& position : mesh.positions) joined.positions.emplace_back(placed.to_world(position));
  for (const glm::vec3& normal : mesh.normals)
    joined.normals.emplace_back(glm::normalize(for_normals * glm::dvec3(normal)));
  for (const glm::uvec3& corners : mesh.triangles)
    joined.triangles.push_back(first + (mirrors ? glm::uvec3(corners.x, corners.z, corners.y) : corners));
  std::ranges::copy(mesh.uvs, std::back_inserter(joined.uvs));
  std::ranges::copy(mesh.second_uvs, std::back_inserter(joined.second_uvs));
  std::ranges::copy(mesh.colors, std::back_inserter(joined.colors));
}

class ModelStore {
 public:
  ModelStore(BlobSink& blobs, const TerrainImportOptions& options) : blobs_(blobs), options_(options) {}

  const ModelVariants& built_in(const std::string& name) {
    const auto [entry, is_new] = built_in_.try_emplace(name, kBuiltInVariants);
    if (!is_new) return entry->second;
    std::array<Model, kBuiltInVariants> models;
    const ModelDetail detail = options_.with_models ? ModelDetail::kRender : ModelDetail::kGame;
    tbb::parallel_for(0, kBuiltInVariants,
                      [&](int variant) { models.at(variant) = built_in_model(name, variant, detail); });
    for (size_t variant = 0; const Model& model : models)
      entry->second[variant++] = {{store(model.parts[0].mesh), model.materials[0].settings}};
    return entry->second;
  }

  // Its parts are posed, and joined where they have one material and the same attributes.
  ModelVariants from_file(const std::filesystem::path& file) {
    ImportLog log;
    Pictures pictures(log);
    SceneObject object{.model = std::make_shared<Model>(import_model({file, {}, {}, log, pictures}))};
    for (uint32_t index = 0; index < object.model->materials.size(); ++index) object.materials.push_back(index);
    std::map<std::tuple<uint32_t, bool, bool, bool, bool>, Mesh> joined;
    size_t triangles = 0;
    const Snapshot posed = snapshot_of({&object, 1}, 0);
    for (const PlacedPart& placed : posed.parts) triangles += placed.part->mesh.triangles.size();
    if (triangles == 0 || triangles > kMostTriangles)
      throw InputError("{}: a scattered model must have 1 to {} triangles", shown(file), kMostTriangles);
    for (const PlacedPart& placed : posed.parts) {
      const Mesh& mesh = placed.part->mesh;
      if (mesh.triangles.empty() || glm::determinant(glm::dmat3(placed.transform)) == 0) continue;
      append_placed(placed, joined[{placed.material, mesh.normals.empty(), mesh.uvs.empty(), mesh.second_uvs.empty(),
                                    mesh.colors.empty()}]);
    }

    std::vector<Value> materials;
    std::set<Pictures::Ticket> tickets;
    for (const auto& [key, mesh] : joined) {
      const ModelMaterial& material = object.model->materials[std::get<0>(key)];
      if (!material.missing_library.empty())
        throw InputError("{}: its materials are in {}, which is missing", shown(file), material.missing_library);
      materials.push_back(map_pictures(material.settings, [&](const Value& texture, const PictureUse&) {
        if (texture["file"].is_text()) tickets.insert(texture["file"].text());
        return texture;
      }));
    }
    pictures.expect_present(tickets);
    materials = pictures.store(materials, blobs_, stored_);
    std::vector<ModelPart> parts;
    parts.reserve(joined.size());
    for (const auto& [key, mesh] : joined) parts.push_back({store(mesh), materials[parts.size()]});
    for (const std::filesystem::path& read : log.files()) options_.note_file(read);
    for (const std::string& warning : log.warnings()) options_.warn(warning);
    return {parts};
  }

  std::vector<Hash> stored() const { return {stored_.begin(), stored_.end()}; }

 private:
  Hash store(const Mesh& mesh) { return *stored_.insert(blobs_.put(encode_mesh(mesh))).first; }

  BlobSink& blobs_;
  const TerrainImportOptions& options_;
  std::map<std::string, ModelVariants> built_in_;
  std::set<Hash> stored_;
};

}  // namespace

Value with_scatter_models(const TerrainBake& bake, const std::filesystem::path& folder, const CheckContext& context,
                          BlobSink& blobs, const TerrainImportOptions& options) {
  ModelStore store(blobs, options);
  Value models = Value::object();
  for (const int index : bake.graph.order()) {
    const NodePort port{index};
    if (bake.graph[port].signal != Signal::kPoints) continue;
    const auto holds_model = [&](const Product& product) {
      return options.with_exported_models && product.format == TerrainFormat::kGlb && product.sources[0] == port;
    };
    if (!options.with_models && std::ranges::none_of(bake.products, holds_model)) continue;
    const GraphNode& node = bake.graph[port];
    if (!node.parameters.has("file")) {
      models = models.with(node.name, to_stored(store.built_in(node.parameters["model"].text())));
      continue;
    }
    try {
      const std::string written = node.parameters["file"].text();
      const std::optional<std::filesystem::path> file = find_file(folder, written);
      if (!file) throw InputError("{}: there is no such file", shown(folder / written));
      models = models.with(node.name, to_stored(store.from_file(*file)));
    } catch (const InputError& error) {
      refuse(context, place_of(place_of("nodes", node.name), "file"), error.what());
    }
  }
  if (store.stored().empty()) return bake.settings;
  return bake.settings.with("models", models).with("model_blobs", to_stored(store.stored()));
}

}  // namespace kiln
