#include <fmt/core.h>

#include "client/commands.h"
#include "core/error.h"
#include "core/text.h"
#include "plan/plan.h"
#include "wire/plan_limits.h"

namespace kiln {
namespace {

class NamingSink : public BlobSink {
 public:
  Hash put(std::string content) override { return Hash::of(content); }
};

}  // namespace

Plan plan_locally(const Job& job, const std::filesystem::path& file, int tile) {
  try {
    Plan plan = make_plan(job.settings, {.tile = tile});
    check_plan_limits(plan);
    return plan;
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.string(), error.what());
  }
}

void check_command(const Console& console, const JobRequest& request) {
  NamingSink sink;
  const Job job = load_job(request, sink);
  const Plan plan = plan_locally(job, request.file, 0);
  int64_t tasks = 0;
  for (const Stage& stage : plan.stages) tasks += stage.given_tiles.empty() ? stage.tiling.count() : 0;
  for (const std::string& warning : job.warnings) Console::warn(warning);
  if (console.json) {
    Console::print_json(Value::object({{"valid", true},
                                       {"kind", job.settings["kind"]},
                                       {"tasks", tasks},
                                       {"warnings", Value::list({job.warnings.begin(), job.warnings.end()})}}));
  } else if (!console.quiet) {
    Console::print(
        fmt::format("{} is a valid {} job.", printable_line(request.file.string()), job.settings["kind"].text()));
  }
}

}  // namespace kiln
