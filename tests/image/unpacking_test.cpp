// Kiln unpacks EXR and PNG pixels itself, so these compare it with what the formats' own libraries wrote.
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfOutputFile.h>
#include <ImfStdIO.h>
#include <gtest/gtest.h>
#include <half.h>
#include <rapidcheck/gtest.h>
#include <spng.h>
#include <stb/stb_image_write.h>

#include <array>
#include <cstring>
#include <random>
#include <span>

#include "core/bitmap.h"
#include "core/error.h"
#include "image_io/decoders.h"
#include "tests/image/picture_files.h"

namespace kiln {
namespace {

RC_GTEST_PROP(ReadExr, GivesBackWhatOpenExrWroteInAnyLosslessLayout, ()) {
  const int width = *rc::gen::inRange(1, 90);
  const int height = *rc::gen::inRange(1, 150);
  const Imath::V2i corner(*rc::gen::inRange(-20, 20), *rc::gen::inRange(-20, 20));
  const Imath::Box2i window(corner, corner + Imath::V2i(width - 1, height - 1));
  Imf::Header header(window, window);
  header.compression() = *rc::gen::element(Imf::NO_COMPRESSION, Imf::ZIP_COMPRESSION, Imf::ZIPS_COMPRESSION,
                                           Imf::RLE_COMPRESSION, Imf::PIZ_COMPRESSION);
  header.lineOrder() = *rc::gen::element(Imf::INCREASING_Y, Imf::DECREASING_Y);
  // Few levels compress, and many do not. A half float holds each exactly.
  const unsigned levels = *rc::gen::element(3U, 1024U);
  std::minstd_rand generator(width);
  std::vector<float> floats(size_t{4} * width * height);
  for (float& value : floats) value = static_cast<float>(generator() % levels) / 1024;
  const std::vector<half> halves(floats.begin(), floats.end());

  Imf::FrameBuffer buffer;
  for (const auto& [name, channel] : {std::pair{"R", 0}, {"G", 1}, {"B", 2}, {"A", 3}, {"Depth", 0}}) {
    const bool is_half = *rc::gen::arbitrary<bool>();
    const Imf::PixelType type = is_half ? Imf::HALF : Imf::FLOAT;
    const void* first = is_half ? static_cast<const void*>(&halves[channel]) : &floats[channel];
    header.channels().insert(name, Imf::Channel(type));
    buffer.insert(name, Imf::Slice::Make(type, first, window, is_half ? 8 : 16));
  }
  Imf::StdOSStream stream;
  {
    Imf::OutputFile file(stream, header);
    file.setFrameBuffer(buffer);
    file.writePixels(height);
  }
  std::string bitmap = decode_exr(stream.str(), ignore_warning).bitmap;
  RC_ASSERT(std::ranges::equal(floats, std::span(static_cast<float*>(Bitmap::texels_of(bitmap)), floats.size())));
}

TEST(ReadPng, IsTheSameHoweverItsPixelsAreCutIntoChunksAndWhateverTheirOwnChecksum) {
  constexpr int kSide = 200;
  std::vector<uint8_t> samples(size_t{4} * kSide * kSide);
  std::minstd_rand generator(samples.size());
  for (uint8_t& sample : samples) sample = generator() % 4;
  std::string file;
  const auto append = [](void* text, void* bytes, int count) {
    static_cast<std::string*>(text)->append(static_cast<char*>(bytes), count);
  };
  stbi_write_png_to_func(append, &file, kSide, kSide, 4, samples.data(), 0);
  const size_t start = file.find("IDAT") + 4;
  std::string packed = file.substr(start, file.size() - start - 16);
  for (const size_t piece : {1, 2, 3, 7, 8192}) {
    std::string cut = file.substr(0, start - 8) + png_chunk("IDAT", "");
    for (size_t at = 0; at < packed.size(); at += piece)
      cut += png_chunk("IDAT", std::string_view(packed).substr(at, piece));
    std::string bitmap = decode_png(cut + png_chunk("IEND", "")).bitmap;
    EXPECT_EQ(std::memcmp(Bitmap::texels_of(bitmap), samples.data(), samples.size()), 0) << piece;
    packed.back() ^= 1;
  }
}

// A colour key sends a file to libspng, which must forgive as much and refuse as much.
TEST(ReadPng, NeedsAllItsRowsButNotItsEndWithOrWithoutAColourKey) {
  for (const std::string& key : {std::string(), png_chunk("tRNS", std::string(6, '\0'))}) {
    const std::string file = flat_png({1, 2, 3}, key, {40, 40});
    const size_t start = file.find("IDAT") + 4;
    std::string packed = file.substr(start, file.size() - start - 16);
    const auto holding = [&](std::string_view pixels) {
      return file.substr(0, start - 8) + png_chunk("IDAT", "") + png_chunk("IDAT", pixels);
    };
    packed.back() ^= 1;
    EXPECT_EQ(decode_png(holding(packed)).bitmap, decode_png(file).bitmap);
    EXPECT_TRUE(decode_png(file).bitmap.ends_with("\1\2\3\xff"));
    EXPECT_THROW(decode_png(holding(packed.substr(0, packed.size() / 2))), InputError);
  }
}

RC_GTEST_PROP(ReadPng, AgreesWithLibspngAloneAtEveryDepthAndFilter, ()) {
  using Codec = std::unique_ptr<spng_ctx, void (*)(spng_ctx*)>;
  const auto [color_type, channels, depth] = *rc::gen::elementOf(std::vector<std::array<uint8_t, 3>>{{0, 1, 1},
                                                                                                     {0, 1, 4},
                                                                                                     {0, 1, 8},
                                                                                                     {0, 1, 16},
                                                                                                     {4, 2, 8},
                                                                                                     {4, 2, 16},
                                                                                                     {2, 3, 8},
                                                                                                     {2, 3, 16},
                                                                                                     {6, 4, 8},
                                                                                                     {6, 4, 16}});
  spng_ihdr header{*rc::gen::element(1U, 13U, 70U, 9000U), *rc::gen::inRange(1U, 6U), depth, color_type};
  std::minstd_rand generator(*rc::gen::arbitrary<uint32_t>());
  std::vector<uint8_t> samples(size_t{(header.width * channels * depth + 7) / 8} * header.height);
  for (uint8_t& sample : samples) sample = generator();
  const Codec encoder(spng_ctx_new(SPNG_CTX_ENCODER), spng_ctx_free);
  spng_set_option(encoder.get(), SPNG_ENCODE_TO_BUFFER, 1);
  spng_set_ihdr(encoder.get(), &header);
  spng_set_option(encoder.get(), SPNG_FILTER_CHOICE, SPNG_FILTER_CHOICE_NONE << generator() % 5);
  int status = spng_encode_image(encoder.get(), samples.data(), samples.size(), SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE);
  RC_ASSERT(status == 0);
  size_t length = 0;
  const std::unique_ptr<void, void (*)(void*)> file(spng_get_png_buffer(encoder.get(), &length, &status), std::free);

  const Codec decoder(spng_ctx_new(0), spng_ctx_free);
  spng_set_png_buffer(decoder.get(), file.get(), length);
  std::string expected(size_t{header.width} * header.height * (depth == 16 ? 8 : 4), '\0');
  const int format = depth == 16 ? SPNG_FMT_RGBA16 : SPNG_FMT_RGBA8;
  RC_ASSERT(spng_decode_image(decoder.get(), expected.data(), expected.size(), format, 0) == 0);
  RC_ASSERT(decode_png({static_cast<const char*>(file.get()), length}).bitmap.ends_with(expected));
}

}  // namespace
}  // namespace kiln
