#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

// A parser, with the promises that it must keep for any bytes.
struct FuzzTarget {
  std::string_view name;
  // Inputs that it accepts. They are made in the project's root, where the examples are.
  std::vector<std::string> (*seeds)();
  // Returns whether the input was accepted. It throws, or crashes, only if a promise is broken.
  bool (*run)(std::string_view input);
};

extern const FuzzTarget kJobTarget;
extern const FuzzTarget kFramesTarget;
extern const FuzzTarget kBlobTarget;
extern const FuzzTarget kModelTarget;
extern const FuzzTarget kRpcTarget;

std::span<const FuzzTarget* const> fuzz_targets();

// Throws std::logic_error, which no target takes for a refusal.
void require(bool holds, std::string_view promise);
void require_plain(std::string_view message);

// Loads a job or model as `kiln check` does. It must be refused in plain text, or else give what a worker accepts.
bool check_job(const std::filesystem::path& file, std::vector<std::string> overrides);

}  // namespace kiln
