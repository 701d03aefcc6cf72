#include <google/protobuf/descriptor.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/support/sync_stream.h>

#include <set>

#include "core/farm_errors.h"
#include "proto/farm_service.grpc.pb.h"
#include "tests/farm/toy_farm.h"
#include "wire/limits.h"

namespace kiln {
namespace {

class Security : public ToyFarm {
 protected:
  JoinFile join(const std::string& role) const { return JoinFile::read(cluster_.join_file(role)); }

  // Calls any method with one empty message.
  static grpc::StatusCode call(const std::shared_ptr<grpc::Channel>& channel, const std::string& path,
                               const std::string& token) {
    grpc::ClientContext context;
    if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
    const grpc::internal::RpcMethod method(path.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING);
    using Factory = grpc::internal::ClientReaderWriterFactory<v1::UploadReply, v1::UploadReply>;
    const std::unique_ptr<grpc::ClientReaderWriter<v1::UploadReply, v1::UploadReply>> stream(
        Factory::Create(channel.get(), method, &context));
    stream->WriteLast({}, {});
    for (v1::UploadReply reply; stream->Read(&reply);) {
    }
    return stream->Finish().error_code();
  }
};

TEST_F(Security, EveryRpcRefusesNoTokenAWrongTokenAndTheWrongRole) {
  const auto channel = open_channel(join("client"));
  const std::map<std::string, std::string> tokens{{"worker", join("worker").token},
                                                  {"viewer", JoinFile::read(add_user("vic", "viewer")).token},
                                                  {"artist", JoinFile::read(add_user("ada", "artist")).token},
                                                  {"admin", JoinFile::read(add_user("max", "admin")).token},
                                                  {"client", join("client").token}};
  using Roles = std::set<std::string>;
  const Roles admins{"admin", "client"};
  const Roles artists{"artist", "admin", "client"};
  const Roles people{"viewer", "artist", "admin", "client"};
  const Roles movers{"worker", "artist", "admin", "client"};
  const std::map<std::string, Roles> allowed{
      {"WhoAmI", people},     {"Watch", people},     {"ListJobs", people}, {"ListWorkers", people}, {"Invite", people},
      {"Browse", people},     {"Submit", artists},   {"Control", artists}, {"Drain", admins},       {"AddUser", admins},
      {"RemoveUser", admins}, {"ListUsers", admins}, {"Snapshot", admins}, {"Work", {"worker"}},    {"Upload", movers},
      {"Download", movers},   {"Sign", movers},      {"Confirm", movers}};
  // Nothing else would link the description of the service in.
  google::protobuf::internal::AssignDescriptors(&descriptor_table_proto_2ffarm_5fservice_2eproto);
  const auto* service = google::protobuf::DescriptorPool::generated_pool()->FindServiceByName("kiln.v1.Farm");
  ASSERT_EQ(service->method_count(), allowed.size());
  for (const auto& [name, roles] : allowed) {
    SCOPED_TRACE(name);
    const std::string path = "/kiln.v1.Farm/" + name;
    EXPECT_EQ(call(channel, path, ""), grpc::UNAUTHENTICATED);
    EXPECT_EQ(call(channel, path, std::string(64, '0')), grpc::UNAUTHENTICATED);
    EXPECT_EQ(call(channel, path, tokens.at(*roles.begin()).substr(0, 63)), grpc::UNAUTHENTICATED);
    for (const auto& [role, token] : tokens) {
      const grpc::StatusCode code = call(channel, path, token);
      EXPECT_EQ(code == grpc::PERMISSION_DENIED, !roles.contains(role)) << role;
      EXPECT_NE(code, grpc::UNAUTHENTICATED);
      EXPECT_NE(code, grpc::UNIMPLEMENTED);
    }
  }
}

TEST_F(Security, HealthChecksAloneNeedNoToken) {
  EXPECT_EQ(call(open_channel(join("client")), "/kiln.v1.Farm/NotYetWritten", ""), grpc::UNAUTHENTICATED);
  EXPECT_EQ(call(open_channel(join("client")), "/grpc.health.v1.Health/Check", ""), grpc::OK);
}

TEST_F(Security, AHealthCheckIsAnsweredWithoutItsRequestBeingTakenIn) {
  for (const char* path : {"/grpc.health.v1.Health/Check", "/grpc.health.v1.Health/Watch"}) {
    grpc::ClientContext context;
    const auto channel = open_channel(join("client"));
    using Factory = grpc::internal::ClientReaderWriterFactory<v1::BlobChunk, v1::UploadReply>;
    const std::unique_ptr<grpc::ClientReaderWriter<v1::BlobChunk, v1::UploadReply>> stream(
        Factory::Create(channel.get(), {path, grpc::internal::RpcMethod::BIDI_STREAMING}, &context));
    // Had it been read, it would have been refused as too large.
    v1::BlobChunk request;
    request.mutable_data()->resize(limits::kMessageBytes + 1);
    stream->WriteLast(request, {});
    v1::UploadReply reply;
    ASSERT_TRUE(stream->Read(&reply)) << path;
    // In grpc.health.v1.HealthCheckResponse, field 1 is the status, and SERVING is 1.
    EXPECT_EQ(reply.SerializeAsString(), "\x08\x01");
    EXPECT_TRUE(stream->Finish().ok());
  }
  EXPECT_EQ(call(open_channel(join("client")), "/grpc.health.v1.Health/Other", ""), grpc::UNIMPLEMENTED);
}

TEST_F(Security, TlsIsRequiredOnLoopbackToo) {
  grpc::ChannelArguments direct;
  direct.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto plain = grpc::CreateCustomChannel(join("client").address, grpc::InsecureChannelCredentials(), direct);
  EXPECT_EQ(call(plain, "/kiln.v1.Farm/ListJobs", join("client").token), grpc::UNAVAILABLE);
}

TEST_F(Security, AClientTrustsOnlyItsOwnCoordinatorsCertificate) {
  Cluster other(Cluster::toy_program());
  other.start_server();
  JoinFile misled = join("client");
  misled.certificate = JoinFile::read(other.join_file("client")).certificate;
  EXPECT_EQ(call(open_channel(misled), "/kiln.v1.Farm/ListJobs", misled.token), grpc::UNAVAILABLE);
}

TEST_F(Security, AWorkerCannotCompleteAnothersLease) {
  Connection connection(cluster_.join_file("worker"));
  const auto join_as = [&](const char* name) {
    v1::WorkerNews news;
    v1::WorkerProfile& profile = *news.mutable_hello()->mutable_profile();
    profile.set_name(name);
    profile.set_run(name);
    profile.set_engine("toy");
    profile.set_cpu_class("plain");
    profile.set_threads(1);
    profile.set_slots(1);
    std::unique_ptr<WorkCall> stream = connection.work({});
    stream->write(news);
    return stream;
  };
  const int64_t job = submit(Value::object({{"width", 8}, {"height", 8}}));
  const auto holder = join_as("holder");
  v1::Orders orders;
  while (orders.orders().empty()) ASSERT_TRUE(holder->read(orders));

  v1::WorkerNews news;
  v1::Result& result = *news.add_results();
  *result.mutable_task() = orders.orders(0).lease().task();
  result.set_content("tile");
  result.set_blob(std::string(Hash::of("tile").bytes()));
  news.set_draining(true);
  const auto outsider = join_as("outsider");
  outsider->write(news);
  wait_until("the result has been read", [&] {
    const v1::WorkerPage page = connect().list_workers(0, {});
    return page.workers_size() == 2 && page.workers(1).state() == "draining";
  });
  EXPECT_EQ(status(job).ran(), 0);

  holder->write(news);
  EXPECT_EQ(await_end(job).report().makers().at(0).worker(), "holder");
}

TEST_F(Security, RotationShutsOutOldTokensAtOnceAndKeepsThoseWhoRereadTheirFile) {
  const std::filesystem::path copy = cluster_.folder() / "copy.json";
  std::filesystem::copy_file(cluster_.join_file("worker"), copy);
  Process& remote = cluster_.start(cluster_.command("remote", {"worker", "--farm", copy}));
  wait_for_log(remote, "joined the farm");
  cluster_.add_worker();
  const JoinFile old = join("client");

  EXPECT_EQ(cluster_.run("server", {"token", "rotate"}).status, 0);
  EXPECT_EQ(call(open_channel(old), "/kiln.v1.Farm/ListJobs", old.token), grpc::UNAUTHENTICATED);
  const Outcome refused = remote.wait();
  EXPECT_EQ(refused.status, 1);
  EXPECT_PRED2(contains, refused.errors, "does not accept this token");
  expect_right_output(submit(Value::object()), Value::object());
}

TEST_F(Security, SecretsAreTheOwnersAloneAndInNoLog) {
  const Process& worker = cluster_.add_worker();
  await_end(submit(Value::object()));
  const Outcome wrong_role = cluster_.run("client", {"jobs", "--farm", cluster_.join_file("worker")});
  EXPECT_EQ(wrong_role.status, 1);
  const std::string logs = cluster_.server().errors() + worker.errors() + wrong_role.errors;
  for (const char* role : {"client", "worker"}) EXPECT_FALSE(contains(logs, join(role).token));

  using std::filesystem::perms;
  for (const char* path :
       {"join", "join/client.json", "join/worker.json", "server", "server/identity.pem", "server/client.token"}) {
    const perms mode = std::filesystem::status(cluster_.folder() / "server" / path).permissions();
    EXPECT_EQ(mode & (perms::group_all | perms::others_all), perms::none) << path;
  }
}

}  // namespace
}  // namespace kiln
