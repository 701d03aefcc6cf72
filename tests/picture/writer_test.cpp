#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <spng.h>
#include <zlib.h>

#include <random>
#include <thread>

#include "core/error.h"
#include "picture/formats/deflate.h"
#include "picture/formats/exr_writer.h"
#include "picture/formats/png_writer.h"
#include "tests/picture/deliver.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

int any_between(int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high)); }

bool inflates_to(const std::string& stream, const std::vector<uint8_t>& bytes) {
  std::vector<uint8_t> inflated(bytes.size());
  uLongf size = inflated.size();
  return uncompress(inflated.data(), &size, reinterpret_cast<const Bytef*>(stream.data()), stream.size()) == Z_OK &&
         inflated == bytes;
}

RC_GTEST_PROP(Deflate, KeepsBytesWhetherOrNotTheyShrink, ()) {
  std::minstd_rand generator(any_between(1, 1000));
  const unsigned levels = *rc::gen::element(1U, 3U, 256U);
  std::vector<uint8_t> bytes(any_between(1, *rc::gen::element(20, 300'000)));
  for (uint8_t& byte : bytes) byte = generator() % levels;
  RC_ASSERT(inflates_to(deflated(bytes, Framing::kZlibStream), bytes));
}

// Unlike Kiln's reader, this checks the zlib stream's checksum too.
template <class Code>
std::vector<Code> read_png(const std::string& file, size_t count) {
  const std::unique_ptr<spng_ctx, void (*)(spng_ctx*)> decoder(spng_ctx_new(0), spng_ctx_free);
  std::vector<Code> codes(count);
  RC_ASSERT(spng_set_png_buffer(decoder.get(), file.data(), file.size()) == 0);
  RC_ASSERT(spng_decode_image(decoder.get(), codes.data(), count * sizeof(Code), SPNG_FMT_PNG, 0) == 0);
  RC_ASSERT(spng_decode_chunks(decoder.get()) == 0);
  return codes;
}

template <class Code>
void check_png_round_trip() {
  const Size size{any_between(1, 500), any_between(1, 200)};
  const int channels = any_between(1, 5);
  std::minstd_rand generator(size.area());
  const unsigned levels = *rc::gen::element(1U, 3U, 65536U);
  std::vector<Code> codes(size.area() * channels);
  for (Code& code : codes) code = generator() % levels;

  const ScratchFolder folder;
  PngWriter writer(folder / "a.png", size, {.channels = channels, .bits = 8 * sizeof(Code)});
  const size_t band = static_cast<size_t>(any_between(1, 200)) * size.width * channels;
  for (size_t start = 0; start < codes.size(); start += band) {
    writer.write(std::span<const Code>(codes).subspan(start, std::min(band, codes.size() - start)));
  }
  writer.commit();
  RC_ASSERT((read_png<Code>(folder.read("a.png"), codes.size()) == codes));
}

RC_GTEST_PROP(PngWriter, KeepsEvery8BitValueInBandsOfAnyHeight, ()) { check_png_round_trip<uint8_t>(); }
RC_GTEST_PROP(PngWriter, KeepsEvery16BitValueInBandsOfAnyHeight, ()) { check_png_round_trip<uint16_t>(); }

Image read_exr(const std::filesystem::path& path, Size size, const std::vector<std::string>& names) {
  Imf::InputFile file(path.c_str());
  Image read(Rect::of(size), static_cast<int>(names.size()));
  Imf::FrameBuffer buffer;
  for (int channel = 0; channel < read.channels(); ++channel) {
    buffer.insert(names[channel], Imf::Slice(Imf::FLOAT, reinterpret_cast<char*>(read.cell(channel, 0, 0)),
                                             sizeof(float), read.stride() * sizeof(float)));
  }
  file.setFrameBuffer(buffer);
  file.readPixels(0, size.height - 1);
  return read;
}

RC_GTEST_PROP(ExrWriter, KeepsEveryBitInBandsOfAnyHeight, ()) {
  const Size size{any_between(1, 70), any_between(1, 70)};
  const Image frame = paint_noise(size, *rc::gen::element(0.0F, 1e4F));
  const std::vector<std::string> names{"height", "Z", "mask.wet", "A"};
  const ScratchFolder folder;
  ExrWriter writer(folder / "a.exr", size, names);
  const Tiling bands{size, {size.width, any_between(1, 40)}};
  for (int index = 0; index < bands.count(); ++index) {
    Image band(bands.rect(index), 4);
    band.paste(frame);
    writer.write(band);
  }
  writer.commit();

  RC_ASSERT(read_exr(folder / "a.exr", size, names) == frame);
}

RC_GTEST_PROP(ExrWriter, KeepsHalvesAndFloatsUnderEachLosslessCompression, ()) {
  const Size size{any_between(1, 70), any_between(1, 70)};
  Image frame = paint_noise(size, 1e5F);
  const std::vector<std::string> names{"R", "a_name_of_more_than_thirty_one_bytes.Z", "B", "A"};
  const ScratchFolder folder;
  const auto compression = static_cast<ExrCompression>(any_between(0, static_cast<int>(ExrCompression::kDwaa)));
  ExrWriter writer(folder / "a.exr", {Rect::of(size), Rect::of(size)}, names, {}, {compression, {"R", "B"}});
  const Tiling bands{size, {size.width, any_between(1, 40)}};
  for (int index = 0; index < bands.count(); ++index) {
    Image band(bands.rect(index), 4);
    band.paste(frame);
    writer.write(band);
  }
  writer.commit();

  for (int cell = 0; cell < 2 * size.area(); ++cell) {
    float& value = frame.at(2 * (cell % 2), cell / 2 % size.width, cell / 2 / size.width);
    value = Imath::half(std::clamp(value, -65504.0F, 65504.0F));
  }
  RC_ASSERT(read_exr(folder / "a.exr", size, names) == frame);
}

TEST(ExrWriter, WritesDwaSmallerAndNearlyTheSame) {
  const Image frame = paint({200, 300}, {0.5F, 0.25F, 2, 1});
  const ScratchFolder folder;
  const std::string lossy = deliver(frame, "a.exr", R"({"exr": {"half": true, "compression": "dwab"}})");
  EXPECT_LT(lossy.size(), deliver(frame, "a.exr", R"({"exr": {"half": true, "compression": "none"}})").size() / 20);
  EXPECT_NEAR(read_exr(folder.write("a.exr", lossy), {200, 300}, {"R", "B"}).at(1, 150, 280), 2, 0.02);
}

TEST(Passes, BecomeLayersOfTheExrOnceAllAreIn) {
  const Size size{20, 300};
  const auto value = [](int first, int channel, int y) { return static_cast<float>(first + channel - 1000 * y); };
  MemoryBlobs blobs;
  const auto numbered = [&](int channels, int first) {
    Image image(Rect::of(size), channels);
    for (int channel = 0; channel < channels; ++channel) {
      for (int y = 0; y < size.height; ++y) image.at(channel, 7, y) = value(first, channel, y);
    }
    return store_tiles(image, 16, blobs);
  };
  const ScratchFolder folder;
  const auto delivery = open_delivery(
      render_settings(size, R"({"passes": ["object_id", "normal", "albedo", "depth"]})"), {{folder / "a.exr"}});
  delivery->receive({OutputKind::kSurfaces, 1}, numbered(5, 200));
  delivery->receive({OutputKind::kPicture, 1}, numbered(4, 0));
  EXPECT_FALSE(std::filesystem::exists(folder / "a.exr"));
  delivery->receive({OutputKind::kGuides, 1}, numbered(10, 100));

  const Image read = read_exr(folder / "a.exr", size,
                              {"R", "A", "albedo.R", "albedo.B", "normal.X", "normal.Z", "depth.Z", "object_id.X"});
  const std::array expected{0, 3, 104, 106, 107, 109, 200, 204};
  for (int channel = 0; channel < read.channels(); ++channel)
    EXPECT_EQ(read.at(channel, 7, 299), value(expected[channel], 0, 299));
}

TEST(Writers, LeaveTheOldFileAndNothingElseUnlessTheyFinish) {
  const ScratchFolder folder;
  folder.write("a.png", "old");
  EXPECT_THROW(PngWriter(folder / "a.png", {4, 4}, {}).commit(), Error);
  EXPECT_THROW(ExrWriter(folder / "b.exr", Size{4, 4}, {"Y"}).commit(), Error);
  EXPECT_EQ(folder.read("a.png"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

// Threads that are alive together have their stacks at different addresses.
TEST(Deflate, GivesTheSameBytesWhereverItsStateLies) {
  std::vector<uint8_t> bytes(20'000);
  std::minstd_rand generator(bytes.size());
  for (uint8_t& byte : bytes) byte = generator() % 8;
  std::vector<std::string> results(300);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (std::string& result : results) threads.emplace_back([&] { result = deflated(bytes, Framing::kZlibStream); });
  }
  EXPECT_EQ(std::ranges::count(results, results.front()), std::ssize(results));
}

}  // namespace
}  // namespace kiln
