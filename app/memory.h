#pragma once

#include <cstdint>
#include <functional>
#include <thread>

namespace kiln {

// In bytes.
struct MemoryUse {
  // What this process holds and the kernel cannot drop.
  int64_t own = 0;
  int64_t machine_available = 0;
  int64_t swap_free = 0;

  static MemoryUse now();
};

struct MemoryLimits {
  // The machine's memory, or its control group's limit.
  int64_t allowance = 0;
  // The user's own, which swap does not stretch.
  int64_t cap = INT64_MAX;

  // How much more the process can safely take before it would be killed for memory.
  int64_t headroom(const MemoryUse& use) const;
};

// The kernel's out-of-memory killer gives no warning, so this watches on a thread of its own and calls `on_exhausted`
// just before.
std::jthread guard_memory(MemoryLimits limits, int threads, std::function<void()> on_exhausted);

// Tiles come and go by the thousand. Left to itself, glibc gives their memory back and faults it in again each time.
// Call it while there is one thread. Linking it also replaces the over-aligned forms of new and delete.
void keep_freed_memory();

}  // namespace kiln
