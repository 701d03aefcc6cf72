#include "core/reserve_bytes.h"

#include <sys/mman.h>

#include <memory>

namespace kiln {

std::string reserve_bytes(size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20;
  std::string text;
  text.reserve(bytes);
  void* start = text.data();
  // It is only advice, so a refusal changes nothing.
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr) {
    madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
  return text;
}

}  // namespace kiln
