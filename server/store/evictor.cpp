#include "server/store/evictor.h"

#include <algorithm>

#include "core/at_exit.h"
#include "core/text.h"
#include "storage/s3_store.h"

namespace kiln {
namespace {

// An input waits for the rest of its job's, and a result only for its worker's next message.
constexpr std::chrono::minutes kInputShieldTime{30};
constexpr std::chrono::minutes kResultShieldTime{1};
// Each takes about 100 bytes, and a submission can ask for a million without ever sending a file.
constexpr size_t kMostShields = 3'000'000;
// Whoever failed to write tries again within a second.
constexpr std::chrono::seconds kTroubleTime{3};
// An eviction frees this much more than it must. Writes wait for it, so a large store is freed in small steps.
constexpr double kEvictedShare = 0.1;
constexpr int64_t kMostEvictedBytes = int64_t{256} << 20;
// After freeing too little it rests, unless this share has been unpinned since.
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

void Evictor::expire_shields() {
  const Clock::time_point now = Clock::now();
  if (now < next_expiry_) return;
  next_expiry_ = now + kResultShieldTime;
  std::erase_if(shielded_, [&](const auto& entry) {
    if (entry.second.until < now) shielded_bytes_ -= entry.second.bytes;
    return entry.second.until < now;
  });
}

Evictor::Shield& Evictor::add_shield(const Hash& blob) {
  expire_shields();
  Shield& shield = shielded_[blob];
  shield.until = Clock::now() + (shield.job_bytes ? kInputShieldTime : kResultShieldTime);
  return shield;
}

void Evictor::shield_inputs(std::span<const Hash> blobs) {
  expire_shields();
  // Refusing would let one caller shut the others out. Without shields, an upload that is evicted is only sent again.
  if (shielded_.size() + blobs.size() > kMostShields) return;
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
  expire_shields();
  if (shielded_.size() >= kMostShields && !shielded_.contains(blob)) return;
  Shield& shield = add_shield(blob);
  const int64_t growth = bytes - shield.bytes;
  const bool is_large = shield.job_bytes && *shield.job_bytes + growth > share_of(room_.capacity, kSmallUploadShare);
  if (is_large && growth >= 0 && pins_.inputs.bytes() > room_.capacity / 2 &&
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

void Evictor::write(int64_t bytes, Lock& lock, const std::function<void()>& action) {
  // The room is not there until the deletions are done, and one of them may be of the very blob to be written.
  if (bytes > 0) evicted_.wait(lock, [&] { return !evicting_; });
  const int64_t limit = room_.capacity - being_written_ - bytes;
  if (bytes > 0 && store_.bytes() > limit && (Clock::now() >= next_eviction_ || is_worth_evicting()))
    evict(limit, lock);
  being_written_ += bytes;
  const AtExit finish([&] { being_written_ -= bytes; });
  unlocked(lock, action);
}

void Evictor::tidy(Lock& lock) {
  if (Clock::now() < next_tidying_ || evicting_) return;
  next_tidying_ = Clock::now() + kTidyingPeriod;
  if (const std::optional<int64_t> free = store_.blobs().free_bytes()) {
    const int64_t disk = store_.bytes() + *free;
    room_ = {std::min(cap_, share_of(disk, kUsualDiskShare)), share_of(disk, kMostDiskShare)};
  }
  if (store_.bytes() > cap_ && is_worth_evicting()) evict(cap_, lock);
}

void Evictor::discard(std::vector<Hash> blobs, Lock& lock) {
  if (blobs.empty()) return;
  evicted_.wait(lock, [&] { return !evicting_; });
  std::erase_if(blobs, [&](const Hash& blob) { return is_needed(blob); });
  evicting_ = true;
  const AtExit finish([&] { end_eviction(); });
  unlocked(lock, [&] { store_.remove_blobs(blobs); });
}

void Evictor::end_eviction() {
  evicting_ = false;
  evicted_.notify_all();
}

void Evictor::report_failure(const std::exception& error, Lock& lock) {
  if (trouble().empty()) log_.warn("work is paused until the store can be written", {{"reason", error.what()}});
  trouble_ = printable(fmt::format("paused: {}", error.what()));
  trouble_until_ = Clock::now() + kTroubleTime;
  const bool is_full =
      dynamic_cast<const DiskFull*>(&error) != nullptr && dynamic_cast<const BucketTrouble*>(&error) == nullptr;
  if (!is_full || Clock::now() < next_eviction_ || evicting_) return;
  try {
    evict(store_.bytes(), lock);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): deleting rows needs room too.
  }
}

bool Evictor::is_worth_evicting() {
  return unneeded_bytes() - immovable_bytes_ > share_of(std::max(room_.capacity, store_.bytes()), kWorthwhileShare);
}

// One pass can fall short though there is more to evict, since rows free their pages only in part.
int64_t Evictor::free_up(int64_t bytes, const ResultStore::IsNeeded& must_stay, Lock& lock) {
  int64_t freed = 0;
  while (freed < bytes) {
    const int64_t more = store_.evict(store_.bytes() - (bytes - freed), must_stay, lock);
    if (more == 0) break;
    freed += more;
  }
  return freed;
}

void Evictor::evict(int64_t bytes, Lock& lock) {
  evicting_ = true;
  const AtExit finish([&] { end_eviction(); });
  next_eviction_ = Clock::now() + kEvictionRest;
  immovable_bytes_ = unneeded_bytes();
  const int64_t excess = store_.bytes() - bytes + std::min(share_of(bytes, kEvictedShare), kMostEvictedBytes);
  bool any_spared = false;
  const auto is_spared = [&](const Hash& blob) {
    if (is_needed(blob)) return true;
    const bool spared = is_spared_(blob);
    any_spared = any_spared || spared;
    return spared;
  };
  int64_t freed = free_up(excess, is_spared, lock);
  if (any_spared) freed += free_up(excess - freed, [&](const Hash& blob) { return is_needed(blob); }, lock);
  if (freed >= excess) next_eviction_ = {};
  // What was unpinned while the lock was released has not been tried yet.
  const int64_t left = std::min(unneeded_bytes(), immovable_bytes_ - freed);
  immovable_bytes_ = freed >= excess ? 0 : std::max<int64_t>(left, 0);
  if (freed > 0) log_.info("evicted old results", {{"bytes", freed}});
}

}  // namespace kiln
