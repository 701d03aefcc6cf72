// Mipmaps as the real program stores and fetches them.

#include <gtest/gtest.h>

#include "core/mipmap_index.h"
#include "core/read_file.h"
#include "tests/farm_support/cluster.h"
#include "tests/textures/picture_jobs.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

class MipmapsOnAFarm : public testing::Test {
 protected:
  // Of four levels.
  static constexpr size_t kTiles = 64 + 16 + 4 + 1;

  MipmapsOnAFarm() {
    folder_.write("card.obj", kCardObj);
    folder_.write("a.tga", tga_file({2048, 2048}, speckle));
    folder_.write("job.json", card_job(showing(R"("file": "a.tga")"), 32, 8));
  }

  static std::vector<fs::path> tiles_in(const fs::path& blobs) {
    std::vector<fs::path> files = blob_files(blobs);
    std::erase_if(files, [](const fs::path& file) { return !MipmapIndex::is_tile(read_file(file)); });
    return files;
  }

  Hash render_embedded(const std::string& seed) {
    const Outcome outcome = cluster_.run("home", {"render", "job.json", "-o", "embedded.exr", "--seed", seed});
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return Hash::of(folder_.read("embedded.exr"));
  }

  Cluster cluster_{Cluster::kiln_program()};
  const ScratchFolder& folder_ = cluster_.folder();
};

TEST_F(MipmapsOnAFarm, AWorkerDownloadsJustTheTilesThatItsRaysMeet) {
  cluster_.start_server();
  cluster_.start(cluster_.command("worker", {"worker", "--farm", cluster_.join_file("worker").string()}));
  const Outcome outcome = cluster_.run_client({"render", "job.json", "-o", "farm.exr", "--seed", "1", "--tile", "16"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(tiles_in(folder_ / "worker/cache/blobs").size(), 4);
  EXPECT_EQ(tiles_in(folder_ / "server/server/blobs").size(), kTiles);
  EXPECT_EQ(Hash::of(folder_.read("farm.exr")), render_embedded("1"));
}

TEST_F(MipmapsOnAFarm, AFileIsConvertedAgainOnlyIfItHasChangedOrItsTilesAreGone) {
  const Hash first = render_embedded("1");
  const fs::path notes = folder_ / "home/cache/mipmaps";
  const fs::path note = fs::directory_iterator(notes)->path();
  const fs::file_time_type long_ago = fs::last_write_time(note) - std::chrono::hours(1);
  fs::last_write_time(note, long_ago);
  EXPECT_NE(render_embedded("2"), first);
  EXPECT_EQ(fs::last_write_time(note), long_ago);

  fs::remove(tiles_in(folder_ / "home/cache/blobs").at(0));
  render_embedded("3");
  EXPECT_EQ(tiles_in(folder_ / "home/cache/blobs").size(), kTiles);

  const fs::file_time_type written = fs::last_write_time(folder_ / "a.tga");
  fs::last_write_time(folder_.write("a.tga", tga_file({2048, 2048}, [](int x, int y) { return speckle(y, x); })),
                      written);
  EXPECT_NE(render_embedded("1"), first);
}

}  // namespace
}  // namespace kiln
