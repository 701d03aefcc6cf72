#pragma once

#include <array>
#include <span>
#include <string_view>

#include "core/isa.h"
#include "core/parameter.h"
#include "shaders/terrain/support/pass.h"
#include "shaders/terrain/support/wiring.h"

namespace kiln {

// What flows out of a node. A normal is already encoded as a normal map: 0 to 1, with green to the north.
enum class Signal : uint8_t { kNumber, kColor, kNormal, kLikeInputs, kPoints };

// Where a fused node reads its "input".
enum class Reads : uint8_t {
  kSameSample,
  kNeighbours,  // one sample further in each direction
  // Up to "distance" metres away. The node computes only that displacement, and the planner does the reading.
  kDisplaced,
};

// One file under shaders/terrain. A node is either fused with its neighbours in the graph, and has `prepare`, or
// needs stages of its own, and has `plan` and `run`.
//
// If it declares a "mask", the planner blends its result with its "input".
struct NodeType {
  Declaration declaration;
  BlockFunction (*prepare)(const Wiring&) = nullptr;
  StoredField (*plan)(NodePlanner&) = nullptr;
  Image (*run)(const PassCall&) = nullptr;
  Signal signal = Signal::kNumber;
  Reads reads = Reads::kSameSample;
  // The parameters that take colours as well as numbers, separated by spaces.
  std::string_view takes_color;
  // Further results, which users name as "node.result", separated by spaces.
  std::string_view extra_results;
  // Roughly the nanoseconds that a fused node spends on a sample.
  double cost = 0.2;
  // The parameter that takes points, and nothing else.
  std::string_view takes_points;
  // Its `plan` also gives kLinesResult.
  bool has_lines = false;
};

// A list of LinePoint, which only a file can take.
inline constexpr int kLinesResult = -1;

inline constexpr Parameter kInputParameter{
    .name = "input", .type = Type::kNode, .required = true, .help = "The node to read."};
inline constexpr Parameter kMaskParameter{
    .name = "mask", .type = Type::kNumberOrNode, .help = "Where the effect applies, from 0 to 1."};
inline constexpr Parameter kNodeSeedParameter{.name = "seed",
                                              .type = Type::kInteger,
                                              .fallback = "0",
                                              .help = "Picks another pattern. It is combined with the job's seed."};
inline constexpr auto kOperandParameters = std::to_array<Parameter>({
    {.name = "a", .type = Type::kNumberOrNode, .required = true, .help = "The first operand."},
    {.name = "b", .type = Type::kNumberOrNode, .required = true, .help = "The second operand."},
});

// The kernels that belong to no node. A node's own is the prefix and its name.
inline constexpr std::string_view kProgramKernel = "terrain.program";
inline constexpr std::string_view kResampleKernel = "terrain.resample";
inline constexpr std::string_view kRangeKernel = "terrain.range";

KILN_DECLARE_WIDE(std::span<const NodeType* const> node_types())

// Throws Error if there is none.
const NodeType& node_type(std::string_view name, Isa isa = active_isa());

// run_terrain_kernel, on a chosen instruction set.
Image run_terrain_kernel_on(Isa isa, std::string_view kernel, const KernelCall& call);

}  // namespace kiln
