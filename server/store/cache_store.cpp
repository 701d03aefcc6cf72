#include "server/store/cache_store.h"

#include "server/store/result_table.h"

namespace kiln {
namespace {

constexpr int64_t kCapPerResult = 10'000;
constexpr int64_t kLeastResults = 4096;

}  // namespace

CacheStore::CacheStore(BlobStore& cache, const std::filesystem::path& folder, int64_t cap) : cache_(cache) {
  use_table([&] {
    table_ = std::make_unique<ResultTable>(folder / "results.db", Durability::kCache,
                                           std::max(cap / kCapPerResult, kLeastResults));
  });
}

CacheStore::~CacheStore() = default;

// Each command numbers its own jobs and workers, so the table's mean nothing here.
std::optional<StoredResult> CacheStore::find_result(const Hash& task) {
  std::optional<StoredResult> found;
  use_table([&] { found = table_ ? table_->find(task) : std::nullopt; });
  return found ? std::optional(StoredResult{.blob = found->blob, .maker = {.worker = "cache"}}) : std::nullopt;
}

void CacheStore::commit(std::span<const NewResult> results) {
  std::vector<NewResult> rows;
  for (const auto& [task, result, content] : results) {
    if (!content.empty()) cache_.write(result.blob, BlobStream(std::make_shared<const std::string>(content)));
    rows.push_back({task, {.blob = result.blob}});
  }
  use_table([&] {
    if (table_) table_->add(rows);
  });
}

void CacheStore::use_table(const std::function<void()>& action) {
  const std::scoped_lock lock(mutex_);
  try {
    action();
  } catch (const Error&) {
    table_.reset();
  }
}

}  // namespace kiln
