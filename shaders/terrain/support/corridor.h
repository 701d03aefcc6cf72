#pragma once

// What the nodes that shape the ground along lines are written with. One task lays the lines out for the whole map, and
// each tile then shapes its own cells. Every result is a pass of its own, whose details name it.

#include <functional>

#include "core/wide_math.h"
#include "shaders/terrain/support/polyline.h"
#include "shaders/terrain_node.h"

namespace kiln::KILN_ISA {

// The passes that are not among a node's extra results.
inline constexpr std::string_view kGroundPass = "ground";
inline constexpr std::string_view kLinesPass = "lines";

// The pass that gives the result that is asked for.
std::string_view wanted_pass(const NodePlanner& node, std::string_view extra_results);
inline std::string pass_of(const PassCall& call) { return call.details["pass"].text(); }
// The grid of the bake, which is not a list's own.
MapGrid map_of(const PassCall& call);

// A parameter that may name a node, as the bake has it, but shrunk to at most that many samples a side.
int plan_overview(NodePlanner& node, std::string_view parameter, int longest_side = 2049);
// One task, which reads all of these stages and makes a list.
int plan_lines(NodePlanner& node, const std::vector<int>& stages);
// A pass over the bake's grid.
int plan_map(NodePlanner& node, std::string_view pass, std::vector<StageInput> inputs);
// The same, whose inputs are the lines, the node's "input" unless the pass has no use for it, and any others.
int plan_along(NodePlanner& node, std::string_view pass, int lines, const std::vector<int>& others = {});

// The side of a cutting or an embankment. It steepens with distance, so that it meets even a steep hillside soon.
struct Bank {
  float slope = 1;
  // Metres over which the slope triples.
  float length = 60;

  KILN_INLINE Float rise(Float run) const { return run * fma(run, slope / length, slope); }
  float run(float rise) const { return length * (std::sqrt(0.25F + std::max(rise, 0.0F) / (slope * length)) - 0.5F); }
};

// How a vector of cells lies to the lines.
struct Nearby {
  // From -1 to 1.
  Float noise;
  // To the nearest centre line, in metres and in half widths.
  Float distance;
  Float share;
  // Metres outside the nearest edge, and the height of its line there.
  Float outside;
  Float height;
  // The cuts of all the lines lie below the one, and their fills above the other.
  Float ceiling;
  Float floor;
};

struct Corridor {
  // A line's edge is at half its width, times 1 + roughness * noise, but at least least_half_width, plus the shoulder.
  float least_half_width = 0;
  float shoulder = 0;
  float roughness = 0;
  float wavelength = 1;
  Bank cut;
  Bank fill;
  // How far outside an edge `formula` can change a cell, given how far the ground is above or below the line at most.
  std::function<float(float relief)> reach = [](float) { return 0.0F; };
  std::function<Float(const Nearby& nearby, Float cell, int x, int y)> formula;

  // Changes the cells that are near the lines of the call's first input. Further off, `formula` must change nothing.
  Image apply(const PassCall& call, Image cells) const;
};

Image filled_tile(const PassCall& call, float value);
// Metres to the nearest centre line, up to the node's "reach".
Image distance_to_lines(const PassCall& call);
// Cells this far outside an edge complete the triangles and bilinear patches that lie under it.
float cell_diagonal(const MapGrid& grid);

inline constexpr Parameter kCutAngleParameter{.name = "cut_angle",
                                              .fallback = "45",
                                              .range = {5, 85},
                                              .unit = "degrees",
                                              .help = "The slope at the foot of a cutting. A deep one steepens."};
inline constexpr Parameter kFillAngleParameter{.name = "fill_angle",
                                               .fallback = "34",
                                               .range = {5, 85},
                                               .unit = "degrees",
                                               .help = "The slope at the top of an embankment. A high one steepens."};
// The ground, level within the lines' edges and with banks at those angles.
Image level_along_lines(const PassCall& call, Image ground);

// The whole of a node that adds `height` times a profile to the ground. The profile is also its mask, and takes the
// share of the way from the centre line to the edge, and noise that is scaled by the roughness.
inline constexpr std::string_view kReliefResults = "mask distance";
inline constexpr Parameter kReliefRoughnessParameter{
    .name = "roughness", .fallback = "0.5", .range = {0, 1}, .help = "How much spurs and hollows break up its sides."};
StoredField plan_relief(NodePlanner& node);
Image run_relief(const PassCall& call, float height, const std::function<Float(Float share, Float noise)>& profile);

}  // namespace kiln::KILN_ISA
