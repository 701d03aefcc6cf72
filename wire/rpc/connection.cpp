#include "wire/rpc/connection.h"

#include <absl/synchronization/mutex.h>
#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "core/farm_errors.h"
#include "proto/farm_service.grpc.pb.h"
#include "storage/home.h"
#include "wire/forbidden.h"
#include "wire/messages.h"
#include "wire/rpc/bucket_transfers.h"
#include "wire/rpc/chunks.h"

namespace kiln {
namespace {

constexpr int kPingEveryMilliseconds = 10'000;
constexpr int kPingTimeoutMilliseconds = 20'000;
constexpr int kConnectTimeoutMilliseconds = 5'000;
constexpr std::chrono::seconds kBrowsePatience{10};

// Null if the blob is missing, damaged or cut short. If the call failed, its status says so afterwards.
Blob read_whole(ArrivingBlob& blob) try {
  return blob.content ? std::move(*blob.content).checked(blob.name).read_all() : nullptr;
} catch (const DamagedBlob&) {
  return nullptr;
}

}  // namespace

void prepare_grpc() {
  // Debian builds Abseil with deadlock detection on, which halves gRPC's speed.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // Every failure also comes back as a status, which Kiln reports in its own words.
  if (!environment_variable("GRPC_VERBOSITY")) gpr_set_log_function([](gpr_log_func_args*) {});
}

std::shared_ptr<grpc::Channel> open_channel(const JoinFile& join) {
  grpc::ChannelArguments arguments;
  arguments.SetSslTargetNameOverride(kCertificateName);
  arguments.SetMaxReceiveMessageSize(limits::kMessageBytes);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  // A shared connection would bring its reconnection backoff with it.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Despite its name, this is how long a connection may take.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, kConnectTimeoutMilliseconds);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingEveryMilliseconds);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMilliseconds);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return grpc::CreateCustomChannel("dns:///" + join.address, grpc::SslCredentials({join.certificate}), arguments);
}

struct Connection::Line {
  v1::Farm::Stub stub;
  JoinFile join;
  // A coordinator that comes back may have gained a bucket, so this lasts no longer than the line.
  BucketTransfers bucket;
};

class Connection::Call {
 public:
  Call(Connection& connection, const std::stop_token& stop)
      : connection_(connection), line_(connection.line()), stop_(stop), on_stop_(stop, Cancel{&context_}) {
    const std::string& token = connection.shared_ != nullptr ? connection.token_ : line_->join.token;
    if (!token.empty()) context_.AddMetadata("authorization", "Bearer " + token);
  }

  v1::Farm::Stub& stub() { return line_->stub; }
  grpc::ClientContext* context() { return &context_; }

  template <class Request, class Reply>
  Reply ask(grpc::Status (v1::Farm::Stub::*method)(grpc::ClientContext*, const Request&, Reply*),
            const Request& request) {
    Reply reply;
    check((stub().*method)(context(), request, &reply));
    return reply;
  }

  void check(const grpc::Status& status) {
    if (status.ok()) return;
    if (stop_.stop_requested()) throw Interrupted();
    const std::string& message = status.error_message();
    switch (status.error_code()) {
      case grpc::INVALID_ARGUMENT:
        throw InputError("{}", message);
      case grpc::FAILED_PRECONDITION:
      case grpc::UNIMPLEMENTED:
        throw Error("{}", message);
      case grpc::RESOURCE_EXHAUSTED:
        throw DiskFull("{}", message);
      case grpc::PERMISSION_DENIED:
        throw Forbidden("{}", of_join_file(message));
      case grpc::UNAUTHENTICATED:
        if (connection_.shared_ == nullptr) connection_.hang_up(line_);
        throw AccessDenied("{}", of_join_file(message));
      default:
        connection_.hang_up(line_);
        throw Unavailable("cannot reach the coordinator at {}: {}", line_->join.address, message);
    }
  }

 private:
  std::string of_join_file(const std::string& message) const {
    return connection_.shared_ != nullptr ? message : fmt::format("{}: {}", connection_.join_file_.string(), message);
  }

  struct Cancel {
    grpc::ClientContext* context;
    void operator()() const { context->TryCancel(); }
  };

  Connection& connection_;
  std::shared_ptr<Line> line_;
  grpc::ClientContext context_;
  std::stop_token stop_;
  std::stop_callback<Cancel> on_stop_;
};

class Connection::OpenWorkCall : public WorkCall {
 public:
  OpenWorkCall(Connection& connection, const std::stop_token& stop)
      : call_(connection, stop), stream_(call_.stub().Work(call_.context())) {}

  bool read(v1::Orders& orders) override { return stream_->Read(&orders); }
  bool write(const v1::WorkerNews& news) override { return stream_->Write(news); }
  void cancel() override { call_.context()->TryCancel(); }
  void finish() override { call_.check(stream_->Finish()); }

 private:
  Call call_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::WorkerNews, v1::Orders>> stream_;
};

Connection::Connection(std::filesystem::path join_file) : join_file_(std::move(join_file)) {
  const JoinFile join = JoinFile::read(join_file_);
  line_ = std::make_shared<Line>(v1::Farm::Stub(open_channel(join)), join);
}

Connection::Connection(const std::shared_ptr<grpc::Channel>& channel)
    : line_(std::make_shared<Line>(v1::Farm::Stub(channel), JoinFile{.address = "this process"})) {}

std::unique_ptr<Connection> Connection::with_token(std::string token) {
  // gRPC ends the process if a header is not plain text.
  if (token.size() > limits::kNameBytes ||
      !std::ranges::all_of(token, [](char letter) { return letter >= ' ' && letter <= '~'; }))
    throw AccessDenied("this is not a token");
  return std::unique_ptr<Connection>(new Connection(*this, std::move(token)));
}

JoinFile Connection::join() { return line()->join; }

std::shared_ptr<Connection::Line> Connection::line() {
  if (shared_ != nullptr) return shared_->line();
  const std::scoped_lock lock(mutex_);
  return line_;
}

void Connection::hang_up(const std::shared_ptr<Line>& failed) {
  if (shared_ != nullptr) {
    shared_->hang_up(failed);
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (in_process() || line_ != failed) return;
  JoinFile join = failed->join;
  try {
    join = JoinFile::read(join_file_);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): what the file last held may still work.
  }
  line_ = std::make_shared<Line>(v1::Farm::Stub(open_channel(join)), join);
}

v1::SubmitReply Connection::submit(const v1::JobSpec& spec, const std::stop_token& stop) {
  return Call(*this, stop).ask(&v1::Farm::Stub::Submit, spec);
}

v1::JobStatus Connection::control(int64_t job, v1::ControlRequest::Action action, const std::stop_token& stop) {
  v1::ControlRequest request;
  request.set_job(job);
  request.set_action(action);
  return control(request, stop);
}

v1::JobStatus Connection::control(const v1::ControlRequest& request, const std::stop_token& stop) {
  return Call(*this, stop).ask(&v1::Farm::Stub::Control, request);
}

v1::WorkerStatus Connection::drain(const v1::DrainRequest& request, const std::stop_token& stop) {
  return Call(*this, stop).ask(&v1::Farm::Stub::Drain, request);
}

v1::Invitation Connection::invite(const std::stop_token& stop) {
  return Call(*this, stop).ask(&v1::Farm::Stub::Invite, v1::InvitationRequest());
}

v1::WebReply Connection::browse(const v1::WebRequest& request, const std::stop_token& stop) {
  Call call(*this, stop);
  call.context()->set_deadline(std::chrono::system_clock::now() + kBrowsePatience);
  return call.ask(&v1::Farm::Stub::Browse, request);
}

v1::JobPage Connection::list_jobs(int64_t after, const std::stop_token& stop, const v1::JobFilter& filter) {
  v1::PageRequest request;
  *request.mutable_filter() = filter;
  request.set_after(after);
  return Call(*this, stop).ask(&v1::Farm::Stub::ListJobs, request);
}

v1::WorkerPage Connection::list_workers(int64_t after, const std::stop_token& stop, bool with_lost) {
  v1::PageRequest request;
  request.set_with_lost(with_lost);
  request.set_after(after);
  return Call(*this, stop).ask(&v1::Farm::Stub::ListWorkers, request);
}

v1::User Connection::who_am_i(const std::stop_token& stop) {
  Call call(*this, stop);
  call.context()->set_deadline(std::chrono::system_clock::now() + kBrowsePatience);
  return call.ask(&v1::Farm::Stub::WhoAmI, v1::Nothing());
}

v1::User Connection::add_user(const v1::User& user, const std::stop_token& stop) {
  return Call(*this, stop).ask(&v1::Farm::Stub::AddUser, user);
}

v1::User Connection::remove_user(const v1::User& user, const std::stop_token& stop) {
  return Call(*this, stop).ask(&v1::Farm::Stub::RemoveUser, user);
}

v1::UserList Connection::list_users(const std::stop_token& stop) {
  return Call(*this, stop).ask(&v1::Farm::Stub::ListUsers, v1::Nothing());
}

void Connection::watch(const v1::WatchRequest& request, const std::function<void(const v1::JobUpdate&)>& receive,
                       const std::stop_token& stop) {
  Call call(*this, stop);
  const auto stream = call.stub().Watch(call.context(), request);
  for (v1::JobUpdate update; stream->Read(&update);) receive(update);
  call.check(stream->Finish());
}

void Connection::snapshot(const std::stop_token& stop) {
  Call(*this, stop).ask(&v1::Farm::Stub::Snapshot, v1::Nothing());
}

v1::Signatures Connection::sign(const v1::SignRequest& request, const std::stop_token& stop) {
  if (in_process()) return {};
  Call call(*this, stop);
  v1::Signatures reply;
  // Older coordinators have neither the call nor a bucket.
  if (const grpc::Status status = call.stub().Sign(call.context(), request, &reply);
      status.error_code() != grpc::UNIMPLEMENTED)
    call.check(status);
  return reply;
}

void Connection::upload(std::span<const Hash> names, const std::function<Blob(const Hash&)>& read,
                        const std::stop_token& stop) {
  const std::vector<Hash> left = line()->bucket.upload(
      names, read, [&](const v1::SignRequest& request) { return sign(request, stop); },
      [&](const v1::StoredBlobs& stored) { Call(*this, stop).ask(&v1::Farm::Stub::Confirm, stored); }, stop);
  if (left.empty()) return;
  Call call(*this, stop);
  v1::UploadReply reply;
  const auto stream = call.stub().Upload(call.context(), &reply);
  for (const Hash& name : left) {
    BlobStream content(read(name));
    if (!write_chunks(*stream, name, content)) break;
  }
  stream->WritesDone();
  call.check(stream->Finish());
}

void Connection::download(std::span<const Hash> names, int64_t job,
                          const std::function<void(const Hash&, const Blob&)>& receive, const std::stop_token& stop) {
  const std::vector<Hash> left = line()->bucket.download(
      names, receive, [&](const v1::SignRequest& request) { return sign(request, stop); }, stop);
  if (left.empty()) return;
  v1::DownloadRequest request;
  request.set_blobs(pack(left));
  request.set_job(job);
  Call call(*this, stop);
  const auto stream = call.stub().Download(call.context(), request);
  while (std::optional<ArrivingBlob> blob = read_chunks(*stream)) receive(blob->name, read_whole(*blob));
  call.check(stream->Finish());
}

std::unique_ptr<WorkCall> Connection::work(const std::stop_token& stop) {
  return std::make_unique<OpenWorkCall>(*this, stop);
}

}  // namespace kiln
