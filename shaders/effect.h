#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "core/parameter.h"
#include "core/stage.h"

namespace kiln {

// The channels of the stage that EffectPlanner::surfaces() adds.
inline constexpr int kDepthChannel = 0;
inline constexpr int kNormalChannel = 1;  // and the next two
inline constexpr int kObjectChannel = 4;

// Adds the stages of one effect to a plan.
class EffectPlanner {
 public:
  // `tile`, `add_surfaces` and `frame` are as in plan/plan.h.
  EffectPlanner(Plan& plan, std::string_view effect, int tile, std::function<int(int factor)> add_surfaces,
                const Rect& frame);

  // The whole frame, in the picture's cells. It differs from the picture's grid for a crop or an EXR's data window.
  const Rect& frame() const { return frame_; }
  Size grid(int stage) const { return plan_->stages.at(stage).tiling.grid; }

  // Each adds a stage that runs one of the effect's steps, and returns it. Its grid is that of its first input unless
  // one is given.
  int add(std::string_view step, const Value& parameters, const std::vector<StageInput>& inputs);
  int add(std::string_view step, const Value& parameters, const std::vector<StageInput>& inputs, Size cells);

  // Adds the depth, normals and objects that the camera sees. Throws InputError if the job has no scene.
  int surfaces(int factor);

 private:
  Plan* plan_;
  std::string_view effect_;
  int tile_;
  std::function<int(int factor)> add_surfaces_;
  Rect frame_;
};

// A kernel, which workers know as "post.<effect>.<step>".
struct EffectStep {
  std::string_view name;
  Image (*run)(const KernelCall& call) = nullptr;
};

// shaders/post/NAME.wide.cpp defines one of these, named NAME_effect.
struct EffectType {
  Declaration declaration;
  std::span<const EffectStep> steps;
  // Adds the effect's stages after `picture` and returns the last. Both hold premultiplied linear RGBA, whose colours
  // may be negative.
  int (*plan)(EffectPlanner& planner, int picture, const Value& parameters) = nullptr;
  // Whether it carries light into empty pixels, which a data window must then have room for.
  bool spreads = false;
};

// Throws InputError if there is none.
const EffectType& effect_named(std::string_view name);

}  // namespace kiln
