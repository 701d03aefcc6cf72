#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "core/error.h"
#include "image_io/read_image.h"
#include "picture/preview.h"
#include "tests/picture/deliver.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view kThreeFrames = R"({"frames": [{"number": 7}, {"number": 8}, {"number": 12345}], "fps": 30})";

// Runs the whole delivery of a post job that has no effects.
std::string reencode(const std::string& file, std::string_view name, std::string_view more) {
  MemoryBlobs blobs;
  const ImportedPicture image = import_picture(file, blobs);
  const Raster raster{{image.size, {image.tile, image.tile}}, image.tiles, &blobs};
  return deliver(raster.read(Rect::of(raster.size())), name, more);
}

void expect_refused(const Destination& destination, std::string_view cause, std::string_view more = "{}") {
  EXPECT_THAT([&] { open_delivery(render_settings({8, 8}, more), destination); },
              ThrowsMessage<InputError>(HasSubstr(cause)));
}

TEST(Delivery, WritesExrLinearAndUntouchedByTheToneMap) {
  const Image frame = paint({1, 1}, {40, 0.5F, 0.001F, 1});
  const Bitmap read(std::make_shared<std::string>(
      decode_image(deliver(frame, "a.exr", R"({"tonemap": {"type": "aces", "exposure": 3}})"))));
  EXPECT_THAT((*static_cast<const std::array<float, 4>*>(read.texels())), ElementsAre(40, 0.5F, 0.001F, 1));
}

TEST(Delivery, WritesJpegWhateverTheLetterCase) {
  const Decoded read(deliver(paint({33, 300}, {0.5F, 0.18F, 0, 1}), "A.JPeG"));
  EXPECT_EQ(read.size(), (Size{33, 300}));
  const glm::ivec4 expected{188, 118, 0, 255};
  for (int channel = 0; channel < 4; ++channel) EXPECT_NEAR(read.at(32, 299)[channel], expected[channel], 2);
}

TEST(Delivery, WritesTheSameBytesAtAnyTileSize) {
  const Image frame = paint_noise({600, 300}, 4);
  for (const char* name : {"a.png", "a.jpg", "a.exr"}) {
    const std::string_view look = R"({"tonemap": {"type": "hdr_view", "exposure": "auto", "radius": 20}})";
    EXPECT_TRUE(deliver(frame, name, look, 37) == deliver(frame, name, look, 512)) << name;
  }
}

TEST(Delivery, GivesATransparentPngStraightAlpha) {
  const Image frame = paint({1, 1}, {0.2F, 0.1F, 0, 0.2F});
  EXPECT_EQ(Decoded(deliver(frame, "a.png", R"({"transparent": true})")).at(0), glm::ivec4(255, 188, 0, 51));
  EXPECT_EQ(Decoded(deliver(frame, "a.png")).at(0), glm::ivec4(124, 89, 0, 255));
}

TEST(Delivery, KeepsAHighlightOnClearGlassInStraightAlpha) {
  const Image frame = paint({1, 1}, {0.6F, 0.6F, 0.3F, 0.05F});
  EXPECT_EQ(Decoded(deliver(frame, "a.png", R"({"transparent": true})")).at(0), glm::ivec4(255, 255, 188, 153));
}

TEST(Delivery, LosesNothingOfAnImportedPng) {
  for (const char* look :
       {R"({"tonemap": {"type": "standard"}})", R"({"tonemap": {"type": "standard", "bits": 16}})"}) {
    const std::string original = deliver(paint_noise({300, 270}, 1), "a.png", look);
    EXPECT_TRUE(reencode(original, "b.png", look) == original) << look;
  }
}

TEST(Delivery, LosesNothingOfAnImportedExr) {
  const std::string original =
      deliver(paint({5, 4}, [](int x, int y) { return glm::vec4(x, y, 0.3F, x * 0.1); }), "a.exr");
  EXPECT_TRUE(reencode(original, "b.exr", "{}") == original);
}

TEST(Delivery, WritesEachFrameAsItArrives) {
  const ScratchFolder folder;
  MemoryBlobs blobs;
  const Raster frame = store_tiles(paint({8, 8}, glm::vec4(1)), 8, blobs);
  const auto delivery =
      open_delivery(render_settings({8, 8}, kThreeFrames), {{folder / "take #1 ####.png", folder / "##.exr"}});
  delivery->receive({OutputKind::kPicture, 8}, frame);
  EXPECT_TRUE(fs::exists(folder / "take #1 0008.png"));
  delivery->receive({OutputKind::kPicture, 12345}, frame);
  EXPECT_THROW(delivery->finish(), Error);
  delivery->receive({OutputKind::kPicture, 7}, frame);
  EXPECT_THAT(delivery->finish(),
              testing::IsSupersetOf({folder / "08.exr", folder / "take #1 12345.png", folder / "12345.exr"}));
}

TEST(Delivery, MakesFoldersOnlyWhenItHasAFileForThem) {
  const ScratchFolder folder;
  MemoryBlobs blobs;
  const auto delivery = open_delivery(render_settings({8, 8}), {{folder / "a/b/shot_####.exr", folder / "c/shot.mp4"}});
  EXPECT_TRUE(fs::is_empty(folder.path()));
  delivery->receive({OutputKind::kPicture, 1}, store_tiles(paint({8, 8}, glm::vec4(1)), 8, blobs));
  delivery->finish();
  EXPECT_TRUE(fs::is_regular_file(folder / "a/b/shot_0001.exr"));
  EXPECT_TRUE(fs::is_regular_file(folder / "c/shot.mp4"));
}

TEST(Delivery, NamesEachOutputOnceWhenItIsNoLongerNeeded) {
  const ScratchFolder folder;
  MemoryBlobs blobs;
  const Raster frame = store_tiles(paint({8, 8}, glm::vec4(1)), 8, blobs);
  const Value settings = render_settings({8, 8}, kThreeFrames).with("passes", Value::list({"albedo"}));
  const auto delivery = open_delivery(settings, {{folder / "##.exr", folder / "a.mp4"}});
  const auto finished_by = [&](const std::string& output) {
    delivery->receive(OutputId::parse(output),
                      output.ends_with("guides") ? store_tiles(Image({0, 0, 8, 8}, 10), 8, blobs) : frame);
    std::vector<std::string> names;
    std::ranges::transform(delivery->take_finished(), std::back_inserter(names), &OutputId::name);
    return names;
  };
  EXPECT_THAT(finished_by("8"), ElementsAre());
  EXPECT_THAT(finished_by("8.guides"), ElementsAre());
  EXPECT_THAT(finished_by("7.guides"), ElementsAre());
  EXPECT_THAT(finished_by("7"), ElementsAre("7", "7.guides", "8", "8.guides"));
  EXPECT_THAT(finished_by("7"), ElementsAre());
}

TEST(Delivery, ResumesPastOnlyTheFramesThatTheSameSettingsLeftAndNobodyChanged) {
  const ScratchFolder folder;
  MemoryBlobs blobs;
  const Raster frame = store_tiles(paint({8, 8}, glm::vec4(1)), 8, blobs);
  const Value settings = render_settings({8, 8}, kThreeFrames);
  const auto resumed = [&](const Value& wanted) {
    auto delivery = open_delivery(wanted, {.paths = {folder / "##.png"}, .submitted = WorkDate::clock::now()});
    delivery->resume();
    return delivery;
  };
  const auto interrupted = resumed(settings);
  interrupted->receive({OutputKind::kPicture, 7}, frame);
  interrupted->receive({OutputKind::kPicture, 8}, frame);
  fs::rename(folder / "08.png", folder / "12345.png");

  EXPECT_THAT(resumed(settings.with("seed", 2))->take_finished(), ElementsAre());
  const auto delivery = resumed(settings);
  EXPECT_THAT(delivery->take_finished(), ElementsAre(OutputId{OutputKind::kPicture, 7}));
  delivery->receive({OutputKind::kPicture, 8}, frame);
  delivery->receive({OutputKind::kPicture, 12345}, frame);
  EXPECT_THAT(delivery->finish(), ElementsAre(folder / "07.png", folder / "08.png", folder / "12345.png"));
  EXPECT_EQ(resumed(settings)->finish().size(), 3);
}

TEST(Delivery, GoesOnAfterALostTileAndWritesTheSameBytes) {
  const Image picture = paint_noise({16, 600}, 1);
  for (const char* name : {"a.png", "a.exr", "a.mp4"}) {
    const ScratchFolder folder;
    MemoryBlobs blobs;
    const Raster whole = store_tiles(picture, 64, blobs);
    Raster damaged = whole;
    damaged.tiles.back() = Hash();
    const auto delivery = open_delivery(render_settings({16, 600}), {{folder / name}});
    EXPECT_THROW(delivery->receive({OutputKind::kPicture, 1}, damaged), Error);
    EXPECT_THAT(delivery->take_finished(), ElementsAre());
    delivery->receive({OutputKind::kPicture, 1}, whole);
    EXPECT_THAT(delivery->finish(), ElementsAre(folder / name));
    EXPECT_TRUE(folder.read(name) == deliver(picture, name)) << name;
  }
}

TEST(Delivery, WritesACropAtItsOwnSize) {
  const ScratchFolder folder;
  MemoryBlobs blobs;
  const Value settings = render_settings({80, 60}, R"({"crop": {"position": [9, 9], "size": [5, 3]}})");
  open_delivery(settings, {{folder / "a.png"}})
      ->receive({OutputKind::kPicture, 1}, store_tiles(paint({5, 3}, glm::vec4(1)), 8, blobs));
  EXPECT_EQ(Decoded(folder.read("a.png")).size(), (Size{5, 3}));
}

TEST(Delivery, NamesThePictureAfterTheJob) {
  const ScratchFolder folder;
  MemoryBlobs blobs;
  const auto written = [&](std::string_view more, const std::string& output) {
    const auto delivery = open_delivery(render_settings({8, 8}, more), {.job_name = folder / "car.v2"});
    delivery->receive(OutputId::parse(output), store_tiles(paint({8, 8}, glm::vec4(1)), 8, blobs));
    return delivery->finish();
  };
  EXPECT_THAT(written("{}", "1"), ElementsAre(folder / "car.v2.png"));
  EXPECT_THAT(written(R"({"frames": [{"number": 7}], "animated": true})", "7"),
              ElementsAre(folder / "car.v2_0007.png"));
}

TEST(Delivery, BitDepthIsCheckedWithTheJob) {
  EXPECT_THROW(render_settings({4, 4}, R"({"tonemap": {"type": "standard", "bits": 12}})"), InputError);
}

TEST(Delivery, RefusesBadOutputsAtTheStart) {
  const ScratchFolder folder;
  const fs::path texture = folder.write("maps.png/car.png", "texture");
  expect_refused({{folder / "a.gltf"}}, "must end in .png");
  expect_refused({{folder / "a"}}, "must end in .png");
  expect_refused({{folder / "maps.png/car.png/new/a.png"}}, "Not a directory");
  expect_refused({{folder / "new/../maps.png/car.png"}}, "there is no folder");
  expect_refused({{folder / "new/a.png", folder / "new/a.mp4", folder / "a.gif"}}, "must end in .png");
  expect_refused({{folder / "new" / (std::string(300, 'a') + ".png")}}, "too long");
  expect_refused({{folder / "maps.png"}}, "not an ordinary file");
  expect_refused({{folder / (std::string(300, 'a') + ".png")}}, "too long");
  expect_refused({{folder / "a.png"}}, "a_####.png", kThreeFrames);
  expect_refused({{folder / "a.png"}}, "add -o NAME.exr", R"({"passes": ["depth"]})");
  expect_refused({.paths = {folder / "maps.png/../maps.png/car.png"}, .inputs = {texture}}, "the job reads this file");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(Delivery, PutsAVideosFramesInOrder) {
  const ScratchFolder folder;
  MemoryBlobs blobs;
  const auto delivery = open_delivery(render_settings({33, 17}, kThreeFrames), {{folder / "-a: clip.mp4"}});
  delivery->receive({OutputKind::kPicture, 12345}, store_tiles(paint({33, 17}, {0, 0, 1, 1}), 16, blobs));
  delivery->receive({OutputKind::kPicture, 7}, store_tiles(paint({33, 17}, {1, 0, 0, 1}), 16, blobs));
  delivery->receive({OutputKind::kPicture, 8}, store_tiles(paint({33, 17}, {0.18F, 0.5F, 0.18F, 1}), 16, blobs));
  EXPECT_THAT(delivery->finish(), ElementsAre(folder / "-a: clip.mp4"));

  const std::string command =
      fmt::format("ffmpeg -nostdin -v error -i '{0}/-a: clip.mp4' {0}/%d.png", folder.path().string());
  ASSERT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor,concurrency-mt-unsafe)
  const std::array<glm::ivec3, 3> expected{{{255, 0, 0}, {118, 188, 118}, {0, 0, 255}}};
  for (int frame = 0; frame < 3; ++frame) {
    const Decoded read(folder.read(fmt::format("{}.png", frame + 1)));
    ASSERT_EQ(read.size(), (Size{34, 18}));
    for (int channel = 0; channel < 3; ++channel) EXPECT_NEAR(read.at(33, 17)[channel], expected[frame][channel], 4);
  }
  EXPECT_FALSE(fs::exists(folder / "4.png"));
}

TEST(Delivery, GivesProResAndWebmAStraightAlpha) {
  // Only libvpx's own decoder reads WebM's alpha.
  for (const auto& [name, decoder] : {std::pair("a.mov", "prores"), std::pair("a.webm", "libvpx-vp9")}) {
    const ScratchFolder folder;
    folder.write(name, deliver(paint({33, 17}, {0.072F, 0.2F, 0.072F, 0.4F}), name, R"({"transparent": true})"));
    const std::string command = fmt::format("ffmpeg -nostdin -v error -c:v {0} -i {1}/{2} -pix_fmt rgba {1}/a.png",
                                            decoder, folder.path().string(), name);
    ASSERT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor,concurrency-mt-unsafe)
    const Decoded read(folder.read("a.png"));
    ASSERT_EQ(read.size(), (Size{33, 17}));
    const glm::ivec4 expected(118, 188, 118, 102);
    for (int channel = 0; channel < 4; ++channel) EXPECT_NEAR(read.at(32, 16)[channel], expected[channel], 3) << name;
  }
}

TEST(Delivery, SalvagesTheFramesThatWaitForAMeterButDoesNotResumePastThem) {
  const ScratchFolder folder;
  MemoryBlobs blobs;
  Value settings = render_settings({4, 4}, kThreeFrames);
  settings = settings.with("meter_frames", Value::list({settings["frames"].items()[0]}));
  const auto delivery = open_delivery(settings, {{folder / "##.png"}});
  delivery->receive({OutputKind::kPicture, 8}, store_tiles(paint({4, 4}, {1, 0, 0, 1}), 16, blobs));
  EXPECT_FALSE(fs::exists(folder / "08.png"));
  delivery->salvage();
  EXPECT_TRUE(fs::exists(folder / "08.png"));
  const auto again = open_delivery(settings, {{folder / "##.png"}});
  again->resume();
  EXPECT_THAT(again->take_finished(), testing::IsEmpty());
}

TEST(Preview, WritesAFrameOnceItsDraftCoversItAndNeverOverTheFinishedOne) {
  const ScratchFolder folder;
  MemoryBlobs blobs;
  const Value settings = render_settings({8, 4}, R"({"preview": true})");
  const Destination destination{{folder / "a.png"}};
  const auto delivery = with_preview(open_delivery(settings, destination), settings, destination);
  const auto draw = [&](const Rect& tile, const Draft& draft) {
    Image part(tile, 4);
    part.paste(paint({8, 4}, {1, 0, 0, 1}));
    delivery->receive_draft(draft, part);
    delivery->show_drafts();
  };
  draw({0, 0, 2, 2}, {1, 0, {0, 0, 4, 2}});
  EXPECT_FALSE(fs::exists(folder / "a.png"));
  draw({2, 0, 2, 2}, {1, 0, {0, 0, 4, 2}});
  EXPECT_EQ(Decoded(folder.read("a.png")).at(7, 3), glm::ivec4(255, 0, 0, 255));

  delivery->receive({OutputKind::kPicture, 1}, store_tiles(paint({8, 4}, {0, 0, 1, 1}), 16, blobs));
  draw({0, 0, 8, 4}, {1, 16, {0, 0, 8, 4}});
  EXPECT_EQ(Decoded(folder.read("a.png")).at(7, 3), glm::ivec4(0, 0, 255, 255));
}

}  // namespace
}  // namespace kiln
