#include "tests/farm/toy_farm.h"

#include <fstream>
#include <iterator>

#include "core/farm_errors.h"
#include "core/text.h"
#include "tests/support/run_plan.h"
#include "tests/support/toy_job.h"
#include "wire/messages.h"

namespace kiln {

v1::JobSpec ToyFarm::make_spec(const Value& settings, int tile) {
  v1::JobSpec spec;
  spec.set_key(random_hex(8));
  spec.set_name("secret-project.json");
  spec.set_engine("toy");
  spec.set_settings(settings.dump());
  spec.set_tile(tile);
  return spec;
}

int64_t ToyFarm::submit(const v1::JobSpec& spec) {
  Connection connection = connect();
  const v1::SubmitReply reply = connection.submit(spec, {});
  if (reply.job() != 0) return reply.job();
  connection.upload(unpack(reply.missing_blobs()), [&](const Hash& name) { return assets_.get(name); }, {});
  return connection.submit(spec, {}).job();
}

v1::JobStatus ToyFarm::status(int64_t job) const { return connect().list_jobs(job - 1, {}).jobs().at(0); }

void ToyFarm::await_note(int64_t job, std::string_view part) const {
  wait_until(fmt::format("job {}'s note has \"{}\"", job, part), [&] { return contains(status(job).note(), part); });
}

v1::JobUpdate ToyFarm::await_end(int64_t job) const {
  v1::WatchRequest request;
  request.set_job(job);
  v1::JobUpdate last;
  connect().watch(request, [&](const v1::JobUpdate& update) { last = update; }, {});
  return last;
}

Image ToyFarm::fetch(int64_t job) {
  Connection connection = connect();
  MemoryBlobs tiles;
  Raster raster{.blobs = &tiles};
  const auto receive = [&](const v1::JobUpdate& update) {
    if (update.has_spec()) raster.tiling = from_message(update.outputs(0).tiling());
    raster.tiles.resize(raster.tiling.count());
    for (int entry = 0; const Hash& blob : unpack(update.tiles().blobs()))
      raster.tiles[update.tiles().indices(entry++)] = blob;
    if (update.has_report() && update.status().state() != v1::JOB_STATE_DONE) throw Error("{}", update.status().note());
    if (update.wanted_blobs().empty()) return;
    connection.upload(unpack(update.wanted_blobs()), [&](const Hash& name) { return assets_.get(name); }, {});
  };
  v1::WatchRequest request;
  request.set_job(job);
  request.set_with_tiles(true);
  wait_until("every tile is fetched", [&] {
    connection.watch(request, receive, {});
    bool whole = true;
    const auto keep = [&](const Hash&, const Blob& blob) {
      whole = whole && blob;
      if (blob) tiles.put(*blob);
    };
    connection.download(raster.tiles, job, keep, {});
    return whole;
  });
  return raster.read(Rect::of(raster.size()));
}

void ToyFarm::expect_right_output(int64_t job, const Value& settings) {
  const Plan whole = plan_toy_job(settings.with("trap", {}).with("milliseconds", {}), 4096);
  const Raster expected = run_plan(whole, assets_, run_toy_kernel).back();
  EXPECT_TRUE(fetch(job) == expected.read(Rect::of(expected.size())));
}

std::vector<pid_t> ToyFarm::trapped() const {
  std::ifstream file(trap_ / "entered");
  return {std::istream_iterator<pid_t>(file), {}};
}

void ToyFarm::await_trapped(size_t count) const {
  wait_until("a task enters the trap", [&] { return trapped().size() >= count; });
}

}  // namespace kiln
