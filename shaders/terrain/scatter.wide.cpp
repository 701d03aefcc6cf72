#include "shaders/terrain/support/scatter.h"

#include "core/check.h"
#include "shaders/terrain/support/angles.h"
#include "shaders/terrain_node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    {.name = "input", .type = Type::kNode, .required = true, .help = "The ground that the points stand on."},
    {.name = "spacing",
     .fallback = "6",
     .range = {0.05, 1e5},
     .unit = "m",
     .help = "The least distance between two points, on the level."},
    {.name = "density",
     .type = Type::kNumberOrNode,
     .fallback = "1",
     .range = {0, 1},
     .help = "The share of the points that are kept, from 0 to 1."},
    {.name = "exclude",
     .type = Type::kNode,
     .count = Count::kList,
     .help = "Masks, such as a road's. No point stands where any of them is 0.5 or more."},
    {.name = "min_slope", .fallback = "0", .range = {0, 90}, .unit = "degrees", .help = "Flatter ground stays bare."},
    {.name = "max_slope", .fallback = "90", .range = {0, 90}, .unit = "degrees", .help = "Steeper ground stays bare."},
    {.name = "min_height", .range = {-1e9, 1e9}, .unit = "m", .help = "Lower ground stays bare."},
    {.name = "max_height", .range = {-1e9, 1e9}, .unit = "m", .help = "Higher ground stays bare."},
    {.name = "avoid",
     .type = Type::kNode,
     .count = Count::kList,
     .help = "Other scatter nodes. Its points keep from theirs by the sum of the two nodes' radii."},
    {.name = "radius",
     .range = {0, 1e5},
     .unit = "m",
     .help = "The room that each point takes from other species. By default, half the spacing."},
    {.name = "model",
     .type = Type::kChoice,
     .fallback = R"("conifer")",
     .choices = kBuiltInModels,
     .help = "The built-in model that stands at each point."},
    {.name = "file",
     .type = Type::kFile,
     .help = "Instead, a model of your own: in metres, with y up and its foot at the origin."},
    {.name = "scale",
     .type = Type::kVector2,
     .fallback = "[0.7, 1.25]",
     .range = {1e-3, 1e4},
     .help = "Each model's scale is chosen between these two."},
    {.name = "rotation",
     .type = Type::kVector2,
     .fallback = "[0, 360]",
     .range = {-360, 360},
     .unit = "degrees",
     .help = "Each model turns by an angle between these two, anticlockwise from above."},
    {.name = "lean",
     .range = {0, 1},
     .help = "0 stands upright, and 1 square to the ground. By default 1 for rock and grass, and otherwise 0."},
    {.name = "tint",
     .type = Type::kColor,
     .fallback = "1",
     .range = {0, 10},
     .help = "In renders, it multiplies the models' colours."},
    {.name = "variation",
     .range = {0, 1},
     .help = "In renders, how much their colours differ. By default 1 for plants, 0.4 for the rest, and 0 for a file."},
    kNodeSeedParameter,
});

void check(const Value& given, const CheckContext& context, const std::string& place) {
  for (const auto& [least, most] : {std::pair("min_slope", "max_slope"), std::pair("min_height", "max_height")}) {
    if (given.has(least) && given.has(most) && given[least].number() > given[most].number())
      refuse(context, place_of(place, least), std::string("it is more than \"") + most + "\", so no ground would do");
  }
}

Image run(const PassCall& call) {
  const auto cosine = [&](std::string_view key) {
    const float degrees = call.parameters[key].number();
    // The ends must be exact, since they stand for no rule at all.
    if (degrees == 0 || degrees == 90) return 1 - degrees / 90;
    return -compass_direction(degrees).y;
  };
  return run_scatter(call, {cosine("max_slope"), cosine("min_slope")});
}

}  // namespace

extern constexpr NodeType scatter_node{
    .declaration = {"scatter", "Points for one species of tree, rock or other model, spread as blue noise.",
                    kParameters, check},
    .plan = plan_scatter,
    .run = run,
    .signal = Signal::kPoints,
    .takes_points = "avoid",
};

}  // namespace kiln::KILN_ISA
