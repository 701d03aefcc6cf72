#include <cstring>

#include "core/error.h"
#include "core/wide.h"
#include "image_io/png.h"

namespace kiln::KILN_ISA {
namespace {

enum Filter : uint8_t { kNone, kSub, kUp, kAverage, kPaeth };

// The bytes of one pixel, each in a lane of its own.
using Lanes = hn::Full128<int16_t>;
using Bytes = hn::Vec<Lanes>;

// A pixel needs the one before it. Lanes past its end hold nonsense, which the next pixel overwrites.
template <class Predict>
void add_predictions(size_t pixel_bytes, size_t count, const uint8_t* filtered, const uint8_t* above, uint8_t* row,
                     const Predict& predict) {
  const hn::Rebind<uint8_t, Lanes> narrow;
  Bytes left = hn::Zero(Lanes());
  Bytes corner = left;
  for (size_t at = 0; at < count; at += pixel_bytes) {
    const Bytes up = hn::PromoteTo(Lanes(), hn::LoadU(narrow, above + at));
    const Bytes step = hn::PromoteTo(Lanes(), hn::LoadU(narrow, filtered + at));
    left = hn::And(hn::Add(step, predict(left, up, corner)), hn::Set(Lanes(), UINT8_MAX));
    hn::StoreU(hn::DemoteTo(narrow, left), narrow, row + at);
    corner = up;
  }
}

// Whichever of the three is nearest to left + up - corner.
KILN_INLINE Bytes paeth(Bytes left, Bytes up, Bytes corner) {
  const Bytes to_left = hn::Abs(hn::Sub(up, corner));
  const Bytes to_up = hn::Abs(hn::Sub(left, corner));
  const Bytes to_corner = hn::Abs(hn::Add(left, hn::Sub(up, hn::Add(corner, corner))));
  const Bytes other = hn::IfThenElse(hn::Gt(to_up, to_corner), corner, up);
  return hn::IfThenElse(hn::Gt(to_left, hn::Min(to_up, to_corner)), other, left);
}

}  // namespace

void unfilter_png_row(int filter, size_t pixel_bytes, size_t count, const uint8_t* filtered, const uint8_t* above,
                      uint8_t* row) {
  const auto add = [&](const auto& predict) { add_predictions(pixel_bytes, count, filtered, above, row, predict); };
  const hn::Full128<uint8_t> bytes;
  switch (filter) {
    case kNone:
      std::memcpy(row, filtered, count);
      break;
    case kSub:
      add([](Bytes left, Bytes, Bytes) { return left; });
      break;
    case kUp:
      for (size_t at = 0; at < count; at += hn::Lanes(bytes)) {
        hn::StoreU(hn::Add(hn::LoadU(bytes, filtered + at), hn::LoadU(bytes, above + at)), bytes, row + at);
      }
      break;
    case kAverage:
      add([](Bytes left, Bytes up, Bytes) { return hn::ShiftRight<1>(hn::Add(left, up)); });
      break;
    case kPaeth:
      add([](Bytes left, Bytes up, Bytes corner) { return paeth(left, up, corner); });
      break;
    default:
      throw InputError("the PNG image is damaged: a row has an unknown filter");
  }
}

}  // namespace kiln::KILN_ISA
