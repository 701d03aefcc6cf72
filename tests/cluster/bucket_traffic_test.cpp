#include <fmt/core.h>

#include "tests/cluster/real_farm.h"
#include "tests/cluster/relay.h"
#include "tests/farm_support/s3_server.h"
#include "wire/join_file.h"

namespace kiln {
namespace {

using BucketTraffic = RealFarm;

// Every connection of the coordinator is counted, with its TLS, its heartbeats and its own calls to the bucket.
TEST_F(BucketTraffic, UnderAFiftiethOfARendersBytesPassThroughTheCoordinator) {
  const S3Server s3;
  const Relay to_bucket(s3.port());
  const Relay coordinator_to_bucket(s3.port());
  Words environment = S3Server::environment(coordinator_to_bucket.port());
  environment.push_back(fmt::format("KILN_S3_PUBLIC_URL=http://127.0.0.1:{}", s3.port()));
  cluster_.start_server(environment);
  const Relay to_coordinator(Address::parse(JoinFile::read(cluster_.join_file("client")).address, "").port);
  for (const std::string role : {"client", "worker"}) {
    JoinFile join = JoinFile::read(cluster_.join_file(role));
    join.address = fmt::format("127.0.0.1:{}", to_coordinator.port());
    join.write(cluster_.folder() / (role + ".json"));
  }
  const Words via{fmt::format("KILN_S3_VIA=127.0.0.1:{}", to_bucket.port())};
  cluster_.start(cluster_.command("worker", {"worker", "--farm", "worker.json"}, via));
  const Words size{"--size", "640x360", "--samples", "2"};
  Words words = job("render", "direct", size);
  words.insert(words.end(), {"--farm", "client.json"});
  const Outcome outcome = Process(cluster_.command("client", words, via)).wait();
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  const int64_t through = to_coordinator.bytes() + coordinator_to_bucket.bytes();
  fmt::print("{} bytes went through the coordinator, and {} past it\n", through, to_bucket.bytes());
  EXPECT_LT(50 * through, through + to_bucket.bytes());
  EXPECT_EQ(bits("direct"), embedded_bits("render", size));
}

}  // namespace
}  // namespace kiln
