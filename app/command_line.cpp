#include "app/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "app/help_notes.h"
#include "client/console.h"
#include "core/error.h"
#include "core/suggest.h"
#include "wire/limits.h"
#include "wire/versions.h"

namespace kiln {
namespace {

CommandHelp help_of(const CLI::App& command, const std::string& path) {
  std::string usage = CLI::Formatter().make_usage(&command, path);
  usage.erase(0, usage.find(path));
  usage.erase(usage.find_last_not_of('\n') + 1);
  CommandHelp help{.name = command.get_name(),
                   .path = path,
                   .usage = usage,
                   .help = command.get_description(),
                   .footer = command.get_footer()};
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_positional()) {
      help.positionals.push_back({option->get_name(), option->get_description()});
      continue;
    }
    CommandHelp::Option& entry = help.options.emplace_back();
    for (const std::string& name : option->get_snames()) entry.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) entry.names.push_back("--" + name);
    if (option->get_items_expected_max() > 0) entry.value = option->get_type_name();
    entry.help = option->get_description();
    entry.repeats = option->get_expected_max() > 1;
  }
  for (const CLI::App* below : command.get_subcommands({}))
    help.subcommands.push_back(help_of(*below, path + " " + below->get_name()));
  return help;
}

class CommandLine {
 public:
  explicit CommandLine(const std::string& engine) {
    app_.set_version_flag("--version",
                          fmt::format("kiln {} (engine {}), protocol {}", KILN_VERSION, engine, kProtocol));
    app_.require_subcommand(0, 1);
    add_job_commands();
    add_farm_commands();
    add_user_commands();
    add_edit_command();
    add_dashboard_command();
    add_service_commands();
    // Last, or every command would inherit it.
    app_.footer(help_notes::kProgram);
  }

  std::optional<Arguments> parse(int count, const char* const* words) {
    if (count > 1 && std::string_view(words[1]) == "help") {
      const std::array asked{words[0], count > 2 ? words[2] : "--help", "--help"};
      return parse_words(std::ssize(asked), asked.data());
    }
    return parse_words(count, words);
  }

  CommandHelp describe() const { return help_of(app_, app_.get_name()); }

 private:
  std::optional<Arguments> parse_words(int count, const char* const* words) {
    if (count > 1 && words[1][0] != '-') check_command_name(words[1]);
    try {
      app_.parse(count, words);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      const auto commands = app_.get_subcommands();
      if (!commands.empty()) check_option_names(*commands[0]);
      throw InputError("{}; see `kiln {}--help`", error.what(), commands.empty() ? "" : commands[0]->get_name() + " ");
    }
    if (app_.get_subcommands().empty()) throw InputError("a command is needed\n\n{}", app_.help());
    arguments_.command = app_.get_subcommands().front()->get_name();
    for (const CLI::App* below : app_.get_subcommands().front()->get_subcommands())
      arguments_.subcommand = below->get_name();
    arguments_.overrides.insert(arguments_.overrides.end(), settings_.begin(), settings_.end());
    arguments_.outputs.assign(outputs_.begin(), outputs_.end());
    arguments_.file = file_;
    return arguments_;
  }

  static void check_option_names(const CLI::App& command) {
    std::vector<std::string> options;
    for (const CLI::Option* option : command.get_options()) {
      for (const std::string& name : option->get_lnames()) options.push_back("--" + name);
    }
    const std::vector<std::string_view> names(options.begin(), options.end());
    for (const std::string& word : command.remaining()) {
      if (!word.starts_with("--") || word == "--") continue;
      const std::string name = word.substr(0, word.find('='));
      throw InputError("`kiln {}` has no option {}{}", command.get_name(), in_quotes(name), suggest(name, names));
    }
  }

  void check_command_name(std::string_view word) {
    std::vector<std::string_view> names;
    for (const CLI::App* command : app_.get_subcommands({})) names.emplace_back(command->get_name());
    if (std::ranges::find(names, word) != names.end()) return;
    throw InputError("there is no command {}{}", in_quotes(word), suggest(word, names));
  }

  CLI::App& add_command(CLI::App& parent, const char* name, const char* help) {
    CLI::App& command = *parent.add_subcommand(name, help);
    command.add_flag("-q,--quiet", arguments_.quiet, "Say nothing but warnings and errors");
    command.add_flag("--json", arguments_.json, "Print the result, or the log, as JSON");
    return command;
  }

  CLI::App& add_farm_command(const char* name, const char* help) { return add_farm_command(app_, name, help); }

  CLI::App& add_farm_command(CLI::App& parent, const char* name, const char* help) {
    CLI::App& command = add_command(parent, name, help);
    command.add_option("--farm", arguments_.farm, "A join file from `kiln server` (default: KILN_FARM)")
        ->type_name("FILE");
    return command;
  }

  void add_override(CLI::App& command, const std::string& key, const char* type, const char* help) {
    const auto set = [this, key](const std::string& value) { arguments_.overrides.push_back(key + "=" + value); };
    std::string option = "--" + key;
    std::ranges::replace(option, '_', '-');
    command.add_option_function<std::string>(option, set, help)->type_name(type);
  }

  void add_settings(CLI::App& command) {
    const char* example = command.get_name() == "bake" ? "extent=4000" : "camera.fov=30";
    command.add_option("--set", settings_, fmt::format("Change a key of the job, such as {}", example))
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
  }

  void add_outputs(CLI::App& command, const char* type, const char* help) {
    command.add_option("-o,--output", outputs_, help)->type_name(type)->allow_extra_args(false);
  }

  static std::string refuse_names(const std::string& word) {
    return word.find_first_not_of("0123456789") == std::string::npos ? "" : in_quotes(word) + " is not a number";
  }

  void add_id(CLI::App& command, const char* help) {
    command.add_option("id", arguments_.id, help)->type_name("")->check(refuse_names)->required();
  }

  void add_tags(CLI::App& command, const char* name, const char* help) {
    command.add_option(name, arguments_.tags, help)->type_name("TAG")->allow_extra_args(false)->delimiter(',');
  }

  void add_frames(CLI::App& command, const char* help) {
    const auto set = [this](const std::string& list) { arguments_.frames = list; };
    command.add_option_function<std::string>("--frames", set, help)->type_name("LIST");
  }

  static void add_seconds(CLI::App& command, const char* name, std::optional<double>& seconds, const char* help) {
    command.add_option_function<double>(
               name, [&seconds](double given) { seconds = given; }, help)
        ->type_name("SECONDS")
        ->check(CLI::Range(0.0, 1e9).description(""));
  }

  void add_threads(CLI::App& command) {
    command.add_option("--threads", arguments_.threads, "Threads to use here (default: all that are allowed)")
        ->type_name("N")
        ->check(CLI::Range(1, limits::kWorkerThreads).description(""));
  }

  void add_run_options(CLI::App& command) {
    add_override(command, "seed", "N", "The random seed");
    add_settings(command);
    command.add_option("--tile", arguments_.tile, "Cells along a tile's side; it never changes the result")
        ->type_name("N")
        ->check(CLI::Range(1, limits::kTileSide).description(""));
    add_threads(command);
    command.add_flag("--detach", arguments_.detach, "Submit to the farm, print the job's id and return");
    command.add_flag("--progress", arguments_.progress, "As --json, with a line of JSON for each step on the way");
    command.add_option("--priority", arguments_.priority, "Higher runs first (default: 0)")
        ->type_name("N")
        ->check(CLI::Range(-limits::kPriority, limits::kPriority).description(""));
    command.add_option("--name", arguments_.name, "What a farm lists the job as (default: its file)")
        ->type_name("TEXT");
    add_tags(command, "--needs", "Use only the workers that have this tag");
    command.add_option("--after", arguments_.after, "Start once that job is done")
        ->type_name("ID")
        ->allow_extra_args(false)
        ->delimiter(',')
        ->check(refuse_names);
  }

  void add_job_commands() {
    CLI::App& render = add_farm_command("render", "Render a job file, a Blender file or a model");
    render.footer(help_notes::kRender);
    render.add_option("file", file_, "A JSON job file, a .blend, or a model such as a .glb or .obj")
        ->type_name("")
        ->required();
    add_outputs(render, "FILE", "A .png, .jpg, .exr, .mp4, .mov or .webm to write; #### is a frame's number");
    add_override(render, "samples", "N", "Samples for each pixel; four times as many halve the noise");
    add_override(render, "size", "WxH", "The picture's size, such as 1280x720");
    render.add_flag_callback(
        "--denoise", [this] { arguments_.overrides.emplace_back("denoise=true"); }, "Remove noise");
    render.add_flag("--exact", arguments_.exact, "Keep the job on one class of CPU, for the same bits every time");
    add_override(render, "frames", "LIST", "Frames to render, such as 1-100x2, 3,7-9 or all");
    add_override(render, "fps", "N", "Frames a second");
    add_override(render, "turntable", "FRAMES", "Turn the model once over this many frames");
    add_override(render, "shutter", "FRAMES", "Blur what moves over this much of a frame, such as 0.5");
    add_override(render, "time_limit", "SECONDS", "Take as many samples as fit in this time");
    render.add_flag_callback(
        "--preview", [this] { arguments_.overrides.emplace_back("preview=true"); },
        "Keep the output up to date while it renders");
    add_run_options(render);
    render.add_flag("--stream", arguments_.stream, "Print progress and tiles for another program, and write no file")
        ->excludes("--output", "--detach");

    CLI::App& bake = add_farm_command("bake", "Bake a terrain");
    bake.footer(help_notes::kBake);
    bake.add_option("file", file_, "A terrain job file")->type_name("")->required();
    add_outputs(bake, "FOLDER", "The folder to write (default: named after the job)");
    add_override(bake, "size", "N", "Samples along a side, such as 4033 for Unreal or 4097 for Unity");
    bake.add_option("--preset", arguments_.preset, "Write the files for unreal, unity or godot")->type_name("ENGINE");
    const auto ignore = [](double) { Console::warn("--time-limit has no effect: a bake has no samples to leave out"); };
    bake.add_option_function<double>("--time-limit", ignore, "Has no effect, as a bake has no samples to leave out")
        ->type_name("SECONDS");
    add_run_options(bake);

    CLI::App& check = add_command(app_, "check", "Check a job without running it");
    check.add_option("file", file_, "A job file, a .blend or a model")->type_name("")->required();
    add_settings(check);

    CLI::App& describe = add_command(app_, "describe", "Explain job kinds, shaders, effects and terrain nodes");
    describe.footer(help_notes::kDescribe);
    describe.add_option("name", arguments_.name, "What to explain (default: list them all)");
    CLI::Option* schema = describe.add_flag("--schema", arguments_.schema, "Print the JSON Schema");
    describe.add_flag("--markdown", arguments_.markdown, "Print the whole reference page")->excludes(schema);
  }

  void add_farm_commands() {
    CLI::App& jobs = add_farm_command("jobs", "List a farm's jobs");
    jobs.add_option("words", arguments_.filter, "Only jobs with these in their id, name, owner, kind, state or outputs")
        ->type_name("");
    jobs.add_option("--state", arguments_.state,
                    "Only queued, running, waiting, paused, done, failed or cancelled jobs")
        ->type_name("STATE")
        ->transform(
            CLI::IsMember({"queued", "running", "waiting", "paused", "done", "failed", "cancelled"}, CLI::ignore_case)
                .description(""));
    CLI::Option* owner = jobs.add_option("--owner", arguments_.owner, "Only this person's jobs")->type_name("NAME");
    jobs.add_flag("--mine", arguments_.mine, "Only your own jobs")->excludes(owner);
    add_farm_command("workers", "List a farm's workers")
        .add_flag("--all", arguments_.all, "With --json, include the workers that were lost");
    const auto add_for_job = [&](const char* name, const char* help) -> CLI::App& {
      CLI::App& command = add_farm_command(name, help);
      add_id(command, "The job's id, from `kiln jobs`");
      return command;
    };
    add_for_job("watch", "Show a job's progress until it ends");
    CLI::App& fetch = add_for_job("fetch", "Wait for a job, and write its files");
    fetch.footer(help_notes::kFetch);
    add_outputs(fetch, "PATH", "Where to write (default: as submitted)");
    add_frames(fetch, "Only these frames, such as 3,7-9, without waiting for the others");
    fetch.add_flag("--force", arguments_.force, "Overwrite even the files that are newer than the job");
    fetch.add_flag("--no-compositor", arguments_.no_compositor, "Write a .blend's frames without its compositor");
    fetch.add_flag("--follow", arguments_.follow, "Keep running, and write every job's frames as they finish")
        ->excludes(fetch.get_option("id")->required(false), "--frames", "--force", "--no-compositor");
    fetch.callback([this, &fetch] {
      if (!arguments_.follow && fetch.count("id") == 0) throw CLI::RequiredError("id");
      if (arguments_.follow && outputs_.size() > 1) throw CLI::ValidationError("--follow takes one folder");
    });
    add_for_job("pause", "Start no more of a job's tasks");
    add_for_job("resume", "Carry on with a paused job");
    add_for_job("cancel", "Stop a job");
    add_frames(add_for_job("retry", "Run a failed or cancelled job again, keeping its finished tasks"),
               "Only these of its unfinished frames, such as 3,7-9");
    add_for_job("remove", "Stop a job and forget it");
    add_for_job("priority", "Change a job's priority")
        .add_option("priority", arguments_.priority, "Higher runs first")
        ->type_name("")
        ->check(CLI::Range(-limits::kPriority, limits::kPriority).description(""))
        ->required();
    const auto add_for_worker = [&](const char* name, const char* help) {
      add_id(add_farm_command(name, help), "The worker's id, from `kiln workers`");
    };
    add_for_worker("drain", "Let a worker finish what it has begun, and give it no more");
    add_for_worker("enable", "Give a drained worker tasks again");
    add_for_worker("forget", "Take a lost worker off the list");
  }

  void add_user_commands() {
    CLI::App& user = *app_.add_subcommand("user", "Manage the people who use a farm")->require_subcommand(1);
    const auto add_for_user = [&](const char* name, const char* help) -> CLI::App& {
      CLI::App& command = add_farm_command(user, name, help);
      command.add_option("name", arguments_.name, "The person's name")->type_name("")->required();
      return command;
    };
    CLI::App& add = add_for_user("add", "Give someone a join file of their own");
    add.add_option("--role", arguments_.role, "viewer, artist (the default) or admin")
        ->type_name("ROLE")
        ->transform(CLI::IsMember({"viewer", "artist", "admin"}, CLI::ignore_case).description(""));
    add.add_option("-o,--output", file_, "The join file to write")->type_name("FILE")->required();
    add_farm_command(user, "list", "List the people and their roles");
    add_for_user("remove", "Shut someone out, at once");
  }

  void add_edit_command() {
    CLI::App& command = add_farm_command("edit", "Open a terrain job in a live editor, in a browser");
    command.add_option("file", file_, "A terrain job file, or a name for a new one")->type_name("")->required();
    command.add_flag("--no-browser", arguments_.no_browser, "Only print the link");
  }

  void add_dashboard_command() {
    CLI::App& command = add_farm_command("dashboard", "Open a farm's dashboard in a browser, signed in");
    command.add_flag("--no-browser", arguments_.no_browser, "Only print the link");
    CLI::Option* listen =
        command.add_option("--listen", arguments_.listen, "Serve it from here; off loopback, over HTTPS")
            ->type_name("HOST:PORT");
    command.add_flag("--no-link", arguments_.no_link, "Run as a service: people sign in with their join files")
        ->needs(listen);
    command.add_option("--advertise", arguments_.advertise, "The address for the link")->type_name("HOST:PORT");
    command.add_option("--certificate", arguments_.certificate, "A PEM key and certificate (default: self-signed)")
        ->type_name("FILE");
  }

  void add_service_commands() {
    CLI::App& server = add_command(app_, "server", "Run a farm's coordinator");
    server.footer(help_notes::kServer);
    server.add_option("--listen", arguments_.listen, "Where to listen (default: 127.0.0.1:7420)")
        ->type_name("HOST:PORT");
    server.add_option("--advertise", arguments_.advertise, "The address for the join files")->type_name("HOST:PORT");
    server.add_option("--http", arguments_.http, "Serve the dashboard, /healthz and /metrics here")
        ->type_name("HOST:PORT");

    server.add_option("--store", arguments_.store, "Keep blobs in a bucket, as s3://BUCKET/PREFIX")
        ->type_name("URL")
        ->envname("KILN_STORE");
    server.add_option("--webhook", arguments_.webhook, "Post to this when a job is done or has failed")
        ->type_name("URL")
        ->envname("KILN_WEBHOOK");
    server.add_option("--on-job-end", arguments_.on_job_end, "Run this when a job is done or has failed")
        ->type_name("COMMAND")
        ->envname("KILN_ON_JOB_END");

    CLI::App& backup = add_command(app_, "backup", "Copy this machine's coordinator, even while it runs");
    backup.footer(help_notes::kBackup);
    backup.add_option("folder", file_, "An empty folder, or an earlier backup to bring up to date")
        ->type_name("")
        ->required();

    CLI::App& worker = add_farm_command("worker", "Run a farm's tasks");
    worker.footer(help_notes::kWorker);
    add_threads(worker);
    worker.add_option("--name", arguments_.name, "What the farm lists it as (default: its host and process)")
        ->type_name("TEXT");
    add_tags(worker, "--tag", "A tag that jobs can ask for with --needs");
    worker.add_option("--hours", arguments_.hours, "Work only then, such as 19:00-08:00 or sat-sun")
        ->type_name("WHEN")
        ->allow_extra_args(false);
    add_seconds(worker, "--when-idle", arguments_.when_idle, "Work only once other programs have been quiet this long");
    add_seconds(worker, "--exit-when-idle", arguments_.exit_when_idle, "Exit after this long with no task");

    CLI::App& token = *app_.add_subcommand("token", "Manage the tokens of this machine's coordinator");
    add_command(*token.require_subcommand(1), "rotate", "Replace both tokens, and rewrite the join files");
  }

  CLI::App app_{"Kiln renders scenes and bakes terrain, on one machine or on a farm.", "kiln"};
  Arguments arguments_;
  std::string file_;
  std::vector<std::string> outputs_;
  std::vector<std::string> settings_;
};

}  // namespace

CommandHelp describe_command_line() { return CommandLine("").describe(); }

std::optional<Arguments> parse_command_line(int count, const char* const* words, const std::string& engine) {
  return CommandLine(engine).parse(count, words);
}

}  // namespace kiln
