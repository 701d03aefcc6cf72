#pragma once

#include <glm/vec2.hpp>

#include "core/value.h"
#include "picture/metering.h"

namespace kiln {

// What a job's settings say about how to show it.
struct Look {
  explicit Look(const Value& settings);

  MeteringSettings metering;
  // The job's tone map names a file. The coordinator opens none, so the standard tone map stands in.
  bool is_replaced = false;
  // A terrain's, in metres.
  glm::dvec2 extent{1};
};

}  // namespace kiln
