#include "render/media/volumes.h"

#include <tbb/parallel_for_each.h>

#include <glm/matrix.hpp>

#include "render/geometry/motion_steps.h"
#include "render/geometry/ray_packets.h"
#include "render/media/sparse_grids.h"
#include "scene/motion.h"

namespace kiln::KILN_ISA {
namespace {

// Each of these is tested against every ray, which for a few is much quicker than a tree.
constexpr size_t kMostSimpleVolumes = 8;
// Of all the majorant grids together, and of one.
constexpr int kMostCellsInAll = 1 << 20;
constexpr int kMostCells = 1 << 17;
constexpr int kFewestCells = 64;
// Metres: where a world's even volume ends, and the least that one which varies reaches past the scene.
constexpr float kFarthest = 1e10F;
constexpr double kLeastWorldMargin = 100;
// A volume that thins with height ends this many scale heights up.
constexpr float kHighest = 30;

// One lane's stretch.
struct LaneSpan {
  int32_t volume;
  float start, end;
  int32_t is_used;
};

template <class Rows>
glm::dmat4 matrix_of(const Rows& rows) {
  return glm::transpose(glm::dmat4(rows.row_x, rows.row_y, rows.row_z, glm::vec4(0, 0, 0, 1)));
}

bool is_invertible(const glm::dmat4& matrix) { return std::abs(glm::determinant(matrix)) > 1e-30; }

// The transform that one of the steps of a part's vertices has been moved by.
glm::dmat4 placing_of_step(const Geometry& geometry, int part, size_t step) {
  const uint32_t flags = geometry.parts[part].flags;
  if ((flags & Part::kInstanced) != 0) return glm::dmat4(1);
  if ((flags & Part::kBlurred) != Part::kBlurred) return matrix_of(geometry.objects[part]);
  const PartMotion& motion = geometry.motions[part];
  const auto [before, share] = StepBlend(motion.row_segments + 1, time_of_step(step, motion.vertex_segments + 1));
  const TransformRows* rows = &geometry.motion_rows[motion.first_rows + before];
  return matrix_of(rows[0]) * (1 - share) + matrix_of(rows[1]) * share;
}

// In a part's own space, for as long as the shutter is open.
Bounds own_bounds(const Geometry& geometry, int part) {
  const std::span<const Vertex> vertices = vertices_of_steps(geometry, part);
  const size_t in_step = geometry.ranges[part].vertex_count;
  Bounds bounds;
  for (size_t step = 0; step < vertices.size() / in_step; ++step) {
    const glm::dmat4 placing = placing_of_step(geometry, part, step);
    if (!is_invertible(placing)) continue;
    const glm::dmat4 to_own = glm::inverse(placing);
    for (const Vertex& vertex : vertices.subspan(step * in_step, in_step))
      bounds.include(to_own * glm::dvec4(vertex.position, 1));
  }
  return bounds;
}

}  // namespace

KILN_RECORD(LaneSpan, volume, start, end, is_used);

struct Volumes::Query : embree::Context {
  const Volumes* volumes;
  std::vector<Crossing>* crossings;
};

std::unique_ptr<const Volumes> Volumes::of(const Scene& scene, const Geometry& geometry, const Materials& materials,
                                           BlobSource& blobs) {
  std::unique_ptr<Volumes> all(new Volumes(geometry));
  for (const WorldVolume& world : scene.environment.volumes) all->add_world(world, materials);
  if (const std::optional<uint32_t> shader = scene.environment.options.material) all->add_world({*shader}, materials);
  if ((geometry.any_flags & Part::kHasVolume) != 0) {
    const std::vector<std::shared_ptr<const VolumeGrids>> grids = load_grids(scene, blobs);
    Shapes shapes;
    all->boundaries_.resize(geometry.parts.size());
    for (int part = 0; part < std::ssize(geometry.parts); ++part) {
      if ((geometry.parts[part].flags & Part::kHasVolume) == 0) continue;
      const int32_t own = part < std::ssize(scene.instances) ? scene.instances[part].grids : -1;
      all->add_part(part, *materials[geometry.parts[part].material]->volume(), own >= 0 ? grids[own] : nullptr, shapes);
    }
  }
  if (all->volumes_.empty()) return nullptr;
  all->finish();
  return all;
}

void Volumes::add_world(const WorldVolume& world, const Materials& materials) {
  const VolumeShader* shader = materials[world.material]->volume();
  if (shader == nullptr) return;
  Volume::Placement placement{.scale_height = world.scale_height, .base_height = world.base_height};
  if (shader->program().reads_position) {
    placement.bounds = bounds_of_parts(geometry_, Part::kNone);
    placement.bounds.include(glm::dvec3(0));
    const double margin = std::max(placement.bounds.radius() / 2, kLeastWorldMargin);
    placement.bounds = {placement.bounds.low - margin, placement.bounds.high + margin};
  }
  simple_.push_back(static_cast<int32_t>(volumes_.size()));
  volumes_.emplace_back(*shader, geometry_, placement);
}

void Volumes::add_part(int part, const VolumeShader& shader, std::shared_ptr<const VolumeGrids> grids, Shapes& shapes) {
  const MeshRange& range = geometry_.ranges[part];
  const glm::dmat4 to_world = matrix_of(geometry_.objects[part]);
  if (range.kind != MeshKind::kTriangles || range.triangle_count == 0 || !is_invertible(to_world)) return;

  const uint32_t flags = geometry_.parts[part].flags;
  const bool is_instanced = (flags & Part::kInstanced) != 0;
  const glm::dmat4 to_own = is_instanced ? glm::dmat4(1) : glm::inverse(to_world);
  const auto [known, is_new] = shapes.try_emplace(range.first_triangle);
  if (is_new) known->second = {own_bounds(geometry_, part), measure_mesh(geometry_, range)};
  auto [bounds, measures] = known->second;
  if (bounds.empty()) return;
  const bool is_open = !measures.is_closed();
  Bounds in_world;
  for (const glm::vec3& corner : bounds.corners()) in_world.include(to_world * glm::dvec4(corner, 1));
  if (glm::length(measures.net_area) > 0.5 * measures.area) {
    // What lies under a sheet, such as a lake's surface, is in it.
    const glm::dvec3 down = -glm::normalize(glm::dmat3(to_own) * measures.net_area) * (2 * bounds.radius());
    bounds = {glm::min(bounds.low, bounds.low + down), glm::max(bounds.high, bounds.high + down)};
  }
  const glm::dvec3 size = bounds.size();
  const double box_volume = size.x * size.y * size.z * (is_instanced ? 1 : std::abs(glm::determinant(to_world)));
  if (!(box_volume > 0)) return;

  const auto index = static_cast<int32_t>(volumes_.size());
  volumes_.emplace_back(shader, geometry_, Volume::Placement{part, to_world, bounds, std::move(grids), is_open});
  boundaries_[part] = {index, !is_open && measures.volume < 0, in_world};
  const bool is_box = !is_open && std::abs(std::abs(measures.volume) / box_volume - 1) < 1e-4;
  if (is_box && (flags & Part::kBlurred) == 0 && simple_.size() < kMostSimpleVolumes) {
    simple_.push_back(index);
  } else {
    mesh_parts_.push_back(part);
    any_open_ |= is_open;
  }
}

void Volumes::finish() {
  for (const Volume& volume : volumes_) parts_.push_back(volume.placement().part);
  if (!mesh_parts_.empty()) meshes_.emplace(geometry_, mesh_parts_, Isa::KILN_ISA, note_crossings);
  const auto varying = static_cast<int>(std::ranges::count_if(volumes_, &Volume::varies));
  const int cells = std::clamp(kMostCellsInAll / std::max(varying, 1), kFewestCells, kMostCells);
  tbb::parallel_for_each(volumes_, [&](Volume& volume) {
    if (volume.varies()) volume.fit_majorants(cells);
  });
}

// It turns every hit down, so that one cast finds them all.
void Volumes::note_crossings(const RTCFilterFunctionNArguments* arguments) {
  const auto& query = *static_cast<const Query*>(arguments->context);
  const Candidates candidates(*arguments);
  const auto lanes = candidates.ids().lanes();
  const auto parts = candidates.hit().part.lanes();
  const auto distances = candidates.distance().lanes();
  const auto facings = dot(candidates.normal(), candidates.direction()).lanes();
  for_each_lane(Int::lane_index(), candidates.lanes(), [&](int i) {
    const Boundary& boundary = query.volumes->boundaries_[parts[i]];
    query.crossings->push_back({lanes[i], boundary.volume, distances[i], (facings[i] < 0) != boundary.is_inside_out});
    arguments->valid[i] = 0;
  });
}

void Volumes::cross_meshes(const Ray& ray, Mask lanes, std::vector<Crossing>& crossings) const {
  RayPacket rays(ray, 0.0F, kInfinity, lanes, geometry_.farthest_origin);
  Query query{{}, this, &crossings};
  embree::cast(Packet::kOccluded, rays.valid.data(), meshes_->scenes()[0], &rays.packet.ray, query, {});
}

namespace {

// How a ray can be in a mesh when it starts.
struct Start {
  bool by_faces_ahead, by_faces_behind;
};

// Adds the stretches of one ray in one volume, from all the faces of it that lie on the ray's line. As in Cycles, a ray
// is in it from any front face to the next back face.
template <class Add>
void add_spans(std::span<const Volumes::Crossing> faces, Start inside, bool ends_inside, const Add& add) {
  const auto ahead = std::ranges::find_if(faces, [](const Volumes::Crossing& face) { return face.distance >= 0; });
  const auto entered = [](auto first, auto last) {
    int sum = 0;
    for (; first != last; ++first) sum += first->enters ? 1 : -1;
    return sum;
  };
  // An open mesh may have been entered and have no face ahead to leave by.
  bool is_inside = (inside.by_faces_ahead && entered(ahead, faces.end()) < 0) ||
                   (inside.by_faces_behind && entered(faces.begin(), ahead) > 0);
  float start = 0;
  for (const Volumes::Crossing& face : std::span(ahead, faces.end())) {
    if (is_inside && !face.enters) add(start, face.distance);
    if (!is_inside) start = face.distance;
    is_inside = face.enters;
  }
  if (is_inside && ends_inside) add(start, kInfinity);
}

// Embree may offer a face twice, and offers both faces at an edge.
void put_in_order(std::vector<Volumes::Crossing>& crossings) {
  using Crossing = Volumes::Crossing;
  std::ranges::sort(crossings, {},
                    [](const Crossing& c) { return std::tuple(c.lane, c.volume, c.distance, !c.enters); });
  const auto repeats = std::ranges::unique(crossings, [](const Crossing& a, const Crossing& b) {
    return a.lane == b.lane && a.volume == b.volume && a.enters == b.enters &&
           b.distance - a.distance <= 1e-5F * std::abs(b.distance);
  });
  crossings.erase(repeats.begin(), repeats.end());
}

}  // namespace

void Volumes::for_each_span_in_meshes(const Rays& rays, std::vector<Crossing>& crossings, const Visit& visit) const {
  crossings.clear();
  if (any_open_ && any(rays.lanes & rays.stops)) {
    const Vec3 behind = select(rays.looks_up, Vec3(0.0F, 1.0F, 0.0F), -rays.ray.direction);
    cross_meshes({rays.ray.origin, behind, rays.ray.time}, rays.lanes & rays.stops, crossings);
    for (Crossing& face : crossings) face = {face.lane, face.volume, -face.distance - 1e-30F, !face.enters};
  }
  cross_meshes(rays.ray, rays.lanes, crossings);
  put_in_order(crossings);

  // The nth row holds each lane's nth stretch.
  std::vector<std::array<LaneSpan, kLanes>> rows;
  std::array<size_t, kLanes> counts{};
  const auto ends = rays.end.lanes();
  const auto stops = select(rays.stops, Int(1), 0).lanes();
  const auto looks_up = select(rays.looks_up, Int(1), 0).lanes();
  const std::array origins{rays.ray.origin.x.lanes(), rays.ray.origin.y.lanes(), rays.ray.origin.z.lanes()};
  for (auto first = crossings.begin(), last = first; first != crossings.end(); first = last) {
    const int lane = first->lane;
    while (last != crossings.end() && last->lane == lane && last->volume == first->volume) ++last;
    const Volume::Placement& placement = volumes_[first->volume].placement();
    Start inside{!placement.is_open || looks_up[lane] != 0, placement.is_open};
    if (placement.is_open && rays.from_camera) {
      const Bounds& bounds = boundaries_[placement.part].in_world;
      const glm::dvec3 origin(origins[0][lane], origins[1][lane], origins[2][lane]);
      if (glm::clamp(origin, bounds.low, bounds.high) != origin) inside = {};
    }
    add_spans({first, last}, inside, placement.is_open && stops[lane] != 0, [&](float start, float end) {
      if (start >= ends[lane]) return;
      if (counts[lane] == rows.size()) rows.emplace_back();
      rows[counts[lane]++][lane] = {first->volume, start, end, 1};
    });
  }
  for (const auto& row : rows) {
    const Lanes<LaneSpan> span = load_records(row.data());
    visit(span.volume, span.start, span.end, span.is_used != 0);
  }
}

void Volumes::for_each_span(const Rays& rays, std::vector<Crossing>& crossings, const Visit& visit) const {
  const auto visit_if_seen = [&](Int volume, Float start, Float end, Mask lanes) {
    start = max(start, rays.start);
    end = min(end, rays.end);
    lanes &= start < end;
    if ((geometry_.any_flags & (Part::kHidden | Part::kLinked)) != 0) {
      const Int part = gather(parts_.data(), volume);
      const Int flags = gather_records(geometry_.parts.data(), max(part, 0)).flags;
      Mask hidden = (flags >> Part::kHiddenShift & rays.visibility & kVisibilityKinds) != 0;
      if (rays.sets_of_part != nullptr) {
        hidden |= (rays.blockers != 0) & ((gather(rays.sets_of_part, max(part, 0)) & rays.blockers) == 0);
      }
      lanes &= (part < 0) | !hidden;
    }
    if (any(lanes)) visit(volume, start, end, lanes);
  };

  for (const int32_t index : simple_) {
    const Volume::Placement& placement = volumes_[index].placement();
    Float start = 0.0F;
    Float end = kFarthest;
    if (!placement.bounds.empty()) volumes_[index].clip_to_bounds(rays.ray, start, end);
    if (placement.scale_height > 0) {
      const Float pace = reciprocals(rays.ray.direction).y;
      const Float to_top = (placement.base_height + kHighest * placement.scale_height - rays.ray.origin.y) * pace;
      start = select(pace < 0.0F, max(start, to_top), start);
      end = select(pace < 0.0F, end, min(end, to_top));
    }
    visit_if_seen(index, start, end, rays.lanes);
  }
  if (!meshes_) return;
  for_each_span_in_meshes(rays, crossings, [&](Int volume, Float start, Float end, Mask lanes) {
    for_each_distinct(volume, lanes, [&](int index, Mask own) {
      if (!volumes_[index].varies()) return;
      Float first = start;
      Float last = end;
      volumes_[index].clip_to_bounds(rays.ray, first, last);
      start = select(own, first, start);
      end = select(own, last, end);
    });
    visit_if_seen(volume, start, end, lanes);
  });
}

}  // namespace kiln::KILN_ISA
