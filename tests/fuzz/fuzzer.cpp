// libFuzzer's entry points. scripts/fuzz names the target, and the folder for its seeds, in the environment.

#include <tbb/global_control.h>

#include <algorithm>
#include <fstream>

#include "core/error.h"
#include "storage/home.h"
#include "tests/fuzz/target.h"

namespace kiln {
namespace {

const FuzzTarget& start_target() {
  const std::string name = environment_variable("KILN_FUZZ_TARGET").value_or("");
  const auto found = std::ranges::find(fuzz_targets(), name, &FuzzTarget::name);
  if (found == fuzz_targets().end()) throw Error("there is no fuzz target named \"{}\"", name);
  const std::filesystem::path corpus = environment_variable("KILN_FUZZ_CORPUS").value();
  for (int number = 0; const std::string& seed : (*found)->seeds()) {
    std::ofstream(corpus / fmt::format("seed-{}", number++), std::ios::binary) << seed;
  }
  return **found;
}

const FuzzTarget& target() {
  // With one thread, an input takes the same path each time.
  static const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  static const FuzzTarget& started = start_target();
  return started;
}

}  // namespace
}  // namespace kiln

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*words*/) {
  kiln::target();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  kiln::target().run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
