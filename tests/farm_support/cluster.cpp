#include "tests/farm_support/cluster.h"

#include <gtest/gtest.h>

#include <csignal>
#include <fstream>

#include "core/error.h"
#include "wire/join_file.h"

namespace kiln {

Cluster::~Cluster() {
  for (const Process& process : processes_) {
    const std::string log = process.errors();
    if (log.find("Sanitizer") != std::string::npos || log.find("runtime error") != std::string::npos)
      ADD_FAILURE() << log;
  }
}

std::string Cluster::kiln_program() { return KILN_PROGRAM; }
std::string Cluster::toy_program() { return TOY_PROGRAM; }

Command Cluster::command(const std::string& home, const Words& words, const Words& environment) const {
  Command command{{program_}, environment, folder_.path()};
  command.words.insert(command.words.end(), words.begin(), words.end());
  command.environment.push_back("KILN_HOME=" + (folder_ / home).string());
  return command;
}

Command Cluster::client(Words words) const {
  words.insert(words.end(), {"--farm", join_file("client")});
  return command("client", words);
}

Value Cluster::ask(Words words) const {
  words.emplace_back("--json");
  const Outcome outcome = run_client(words);
  if (outcome.status != 0) throw Error("kiln {} gave status {}: {}", words.front(), outcome.status, outcome.errors);
  return Value::parse(outcome.output);
}

Process& Cluster::start_server(const Words& environment, const Words& wrapper) {
  if (server_ != nullptr) {
    server_->signal(SIGKILL);
    server_->wait();
  }
  Command serve = command("server", {"server", "--listen", address_, "--http", "127.0.0.1:0", "--json"}, environment);
  serve.environment.insert(serve.environment.end(), server_environment_.begin(), server_environment_.end());
  serve.words.insert(serve.words.begin(), wrapper.begin(), wrapper.end());
  server_ = &start(serve);
  wait_for_log(*server_, "coordinator ready");
  address_ = JoinFile::read(join_file("client")).address;
  return *server_;
}

Process& Cluster::add_worker(const Words& options, const Words& environment) {
  Words words{"worker", "--farm", join_file("worker")};
  words.insert(words.end(), options.begin(), options.end());
  Process& worker = start(command(fmt::format("worker{}", processes_.size()), words, environment));
  wait_for_log(worker, "joined the farm");
  return worker;
}

void wait_for_log(Process& process, std::string_view text) {
  wait_until(fmt::format("a process says \"{}\"", text), [&] {
    const bool running = process.running();
    if (process.errors().find(text) != std::string::npos) return true;
    if (!running) throw Error("a process ended without saying \"{}\": {}", text, process.errors());
    return false;
  });
}

std::vector<std::filesystem::path> blob_files(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (entry.path().filename().string().size() == 64) files.push_back(entry.path());
  }
  return files;
}

int64_t peak_kibibytes(const Process& process) {
  std::ifstream status("/proc/" + std::to_string(process.id()) + "/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  int64_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes;
}

void damage(const std::filesystem::path& file) {
  std::fstream stream(file, std::ios::in | std::ios::out | std::ios::binary);
  const auto last = static_cast<char>(stream.seekg(-1, std::ios::end).get());
  stream.seekp(-1, std::ios::end).put(static_cast<char>(last ^ 1));
}

}  // namespace kiln
