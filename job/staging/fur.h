#pragma once

#include "job/staging/scene_objects.h"
#include "job/staging/section.h"

namespace kiln {

// MeshKind's strands.
enum class StrandShape : uint8_t { kRibbons, kThick, kLinear };
constexpr auto stored_names(StrandShape) { return std::to_array<std::string_view>({"ribbons", "thick", "linear"}); }
constexpr MeshKind kind_of(StrandShape shape) { return static_cast<MeshKind>(static_cast<int>(shape) + 1); }

inline constexpr Parameter kStrandShape{
    .name = "strand_shape",
    .type = Type::kChoice,
    .fallback = R"("ribbons")",
    .choices = "ribbons thick linear",
    .help = "Ribbons are quickest, and look round unless they fill many pixels. Linear strands have corners"};

struct JobFur {
  static JobFur from_stored(const Value& checked);

  int count = 0;
  std::optional<double> length, radius;
  double tip = 0;
  double variation = 0, frizz = 0, curl = 0, curl_turns = 0;
  glm::dvec3 comb{0};
  double clump = 0;
  std::optional<double> clump_size;
  std::optional<int> segments;
  StrandShape strand_shape = StrandShape::kRibbons;
  std::optional<std::string> material;
  std::vector<std::string> on;
  int seed = 0;
};

extern const Section<JobFur> fur_section;

// The strands on an object, as another that moves with it and has its materials. Throws InputError with the cause.
SceneObject grow_fur(const JobFur& fur, const SceneObject& skin);

}  // namespace kiln
