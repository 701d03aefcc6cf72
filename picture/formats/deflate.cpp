#include "picture/formats/deflate.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>
#include <memory>

#include "core/error.h"

namespace kiln {

std::string deflated(std::span<const uint8_t> bytes, Framing framing) {
  // Room for bytes that do not shrink, with the code tables of each block.
  std::string packed(bytes.size() + bytes.size() / 16 + 1024, '\0');
  const auto workspace = std::make_unique_for_overwrite<std::array<uint8_t, ISAL_DEF_LVL1_DEFAULT>>();
  isal_zstream stream{};
  isal_deflate_init(&stream);
  // Level 3 takes up to twice as long, for files that are 1% smaller.
  stream.level = 1;
  stream.level_buf = workspace->data();
  stream.level_buf_size = workspace->size();
  stream.gzip_flag = framing == Framing::kZlibStream ? IGZIP_ZLIB : IGZIP_DEFLATE;
  stream.next_in = const_cast<uint8_t*>(bytes.data());
  stream.next_out = reinterpret_cast<uint8_t*>(packed.data());
  stream.avail_out = packed.size();
  const auto compress = [&](size_t count, uint16_t flush) {
    stream.avail_in = count;
    stream.flush = flush;
    if (const int status = isal_deflate(&stream); status != COMP_OK || stream.avail_out == 0) {
      throw Error("compression failed with ISA-L's code {}", status);
    }
  };
  // At a stream's first byte, the main loop of ISA-L 2.30 hashes the address of `stream`, so files would vary between
  // runs. A first call that is too short for that loop takes it past the place.
  const size_t opening = std::min<size_t>(bytes.size(), 8);
  compress(opening, SYNC_FLUSH);
  stream.end_of_stream = framing == Framing::kZlibStream ? 1 : 0;
  compress(bytes.size() - opening, framing == Framing::kZlibStream ? NO_FLUSH : FULL_FLUSH);
  packed.resize(stream.total_out);
  return packed;
}

}  // namespace kiln
