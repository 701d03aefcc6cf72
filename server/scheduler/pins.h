#pragma once

#include <cstdint>
#include <ranges>
#include <unordered_map>

#include "core/hash.h"

namespace kiln {

// Blobs that must not be evicted. Jobs share blobs, so each is counted, and its size only once.
class Pins {
 public:
  // Both return the blob's size. The one given is ignored if the blob is already pinned.
  int64_t add(const Hash& blob, int64_t bytes) {
    Pin& pin = pins_.try_emplace(blob, Pin{bytes}).first->second;
    if (pin.count++ == 0) bytes_ += bytes;
    return pin.bytes;
  }
  int64_t remove(const Hash& blob) {
    const auto pin = pins_.find(blob);
    const int64_t bytes = pin->second.bytes;
    if (--pin->second.count > 0) return bytes;
    bytes_ -= bytes;
    pins_.erase(pin);
    return bytes;
  }

  bool contains(const Hash& blob) const { return pins_.contains(blob); }
  int64_t size_of(const Hash& blob) const { return pins_.at(blob).bytes; }
  int64_t bytes() const { return bytes_; }
  auto blobs() const { return std::views::keys(pins_); }

 private:
  struct Pin {
    int64_t bytes = 0;
    int64_t count = 0;
  };

  std::unordered_map<Hash, Pin> pins_;
  int64_t bytes_ = 0;
};

struct StorePins {
  bool contains(const Hash& blob) const { return results.contains(blob) || inputs.contains(blob); }
  int64_t bytes() const { return inputs.bytes() + results.bytes(); }

  Pins inputs;
  Pins results;
};

// How many bytes the store may hold.
struct StoreRoom {
  // Its cap, or less on a smaller disk.
  int64_t capacity = INT64_MAX;
  // What the disk allows. A frame or bake that a client is waiting for may take the store this far.
  int64_t most = INT64_MAX;
};

}  // namespace kiln
