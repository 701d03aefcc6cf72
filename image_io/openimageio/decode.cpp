#include <sys/mman.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <memory>

#include "core/bitmap.h"
#include "core/suggest.h"
#include "image_io/decoders.h"
#include "image_io/isolated.h"
#include "image_io/openimageio/module.h"
#include "image_io/shared_library.h"

namespace kiln {
namespace {

using namespace std::string_view_literals;

struct Format {
  // OpenImageIO's name, and the user's.
  const char* reader;
  std::string_view name;
  std::string_view signature;
  size_t signature_start = 0;
  // Whether a flat picture of any size can fit in a few bytes.
  bool packs_without_limit = false;
};

// OpenImageIO is given no other format. Some of those that it knows can name further files, or addresses.
constexpr auto kFormats = std::to_array<Format>({
    {"tiff", "TIFF", "II*\0"sv, 0, true},
    {"tiff", "TIFF", "MM\0*"sv, 0, true},
    {"tiff", "TIFF", "II+\0"sv, 0, true},
    {"tiff", "TIFF", "MM\0+"sv, 0, true},
    {"dds", "DDS", "DDS "},
    {"psd", "PSD", "8BPS"},
    {"dpx", "DPX", "SDPX"},
    {"dpx", "DPX", "XPDS"},
    {"cineon", "Cineon", "\x80\x2a\x5f\xd7"},
    {"sgi", "SGI", "\x01\xda"},
    {"iff", "Maya IFF", "FOR4"},
    {"jpeg2000", "JPEG 2000", "jP  \r\n", 4, true},
    {"jpeg2000", "JPEG 2000", "\xff\x4f\xff\x51", 0, true},
    {"heif", "AVIF", "ftypavif", 4, true},
    {"heif", "HEIF", "ftyphei", 4, true},
    {"heif", "HEIF", "ftypmif1", 4, true},
    {"pnm", "PFM", "PF"},
    {"pnm", "PFM", "Pf"},
    {"pnm", "PNM", "P1"},
    {"pnm", "PNM", "P2"},
    {"pnm", "PNM", "P3"},
    {"pnm", "PNM", "P4"},
});
constexpr Format kDeepPnm{"pnm", "PNM"};
constexpr Format kRareBmp{"bmp", "BMP"};

// stb refuses a BMP file with spare bytes before its pixels, or with channel masks as Photoshop writes them.
bool is_rare_bmp(std::string_view file) {
  constexpr uint32_t kInfoStart = 14;
  const uint32_t info_bytes = little_endian(file, kInfoStart, 4);
  if (!file.starts_with("BM") || info_bytes < 40 || file.size() < kInfoStart + 40) return false;
  const bool has_masks = little_endian(file, 30, 4) == 3;
  if (has_masks && (info_bytes == 52 || info_bytes == 56)) return true;
  const uint32_t table_bytes = little_endian(file, 28, 2) <= 8 ? 256 * 4 : 0;
  return little_endian(file, 10, 4) > kInfoStart + info_bytes + (has_masks && info_bytes == 40 ? 12 : table_bytes);
}

const Format* format_of(std::string_view file) {
  // Version 1, of 8 bits and in RGB, is left to stb, which starts at once and does not look at the layers.
  if (file.starts_with("8BPS\0\x01"sv) && big_endian(file, 22, 4) == 0x0008'0003) return nullptr;
  if (is_deep_pnm(file)) return &kDeepPnm;
  if (is_rare_bmp(file)) return &kRareBmp;
  const auto* found = std::ranges::find_if(kFormats, [&](const Format& format) {
    return file.substr(std::min(format.signature_start, file.size())).starts_with(format.signature);
  });
  return found != kFormats.end() ? found : nullptr;
}

// OpenImageIO 2 refuses a PSD file over layers that it cannot unpack, though only the flattened picture is wanted.
// Empty if the layers must stay, since a negative count of them is what marks that picture as transparent.
std::string without_psd_layers(std::string_view file) {
  if (!file.starts_with("8BPS\0\x01"sv)) return {};
  size_t layers = 26;
  for (int section = 0; section < 2; ++section) layers += size_t{4} + big_endian(file, layers, 4);
  const size_t bytes = big_endian(file, layers, 4);
  if (bytes < 6 || layers + 4 + bytes > file.size() || big_endian(file, layers + 8, 1) >= 0x80) return {};
  return std::string(file).replace(layers, 4 + bytes, 4, '\0');
}

// In a process of its own, since a damaged file can crash OpenImageIO's readers.
std::string read_samples(const Format& format, std::string_view file) {
  static auto* const read =
      SharedLibrary("libkiln_openimageio.so").find<decltype(kiln_read_samples)>("kiln_read_samples");
  // Not every reader can read from memory.
  const std::unique_ptr<FILE, int (*)(FILE*)> copy(fdopen(memfd_create("picture", MFD_CLOEXEC), "w"), std::fclose);
  if (!copy || std::fwrite(file.data(), 1, file.size(), copy.get()) != file.size() || std::fflush(copy.get()) != 0) {
    throw std::bad_alloc();
  }
  const std::string path = fmt::format("/proc/self/fd/{}", fileno(copy.get()));
  const auto check_size = [&](Size size) {
    format.packs_without_limit ? Bitmap::check_size(size) : expect_enough_bytes(file, size);
  };
  constexpr size_t kGibibyte = size_t{1} << 30;
  const IsolatedLimits limits{.memory_bytes = 3 * kGibibyte + std::min(file.size() << 14, 16 * kGibibyte),
                              .processor_seconds = 60 + (file.size() >> 18)};
  std::optional<std::string> samples = run_isolated(limits, [&] {
    try {
      std::string result;
      read(format.reader, path.c_str(), check_size, result);
      return result;
    } catch (const InputError&) {
      throw;
    } catch (const std::runtime_error& error) {
      const std::string_view cause = error.what();
      throw InputError("the {} image cannot be read: {}", format.name,
                       cause.empty() ? "it is damaged or cut short" : in_quotes(cause.substr(0, cause.find('\n'))));
    }
  });
  if (!samples) throw InputError("the {} image is damaged, or too large for this machine's memory", format.name);
  return std::move(*samples);
}

// OpenImageIO 2 does not pass on a HEIF file's "colr" boxes. The first of a kind is the main picture's.
ColorSpace heif_color(std::string_view file) {
  const std::string_view head = file.substr(0, file.find("ipma"));
  if (const size_t box = std::min(head.find("colrprof"), head.find("colrrICC")); box != std::string_view::npos) {
    return {.icc_profile = std::string(file.substr(box + 8, big_endian(file, box - 4, 4) - 12))};
  }
  const size_t box = head.find("colrnclx");
  if (box == std::string_view::npos) return {};
  // The range is that of the luma and chroma, which the decoder has already undone.
  return ColorSpace::of_cicp(big_endian(file, box + 8, 2), big_endian(file, box + 10, 2), true);
}

}  // namespace

std::optional<DecodedImage> decode_with_openimageio(std::string_view file, const Warn& warn) {
  const Format* format = format_of(file);
  if (format == nullptr) return std::nullopt;
  const std::string plainer = format->reader == "psd"sv ? without_psd_layers(file) : plainer_dds(file);
  const std::string result = read_samples(*format, plainer.empty() ? file : plainer);
  SampleLayout layout;
  std::memcpy(&layout, result.data(), sizeof layout);
  const std::string_view profile = std::string_view(result).substr(sizeof layout, layout.profile_bytes);
  DecodedImage decoded = decode_samples(layout, std::to_address(profile.end()), profile, warn);
  if (format->reader == "heif"sv) decoded.color = heif_color(file);
  return decoded;
}

}  // namespace kiln
