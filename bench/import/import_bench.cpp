// Times the import of a generated model in each format, and of the environments that Kiln bakes.
// Any further arguments are jobs or models to time too.

#include <benchmark/benchmark.h>

#include <span>

#include "bench/import/hills.h"
#include "job/job.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

class HashingSink : public BlobSink {
 public:
  Hash put(std::string content) override { return Hash::of(content); }
};

void add_benchmark(const std::filesystem::path& file) {
  const auto time_import = [file](benchmark::State& state) {
    HashingSink blobs;
    while (state.KeepRunning()) benchmark::DoNotOptimize(load_job({file}, blobs));
  };
  benchmark::RegisterBenchmark(file.filename().c_str(), time_import)->Unit(benchmark::kMillisecond)->UseRealTime();
}

}  // namespace
}  // namespace kiln

int main(int count, char** arguments) {
  benchmark::Initialize(&count, arguments);
  const kiln::ScratchFolder folder;
  for (const auto& file : kiln::write_hills(folder, kiln::kMillionTriangleCells)) kiln::add_benchmark(file);
  kiln::add_benchmark(folder.write("studio.json", "{}"));
  kiln::add_benchmark(folder.write("sky.json", R"({"environment": {"sky": {}}})"));
  for (const char* file : std::span(arguments, count).subspan(1)) kiln::add_benchmark(file);
  benchmark::RunSpecifiedBenchmarks();
}
