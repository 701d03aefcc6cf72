#include <algorithm>

#include "import/fbx/node.h"

namespace kiln::fbx {
namespace {

constexpr double kMetresInCentimetre = 0.01;

enum Term : uint8_t {
  kTranslation,
  kRotationOffset,
  kRotationPivot,
  kPreRotation,
  kRotation,
  kPostRotation,
  kScalingOffset,
  kScalingPivot,
  kScaling
};

constexpr auto kTermNames =
    std::to_array<std::string_view>({"Lcl Translation", "RotationOffset", "RotationPivot", "PreRotation",
                                     "Lcl Rotation", "PostRotation", "ScalingOffset", "ScalingPivot", "Lcl Scaling"});

}  // namespace

LocalTransform::LocalTransform(const Object& node, const Take& take)
    : has_rotation_space_(node.properties.integer("RotationActive", 1) != 0 &&
                          node.properties.integer("RotationSpaceForLimitOnly") == 0),
      order_(has_rotation_space_ ? node.properties.integer("RotationOrder") : 0) {
  values_.reserve(kTermNames.size());
  for (const std::string_view name : kTermNames) values_.push_back(take.value(node, name));
}

bool LocalTransform::depends_on(std::string_view property) { return std::ranges::count(kTermNames, property) > 0; }

// The format's chain is T Roff Rp Rpre R Rpost^-1 Rp^-1 Soff Sp S Sp^-1, whose offsets and pivots only move the origin.
void LocalTransform::apply(double seconds, NodePose& pose) const {
  const auto vector = [&](Term term) { return values_[term].at(seconds); };
  pose.scale = values_[kScaling].scale_at(seconds);
  pose.rotation = values_[kRotation].rotation_at(seconds, order_);
  if (has_rotation_space_) {
    pose.rotation = RotationOrder().rotation(vector(kPreRotation)) * pose.rotation *
                    glm::conjugate(RotationOrder().rotation(vector(kPostRotation)));
  }
  const glm::dvec3 pivot = vector(kRotationPivot);
  const glm::dvec3 scaled_origin = vector(kScalingOffset) + vector(kScalingPivot) * (1.0 - pose.scale);
  pose.translation = vector(kTranslation) + vector(kRotationOffset) + pivot + pose.rotation * (scaled_origin - pivot);
}

glm::dmat4 geometric_transform(const Object& node) {
  return NodePose{.translation = node.properties.vector("GeometricTranslation"),
                  .rotation = RotationOrder().rotation(node.properties.vector("GeometricRotation")),
                  .scale = node.properties.vector("GeometricScaling", glm::dvec3(1))}
      .matrix();
}

ScaleInheritance scale_inheritance(const Object& node) {
  const int64_t type = node.properties.integer("InheritType", 1);
  if (type == 0) return ScaleInheritance::kUnsheared;
  return type == 2 ? ScaleInheritance::kWithoutParent : ScaleInheritance::kWhole;
}

glm::dmat4 root_transform(const Document& document) {
  const Properties& settings = document.settings();
  const double unit = kMetresInCentimetre * settings.number("UnitScaleFactor", 1);
  glm::dmat3 axes(0);
  int row = 0;
  for (const std::string name : {"CoordAxis", "UpAxis", "FrontAxis"}) {
    axes[std::clamp<int64_t>(settings.integer(name, row), 0, 2)][row] = settings.integer(name + "Sign", 1) < 0 ? -1 : 1;
    ++row;
  }
  return (glm::determinant(axes) == 0 ? glm::dmat3(1) : axes) * (unit > 0 ? unit : kMetresInCentimetre);
}

}  // namespace kiln::fbx
