#include "image_io/exr_file.h"

#include <IexBaseExc.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfIO.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfRgbaFile.h>
#include <ImfVersion.h>
#include <tbb/parallel_for.h>

#include <array>
#include <limits>

#include "core/error.h"
#include "core/suggest.h"
#include "image_io/exr_chunks.h"

namespace kiln {
namespace {

// Each thread holds a tile, and a row of them, while it reads.
constexpr int64_t kMostTileCells = int64_t{1} << 24;

[[noreturn]] void refuse_damaged(const Iex::BaseExc& error) {
  throw InputError("the EXR image is damaged or cut short; OpenEXR says {}", in_quotes(error.what()));
}

template <class Plain>
Plain read_plain(Imf::IStream& stream) {
  Plain value{};
  stream.read(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

// Returns whether the name was empty.
bool skip_name(Imf::IStream& stream) {
  if (read_plain<char>(stream) == 0) return true;
  while (read_plain<char>(stream) != 0) {
  }
  return false;
}

// OpenEXR takes memory for an attribute by the size that the file states. Stepping over each shows that it is there.
// Returns the number of parts.
int skip_attributes(Imf::IStream& stream, bool multipart) {
  int parts = 0;
  for (bool part_began = true;;) {
    if (skip_name(stream)) {
      if (!multipart || std::exchange(part_began, true)) return std::max(parts, 1);
      ++parts;
      continue;
    }
    part_began = false;
    skip_name(stream);
    const auto bytes = read_plain<uint32_t>(stream);
    stream.seekg(stream.tellg() + bytes);
  }
}

// Read apart from the file, whose constructor allocates by the sizes that it finds.
std::vector<Imf::Header> read_headers(Imf::IStream& stream) {
  if (read_plain<int>(stream) != Imf::MAGIC) throw InputError("it is not an EXR image");
  int version = read_plain<int>(stream);
  const uint64_t start = stream.tellg();
  const int parts = skip_attributes(stream, Imf::isMultiPart(version));
  stream.seekg(start);
  std::vector<Imf::Header> headers(parts);
  for (Imf::Header& header : headers) header.readFrom(stream, version);
  return headers;
}

std::vector<std::string> channels_of(const Imf::Header& header) {
  std::vector<std::string> names;
  for (auto each = header.channels().begin(); each != header.channels().end(); ++each) names.emplace_back(each.name());
  if (names.empty()) throw InputError("the EXR image has no channels");
  return names;
}

Size size_of(const Imath::Box2i& window) {
  const auto side = [](int64_t low, int64_t high) {
    return static_cast<int>(std::clamp<int64_t>(high - low + 1, 0, std::numeric_limits<int>::max()));
  };
  return {side(window.min.x, window.max.x), side(window.min.y, window.max.y)};
}

float absent_value(std::string_view channel) { return channel == "A" || channel.ends_with(".A") ? 1 : 0; }

void read_band(Imf::IStream& stream, int part, int top, int bottom, std::span<const std::string> channels,
               const ExrFile::Visit& visit) {
  Imf::MultiPartInputFile file(stream, 0);
  Imf::InputPart input(file, part);
  const Imath::Box2i window = input.header().dataWindow();
  std::vector<std::vector<float>> rows;
  rows.reserve(channels.size());
  for (const std::string& channel : channels) rows.emplace_back(size_of(window).width, absent_value(channel));
  if (ExrChunks::can_read(input.header())) {
    ExrChunks chunks(input);
    for (int y = top; y < bottom; ++y) {
      for (size_t index = 0; index < rows.size(); ++index) chunks.read(y, channels[index], rows[index]);
      visit(y, rows);
    }
    return;
  }
  Imf::FrameBuffer buffer;
  for (size_t index = 0; index < rows.size(); ++index) {
    const Imf::Channel* channel = input.header().channels().findChannel(channels[index]);
    if (channel == nullptr) continue;
    Imf::Slice slice = Imf::Slice::Make(Imf::FLOAT, rows[index].data(), {window.min.x, 0}, size_of(window).width, 1);
    slice.yStride = 0;
    buffer.insert(channels[index], slice);
  }
  input.setFrameBuffer(buffer);
  for (int y = top; y < bottom; ++y) {
    input.readPixels(window.min.y + y);
    visit(y, rows);
  }
}

// Only the library's RGBA interface rebuilds colours from luminance and subsampled chroma.
void read_rgba_band(Imf::IStream& stream, int top, int bottom, const ExrFile::Visit& visit) {
  Imf::RgbaInputFile input(stream, 0);
  const Imath::Box2i window = input.dataWindow();
  std::vector<Imf::Rgba> pixels(size_of(window).width);
  std::vector<std::vector<float>> rows(4, std::vector<float>(pixels.size()));
  input.setFrameBuffer(pixels.data() - window.min.x, 1, 0);
  for (int y = top; y < bottom; ++y) {
    input.readPixels(window.min.y + y);
    for (size_t x = 0; x < pixels.size(); ++x) {
      const std::array<float, 4> texel{pixels[x].r, pixels[x].g, pixels[x].b, pixels[x].a};
      for (size_t channel = 0; channel < texel.size(); ++channel) rows[channel][x] = texel[channel];
    }
    visit(y, rows);
  }
}

}  // namespace

ExrFile::ExrFile(Open open, const RankPart& rank) try : open_(std::move(open)) {
  const std::vector<Imf::Header> headers = read_headers(*open_());
  const auto rank_of = [&](const Imf::Header& part) { return rank ? rank(channels_of(part)) : 0; };
  part_ = std::ranges::max_element(headers, {}, rank_of) - headers.begin();
  const Imf::Header& header = headers[part_];
  header_ = std::make_shared<Imf::Header>(header);
  size_ = size_of(header.dataWindow());
  channels_ = channels_of(header);
  // Multiples of the rows that ZIP packs together, and that any other compressor does.
  band_rows_ = ExrChunks::can_read(header) ? 64 : 256;
  if (!header.hasTileDescription()) return;
  const Imf::TileDescription& tile = header.tileDescription();
  if (std::max<uint64_t>(tile.xSize, size_.width) * tile.ySize > kMostTileCells * 4 ||
      uint64_t{tile.xSize} * tile.ySize > kMostTileCells) {
    throw InputError("the EXR image's tiles are too large");
  }
} catch (const Iex::BaseExc& error) {
  refuse_damaged(error);
}

bool ExrFile::has(const std::string& channel) const { return std::ranges::count(channels_, channel) > 0; }

// Subsampled chroma cannot be read as a row, so only the last channel is, which is then the luminance.
void ExrFile::check_whole() const {
  for (const int y : {size_.height - 1, 0}) read(y, y + 1, std::span(channels_).last(1), [](int, auto) {});
}

void ExrFile::read(int top, int bottom, std::span<const std::string> channels, const Visit& visit) const {
  for_each_band(top, bottom, [&](Imf::IStream& stream, int first, int end) {
    read_band(stream, part_, first, end, channels, visit);
  });
}

void ExrFile::read_as_rgba(int top, int bottom, const Visit& visit) const {
  if (part_ > 0) throw InputError("the EXR image has luminance and chroma after its first part; save it as RGB");
  for_each_band(top, bottom,
                [&](Imf::IStream& stream, int first, int end) { read_rgba_band(stream, first, end, visit); });
}

void ExrFile::for_each_band(int top, int bottom, const std::function<void(Imf::IStream&, int, int)>& read) const try {
  tbb::parallel_for(top, bottom, band_rows_,
                    [&](int first) { read(*open_(), first, std::min(first + band_rows_, bottom)); });
} catch (const Iex::BaseExc& error) {
  refuse_damaged(error);
}

}  // namespace kiln
