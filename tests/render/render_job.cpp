#include "tests/render/render_job.h"

#include "job/job.h"
#include "plan/plan.h"
#include "render/renderer.h"
#include "shaders/kernels.h"
#include "tests/support/run_plan.h"

namespace kiln {
namespace {

// At the default samples, a frame of this side has enough paths for a pilot pass.
constexpr int kPilotedSize = 64;

Value laid_over(Value base, const Value& top) {
  for (const auto& [key, value] : top.entries()) base = base.with(key, value);
  return base;
}

}  // namespace

std::map<std::string, Image> RenderJob::render_outputs(const Value& job, int tile) {
  Value defaults = Value::parse(R"({"kind": "render", "size": 16, "filter": "box", "environment": {"color": 0}})");
  if (as_shipped_) defaults = defaults.with("size", kPilotedSize).with("filter", {});
  MemoryBlobs blobs;
  const Job loaded = load_job({folder_.write("job.json", laid_over(defaults, job).dump())}, blobs);
  Plan plan = make_plan(laid_over(loaded.settings, revision_), {.tile = tile});
  if (change_plan_) change_plan_(plan);
  for (Stage& stage : plan.stages) {
    if (stage.kernel == "render.trace") stage.parameters = stage.parameters.with("strict", true);
  }
  Renderer renderer;
  const std::vector<Raster> stages = run_plan(plan, blobs, [&](const std::string& kernel, const KernelCall& call) {
    if (kernel.starts_with(kRenderKernelPrefix)) return renderer.run(kernel, call);
    return kernel.starts_with(kPostKernelPrefix) ? run_post_kernel(kernel, call) : run_terrain_kernel(kernel, call);
  });
  std::map<std::string, Image> outputs;
  for (const auto& [id, stage] : plan.outputs) outputs[id.name()] = stages[stage].read(Rect::of(stages[stage].size()));
  return outputs;
}

glm::vec3 RenderJob::floor_color(const std::string& material, const std::string& job) {
  Value whole = laid_over(Value::parse(R"({"camera": {"position": [0, 0.5, 0], "look_at": [0, 0, 0], "up": [0, 0, -1],
                                                      "orthographic": true, "height": 0.001}})"),
                          Value::parse(job));
  std::vector<Value> objects = whole["objects"].items();
  objects.push_back(Value::parse(R"({"shape": "plane", "size": 100, "material": "floor"})"));
  whole = whole.with("objects", Value::list(objects))
              .with("materials", whole["materials"].with("floor", Value::parse(material)));
  return mean_color(render_outputs(whole).at("1"));
}

}  // namespace kiln
