#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>

#include "core/blob.h"
#include "proto/farm.pb.h"
#include "wire/join_file.h"

namespace grpc {
class Channel;
}

namespace kiln {

// Call before anything else uses gRPC.
void prepare_grpc();

// A new connection, over TLS, that trusts the join file's certificate alone.
std::shared_ptr<grpc::Channel> open_channel(const JoinFile& join);

// A worker's end of its stream. One thread may read while another writes. Both return false once it has ended.
class WorkCall {
 public:
  virtual ~WorkCall() = default;
  virtual bool read(v1::Orders& orders) = 0;
  virtual bool write(const v1::WorkerNews& news) = 0;
  virtual void cancel() = 0;
  // Call when reading and writing have ended. Throws if the call failed.
  virtual void finish() = 0;
};

// The calls of the Farm service, safe from several threads. A call throws Unavailable if it may work later,
// Interrupted if stopped, and otherwise InputError, AccessDenied, Forbidden or Error.
class Connection {
 public:
  // How often a long-lived caller should try a token. After a rotation the join file changes a moment later.
  static constexpr int kDenialLimit = 4;

  // The file is read again after each failure, so a new address or token takes effect.
  explicit Connection(std::filesystem::path join_file);
  // For a coordinator in this process.
  explicit Connection(const std::shared_ptr<grpc::Channel>& channel);

  bool in_process() const { return join_file_.empty(); }
  // Its calls carry that token in place of the join file's. It shares this connection, which must outlive it. Throws
  // AccessDenied if the text cannot be a token.
  std::unique_ptr<Connection> with_token(std::string token);
  JoinFile join();

  v1::SubmitReply submit(const v1::JobSpec& spec, const std::stop_token& stop);
  v1::JobStatus control(int64_t job, v1::ControlRequest::Action action, const std::stop_token& stop);
  v1::JobStatus control(const v1::ControlRequest& request, const std::stop_token& stop);
  v1::WorkerStatus drain(const v1::DrainRequest& request, const std::stop_token& stop);
  v1::Invitation invite(const std::stop_token& stop);
  // Gives up after some seconds, as the browser that asked will have.
  v1::WebReply browse(const v1::WebRequest& request, const std::stop_token& stop);
  v1::JobPage list_jobs(int64_t after, const std::stop_token& stop, const v1::JobFilter& filter = {});
  v1::WorkerPage list_workers(int64_t after, const std::stop_token& stop, bool with_lost = false);
  // This too gives up after some seconds.
  v1::User who_am_i(const std::stop_token& stop);
  v1::User add_user(const v1::User& user, const std::stop_token& stop);
  v1::User remove_user(const v1::User& user, const std::stop_token& stop);
  v1::UserList list_users(const std::stop_token& stop);
  // Returns after the job's last update.
  void watch(const v1::WatchRequest& request, const std::function<void(const v1::JobUpdate&)>& receive,
             const std::stop_token& stop);

  void snapshot(const std::stop_token& stop);

  // On a farm with a bucket these two go straight to it, and throw BucketTrouble if it fails. `read` never returns
  // null.
  void upload(std::span<const Hash> names, const std::function<Blob(const Hash&)>& read, const std::stop_token& stop);
  // Passes on each blob, in any order and checked against its name, or null for one that the farm lacks.
  void download(std::span<const Hash> names, int64_t job, const std::function<void(const Hash&, const Blob&)>& receive,
                const std::stop_token& stop);

  std::unique_ptr<WorkCall> work(const std::stop_token& stop);

 private:
  struct Line;
  class Call;
  class OpenWorkCall;

  Connection(Connection& shared, std::string token)
      : join_file_(shared.join_file_), shared_(&shared), token_(std::move(token)) {}

  v1::Signatures sign(const v1::SignRequest& request, const std::stop_token& stop);
  std::shared_ptr<Line> line();
  void hang_up(const std::shared_ptr<Line>& failed);

  std::filesystem::path join_file_;
  // These two are set if it has a token of its own. It then has no line of its own.
  Connection* shared_ = nullptr;
  std::string token_;
  std::mutex mutex_;
  std::shared_ptr<Line> line_;
};

}  // namespace kiln
