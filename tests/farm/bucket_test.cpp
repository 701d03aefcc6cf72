// A farm whose blobs are in a real S3 server.
#include <fmt/core.h>

#include <csignal>

#include "storage/s3_store.h"
#include "tests/farm/toy_farm.h"
#include "tests/farm_support/s3_server.h"

namespace kiln {
namespace {

Blob blob_of(std::string content) { return std::make_shared<const std::string>(std::move(content)); }

class Bucket : public ToyFarm {
 protected:
  void use_bucket(const Cluster::Words& environment = {}) {
    cluster_.set_server_environment(S3Server::environment(s3_.port()));
    cluster_.start_server(environment);
  }
  void empty_bucket() {
    for (const BlobInfo& blob : store_.list()) store_.remove(blob.name);
  }
  Value job_with_asset(int seed) {
    return Value::object({{"width", 256},
                          {"height", 256},
                          {"gain", 2},
                          {"seed", seed},
                          {"asset", assets_.put(std::string(100'000, 'm')).hex()}});
  }
  std::vector<std::filesystem::path> folder_blobs() const {
    return blob_files(cluster_.folder() / "server/server/blobs");
  }

  S3Server s3_;
  S3Store store_{s3_.settings()};
};

TEST_F(Bucket, KeepsListsAndReadsAnyPartOfItsBlobs) {
  std::string content(9'000'000, ' ');
  for (size_t at = 0; at < content.size(); ++at) content[at] = static_cast<char>(at % 251);
  const Hash name = Hash::of(content);
  EXPECT_FALSE(store_.read(name, {}));
  EXPECT_FALSE(store_.size(name));
  EXPECT_THROW(store_.write(name, BlobStream(blob_of("other")).checked(name)), DamagedBlob);
  store_.write(name, BlobStream(blob_of(content)));
  EXPECT_EQ(store_.size(name), content.size());
  EXPECT_TRUE(*store_.read_whole(name) == content);
  for (const ByteRange range : {ByteRange{5, 0}, {4'000'000, 4'500'000}, {8'999'999, 5}, {9'000'000, 5}})
    EXPECT_TRUE(*store_.read(name, range)->read_all() == content.substr(range.offset, range.length)) << range.offset;

  // More than one page of a listing.
  for_each_at_once(1001, 8, [&](size_t index) {
    store_.write(Hash::of(std::to_string(index)), BlobStream(blob_of(std::to_string(index))));
  });
  store_.remove(Hash::of("7"));
  const std::vector<BlobInfo> listed = store_.list();
  ASSERT_EQ(listed.size(), 1001);
  EXPECT_EQ(std::ranges::find(listed, name, &BlobInfo::name)->size, content.size());
}

TEST_F(Bucket, AUrlIsGoodOnlyForItsOwnBlobAndOnlyForAWhile) {
  const BucketPass pass = store_.pass();
  const Hash name = Hash::of("right");
  const std::string url = pass.head() + name.hex() + pass.write_tail() + pass.sign_write(name, 5).hex();
  BucketClient client;
  const auto put = [&](const char* content, const Hash& claimed) {
    client.put(url, claimed, [&] { return BlobStream(blob_of(content)); }, 1, {});
  };
  EXPECT_THROW(put("wrong", name), BucketTrouble);
  EXPECT_THROW(put("wrong", Hash::of("wrong")), BucketTrouble);
  put("right", name);
  EXPECT_THROW(client.call({.method = "DELETE", .url = url}), BucketTrouble);
  EXPECT_FALSE(contains(url, s3_.settings().secret));
  EXPECT_PRED2(contains, url, "X-Amz-Expires=900&");
}

TEST_F(Bucket, AJobsBlobsGoThereAndNoneToTheCoordinatorsDisk) {
  use_bucket();
  cluster_.add_worker();
  expect_right_output(submit(job_with_asset(1), 32), job_with_asset(1));
  // The asset, and every different tile of three stages. Such small ones would otherwise be rows of results.db.
  EXPECT_GT(store_.list().size(), 150);
  EXPECT_TRUE(folder_blobs().empty());
  EXPECT_FALSE(contains(cluster_.server().errors(), s3_.settings().secret));
}

TEST_F(Bucket, AnEmptiedOneIsFilledAgain) {
  use_bucket();
  Process& worker = cluster_.add_worker();
  const int64_t job = submit(job_with_asset(1), kLargeTile);
  await_end(job);
  worker.signal(SIGKILL);
  empty_bucket();
  cluster_.add_worker();
  expect_right_output(job, job_with_asset(1));
  empty_bucket();
  const int64_t next = submit(job_with_asset(2), kLargeTile);
  EXPECT_TRUE(store_.size(Hash::from_hex(job_with_asset(2)["asset"].text())));
  expect_right_output(next, job_with_asset(2));
}

TEST_F(Bucket, ADamagedObjectIsNeverUsed) {
  use_bucket();
  cluster_.add_worker();
  const int64_t job = submit(job_with_asset(1), kLargeTile);
  await_end(job);
  const S3Signer signer(s3_.settings(), s3_.settings().endpoint,
                        std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()),
                        std::chrono::minutes(5));
  for (const BlobInfo& blob : store_.list()) {
    const std::string path = escape_url(fmt::format("/kiln/{}blobs/{}", s3_.settings().prefix, blob.name.hex()), "/");
    const Blob junk = blob_of(std::string(blob.size, 'x'));
    ASSERT_TRUE(
        HttpClient().send({.method = "PUT", .url = signer.url("PUT", path), .body = BlobStream(junk)}).is_success());
  }
  expect_right_output(job, job_with_asset(1));
}

TEST_F(Bucket, WhileItIsDownJobsSaySoAndThenCarryOn) {
  use_bucket();
  cluster_.add_worker();
  s3_.kill();
  const int64_t job = submit(Value::object());
  await_note(job, "the bucket at http://127.0.0.1");
  EXPECT_EQ(status(job).state(), v1::JOB_STATE_WAITING);
  EXPECT_EQ(cluster_.ask({"workers"}).items().at(0)["state"], "stalled");
  s3_.start();
  expect_right_output(job, Value::object());
}

TEST_F(Bucket, AFolderStoreMovesInWithItsJobsAndTheBucketIsRemembered) {
  Process& worker = cluster_.add_worker();
  const int64_t large = submit(job_with_asset(1), kLargeTile);
  const int64_t small = submit(Value::object());
  await_end(large);
  await_end(small);
  worker.signal(SIGKILL);
  const size_t files = folder_blobs().size();
  use_bucket();
  EXPECT_EQ(store_.list().size(), files);
  EXPECT_TRUE(folder_blobs().empty());

  Cluster::Words environment = S3Server::environment(s3_.port());
  std::erase_if(environment, [](const std::string& entry) { return entry.starts_with("KILN_STORE="); });
  cluster_.set_server_environment(environment);
  cluster_.start_server();
  expect_right_output(large, job_with_asset(1));
  expect_right_output(small, Value::object());
}

TEST_F(Bucket, OldResultsAreEvictedFromIt) {
  use_bucket({"KILN_STORE_GB=0.004"});
  cluster_.add_worker();
  for (int seed = 0; seed < 12; ++seed) {
    const int64_t job = submit(job_with_asset(seed), kLargeTile);
    expect_right_output(job, job_with_asset(seed));
    connect().control(job, v1::ControlRequest::ACTION_MARK_FETCHED, {});
  }
  int64_t bytes = 0;
  for (const BlobInfo& blob : store_.list()) bytes += blob.size;
  EXPECT_LT(bytes, 4'400'000);
}

TEST(BucketSettings, WhatIsMissingOrMalformedIsNamedAndNothingIsAssumed) {
  Cluster cluster(Cluster::toy_program());
  const auto refusal = [&](const std::string& store, const std::string& endpoint) {
    const Cluster::Words environment{"AWS_ENDPOINT_URL_S3=", "AWS_ENDPOINT_URL=" + endpoint, "AWS_ACCESS_KEY_ID="};
    const Outcome outcome =
        Process(cluster.command("server", {"server", "--listen", "127.0.0.1:0", "--store", store}, environment)).wait();
    EXPECT_EQ(outcome.status, 2);
    return outcome.errors;
  };
  for (const char* store : {"kiln", "s3://", "s3://a b", "s3://kiln/../x"})
    EXPECT_PRED2(contains, refusal(store, ""), "s3://BUCKET/PREFIX");
  EXPECT_PRED2(contains, refusal("s3://kiln", ""), "AWS_ENDPOINT_URL");
  EXPECT_PRED2(contains, refusal("s3://kiln", "127.0.0.1:1"), "http://HOST:PORT");
  EXPECT_PRED2(contains, refusal("s3://kiln/farm/", "http://127.0.0.1:1/"), "AWS_ACCESS_KEY_ID");
}

}  // namespace
}  // namespace kiln
