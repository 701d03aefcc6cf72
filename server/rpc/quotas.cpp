#include "server/rpc/quotas.h"

#include "core/farm_errors.h"
#include "wire/limits.h"

namespace kiln {
namespace {

struct Quota {
  const char* name;
  int64_t for_person;
  // All the workers have one token.
  int64_t for_workers;
  int64_t for_all = INT64_MAX;
};

// In the order of Resource.
constexpr std::array kQuotas{
    Quota{"calls", 64, 512},        Quota{"uploads and downloads", 256, 1024, limits::kTransfers},
    Quota{"streams", 4096, 16'384}, Quota{"large messages", int64_t{256} << 20, int64_t{1} << 30},
    Quota{"submissions", 2, 0},
};

}  // namespace

int64_t Quotas::limit(Role role, Resource resource) {
  const Quota& quota = kQuotas.at(static_cast<size_t>(resource));
  return role == Role::kWorker ? quota.for_workers : quota.for_person;
}

Quotas::Claim Quotas::take(const Caller& caller, Resource resource, int64_t amount) {
  const auto index = static_cast<size_t>(resource);
  std::unique_lock lock(mutex_);
  int64_t& used = usage_[caller.name].at(index);
  const auto fits = [&] {
    return used + amount <= limit(caller.role, resource) && total_.at(index) + amount <= kQuotas.at(index).for_all;
  };
  if (resource == Resource::kPlans) freed_.wait(lock, fits);
  if (!fits()) throw DiskFull("too many {} are under way", kQuotas.at(index).name);
  used += amount;
  total_.at(index) += amount;
  lock.unlock();
  return {nullptr, [self = shared_from_this(), &used, index, amount](void*) {
            const std::scoped_lock freeing(self->mutex_);
            used -= amount;
            self->total_.at(index) -= amount;
            self->freed_.notify_all();
          }};
}

}  // namespace kiln
