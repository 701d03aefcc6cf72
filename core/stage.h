#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/blob.h"
#include "core/image.h"
#include "core/output_id.h"
#include "core/tiling.h"
#include "core/value.h"

namespace kiln {

// Which cells of an earlier stage a tile reads: its own rectangle, scaled by multiply / divide and rounded outwards,
// then grown by the halo. A reduction is a stage with a smaller grid, and a frame-wide value is read whole.
struct Reach {
  int halo_x = 0;
  int halo_y = 0;
  int multiply = 1;
  int divide = 1;
  bool whole = false;
  // The scale down the grid, where it is not the same as across.
  int multiply_y = 0;
  int divide_y = 0;
  // The tiles hold lists, whose lengths differ. Their channels are stacked, instead of their cells being joined.
  bool stacked = false;
  // In place of the scale, for a source that is moved or turned: cell (x, y) lies at column t[0] + t[1] x + t[2] y and
  // row t[3] + t[4] x + t[5] y of it. The rectangle around the tile is held within the source before it is grown.
  std::optional<std::array<double, 6>> transform;

  static Reach halo(int cells) { return {.halo_x = cells, .halo_y = cells}; }
  static Reach everything() { return {.whole = true}; }
  static Reach lists() { return {.whole = true, .stacked = true}; }

  Rect region(const Rect& tile, Size source_grid) const;
  // What a kernel is given of the source, for one of its tiles.
  Image read(const Rect& tile, const Tiling& source, const std::function<Blob(int index)>& load_tile) const {
    const Rect cells = region(tile, source.grid);
    return stacked ? source.stack(cells, load_tile) : source.assemble(cells, load_tile);
  }
};

struct StageInput {
  int stage = 0;  // an earlier one
  Reach reach;
};

// Says that a stage shows a frame before that is finished.
struct Draft {
  int64_t frame = 0;
  // Of two drafts, the one with more is the better. Zero for one that has fewer pixels than the frame.
  int samples = 0;
  // The part of the stage's grid that covers the picture.
  Rect window;
};

// One kernel applied to every tile of a grid. Each tile is a task, and its result is an encoded Image.
struct Stage {
  std::string kernel;
  // What the user sees in progress and errors. It is not part of a task's name.
  std::string label;
  Value parameters;
  // Every blob that the kernel may ask for. A stage that has some of its own may share the rest with others, as the
  // frames of an animation do.
  std::vector<Hash> assets;
  std::shared_ptr<const std::vector<Hash>> shared_assets;
  Tiling tiling;
  std::vector<StageInput> inputs;
  // An imported grid has no kernel and no tasks: these are its tiles.
  std::vector<Hash> given_tiles;
  // Roughly the nanoseconds that one core spends on a cell. It weighs progress and is not part of a task's name.
  double cell_cost = 1;
  // If set, it names the tasks in place of the parameters and inputs, which then only say how the result is reached.
  Value identity;
  // A later stage takes its place, so its tiles are deleted once they have been read.
  bool is_transient = false;
  std::optional<Draft> draft;
};

// A stage whose tiles go to the client.
struct PlanOutput {
  OutputId id;
  int stage = 0;
};

// If the store has every result of this stage, which has an identity, the job is quicker with these keys laid over its
// settings.
struct Shortcut {
  Stage stage;
  Value settings;
};

struct Plan {
  std::vector<Stage> stages;
  std::vector<PlanOutput> outputs;
  // The best comes first.
  std::vector<Shortcut> shortcuts;

  int add(Stage stage) {
    stages.push_back(std::move(stage));
    return static_cast<int>(stages.size()) - 1;
  }
};

// All that a kernel may know. Its result covers exactly `tile`, and each cell is the same for any tiling.
struct KernelCall {
  Value parameters;
  Size grid;
  Rect tile;
  // One image for each of the stage's inputs, over the region that its Reach gives.
  std::span<const Image> inputs;
  BlobSource& assets;
  // A kernel that can run long calls this about once a second or more, from any thread. It shows that the task is
  // alive, and throws if the task has been cancelled.
  std::function<void()> checkpoint = [] {};
};

inline Rect Reach::region(const Rect& tile, Size source_grid) const {
  if (whole) return Rect::of(source_grid);
  if (transform) {
    const auto span = [&](const double* terms, int cells) {
      const double first = terms[0] + terms[1] * tile.x + terms[2] * tile.y;
      const double across = terms[1] * (tile.width - 1);
      const double down = terms[2] * (tile.height - 1);
      const auto cell = [&](double place) { return static_cast<int>(std::clamp(place, 0.0, cells - 1.0)); };
      return std::pair(cell(first + std::min(across, 0.0) + std::min(down, 0.0)),
                       cell(first + std::max(across, 0.0) + std::max(down, 0.0)) + 1);
    };
    const auto [left, right] = span(transform->data(), source_grid.width);
    const auto [top, bottom] = span(transform->data() + 3, source_grid.height);
    return Rect::between(left, top, right, bottom).grown(halo_x, halo_y);
  }
  const auto scaled = [](int start, int end, int64_t times, int64_t over) {
    return std::pair<int, int>(floor_divide(start * times, over), ceil_divide(end * times, over));
  };
  const auto [left, right] = scaled(tile.x, tile.right(), multiply, divide);
  const auto [top, bottom] = divide_y == 0 ? scaled(tile.y, tile.bottom(), multiply, divide)
                                           : scaled(tile.y, tile.bottom(), multiply_y, divide_y);
  return Rect::between(left, top, right, bottom).grown(halo_x, halo_y);
}

}  // namespace kiln
