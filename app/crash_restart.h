#pragma once

#include <array>
#include <csignal>

#include "worker/worker.h"

namespace kiln {

// Makes a worker whose kernel crashes start afresh in the same process, and tell the coordinator what happened. So a
// bad task costs no worker, and needs no supervisor. Only one may exist, and it must outlive the worker.
class CrashRestart {
 public:
  // `words` is main()'s.
  CrashRestart(WorkerOptions& options, char** words);
  ~CrashRestart() { disarm(); }
  CrashRestart(const CrashRestart&) = delete;
  CrashRestart& operator=(const CrashRestart&) = delete;

  // From now on a crash ends the process.
  static void disarm();
  // Restarts as after a crash, rather than wait to be killed.
  static void on_memory_exhausted();

 private:
  static void restart_if_armed(int number);
  static void on_crash(int number);
  void arm();

  // All that the handler needs is made beforehand, because it may not allocate.
  std::string program_;
  char** words_;
  std::array<std::string, NSIG> notes_;
  // The first entry is left for a note.
  std::vector<char*> environment_{nullptr};
  std::once_flag once_;
};

}  // namespace kiln
