// An input is a list of calls on a new coordinator, over gRPC's in-process channel. Each line is the name of a call,
// and its request in Protobuf's text format. "Answer" is a worker's result, sent for each lease that it holds.

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/text_format.h>
#include <grpcpp/channel.h>

#include <condition_variable>
#include <ranges>
#include <thread>

#include "core/error.h"
#include "job/job.h"
#include "plan/plan.h"
#include "proto/farm_service.grpc.pb.h"
#include "server/dashboard/api.h"
#include "server/rpc/rpc_server.h"
#include "server/store/cache_store.h"
#include "storage/local_cache.h"
#include "tests/fuzz/target.h"
#include "tests/support/scratch_folder.h"
#include "wire/rpc/connection.h"

namespace kiln {
namespace {

using Stub = v1::Farm::Stub;

// Larger jobs are legal, but under sanitizers each would take seconds.
constexpr int64_t kMaxTiles = 5000;
constexpr std::chrono::milliseconds kLeasePatience{20};

Plan plan_small_job(const Value& settings, int tile) {
  Plan plan = make_plan(settings, {.tile = tile});
  int64_t tiles = 0;
  for (const Stage& stage : plan.stages) tiles += int64_t{stage.tiling.columns()} * stage.tiling.rows();
  if (tiles > kMaxTiles) throw InputError("the job is too large to fuzz");
  return plan;
}

// As much of the message as the text gives before its first mistake.
template <class Message>
Message parsed(std::string_view text) {
  struct Silence : google::protobuf::io::ErrorCollector {
    void AddError(int /*line*/, int /*column*/, const std::string& /*message*/) override {}
  } silence;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&silence);
  Message message;
  parser.ParseFromString(std::string(text), &message);
  return message;
}

class ScriptedWorker {
 public:
  explicit ScriptedWorker(Stub& stub) : stream_(stub.Work(&context_)), reader_([this] { read_orders(); }) {}
  ~ScriptedWorker() {
    context_.TryCancel();
    reader_.join();
    stream_->Finish();
  }

  // Like a real worker, it then waits to be let in or turned away.
  bool tell(const v1::WorkerNews& news) {
    std::unique_lock lock(mutex_);
    if (ended_) return false;
    lock.unlock();
    const bool written = stream_->Write(news);
    lock.lock();
    heard_.wait(lock, [&] { return admitted_ || ended_; });
    return written && !ended_;
  }

  bool answer(const v1::Result& given) {
    std::unique_lock lock(mutex_);
    heard_.wait_for(lock, kLeasePatience, [&] { return !leases_.empty(); });
    v1::WorkerNews news;
    for (const v1::TaskRef& task : std::exchange(leases_, {})) {
      v1::Result& result = *news.add_results();
      *result.mutable_task() = task;
      result.set_blob(std::string(Hash::of(given.content()).bytes()));
      result.MergeFrom(given);
    }
    lock.unlock();
    return tell(news);
  }

 private:
  void read_orders() {
    for (v1::Orders orders; stream_->Read(&orders);) {
      const std::scoped_lock lock(mutex_);
      for (const v1::Order& order : orders.orders()) {
        if (order.has_lease()) leases_.push_back(order.lease().task());
      }
      admitted_ = true;
      heard_.notify_one();
    }
    const std::scoped_lock lock(mutex_);
    ended_ = true;
    heard_.notify_one();
  }

  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::WorkerNews, v1::Orders>> stream_;
  std::mutex mutex_;
  std::condition_variable heard_;
  bool admitted_ = false;
  bool ended_ = false;
  std::vector<v1::TaskRef> leases_;
  std::thread reader_;
};

class ScriptedFarm {
 public:
  // Returns whether the call succeeded.
  bool call(std::string_view name, std::string_view request) {
    if (name == "Submit") return unary(&Stub::Submit, request);
    if (name == "Control") return unary(&Stub::Control, request);
    if (name == "ListJobs") return unary(&Stub::ListJobs, request);
    if (name == "ListWorkers") return unary(&Stub::ListWorkers, request);
    if (name == "Drain") return unary(&Stub::Drain, request);
    if (name == "Browse") return browse(parsed<v1::WebRequest>(request));
    if (name == "Watch") return first_reply(&Stub::Watch, request);
    if (name == "Download") return first_reply(&Stub::Download, request);
    if (name == "Upload") return upload(parsed<v1::BlobChunk>(request));
    if (name == "Work") return work(parsed<v1::WorkerNews>(request));
    return name == "Answer" && !workers_.empty() && workers_.back()->answer(parsed<v1::Result>(request));
  }

 private:
  static bool succeeded(const grpc::Status& status) {
    require(status.error_code() != grpc::UNKNOWN, "no handler lets an exception out");
    return status.ok();
  }

  template <class Request, class Reply>
  bool unary(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Reply*), std::string_view request) {
    grpc::ClientContext context;
    Reply reply;
    return succeeded((*stub_.*method)(&context, parsed<Request>(request), &reply));
  }

  template <class Request, class Reply>
  bool first_reply(std::unique_ptr<grpc::ClientReader<Reply>> (v1::Farm::Stub::*method)(grpc::ClientContext*,
                                                                                        const Request&),
                   std::string_view request) {
    grpc::ClientContext context;
    const auto stream = (*stub_.*method)(&context, parsed<Request>(request));
    Reply reply;
    const bool replied = stream->Read(&reply);
    context.TryCancel();
    return succeeded(stream->Finish()) || replied;
  }

  bool upload(const v1::BlobChunk& chunk) {
    grpc::ClientContext context;
    v1::UploadReply reply;
    const auto stream = stub_->Upload(&context, &reply);
    stream->Write(chunk);
    stream->WritesDone();
    return succeeded(stream->Finish());
  }

  // A server without a port has no dashboard, so this goes straight to what would answer.
  bool browse(const v1::WebRequest& request) {
    try {
      dashboard_.answer(Caller::of_farm(), request);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  // A hello starts another worker.
  bool work(const v1::WorkerNews& news) {
    if (workers_.empty() || news.has_hello()) workers_.push_back(std::make_unique<ScriptedWorker>(*stub_));
    return workers_.back()->tell(news);
  }

  ScratchFolder folder_;
  LocalCache cache_{folder_.path(), INT32_MAX, LocalCache::Hold::kNothing};
  CacheStore store_{cache_, folder_.path(), INT32_MAX};
  JobTable jobs_{""};
  Coordinator coordinator_{jobs_, store_, {.planner = plan_small_job, .engine = {"e"}}};
  DashboardApi dashboard_{coordinator_};
  RpcServer server_{coordinator_};
  std::unique_ptr<Stub> stub_ = v1::Farm::NewStub(server_.channel());
  std::vector<std::unique_ptr<ScriptedWorker>> workers_;
};

// The calls that upload a job's blobs and submit it.
std::string submission(std::string_view job) {
  struct Uploads : BlobSink {
    Hash put(std::string content) override {
      const Hash name = Hash::of(content);
      v1::BlobChunk chunk;
      chunk.set_name(std::string(name.bytes()));
      chunk.set_data(std::move(content));
      calls += "Upload " + chunk.ShortDebugString() + "\n";
      return name;
    }
    std::string calls;
  } uploads;
  const ScratchFolder folder;
  folder.write("dot.ppm", "P6 2 1 255 abcdef");
  const Value settings = load_job({folder.write("job.json", job)}, uploads).settings;
  return fmt::format("{}Submit key: 'k' name: 'n' engine: 'e' tile: 16 priority: 1 files: 'a' settings: '{}'\n",
                     uploads.calls, settings.dump());
}

std::vector<std::string> seeds() {
  const std::string hello =
      "Work hello { profile { name: 'w' run: 'r' engine: 'e' cpu_class: 'c' threads: 1 slots: 8 memory: 1000000 } }\n";
  const std::string terrain = submission(R"({"kind": "terrain", "size": 17, "outputs": [{"node": "b", "file": "a.png"}],
      "nodes": {"a": {"type": "fbm"}, "b": {"type": "blur", "input": "a"}}})");
  const std::string render =
      submission(R"({"objects": [{"shape": "plane"}], "environment": {"color": 1}, "size": 20})");
  const std::string post = submission(R"({"kind": "post", "image": "dot.ppm", "post": ["bloom", "pixelate"]})");
  v1::Result tile;
  tile.set_content(Image({0, 0, 2, 1}, 4).encode());
  const std::string answer = "Answer " + tile.ShortDebugString() + "\n";
  const auto browse = [](std::string_view path, std::string_view key, std::string_view value) {
    return fmt::format("Browse {} parameters {{ key: 'job' value: '1' }} parameters {{ key: '{}' value: '{}' }}\n",
                       path, key, value);
  };
  return {
      hello + submission(R"({"kind": "post", "image": "dot.ppm", "post": ["grade"]})") + answer + answer +
          browse("path: 'picture'", "view", "0") + browse("path: 'job'", "view", "1") +
          "Drain worker: 1 drained: true\n",
      hello + terrain + browse("path: 'thumbnail'", "view", "0") + browse("path: 'jobs'", "count", "1") +
          browse("path: 'workers'", "offset", "0") + browse("path: 'priority' is_action: true", "priority", "2"),
      terrain +
          "Control job: 1 action: 1\nControl job: 1 action: 2\nListJobs after: 0\nControl job: 1 action: 3\n"
          "Watch job: 1 with_tiles: true\nControl job: 1 action: 4\n",
      hello + render + "Answer content: 'tile' seconds: 1\nListWorkers after: 0\nWork draining: true\n",
      hello + post + "Answer fault: 1 message: 'no'\nAnswer content: 'tile'\nAnswer fault: 3\n",
      hello +
          "Work pulses { task { job: 1 task: 0 name: '01234567890123456789012345678901' } checkpoints: 1 }\n"
          "Download blobs: '01234567890123456789012345678901' job: 0\n",
      terrain +
          "Work hello { profile { name: 'w' run: 's' engine: 'e' cpu_class: 'c' threads: 1 slots: 1 } crash: 'x' "
          "crashed_run: 'r' held { job: 1 task: 0 name: '01234567890123456789012345678901' } }\n",
  };
}

bool run(std::string_view input) {
  static std::once_flag once;
  std::call_once(once, prepare_grpc);
  // Protobuf complains of each string that is not UTF-8.
  const google::protobuf::LogSilencer silencer;
  ScriptedFarm farm;
  bool all_succeeded = true;
  for (const auto part : input | std::views::split('\n')) {
    const std::string_view line(part.begin(), part.end());
    const std::string_view name = line.substr(0, line.find(' '));
    if (!line.empty()) all_succeeded &= farm.call(name, line.substr(name.size()));
  }
  require(farm.call("ListJobs", "") && farm.call("ListWorkers", ""), "the coordinator still answers");
  return all_succeeded;
}

}  // namespace

constexpr FuzzTarget kRpcTarget{"rpc", seeds, run};

}  // namespace kiln
