#include "shaders/effect.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/isa.h"
#include "core/isa_list.h"
#include "core/suggest.h"
#include "shaders/families.h"
#include "shaders/kernels.h"

namespace kiln {

KILN_DECLARE_WIDE(std::span<const EffectType* const> effect_types())

namespace {

constexpr int kUsualTile = 256;
// Most of an effect's time goes on moving tiles, so it follows the number of cells read.
constexpr double kCostPerCellRead = 20;

}  // namespace

EffectPlanner::EffectPlanner(Plan& plan, std::string_view effect, int tile, std::function<int(int)> add_surfaces,
                             const Rect& frame)
    : plan_(&plan),
      effect_(effect),
      tile_(tile > 0 ? tile : kUsualTile),
      add_surfaces_(std::move(add_surfaces)),
      frame_(frame) {}

int EffectPlanner::add(std::string_view step, const Value& parameters, const std::vector<StageInput>& inputs) {
  return add(step, parameters, inputs, grid(inputs.front().stage));
}

int EffectPlanner::add(std::string_view step, const Value& parameters, const std::vector<StageInput>& inputs,
                       Size cells) {
  int finest = 1;
  for (const StageInput& input : inputs) finest = std::max(finest, input.reach.multiply);
  // A task that reads a finer grid gets a smaller tile, so that its input stays about two tiles across.
  const int side = std::min(tile_, ceil_divide(2 * tile_, finest));
  return plan_->add({.kernel = fmt::format("{}{}.{}", kPostKernelPrefix, effect_, step),
                     .label = std::string(effect_),
                     .parameters = parameters,
                     .tiling = {cells, {side, side}},
                     .inputs = inputs,
                     .cell_cost = kCostPerCellRead * finest * finest});
}

int EffectPlanner::surfaces(int factor) {
  if (!add_surfaces_) {
    throw InputError("post: {} needs a scene's depth and normals, which a picture lacks; use it in a render", effect_);
  }
  return add_surfaces_(factor);
}

const EffectType& effect_named(std::string_view name) {
  const EffectType* type = find_declared(KILN_WIDE(active_isa(), effect_types)(), name);
  if (type == nullptr) throw InputError("there is no effect named {}", in_quotes(name));
  return *type;
}

std::vector<const Declaration*> effect_family() { return declarations_of(KILN_WIDE(active_isa(), effect_types)()); }

Image run_post_kernel(std::string_view kernel, const KernelCall& call) {
  for (const EffectType* type : KILN_WIDE(active_isa(), effect_types)()) {
    for (const EffectStep& step : type->steps) {
      if (kernel == fmt::format("{}{}.{}", kPostKernelPrefix, type->declaration.name, step.name)) return step.run(call);
    }
  }
  throw Error("there is no kernel named {}", in_quotes(kernel));
}

}  // namespace kiln
