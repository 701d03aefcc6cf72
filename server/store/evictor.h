#pragma once

#include <condition_variable>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/waiting.h"
#include "server/scheduler/pins.h"
#include "server/store/result_store.h"
#include "wire/log.h"

namespace kiln {

// Evicts what is not pinned to keep the store under its size cap, and knows when writes are failing. It is the
// scheduler that keeps what is pinned from filling the store. Every call is made under the coordinator's lock, and
// those that take it release it for their I/O.
class Evictor {
 public:
  using Lock = std::unique_lock<std::mutex>;

  // Spared blobs are evicted only when nothing else is left.
  Evictor(ResultStore& store, int64_t cap, const StorePins& pins, ResultStore::IsNeeded is_spared, Log log)
      : store_(store), cap_(cap), pins_(pins), is_spared_(std::move(is_spared)), log_(std::move(log)) {}

  // Shields a blob from eviction while it is on its way to a job, which then takes over.
  void shield(const Hash& blob) { add_shield(blob); }
  // All of one job's.
  void shield_inputs(std::span<const Hash> blobs);
  // Throws DiskFull if the blob is an input that should wait until other jobs' inputs have gone.
  void shield_upload(const Hash& blob, int64_t bytes);
  void unshield(const Hash& blob);
  // What is pinned or shielded.
  std::vector<Hash> needed_blobs() const;

  // Evicts if need be, and runs a write of that many bytes.
  void write(int64_t bytes, Lock& lock, const std::function<void()>& action);
  // Now and then looks at the disk, and evicts what has ceased to be pinned if the store is past its cap.
  void tidy(Lock& lock);
  // Deletes those of these blobs that are not needed, however much room there is.
  void discard(std::vector<Hash> blobs, Lock& lock);
  StoreRoom room() const { return room_; }
  void report_failure(const std::exception& error, Lock& lock);
  // Empty unless a write has just failed.
  std::string trouble() const { return Clock::now() < trouble_until_ ? trouble_ : ""; }

 private:
  struct Shield {
    Clock::time_point until;
    int64_t bytes = 0;
    // Null unless it is an input: how much its job has uploaded.
    std::shared_ptr<int64_t> job_bytes;
  };

  void expire_shields();
  Shield& add_shield(const Hash& blob);
  int64_t unneeded_bytes() { return store_.bytes() - pins_.bytes() - shielded_bytes_; }
  bool is_needed(const Hash& blob) const { return pins_.contains(blob) || shielded_.contains(blob); }
  bool is_worth_evicting();
  void end_eviction();
  // Returns how much it freed, which is less than `bytes` if too much must stay.
  int64_t free_up(int64_t bytes, const ResultStore::IsNeeded& must_stay, Lock& lock);
  void evict(int64_t bytes, Lock& lock);

  ResultStore& store_;
  int64_t cap_;
  const StorePins& pins_;
  ResultStore::IsNeeded is_spared_;
  Log log_;
  StoreRoom room_{.capacity = cap_};
  int64_t being_written_ = 0;
  bool evicting_ = false;
  std::condition_variable evicted_;
  // Not needed, and yet left by the last eviction if that freed too little.
  int64_t immovable_bytes_ = 0;
  std::unordered_map<Hash, Shield> shielded_;
  int64_t shielded_bytes_ = 0;
  Clock::time_point next_expiry_;
  Clock::time_point next_eviction_;
  Clock::time_point next_tidying_;
  std::string trouble_;
  Clock::time_point trouble_until_;
};

}  // namespace kiln
