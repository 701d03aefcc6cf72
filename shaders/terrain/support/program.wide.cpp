#include <deque>

#include "shaders/terrain/support/fused.h"
#include "shaders/terrain/support/shared_kernels.h"
#include "shaders/terrain/support/stencil.h"

namespace kiln::KILN_ISA {
namespace {

int whole(const Value& value) { return static_cast<int>(value.integer()); }

// Reads a stored field where a warp has moved the samples to.
BlockFunction sample_displaced(const Image& image, int first_channel, const MapGrid& grid) {
  const glm::vec2 cells_per_metre(1.0 / grid.spacing());
  return per_sample([&image, first_channel, cells_per_metre, size = grid.size](const Spot& spot) {
    const Float east = spot.displacement(0) * cells_per_metre.x;
    const Float south = spot.displacement(1) * cells_per_metre.y;
    // Past the map's edge nothing changes, so the planner's halo stops there.
    const auto moved = [](Int cell, Float cells, int samples) {
      const auto limit = static_cast<float>(samples);
      return clamp(cell + to_int(clamp(floor(cells), -limit, limit)), -1, samples - 1);
    };
    return sample_between(image, first_channel + spot.channel, moved(spot.column(), east, size.width),
                          moved(spot.row(), south, size.height), fract(east), fract(south));
  });
}

class NodeProgram {
 public:
  explicit NodeProgram(const KernelCall& call) : grid_(MapGrid::of(call.parameters["map"], call.grid)) {
    for (const Value& step : call.parameters["steps"].items()) add(step, call.inputs);
    for (const Value& index : call.parameters["results"].items()) results_.push_back(&steps_.at(whole(index)));
  }

  Image run(const KernelCall& call) {
    int channels = 0;
    for (const Step* step : results_) channels += step->block.channels;
    Image result(call.tile, channels);
    for (int y = call.tile.y; y < call.tile.bottom(); y += kNodeBlockHeight) {
      for (int x = call.tile.x; x < call.tile.right(); x += kNodeBlockWidth) {
        const Rect block = Rect{x, y, kNodeBlockWidth, kNodeBlockHeight}.intersection(call.tile);
        for (Step& step : steps_) evaluate(step, block);
        collect(block, result);
      }
      call.checkpoint();
    }
    return result;
  }

 private:
  struct alignas(64) Plane {
    std::array<float, kNodeBlockArea> samples;
  };

  struct Step {
    std::string name;
    FieldView view;
    NodeBlock block;
    std::vector<Plane> planes;
    BlockFunction function;
    // Without a function, the view is of this image.
    const Image* image = nullptr;
    int first_channel = 0;
  };

  struct Constant {
    std::array<float, size_t{3} * kNodeBlockWidth> rows;
    FieldView view;
  };

  void add(const Value& written, std::span<const Image> inputs) {
    Step& step = steps_.emplace_back();
    const int channels = step.block.channels = whole(written["channels"]);
    if (written.has("displacement")) step.block.displacement = &steps_.at(whole(written["displacement"])).view;
    if (written.has("input")) {
      step.image = &inputs[whole(written["input"])];
      step.first_channel = whole(written["channel"]);
      if (step.block.displacement == nullptr) return;
      step.function = sample_displaced(*step.image, step.first_channel, grid_);
    } else {
      step.name = written["name"].text();
      const auto field = [&](std::string_view parameter) {
        const Value wire = written["wires"][parameter];
        return wire.is_null() ? constant(written["parameters"][parameter].vec3()) : &steps_.at(whole(wire)).view;
      };
      step.function = node_type(written["type"].text(), Isa::KILN_ISA)
                          .prepare({written["parameters"], grid_, static_cast<uint32_t>(written["seed"].integer()),
                                    field, whole(written["result"])});
    }
    step.planes.resize(channels);
    step.block.results = reinterpret_cast<float*>(step.planes.data());
    step.view = {step.block.results, kNodeBlockWidth, channels > 1 ? kNodeBlockArea : 0};
  }

  const FieldView* constant(glm::vec3 value) {
    Constant& made = constants_.emplace_back();
    for (int i = 0; i < std::ssize(made.rows); ++i) made.rows[i] = value[i / kNodeBlockWidth];
    made.view = {made.rows.data(), 0, kNodeBlockWidth};
    return &made.view;
  }

  void evaluate(Step& step, const Rect& block) const {
    if (!step.function) {
      step.view = FieldView::of(*step.image, step.first_channel, block, step.block.channels);
      return;
    }
    step.block.rect = block;
    step.function(step.block);
    if (step.image != nullptr) return;
    for (int channel = 0; channel < step.block.channels; ++channel) {
      expect_finite({step.block.result(0, 0, channel), kNodeBlockWidth}, block, grid_, step.name);
    }
  }

  void collect(const Rect& block, Image& result) const {
    int plane = 0;
    for (const Step* step : results_) {
      const FieldView view = step->view;
      for (int channel = 0; channel < step->block.channels; ++channel, ++plane) {
        for (int y = 0; y < block.height; ++y) {
          float* row = result.cell(plane, block.x, block.y + y);
          // Adding zero settles the sign of a zero, on which x86 and ARM disagree after a minimum.
          for (int x = 0; x < block.width; x += kLanes) (Float::load(view.at(x, y, channel)) + 0.0F).store(row + x);
        }
      }
    }
  }

  MapGrid grid_;
  // Deques, since views are held by address.
  std::deque<Step> steps_;
  std::deque<Constant> constants_;
  std::vector<const Step*> results_;
};

}  // namespace

Image run_node_program(const KernelCall& call) { return NodeProgram(call).run(call); }

}  // namespace kiln::KILN_ISA
