#pragma once

#include <tbb/task_arena.h>

#include <map>
#include <mutex>

#include "server/dashboard/painting.h"

namespace kiln {

// The paintings that browsers have lately asked for. All browsers share them, and one is worked on at a time, so the
// dashboard's pictures never take more than one core. Safe from several threads.
class Gallery {
 public:
  explicit Gallery(Coordinator& coordinator) : coordinator_(coordinator) {}

  // A picture with no tile to show is empty. So is one that is behind and has `known_bytes`, since the caller has it.
  // Throws InputError if there is no such picture.
  v1::WebReply picture(const PictureKey& key, int64_t known_bytes);
  Look look(JobId job);

 private:
  struct Entry {
    Painting painting;
    int starts = 0;
    int64_t last_use = 0;
  };

  void trim();

  Coordinator& coordinator_;
  std::mutex looks_mutex_;
  std::map<JobId, Look> looks_;
  std::mutex mutex_;
  std::map<PictureKey, Entry> entries_;
  tbb::task_arena arena_{1};
  int64_t uses_ = 0;
};

}  // namespace kiln
