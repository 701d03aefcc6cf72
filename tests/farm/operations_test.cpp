#include <httplib.h>

#include <sstream>

#include "tests/farm/toy_farm.h"

namespace kiln {
namespace {

std::vector<Value> log_of(const Process& process) {
  std::vector<Value> events;
  std::istringstream log(process.errors());
  for (std::string line; std::getline(log, line);) events.push_back(Value::parse(line));
  return events;
}

class Operations : public ToyFarm {
 protected:
  httplib::Client http() { return httplib::Client("http://" + log_of(cluster_.server()).at(0)["address"].text()); }
};

TEST_F(Operations, MetricsCountWorkAndNameNoJob) {
  cluster_.add_worker();
  await_end(submit(Value::object()));
  await_end(submit(Value::object()));
  const int64_t waiting = submit(with_trap(Value::object()));
  await_trapped(1);
  connect().control(waiting, v1::ControlRequest::ACTION_CANCEL, {});

  EXPECT_EQ(http().Get("/healthz")->body, "ok\n");
  const std::string metrics = http().Get("/metrics")->body;
  for (const char* line :
       {"\nkiln_workers 1\n", "\nkiln_queue_depth 0\n", "\nkiln_cache_hits_total 16\n", "\nkiln_task_retries_total 0\n",
        "\nkiln_jobs{state=\"done\"} 2\n", "\nkiln_task_latency_seconds_bucket{le=\"+Inf\"} "}) {
    EXPECT_PRED2(contains, metrics, line);
  }
  EXPECT_FALSE(contains(metrics, "secret-project"));
}

TEST_F(Operations, APausedJobAddsNothingToTheQueuesDepth) {
  submit(Value::object());
  connect().control(submit(Value::object({{"seed", 1}})), v1::ControlRequest::ACTION_PAUSE, {});
  EXPECT_PRED2(contains, http().Get("/metrics")->body, "\nkiln_queue_depth 16\n");
}

TEST_F(Operations, ProbesMayUseAnyHostNameButNoRangeOrBody) {
  EXPECT_EQ(http().Get("/healthz", {{"Host", "kiln.farm.svc"}})->status, 200);
  EXPECT_EQ(http().Get("/healthz", {{"Range", "bytes=0-99999"}})->status, 416);
  // The answer comes without the body that was announced.
  EXPECT_EQ(http().Get("/healthz", {{"Transfer-Encoding", "chunked"}})->status, 200);
  EXPECT_EQ(http().Post("/anything")->status, 405);
  // The client adds a Content-Length, so this states the body's length in two ways.
  EXPECT_EQ(http().Post("/anything", {{"Transfer-Encoding", "chunked"}}, "", "text/plain")->status, 400);
}

TEST_F(Operations, ANewPriorityOutlivesARestart) {
  const int64_t job = submit(Value::object());
  EXPECT_EQ(cluster_.ask({"priority", std::to_string(job), "-5"})["priority"], -5);
  cluster_.start_server();
  EXPECT_EQ(status(job).priority(), -5);
}

TEST_F(Operations, EachLineOfAJsonLogParsesAndAFailureNamesItsJobTaskAndWorker) {
  cluster_.add_worker();
  await_end(submit(Value::object({{"fault", "error"}})));
  int failures = 0;
  for (const Value& event : log_of(cluster_.server())) {
    EXPECT_TRUE(event.has("time") && event.has("level"));
    if (event["message"] != "task failed") continue;
    ++failures;
    EXPECT_TRUE(event["job"] == 1 && event["task"] == 0 && event.has("worker"));
  }
  EXPECT_EQ(failures, 4);
}

}  // namespace
}  // namespace kiln
