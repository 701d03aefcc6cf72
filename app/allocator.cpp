#include <malloc.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#include "app/memory.h"

namespace kiln {

void keep_freed_memory() {
  // NOLINTBEGIN(concurrency-mt-unsafe)
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace kiln

// glibc's own aligned allocation looks for a hole with room for the alignment too, and then frees the spare ends. So
// the hole that a block leaves is too small for the next of the same size, and a worker would grow by a path tracer's
// buffers with each task. These keep the spare ends, and the block's true start just before the aligned one.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the library's own names are reserved.
void* operator new(size_t bytes, std::align_val_t wanted) {
  const auto alignment = static_cast<size_t>(wanted);
  size_t room = bytes + alignment;
  void* block = bytes < PTRDIFF_MAX / 2 ? std::malloc(sizeof(void*) + room) : nullptr;
  if (block == nullptr) throw std::bad_alloc();
  void* aligned = static_cast<char*>(block) + sizeof(void*);
  std::align(alignment, bytes, aligned, room);
  std::memcpy(static_cast<char*>(aligned) - sizeof(void*), static_cast<const void*>(&block), sizeof(void*));
  return aligned;
}

void operator delete(void* aligned, std::align_val_t /*alignment*/) noexcept {
  void* block = nullptr;
  if (aligned != nullptr)
    std::memcpy(static_cast<void*>(&block), static_cast<char*>(aligned) - sizeof(void*), sizeof(void*));
  std::free(block);
}

void* operator new[](size_t bytes, std::align_val_t alignment) { return operator new(bytes, alignment); }
void operator delete[](void* aligned, std::align_val_t alignment) noexcept { operator delete(aligned, alignment); }
void operator delete(void* aligned, size_t /*bytes*/, std::align_val_t alignment) noexcept {
  operator delete(aligned, alignment);
}
void operator delete[](void* aligned, size_t /*bytes*/, std::align_val_t alignment) noexcept {
  operator delete(aligned, alignment);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
