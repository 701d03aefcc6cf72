#include "server/rpc/work_streams.h"

#include <deque>

#include "core/farm_errors.h"

namespace kiln {
namespace {

constexpr std::chrono::milliseconds kTokenCheckPeriod{500};

}  // namespace

// Lives while an operation is pending on it, or the coordinator has it as a link.
class WorkStreams::Stream : public WorkerLink, public std::enable_shared_from_this<Stream> {
 public:
  explicit Stream(WorkStreams& owner) : member_(owner.loop_), owner_(owner), id_(++owner.last_stream_) {}

  void await_call() {
    grpc::ServerCompletionQueue* queue = owner_.loop_.queue();
    owner_.service_.RequestWork(&context_, &stream_, queue, queue, then(&Stream::on_call));
  }

  void send(v1::Orders orders) override {
    const std::scoped_lock lock(mutex_);
    orders.set_has_bucket(!std::exchange(has_greeted_, true) && owner_.service_.has_bucket());
    outbox_.push_back(std::move(orders));
    if (outbox_.size() == 1) stream_.Write(outbox_.front(), then(&Stream::on_written));
  }

  void close() override { context_.TryCancel(); }

 private:
  void* then(void (Stream::*step)(bool) = nullptr) { return StreamLoop::then(shared_from_this(), step); }

  void refuse(const grpc::Status& status) {
    owner_.coordinator_.log().warn("worker refused", {{"peer", context_.peer()}, {"reason", status.error_message()}});
    stream_.Finish(status, then());
  }

  void on_call(bool succeeded) {
    if (!succeeded) return;
    owner_.accept();
    const grpc::Status status = owner_.gate_.guard(context_, Gate::Audience::kWorkers, [&](const Caller& caller) {
      caller_ = caller;
      standing_ = owner_.gate_.claim(caller, Quotas::Resource::kStreams);
    });
    if (!status.ok()) {
      refuse(status);
      return;
    }
    stream_.Read(&news_, then(&Stream::on_hello));
  }

  void on_hello(bool succeeded) {
    // A read also fails if the message is malformed, and then the caller is still waiting.
    if (!succeeded) {
      close();
      return;
    }
    try {
      check_hello(news_.hello(), owner_.coordinator_.engine());
    } catch (const Error& error) {
      refuse({grpc::FAILED_PRECONDITION, error.what()});
      return;
    }
    pass_on(shared_from_this());
  }

  void on_news(bool succeeded) {
    if (succeeded && still_admitted()) {
      pass_on(nullptr);
      return;
    }
    owner_.coordinator_.post({.stream = id_});
  }

  // If too much news is waiting for the coordinator, the worker is cut off. It keeps its results, and comes back.
  void pass_on(std::shared_ptr<WorkerLink> link) try {
    // A message, and each of its parts, takes this much even if it is empty.
    constexpr size_t kPartBytes = 256;
    const size_t parts = 1 + news_.results_size() + news_.pulses_size() + news_.hello().held_size();
    Quotas::Claim bytes =
        owner_.gate_.claim(caller_, Quotas::Resource::kBytes, kPartBytes * parts + news_.ByteSizeLong());
    owner_.coordinator_.post({id_, std::move(link), std::exchange(news_, {}), std::move(bytes)});
    stream_.Read(&news_, then(&Stream::on_news));
  } catch (const DiskFull&) {
    close();
    owner_.coordinator_.post({.stream = id_});
  }

  // The token may have been rotated.
  bool still_admitted() {
    if (Clock::now() < next_token_check_) return true;
    next_token_check_ = Clock::now() + kTokenCheckPeriod;
    return owner_.gate_.guard(context_, Gate::Audience::kWorkers, [](const Caller&) {}).ok();
  }

  // After a failure the outbox is left as it is, so that nothing more is written.
  void on_written(bool succeeded) {
    if (!succeeded) {
      close();
      return;
    }
    const std::scoped_lock lock(mutex_);
    outbox_.pop_front();
    if (!outbox_.empty()) stream_.Write(outbox_.front(), then(&Stream::on_written));
  }

  StreamLoop::Member member_;
  WorkStreams& owner_;
  int64_t id_;
  grpc::ServerContext context_;
  grpc::ServerAsyncReaderWriter<v1::Orders, v1::WorkerNews> stream_{&context_};
  v1::WorkerNews news_;
  Caller caller_;
  Quotas::Claim standing_;
  Clock::time_point next_token_check_;
  std::mutex mutex_;
  bool has_greeted_ = false;
  // The first is being written.
  std::deque<v1::Orders> outbox_;
};

WorkStreams::WorkStreams(FarmService& service, grpc::ServerCompletionQueue& queue, Coordinator& coordinator, Gate& gate)
    : service_(service), coordinator_(coordinator), gate_(gate), loop_(queue) {
  accept();
}

void WorkStreams::accept() { std::make_shared<Stream>(*this)->await_call(); }

}  // namespace kiln
