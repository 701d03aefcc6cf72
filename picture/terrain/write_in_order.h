#pragma once

#include <tbb/parallel_pipeline.h>

#include <functional>
#include <string>

#include "core/atomic_file.h"

namespace kiln {

// A file can be far larger than is worth holding in memory, so all threads encode pieces that go out in order.
inline void write_in_order(AtomicFile& file, int pieces, const std::function<void(int, std::string&)>& encode) {
  constexpr int kPiecesAtOnce = 16;
  int next = 0;
  const auto number = [&](tbb::flow_control& control) {
    if (next == pieces) control.stop();
    return next++;
  };
  const auto encoded = [&](int piece) {
    std::string bytes;
    encode(piece, bytes);
    return bytes;
  };
  const auto append = [&](const std::string& bytes) { file.append(bytes); };
  tbb::parallel_pipeline(kPiecesAtOnce,
                         tbb::make_filter<void, int>(tbb::filter_mode::serial_in_order, number) &
                             tbb::make_filter<int, std::string>(tbb::filter_mode::parallel, encoded) &
                             tbb::make_filter<std::string, void>(tbb::filter_mode::serial_in_order, append));
}

}  // namespace kiln
