#include <ImfStdIO.h>

#include <algorithm>

#include "image_io/exr_file.h"
#include "import/elevation/channel_file.h"

namespace kiln {
namespace {

std::string height_channel(const ExrFile& file) {
  for (const char* name : {"R", "Y", "Z"}) {
    if (file.has(name)) return name;
  }
  return file.channels().front();
}

class ExrElevation : public ChannelFile {
 public:
  explicit ExrElevation(const std::filesystem::path& path)
      : file_([path] { return std::make_unique<Imf::StdIFStream>(path.c_str()); }), names_{height_channel(file_)} {
    size = file_.size();
    white = 1;
    layout_.is_rgb = file_.has("R") && (file_.has("G") || file_.has("B"));
    if (layout_.is_rgb) names_ = {"R", "G", "B"};
    if (file_.has("A")) {
      layout_.alpha = static_cast<int>(names_.size());
      names_.emplace_back("A");
    }
    layout_.channels = static_cast<int>(names_.size());
    layout_.premultiplied = true;
  }

  void check_whole() override { file_.check_whole(); }

 protected:
  void read_channels(int first, int count, std::span<const int> channels, float* planes) override {
    std::vector<std::string> names;
    for (const int channel : channels) names.push_back(names_[channel]);
    file_.read(first, first + count, names, [&](int y, std::span<const std::vector<float>> rows) {
      for (size_t plane = 0; plane < rows.size(); ++plane)
        std::ranges::copy(rows[plane], planes + (plane * count + y - first) * size.width);
    });
  }

 private:
  ExrFile file_;
  std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<ElevationFile> open_exr_elevation(const std::filesystem::path& path) {
  return std::make_unique<ExrElevation>(path);
}

}  // namespace kiln
