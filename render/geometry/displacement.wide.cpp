#include "render/geometry/displacement.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <glm/geometric.hpp>
#include <map>

#include "core/error.h"
#include "render/geometry/dicing.h"
#include "render/integrator/camera_rays.h"
#include "shaders/graph/compiler.h"
#include "shaders/graph/undisplaced.h"

namespace kiln::KILN_ISA {
namespace {

// Squares of distances must fit in floats.
constexpr float kFarthestMove = 1e15F;
// Each instance that cannot share its displacement is a copy.
constexpr size_t kMostCopiedTriangles = 100'000'000;

Transform graph_transform(const glm::mat4x3& transform) {
  return {to_z_up(transform[0]), to_z_up(transform[1]), to_z_up(transform[2]), to_z_up(transform[3])};
}

// One number of each lane's vertex.
template <class Vector>
KILN_INLINE Float component(const std::vector<Vector>& values, Int vertex, int nth) {
  return gather(&values[0][nth], vertex * Vector::length());
}

template <class Vector>
KILN_INLINE Vec3 vector_at(const std::vector<Vector>& values, Int vertex) {
  return {component(values, vertex, 0), component(values, vertex, 1), component(values, vertex, 2)};
}

// Answers a graph's questions about a run of a mesh's vertices.
class VertexQueries final : public PointQueries {
 public:
  VertexQueries(const Scene& scene, const Instance& instance, const Mesh& mesh, Int vertex)
      : scene_(scene), instance_(instance), mesh_(mesh), vertex_(vertex) {}

  AttributeSample attribute(int32_t id, const Vec2& /*weights*/) const override {
    const Mask every = Mask::every(true);
    if (id == attribute_id(kUvAttribute)) {
      if (mesh_.uvs.empty()) return {{0.0F, 1.0F, 0.0F}, 1.0F, every};
      return {{component(mesh_.uvs, vertex_, 0), 1.0F - component(mesh_.uvs, vertex_, 1), 0.0F}, 1.0F, every};
    }
    if (id == attribute_id(kColorAttribute))
      return mesh_.colors.empty() ? AttributeSample{Vec3(1.0F), 1.0F, every} : sample(mesh_.colors, vertex_);
    return find(mesh_.attributes, id, vertex_);
  }
  AttributeSample object_attribute(int32_t id) const override {
    return instance_.object >= 0 ? find(scene_.object_attributes, id, instance_.object) : AttributeSample();
  }
  Transform object_to_world() const override { return graph_transform(instance_.transform); }
  Transform camera_to_world() const override { return graph_transform(scene_.dicing->camera.transform); }
  Vec2 to_window(const Vec3& position) const override {
    return window_point(scene_.dicing->camera, scene_.dicing->frame, to_y_up(position));
  }

 private:
  static AttributeSample sample(const std::vector<glm::vec4>& values, Int index) {
    return {vector_at(values, index), component(values, index, 3), Mask::every(true)};
  }
  static AttributeSample find(std::span<const Attribute> attributes, int32_t id, Int index) {
    const auto found = std::ranges::find(attributes, id, [](const Attribute& one) { return attribute_id(one.name); });
    return found != attributes.end() ? sample(found->values, index) : AttributeSample();
  }

  const Scene& scene_;
  const Instance& instance_;
  const Mesh& mesh_;
  Int vertex_;
};

// The parts of an object, which are instances in a row.
struct DisplacedObject {
  std::vector<size_t> instances;
  // The same, for each object that shares its meshes.
  std::vector<std::vector<size_t>> copies;
  DicingTarget target;
  std::vector<ObjectPart> parts;
  double estimate = 0;
};

void keep_positions(Mesh& mesh, std::string_view name) {
  if (std::ranges::count(mesh.attributes, name, &Attribute::name) > 0) return;
  std::vector<glm::vec4>& values = mesh.attributes.emplace_back(Attribute{std::string(name)}).values;
  values.reserve(mesh.positions.size());
  for (const glm::vec3& position : mesh.positions) values.emplace_back(position, 1);
}

class Displacer {
 public:
  Displacer(const Scene& scene, const FindBitmap& find_bitmap, std::vector<Mesh>& meshes,
            std::vector<Instance>& instances)
      : scene_(scene), meshes_(meshes), instances_(instances), programs_(scene.materials.size()) {
    for (size_t i = 0; i < programs_.size(); ++i) {
      if (!displaces(scene.materials[i])) continue;
      GraphCompiler compiler(scene.materials[i], find_bitmap);
      programs_[i] = compiler.program(compiler.root().vector("displacement"));
    }
  }

  void run() {
    for (size_t first = 0, end = 0; first < instances_.size(); first = end) {
      while (end < instances_.size() && is_one_object(instances_[first], instances_[end])) ++end;
      add_object(first, end);
    }
    tbb::parallel_for(size_t{0}, objects_.size(), [&](size_t i) { load(objects_[i]); });
    double total = 0;
    for (const DisplacedObject& object : objects_) total += object.estimate + 1;
    const double share = scene_.dicing->max_triangles / total;
    tbb::parallel_for(size_t{0}, objects_.size(), [&](size_t i) {
      DisplacedObject& object = objects_[i];
      // A little is kept in hand, since the estimate is rough and a second try is slow.
      object.target.coarsen(static_cast<float>(std::max(std::sqrt(1.2 / share), 1.0)));
      if (is_diced(object)) dice(object.parts, object.target, static_cast<size_t>(share * (object.estimate + 1)));
      if (std::ranges::any_of(object.parts, &ObjectPart::is_displaced)) move_vertices(object);
    });
    replace_meshes();
  }

 private:
  static bool is_one_object(const Instance& a, const Instance& b) {
    return a.object == b.object && a.subdivision == b.subdivision && a.transform == b.transform;
  }
  static bool is_diced(const DisplacedObject& object) { return object.target.subdivision().edge_length > 0; }

  void add_object(size_t first, size_t end) {
    const Instance& instance = instances_[first];
    const Subdivision subdivision =
        instance.subdivision >= 0 ? scene_.subdivisions[instance.subdivision] : Subdivision();
    const auto is_round = [&](const Instance& part) { return meshes_[part.mesh].kind != MeshKind::kTriangles; };
    const auto is_displaced = [&](const Instance& part) { return programs_[part.material] && !is_round(part); };
    if (!subdivision.smooth && std::ranges::none_of(std::span(instances_).subspan(first, end - first), is_displaced))
      return;
    std::vector<size_t> parts;
    std::vector<uint32_t> key{static_cast<uint32_t>(instance.subdivision)};
    for (size_t i = first; i < end; ++i) {
      if (is_round(instances_[i])) continue;
      parts.push_back(i);
      key.insert(key.end(), {instances_[i].mesh, instances_[i].material});
    }
    const DicingTarget target(*scene_.dicing, subdivision, instance.transform);
    if (instance.subdivision >= 0) {
      if (const auto [known, is_new] = shared_.try_emplace(key, objects_.size()); !is_new) {
        DisplacedObject& object = objects_[known->second];
        object.copies.push_back(std::move(parts));
        // The copy that looks largest decides how fine they all are.
        const auto size = [](const DicingTarget& one) { return one.measure(glm::vec3(-0.01F), glm::vec3(0.01F)); };
        if (size(target) > size(object.target)) object.target = target;
        return;
      }
    }
    for (const size_t i : parts) copied_triangles_ += meshes_[instances_[i].mesh].triangles.size();
    if (copied_triangles_ > kMostCopiedTriangles)
      throw InputError("the displaced objects have over {} triangles before they are diced", kMostCopiedTriangles);
    objects_.push_back({.instances = std::move(parts), .target = target});
  }

  void load(DisplacedObject& object) const {
    for (const size_t i : object.instances)
      object.parts.push_back({meshes_[instances_[i].mesh], programs_[instances_[i].material].has_value()});
    if (!object.target.subdivision().smooth) drop_untouched_parts(object);
    if (is_diced(object)) object.estimate = estimate_dicing(object.parts, object.target);
  }

  // A part that shares no point with a displaced one needs no work.
  static void drop_untouched_parts(DisplacedObject& object) {
    std::vector<ObjectPart>& parts = object.parts;
    if (std::ranges::all_of(parts, &ObjectPart::is_displaced)) return;
    const WeldedPoints points(parts);
    const auto moves = [&](uint32_t point) { return parts[points.part_of(point)].is_displaced; };
    std::vector<size_t> dropped;
    for (size_t part = parts.size(); part-- > 0;) {
      if (std::ranges::none_of(points.of(part), moves)) dropped.push_back(part);
    }
    for (const size_t part : dropped) {
      const auto drop = [&](auto& all) { all.erase(all.begin() + part); };
      drop(parts);
      drop(object.instances);
      std::ranges::for_each(object.copies, drop);
    }
  }

  // A graph that gives its own normal already shows the slopes, as the method Displacement and Bump does in Blender.
  bool keeps_normals(const Instance& instance) const { return scene_.materials[instance.material].has("normal"); }

  // Sets the offsets of the points that are numbered by this part's vertices.
  void evaluate(const Instance& instance, const Mesh& mesh, uint32_t first_vertex, std::span<const uint32_t> points,
                const std::vector<glm::vec3>& normals, std::vector<glm::vec3>& offsets) const {
    const Transform to_world = graph_transform(instance.transform);
    const Transform to_object = to_world.inverse();
    const auto count = static_cast<int>(points.size());
    const auto start = static_cast<int32_t>(first_vertex);
    tbb::parallel_for(0, count, kLanes, [&](int first) {
      const Int vertex = min(Int::lane_index() + first, count - 1);
      const Mask lanes = Mask::first(count - first) & (as<Int>(gather(points.data(), vertex)) == vertex + start);
      if (!any(lanes)) return;
      const VertexQueries queries(scene_, instance, mesh, vertex);
      const Vec3 normal = normalize(to_object.transposed(vector_at(normals, vertex + start)));
      const ShadingPoint point{.lanes = lanes,
                               .position = to_world.point(vector_at(mesh.positions, vertex)),
                               .normal = normal,
                               .face_normal = normal,
                               .view = normal,
                               .queries = &queries};
      const Vec3 given = to_object.direction(programs_[instance.material]->run(point)[0]);
      const Vec3 offset = select(average(abs(given)) < kFarthestMove, given, Vec3(0.0F));
      const std::array axes{offset.x.lanes(), offset.y.lanes(), offset.z.lanes()};
      for_each_lane(Int::lane_index(), lanes, [&](int lane) {
        offsets[first_vertex + first + lane] = {axes[0][lane], axes[1][lane], axes[2][lane]};
      });
    });
  }

  void move_vertices(DisplacedObject& object) const {
    using Mean = WeldedPoints::Mean;
    std::vector<ObjectPart>& parts = object.parts;
    const WeldedPoints points(parts);
    const std::vector<glm::vec3> directions = points.mean_normals(parts, Mean::kOfShadingByAngle);
    std::vector<glm::vec3> offsets(points.size());
    std::vector<bool> tilts(parts.size());
    for (size_t i = 0; i < parts.size(); ++i) {
      const Instance& instance = instances_[object.instances[i]];
      if (!parts[i].is_displaced) continue;
      tilts[i] = !keeps_normals(instance);
      if (keeps_normals(instance)) keep_positions(parts[i].mesh, kUndisplacedAttribute);
      // Blender's meshes bring their own, if they need them.
      if (instance.subdivision < 0) keep_positions(parts[i].mesh, kGeneratedAttribute);
      evaluate(instance, parts[i].mesh, points.first_vertex(i), points.of(i), directions, offsets);
    }
    const auto is_smooth = [](const ObjectPart& part) { return !part.mesh.normals.empty(); };
    const bool needs_normals = std::ranges::count(tilts, true) > 0 && std::ranges::any_of(parts, is_smooth);
    const auto before = needs_normals ? points.mean_normals(parts, Mean::kOfFaces) : std::vector<glm::vec3>();
    for (size_t i = 0; i < parts.size(); ++i) {
      std::vector<glm::vec3>& positions = parts[i].mesh.positions;
      tbb::parallel_for(size_t{0}, positions.size(), [&](size_t v) { positions[v] += offsets[points.of(i)[v]]; });
    }
    if (!needs_normals) return;

    // As in Cycles, a vertex takes the mean of its faces' normals. One on a sharp edge turns as that mean has turned,
    // and so does every vertex of a model, whose facets must not start to show.
    const std::vector<glm::vec3> after = points.mean_normals(parts, Mean::kOfFaces);
    const bool is_model = instances_[object.instances[0]].subdivision < 0;
    for (size_t i = 0; i < parts.size(); ++i) {
      std::vector<glm::vec3>& normals = parts[i].mesh.normals;
      tbb::parallel_for(size_t{0}, normals.size(), [&](size_t v) {
        const uint32_t point = points.of(i)[v];
        if (!tilts[i] && !tilts[points.part_of(point)]) return;
        const glm::vec3 own = unit_or_zero(normals[v]);
        const bool turns = is_model || glm::dot(own, unit_or_zero(directions[point])) < 0.9999F;
        normals[v] = unit_or_zero(after[point]) + (turns ? own - unit_or_zero(before[point]) : glm::vec3(0));
      });
    }
  }

  void replace_meshes() {
    for (DisplacedObject& object : objects_) {
      for (size_t i = 0; i < object.parts.size(); ++i) {
        instances_[object.instances[i]].mesh = meshes_.size();
        for (const std::vector<size_t>& copy : object.copies) instances_[copy[i]].mesh = meshes_.size();
        meshes_.push_back(std::move(object.parts[i].mesh));
      }
    }
    std::vector<bool> used(meshes_.size());
    for (const Instance& instance : instances_) used[instance.mesh] = true;
    for (size_t i = 0; i < meshes_.size(); ++i) {
      if (!used[i]) meshes_[i] = {};
    }
  }

  const Scene& scene_;
  std::vector<Mesh>& meshes_;
  std::vector<Instance>& instances_;
  std::vector<std::optional<Program>> programs_;  // for each material that displaces
  std::vector<DisplacedObject> objects_;
  std::map<std::vector<uint32_t>, size_t> shared_;  // by subdivision, meshes and materials
  size_t copied_triangles_ = 0;
};

}  // namespace

void displace(const Scene& scene, const FindBitmap& find_bitmap, std::vector<Mesh>& meshes,
              std::vector<Instance>& instances) {
  Displacer(scene, find_bitmap, meshes, instances).run();
}

}  // namespace kiln::KILN_ISA
