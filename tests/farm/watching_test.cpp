#include <grpcpp/channel.h>

#include <deque>

#include "client/collector.h"
#include "core/farm_errors.h"
#include "proto/farm_service.grpc.pb.h"
#include "server/rpc/quotas.h"
#include "tests/farm/toy_farm.h"

namespace kiln {
namespace {

using Watching = ToyFarm;

TEST_F(Watching, ThousandsOfWatchesKeepNoCommandWaitingAndAllSeeTheEnd) {
  struct Watch {
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientReader<v1::JobUpdate>> stream;
  };
  const JoinFile join = JoinFile::read(cluster_.join_file("client"));
  v1::Farm::Stub stub(open_channel(join));
  v1::WatchRequest request;
  request.set_job(submit(Value::object()));
  std::deque<Watch> watches(2200);
  v1::JobUpdate update;
  for (Watch& watch : watches) {
    watch.context.AddMetadata("authorization", "Bearer " + join.token);
    watch.stream = stub.Watch(&watch.context, request);
    ASSERT_TRUE(watch.stream->Read(&update));
  }
  EXPECT_EQ(cluster_.ask({"jobs"}).items().size(), 1);
  cluster_.add_worker();
  for (Watch& watch : watches) {
    while (watch.stream->Read(&update) && !update.has_report()) {
    }
    ASSERT_EQ(update.status().state(), v1::JOB_STATE_DONE);
  }
}

TEST_F(Watching, TransfersPastATokensLimitWaitAndKeepNoOneElseWaiting) {
  struct Upload {
    grpc::ClientContext context;
    v1::UploadReply reply;
    std::unique_ptr<grpc::ClientWriter<v1::BlobChunk>> stream;
  };
  const JoinFile join = JoinFile::read(cluster_.join_file("client"));
  v1::Farm::Stub stub(open_channel(join));
  std::deque<Upload> uploads;
  const auto begin_upload = [&] {
    Upload& upload = uploads.emplace_back();
    upload.context.AddMetadata("authorization", "Bearer " + join.token);
    upload.stream = stub.Upload(&upload.context, &upload.reply);
  };
  Connection connection = connect();
  const auto must_wait = [&] {
    try {
      connection.download(std::vector{Hash::of("tile")}, 0, [](const Hash&, const Blob&) {}, {});
      return false;
    } catch (const DiskFull&) {
      return true;
    }
  };
  while (std::ssize(uploads) < Quotas::limit(Role::kAdmin, Quotas::Resource::kTransfers) - 1) begin_upload();
  EXPECT_FALSE(must_wait());
  // A download may take an upload's place, so each try adds one.
  wait_until("a download is put off", [&] {
    begin_upload();
    return must_wait();
  });
  EXPECT_TRUE(cluster_.ask({"jobs"}).items().empty());
  const std::vector tile{Hash::of("tile")};
  EXPECT_NO_THROW(Connection(add_user("ada", "artist")).download(tile, 0, [](const Hash&, const Blob&) {}, {}));
  uploads.clear();
  wait_until("a download is served", [&] { return !must_wait(); });
}

class ImageDelivery : public Delivery {
 public:
  explicit ImageDelivery(Image& image) : image_(image) {}
  void receive(const OutputId& /*output*/, const Raster& raster) override {
    image_ = raster.read(Rect::of(raster.size()));
  }
  std::vector<std::filesystem::path> finish() override { return {}; }

 private:
  Image& image_;
};

TEST_F(Watching, AClientNeverJoinsTheTilesOfTwoEngines) {
  cluster_.add_worker({"--threads", "2"});
  v1::WatchRequest request;
  request.set_job(submit(with_trap(Value::object())));
  request.set_with_tiles(true);
  wait_until("all but the first tile are done", [&] { return status(request.job()).ran() == 15; });

  Connection connection = connect();
  const Home home = Home::at(cluster_.folder() / "client");
  LocalCache cache(home.cache, INT32_MAX, LocalCache::Hold::kNothing, INT32_MAX);
  FarmBlobs blobs(connection, cache, {});
  const Session talk{connection};
  const JobSession session{talk, blobs, home};
  Image picture;
  std::vector<std::string> engines;
  Collector collector(session, request.job(), [&](const v1::JobSpec& spec) {
    engines.push_back(spec.engine());
    return std::make_unique<ImageDelivery>(picture);
  });
  const auto take_and_restart = [&](const v1::JobUpdate& update) {
    collector.take(update);
    if (update.has_spec()) cluster_.start_server({"TOY_ENGINE=next"});
  };
  EXPECT_THROW(connection.watch(request, take_and_restart, {}), Unavailable);

  open_trap();
  cluster_.add_worker({"--threads", "1"}, {"TOY_ENGINE=next"});
  *request.mutable_so_far() = collector.so_far();
  connection.watch(request, [&](const v1::JobUpdate& update) { collector.take(update); }, {});
  EXPECT_EQ(engines, (std::vector<std::string>{"toy", "next"}));
  ASSERT_EQ(picture.rect().width, 64);
  for (int tile = 0; tile < 16; ++tile) EXPECT_EQ(picture.at(0, tile % 4 * 16, tile / 4 * 16), -1) << tile;
}

}  // namespace
}  // namespace kiln
