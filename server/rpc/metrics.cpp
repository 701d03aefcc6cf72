#include "server/rpc/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <cmath>

#include "wire/messages.h"

namespace kiln {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;

MetricFamily gauge(const char* name, const char* help, int64_t value) {
  return {name, help, MetricType::Gauge, {{.gauge = {static_cast<double>(value)}}}};
}

MetricFamily counter(const char* name, const char* help, int64_t value) {
  return {name, help, MetricType::Counter, {{.counter = {static_cast<double>(value)}}}};
}

MetricFamily jobs_by_state(const FarmFigures& figures) {
  MetricFamily family{"kiln_jobs", "Jobs in each state.", MetricType::Gauge};
  for (int number = v1::JobState_MIN; number <= v1::JobState_MAX; ++number) {
    const auto state = static_cast<v1::JobState>(number);
    const int64_t jobs = figures.jobs.contains(state) ? figures.jobs.at(state) : 0;
    family.metric.push_back(
        {.label = {{"state", std::string(state_name(state))}}, .gauge = {static_cast<double>(jobs)}});
  }
  return family;
}

MetricFamily task_latency(const FarmFigures& figures) {
  ClientMetric::Histogram histogram{.sample_sum = figures.task_seconds};
  for (size_t index = 0; const int64_t tasks : figures.tasks_by_seconds) {
    const double bound =
        index < FarmFigures::kSecondsBounds.size() ? FarmFigures::kSecondsBounds.at(index++) : HUGE_VAL;
    histogram.sample_count += tasks;
    histogram.bucket.push_back({histogram.sample_count, bound});
  }
  return {"kiln_task_latency_seconds", "How long tasks ran.", MetricType::Histogram, {{.histogram = histogram}}};
}

}  // namespace

std::string prometheus_text(const FarmFigures& figures) {
  return prometheus::TextSerializer().Serialize({
      jobs_by_state(figures),
      gauge("kiln_queue_depth", "Tasks that a new worker could start now.", figures.queued_tasks),
      gauge("kiln_leased_tasks", "Tasks that workers hold.", figures.leased_tasks),
      gauge("kiln_workers", "Connected workers.", figures.workers),
      gauge("kiln_worker_threads", "Threads of the connected workers.", figures.threads),
      counter("kiln_tasks_completed_total", "Results stored.", figures.committed),
      counter("kiln_task_retries_total", "Leases that failed or were lost.", figures.counters.retries),
      counter("kiln_second_attempts_total", "Stragglers given to another worker too.",
              figures.counters.second_attempts),
      counter("kiln_cache_hits_total", "Tasks answered by another job's result.", figures.counters.cache_hits),
      task_latency(figures),
      gauge("kiln_store_bytes", "Size of the stored blobs and results.", figures.store_bytes),
      gauge("kiln_store_writable", "0 while a full or failing disk pauses work.", figures.store_writable ? 1 : 0),
  });
}

}  // namespace kiln
