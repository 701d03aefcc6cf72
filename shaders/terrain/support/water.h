#pragma once

// What the nodes that make water share. On dry land, the water's height is the ground's.

#include "shaders/terrain/support/corridor.h"
#include "shaders/terrain/support/river_course.h"

namespace kiln::KILN_ISA {

inline constexpr Parameter kShoreParameter{.name = "shore",
                                           .fallback = "10",
                                           .range = {0, 1000},
                                           .unit = "m",
                                           .help = "How far NAME.shore reaches to each side of the waterline."};

// The "depth", the "mask" or the "shore", from the stages of the ground and the water. Two more may follow, of an
// earlier ground and its standing water, within which this water counts for nothing.
int plan_from_water(NodePlanner& node, std::string_view pass, const std::vector<StageInput>& surfaces);
Image run_from_water(const PassCall& call);

inline constexpr std::string_view kRiverResults = "water depth mask shore distance";
inline constexpr Parameter kRiverDepthParameter{
    .name = "depth",
    .fallback = "2",
    .range = {0.05, 1000},
    .unit = "m",
    .help = "Of the water in the middle. The banks stand 0.4 times as high."};
inline constexpr Parameter kBankAngleParameter{.name = "bank_angle",
                                               .fallback = "22",
                                               .range = {5, 85},
                                               .unit = "degrees",
                                               .help = "The slope of the banks at the water. A gorge steepens."};
inline constexpr Parameter kRiverRoughnessParameter{
    .name = "roughness", .fallback = "0.5", .range = {0, 1}, .help = "How uneven the banks are."};
inline constexpr Parameter kStandingWaterParameter{
    .name = "standing_water",
    .type = Type::kNumberOrNode,
    .unit = "m",
    .help = "A sea's level, or a lakes node's NAME.water. The river runs level with it, instead of draining it."};
constexpr Parameter meander_parameter(std::string_view fallback) {
  return {.name = "meander",
          .fallback = fallback,
          .range = {0, 20},
          .unit = "widths",
          .help = "How far the river swings to each side, where the valley has room."};
}

// The inputs of a river's lines begin with its ground and any standing water, on at most that many samples a side.
std::vector<int> plan_river_land(NodePlanner& node, int longest_side);
RiverLand river_land(const PassCall& call);
// Finds the levels of their water.
Image pack_rivers(const PassCall& call, std::vector<Polyline> rivers, float least_half_width);

// Any of kRiverResults, the ground or the lines.
int plan_river_result(NodePlanner& node, int lines);
// Any pass but the lines'. The bed reaches its full depth `shelf` metres from the bank, and the banks wander over a few
// times `usual_width`.
Image run_river_pass(const PassCall& call, float least_half_width, float shelf, float usual_width);

}  // namespace kiln::KILN_ISA
