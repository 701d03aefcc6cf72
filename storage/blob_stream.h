#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string_view>

#include "core/blob.h"
#include "core/error.h"

namespace kiln {

// A stream ended early, or its bytes do not match their name.
class DamagedBlob : public Error {
 public:
  using Error::Error;
};

// A part of a blob, or by default all of it. Neither number is negative.
struct ByteRange {
  int64_t offset = 0;
  int64_t length = INT64_MAX;

  // Leaves out what lies past the end of a blob of that size.
  ByteRange within(int64_t size) const {
    const int64_t start = std::min(offset, size);
    return {start, std::min(length, size - start)};
  }
};

// Bytes of a known length that are read once, a piece at a time.
class BlobStream {
 public:
  // Returns up to `most` more bytes, which last until the next call. It returns none only if it has run out.
  using Source = std::function<std::string_view(size_t most)>;

  BlobStream(int64_t length, Source source) : left_(length), source_(std::move(source)) {}
  explicit BlobStream(Blob blob, ByteRange range = {});

  int64_t left() const { return left_; }
  // Empty at the end. Throws DamagedBlob if the source runs out before that.
  std::string_view next(size_t most = SIZE_MAX);
  Blob read_all();

  // The same bytes, hashed as they pass. If they do not match the name, DamagedBlob is thrown in place of the last
  // piece, so no reader ever gets all of a damaged blob.
  BlobStream checked(const Hash& name) &&;

 private:
  int64_t left_;
  Source source_;
};

}  // namespace kiln
