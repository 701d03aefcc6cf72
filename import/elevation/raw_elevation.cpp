#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>
#include <set>

#include "import/elevation/elevation_file.h"
#include "shaders/terrain/support/map_grid.h"

namespace kiln {
namespace {

template <class Sample>
void decode(std::string_view bytes, bool big_endian, float* values) {
  for (size_t at = 0; at < bytes.size(); at += sizeof(Sample)) {
    std::array<char, sizeof(Sample)> sample{};
    std::memcpy(sample.data(), &bytes[at], sizeof(Sample));
    if (big_endian) std::ranges::reverse(sample);
    *values++ = std::bit_cast<Sample>(sample);
  }
}

// Samples with no header: unsigned integers of 8 or 16 bits, or floats of 32.
class RawElevation : public ElevationFile {
 public:
  RawElevation(const std::filesystem::path& path, int usual_bits, const Value& node)
      : stream_(path, std::ios::binary), order_(node["byte_order"]), big_endian_(order_ == "big") {
    if (!stream_) throw InputError("cannot read it: {}", std::generic_category().message(errno));
    const auto bytes = static_cast<int64_t>(std::filesystem::file_size(path));
    const int bits = node.has("bits") ? static_cast<int>(node["bits"].integer()) : usual_bits;
    sample_bytes_ = bits / 8;
    const auto side = static_cast<int>(std::sqrt(static_cast<double>(bytes) / sample_bytes_));
    size = node.has("size") ? size_of_pair(node["size"]) : Size{side, side};
    if (size.area() * sample_bytes_ != bytes) {
      if (!node.has("size")) {
        throw InputError(R"(its {} bytes are not a square of {}-bit samples; give the node a "size", or other "bits")",
                         bytes, bits);
      }
      throw InputError(R"(it has {} bytes, but {} x {} samples take {} when "bits" is {})", bytes, size.width,
                       size.height, size.area() * sample_bytes_, bits);
    }
    needs_range = !holds_floats();
    white = needs_range ? std::exp2(bits) - 1 : 1;
  }

  void check_whole() override {
    if (order_.is_null() && sample_bytes_ > 1 && looks_big_endian()) {
      throw InputError(
          R"(its bytes seem to be in the other order (big-endian, or "Mac"); give the node a "byte_order" of "big", or of "little" to read it as it is)");
    }
  }

  void read_rows(int first, int count, float* values) override {
    convert(read_bytes(first, count), big_endian_, values);
  }

 private:
  bool holds_floats() const { return sample_bytes_ == sizeof(float); }

  std::string read_bytes(int first, int count) {
    std::string bytes(static_cast<size_t>(count) * size.width * sample_bytes_, '\0');
    stream_.seekg(int64_t{first} * size.width * sample_bytes_);
    if (!stream_.read(bytes.data(), std::ssize(bytes))) throw InputError("it is cut short");
    return bytes;
  }

  void convert(std::string_view bytes, bool big_endian, float* values) const {
    if (holds_floats()) {
      decode<float>(bytes, big_endian, values);
    } else {
      (sample_bytes_ == 1 ? decode<uint8_t> : decode<uint16_t>)(bytes, big_endian, values);
    }
  }

  // In the wrong order, integers jump about, and floats have sizes that no height has.
  double disorder(std::string_view bytes, bool big_endian) const {
    std::vector<float> values(bytes.size() / sample_bytes_);
    convert(bytes, big_endian, values.data());
    if (holds_floats()) {
      return static_cast<double>(std::ranges::count_if(values, [](float value) {
        return std::isnan(value) || std::abs(value) > 1e7F || (value != 0 && std::abs(value) < 1e-12F);
      }));
    }
    double bends = 0;
    for (size_t at = 2; at < values.size(); ++at) {
      if (at % size.width >= 2) bends += std::abs(values[at] - 2 * values[at - 1] + values[at - 2]);
    }
    return bends;
  }

  bool looks_big_endian() {
    constexpr int kRows = 64;
    constexpr double kMargin = 4;
    constexpr size_t kFewestLevels = 16;
    std::string bytes;
    for (int row = 0; row < size.height; row += ceil_divide(size.height, kRows)) bytes += read_bytes(row, 1);
    const double noise = disorder(bytes, false);
    if (noise <= kMargin * disorder(bytes, true)) return false;
    // A few stray floats prove nothing.
    if (holds_floats()) return noise > static_cast<double>(bytes.size()) / sizeof(float) / 100;
    // A few shades, or 8-bit ones shifted up, can be smoother either way.
    std::array<std::set<char>, 2> levels;
    for (size_t at = 0; at < bytes.size(); ++at) levels[at % 2].insert(bytes[at]);
    return levels[0].size() > 1 && levels[1].size() >= kFewestLevels;
  }

  std::ifstream stream_;
  Value order_;
  bool big_endian_;
  int sample_bytes_ = 0;
};

}  // namespace

std::unique_ptr<ElevationFile> open_raw_elevation(const std::filesystem::path& path, int usual_bits,
                                                  const Value& node) {
  return std::make_unique<RawElevation>(path, usual_bits, node);
}

}  // namespace kiln
