#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace kiln {

// What this process may use, after its CPU affinity and its control groups, of version 1 or 2.
struct Allowance {
  int threads = 1;
  int64_t memory = 0;

  // Reads /proc and /sys under `root`.
  static Allowance of_this_process(const std::filesystem::path& root = "/");
};

// The bytes that KILN_MEMORY_GB allows, or far more than any machine has.
int64_t memory_cap();

std::string host_name();

// Each worker's connection takes a descriptor, and the usual soft limit is 1,024.
void raise_file_limit();

}  // namespace kiln
