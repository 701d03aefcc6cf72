#include "picture/formats/exr_codec_file.h"

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfIO.h>
#include <ImfOutputFile.h>
#include <ImfStringAttribute.h>
#include <ImfThreading.h>
#include <tbb/task_arena.h>

namespace kiln {
namespace {

// In the order of ExrCompression.
constexpr std::array kCodecs{Imf::ZIP_COMPRESSION, Imf::ZIPS_COMPRESSION, Imf::PIZ_COMPRESSION, Imf::RLE_COMPRESSION,
                             Imf::NO_COMPRESSION,  Imf::DWAA_COMPRESSION, Imf::DWAB_COMPRESSION};

class Stream : public Imf::OStream {
 public:
  explicit Stream(ExrCodecFile::WriteAt write_at) : OStream("the file"), write_at_(std::move(write_at)) {}

  void write(const char* bytes, int count) override {
    write_at_({bytes, static_cast<size_t>(count)}, offset_);
    offset_ += count;
  }
  uint64_t tellp() override { return offset_; }
  void seekp(uint64_t offset) override { offset_ = offset; }

 private:
  ExrCodecFile::WriteAt write_at_;
  uint64_t offset_ = 0;
};

Imath::Box2i to_box(const Rect& rect) { return {{rect.x, rect.y}, {rect.right() - 1, rect.bottom() - 1}}; }

}  // namespace

struct ExrCodecFile::State {
  Stream stream;
  std::unique_ptr<Imf::OutputFile> file;
};

ExrCodecFile::ExrCodecFile(WriteAt write_at, const Windows& windows, const std::vector<std::string>& channels,
                           const Metadata& metadata, const ExrEncoding& encoding)
    : state_(new State{Stream(std::move(write_at))}) {
  Imf::Header header(to_box(windows.display), to_box(windows.data), windows.pixel_aspect);
  header.compression() = kCodecs.at(static_cast<size_t>(encoding.compression));
  for (const auto& [key, value] : metadata) header.insert(key, Imf::StringAttribute(value));
  for (const std::string& name : channels)
    header.channels().insert(name, Imf::Channel(encoding.halves.contains(name) ? Imf::HALF : Imf::FLOAT));
  Imf::setGlobalThreadCount(tbb::this_task_arena::max_concurrency());
  state_->file = std::make_unique<Imf::OutputFile>(state_->stream, header);
}

ExrCodecFile::~ExrCodecFile() = default;

void ExrCodecFile::write(std::string_view rows, int count) {
  Imf::OutputFile& file = *state_->file;
  const Imath::Box2i window = file.header().dataWindow();
  const int64_t width = window.size().x + 1;
  const char* cells = std::to_address(rows.begin());
  Imf::FrameBuffer buffer;
  for (auto each = file.header().channels().begin(); each != file.header().channels().end(); ++each) {
    const Imf::PixelType type = each.channel().type;
    const size_t bytes = type == Imf::HALF ? 2 : 4;
    buffer.insert(each.name(), Imf::Slice::Make(type, cells, Imath::V2i(window.min.x, file.currentScanLine()), width,
                                                count, bytes, rows.size() / count));
    cells += width * bytes;
  }
  file.setFrameBuffer(buffer);
  file.writePixels(count);
}

}  // namespace kiln
