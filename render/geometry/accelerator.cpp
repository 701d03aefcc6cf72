#include "render/geometry/accelerator.h"

#include <tbb/parallel_for.h>

#include <map>

#include "core/error.h"

namespace kiln {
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

class Builder {
 public:
  Builder(const Geometry& geometry, RTCDevice device, RTCFilterFunctionN filter)
      : geometry_(geometry), device_(device), filter_(filter) {}

  embree::Owned<RTCScene> build() {
    embree::Owned<RTCScene> scene = new_scene();
    for (unsigned index = 0; index < geometry_.parts.size(); ++index) {
      if (geometry_.ranges[index].triangle_count == 0) continue;
      const bool instanced = (geometry_.parts[index].flags & Part::kInstanced) != 0;
      rtcAttachGeometryByID(scene.get(), (instanced ? instance(index) : triangles(index)).get(), index);
    }
    rtcCommitScene(scene.get());
    check(device_);
    return scene;
  }

 private:
  uint32_t filter_flags(unsigned part) const { return geometry_.parts[part].flags & Part::kFilteredInShadow; }

  embree::Owned<RTCScene> new_scene() const {
    embree::Owned<RTCScene> scene(rtcNewScene(device_));
    check(device_);
    // Otherwise about one ray in 100,000 slips between two triangles.
    RTCSceneFlags flags = RTC_SCENE_FLAG_ROBUST;
    const auto has = [&](Part::Flag flag) { return (geometry_.any_flags & flag) != 0; };
    if (has(Part::kSingleSided) || (has(Part::kGlass) && has(Part::kTinted))) flags = flags | embree::kQueryFilterFlag;
    if (geometry_.triangles.size() > kCompactFromTriangles) flags = flags | RTC_SCENE_FLAG_COMPACT;
    rtcSetSceneFlags(scene.get(), flags);
    if (geometry_.triangles.size() + geometry_.parts.size() < kSplitUpToTriangles) {
      rtcSetSceneBuildQuality(scene.get(), RTC_BUILD_QUALITY_HIGH);
    }
    return scene;
  }

  embree::Owned<RTCGeometry> triangles(unsigned part) const {
    const MeshRange& range = geometry_.ranges[part];
    embree::Owned<RTCGeometry> mesh(rtcNewGeometry(device_, RTC_GEOMETRY_TYPE_TRIANGLE));
    rtcSetSharedGeometryBuffer(mesh.get(), RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, geometry_.vertices.data(), 0,
                               sizeof(Vertex), range.first_vertex + range.vertex_count);
    rtcSetSharedGeometryBuffer(mesh.get(), RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                               &geometry_.triangles[range.first_triangle], 0, sizeof(Triangle), range.triangle_count);
    if ((filter_flags(part) & Part::kFiltered) != 0) rtcSetGeometryIntersectFilterFunction(mesh.get(), filter_);
    if (filter_flags(part) != 0) rtcSetGeometryOccludedFilterFunction(mesh.get(), filter_);
    rtcCommitGeometry(mesh.get());
    return mesh;
  }

  embree::Owned<RTCGeometry> instance(unsigned part) {
    embree::Owned<RTCScene>& prototype = prototypes_[{geometry_.ranges[part].first_triangle, filter_flags(part)}];
    if (!prototype) {
      prototype = new_scene();
      rtcAttachGeometry(prototype.get(), triangles(part).get());
      rtcCommitScene(prototype.get());
    }
    embree::Owned<RTCGeometry> placed(rtcNewGeometry(device_, RTC_GEOMETRY_TYPE_INSTANCE));
    rtcSetGeometryInstancedScene(placed.get(), prototype.get());
    rtcSetGeometryTransform(placed.get(), 0, RTC_FORMAT_FLOAT3X4_ROW_MAJOR, &geometry_.parts[part].row_x);
    rtcCommitGeometry(placed.get());
    return placed;
  }

  const Geometry& geometry_;
  RTCDevice device_;
  RTCFilterFunctionN filter_;
  std::map<std::pair<uint32_t, uint32_t>, embree::Owned<RTCScene>> prototypes_;
};

}  // namespace

struct Accelerator::BuildContext {
  tbb::task_group_context tasks{tbb::task_group_context::isolated};
};

Accelerator::Accelerator(const Geometry& geometry, Isa isa, RTCFilterFunctionN filter)
    : context_(std::make_unique<BuildContext>()), device_(rtcNewDevice(device_settings(isa))) {
  check(device_.get());
  tbb::parallel_for(0, 1, [&](int) { scene_ = Builder(geometry, device_.get(), filter).build(); }, context_->tasks);
}

Accelerator::~Accelerator() = default;

}  // namespace kiln
