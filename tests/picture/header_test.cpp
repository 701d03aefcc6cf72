// What a file says besides its pixels: where they lie, and where they came from.
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfStringAttribute.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "scene/settings.h"
#include "tests/picture/deliver.h"
#include "tests/support/process.h"

namespace kiln {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

Rect to_rect(const Imath::Box2i& box) { return Rect::between(box.min.x, box.min.y, box.max.x + 1, box.max.y + 1); }

std::vector<float> red_values(Imf::InputFile& file) {
  const Imath::Box2i window = file.header().dataWindow();
  std::vector<float> values(to_rect(window).size().area());
  Imf::FrameBuffer buffer;
  buffer.insert("R", Imf::Slice::Make(Imf::FLOAT, values.data(), window));
  file.setFrameBuffer(buffer);
  file.readPixels(window.min.y, window.max.y);
  return values;
}

TEST(Windows, AnExrOfACropHasItsPlaceInTheFrameAndItsNegativeValues) {
  const ScratchFolder folder;
  const Image crop = paint({5, 40}, [](int x, int y) { return glm::vec4(x - 10 * y, 0, 0, 1); });
  MemoryBlobs blobs;
  open_delivery(render_settings({80, 60}, R"({"crop": {"position": [9, 7], "size": [5, 40]}})"), {{folder / "a.exr"}})
      ->receive({OutputKind::kPicture, 1}, store_tiles(crop, 16, blobs));
  Imf::InputFile file((folder / "a.exr").c_str());
  EXPECT_EQ(to_rect(file.header().displayWindow()), (Rect{0, 0, 80, 60}));
  EXPECT_EQ(to_rect(file.header().dataWindow()), (Rect{9, 7, 5, 40}));
  EXPECT_EQ(red_values(file).back(), -386);
}

RC_GTEST_PROP(Windows, APostJobsExrKeepsBothAndItsPngShowsTheDisplayWindow, ()) {
  const auto between = [](int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high)); };
  const auto any_rect = [&] { return Rect{between(-5, 5), between(-150, 150), between(1, 12), between(1, 400)}; };
  const Rect data = any_rect();
  const Rect display = any_rect();
  const auto red = [](int x, int y) { return (x + y) % 3 == 0 ? 1.0F : -2.0F; };
  const Value image = Value::object({{"size", Value::list({data.width, data.height})},
                                     {"origin", Value::list({data.x, data.y})},
                                     {"display", Value::list({display.x, display.y, display.width, display.height})},
                                     {"pixel_aspect", 2},
                                     {"tile", 64},
                                     {"tiles", Value::list({})},
                                     {"transparent", true}});
  const Value post = Value::parse(R"({"kind": "post", "tonemap": {"type": "standard", "dither": false}})");
  const ScratchFolder folder;
  MemoryBlobs blobs;
  open_delivery(check_settings(post.with("image", image)), {{folder / "a.exr", folder / "a.png"}})
      ->receive(
          {OutputKind::kPicture, 1},
          store_tiles(paint(data.size(), [&](int x, int y) { return glm::vec4(red(x, y), 0, 0, 1); }), 64, blobs));

  Imf::InputFile file((folder / "a.exr").c_str());
  RC_ASSERT(to_rect(file.header().dataWindow()) == data);
  RC_ASSERT(to_rect(file.header().displayWindow()) == display);
  RC_ASSERT(file.header().pixelAspectRatio() == 2);
  RC_ASSERT(red_values(file).back() == red(data.width - 1, data.height - 1));
  const Decoded png(folder.read("a.png"));
  RC_ASSERT(png.size() == display.size());
  for (int y = 0; y < display.height; ++y) {
    for (int x = 0; x < display.width; ++x) {
      const Rect pixel{display.x + x, display.y + y, 1, 1};
      const glm::ivec4 inside(red(pixel.x - data.x, pixel.y - data.y) > 0 ? 255 : 0, 0, 0, 255);
      RC_ASSERT(png.at(x, y) == (pixel.intersection(data).empty() ? glm::ivec4(0) : inside));
    }
  }
}

// Blender's reader drops any other channel.
TEST(Passes, EveryChannelEndsInALetterThatBlenderKnows) {
  const ScratchFolder folder;
  MemoryBlobs blobs;
  const auto delivery = open_delivery(
      render_settings({4, 4}, R"({"passes": ["object_id", "normal", "albedo", "depth"]})"), {{folder / "a.exr"}});
  for (const auto& [output, channels] : {std::pair("1", 4), {"1.guides", 10}, {"1.surfaces", 5}})
    delivery->receive(OutputId::parse(output), store_tiles(Image({0, 0, 4, 4}, channels), 4, blobs));
  const Imf::InputFile file((folder / "a.exr").c_str());
  const Imf::ChannelList& channels = file.header().channels();
  int count = 0;
  for (auto channel = channels.begin(); channel != channels.end(); ++channel, ++count)
    EXPECT_THAT(channel.name(), ContainsRegex("(^|\\.)[RGBAXYZ]$"));
  EXPECT_EQ(count, 12);
}

TEST(Metadata, EveryFormatRecordsTheJobItsSamplesAndTheVersion) {
  const ScratchFolder folder;
  MemoryBlobs blobs;
  const auto delivery = open_delivery(
      render_settings({8, 8}, R"({"samples": 640})"),
      {.paths = {folder / "a.exr", folder / "a.png", folder / "a.jpg", folder / "a.mp4"}, .job_file = "café 车.json"});
  delivery->receive({OutputKind::kPicture, 1}, store_tiles(paint({8, 8}, glm::vec4(1)), 8, blobs));
  delivery->finish();

  const Imf::InputFile file((folder / "a.exr").c_str());
  const auto attribute = [&](const char* key) {
    return file.header().typedAttribute<Imf::StringAttribute>(key).value();
  };
  EXPECT_EQ(attribute("Job"), "café 车.json");
  EXPECT_EQ(attribute("Samples"), "640");
  const std::string software = attribute("Software");
  EXPECT_THAT(software, ContainsRegex("^Kiln [0-9]+\\.[0-9]+\\.[0-9]+$"));

  const std::string comment = fmt::format("Software: {}; Job: café 车.json; Samples: 640", software);
  EXPECT_THAT(Process({{"ffprobe", "-show_format", folder / "a.mp4"}}).wait().output, HasSubstr("comment=" + comment));
  // A JPEG comment is its marker, and a length that counts itself.
  EXPECT_THAT(folder.read("a.jpg"), HasSubstr(fmt::format("\xff\xfe{:c}{:c}{}", 0, comment.size() + 2, comment)));
  EXPECT_THAT(folder.read("a.png"), HasSubstr(fmt::format("tEXtSoftware{:c}{}", 0, software)));
  EXPECT_THAT(folder.read("a.png"), HasSubstr(fmt::format("tEXtSamples{:c}640", 0)));
  EXPECT_THAT(folder.read("a.png"), HasSubstr("iTXtJob" + std::string(5, '\0') + "café 车.json"));
  EXPECT_EQ(Decoded(folder.read("a.png")).at(7, 7), glm::ivec4(255));
}

}  // namespace
}  // namespace kiln
