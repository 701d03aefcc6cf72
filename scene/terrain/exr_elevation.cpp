#include <ImfStdIO.h>

#include <algorithm>

#include "scene/image/exr_file.h"
#include "scene/terrain/elevation_file.h"

namespace kiln {
namespace {

std::string height_channel(const ExrFile& file) {
  for (const char* name : {"R", "Y", "Z"}) {
    if (file.has(name)) return name;
  }
  return file.channels().front();
}

class ExrElevation : public ElevationFile {
 public:
  explicit ExrElevation(const std::filesystem::path& path)
      : file_([path] { return std::make_unique<Imf::StdIFStream>(path.c_str()); }), channel_(height_channel(file_)) {
    size = file_.size();
    white = 1;
  }

  void check_whole() override { file_.check_whole(); }

  void read_rows(int first, int count, float* values) override {
    file_.read(first, first + count, {&channel_, 1}, [&](int y, std::span<const std::vector<float>> rows) {
      std::ranges::copy(rows[0], values + int64_t{y - first} * size.width);
    });
  }

 private:
  ExrFile file_;
  std::string channel_;
};

}  // namespace

std::unique_ptr<ElevationFile> open_exr_elevation(const std::filesystem::path& path) {
  return std::make_unique<ExrElevation>(path);
}

}  // namespace kiln
