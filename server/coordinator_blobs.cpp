// The part of Coordinator that blobs come and go through.
#include "server/coordinator.h"

namespace kiln {

void Coordinator::expect_upload(const Hash& name, int64_t bytes) {
  std::unique_lock lock(mutex_);
  evictor_.shield_upload(name, bytes);
  evictor_.write(bytes, lock, [] {});
}

void Coordinator::note_upload(const Hash& name) {
  const std::scoped_lock lock(mutex_);
  // A slow upload may have outlasted its shield.
  evictor_.shield(name);
  scheduler_.regain_blob(name);
}

}  // namespace kiln
