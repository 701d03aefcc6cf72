#include "server/rpc/watch_streams.h"

#include <grpcpp/alarm.h>

#include <algorithm>

#include "wire/messages.h"

namespace kiln {
namespace {

// With many watches open each is updated less often, so that together they cost about the same.
constexpr std::chrono::microseconds kPeriodForEachWatch{1000};
constexpr std::chrono::microseconds kShortestPeriod{100'000};
constexpr std::chrono::microseconds kLongestPeriod{5'000'000};

}  // namespace

// Lives while an operation is pending on it, of which there is one at a time.
class WatchStreams::Stream : public std::enable_shared_from_this<Stream> {
 public:
  explicit Stream(WatchStreams& owner) : member_(owner.loop_), owner_(owner) {}
  ~Stream() {
    if (!open_) return;
    owner_.coordinator_.unwatch(request_, cursor_);
    --count();
    const std::scoped_lock lock(owner_.mutex_);
    std::set<Stream*>& streams = owner_.by_job_[request_.job()];
    streams.erase(this);
    if (streams.empty()) owner_.by_job_.erase(request_.job());
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  void await_call() {
    grpc::ServerCompletionQueue* queue = owner_.loop_.queue();
    owner_.service_.RequestWatch(&context_, &request_, &writer_, queue, queue, then(&Stream::on_call));
  }

  // Call it with the owner's mutex held.
  void hurry() {
    hurried_ = true;
    if (alarm_) alarm_->Cancel();
  }

 private:
  void* then(void (Stream::*step)(bool) = nullptr) { return StreamLoop::then(shared_from_this(), step); }
  // Clients that write files are not slowed by those that only look on.
  int& count() { return owner_.counts_.at(request_.with_tiles() ? 1 : 0); }

  void on_call(bool succeeded) {
    if (!succeeded) return;
    owner_.accept();
    open_ = true;
    ++count();
    {
      const std::scoped_lock lock(owner_.mutex_);
      owner_.by_job_[request_.job()].insert(this);
    }
    send_update(true);
  }

  // It passes the gate each time, so that a token that is withdrawn ends the stream.
  void send_update(bool /*alarm_rang*/) {
    {
      const std::scoped_lock lock(owner_.mutex_);
      alarm_.reset();
      hurried_ = false;
    }
    v1::JobUpdate update;
    const grpc::Status status = owner_.gate_.guard(context_, Gate::Audience::kPeople, [&](const Caller& caller) {
      if (standing_.empty()) {
        standing_ = {owner_.gate_.claim(caller, Quotas::Resource::kStreams),
                     owner_.gate_.claim(caller, Quotas::Resource::kBytes, request_.SpaceUsedLong())};
      }
      update = owner_.coordinator_.watch(caller, request_, cursor_);
      unsent_ = owner_.gate_.claim(caller, Quotas::Resource::kBytes, update.ByteSizeLong());
    });
    job_has_ended_ = has_ended(update.status().state());
    if (!status.ok()) {
      writer_.Finish(status, then());
    } else if (cursor_.ended) {
      writer_.WriteAndFinish(update, {}, status, then());
    } else {
      writer_.Write(update, then(&Stream::on_written));
    }
  }

  void on_written(bool succeeded) {
    unsent_.reset();
    if (!succeeded) return;
    std::unique_lock lock(owner_.mutex_);
    if (hurried_ || job_has_ended_) {
      lock.unlock();
      send_update(false);
      return;
    }
    const std::chrono::system_clock::time_point due =
        std::chrono::system_clock::now() + std::clamp(count() * kPeriodForEachWatch, kShortestPeriod, kLongestPeriod);
    alarm_.emplace().Set(owner_.loop_.queue(), due, then(&Stream::send_update));
  }

  StreamLoop::Member member_;
  WatchStreams& owner_;
  grpc::ServerContext context_;
  grpc::ServerAsyncWriter<v1::JobUpdate> writer_{&context_};
  v1::WatchRequest request_;
  WatchCursor cursor_;
  std::vector<Quotas::Claim> standing_;
  Quotas::Claim unsent_;
  bool open_ = false;
  bool job_has_ended_ = false;
  bool hurried_ = false;
  std::optional<grpc::Alarm> alarm_;
};

WatchStreams::WatchStreams(FarmService& service, grpc::ServerCompletionQueue& queue, Coordinator& coordinator,
                           Gate& gate)
    : service_(service), coordinator_(coordinator), gate_(gate), loop_(queue) {
  coordinator_.set_end_listener([this](JobId job) { hurry(job); });
  accept();
}

WatchStreams::~WatchStreams() { coordinator_.set_end_listener(nullptr); }

void WatchStreams::accept() { std::make_shared<Stream>(*this)->await_call(); }

void WatchStreams::hurry(JobId job) {
  const std::scoped_lock lock(mutex_);
  const auto streams = by_job_.find(job);
  if (streams == by_job_.end()) return;
  for (Stream* stream : streams->second) stream->hurry();
}

}  // namespace kiln
