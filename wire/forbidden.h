#pragma once

#include "core/error.h"

namespace kiln {

// The coordinator knows the caller, whose role does not allow the call.
class Forbidden : public Error {
 public:
  using Error::Error;
};

}  // namespace kiln
