// Pictures and elevation files that are cut short or overstate their size, under a cap on the program's memory.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sched.h>
#include <zlib.h>

#include "tests/farm_support/cluster.h"

namespace kiln {
namespace {

template <class Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

class DamagedPictures : public testing::Test {
 protected:
  DamagedPictures() {
    folder_.write("make.json", R"({"kind": "terrain", "size": 700, "nodes": {"a": {"type": "fbm", "amplitude": 100}},
        "outputs": [{"node": "a", "file": "a.png"}, {"node": "a", "file": "a.exr"}, {"node": "a", "file": "a.tif"},
                    {"node": "a", "file": "a.r16"}]})");
    EXPECT_EQ(cluster_.run("home", {"bake", "make.json", "-o", "."}).status, 0);
  }

  // The cap is on address space, of which each thread takes some, and a sanitizer far too much.
  Outcome check(const std::string& job) const {
    folder_.write("job.json", job);
    Command command = cluster_.command("home", {"check", "job.json"});
#ifndef __SANITIZE_ADDRESS__
    command.words.insert(command.words.begin(),
                         {"taskset", "-c", fmt::format("{}", sched_getcpu()), "prlimit", "--as=1000000000"});
#endif
    return Process(command).wait();
  }

  void expect_refused(const std::string& extension, const std::string& content, const std::string& cause) const {
    const std::string file = "bad." + extension;
    folder_.write(file, content);
    std::vector jobs{fmt::format(
        R"({{"kind": "terrain", "extent": 1, "height": "a", "nodes": {{"a": {{"type": "import", "file": "{}" {}}}}}}})",
        file, extension == "tif" || extension == "asc" ? "" : R"(, "range": [0, 1])")};
    if (extension == "png" || extension == "exr")
      jobs.push_back(fmt::format(R"({{"kind": "post", "image": "{}"}})", file));
    for (const std::string& job : jobs) {
      const Outcome outcome = check(job);
      EXPECT_EQ(outcome.status, 2) << job << outcome.errors;
      EXPECT_THAT(outcome.errors, testing::AllOf(testing::HasSubstr(file), testing::ContainsRegex(cause))) << job;
    }
  }

  std::string png_claiming(uint32_t side) const {
    std::string file = folder_.read("a.png");
    const std::string big_endian = bytes_of(__builtin_bswap32(side));
    file.replace(16, 8, big_endian + big_endian);
    const auto checksum = static_cast<uint32_t>(crc32(0, reinterpret_cast<const uint8_t*>(&file[12]), 17));
    return file.replace(29, 4, bytes_of(__builtin_bswap32(checksum)));
  }

  std::string exr_claiming(int32_t width, int32_t height) const {
    std::string file = folder_.read("a.exr");
    return file.replace(file.find("dataWindow") + 29, 8, bytes_of(width - 1) + bytes_of(height - 1));
  }

  // Floats in one strip, of which the file holds a few bytes.
  static std::string tiff_claiming(uint32_t side, uint32_t compression) {
    const std::vector<std::pair<uint16_t, uint32_t>> tags{
        {256, side}, {257, side}, {258, 32}, {259, compression}, {262, 1}, {273, 8}, {278, side}, {279, 100}, {339, 3}};
    std::string file = "II" + bytes_of<uint16_t>(42) + bytes_of<uint32_t>(8) + bytes_of<uint16_t>(tags.size());
    for (const auto& [tag, value] : tags)
      file += bytes_of(tag) + bytes_of<uint16_t>(4) + bytes_of<uint32_t>(1) + bytes_of(value);
    return file + bytes_of<uint32_t>(0);
  }

  Cluster cluster_{Cluster::kiln_program()};
  const ScratchFolder& folder_ = cluster_.folder();
};

TEST_F(DamagedPictures, ThatAreCutShortAreRefused) {
  for (const std::string extension : {"png", "exr", "tif", "r16"}) {
    const std::string whole = folder_.read("a." + extension);
    expect_refused(extension, whole.substr(0, whole.size() / 2 + 1), "cut short|not a square");
  }
}

TEST_F(DamagedPictures, ThatClaimASizePastTheLimitsAreRefused) {
  expect_refused("png", png_claiming(100'000), "100000 x 100000");
  expect_refused("exr", exr_claiming(100'000, 100'000), "100000 x 100000");
  expect_refused("tif", tiff_claiming(100'000, 1), "100000 x 100000");
  expect_refused("asc", "ncols 100000\nnrows 100000\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2 3\n", "100000 x 100000");
}

TEST_F(DamagedPictures, ThatClaimGigabytesWithinTheLimitsAreRefusedAsDamaged) {
  expect_refused("png", png_claiming(16'000), "damaged|cut short");
  expect_refused("exr", exr_claiming(16'000, 16'000), "damaged");
  expect_refused("exr", exr_claiming(701, 700), "damaged");
  for (const uint32_t compression : {1, 8}) expect_refused("tif", tiff_claiming(60'000, compression), "damaged");
  std::string exr = folder_.read("a.exr");
  exr.insert(8, std::string("owner\0string\0", 13) + bytes_of<int32_t>(2'000'000'000));
  expect_refused("exr", exr, "damaged");
}

}  // namespace
}  // namespace kiln
