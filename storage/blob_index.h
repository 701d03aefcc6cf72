#pragma once

#include <list>
#include <unordered_map>

#include "storage/blob_store.h"

namespace kiln {

// The sizes of a store's blobs in order of last use, so that eviction never has to list the store. Its owner locks it.
class BlobIndex {
 public:
  explicit BlobIndex(std::vector<BlobInfo> blobs = {});

  int64_t bytes() const { return bytes_; }
  int64_t count() const { return std::ssize(oldest_first_); }
  const std::list<BlobInfo>& oldest_first() const { return oldest_first_; }

  // Both make the blob the newest. use() returns its size, or nothing if it is absent.
  void add(const BlobInfo& blob);
  std::optional<int64_t> use(const Hash& name);
  void erase(const Hash& name);

  // Takes out the oldest blobs that may go until no more than `bytes` are left, and returns their names. One that may
  // not is in use, and so becomes the newest; that keeps the next call from stepping over it again. `may_go` may update
  // a blob's last use.
  std::vector<Hash> take_oldest(int64_t bytes, const std::function<bool(BlobInfo&)>& may_go);

 private:
  std::list<BlobInfo> oldest_first_;
  std::unordered_map<Hash, std::list<BlobInfo>::iterator> places_;
  int64_t bytes_ = 0;
};

}  // namespace kiln
