#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <vector>

namespace kiln {

// Counts finished tasks in each of the latest few periods.
class Throughput {
 public:
  using Time = std::chrono::duration<double>;
  static constexpr Time kPeriod{5};
  static constexpr int kPeriods = 60;

  void count(Time now) {
    const int period = period_of(now);
    Bucket& bucket = buckets_.at(period % buckets_.size());
    bucket = {period, bucket.period == period ? bucket.tasks + 1 : 1};
  }

  // The oldest first, up to the last whole period.
  std::vector<int> history(Time now) const {
    std::vector<int> tasks(kPeriods);
    for (const Bucket& bucket : buckets_) {
      const int age = period_of(now) - bucket.period;
      if (bucket.tasks > 0 && age >= 1 && age <= kPeriods) tasks[kPeriods - age] = bucket.tasks;
    }
    return tasks;
  }

 private:
  struct Bucket {
    int period = 0;
    int tasks = 0;
  };

  static int period_of(Time time) { return static_cast<int>(time / kPeriod); }

  std::array<Bucket, kPeriods + 1> buckets_{};
};

}  // namespace kiln
