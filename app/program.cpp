#include "app/program.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/command_line.h"
#include "app/crash_restart.h"
#include "app/dashboard_command.h"
#include "app/edit_command.h"
#include "app/embedded_farm.h"
#include "app/memory.h"
#include "app/signals.h"
#include "client/commands.h"
#include "core/farm_errors.h"
#include "core/text.h"
#include "gateway/importer.h"
#include "job/describe.h"
#include "scene/frames.h"
#include "server/rpc/farm_server.h"
#include "server/store/backup.h"
#include "wire/machine.h"
#include "wire/messages.h"
#include "worker/availability.h"
#include "worker/worker_identity.h"

namespace kiln {
namespace {

constexpr double kCacheGigabytes = 20;
constexpr double kStoreGigabytes = 200;
constexpr int64_t kMostBlobMemory = int64_t{256} << 20;
constexpr int64_t kMostEditorMemory = int64_t{3} << 30;
constexpr int64_t kMostBakeMemory = int64_t{1} << 30;

class Program {
 public:
  Program(Arguments arguments, char** words, const Machinery& machinery)
      : arguments_(std::move(arguments)), words_(words), machinery_(machinery) {
    if (arguments_.threads == 0) arguments_.threads = allowance_.threads;
    if (arguments_.farm.empty()) arguments_.farm = environment_variable("KILN_FARM").value_or("");
  }

  void run() {
    const std::string& command = arguments_.command;
    if (command == "describe") {
      Console::print(description());
    } else if (command == "check") {
      check_command(console_, {arguments_.file, arguments_.overrides});
    } else if (command == "token") {
      rotate_tokens();
    } else {
      run_networked();
    }
  }

 private:
  void run_networked() const {
    const StopSignals signals;
    prepare_grpc();
    if (arguments_.command == "server") {
      serve(signals);
    } else if (arguments_.command == "backup") {
      make_backup(signals.either());
    } else if (arguments_.follow) {
      deliver(signals);
    } else if (arguments_.command == "edit") {
      edit(signals.either());
    } else if (arguments_.command == "worker") {
      work(signals);
    } else if (runs_job() && arguments_.farm.empty() && !arguments_.detach) {
      tbb::task_arena(arguments_.threads).execute([&] { run_embedded(signals.either()); });
    } else {
      tbb::task_arena(arguments_.threads).execute([&] { use_farm(signals.either()); });
    }
  }

  bool runs_job() const { return arguments_.command == "render" || arguments_.command == "bake"; }
  Log service_log() const {
    return Log(arguments_.quiet ? Log::Level::kWarning : Log::Level::kInfo,
               arguments_.json ? Log::Format::kJson : Log::Format::kText);
  }
  int64_t blob_memory() const { return std::min(kMostBlobMemory, allowance_.memory / 16); }
  static int64_t cache_cap() { return size_cap("KILN_CACHE_GB", kCacheGigabytes); }

  // On the coordinator's own machine, no join file need be named.
  std::filesystem::path join_file(const Home& home, const char* name) const {
    if (!arguments_.farm.empty()) return arguments_.farm;
    if (std::filesystem::exists(home.join() / name)) return home.join() / name;
    throw InputError("{} needs a farm: set --farm or KILN_FARM to the {} that `kiln server` wrote",
                     arguments_.detach ? "--detach" : fmt::format("`kiln {}`", arguments_.command), name);
  }

  std::string description() const {
    if (arguments_.markdown) return describe_markdown();
    return arguments_.schema || arguments_.json ? describe_schema(arguments_.name) : describe(arguments_.name);
  }

  void rotate_tokens() const {
    const Home home = Home::from_environment();
    Identity::rotate_tokens(home);
    if (console_.json) Console::print_json(Value::object({{"join_files", home.join().string()}}));
    console_.remark(fmt::format("The old tokens no longer work. Hand out the join files in {}.", home.join().string()));
  }

  void serve(const StopSignals& signals) const {
    ServerSettings settings{.store = arguments_.store, .announcer = {arguments_.webhook, arguments_.on_job_end}};
    if (!arguments_.listen.empty()) settings.listen = Address::parse(arguments_.listen, "--listen");
    if (!arguments_.advertise.empty()) settings.advertise = Address::parse(arguments_.advertise, "--advertise");
    if (!arguments_.http.empty()) settings.http = Address::parse(arguments_.http, "--http");
    raise_file_limit();
    const FarmServer server(Home::from_environment(), settings,
                            {machinery_.planner, machinery_.engine, size_cap("KILN_STORE_GB", kStoreGigabytes),
                             service_log(), std::min(allowance_.memory, memory_cap())},
                            signals.either());
    sleep_until_stopped(signals.either());
    if (signals.interrupt().stop_requested()) throw Interrupted();
  }

  void make_backup(const std::stop_token& stop) const {
    const Home home = Home::from_environment();
    const auto take_snapshot = [&] { Connection(home.join() / "client.json").snapshot(stop); };
    const auto [blobs, bytes, bucket] = back_up(home, arguments_.file, take_snapshot, stop);
    const std::string folder = arguments_.file.string();
    if (console_.json)
      Console::print_json(Value::object({{"folder", folder}, {"blobs", blobs}, {"copied_bytes", bytes}}));
    console_.remark(
        fmt::format("Backed up to {}. {}", folder,
                    bucket.empty() ? fmt::format("It has {} blobs, of which {} were new.", blobs, describe_bytes(bytes))
                                   : fmt::format("The blobs stay in {}.", bucket)));
  }

  // As for the other services, SIGTERM is the usual way to end.
  void deliver(const StopSignals& signals) const try {
    tbb::task_arena(arguments_.threads).execute([&] { use_farm(signals.either()); });
  } catch (const Interrupted&) {
    if (signals.interrupt().stop_requested()) throw;
  }

  void edit(const std::stop_token& stop) const {
    const Home home = Home::from_environment();
    const bool has_farm = !arguments_.farm.empty() || std::filesystem::exists(home.join() / "client.json");
    const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, arguments_.threads);
    edit_command(console_,
                 {.job = arguments_.file,
                  .farm = has_farm ? join_file(home, "client.json") : "",
                  .home = home,
                  .engine = machinery_.engine,
                  .cache_bytes = cache_cap(),
                  .memory_bytes = std::min({kMostEditorMemory, allowance_.memory / 8, memory_cap() / 2})},
                 arguments_.no_browser, stop);
  }

  void work(const StopSignals& signals) const {
    const auto away = workstation_rules(arguments_.hours, std::optional<Seconds>(arguments_.when_idle));
    const Home home = Home::from_environment();
    Connection connection(join_file(home, "worker.json"));
    LocalCache cache(home.cache, cache_cap(), LocalCache::Hold::kNothing, blob_memory());
    FarmBlobs blobs(connection, cache, {.downloads = LocalCache::Save::kNow});
    WorkerOptions options = machinery_.worker_options(arguments_.threads);
    const MemoryLimits memory{allowance_.memory, memory_cap()};
    options.hello.mutable_profile()->set_memory(std::min(memory.allowance, memory.cap));
    if (arguments_.exit_when_idle) options.exit_when_idle = Seconds(*arguments_.exit_when_idle);
    options.hello.mutable_profile()->set_name(printable_line(arguments_.name));
    for (const std::string& tag : arguments_.tags) options.hello.mutable_profile()->add_tags(checked_tag(tag));
    options.away = away;
    options.log = service_log();
    const WorkerIdentity identity(home.data / "workers", options.hello);
    CrashRestart crash_restart(options, words_);
    const std::jthread guard = guard_memory(memory, arguments_.threads, CrashRestart::on_memory_exhausted);

    Worker worker(connection, blobs, std::move(options));
    const std::stop_callback on_terminate(signals.terminate(), [&] {
      CrashRestart::disarm();
      worker.drain();
    });
    worker.run(signals.interrupt());
    CrashRestart::disarm();
    identity.note_clean_exit();
    if (signals.interrupt().stop_requested()) throw Interrupted();
  }

  void use_farm(const std::stop_token& stop) const {
    const std::string& command = arguments_.command;
    const Home home = Home::from_environment();
    Connection connection(join_file(home, "client.json"));
    const Session session{connection, console_, stop};
    if (const auto action = action_named(command)) {
      v1::ControlRequest request;
      request.set_job(arguments_.id);
      request.set_action(*action);
      request.set_priority(arguments_.priority);
      for (const int frame : frames()) request.add_frames(frame);
      control_command(session, request);
    } else if (command == "drain" || command == "enable" || command == "forget") {
      v1::DrainRequest request;
      request.set_worker(arguments_.id);
      request.set_drained(command == "drain");
      request.set_forget(command == "forget");
      drain_command(session, request);
    } else if (command == "user") {
      manage_users(session);
    } else if (command == "dashboard") {
      dashboard_command(session, arguments_, machinery_.engine.whole);
    } else if (command == "jobs") {
      v1::JobFilter filter;
      filter.set_text(printable_line(fmt::format("{}", fmt::join(arguments_.filter, " "))));
      filter.set_state(arguments_.state);
      filter.set_owner(printable_line(arguments_.owner));
      jobs_command(session, filter, arguments_.mine);
    } else if (command == "workers") {
      workers_command(session, arguments_.all);
    } else {
      follow_on_farm(session, home);
    }
  }

  void manage_users(const Session& session) const {
    if (arguments_.subcommand == "add") {
      add_user_command(session, arguments_.name, arguments_.role, arguments_.file);
    } else if (arguments_.subcommand == "remove") {
      remove_user_command(session, arguments_.name);
    } else {
      list_users_command(session);
    }
  }

  // None stands for all.
  std::vector<int> frames() const try {
    return !arguments_.frames || arguments_.frames == "all" ? std::vector<int>() : parse_frames(*arguments_.frames);
  } catch (const InputError& error) {
    throw InputError("--frames: {}", error.what());
  }

  void follow_on_farm(const Session& session, const Home& home) const {
    using Hold = LocalCache::Hold;
    LocalCache cache(home.cache, cache_cap(), runs_job() ? Hold::kEverythingUsed : Hold::kNothing, blob_memory());
    FarmBlobs blobs(session.connection, cache, {});
    // Once the job is submitted, whatever is evicted can be downloaded.
    const JobSession job_session{session, blobs, home, [&] { cache.release_hold(); }};
    if (runs_job()) {
      run_command(job_session, run_request());
    } else if (arguments_.follow) {
      deliver_command(job_session, arguments_.outputs.empty() ? "" : arguments_.outputs.front(), service_log());
    } else if (arguments_.command == "fetch") {
      fetch_command(job_session, arguments_.id,
                    {arguments_.outputs, arguments_.force, arguments_.no_compositor, frames()});
    } else {
      watch_command(job_session, arguments_.id);
    }
  }

  void run_embedded(const std::stop_token& stop) const {
    if (!arguments_.tags.empty() || !arguments_.after.empty())
      throw InputError("--needs and --after are for a farm's jobs; add --farm or --detach");
    const Home home = Home::from_environment();
    // A render needs its memory for the scene.
    const int64_t memory_bytes =
        arguments_.command == "bake" ? std::min(kMostBakeMemory, allowance_.memory / 8) : blob_memory();
    LocalCache cache(home.cache, cache_cap(), LocalCache::Hold::kEverythingUsed, memory_bytes);
    WorkerOptions worker = machinery_.worker_options(arguments_.threads);
    worker.log = Log(Log::Level::kWarning);
    EmbeddedFarm farm(cache, home, {machinery_.planner, machinery_.engine, cache_cap()}, std::move(worker));
    const auto narrow_hold = [&] { cache.narrow_hold([&] { return farm.coordinator().needed_blobs(); }); };
    run_command({{farm.connection(), console_, stop}, farm.blobs(), home, narrow_hold}, run_request());
  }

  RunRequest run_request() const {
    return {.job = {arguments_.file, arguments_.overrides},
            .bake = arguments_.command == "bake",
            .preset = arguments_.preset,
            .outputs = arguments_.outputs,
            .tile = arguments_.tile,
            .priority = arguments_.priority,
            .exact = arguments_.exact,
            .detach = arguments_.detach,
            .engine = machinery_.engine.whole,
            .title = arguments_.name,
            .needs = arguments_.tags,
            .after = arguments_.after};
  }

  Arguments arguments_;
  char** words_;
  const Machinery& machinery_;
  Console console_{arguments_.quiet, arguments_.json || arguments_.stream || arguments_.progress, arguments_.stream,
                   arguments_.progress};
  Allowance allowance_ = Allowance::of_this_process();
};

}  // namespace

int run_program(int count, char** words, const Machinery& machinery) {
  keep_freed_memory();
  try {
    if (count == 4 && std::string_view(words[1]) == kImporterCommand) {
      run_importer(words[2], words[3]);
    } else if (auto arguments = parse_command_line(count, words, machinery.engine.whole)) {
      Program(*arguments, words, machinery).run();
    }
    return 0;
  } catch (const Interrupted&) {
    return kInterruptedStatus;
  } catch (const InputError& error) {
    Console::error(error.what());
    return 2;
  } catch (const std::bad_alloc&) {
    Console::error("out of memory");
  } catch (const std::exception& error) {
    Console::error(error.what());
  }
  return 1;
}

}  // namespace kiln
