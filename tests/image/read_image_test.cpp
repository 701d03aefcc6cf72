#include "image_io/read_image.h"

#include <ImfHeader.h>
#include <ImfRgbaFile.h>
#include <ImfStdIO.h>
#include <ImfTiledRgbaFile.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <spng.h>
#include <stb/stb_image_write.h>
#include <turbojpeg.h>
#include <webp/encode.h>

#include <cmath>
#include <map>

#include "core/bitmap.h"
#include "core/error.h"
#include "core/image.h"
#include "tests/image/picture_files.h"
#include "tests/support/memory_blobs.h"

namespace kiln {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr int kWidth = 24;
constexpr int kHeight = 18;

template <class Number>
std::array<Number, 4> texel(const std::string& blob, int x, int y) {
  const Bitmap bitmap(std::make_shared<std::string>(blob));
  EXPECT_EQ(texel_bytes(bitmap.format()), 4 * sizeof(Number));
  return static_cast<const std::array<Number, 4>*>(bitmap.texels())[y * bitmap.size().width + x];
}

// Red grows to the right and green downwards.
template <class Number>
std::vector<Number> gradient() {
  std::vector<Number> values;
  for (int i = 0; i < kWidth * kHeight; ++i) {
    for (const int value : {i % kWidth * 4, i / kWidth * 4, 128}) values.push_back(static_cast<Number>(value));
  }
  return values;
}

void append(void* file, void* bytes, int count) {
  static_cast<std::string*>(file)->append(static_cast<char*>(bytes), count);
}

std::map<std::string, std::string> gradient_files() {
  const std::vector<uint8_t> rgb = gradient<uint8_t>();
  std::map<std::string, std::string> files;
  stbi_write_png_to_func(append, &files["png"], kWidth, kHeight, 3, rgb.data(), 0);
  stbi_write_jpg_to_func(append, &files["jpeg"], kWidth, kHeight, 3, rgb.data(), 100);
  stbi_write_bmp_to_func(append, &files["bmp"], kWidth, kHeight, 3, rgb.data());
  stbi_write_tga_to_func(append, &files["tga"], kWidth, kHeight, 3, rgb.data());
  files["pnm"] = "P6 24 18 255\n" + std::string(rgb.begin(), rgb.end());
  uint8_t* webp = nullptr;
  const size_t length = WebPEncodeLosslessRGB(rgb.data(), kWidth, kHeight, kWidth * 3, &webp);
  files["webp"].assign(webp, webp + length);
  WebPFree(webp);
  return files;
}

std::string gradient_hdr() {
  std::string file;
  stbi_write_hdr_to_func(append, &file, kWidth, kHeight, 3, gradient<float>().data());
  return file;
}

TEST(ReadImage, ReadsEveryIntegerFormatTopRowFirst) {
  for (const auto& [format, file] : gradient_files()) {
    const auto read = texel<uint8_t>(decode_image(file), 20, 3);
    const std::array expected{80, 12, 128, 255};
    for (int channel = 0; channel < 4; ++channel)
      EXPECT_NEAR(read[channel], expected[channel], format == "jpeg" ? 2 : 0) << format;
  }
}

std::string encode_png(spng_ihdr header, const std::vector<uint8_t>& samples, int filters, spng_trns* key = nullptr) {
  const std::unique_ptr<spng_ctx, void (*)(spng_ctx*)> encoder(spng_ctx_new(SPNG_CTX_ENCODER), spng_ctx_free);
  spng_set_option(encoder.get(), SPNG_ENCODE_TO_BUFFER, 1);
  spng_set_ihdr(encoder.get(), &header);
  spng_set_option(encoder.get(), SPNG_FILTER_CHOICE, filters);
  if (key != nullptr) spng_set_trns(encoder.get(), key);
  int status = spng_encode_image(encoder.get(), samples.data(), samples.size(), SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE);
  EXPECT_EQ(status, 0);
  size_t length = 0;
  const std::unique_ptr<void, void (*)(void*)> file(spng_get_png_buffer(encoder.get(), &length, &status), std::free);
  return {static_cast<const char*>(file.get()), length};
}

RC_GTEST_PROP(ReadPng, UndoesEveryRowFilter, ()) {
  const auto width = *rc::gen::inRange(1U, 40U);
  const auto height = *rc::gen::inRange(1U, 20U);
  const auto channels = *rc::gen::element(3U, 4U);
  const auto samples =
      *rc::gen::container<std::vector<uint8_t>>(width * height * channels, rc::gen::arbitrary<uint8_t>());
  const spng_ihdr header{.width = width,
                         .height = height,
                         .bit_depth = 8,
                         .color_type = static_cast<uint8_t>(channels == 3 ? 2 : 6),
                         .interlace_method = *rc::gen::element<uint8_t>(0, 0, 0, 1)};
  const std::string blob = decode_image(
      encode_png(header, samples, SPNG_FILTER_CHOICE_NONE << *rc::gen::resize(100, rc::gen::inRange(0, 5))));
  for (size_t i = 0; i < size_t{width} * height; ++i) {
    const auto read = texel<uint8_t>(blob, static_cast<int>(i % width), static_cast<int>(i / width));
    for (size_t channel = 0; channel < 4; ++channel)
      RC_ASSERT(read[channel] == (channel < channels ? samples[i * channels + channel] : 255));
  }
}

TEST(ReadPng, KeepsSixteenBitsAndColourKeys) {
  EXPECT_THAT(texel<uint16_t>(decode_image(encode_png({1, 1, 16, 0}, {0x34, 0x12}, 0)), 0, 0),
              ElementsAre(0x1234, 0x1234, 0x1234, 0xffff));
  spng_trns key{.red = 1, .green = 2, .blue = 3};
  EXPECT_THAT(texel<uint8_t>(decode_image(encode_png({1, 1, 8, 2}, {1, 2, 3}, 0, &key)), 0, 0),
              ElementsAre(1, 2, 3, 0));
}

TEST(ReadPng, RefusesDamagedPixels) {
  std::string file = gradient_files()["png"];
  file[file.find("IDAT") + 20] ^= 1;
  EXPECT_THROW(decode_image(file), InputError);
}

TEST(ReadImage, RefusesEveryFormatCutShort) {
  std::map<std::string, std::string> files = gradient_files();
  files["hdr"] = gradient_hdr();
  files["exr"] = flat_exr({{"R", 1}, {"G", 2}, {"B", 3}});
  for (const auto& [format, file] : files) {
    // What follows a PNG's pixels is not needed, nor the byte that pads a WebP to an even length.
    const size_t trailer = std::map<std::string, size_t>{{"png", 20}, {"webp", 1}}[format];
    for (size_t length = 0; length < file.size() - trailer; ++length) {
      ASSERT_THROW(decode_image(file.substr(0, length)), InputError)
          << format << " at " << length << " of " << file.size();
    }
  }
}

TEST(ReadImage, RefusesAHeaderPastTheLimits) {
  std::string exr = flat_exr({{"Y", 1}});
  exr.replace(exr.find("dataWindow") + 29, 8, "\0\0\0\x10\0\0\0\x10"s);
  std::string jpeg = gradient_files()["jpeg"];
  jpeg.replace(jpeg.find("\xff\xc0") + 5, 4, "\xf0\0\xf0\0"s);
  for (const std::string& file : {exr, jpeg, "#?RADIANCE\n\n-Y 30000 +X 30000\n"s, "P6 40000 2 255\n"s}) {
    EXPECT_THAT([&] { decode_image(file); }, ThrowsMessage<InputError>(HasSubstr("the limit is")));
  }
}

TEST(ReadImage, NamesWhatIsNotAnImage) {
  EXPECT_THAT([] { decode_image("<html>Not found</html>"); }, ThrowsMessage<InputError>(HasSubstr("not a PNG")));
}

TEST(ReadImage, ConvertsCmykJpeg) {
  const std::unique_ptr<void, int (*)(tjhandle)> encoder(tjInitCompress(), tjDestroy);
  const std::array<uint8_t, 4> inverted_inks{255, 128, 0, 200};
  std::string file(tjBufSize(1, 1, TJSAMP_444), '\0');
  auto* bytes = reinterpret_cast<uint8_t*>(file.data());
  size_t length = file.size();
  ASSERT_EQ(tjCompress2(encoder.get(), inverted_inks.data(), 1, 0, 1, TJPF_CMYK, &bytes, &length, TJSAMP_444, 100,
                        TJFLAG_NOREALLOC),
            0);
  const auto read = texel<uint8_t>(decode_image(file), 0, 0);
  for (int channel = 0; channel < 4; ++channel) EXPECT_NEAR(read[channel], (std::array{200, 100, 0, 255}[channel]), 2);
}

TEST(ReadImage, ReadsRadianceInEachEncodingAndOrientation) {
  EXPECT_THAT(texel<float>(decode_image(gradient_hdr()), 20, 3), ElementsAre(80, 12, 128, 1));
  const std::string flat = decode_image(
      "#?RGBE\r\nFORMAT=32-bit_rle_rgbe\r\n\r\n+Y 2 -X 3\r\n"
      "\x80\x40\x20\x81"
      "\x01\x01\x01\x02"
      "\x80\x80\x80\x82"
      "\0\0\0\0"
      "\0\0\0\0"s);
  EXPECT_THAT(texel<float>(flat, 0, 1), ElementsAre(1, 0.5, 0.25, 1));
  EXPECT_THAT(texel<float>(flat, 2, 0), ElementsAre(2, 2, 2, 1));
}

TEST(ReadImage, FindsTheColoursAmongAnExrsChannels) {
  const auto read = [](const std::map<std::string, float>& channels) {
    return texel<float>(decode_image(flat_exr(channels)), 5, 5);
  };
  EXPECT_THAT(read({{"Y", 3}}), ElementsAre(3, 3, 3, 1));
  EXPECT_THAT(read({{"height", 3}}), ElementsAre(3, 3, 3, 1));
  EXPECT_THAT(read({{"R", 1}, {"G", 2}, {"B", 3}, {"A", 0.5}, {"Z", 9}}), ElementsAre(2, 4, 6, 0.5));
  EXPECT_THAT(read({{"View.AO.R", 9}, {"View.Combined.R", 1}, {"View.Combined.G", 2}}), ElementsAre(1, 2, 0, 1));
}

TEST(ReadImage, LetsNoNanInfinityOrNegativeThrough) {
  const std::string file = flat_exr({{"R", NAN}, {"G", INFINITY}, {"B", -1}, {"A", 7}});
  EXPECT_THAT(texel<float>(decode_image(file), 0, 0), ElementsAre(0, 65504, 0, 1));
}

TEST(ReadImage, ReadsTiledAndChromaExrWithAnOffsetWindow) {
  const Imath::Box2i window({-8, 100}, {23, 399});
  const Imf::Header header(Imath::Box2i({0, 0}, {63, 63}), window);
  std::vector<Imf::Rgba> pixels;
  for (int i = 0; i < 32 * 300; ++i) {
    const float level = i < 32 * 200 ? 1 : 4;
    pixels.emplace_back(level, level / 2, level / 4);
  }
  const Imf::Rgba* origin = pixels.data() - window.min.y * 32 - window.min.x;
  Imf::StdOSStream tiled;
  Imf::StdOSStream chroma;
  {
    Imf::TiledRgbaOutputFile tiles(tiled, header, Imf::WRITE_RGB, 13, 50, Imf::ONE_LEVEL);
    tiles.setFrameBuffer(origin, 1, 32);
    tiles.writeTiles(0, tiles.numXTiles() - 1, 0, tiles.numYTiles() - 1);
    Imf::RgbaOutputFile rows(chroma, header, Imf::WRITE_YC);
    rows.setFrameBuffer(origin, 1, 32);
    rows.writePixels(300);
  }
  for (const std::string& file : {tiled.str(), chroma.str()}) {
    const std::string blob = decode_image(file);
    EXPECT_THAT(texel<float>(blob, 0, 0),
                ElementsAre(FloatNear(1, 0.02), FloatNear(0.5, 0.02), FloatNear(0.25, 0.02), 1));
    EXPECT_THAT(texel<float>(blob, 31, 299),
                ElementsAre(FloatNear(4, 0.08), FloatNear(2, 0.08), FloatNear(1, 0.08), 1));
  }
}

TEST(ReadImage, MakesEveryEnvironmentLinearAndOpaque) {
  EXPECT_THAT(texel<float>(decode_environment(gradient_files()["png"]), 0, 2),
              ElementsAre(0, FloatNear(0.0024282, 1e-7), FloatNear(0.2158605, 1e-7), 1));
  EXPECT_THAT(texel<float>(decode_environment(flat_exr({{"Y", 3}, {"A", 0.5}})), 0, 0), ElementsAre(3, 3, 3, 1));
}

TEST(ImportPicture, TurnsAPhotographUpright) {
  // The corner of the result, for each Exif code, at which the stored top right pixel belongs.
  const std::array<std::array<int, 2>, 8> corners{
      {{23, 0}, {0, 0}, {0, 17}, {23, 17}, {0, 23}, {17, 23}, {17, 0}, {0, 0}}};
  for (char code = 1; code <= 8; ++code) {
    const std::string segment =
        "\xff\xe1\0\x1e"
        "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s +
        code + "\0\0"s;
    // Editors put other segments first: JFIF, and XMP under the same marker as Exif.
    const std::string others = code % 2 == 0 ? "\xff\xe0\0\x04..\xff\xe1\0\x0ahttp://n"s : "";
    MemoryBlobs blobs;
    const ImportedPicture image = import_picture(gradient_files()["jpeg"].insert(2, others + segment), blobs);
    const Image tile = Image::decode(*blobs.get(image.tiles.at(0)));
    ASSERT_EQ(tile.rect().width, code <= 4 ? kWidth : kHeight);
    const auto [x, y] = corners[code - 1];
    EXPECT_GT(tile.at(0, x, y), 0.1) << int{code};
    EXPECT_LT(tile.at(1, x, y), 0.002) << int{code};
  }
}

TEST(ImportPicture, SaysWhetherAnyPixelIsTransparent) {
  MemoryBlobs blobs;
  EXPECT_FALSE(import_picture(gradient_hdr(), blobs).transparent);
  EXPECT_TRUE(import_picture(flat_exr({{"Y", 3}, {"A", 0.5}}), blobs).transparent);
}

}  // namespace
}  // namespace kiln
