#include "job/staging/fur.h"

#include <tbb/parallel_for.h>

#include <glm/gtc/constants.hpp>
#include <numeric>

#include "core/error.h"
#include "import/choose.h"
#include "import/model/pose.h"
#include "import/model/repair.h"
#include "import/model/round_parts.h"

namespace kiln {
namespace {

// With its share of the tree, each takes about 150 bytes.
constexpr size_t kMostSegments = 200'000'000;
constexpr Range kShare{0, 1};

constexpr auto kFurKeys = keys_of<JobFur>(
    key<&JobFur::count>({.name = "count",
                         .type = Type::kInteger,
                         .fallback = "100000",
                         .range = {1, kMostStrands},
                         .help = "How many strands are spread evenly over the object"}),
    key<&JobFur::length>({.name = "length",
                          .range = {1e-9, 1e9},
                          .unit = "m",
                          .help = "Of the longest strands. By default it suits the object's size"}),
    key<&JobFur::radius>({.name = "radius",
                          .range = {1e-12, 1e9},
                          .unit = "m",
                          .help = "At the root. By default the strands are just thick enough to hide the surface"}),
    key<&JobFur::tip>(
        {.name = "tip", .fallback = "0.15", .range = {0, 10}, .help = "The tip's radius over the root's"}),
    key<&JobFur::variation>(
        {.name = "variation", .fallback = "0.3", .range = kShare, .help = "How much shorter a strand may be"}),
    key<&JobFur::comb>({.name = "comb",
                        .type = Type::kVector3,
                        .fallback = "[0, -0.4, 0]",
                        .range = {-100, 100},
                        .help = "The way that strands bend, in the world. A longer vector lays them flatter"}),
    key<&JobFur::frizz>(
        {.name = "frizz", .fallback = "0.25", .range = {0, 10}, .help = "How far each strand strays on its own"}),
    key<&JobFur::clump>(
        {.name = "clump", .fallback = "0.3", .range = kShare, .help = "How closely the tips gather into tufts"}),
    key<&JobFur::clump_size>({.name = "clump_size",
                              .range = {1e-9, 1e9},
                              .unit = "m",
                              .help = "The width of a tuft. By default it is half the length"}),
    key<&JobFur::curl>({.name = "curl", .fallback = "0", .range = kShare, .help = "A curl's radius over the length"}),
    key<&JobFur::curl_turns>(
        {.name = "curl_turns", .fallback = "2", .range = {0, 16}, .help = "How many times a curl goes round"}),
    key<&JobFur::segments>({.name = "segments",
                            .type = Type::kInteger,
                            .range = {1, 128},
                            .help = "Of each strand. By default there are 3, or more for curls"}),
    key<&JobFur::strand_shape>(kStrandShape),
    key<&JobFur::material>({.name = "material",
                            .type = Type::kText,
                            .help = R"(A name from the job's "materials". By default it is the surface's own)"}),
    key<&JobFur::on>({.name = "on",
                      .type = Type::kText,
                      .count = Count::kList,
                      .help = "The materials of a model that it grows on. By default, all"}),
    key<&JobFur::seed>({.name = "seed",
                        .type = Type::kInteger,
                        .fallback = "0",
                        .range = {0, INT32_MAX},
                        .help = "Another gives other strands"}));

// Steele et al. 2014, "Fast splittable pseudorandom number generators".
class SplitMix {
 public:
  template <class... Keys>
  explicit SplitMix(Keys... keys) {
    ((state_ += static_cast<uint64_t>(keys), state_ = bits()), ...);
  }

  double next() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  // In the cube from -1 to 1.
  glm::dvec3 vector() { return glm::dvec3{next(), next(), next()} * 2.0 - 1.0; }

 private:
  uint64_t bits() {
    uint64_t x = state_ += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
  }

  uint64_t state_ = 0;
};

glm::dvec3 flattened(const glm::dvec3& vector, const glm::dvec3& normal) {
  return vector - normal * glm::dot(vector, normal);
}

glm::dvec3 unit_or(const glm::dvec3& vector, const glm::dvec3& otherwise) {
  return std::isnormal(glm::dot(vector, vector)) ? glm::normalize(vector) : otherwise;
}

// The shapes of strands, in the world's axes and lengths.
struct Groom {
  const JobFur& fur;
  double length, radius;
  int segments;

  struct Tuft {
    glm::dvec3 offset;  // from the root to its middle
    SplitMix random;
  };

  // Each cell of a grid has a tuft somewhere in it, and a strand joins the nearest of the eight around it.
  Tuft tuft_at(const glm::dvec3& root) const {
    const double size = fur.clump_size.value_or(length / 2);
    const glm::dvec3 place = glm::clamp(root / size, -1e15, 1e15);
    Tuft nearest{glm::dvec3(INFINITY), SplitMix()};
    for (int corner = 0; corner < 8; ++corner) {
      const glm::dvec3 cell = glm::floor(place) + glm::dvec3(corner & 1, corner >> 1 & 1, corner >> 2);
      SplitMix random(fur.seed, static_cast<int64_t>(cell.x), static_cast<int64_t>(cell.y),
                      static_cast<int64_t>(cell.z));
      const glm::dvec3 offset = (cell + 0.4 * random.vector() - place) * size;
      if (glm::dot(offset, offset) < glm::dot(nearest.offset, nearest.offset)) nearest = {offset, random};
    }
    return nearest;
  }

  // Calls visit(index, offset from the root) for each point.
  template <class Visit>
  void shape(const glm::dvec3& root, const glm::dvec3& normal, SplitMix& random, const Visit& visit) const {
    Tuft tuft = tuft_at(root);
    // The more that strands clump, the more they do as their tuft does.
    const double own_length = length * (1 - fur.variation * glm::mix(random.next(), tuft.random.next(), fur.clump / 2));
    const glm::dvec3 lean = fur.frizz * glm::mix(random.vector(), tuft.random.vector(), fur.clump);
    const glm::dvec3 bend = 2.0 * fur.comb + fur.frizz * glm::mix(random.vector(), tuft.random.vector(), fur.clump);
    const double phase = tuft.random.next() + (1 - fur.clump) * random.next();
    const glm::dvec3 across = unit_or(flattened(tuft.random.vector(), normal), glm::dvec3(0));
    glm::dvec3 spine(0);
    visit(0, spine);
    for (int i = 1; i <= segments; ++i) {
      const double along = static_cast<double>(i) / segments;
      const glm::dvec3 wanted = normal + lean + bend * (along - 0.5 / segments);
      // It may lie down, but not go under the surface.
      const glm::dvec3 heading = unit_or(wanted + normal * std::max(0.15 - glm::dot(wanted, normal), 0.0), normal);
      spine += heading * (own_length / segments);
      const double angle = glm::two_pi<double>() * (fur.curl_turns * along + phase);
      const glm::dvec3 coil =
          flattened(across, heading) * std::cos(angle) + glm::cross(heading, across) * std::sin(angle);
      visit(i, spine + flattened(tuft.offset, normal) * (fur.clump * along) +
                   coil * (fur.curl * length * std::sqrt(along)));
    }
  }
};

// One part of a model, where fur grows.
struct Patch {
  uint32_t node;
  PartUse use;
  const MeshPart* part;
  glm::dmat3 to_world;    // at the start of the animation
  glm::dmat3 to_strands;  // from the world, to the space that the strands are kept in
  double radius_scale = 1;
  std::vector<double> areas;  // of its triangles, summed
};

class PatchGrower {
 public:
  PatchGrower(const Groom& groom, const Patch& patch, size_t count)
      : groom_(groom),
        patch_(patch),
        skin_(patch.part->mesh),
        points_(groom.segments + 1),
        nearest_(count),
        mirroring_(glm::determinant(patch.to_world) < 0 ? -1 : 1) {}

  MeshPart grow() && {
    const size_t count = nearest_.size();
    Mesh& mesh = grown_.mesh;
    mesh.kind = kind_of(groom_.fur.strand_shape);
    mesh.positions.resize(count * points_);
    mesh.colors.resize(skin_.colors.empty() ? 0 : count * points_);
    mesh.strand_ends.resize(count);
    for (const std::string_view name : {kUvAttribute, kGeneratedAttribute})
      mesh.strand_attributes.push_back({std::string(name), std::vector<glm::vec4>(count)});
    tbb::parallel_for(size_t{0}, count, [&](size_t strand) { grow_strand(strand); });
    const double radius = groom_.radius * patch_.radius_scale;
    taper(mesh, static_cast<float>(radius), static_cast<float>(radius * groom_.fur.tip));

    grown_.origin = patch_.to_strands * patch_.to_world * patch_.part->origin;
    for (const auto& [joints, weights] : patch_.part->influences)
      grown_.influences.push_back({of_roots(joints), of_roots(weights)});
    for (const MorphTarget& target : patch_.part->targets) grown_.targets.push_back({of_roots(target.positions)});
    grown_.dual_quaternion_shares = of_roots(patch_.part->dual_quaternion_shares);
    repair_in_place(grown_);
    return std::move(grown_);
  }

 private:
  // A strand deforms as the vertex that is nearest its root does.
  template <class Value>
  std::vector<Value> of_roots(const std::vector<Value>& values) const {
    std::vector<Value> copies(values.empty() ? 0 : nearest_.size() * points_);
    for (size_t i = 0; i < copies.size(); ++i) copies[i] = values[nearest_[i / points_]];
    return copies;
  }

  void grow_strand(size_t strand) {
    SplitMix random(groom_.fur.seed, patch_.node, patch_.use.part, strand);
    const std::vector<double>& areas = patch_.areas;
    const double place = (static_cast<double>(strand) + random.next()) / static_cast<double>(nearest_.size());
    const glm::uvec3 corners =
        skin_.triangles[std::upper_bound(areas.begin(), areas.end() - 1, place * areas.back()) - areas.begin()];
    const double far = std::sqrt(random.next());
    const double side = random.next();
    const glm::vec3 weights(1 - far, far * side, far * (1 - side));
    const auto blend = [&](const auto& values) {
      return values[corners.x] * weights.x + values[corners.y] * weights.y + values[corners.z] * weights.z;
    };
    nearest_[strand] = corners[static_cast<int>(std::max_element(&weights.x, &weights.x + 3) - &weights.x)];

    const glm::dvec3 own_normal =
        skin_.normals.empty() ? area_vector(skin_, corners) : glm::dvec3(blend(skin_.normals));
    const glm::dmat3& axes = patch_.to_world;
    const glm::dmat3 cofactors(glm::cross(axes[1], axes[2]), glm::cross(axes[2], axes[0]),
                               glm::cross(axes[0], axes[1]));
    const glm::dvec3 normal = unit_or(cofactors * own_normal * mirroring_, {0, 1, 0});
    const glm::dvec3 root = axes * glm::dvec3(blend(skin_.positions));
    Mesh& mesh = grown_.mesh;
    groom_.shape(root, normal, random, [&](int index, const glm::dvec3& offset) {
      mesh.positions[strand * points_ + index] = patch_.to_strands * (root + offset);
      if (!mesh.colors.empty()) mesh.colors[strand * points_ + index] = blend(skin_.colors);
    });
    mesh.strand_ends[strand] = (strand + 1) * points_;
    const glm::vec2 uv = skin_.uvs.empty() ? glm::vec2(0) : blend(skin_.uvs);
    mesh.strand_attributes[0].values[strand] = {uv.x, 1 - uv.y, 0, 1};
    mesh.strand_attributes[1].values[strand] = {blend(skin_.positions), 1};
  }

  const Groom& groom_;
  const Patch& patch_;
  const Mesh& skin_;
  size_t points_;
  std::vector<uint32_t> nearest_;
  double mirroring_;
  MeshPart grown_;
};

// Whether each of a model's materials has fur.
std::vector<bool> furry_materials(const JobFur& fur, const SceneObject& skin) {
  std::vector<bool> furry(skin.materials.size(), fur.on.empty());
  const std::vector<ModelMaterial>& materials = skin.model->materials;
  std::vector<std::string_view> names(materials.size());
  std::ranges::transform(materials, names.begin(), &ModelMaterial::name);
  for (const std::string& name : fur.on) {
    if (names.empty()) throw InputError(R"(only a model has materials for "on" to name)");
    const std::string_view found = names[choose_in_model(skin.model->file, "material", name, names)];
    for (size_t i = 0; i < names.size(); ++i) furry[i] = furry[i] || names[i] == found;
  }
  return furry;
}

// Strands that do not deform are kept in the world's axes and lengths, so that they stay round on a stretched object.
bool deforms(const Model& model, const Node& node) {
  return std::ranges::any_of(node.parts, [&](PartUse use) { return model.parts[use.part].deforms(); });
}

std::vector<Patch> patches_of(const JobFur& fur, const SceneObject& skin) {
  const Model& model = *skin.model;
  const Pose pose = pose_at(model, skin.channels, 0);
  const std::vector<bool> furry = furry_materials(fur, skin);
  std::vector<Patch> patches;
  for (uint32_t index = 0; index < model.nodes.size(); ++index) {
    const Node& node = model.nodes[index];
    for (const PartUse use : node.parts) {
      const MeshPart& part = model.parts[use.part];
      glm::dmat3 placed(skin.transform * pose.transforms[index]);
      Patch patch{index, use, &part, placed, glm::dmat3(1)};
      if (is_skinned(node, part)) {
        const Skin& bones = model.skins[*node.skin];
        patch.to_world = glm::dmat3(skin.transform * pose.transforms[bones.joints[0]] * bones.inverse_binds[0]);
        placed = glm::dmat3(skin.transform);
      }
      if (!furry[use.material] || part.mesh.triangles.empty() || !std::isnormal(glm::determinant(patch.to_world)))
        continue;
      if (deforms(model, node)) {
        patch.to_strands = glm::inverse(patch.to_world);
        patch.radius_scale = 1 / std::cbrt(std::abs(glm::determinant(placed)));
      }
      for (double sum = 0; const glm::uvec3& corners : part.mesh.triangles) {
        const auto corner = [&](int nth) { return patch.to_world * glm::dvec3(part.mesh.positions[corners[nth]]); };
        patch.areas.push_back(sum += glm::length(glm::cross(corner(1) - corner(0), corner(2) - corner(0))) / 2);
      }
      patches.push_back(std::move(patch));
    }
  }
  return patches;
}

// The same nodes, with nothing on them.
SceneObject bare_copy(const SceneObject& skin) {
  SceneObject copy = skin;
  copy.model =
      std::make_shared<Model>(Model{.file = skin.model->file, .nodes = skin.model->nodes, .skins = skin.model->skins});
  for (Node& node : copy.model->nodes) {
    node.parts.clear();
    node.camera.reset();
    node.light.reset();
  }
  std::erase_if(copy.channels, [](const Channel* channel) { return channel->property > Property::kVisibility; });
  return copy;
}

}  // namespace

constexpr Section<JobFur> fur_section("fur", "Strands that grow on an object, and move with it", kFurKeys);

JobFur JobFur::from_stored(const Value& checked) { return fur_section.read(checked); }

SceneObject grow_fur(const JobFur& fur, const SceneObject& skin) {
  const std::vector<Patch> patches = patches_of(fur, skin);
  double area = 0;
  for (const Patch& patch : patches) area += patch.areas.back();
  if (!(area > 0)) throw InputError("the object has no surface for it to grow on");
  const double length = fur.length.value_or(0.05 * std::sqrt(area));
  const int segments = fur.segments.value_or(fur.curl > 0 ? 3 + static_cast<int>(4 * fur.curl_turns) : 3);
  if (static_cast<size_t>(fur.count) * segments > kMostSegments)
    throw InputError("its count times its segments may be at most {}", kMostSegments);
  const Groom groom{fur, length, fur.radius.value_or(std::min(5 * area / (fur.count * length), length / 40)), segments};

  SceneObject grown = bare_copy(skin);
  Model& model = *grown.model;
  double covered = 0;
  for (size_t placed = 0; const Patch& patch : patches) {
    const auto count = static_cast<size_t>(std::round((covered += patch.areas.back()) / area * fur.count)) - placed;
    if (count == 0) continue;
    placed += count;
    Node& node = model.nodes[patch.node];
    if (node.parts.empty() && !deforms(*skin.model, skin.model->nodes[patch.node])) {
      if (node.copies.empty()) node.copies.emplace_back(1);
      for (glm::dmat4& copy : node.copies) copy *= glm::dmat4(glm::inverse(patch.to_world));
    }
    node.parts.push_back({static_cast<uint32_t>(model.parts.size()), patch.use.material});
    model.parts.push_back(PatchGrower(groom, patch, count).grow());
  }
  return grown;
}

}  // namespace kiln
