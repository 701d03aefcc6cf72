// The part of Coordinator that blobs come and go through.
#include "server/coordinator.h"

namespace kiln {

std::vector<Hash> Coordinator::needed_blobs() {
  const std::scoped_lock lock(mutex_);
  return evictor_.needed_blobs();
}

void Coordinator::expect_blob(const Hash& name) {
  const std::scoped_lock lock(mutex_);
  evictor_.shield(name);
}

void Coordinator::put_blob(const Hash& name, BlobStream content) {
  const int64_t bytes = content.left();
  std::unique_lock lock(mutex_);
  evictor_.shield_upload(name, bytes);
  try {
    evictor_.write(bytes, lock, [&] { store_.blobs().write(name, std::move(content).checked(name)); });
  } catch (const DamagedBlob&) {
    // It is the sender that failed, and the room that was set aside is free again.
    evictor_.shield_upload(name, 0);
    throw;
  } catch (const Error& error) {
    evictor_.report_failure(error, lock);
    throw;
  }
  lock.unlock();
  note_upload(name);
}

bool Coordinator::get_blob(const Hash& name, JobId job, const std::function<void(BlobStream&)>& take) {
  if (store_.blobs().read_checked(name, take)) return true;
  const std::scoped_lock lock(mutex_);
  // It may have been stored since, and whoever stored it has already told the scheduler.
  if (store_.blobs().size(name)) return false;
  registry_.note_loss(job, name);
  // Whatever is not pinned may simply have been evicted.
  if (!scheduler_.pins().contains(name)) return false;
  options_.log.warn("a blob is missing or damaged, and will be replaced", {{"blob", name.hex()}});
  scheduler_.lose_blob(name);
  wake();
  return false;
}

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
