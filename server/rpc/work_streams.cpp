#include "server/rpc/work_streams.h"

#include <deque>

#include "core/error.h"

namespace kiln {
namespace {

// What to do when an operation on the queue completes.
using Continuation = std::function<void(bool succeeded)>;

void* tag(Continuation continuation) { return std::make_unique<Continuation>(std::move(continuation)).release(); }

constexpr std::chrono::milliseconds kTokenCheckPeriod{500};

}  // namespace

// Lives while an operation is pending on it, or the coordinator has it as a link.
class WorkStreams::Stream : public WorkerLink, public std::enable_shared_from_this<Stream> {
 public:
  explicit Stream(WorkStreams& owner) : owner_(owner), id_(++owner.last_worker_) {
    const std::scoped_lock lock(owner_.mutex_);
    ++owner_.open_streams_;
  }
  ~Stream() override {
    call_.reset();
    const std::scoped_lock lock(owner_.mutex_);
    if (--owner_.open_streams_ == 0) owner_.all_ended_.notify_all();
  }

  void await_call() {
    owner_.service_.RequestWork(&call_->context, &call_->stream, &owner_.queue_, &owner_.queue_,
                                then(&Stream::on_call));
  }

  void send(v1::Orders orders) override {
    const std::scoped_lock lock(mutex_);
    outbox_.push_back(std::move(orders));
    if (outbox_.size() == 1) call_->stream.Write(outbox_.front(), then(&Stream::on_written));
  }

  void close() override { call_->context.TryCancel(); }

 private:
  struct Call {
    grpc::ServerContext context;
    grpc::ServerAsyncReaderWriter<v1::Orders, v1::WorkerNews> stream{&context};
  };

  void* then(void (Stream::*step)(bool)) {
    return tag([self = shared_from_this(), step](bool succeeded) { (*self.*step)(succeeded); });
  }

  void refuse(const grpc::Status& status) {
    owner_.coordinator_.log().warn("worker refused",
                                   {{"peer", call_->context.peer()}, {"reason", status.error_message()}});
    call_->stream.Finish(status, tag([self = shared_from_this()](bool) {}));
  }

  void on_call(bool succeeded) {
    if (!succeeded) return;
    owner_.accept();
    const grpc::Status status = owner_.gate_.admit(call_->context, {Role::kWorker});
    if (!status.ok()) {
      refuse(status);
      return;
    }
    call_->stream.Read(&news_, then(&Stream::on_hello));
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
    owner_.coordinator_.post({.worker = id_});
  }

  void pass_on(std::shared_ptr<WorkerLink> link) {
    owner_.coordinator_.post({id_, std::move(link), std::exchange(news_, {})});
    call_->stream.Read(&news_, then(&Stream::on_news));
  }

  // The token may have been rotated.
  bool still_admitted() {
    if (Clock::now() < next_token_check_) return true;
    next_token_check_ = Clock::now() + kTokenCheckPeriod;
    return owner_.gate_.admit(call_->context, {Role::kWorker}).ok();
  }

  // After a failure the outbox is left as it is, so that nothing more is written.
  void on_written(bool succeeded) {
    if (!succeeded) {
      close();
      return;
    }
    const std::scoped_lock lock(mutex_);
    outbox_.pop_front();
    if (!outbox_.empty()) call_->stream.Write(outbox_.front(), then(&Stream::on_written));
  }

  WorkStreams& owner_;
  WorkerId id_;
  std::unique_ptr<Call> call_ = std::make_unique<Call>();
  v1::WorkerNews news_;
  Clock::time_point next_token_check_;
  std::mutex mutex_;
  // The first is being written.
  std::deque<v1::Orders> outbox_;
};

WorkStreams::WorkStreams(FarmService& service, grpc::ServerCompletionQueue& queue, Coordinator& coordinator, Gate gate)
    : service_(service), queue_(queue), coordinator_(coordinator), gate_(gate) {
  accept();
  thread_ = std::thread([this] {
    void* completed = nullptr;
    for (bool succeeded = false; queue_.Next(&completed, &succeeded);) {
      const std::unique_ptr<Continuation> continuation(static_cast<Continuation*>(completed));
      (*continuation)(succeeded);
    }
  });
}

WorkStreams::~WorkStreams() {
  {
    std::unique_lock lock(mutex_);
    all_ended_.wait(lock, [&] { return open_streams_ == 0; });
  }
  queue_.Shutdown();
  thread_.join();
}

void WorkStreams::accept() { std::make_shared<Stream>(*this)->await_call(); }

}  // namespace kiln
