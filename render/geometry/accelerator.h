#pragma once

#include "core/isa.h"
#include "render/geometry/geometry.h"
#include "render/recent.h"
#include "scene/embree.h"

namespace kiln {

struct Tree;

// The trees that frames have in common: of all that is still, and of each large mesh that moves.
struct SharedTrees {
  InUse<embree::Owned<RTCDevice>> device;
  InUse<Tree> trees;
};

// Embree's trees over a geometry, which must outlive it. A hit's part is its instance ID if it has one, and otherwise
// its geometry ID.
class Accelerator {
 public:
  // `filter` is run on hits on the parts that have a Part::kFiltered flag, or for a shadow ray a
  // Part::kFilteredInShadow flag. Throws Error if memory runs out.
  Accelerator(const Geometry& geometry, Isa isa, RTCFilterFunctionN filter, SharedTrees* shared);
  // One tree over just these parts, even if they have no surface. `filter` is run on every hit.
  Accelerator(const Geometry& geometry, std::span<const uint32_t> parts, Isa isa, RTCFilterFunctionN filter);

  // A ray is cast at each in turn. There are two if some parts are still and others move: an instance of the still
  // ones would slow every ray more.
  std::span<const RTCScene> scenes() const { return scenes_; }

 private:
  std::vector<std::shared_ptr<const Tree>> trees_;
  std::vector<RTCScene> scenes_;
};

}  // namespace kiln
