#pragma once

#include <functional>
#include <optional>
#include <string>

namespace kiln {

struct IsolatedLimits {
  size_t memory_bytes = 0;
  size_t processor_seconds = 0;
};

// Runs `work` in a copy of this process, for a library that bad input can crash. Returns its result, or nothing if it
// crashed or passed a limit, and passes on its InputError. The copy has no other thread, so `work` must not use TBB or
// take a lock that another thread could hold.
std::optional<std::string> run_isolated(const IsolatedLimits& limits, const std::function<std::string()>& work);

}  // namespace kiln
