#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "core/blob.h"

namespace kiln {

using JobId = int64_t;

// Who made a tile.
struct Maker {
  std::string worker;
  std::string cpu_class;

  auto operator<=>(const Maker&) const = default;
};

struct StoredResult {
  Hash blob;
  Maker maker;
  // The job that ran the task.
  JobId job = 0;
  // How long that took, or zero if it is not known.
  double seconds = 0;
  // The blob's size, or zero if it is not known. It is not stored.
  int64_t bytes = 0;
};

struct NewResult {
  Hash task;
  StoredResult result;
  // Empty if the blob is already stored.
  std::string content;
};

// The coordinator's blobs, and which blob each task gave. Safe from several threads. A write that has no room throws
// DiskFull and changes nothing.
class ResultStore {
 public:
  virtual ~ResultStore() = default;

  // Null if the blob is absent. One that does not match its name is deleted, and so absent.
  virtual Blob read_blob(const Hash& name) = 0;
  virtual void write_blob(const Hash& name, std::string_view content) = 0;
  virtual std::optional<int64_t> blob_size(const Hash& name) = 0;

  virtual std::optional<StoredResult> find_result(const Hash& task) = 0;
  virtual void commit(std::span<const NewResult> results) = 0;

  // A store that bounds itself leaves these three as they are.
  virtual int64_t bytes() { return 0; }
  // How many more its disk has room for.
  virtual std::optional<int64_t> free_bytes() { return std::nullopt; }
  // Deletes old blobs until the store holds no more than `bytes`, or only needed ones are left.
  virtual void evict(int64_t /*bytes*/, const std::function<bool(const Hash&)>& /*is_needed*/) {}
};

}  // namespace kiln
