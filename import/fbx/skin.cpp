#include <algorithm>
#include <glm/gtc/type_ptr.hpp>

#include "import/fbx/deformers.h"

namespace kiln::fbx {
namespace {

// The influences on each control point, in sets of four.
class PointInfluences {
 public:
  PointInfluences(size_t points, Budget& budget) : counts_(points), budget_(budget) {}

  void add(size_t point, uint32_t joint, float weight) {
    if (point >= counts_.size() || !std::isnormal(weight) || weight < 0) return;
    const uint32_t slot = counts_[point]++;
    if (slot / 4 == sets_.size()) {
      budget_.spend(counts_.size(), kBytesEach);
      sets_.push_back({std::vector(counts_.size(), glm::uvec4(0)), std::vector(counts_.size(), glm::vec4(0))});
    }
    sets_[slot / 4].joints[point][slot % 4] = joint;
    sets_[slot / 4].weights[point][slot % 4] = weight;
  }

  void give_unweighted_to(uint32_t joint) {
    for (size_t point = 0; point < counts_.size(); ++point) {
      if (counts_[point] == 0) add(point, joint, 1);
    }
  }

  std::vector<Influences> of(const Surface& surface) const {
    uint32_t most = 0;
    for (const uint32_t point : surface.points) most = std::max(most, counts_[point]);
    std::vector<Influences> sets;
    for (const Influences& set : std::span(sets_).first((most + 3) / 4)) {
      budget_.spend(surface.points.size(), kBytesEach);
      sets.push_back({at_vertices(surface, set.joints), at_vertices(surface, set.weights)});
    }
    return sets;
  }

 private:
  static constexpr size_t kBytesEach = sizeof(glm::uvec4) + sizeof(glm::vec4);

  std::vector<uint32_t> counts_;
  std::vector<Influences> sets_;
  Budget& budget_;
};

// Empty for a linear skin.
std::vector<glm::vec1> dual_quaternion_shares(const Object& skin, size_t point_count) {
  const std::string_view type = skin["SkinningType"].text();
  if (type != "DualQuaternion" && type != "Blend") return {};
  std::vector shares(point_count, glm::vec1(type == "Blend" ? 0 : 1));
  if (type != "Blend") return shares;
  const std::vector<int32_t> points = skin.numbers<int32_t>("Indexes");
  const std::vector<float> weights = skin.numbers<float>("BlendWeights");
  for (size_t i = 0; i < std::min(points.size(), weights.size()); ++i) {
    const size_t point = points[i];
    if (point < point_count) shares[point].x = std::clamp(weights[i], 0.0F, 1.0F);
  }
  return shares;
}

}  // namespace

std::vector<Bone> add_skin(const Document& document, const Object& mesh, Geometry& geometry) {
  const std::vector<const Object*> skins = mesh.sources("Deformer", "Skin");
  if (skins.empty()) return {};
  if (skins.size() > 1) document.warn("a mesh has several skins, and only its first is read");
  std::vector<Bone> bones;
  PointInfluences influences(geometry.point_count, document.budget());
  for (const Object* cluster : skins[0]->sources("Deformer", "Cluster")) {
    const std::vector<int32_t> points = cluster->numbers<int32_t>("Indexes");
    if (points.empty()) continue;
    const std::vector<float> weights = cluster->numbers<float>("Weights");
    const std::vector<double> inverse_bind = cluster->numbers<double>("Transform");
    const std::vector<const Object*> nodes = cluster->sources("Model");
    if (nodes.empty() || inverse_bind.size() != 16 || weights.size() != points.size()) {
      document.warn("a part of a skin lacks its bone, its bind pose or its weights, and is not read");
      continue;
    }
    if ((*cluster)["Mode"].text() == "Additive") document.warn("an additive skin is read as a normalised one");
    bones.push_back({nodes[0], glm::dmat4(glm::dmat4x3(glm::make_mat4(inverse_bind.data())))});
    for (size_t i = 0; i < points.size(); ++i) influences.add(points[i], bones.size(), weights[i]);
  }
  if (bones.empty()) return {};
  influences.give_unweighted_to(0);
  const std::vector<glm::vec1> shares = dual_quaternion_shares(*skins[0], geometry.point_count);
  for (Surface& surface : geometry.surfaces) {
    surface.part.influences = influences.of(surface);
    if (!shares.empty()) surface.part.dual_quaternion_shares = at_vertices(surface, shares);
  }
  return bones;
}

}  // namespace kiln::fbx
