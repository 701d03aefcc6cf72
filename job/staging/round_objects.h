#pragma once

// A job's "strands" and "points".

#include "job/staging/fur.h"

namespace kiln {

struct JobStrand {
  static JobStrand from_stored(const Value& checked);

  std::vector<glm::vec3> points;
  std::vector<float> radii;
  std::optional<glm::vec3> color;
};

extern const Section<JobStrand> strand_section;

// Each of the two shapes declares only some of these.
struct RoundChoices {
  std::vector<JobStrand> strands;
  std::vector<glm::vec3> points, colors;
  std::vector<float> radii;
  std::optional<std::string> source;  // a file, in place of those lists
  std::optional<float> round_radius, tip;
  StrandShape strand_shape = StrandShape::kRibbons;
};

inline constexpr auto kStrandsKey = key<&RoundChoices::strands>({.name = "strands",
                                                                 .type = Type::kObject,
                                                                 .count = Count::kList,
                                                                 .object = &strand_section.declaration,
                                                                 .help = "Each strand"});
inline constexpr auto kStrandsFile =
    key<&RoundChoices::source>({.name = "file", .type = Type::kFile, .help = "A .hair file, in place of that list"});
inline constexpr auto kStrandRadius = key<&RoundChoices::round_radius>(
    {.name = "radius", .range = {0, 1e9}, .unit = "m", .help = "At the roots. By default the file's own, or 0.005"});
inline constexpr auto kTipKey = key<&RoundChoices::tip>(
    {.name = "tip", .range = {0, 10}, .help = "The radius at the tips, over that at the roots"});
inline constexpr auto kShapeOfStrands = key<&RoundChoices::strand_shape>(kStrandShape);

inline constexpr auto kPointsKey = key<&RoundChoices::points>({.name = "points",
                                                               .type = Type::kVector3,
                                                               .count = Count::kList,
                                                               .range = {-1e12, 1e12},
                                                               .unit = "m",
                                                               .help = "The centre of each sphere"});
inline constexpr auto kPointsFile =
    key<&RoundChoices::source>({.name = "file",
                                .type = Type::kFile,
                                .help = "A PLY or any other model, whose vertices take the place of that list"});
inline constexpr auto kPointRadius =
    key<&RoundChoices::round_radius>({.name = "radius",
                                      .range = {0, 1e9},
                                      .unit = "m",
                                      .help = "By default the file's own, or one that closes the gaps"});
inline constexpr auto kRadiiKey = key<&RoundChoices::radii>(
    {.name = "radii", .count = Count::kList, .range = {0, 1e9}, .unit = "m", .help = "One for each listed point"});
inline constexpr auto kColorsKey = key<&RoundChoices::colors>(
    {.name = "colors", .type = Type::kColor, .count = Count::kList, .help = "A vertex colour for each listed point"});

// These take the model that was read from its `source`, if it has one. They throw InputError with the cause.
Model strands_model(const RoundChoices& choices, std::optional<Model> source);
Model points_model(const RoundChoices& choices, std::optional<Model> source);

}  // namespace kiln
