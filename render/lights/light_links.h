#pragma once

#include <map>

#include "render/geometry/geometry.h"
#include "render/lights/light_tables.h"

namespace kiln {

// Light linking and shadow linking. A set of objects is named by an object attribute, and gets a bit when a light first
// asks for it. An emissive object names its sets by having an attribute ".link_receivers:SET" or ".link_blockers:SET".
//
// This also collects the lights' controls. All that it is given must outlive it.
class LightLinker {
 public:
  LightLinker(const Scene& scene, LightTables& tables);

  // Throws InputError past 32 sets.
  LightControls controls_for(const LightOptions& options, bool is_seen_by_default);
  // Returns its index in the tables.
  int32_t add(const LightControls& controls);

  void add_emissive_parts(const Geometry& geometry);
  // Once all lights have been added. It marks the parts that some shadow rays pass through.
  void finish(Geometry& geometry);

 private:
  int32_t bit_of(const std::string& set);

  const Scene& scene_;
  LightTables& tables_;
  std::map<std::string, int32_t> bits_;
};

}  // namespace kiln
