#pragma once

#include <deque>
#include <memory>

#include "core/value.h"
#include "tests/support/process.h"

namespace kiln {

// A coordinator and workers as real processes on loopback, each with a home of its own.
class Cluster {
 public:
  using Words = std::vector<std::string>;

  // Starts nothing yet. The program is kiln_program() or toy_program().
  explicit Cluster(std::string program) : program_(std::move(program)) {}
  // Fails the test if a sanitizer spoke up in any process.
  ~Cluster();
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  static std::string kiln_program();
  static std::string toy_program();

  const ScratchFolder& folder() const { return folder_; }
  std::filesystem::path join_file(const std::string& role) const { return folder_ / ("server/join/" + role + ".json"); }
  // Runs in folder(), with the home of that name in it.
  Command command(const std::string& home, const Words& words, const Words& environment = {}) const;
  Outcome run(const std::string& home, const Words& words) const { return Process(command(home, words)).wait(); }
  // A client's command on this farm.
  Command client(Words words) const;
  Outcome run_client(const Words& words) const { return Process(client(words)).wait(); }
  // What the command prints with --json. Throws Error if it fails.
  Value ask(Words words) const;

  // Kills any coordinator, and returns once a new one is ready on the same port. `wrapper` comes before the program.
  Process& start_server(const Words& environment = {}, const Words& wrapper = {});
  // For each coordinator that is started from now on.
  void set_server_environment(Words environment) { server_environment_ = std::move(environment); }
  Process& server() { return *server_; }
  // Returns once it has joined.
  Process& add_worker(const Words& options = {"--threads", "1"}, const Words& environment = {});
  Process& start(const Command& command) { return processes_.emplace_back(command); }

 private:
  std::string program_;
  ScratchFolder folder_;
  std::string address_ = "127.0.0.1:0";
  Words server_environment_;
  Process* server_ = nullptr;
  std::deque<Process> processes_;
};

void wait_for_log(Process& process, std::string_view text);
// The files in a folder whose names are hashes.
std::vector<std::filesystem::path> blob_files(const std::filesystem::path& folder);
// Flips a bit, and keeps the length.
void damage(const std::filesystem::path& file);

// The most memory that it has used so far.
int64_t peak_kibibytes(const Process& process);

}  // namespace kiln
