#include "server/jobs/listings.h"

#include <algorithm>
#include <ranges>
#include <sstream>

#include "core/error.h"
#include "core/text.h"
#include "wire/limits.h"
#include "wire/messages.h"

namespace kiln {
namespace {

constexpr size_t kMostWords = 16;

// What someone typed to narrow a list.
class Search {
 public:
  explicit Search(const std::string& text) {
    if (text.size() > limits::kNameBytes) throw InputError("a filter may have at most {} bytes", limits::kNameBytes);
    std::istringstream typed(fold_case(text));
    for (std::string word; typed >> word;) words_.push_back(word);
    if (words_.size() > kMostWords) throw InputError("a filter may have at most {} words", kMostWords);
  }

  bool matches(const v1::JobStatus& job, v1::JobState state) const {
    if (words_.empty()) return true;
    std::string text =
        fmt::format("{} {} {} {} {}", job.name(), job.file(), job.owner(), job.kind(), state_name(state));
    for (const std::string& output : job.outputs()) text += ' ' + output;
    for (const std::string& tag : job.needs()) text += ' ' + tag;
    return matches(job.id(), text);
  }

  bool matches(const v1::WorkerStatus& worker) const {
    std::string text = fmt::format("{} {} {}", worker.profile().name(), worker.profile().cpu_class(), worker.state());
    for (const std::string& tag : worker.profile().tags()) text += ' ' + tag;
    return matches(worker.id(), text);
  }

 private:
  bool matches(int64_t id, const std::string& text) const {
    const std::string folded = fold_case(text);
    const std::string number = std::to_string(id);
    return std::ranges::all_of(words_, [&](const std::string& word) {
      return word == number || word == '#' + number || folded.find(word) != std::string::npos;
    });
  }

  std::vector<std::string> words_;
};

class JobSearch {
 public:
  explicit JobSearch(const v1::JobFilter& filter)
      : filter_(filter), search_(filter.text()), owner_(fold_case(filter.owner())) {}

  bool matches_apart_from_state(const v1::JobStatus& job, v1::JobState state) const {
    return !(filter_.unfetched() && job.fetched()) && (owner_.empty() || owner_ == fold_case(job.owner())) &&
           search_.matches(job, state);
  }
  bool matches(v1::JobState state) const { return filter_.state().empty() || filter_.state() == state_name(state); }

 private:
  const v1::JobFilter& filter_;
  Search search_;
  std::string owner_;
};

bool is_on_page(int match, const ListQuery& query) {
  return match >= query.offset && match - query.offset < query.count;
}

void describe(const std::vector<int>& tasks, v1::History& history) {
  history.set_period_seconds(Throughput::kPeriod.count());
  history.mutable_tasks()->Assign(tasks.begin(), tasks.end());
}

v1::WorkerDetail worker_detail(const JobRegistry& registry, const Scheduler& scheduler,
                               const v1::WorkerStatus& status) {
  v1::WorkerDetail detail;
  *detail.mutable_status() = status;
  const auto connected = scheduler.workers().find(status.id());
  if (connected == scheduler.workers().end()) {
    describe(Throughput().history(scheduler.now()), *detail.mutable_history());
    return detail;
  }
  const ScheduledWorker& worker = connected->second;
  describe(worker.throughput.history(scheduler.now()), *detail.mutable_history());
  detail.set_last_failure(worker.last_failure);
  if (worker.leases.empty()) return detail;
  const auto [job, task] = worker.leases.front().lease.id;
  const TaskGraph& graph = scheduler.jobs().at(job).graph;
  detail.set_job(job);
  detail.set_job_name(registry.stored_statuses().at(job).name());
  detail.set_stage(printable_line(graph.plan().stages[graph.place(task).stage].label));
  return detail;
}

}  // namespace

v1::JobList search_jobs(const JobRegistry& registry, const ListQuery& query) {
  const JobSearch search(query.filter);
  v1::JobList list;
  std::map<v1::JobState, int> counts;
  std::set<std::string_view> owners;
  int matches = 0;
  for (const auto& [id, stored] : registry.stored_statuses() | std::views::reverse) {
    owners.insert(stored.owner());
    const v1::JobState state = registry.state_of(stored);
    if (!search.matches_apart_from_state(stored, state)) continue;
    ++counts[state];
    if (search.matches(state) && is_on_page(matches++, query)) *list.add_jobs() = registry.status(id);
  }
  list.set_matches(matches);
  for (const auto& [state, count] : counts) (*list.mutable_counts())[std::string(state_name(state))] = count;
  for (const std::string_view owner : owners) list.add_owners(std::string(owner));
  return list;
}

v1::JobPage job_page(const JobRegistry& registry, const v1::PageRequest& request) {
  const JobSearch search(request.filter());
  const auto& jobs = registry.stored_statuses();
  v1::JobPage page;
  size_t bytes = 0;
  for (const auto& [id, stored] : std::ranges::subrange(jobs.upper_bound(request.after()), jobs.end())) {
    const v1::JobState state = registry.state_of(stored);
    if (!search.matches(state) || !search.matches_apart_from_state(stored, state)) continue;
    bytes += (*page.add_jobs() = registry.status(id)).ByteSizeLong();
    if (page.jobs_size() == limits::kPageEntries || bytes > limits::kChunkBytes) break;
  }
  return page;
}

v1::WorkerList search_workers(const JobRegistry& registry, const Scheduler& scheduler, const WorkerSessions& sessions,
                              const ListQuery& query) {
  const Search search(query.filter.text());
  v1::WorkerList list;
  int matches = 0;
  const auto offer = [&](const v1::WorkerStatus& status) {
    if (search.matches(status) && is_on_page(matches++, query))
      *list.add_workers() = worker_detail(registry, scheduler, status);
  };
  for (const auto& [id, status] : sessions.lost()) offer(status);
  for (const auto& [id, worker] : scheduler.workers()) {
    list.set_threads(list.threads() + worker.profile.threads());
    if (!worker.leases.empty()) list.set_busy(list.busy() + 1);
    offer(worker_status(scheduler, id));
  }
  list.set_matches(matches);
  list.set_connected(static_cast<int>(scheduler.workers().size()));
  list.set_lost(static_cast<int>(sessions.lost().size()));
  describe(scheduler.throughput().history(scheduler.now()), *list.mutable_history());
  return list;
}

v1::WorkerPage worker_page(const Scheduler& scheduler, const WorkerSessions& sessions, const v1::PageRequest& request) {
  std::set<WorkerId> ids;
  for (const auto& [id, worker] : scheduler.workers()) ids.insert(id);
  if (request.with_lost()) std::ranges::copy(sessions.lost() | std::views::keys, std::inserter(ids, ids.end()));
  v1::WorkerPage page;
  for (auto id = ids.upper_bound(request.after()); id != ids.end() && page.workers_size() < limits::kPageEntries;
       ++id) {
    *page.add_workers() = scheduler.workers().contains(*id) ? worker_status(scheduler, *id) : sessions.lost().at(*id);
  }
  return page;
}

}  // namespace kiln
