#pragma once

#include <chrono>
#include <filesystem>
#include <stop_token>

// A child process that may be taken over by what it reads, and must still do no harm.
//
// It works in a folder with two parts: it may read `in`, and read and write `out`. Landlock keeps it from every other
// file but the system's libraries. A seccomp filter leaves it no network, no other program, no links and no signals.
namespace kiln {

struct SandboxLimits {
  std::chrono::seconds time{0};
  int64_t memory_bytes = 0;
  // Of all that it writes.
  int64_t disk_bytes = 0;
};

// Runs this program again in the folder, with `command` and its limits as arguments, and waits. Nothing that it
// started outlives this. Throws InputError if it passes a limit or crashes, and Interrupted if stopped.
void run_in_sandbox(const char* command, const std::filesystem::path& folder, const SandboxLimits& limits,
                    const std::stop_token& stop);

// The child calls this first, while it has one thread, with the two arguments after its command. Throws Error if the
// kernel cannot confine it.
void enter_sandbox(const char* memory_bytes, const char* disk_bytes);

}  // namespace kiln
