#pragma once

#include <grpcpp/completion_queue.h>

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

namespace kiln {

// Serves any number of streams from one thread.
//
// It polls a completion queue itself because the threads behind gRPC 1.51's callback API sleep for 100 ms after each
// idle second, and a worker's first task would wait for them.
class StreamLoop {
 public:
  // What to do when an operation on the queue completes.
  using Continuation = std::function<void(bool succeeded)>;

  // Nothing may be started on a queue that has been shut down, so the loop outlives each of these.
  class Member {
   public:
    explicit Member(StreamLoop& loop) : loop_(loop) {
      const std::scoped_lock lock(loop_.mutex_);
      ++loop_.members_;
    }
    ~Member() {
      const std::scoped_lock lock(loop_.mutex_);
      if (--loop_.members_ == 0) loop_.emptied_.notify_all();
    }
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;

   private:
    StreamLoop& loop_;
  };

  explicit StreamLoop(grpc::ServerCompletionQueue& queue) : queue_(queue), thread_([this] { run(); }) {}
  // Shut the server down first.
  ~StreamLoop() {
    std::unique_lock lock(mutex_);
    emptied_.wait(lock, [&] { return members_ == 0; });
    queue_.Shutdown();
  }
  StreamLoop(const StreamLoop&) = delete;
  StreamLoop& operator=(const StreamLoop&) = delete;

  grpc::ServerCompletionQueue* queue() const { return &queue_; }
  // A tag for an operation, which keeps the stream alive until the step has run.
  template <class Stream>
  static void* then(std::shared_ptr<Stream> stream, void (Stream::*step)(bool) = nullptr) {
    const auto continuation = [stream = std::move(stream), step](bool succeeded) {
      if (step != nullptr) (*stream.*step)(succeeded);
    };
    return std::make_unique<Continuation>(continuation).release();
  }

 private:
  void run() {
    void* completed = nullptr;
    for (bool succeeded = false; queue_.Next(&completed, &succeeded);) {
      const std::unique_ptr<Continuation> continuation(static_cast<Continuation*>(completed));
      (*continuation)(succeeded);
    }
  }

  grpc::ServerCompletionQueue& queue_;
  std::mutex mutex_;
  std::condition_variable emptied_;
  int members_ = 0;
  std::jthread thread_;
};

}  // namespace kiln
