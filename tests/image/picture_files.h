#pragma once

// Small picture files, made without the readers that are tested.

#include <ImfForward.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <glm/vec4.hpp>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/rect.h"

namespace kiln {

template <class Number>
std::string bytes_of(const std::vector<Number>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}
std::string big_endian_words(const std::vector<uint32_t>& words);

using ExrChannels = std::map<std::string, float>;
// 24 x 18, unless `edit` changes the header. Each channel is of floats, with the same value in every pixel.
std::string flat_exr(const ExrChannels& channels, const std::function<void(Imf::Header&)>& edit = {});
std::string multipart_exr(const std::vector<ExrChannels>& parts);

std::string png_chunk(std::string_view type, std::string_view content);
// Of one colour, with `chunks` before its pixels.
std::string flat_png(const std::vector<uint8_t>& channels, std::string_view chunks = "", Size size = {2, 2});
std::string png_profile_chunk(std::string_view profile);

struct Tiff {
  Size size{1, 1};
  uint32_t channels = 3;
  uint32_t bits = 8;
  // Laid over those that follow from the rest.
  std::map<uint16_t, uint32_t> tags;
  std::string samples;
  std::string profile;

  std::string file() const;
};

// Closes a profile of Little CMS, and returns its bytes.
std::string saved_profile(void* profile);
// Display P3's primaries, with sRGB's curve.
std::string p3_profile();
std::string srgb_profile();
std::string grey_profile(double gamma);

// A texel of a Bitmap blob, with integers scaled to [0, 1].
glm::vec4 stored_texel(const std::string& bitmap, int x = 0, int y = 0);
testing::AssertionResult is_near(const glm::vec4& actual, const glm::vec4& expected, float tolerance = 2e-3F);

}  // namespace kiln
