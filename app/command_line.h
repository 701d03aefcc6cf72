#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace kiln {

struct Arguments {
  // Such as "render", or "user" and "add".
  std::string command;
  std::string subcommand;
  bool quiet = false;
  bool json = false;
  std::string farm;
  int threads = 0;

  std::filesystem::path file;
  // From --set, and from the flags that stand for a job's keys.
  std::vector<std::string> overrides;
  std::vector<std::filesystem::path> outputs;
  std::string preset;
  int tile = 0;
  int priority = 0;
  bool exact = false;
  bool detach = false;
  bool stream = false;
  bool progress = false;
  bool force = false;
  bool no_compositor = false;
  bool follow = false;
  // As --frames gives them to `fetch` and `retry`.
  std::optional<std::string> frames;
  // A job's --needs, or a worker's --tag.
  std::vector<std::string> tags;
  std::vector<int64_t> after;

  std::vector<std::string> filter;
  std::string state;
  std::string owner;
  bool mine = false;
  bool all = false;
  std::string role = "artist";

  // Of a job or a worker.
  int64_t id = 0;

  // Of a job, a worker, a user, or what to describe.
  std::string name;
  bool schema = false;
  bool markdown = false;

  std::string listen;
  std::string advertise;
  std::string http;
  std::string store;
  std::string webhook;
  std::string on_job_end;
  std::string certificate;
  bool no_browser = false;
  bool no_link = false;
  std::optional<double> exit_when_idle;
  std::vector<std::string> hours;
  std::optional<double> when_idle;
};

// What `--help` says of a command, for the man page and the shells' completions.
struct CommandHelp {
  struct Positional {
    std::string name;
    std::string help;
  };
  struct Option {
    // With their dashes.
    std::vector<std::string> names;
    // Such as "FILE". Empty for a flag.
    std::string value;
    std::string help;
    bool repeats = false;
  };

  std::string name;
  // Such as "kiln token rotate".
  std::string path;
  std::string usage;
  std::string help;
  std::string footer;
  std::vector<Positional> positionals;
  std::vector<Option> options;
  std::vector<CommandHelp> subcommands;
};

CommandHelp describe_command_line();

// Returns nothing once it has printed the help or the version. Throws InputError.
std::optional<Arguments> parse_command_line(int count, const char* const* words, const std::string& engine);

}  // namespace kiln
