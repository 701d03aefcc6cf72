#include "server/store/open_store.h"

#include "core/waiting.h"
#include "storage/folder_store.h"

namespace kiln {
namespace {

// The bucket's server may be starting too.
constexpr std::chrono::seconds kPatience{15};

// Each is deleted only once the bucket has it, so this can be interrupted.
void move_blobs(const std::filesystem::path& folder, BlobStore& to, size_t at_once, const Log& log,
                const std::stop_token& stop) {
  if (!std::filesystem::exists(folder)) return;
  FolderStore from(folder, Durability::kSurvivesPowerLoss);
  const std::vector<BlobInfo> blobs = from.list();
  if (!blobs.empty()) log.info("moving the folder's blobs to the bucket", {{"blobs", std::ssize(blobs)}});
  for_each_at_once(blobs.size(), at_once, [&](size_t index) {
    if (stop.stop_requested()) throw Interrupted();
    from.read_checked(blobs[index].name, [&](BlobStream& content) { to.write(blobs[index].name, std::move(content)); });
    from.remove(blobs[index].name);
  });
}

}  // namespace

OpenStore::OpenStore(const std::filesystem::path& folder, std::string url, const Log& log,
                     const std::stop_token& stop) {
  const std::filesystem::path record = folder / "bucket";
  const std::string remembered = read_if_present(record).value_or("");
  if (url.empty()) url = remembered;
  if (url.empty()) {
    store = std::make_unique<DurableStore>(folder);
    return;
  }
  const S3Settings settings = S3Settings::from_environment(url);
  std::optional<Clock::time_point> deadline;
  for (Backoff backoff;;) {
    try {
      store.reset();
      auto large = std::make_unique<S3Store>(settings);
      bucket = large.get();
      store = std::make_unique<DurableStore>(folder, std::move(large));
      if (url != remembered) write_private_file(record, url, Durability::kSurvivesPowerLoss);
      move_blobs(folder / "blobs", store->blobs(), bucket->calls_at_once(), log, stop);
      log.info("keeping blobs in a bucket", {{"store", url}, {"bytes", store->bytes()}});
      return;
    } catch (const BucketTrouble& error) {
      if (!deadline) log.warn("waiting for the bucket", {{"reason", error.what()}});
      deadline = deadline.value_or(Clock::now() + kPatience);
      if (Clock::now() > deadline) throw;
    }
    if (!backoff.wait(stop)) throw Interrupted();
  }
}

}  // namespace kiln
