#include "app/program.h"
#include "core/farm_errors.h"
#include "storage/home.h"
#include "tests/support/process.h"
#include "tests/support/toy_job.h"

namespace {

// With "fault": "memory", the tile at the origin holds 600 MB until it is cancelled.
kiln::Image run_kernel(const std::string& kernel, const kiln::KernelCall& call) {
  if (call.parameters["fault"] == "memory" && call.tile.x == 0 && call.tile.y == 0) {
    kiln::Image hoard({0, 0, 15'000, 10'000}, 1);
    kiln::wait_until("the worker restarts", [&] {
      call.checkpoint();
      return false;
    });
    return hoard;
  }
  kiln::Image tile = kiln::run_toy_kernel(kernel, call);
  if (kiln::environment_variable("TOY_ENGINE")) tile.at(0, call.tile.x, call.tile.y) = -1;
  return tile;
}

}  // namespace

// TOY_ENGINE sets another engine version, whose tiles begin with -1. TOY_CLASS sets the CPU class. TOY_LACKS names a
// kernel that the worker is without, and with TOY_BROKEN every kernel fails. TOY_FILL makes the first stage's kernel a
// family of that version.
int main(int count, char** words) {
  const std::string engine = kiln::environment_variable("TOY_ENGINE").value_or("toy");
  const auto worker_options = [&](int threads) {
    kiln::WorkerOptions options{.run_kernel = run_kernel};
    if (kiln::environment_variable("TOY_BROKEN")) {
      options.run_kernel = [](const std::string&, const kiln::KernelCall&) -> kiln::Image {
        throw kiln::Error("this machine is broken");
      };
    }
    kiln::v1::WorkerProfile& profile = *options.hello.mutable_profile();
    profile.set_engine(engine);
    profile.set_cpu_class(kiln::environment_variable("TOY_CLASS").value_or("plain"));
    profile.set_threads(threads);
    if (const auto kernel = kiln::environment_variable("TOY_LACKS")) profile.add_absent_kernels(*kernel);
    return options;
  };
  kiln::EngineVersion version{engine};
  if (const auto fill = kiln::environment_variable("TOY_FILL")) version.families["toy.fill"] = *fill;
  return kiln::run_program(count, words, {version, kiln::plan_toy_job, worker_options});
}
