#include "image_io/exr_chunks.h"

#include "core/wide.h"

namespace kiln::KILN_ISA {

void unfilter_exr_chunk(char* filtered, size_t count, char* unpacked) {
  constexpr size_t kWidth = 16;
  const hn::Full128<uint8_t> bytes;
  auto* steps = reinterpret_cast<uint8_t*>(filtered);
  // Each step is stored plus 128, except the first byte, which is itself.
  const auto bias = hn::Set(bytes, 128);
  auto before = bias;
  for (size_t at = 0; at < count; at += kWidth) {
    auto sums = hn::Add(hn::LoadU(bytes, steps + at), bias);
    sums = hn::Add(sums, hn::ShiftLeftBytes<1>(bytes, sums));
    sums = hn::Add(sums, hn::ShiftLeftBytes<2>(bytes, sums));
    sums = hn::Add(sums, hn::ShiftLeftBytes<4>(bytes, sums));
    sums = hn::Add(sums, hn::ShiftLeftBytes<8>(bytes, sums));
    hn::StoreU(hn::Add(sums, before), bytes, steps + at);
    before = hn::Add(before, hn::TableLookupBytes(sums, hn::Set(bytes, kWidth - 1)));
  }
  const size_t half = count / 2;
  for (size_t at = 0; at < half; at += kWidth) {
    hn::StoreInterleaved2(hn::LoadU(bytes, steps + at), hn::LoadU(bytes, steps + half + at), bytes,
                          reinterpret_cast<uint8_t*>(unpacked) + 2 * at);
  }
}

}  // namespace kiln::KILN_ISA
