#pragma once

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace kiln {

// Denormal numbers slow x86 down, and Embree asks that they be flushed to zero. The thread gets its own setting back,
// since it may go on to a kernel whose bits depend on it.
class FlushDenormals {
#ifdef __x86_64__
 public:
  FlushDenormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace kiln
