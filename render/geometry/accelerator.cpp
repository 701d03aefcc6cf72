#include "render/geometry/accelerator.h"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <map>

#include "core/error.h"
#include "render/geometry/motion_steps.h"
#include "render/geometry/round_meshes.h"

namespace kiln {

struct Tree {
  // Embree's scenes keep pointers to the TBB context that they were built in, and TBB follows them whenever any work
  // in the process is cancelled. So that context must outlive them.
  tbb::task_group_context tasks{tbb::task_group_context::isolated};
  // The device, the tables and the other trees that it refers to.
  std::vector<std::shared_ptr<const void>> needs;
  embree::Owned<RTCScene> scene;
};

namespace {

// Past this, the tree refers to the shared vertices and does not copy them: half the memory, for slower rays.
constexpr size_t kCompactFromTriangles = 4'000'000;
// Splitting triangles makes rays a few percent faster, and the build slower: below this, by under a tenth of a second.
constexpr size_t kSplitUpToTriangles = 200'000;

void check(RTCDevice device) {
  const RTCError error = rtcGetDeviceError(device);
  if (error == RTC_ERROR_OUT_OF_MEMORY) throw Error("the scene's geometry does not fit in memory");
  if (error != RTC_ERROR_NONE) throw Error("Embree failed with error {}", static_cast<int>(error));
}

// Hits differ in their last bits between Embree's instruction sets, so it is held to Kiln's own.
const char* device_settings(Isa isa) {
  if (isa == Isa::sse4) return "max_isa=sse4.2";
  if (isa == Isa::avx2) return "max_isa=avx2";
  return "frequency_level=simd512";
}

// A mesh apart from the tables, with indices of its own. One spare position lets Embree read the last as four floats.
struct BareMesh {
  std::vector<glm::vec3> positions;
  std::vector<glm::uvec3> triangles;
};

template <class Element>
Hash hash_of(const std::vector<Element>& elements) {
  return Hash::of({reinterpret_cast<const char*>(elements.data()), std::span(elements).size_bytes()});
}

class Builder {
 public:
  Builder(const Geometry& geometry, Isa isa, RTCFilterFunctionN filter, SharedTrees& shared,
          std::span<const uint32_t> chosen = {})
      : geometry_(geometry), chosen_(chosen), filter_(filter), shared_(shared), device_(shared.device.get("", [&] {
          auto device = std::make_shared<const embree::Owned<RTCDevice>>(rtcNewDevice(device_settings(isa)));
          check(device->get());
          return device;
        })) {}

  // It is named by the address of the tables, which it keeps, and by what a frame can change.
  std::shared_ptr<const Tree> still_tree() const {
    const Geometry& still = *geometry_.still;
    std::vector<uint32_t> flags(still.parts.size());
    for (unsigned part = 0; part < still.parts.size(); ++part) flags[part] = filter_flags(part);
    const std::string name = fmt::format("{} {} {}", fmt::ptr(&still), filters_queries(), hash_of(flags).hex());
    return shared_.trees.get(name, [&] {
      const std::shared_ptr<Tree> tree = tree_of(still, 0, still.triangles.size());
      tree->needs.push_back(geometry_.still);
      return tree;
    });
  }

  // Over the parts of `tables` from `first` on, which have about this many triangles.
  std::shared_ptr<Tree> tree_of(const Geometry& tables, unsigned first, size_t triangles) const {
    const size_t primitives = triangles + tables.parts.size() - first;
    return build([&](Tree& tree) {
      tree.scene = new_scene(triangles, primitives);
      std::map<std::pair<uint32_t, uint32_t>, RTCScene> prototypes;
      for (unsigned part = first; part < tables.parts.size(); ++part) {
        if (tables.ranges[part].triangle_count == 0 || !holds(part)) continue;
        if ((tables.parts[part].flags & Part::kInstanced) == 0) {
          rtcAttachGeometryByID(tree.scene.get(), in_tables(tables, part).get(), part);
          continue;
        }
        RTCScene& prototype = prototypes[{tables.ranges[part].first_triangle, filter_flags(part)}];
        embree::Owned<RTCScene> own;
        if (prototype == nullptr && (tables.parts[part].flags & Part::kSharesTree) != 0) {
          const std::shared_ptr<const Tree> mesh = mesh_tree(part);
          tree.needs.push_back(mesh);
          prototype = mesh->scene.get();
        } else if (prototype == nullptr) {
          own = new_scene(triangles, primitives);
          prototype = own.get();
          rtcAttachGeometry(prototype, in_tables(tables, part).get());
          rtcCommitScene(prototype);
        }
        rtcAttachGeometryByID(tree.scene.get(), instance(prototype, part).get(), part);
      }
    });
  }

 private:
  bool holds(unsigned part) const {
    if (!chosen_.empty()) return std::ranges::binary_search(chosen_, part);
    return (geometry_.parts[part].flags & Part::kNoSurface) == 0;
  }

  uint32_t filter_flags(unsigned part) const {
    return chosen_.empty() ? geometry_.parts[part].flags & Part::kFilteredInShadow : Part::kFiltered;
  }

  bool filters_queries() const {
    const auto has = [&](Part::Flag flag) { return (geometry_.any_flags & flag) != 0; };
    return has(Part::kSingleSided) || has(Part::kHasClosures) || (has(Part::kGlass) && has(Part::kTinted));
  }

  template <class Fill>
  std::shared_ptr<Tree> build(const Fill& fill) const {
    auto tree = std::make_shared<Tree>();
    tree->needs.push_back(device_);
    tbb::parallel_for(
        0, 1,
        [&](int) {
          fill(*tree);
          rtcCommitScene(tree->scene.get());
          check(device_->get());
        },
        tree->tasks);
    return tree;
  }

  // It is named by its content, which solids and displacement may have changed since it was a blob.
  std::shared_ptr<const Tree> mesh_tree(unsigned part) const {
    const MeshRange& range = geometry_.ranges[part];
    auto mesh = std::make_shared<BareMesh>(
        BareMesh{std::vector<glm::vec3>(range.vertex_count + 1), std::vector<glm::uvec3>(range.triangle_count)});
    for (uint32_t i = 0; i < range.vertex_count; ++i)
      mesh->positions[i] = geometry_.vertices[range.first_vertex + i].position;
    for (uint32_t i = 0; i < range.triangle_count; ++i)
      mesh->triangles[i] = geometry_.triangles[range.first_triangle + i].vertices - range.first_vertex;
    const std::string name = fmt::format("{} {} {} {}", hash_of(mesh->positions).hex(), hash_of(mesh->triangles).hex(),
                                         filter_flags(part), filters_queries());
    return shared_.trees.get(name, [&] {
      return build([&](Tree& tree) {
        tree.needs.push_back(mesh);
        tree.scene = new_scene(range.triangle_count, range.triangle_count);
        const auto triangles =
            new_triangles(std::span(mesh->positions).first(range.vertex_count), std::span(mesh->triangles), part);
        rtcAttachGeometry(tree.scene.get(), triangles.get());
      });
    });
  }

  embree::Owned<RTCScene> new_scene(size_t triangles, size_t primitives) const {
    embree::Owned<RTCScene> scene(rtcNewScene(device_->get()));
    check(device_->get());
    // Otherwise about one ray in 100,000 slips between two triangles.
    RTCSceneFlags flags = RTC_SCENE_FLAG_ROBUST;
    if (filters_queries()) flags = flags | embree::kQueryFilterFlag;
    if (triangles > kCompactFromTriangles) flags = flags | RTC_SCENE_FLAG_COMPACT;
    rtcSetSceneFlags(scene.get(), flags);
    if (primitives < kSplitUpToTriangles) rtcSetSceneBuildQuality(scene.get(), RTC_BUILD_QUALITY_HIGH);
    return scene;
  }

  // If the part deforms, its later steps lie beyond these vertices.
  template <class VertexRecord>
  void share_vertices(RTCGeometry mesh, RTCFormat format, std::span<VertexRecord> vertices, unsigned part) const {
    const PartMotion motion = geometry_.motions.empty() ? PartMotion() : geometry_.motions[part];
    rtcSetGeometryTimeStepCount(mesh, motion.vertex_segments + 1);
    for (int step = 0; step <= motion.vertex_segments; ++step) {
      rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, step, format,
                                 vertices.data() + step * motion.vertex_stride, 0, sizeof(VertexRecord),
                                 vertices.size());
    }
  }

  // Each record starts with its position, or with its three indices.
  template <class VertexRecord, class TriangleRecord>
  embree::Owned<RTCGeometry> new_triangles(std::span<VertexRecord> vertices, std::span<TriangleRecord> triangles,
                                           unsigned part) const {
    embree::Owned<RTCGeometry> mesh(rtcNewGeometry(device_->get(), RTC_GEOMETRY_TYPE_TRIANGLE));
    share_vertices(mesh.get(), RTC_FORMAT_FLOAT3, vertices, part);
    rtcSetSharedGeometryBuffer(mesh.get(), RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, triangles.data(), 0,
                               sizeof(TriangleRecord), triangles.size());
    return committed(std::move(mesh), part);
  }

  embree::Owned<RTCGeometry> committed(embree::Owned<RTCGeometry> mesh, unsigned part) const {
    if ((filter_flags(part) & Part::kFiltered) != 0) rtcSetGeometryIntersectFilterFunction(mesh.get(), filter_);
    if (filter_flags(part) != 0) rtcSetGeometryOccludedFilterFunction(mesh.get(), filter_);
    rtcCommitGeometry(mesh.get());
    return mesh;
  }

  embree::Owned<RTCGeometry> in_tables(const Geometry& tables, unsigned part) const {
    const MeshRange& range = tables.ranges[part];
    if (range.kind != MeshKind::kTriangles) {
      const int steps = geometry_.motions.empty() ? 1 : geometry_.motions[part].vertex_segments + 1;
      return committed(new_round_geometry(device_->get(), tables, range, steps), part);
    }
    return new_triangles(std::span(tables.vertices).first(range.first_vertex + range.vertex_count),
                         std::span(tables.triangles).subspan(range.first_triangle, range.triangle_count), part);
  }

  // The instance keeps its prototype.
  embree::Owned<RTCGeometry> instance(RTCScene prototype, unsigned part) const {
    embree::Owned<RTCGeometry> placed(rtcNewGeometry(device_->get(), RTC_GEOMETRY_TYPE_INSTANCE));
    rtcSetGeometryInstancedScene(placed.get(), prototype);
    const std::vector<glm::mat4x3> steps = transforms_of_steps(geometry_, part);
    rtcSetGeometryTimeStepCount(placed.get(), steps.size());
    for (unsigned step = 0; step < steps.size(); ++step)
      rtcSetGeometryTransform(placed.get(), step, RTC_FORMAT_FLOAT3X4_COLUMN_MAJOR, &steps[step]);
    rtcCommitGeometry(placed.get());
    return placed;
  }

  const Geometry& geometry_;
  std::span<const uint32_t> chosen_;  // in order; if there are none, it takes all parts that have a surface
  RTCFilterFunctionN filter_;
  SharedTrees& shared_;
  std::shared_ptr<const embree::Owned<RTCDevice>> device_;
};

}  // namespace

Accelerator::Accelerator(const Geometry& geometry, Isa isa, RTCFilterFunctionN filter, SharedTrees* shared) {
  SharedTrees own;
  const Builder builder(geometry, isa, filter, shared != nullptr ? *shared : own);
  const size_t still_parts = geometry.still ? geometry.still->parts.size() : 0;
  const size_t still_triangles = geometry.still ? geometry.still->triangles.size() : 0;
  if (geometry.still) trees_.push_back(builder.still_tree());
  if (still_parts < geometry.parts.size())
    trees_.push_back(builder.tree_of(geometry, still_parts, geometry.triangles.size() - still_triangles));
  for (const std::shared_ptr<const Tree>& tree : trees_) scenes_.push_back(tree->scene.get());
}

Accelerator::Accelerator(const Geometry& geometry, std::span<const uint32_t> parts, Isa isa,
                         RTCFilterFunctionN filter) {
  SharedTrees own;
  size_t triangles = 0;
  for (const uint32_t part : parts) triangles += geometry.ranges[part].triangle_count;
  trees_.push_back(Builder(geometry, isa, filter, own, parts).tree_of(geometry, 0, triangles));
  scenes_.push_back(trees_[0]->scene.get());
}

}  // namespace kiln
