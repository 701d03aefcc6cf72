#include <IexBaseExc.h>
#include <ImfIO.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/bitmap.h"
#include "scene/image/decoders.h"
#include "scene/image/exr_file.h"
#include "scene/image/exr_texels.h"

namespace kiln {
namespace {

using ChannelNames = std::vector<std::string>;

class MemoryStream : public Imf::IStream {
 public:
  explicit MemoryStream(std::string_view bytes) : Imf::IStream("image"), bytes_(bytes) {}

  bool read(char* into, int count) override {
    if (count < 0 || position_ > bytes_.size() || static_cast<size_t>(count) > bytes_.size() - position_) {
      throw Iex::InputExc("The file is cut short.");
    }
    position_ += bytes_.copy(into, count, position_);
    return position_ < bytes_.size();
  }
  uint64_t tellg() override { return position_; }
  void seekg(uint64_t position) override { position_ = position; }

 private:
  std::string_view bytes_;
  uint64_t position_ = 0;
};

// Plain RGB if there is any, else the beauty layer, else the first layer in colour, else one channel as grey. The last
// name is the alpha's.
ChannelNames choose_channels(const ExrFile& file) {
  const auto layer_of = [](const std::string& prefix) {
    return ChannelNames{prefix + "R", prefix + "G", prefix + "B", prefix + "A"};
  };
  if (file.has("R") && !file.has("G") && !file.has("B")) return {"R", "A"};
  if (file.has("R") || file.has("G") || file.has("B")) return layer_of("");
  if (file.has("Y")) return {"Y", "A"};
  for (const std::string_view ending : {"Combined.R", ".R"}) {
    const auto red = std::ranges::find_if(file.channels(), [&](const auto& name) { return name.ends_with(ending); });
    if (red != file.channels().end()) return layer_of(red->substr(0, red->size() - 1));
  }
  const std::string& only = file.channels().front();
  // A matte alone is shown as grey, and not also cut out by itself.
  return {only, only == "A" ? "none.A" : "A"};
}

}  // namespace

std::string decode_exr(std::string_view file) {
  const ExrFile image([file] { return std::make_unique<MemoryStream>(file); });
  const Size size = image.size();
  Bitmap::check_size(size);
  image.check_whole();
  std::string bitmap = Bitmap::allocate(size, TexelFormat::kRgbaFloat);
  auto* texels = static_cast<float*>(Bitmap::texels_of(bitmap));
  const auto store = [&](int y, std::span<const std::vector<float>> rows) {
    const size_t step = rows.size() == 4 ? 1 : 0;
    KILN_WIDE(active_isa(), join_exr_texels)
    ({rows[0].data(), rows[step].data(), rows[2 * step].data(), rows.back().data()}, size.width,
     texels + int64_t{4} * y * size.width);
  };
  const ChannelNames names = choose_channels(image);
  if (names[0] == "Y" && image.has("RY")) {
    image.read_as_rgba(0, size.height, store);
  } else {
    image.read(0, size.height, names, store);
  }
  return bitmap;
}

}  // namespace kiln
