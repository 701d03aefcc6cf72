#include "worker/leased_task.h"

#include <algorithm>

#include "core/farm_errors.h"
#include "wire/messages.h"

namespace kiln {

LeasedStage::LeasedStage(const v1::StageSpec& spec)
    : kernel(spec.kernel()),
      parameters(Value::parse(spec.parameters())),
      assets(unpack(spec.assets())),
      tiling(from_message(spec.tiling())),
      open_(assets.empty()) {
  std::ranges::sort(assets);
  for (const v1::StageSource& source : spec.sources()) {
    Reach reach{source.halo_x(), source.halo_y(),     source.multiply(), source.divide(),
                source.whole(),  source.multiply_y(), source.divide_y(), source.stacked()};
    if (source.transform_size() == 6) std::ranges::copy(source.transform(), reach.transform.emplace().begin());
    sources.push_back({from_message(source.tiling()), reach});
  }
}

bool LeasedStage::enter(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!std::exchange(entered_, true)) return true;
  if (!opened_.wait(lock, stop, [&] { return open_.load(); })) throw Interrupted();
  return false;
}

void LeasedStage::open() {
  if (open_) return;
  const std::scoped_lock lock(mutex_);
  open_ = true;
  opened_.notify_all();
}

void LeasedStage::note_setup(double seconds) {
  const std::scoped_lock lock(mutex_);
  setup_seconds_ = std::max(setup_seconds_, seconds);
}

double LeasedStage::setup_seconds() {
  const std::scoped_lock lock(mutex_);
  return setup_seconds_;
}

}  // namespace kiln
