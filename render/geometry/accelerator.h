#pragma once

#include "core/isa.h"
#include "render/geometry/geometry.h"
#include "scene/embree.h"

namespace kiln {

// Embree's tree over a geometry, which must outlive it. A hit's part is its instance ID if it has one, and otherwise
// its geometry ID.
class Accelerator {
 public:
  // `filter` is run on hits on the parts that have a Part::kFiltered flag, or for a shadow ray a
  // Part::kFilteredInShadow flag. Throws Error if memory runs out.
  Accelerator(const Geometry& geometry, Isa isa, RTCFilterFunctionN filter);
  ~Accelerator();

  RTCScene scene() const { return scene_.get(); }

 private:
  // Embree's scenes keep pointers to the TBB context that they were built in, and TBB follows them whenever any work
  // in the process is cancelled. So that context must outlive them.
  struct BuildContext;
  std::unique_ptr<BuildContext> context_;
  embree::Owned<RTCDevice> device_;
  embree::Owned<RTCScene> scene_;
};

}  // namespace kiln
