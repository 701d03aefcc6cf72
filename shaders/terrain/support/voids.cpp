#include "shaders/terrain/support/voids.h"

namespace kiln {
namespace {

constexpr int kRelaxations = 12;

Image average_known(const Image& fine, const Rect& tile) {
  Image coarse(tile, 1);
  for (int y = tile.y; y < tile.bottom(); ++y) {
    for (int x = tile.x; x < tile.right(); ++x) {
      double sum = 0;
      int known = 0;
      for (int corner = 0; corner < 4; ++corner) {
        const float height = fine.at(0, 2 * x + corner % 2, 2 * y + corner / 2);
        if (height == kVoidHeight) continue;
        sum += height;
        ++known;
      }
      coarse.at(0, x, y) = known > 0 ? static_cast<float>(sum / known) : kVoidHeight;
    }
  }
  return coarse;
}

Image fill_from_coarser(const Image& fine, const Image& coarse, const Rect& tile) {
  Image sheet = fine;
  std::vector<glm::ivec2> voids;
  const Rect& region = fine.rect();
  for (int y = region.y; y < region.bottom(); ++y) {
    for (int x = region.x; x < region.right(); ++x) {
      if (fine.at(0, x, y) != kVoidHeight) continue;
      sheet.at(0, x, y) = coarse.at(0, floor_divide(x, 2), floor_divide(y, 2));
      if (x > region.x && y > region.y && x + 1 < region.right() && y + 1 < region.bottom()) voids.emplace_back(x, y);
    }
  }
  Image next = sheet;
  for (int step = 0; step < kRelaxations; ++step) {
    for (const glm::ivec2 cell : voids) {
      const auto near = [&](int east, int south) { return sheet.at(0, cell.x + east, cell.y + south); };
      next.at(0, cell.x, cell.y) = (near(0, 0) + near(-1, 0) + near(1, 0) + near(0, -1) + near(0, 1)) / 5;
    }
    std::swap(sheet, next);
  }
  Image result(tile, 1);
  result.paste(sheet);
  return result;
}

}  // namespace

bool is_mask_import(const Value& parameters) {
  if (!parameters.has("range")) return false;
  const glm::dvec2 range = precise_pair(parameters["range"]);
  return std::min(range.x, range.y) >= 0 && std::max(range.x, range.y) <= 1;
}

int plan_void_filling(NodePlanner& node, int stage) {
  const Size size = node.size_of(stage);
  // The importer refuses a file without any height, so this cell is known.
  if (size == Size{1, 1}) return stage;
  const int coarser = node.add({.size = {ceil_divide(size.width, 2), ceil_divide(size.height, 2)},
                                .inputs = {{stage, {.multiply = 2}}},
                                .cell_cost = 4});
  const Reach above{.halo_x = kRelaxations / 2, .halo_y = kRelaxations / 2, .divide = 2};
  return node.add({.size = size,
                   .inputs = {{stage, Reach::halo(kRelaxations)}, {plan_void_filling(node, coarser), above}},
                   .cell_cost = 2});
}

Image run_void_filling(const PassCall& call) {
  if (call.inputs.size() == 1) return average_known(call.inputs[0], call.tile);
  return fill_from_coarser(call.inputs[0], call.inputs[1], call.tile);
}

}  // namespace kiln
