#pragma once

#include <tbb/collaborative_call_once.h>

#include <algorithm>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace kiln {

// Keeps the few things that were last asked for. Each is made once, and threads that wait for it help to make it.
// One that is in use is never dropped, since that would free nothing and the next tile would make it again.
template <class Thing>
class Recent {
 public:
  explicit Recent(size_t capacity) : capacity_(capacity) {}

  template <class Make>
  std::shared_ptr<const Thing> get(const std::string& key, const Make& make) {
    const std::shared_ptr<Entry> entry = find_or_add(key);
    tbb::collaborative_call_once(entry->made, [&] { entry->thing = make(); });
    return entry->thing;
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    entries_.clear();
  }

 private:
  struct Entry {
    std::string key;
    tbb::collaborative_once_flag made;
    std::shared_ptr<const Thing> thing;
  };

  std::shared_ptr<Entry> find_or_add(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(entries_, [&](const auto& entry) { return entry->key == key; });
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      entries_.emplace_front(std::make_shared<Entry>())->key = key;
    }
    std::shared_ptr<Entry> entry = entries_.front();
    drop_oldest();
    return entry;
  }

  void drop_oldest() {
    for (auto entry = entries_.end(); entries_.size() > capacity_ && entry != entries_.begin();) {
      --entry;
      if (entry->use_count() == 1 && (*entry)->thing.use_count() <= 1) entry = entries_.erase(entry);
    }
  }

  size_t capacity_;
  std::mutex mutex_;
  std::list<std::shared_ptr<Entry>> entries_;
};

// Finds the things that someone still holds, and keeps none itself. Each is made once, as above.
template <class Thing>
class InUse {
 public:
  template <class Make>
  std::shared_ptr<const Thing> get(const std::string& key, const Make& make) {
    const std::shared_ptr<Entry> entry = find_or_add(key);
    tbb::collaborative_call_once(entry->made, [&] { entry->thing = make(); });
    return {entry, entry->thing.get()};
  }

 private:
  struct Entry {
    tbb::collaborative_once_flag made;
    std::shared_ptr<const Thing> thing;
  };

  std::shared_ptr<Entry> find_or_add(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    if (entries_.size() > 2 * size_when_swept_) {
      std::erase_if(entries_, [](const auto& known) { return known.second.expired(); });
      size_when_swept_ = entries_.size();
    }
    std::weak_ptr<Entry>& known = entries_[key];
    std::shared_ptr<Entry> entry = known.lock();
    if (!entry) known = entry = std::make_shared<Entry>();
    return entry;
  }

  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<Entry>> entries_;
  size_t size_when_swept_ = 0;
};

}  // namespace kiln
