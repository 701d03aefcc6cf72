#include "job/staging/round_objects.h"

#include "core/error.h"
#include "import/files.h"
#include "import/model/mesh_builder.h"
#include "import/model/repair.h"
#include "import/model/round_parts.h"

namespace kiln {
namespace {

constexpr float kUsualStrandRadius = 0.005F;

constexpr auto kStrandKeys = keys_of<JobStrand>(
    key<&JobStrand::points>({.name = "points",
                             .type = Type::kVector3,
                             .count = Count::kList,
                             .required = true,
                             .range = {-1e12, 1e12},
                             .unit = "m",
                             .help = "Two or more that it passes through, from its root"}),
    key<&JobStrand::radii>(
        {.name = "radii", .count = Count::kList, .range = {0, 1e9}, .unit = "m", .help = "One for each point"}),
    key<&JobStrand::color>({.name = "color", .type = Type::kColor, .help = "Its vertex colour"}));

void expect_one_source(bool has_list, bool has_file, std::string_view list) {
  if (has_list == has_file) throw InputError(R"(it needs either "{}" or "file")", list);
}

void expect_one_each(size_t values, size_t points, std::string_view name) {
  if (values != 0 && values != points) throw InputError("there are {} {} for {} points", values, name, points);
}

Model model_of(MeshPart part, const Value& material) {
  repair_in_place(part);
  std::vector<MeshPart> parts;
  parts.push_back(std::move(part));
  return rigid_model(std::move(parts), {{.settings = material}});
}

Mesh listed_strands(const RoundChoices& choices) {
  Mesh mesh{.kind = kind_of(choices.strand_shape), .ribbon_steps = 8};
  const bool has_colors =
      std::ranges::any_of(choices.strands, [](const JobStrand& one) { return one.color.has_value(); });
  for (const auto& [points, radii, color] : choices.strands) {
    if (points.size() < 2) throw InputError("strand {} has fewer than two points", mesh.strand_ends.size());
    expect_one_each(radii.size(), points.size(), "radii");
    mesh.positions.insert(mesh.positions.end(), points.begin(), points.end());
    mesh.strand_ends.push_back(mesh.positions.size());
    if (has_colors) mesh.colors.resize(mesh.positions.size(), {color.value_or(glm::vec3(1)), 1});
  }
  const float radius = choices.round_radius.value_or(kUsualStrandRadius);
  taper(mesh, radius, radius * choices.tip.value_or(1));
  for (size_t i = 0; i < choices.strands.size(); ++i)
    std::ranges::copy_backward(choices.strands[i].radii, mesh.radii.begin() + mesh.strand_ends[i]);
  return mesh;
}

}  // namespace

constexpr Section<JobStrand> strand_section("strand", "One strand of hair", kStrandKeys);

JobStrand JobStrand::from_stored(const Value& checked) { return strand_section.read(checked); }

Model strands_model(const RoundChoices& choices, std::optional<Model> source) {
  expect_one_source(!choices.strands.empty(), source.has_value(), "strands");
  if (!source) {
    MeshPart part{listed_strands(choices)};
    const Value material = hair_material(!part.mesh.colors.empty());
    return model_of(std::move(part), material);
  }
  for (MeshPart& part : source->parts) {
    Mesh& mesh = part.mesh;
    if (!mesh.has_strands()) throw InputError("{} holds no strands", shown(source->file));
    mesh.kind = kind_of(choices.strand_shape);
    const float radius = choices.round_radius.value_or(mesh.radii[0]);
    if (choices.round_radius || choices.tip) taper(mesh, radius, radius * choices.tip.value_or(1));
    part.bounds = bounds_of(mesh);
  }
  return std::move(*source);
}

Model points_model(const RoundChoices& choices, std::optional<Model> source) {
  expect_one_source(!choices.points.empty(), source.has_value(), "points");
  expect_one_each(choices.radii.size(), choices.points.size(), "radii");
  expect_one_each(choices.colors.size(), choices.points.size(), "colors");
  if (!source) {
    MeshPart part{{.positions = choices.points, .kind = MeshKind::kSpheres, .radii = choices.radii}};
    part.mesh.radii.resize(choices.points.size(),
                           choices.round_radius ? *choices.round_radius : radius_to_close(choices.points));
    for (const glm::vec3& color : choices.colors) part.mesh.colors.emplace_back(color, 1);
    const Value material = plain_material("", part).settings;
    return model_of(std::move(part), material);
  }
  // Any model's vertices serve.
  for (MeshPart& part : source->parts) {
    Mesh& old = part.mesh;
    Mesh mesh{.positions = std::move(old.positions),
              .uvs = std::move(old.uvs),
              .colors = std::move(old.colors),
              .kind = MeshKind::kSpheres,
              .radii = std::move(old.radii)};
    if (choices.round_radius || mesh.radii.empty())
      mesh.radii.assign(mesh.positions.size(),
                        choices.round_radius ? *choices.round_radius : radius_to_close(mesh.positions));
    part.mesh = std::move(mesh);
    for (MorphTarget& target : part.targets) target = {std::move(target.positions)};
    repair_in_place(part);
  }
  return std::move(*source);
}

}  // namespace kiln
