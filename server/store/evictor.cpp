#include "server/store/evictor.h"

#include <algorithm>

#include "core/at_exit.h"
#include "core/farm_errors.h"
#include "core/text.h"

namespace kiln {
namespace {

// An input waits for the rest of its job's, and a result only for its worker's next message.
constexpr std::chrono::minutes kInputShieldTime{30};
constexpr std::chrono::minutes kResultShieldTime{1};
// Whoever failed to write tries again within a second.
constexpr std::chrono::seconds kTroubleTime{3};
// Evicting reads the whole store, so it frees this much of it. After freeing too little it rests, unless the second
// share has been unpinned since.
constexpr double kEvictedShare = 0.1;
constexpr double kWorthwhileShare = 0.03;
constexpr std::chrono::seconds kEvictionRest{1};
constexpr std::chrono::milliseconds kTidyingPeriod{250};
// Of the room that the store has on its disk. The rest is for the databases' logs, and for results under way.
constexpr double kUsualDiskShare = 0.9;
constexpr double kMostDiskShare = 0.95;
// A job that uploads up to this share of the store never waits for room.
constexpr double kSmallUploadShare = 0.05;

int64_t share_of(int64_t bytes, double share) { return static_cast<int64_t>(static_cast<double>(bytes) * share); }

}  // namespace

Evictor::Shield& Evictor::add_shield(const Hash& blob) {
  const Clock::time_point now = Clock::now();
  if (now >= next_expiry_) {
    next_expiry_ = now + kResultShieldTime;
    std::erase_if(shielded_, [&](const auto& entry) {
      if (entry.second.until < now) shielded_bytes_ -= entry.second.bytes;
      return entry.second.until < now;
    });
  }
  Shield& shield = shielded_[blob];
  shield.until = now + (shield.job_bytes ? kInputShieldTime : kResultShieldTime);
  return shield;
}

void Evictor::shield_inputs(std::span<const Hash> blobs) {
  const auto job_bytes = std::make_shared<int64_t>(0);
  for (const Hash& blob : blobs) {
    Shield& shield = add_shield(blob);
    shield.until = Clock::now() + kInputShieldTime;
    shield.job_bytes = job_bytes;
    *job_bytes += shield.bytes;
  }
}

// One job's inputs may be larger than the store, but a queue of jobs must not add up without end.
void Evictor::shield_upload(const Hash& blob, int64_t bytes) {
  Shield& shield = add_shield(blob);
  const int64_t growth = bytes - shield.bytes;
  const bool is_large = shield.job_bytes && *shield.job_bytes + growth > share_of(room_.capacity, kSmallUploadShare);
  if (is_large && pins_.inputs.bytes() > room_.capacity / 2 &&
      pins_.bytes() + shielded_bytes_ + growth > room_.capacity) {
    throw DiskFull("the store is full of other jobs' inputs, at {}: fetch or remove jobs, or raise KILN_STORE_GB",
                   describe_bytes(room_.capacity));
  }
  shield.bytes = bytes;
  shielded_bytes_ += growth;
  if (shield.job_bytes) *shield.job_bytes += growth;
}

void Evictor::unshield(const Hash& blob) {
  if (const auto shield = shielded_.extract(blob)) shielded_bytes_ -= shield.mapped().bytes;
}

std::vector<Hash> Evictor::needed_blobs() const {
  std::vector<Hash> needed;
  std::ranges::copy(pins_.inputs.blobs(), std::back_inserter(needed));
  std::ranges::copy(pins_.results.blobs(), std::back_inserter(needed));
  std::ranges::copy(std::views::keys(shielded_), std::back_inserter(needed));
  return needed;
}

void Evictor::write(int64_t bytes, std::unique_lock<std::mutex>& lock, const std::function<void()>& action) {
  const int64_t limit = room_.capacity - being_written_ - bytes;
  if (bytes > 0 && store_.bytes() > limit && (Clock::now() >= next_eviction_ || is_worth_evicting())) evict(limit);
  being_written_ += bytes;
  lock.unlock();
  const AtExit finish([&] {
    lock.lock();
    being_written_ -= bytes;
  });
  action();
}

void Evictor::tidy() {
  if (Clock::now() < next_tidying_) return;
  next_tidying_ = Clock::now() + kTidyingPeriod;
  if (const std::optional<int64_t> free = store_.free_bytes()) {
    const int64_t disk = store_.bytes() + *free;
    room_ = {std::min(cap_, share_of(disk, kUsualDiskShare)), share_of(disk, kMostDiskShare)};
  }
  if (store_.bytes() > cap_ && is_worth_evicting()) evict(cap_);
}

void Evictor::report_failure(const std::exception& error) {
  if (trouble().empty()) log_.warn("work is paused until the store can be written", {{"reason", error.what()}});
  trouble_ = printable(fmt::format("paused: {}", error.what()));
  trouble_until_ = Clock::now() + kTroubleTime;
  if (dynamic_cast<const DiskFull*>(&error) == nullptr || Clock::now() < next_eviction_) return;
  try {
    evict(store_.bytes());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): deleting rows needs room too.
  }
}

bool Evictor::is_worth_evicting() {
  return unneeded_bytes() - immovable_bytes_ > share_of(std::max(room_.capacity, store_.bytes()), kWorthwhileShare);
}

// One pass can fall short though there is more to evict, since rows free their pages only in part, and writes under way
// land meanwhile. The store may count each of those twice.
bool Evictor::evict_down_to(int64_t target, const std::function<bool(const Hash&)>& must_stay) {
  for (;;) {
    const int64_t before = store_.bytes();
    store_.evict(target, must_stay);
    if (store_.bytes() <= target + 2 * being_written_) return true;
    if (store_.bytes() >= before) return false;
  }
}

void Evictor::evict(int64_t bytes) {
  next_eviction_ = Clock::now() + kEvictionRest;
  immovable_bytes_ = unneeded_bytes();
  const int64_t before = store_.bytes();
  const int64_t target = share_of(bytes, 1 - kEvictedShare);
  const auto is_needed = [&](const Hash& blob) { return pins_.contains(blob) || shielded_.contains(blob); };
  std::vector<Hash> spared = list_spared_();
  std::ranges::sort(spared);
  const auto is_spared = [&](const Hash& blob) { return is_needed(blob) || std::ranges::binary_search(spared, blob); };
  const bool freed_enough = evict_down_to(target, is_spared) || (!spared.empty() && evict_down_to(target, is_needed));
  if (freed_enough) next_eviction_ = {};
  immovable_bytes_ = freed_enough ? 0 : std::max<int64_t>(unneeded_bytes(), 0);
  if (store_.bytes() < before) log_.info("evicted old results", {{"bytes", before - store_.bytes()}});
}

}  // namespace kiln
