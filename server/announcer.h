#pragma once

#include <map>
#include <string>
#include <thread>

#include "server/coordinator.h"
#include "storage/http_client.h"

namespace kiln {

// Either may be empty.
struct AnnouncerOptions {
  bool empty() const { return webhook.empty() && command.empty(); }

  std::string webhook;
  // For /bin/sh.
  std::string command;
};

// Tells a webhook and a command of each job that is done or has failed, from a thread of its own. Each job is announced
// at least once, even if the coordinator is killed meanwhile.
class Announcer {
 public:
  // Throws InputError.
  Announcer(Coordinator& coordinator, AnnouncerOptions options);

 private:
  void announce_all(const std::stop_token& stop);
  // False if it is worth trying again.
  bool call_webhook(const v1::JobStatus& job, const std::stop_token& stop);

  Coordinator& coordinator_;
  AnnouncerOptions options_;
  HttpClient http_;
  // The jobs whose command has run and that are not marked yet, with how often each had been started.
  std::map<JobId, int> commanded_;
  Clock::duration retry_wait_{};
  Clock::time_point next_call_;
  std::jthread thread_;
};

}  // namespace kiln
