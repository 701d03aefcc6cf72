#include "tests/image/picture_files.h"

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfMultiPartOutputFile.h>
#include <ImfOutputPart.h>
#include <ImfPartType.h>
#include <ImfStdIO.h>
#include <lcms2.h>
#include <zlib.h>

#include <array>
#include <glm/common.hpp>
#include <glm/ext/vector_uint4_sized.hpp>
#include <glm/vector_relational.hpp>

#include "core/bitmap.h"

namespace kiln {
namespace {

std::string write_exr(const std::vector<ExrChannels>& parts, const std::function<void(Imf::Header&)>& edit) {
  std::vector<Imf::Header> headers;
  for (const ExrChannels& channels : parts) {
    Imf::Header& header = headers.emplace_back(24, 18);
    header.setName(std::to_string(headers.size()));
    header.setType(Imf::SCANLINEIMAGE);
    for (const auto& [name, value] : channels) header.channels().insert(name, Imf::Channel(Imf::FLOAT));
    if (edit) edit(header);
  }
  Imf::StdOSStream stream;
  {
    Imf::MultiPartOutputFile file(stream, headers.data(), static_cast<int>(headers.size()));
    for (int index = 0; index < file.parts(); ++index) {
      const Imath::Box2i window = headers[index].dataWindow();
      std::map<std::string, std::vector<float>> planes;
      Imf::FrameBuffer buffer;
      for (const auto& [name, value] : parts[index]) {
        planes[name].assign((window.size().x + 1) * (window.size().y + 1), value);
        buffer.insert(name, Imf::Slice::Make(Imf::FLOAT, planes[name].data(), window));
      }
      Imf::OutputPart part(file, index);
      part.setFrameBuffer(buffer);
      part.writePixels(window.size().y + 1);
    }
  }
  return stream.str();
}

std::string deflated(std::string_view bytes) {
  uLongf length = compressBound(bytes.size());
  std::string packed(length, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &length, reinterpret_cast<const Bytef*>(bytes.data()),
           bytes.size());
  return packed.substr(0, length);
}

constexpr cmsCIExyY kDaylight{0.3127, 0.3290, 1};

}  // namespace

std::string big_endian_words(const std::vector<uint32_t>& words) {
  std::string bytes;
  for (const uint32_t word : words) bytes += bytes_of<uint32_t>({__builtin_bswap32(word)});
  return bytes;
}

std::string flat_exr(const ExrChannels& channels, const std::function<void(Imf::Header&)>& edit) {
  return write_exr({channels}, edit);
}

std::string multipart_exr(const std::vector<ExrChannels>& parts) { return write_exr(parts, {}); }

std::string png_chunk(std::string_view type, std::string_view content) {
  const std::string checked = std::string(type).append(content);
  const auto checksum = static_cast<uint32_t>(crc32(0, reinterpret_cast<const Bytef*>(checked.data()), checked.size()));
  return big_endian_words({static_cast<uint32_t>(content.size())}) + checked + big_endian_words({checksum});
}

std::string flat_png(const std::vector<uint8_t>& channels, std::string_view chunks, Size size) {
  std::string rows;
  for (int i = 0; i < size.area(); ++i) rows.append(i % size.width == 0 ? 1 : 0, '\0').append(bytes_of(channels));
  constexpr std::array<uint8_t, 5> kColorTypes{0, 0, 4, 2, 6};
  const std::string header = big_endian_words({static_cast<uint32_t>(size.width), static_cast<uint32_t>(size.height)}) +
                             bytes_of<uint8_t>({8, kColorTypes.at(channels.size()), 0, 0, 0});
  return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", header).append(chunks) + png_chunk("IDAT", deflated(rows)) +
         png_chunk("IEND", "");
}

std::string png_profile_chunk(std::string_view profile) {
  return png_chunk("iCCP", std::string("icc\0\0", 5) + deflated(profile));
}

std::string Tiff::file() const {
  constexpr uint32_t kStart = 8;
  constexpr uint16_t kProfileTag = 34675;
  const auto bytes = static_cast<uint32_t>(samples.size());
  std::map<uint16_t, uint32_t> all = tags;
  all.insert({{256, size.width},
              {257, size.height},
              {258, bits},
              {262, channels < 3 ? 1 : 2},
              {273, kStart},
              {277, channels},
              {278, size.height},
              {279, bytes},
              {339, bits == 32 ? 3 : 1}});
  if (!profile.empty()) all[kProfileTag] = kStart + bytes;
  std::string content = "II" + bytes_of<uint16_t>({42}) +
                        bytes_of<uint32_t>({static_cast<uint32_t>(kStart + bytes + profile.size())}) + samples +
                        profile + bytes_of<uint16_t>({static_cast<uint16_t>(all.size())});
  for (const auto& [tag, value] : all) {
    const bool is_profile = tag == kProfileTag;
    content += bytes_of<uint16_t>({tag, static_cast<uint16_t>(is_profile ? 7 : 4)}) +
               bytes_of<uint32_t>({static_cast<uint32_t>(is_profile ? profile.size() : 1), value});
  }
  return content + bytes_of<uint32_t>({0});
}

std::string saved_profile(void* profile) {
  cmsUInt32Number length = 0;
  cmsSaveProfileToMem(profile, nullptr, &length);
  std::string bytes(length, '\0');
  cmsSaveProfileToMem(profile, bytes.data(), &length);
  cmsCloseProfile(profile);
  return bytes;
}

std::string p3_profile() {
  const cmsCIExyYTRIPLE corners{{0.68, 0.32, 1}, {0.265, 0.69, 1}, {0.15, 0.06, 1}};
  const std::array terms{2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
  cmsToneCurve* curve = cmsBuildParametricToneCurve(nullptr, 4, terms.data());
  const std::array curves{curve, curve, curve};
  std::string bytes = saved_profile(cmsCreateRGBProfile(&kDaylight, &corners, curves.data()));
  cmsFreeToneCurve(curve);
  return bytes;
}

std::string srgb_profile() { return saved_profile(cmsCreate_sRGBProfile()); }

std::string grey_profile(double gamma) {
  cmsToneCurve* curve = cmsBuildGamma(nullptr, gamma);
  std::string bytes = saved_profile(cmsCreateGrayProfile(&kDaylight, curve));
  cmsFreeToneCurve(curve);
  return bytes;
}

glm::vec4 stored_texel(const std::string& bitmap, int x, int y) {
  const Bitmap view = Bitmap::view(bitmap);
  const int index = y * view.size().width + x;
  if (view.format() == TexelFormat::kRgbaFloat) return static_cast<const glm::vec4*>(view.texels())[index];
  if (view.format() == TexelFormat::kRgba8) {
    return glm::vec4(static_cast<const glm::u8vec4*>(view.texels())[index]) / 255.0F;
  }
  return glm::vec4(static_cast<const glm::u16vec4*>(view.texels())[index]) / 65535.0F;
}

testing::AssertionResult is_near(const glm::vec4& actual, const glm::vec4& expected, float tolerance) {
  if (glm::all(glm::lessThanEqual(glm::abs(actual - expected), glm::vec4(tolerance)))) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << actual.r << ", " << actual.g << ", " << actual.b << ", " << actual.a;
}

}  // namespace kiln
