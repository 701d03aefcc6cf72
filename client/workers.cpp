#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/commands.h"
#include "core/text.h"

namespace kiln {
namespace {

Value to_json(const v1::WorkerStatus& worker) {
  const v1::WorkerProfile& profile = worker.profile();
  return Value::object({{"id", worker.id()},
                        {"name", profile.name()},
                        {"state", worker.state()},
                        {"note", worker.note().empty() ? Value() : Value(worker.note())},
                        {"lost", worker.lost() == 0 ? Value() : Value(worker.lost())},
                        {"tags", Value::list({profile.tags().begin(), profile.tags().end()})},
                        {"cpu_class", profile.cpu_class()},
                        {"threads", profile.threads()},
                        {"memory", profile.memory()},
                        {"leases", worker.leases()},
                        {"completed", worker.completed()},
                        {"failed", worker.failed()}});
}

}  // namespace

void drain_command(const Session& session, const v1::DrainRequest& request) {
  v1::WorkerStatus status;
  session.patiently([&] { status = session.connection.drain(request, session.stop); });
  if (session.console.json) {
    Console::print_json(to_json(status));
  } else if (!session.console.quiet) {
    Console::print(fmt::format("Worker {} is {}.", status.id(), request.forget() ? "forgotten" : status.state()));
  }
}

void workers_command(const Session& session, bool with_lost) {
  std::vector<Value> list;
  std::vector<std::vector<std::string>> rows{
      {"ID", "NAME", "STATE", "TAGS", "CLASS", "THREADS", "MEMORY", "LEASES", "DONE", "FAILED", "NOTE"}};
  for (int64_t after = 0;;) {
    v1::WorkerPage page;
    session.patiently(
        [&] { page = session.connection.list_workers(after, session.stop, with_lost || !session.console.json); });
    if (page.workers().empty()) break;
    for (const v1::WorkerStatus& worker : page.workers()) {
      after = worker.id();
      const v1::WorkerProfile& profile = worker.profile();
      list.push_back(to_json(worker));
      rows.push_back(
          {std::to_string(worker.id()), profile.name(), worker.state(),
           fmt::format("{}", fmt::join(profile.tags(), ",")), profile.cpu_class(), std::to_string(profile.threads()),
           describe_bytes(profile.memory()), std::to_string(worker.leases()), std::to_string(worker.completed()),
           std::to_string(worker.failed()),
           worker.lost() == 0 ? worker.note() : fmt::format("at {}, {}", describe_date(worker.lost()), worker.note())});
    }
  }
  if (session.console.json) {
    Console::print_json(Value::list(list));
    return;
  }
  if (list.empty()) {
    session.console.remark("No workers. Start one with `kiln worker --farm FILE`.");
    return;
  }
  Console::print_table(rows);
}

}  // namespace kiln
