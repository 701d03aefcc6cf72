#pragma once

#include <sys/resource.h>

namespace kiln {

// Each worker's connection takes a descriptor, and the usual soft limit is 1,024.
inline void raise_file_limit() {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

}  // namespace kiln
