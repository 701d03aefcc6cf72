#include "worker/task_runner.h"

#include <algorithm>

#include "core/at_exit.h"
#include "core/farm_errors.h"
#include "core/mipmap_index.h"
#include "core/text.h"
#include "core/waiting.h"
#include "wire/limits.h"
#include "wire/messages.h"

namespace kiln {
namespace {

// Whether computing a tile again would be as quick as writing, reading and checking a file. A stage with assets would
// first have to prepare its scene again.
bool is_cheap(const LeasedStage& stage, Seconds in_kernel, std::string_view tile) {
  constexpr double kFileBytesPerSecond = 300e6;
  constexpr Seconds kMakingAFile{2e-4};
  const Seconds as_file = kMakingAFile + Seconds(static_cast<double>(tile.size()) / kFileBytesPerSecond);
  return stage.assets.empty() && in_kernel < as_file;
}

}  // namespace

class TaskRunner::Assets : public BlobSource {
 public:
  Assets(TaskRunner& runner, const LeasedTask& task) : runner_(runner), task_(task) {}

  Blob get(const Hash& name) override {
    if (std::ranges::binary_search(task_.stage->assets, name)) return runner_.get(name, task_);
    // The renderer has its own cache for tiles, which would only push other blobs out of memory.
    Blob blob = runner_.blobs_.read_saved(name);
    if (!blob) blob = runner_.get(name, task_);
    // No other blob is uploaded, so it would be found on the client's machine alone.
    if (!MipmapIndex::is_tile(*blob)) {
      throw Error("{} asked for blob {}, which its stage does not list", task_.stage->kernel, name.hex());
    }
    return blob;
  }

 private:
  TaskRunner& runner_;
  const LeasedTask& task_;
};

// TBB counts a calling thread in its limit, but no caller enters this arena.
TaskRunner::TaskRunner(FarmBlobs& blobs, KernelRunner run_kernel, int threads, Log log)
    : blobs_(blobs),
      run_kernel_(std::move(run_kernel)),
      log_(std::move(log)),
      parallelism_(tbb::global_control::max_allowed_parallelism, threads + 1),
      arena_(threads, /*reserved_for_masters=*/0) {}

v1::Result TaskRunner::run(LeasedTask& task) {
  v1::Result result;
  *result.mutable_task() = task.lease.task();
  const auto fail = [&](v1::Fault fault, std::string_view message) {
    result.set_fault(fault);
    result.set_message(printable(message.substr(0, limits::kNoteBytes)));
  };
  try {
    fetch_and_compute(task, result);
  } catch (const InputError& error) {
    fail(v1::FAULT_BAD_INPUT, error.what());
  } catch (const MissingBlob& error) {
    fail(v1::FAULT_MISSING_BLOB, error.what());
  } catch (const std::bad_alloc&) {
    fail(v1::FAULT_ERROR, "it ran out of memory");
  } catch (const std::exception& error) {
    fail(task.cancel.stop_requested() ? v1::FAULT_RETURNED : v1::FAULT_ERROR, error.what());
  }
  return result;
}

void TaskRunner::rest() {
  whole_inputs_.clear();
  blobs_.free_memory();
}

void TaskRunner::fetch_and_compute(LeasedTask& task, v1::Result& result) {
  const std::stop_token stop = task.cancel.get_token();
  std::vector<Hash> inputs;
  for (const std::string& blobs : task.lease.inputs()) std::ranges::copy(unpack(blobs), std::back_inserter(inputs));
  persist(task, [&] { blobs_.prefetch(inputs, 0, stop); });

  Tile tile;
  {
    const bool first = task.stage->enter(stop);
    const AtExit open([&] { task.stage->open(); });
    if (first) persist(task, [&] { blobs_.prefetch(task.stage->assets, 0, stop); });
    tile = compute_in_arena(task);
  }
  result.set_seconds(tile.seconds);
  result.set_own_setup_seconds(tile.setup_seconds);
  result.set_setup_seconds(task.stage->setup_seconds());
  result.mutable_blob()->assign(tile.name.bytes());
  if (blobs_.travels_inline(tile.blob->size())) {
    blobs_.remember(tile.name, tile.blob);
    result.set_content(*tile.blob);
  } else {
    persist(task, [&] { blobs_.publish(tile.name, tile.blob, tile.is_cheap, stop); });
    disk_full_ = false;
  }
}

// A thread takes a whole task if one is waiting, and otherwise helps with another's. Isolation keeps a thread that is
// waiting inside a kernel, perhaps with a lock held, from starting a second task.
TaskRunner::Tile TaskRunner::compute_in_arena(LeasedTask& task) {
  std::unique_lock lock(waiting_mutex_);
  std::future<Tile> tile = waiting_.emplace(task.number, [&] { return compute(task); }).first->second.get_future();
  lock.unlock();
  arena_.enqueue([this] { tbb::this_task_arena::isolate([&] { compute_oldest(); }); });
  tile.wait();
  task.checkpoints = LeasedTask::kNotRunning;
  return tile.get();
}

// So the tasks that waited for a scene run before another scene takes its place.
void TaskRunner::compute_oldest() {
  std::unique_lock lock(waiting_mutex_);
  const auto oldest = waiting_.extract(waiting_.begin());
  lock.unlock();
  oldest.mapped()();
}

TaskRunner::Tile TaskRunner::compute(LeasedTask& task) {
  task.begun = true;
  if (task.cancel.stop_requested()) throw Interrupted();
  task.checkpoints = 0;
  const Clock::time_point start = Clock::now();
  LeasedStage& stage = *task.stage;
  const Rect tile = stage.tiling.rect(task.lease.tile());
  double setup_seconds = 0;
  const auto checkpoint = [&] {
    if (++task.checkpoints == 1) stage.note_setup(setup_seconds = Seconds(Clock::now() - start).count());
    stage.open();
    if (task.cancel.stop_requested()) throw Interrupted();
  };
  Assets assets(*this, task);
  const WholeInputs::Images inputs = inputs_of(task, tile);
  const Clock::time_point assembled = Clock::now();
  const Image image =
      run_kernel_(stage.kernel, {stage.parameters, stage.tiling.grid, tile, *inputs, assets, checkpoint});
  const Seconds in_kernel = Clock::now() - assembled;
  if (image.rect() != tile) throw Error("{} did not cover exactly its tile", stage.kernel);
  const Blob blob = std::make_shared<const std::string>(image.encode());
  return {Hash::of(*blob), blob, Seconds(Clock::now() - start).count(), is_cheap(stage, in_kernel, *blob),
          stage.assets.empty() ? 0 : setup_seconds};
}

WholeInputs::Images TaskRunner::inputs_of(const LeasedTask& task, const Rect& tile) {
  const LeasedStage& stage = *task.stage;
  const auto assemble = [&] { return assemble_inputs(task, tile); };
  // A window counts too, if it lies in one place for every tile.
  const auto is_whole = [](const LeasedStage::Source& source) {
    const auto& terms = source.reach.transform;
    return source.reach.whole || (terms && *terms == std::array<double, 6>{(*terms)[0], 0, 0, (*terms)[3], 0, 0});
  };
  if (stage.tiling.count() == 1 || stage.sources.empty() || !std::ranges::all_of(stage.sources, is_whole)) {
    return std::make_shared<const std::vector<Image>>(assemble());
  }
  std::string key;
  for (const std::string& blobs : task.lease.inputs()) key += Hash::of(blobs).bytes();
  for (const auto& [tiling, reach] : stage.sources) {
    const Rect region = reach.region(tile, tiling.grid);
    key += fmt::format(" {} {} {} {}", region.x, region.y, region.width, region.height);
  }
  return whole_inputs_.find_or_assemble(Hash::of(key), assemble);
}

std::vector<Image> TaskRunner::assemble_inputs(const LeasedTask& task, const Rect& tile) {
  std::vector<Image> inputs;
  for (int index = 0; const auto& [tiling, reach] : task.stage->sources) {
    const std::vector<Hash> blobs = unpack(task.lease.inputs().at(index++));
    size_t next = 0;
    inputs.push_back(reach.read(tile, tiling, [&](int) { return get(blobs.at(next++), task); }));
  }
  return inputs;
}

Blob TaskRunner::get(const Hash& name, const LeasedTask& task) {
  Blob blob;
  persist(task, [&] { blob = blobs_.get(name, 0, task.cancel.get_token()); });
  return blob;
}

void TaskRunner::persist(const LeasedTask& task, const std::function<void()>& transfer) {
  for (Backoff backoff;;) {
    try {
      transfer();
      return;
    } catch (const DiskFull& error) {
      if (!disk_full_.exchange(true)) log_.warn("work is paused until there is room", {{"reason", error.what()}});
    } catch (const Unavailable&) {   // NOLINT(bugprone-empty-catch): the worker's stream reports it.
    } catch (const AccessDenied&) {  // NOLINT(bugprone-empty-catch): the same.
    }
    if (!backoff.wait(task.cancel.get_token())) throw Interrupted();
  }
}

}  // namespace kiln
