#include "image_io/exr_chunks.h"

#include <ImfChannelList.h>
#include <ImfHeader.h>
#include <ImfInputPart.h>
#include <ImfPartType.h>
#include <half.h>

#include <cstring>

#include "core/error.h"
#include "core/isa_list.h"
#include "image_io/inflater.h"

namespace kiln {

bool ExrChunks::can_read(const Imf::Header& header) {
  if (header.hasTileDescription() || (header.hasType() && header.type() != Imf::SCANLINEIMAGE)) return false;
  for (auto each = header.channels().begin(); each != header.channels().end(); ++each) {
    const Imf::Channel& channel = each.channel();
    if (channel.xSampling != 1 || channel.ySampling != 1 || channel.type == Imf::UINT) return false;
  }
  const Imf::Compression compression = header.compression();
  return compression == Imf::ZIP_COMPRESSION || compression == Imf::ZIPS_COMPRESSION ||
         compression == Imf::NO_COMPRESSION;
}

ExrChunks::ExrChunks(Imf::InputPart& input)
    : input_(input), chunk_rows_(input.header().compression() == Imf::ZIP_COMPRESSION ? 16 : 1) {
  const Imf::Header& header = input.header();
  const size_t width = header.dataWindow().size().x + 1;
  for (auto each = header.channels().begin(); each != header.channels().end(); ++each) {
    const bool is_half = each.channel().type == Imf::HALF;
    places_[each.name()] = {row_bytes_, is_half};
    row_bytes_ += width * (is_half ? sizeof(uint16_t) : sizeof(float));
  }
}

void ExrChunks::read(int y, const std::string& channel, std::span<float> row) {
  const auto place = places_.find(channel);
  if (place == places_.end()) return;
  if (y / chunk_rows_ != loaded_) load(y / chunk_rows_);
  const char* values = rows_ + y % chunk_rows_ * row_bytes_ + place->second.offset;
  if (!place->second.is_half) {
    std::memcpy(row.data(), values, row.size_bytes());
    return;
  }
  for (size_t x = 0; x < row.size(); ++x) {
    uint16_t bits = 0;
    std::memcpy(&bits, values + x * sizeof bits, sizeof bits);
    row[x] = imath_half_to_float(bits);
  }
}

void ExrChunks::load(int chunk) {
  // Deflate can do no better.
  constexpr size_t kBestRatio = 1032;
  const Imath::Box2i window = input_.header().dataWindow();
  const int top = window.min.y + chunk * chunk_rows_;
  const size_t bytes = std::min(chunk_rows_, window.max.y - top + 1) * row_bytes_;
  int stored = 0;
  input_.rawPixelData(top, rows_, stored);
  loaded_ = chunk;
  // A chunk that would not shrink is stored as it is.
  if (std::cmp_greater_equal(stored, bytes)) return;
  if (input_.header().compression() != Imf::NO_COMPRESSION && stored * kBestRatio >= bytes) {
    filtered_.resize(bytes + kExrFilterSpare);
    unpacked_.resize(filtered_.size());
    Inflater inflater;
    inflater.feed({rows_, static_cast<size_t>(stored)});
    if (inflater.fill(filtered_) == bytes && inflater.is_whole()) {
      KILN_WIDE(active_isa(), unfilter_exr_chunk)(filtered_.data(), bytes, unpacked_.data());
      rows_ = unpacked_.data();
      return;
    }
  }
  throw InputError("the EXR image is damaged: its pixels do not match the size in its header");
}

}  // namespace kiln
