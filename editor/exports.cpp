#include "editor/exports.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "core/at_exit.h"
#include "core/atomic_file.h"
#include "core/error.h"
#include "core/text.h"
#include "editor/shown_terrain.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr Parameter kOnFarm{.name = "on_farm", .type = Type::kBoolean, .fallback = "false"};
constexpr auto kBakeOptions = std::to_array<Parameter>({
    kOnFarm,
    {.name = "preset", .type = Type::kChoice, .choices = "unreal unity godot"},
    {.name = "size", .type = Type::kSize, .range = {2, kMaxTerrainSide}},
});
constexpr auto kRenderOptions = std::to_array<Parameter>({
    kOnFarm,
    {.name = "ground", .type = Type::kText, .required = true},
    {.name = "terrain_size", .type = Type::kSize, .required = true},
    {.name = "position", .type = Type::kVector3, .required = true},
    {.name = "look_at", .type = Type::kVector3, .required = true},
    {.name = "fov", .required = true},
    {.name = "sun_azimuth", .required = true},
    {.name = "sun_elevation", .required = true},
    {.name = "size", .type = Type::kSize, .required = true},
    {.name = "samples", .type = Type::kInteger, .required = true},
});

// Its standard output and its errors both go to `output`.
pid_t start_kiln(std::vector<std::string> words, int output) {
  words.insert(words.begin(), "kiln");
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  // Only --farm chooses the farm.
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("KILN_FARM=")) variables.push_back(*variable);
  }
  variables.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  pid_t child = 0;
  const int error = posix_spawn(&child, "/proc/self/exe", &actions, nullptr, arguments.data(), variables.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error("cannot start kiln: {}", std::generic_category().message(error));
  return child;
}

void relay_lines(int input, const Packet::Sink& sink) {
  std::string pending;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(input, buffer.data(), buffer.size())) != 0;) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) break;
    pending.append(buffer.data(), count);
    for (size_t end = 0; (end = pending.find('\n')) != std::string::npos; pending.erase(0, end + 1)) {
      const std::string line = pending.substr(0, end);
      Packet().send(sink, line.starts_with('{') ? "status" : "log", Value::object({{"line", line}}));
    }
  }
}

// A job that lasts as long as this does. It lies beside the user's, so that its names of files mean the same.
class TemporaryJob {
 public:
  TemporaryJob(fs::path path, const Value& job) : path_(std::move(path)) {
    AtomicFile file(path_);
    file.append(job.dump());
    file.commit();
  }
  ~TemporaryJob() {
    std::error_code ignored;
    fs::remove(path_, ignored);
  }
  TemporaryJob(const TemporaryJob&) = delete;
  TemporaryJob& operator=(const TemporaryJob&) = delete;

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace

void Exports::bake(const Value& options, const Packet::Sink& sink, const std::stop_token& stop) const {
  const Value given = check_object({.parameters = kBakeOptions}, options);
  const fs::path& job = folder_.job();
  const std::string name = job.stem().string() + (job.has_extension() ? "" : ".bake");
  std::vector<std::string> words{"bake", job.string(), "--progress", "--output", folder_.inside(name).string()};
  if (given.has("preset")) words.insert(words.end(), {"--preset", given["preset"].text()});
  if (given.has("size")) words.insert(words.end(), {"--set", "size=" + given["size"].dump()});
  run(std::move(words), given["on_farm"].boolean(), sink, stop);
}

void Exports::render(const EditedJob& job, const Value& options, const Packet::Sink& sink,
                     const std::stop_token& stop) const {
  const Value given = check_object({.parameters = kRenderOptions}, options);
  if (!job.bake) throw InputError("{}", job.faults.back().cause);
  const std::string stem = folder_.job().stem().string();
  const TemporaryJob terrain(folder_.unused("." + stem + ".terrain-", ".json"),
                             job_showing(job, ShownTerrain(job, find_port(job.bake->graph, given["ground"]))));
  const Value object =
      Value::object({{"terrain", terrain.path().filename().string()}, {"size", given["terrain_size"]}});
  const Value sky = Value::object({{"azimuth", given["sun_azimuth"]},
                                   {"elevation", given["sun_elevation"]},
                                   {"atmosphere", true},
                                   {"ground", glm::vec3(0.09F, 0.11F, 0.05F)}});
  const Value camera =
      Value::object({{"position", given["position"]}, {"look_at", given["look_at"]}, {"fov", given["fov"]}});
  // The picture appears only at the end. Until then its job tells other editors that the name is taken.
  const auto job_of = [&](const fs::path& file) { return folder_.inside("." + file.stem().string() + ".view.json"); };
  fs::path picture;
  while (picture.empty() || fs::exists(job_of(picture)))
    picture = folder_.unused(fmt::format("{}/{}-", kRenderFolder, stem), ".png");
  const TemporaryJob view(job_of(picture), Value::object({{"objects", Value::list({object})},
                                                          {"camera", camera},
                                                          {"environment", Value::object({{"sky", sky}})},
                                                          {"size", given["size"]},
                                                          {"samples", given["samples"]},
                                                          {"max_bounces", 4}}));
  run({"render", view.path().string(), "--progress", "--output", picture.string()}, given["on_farm"].boolean(), sink,
      stop);
}

void Exports::cancel_on_farm(int64_t job, const Packet::Sink& sink, const std::stop_token& stop) const {
  run({"cancel", std::to_string(std::max<int64_t>(job, 0))}, /*on_farm=*/true, sink, stop);
}

void Exports::run(std::vector<std::string> words, bool on_farm, const Packet::Sink& sink,
                  const std::stop_token& stop) const {
  if (on_farm && !has_farm()) throw InputError("there is no farm; start the editor with --farm or KILN_FARM");
  if (on_farm) words.insert(words.end(), {"--farm", farm_.string()});
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot start kiln: {}", std::generic_category().message(errno));
  const AtExit close_input([&] { close(ends[0]); });
  const pid_t child = [&] {
    const AtExit close_output([&] { close(ends[1]); });
    return start_kiln(std::move(words), ends[1]);
  }();

  const auto end_child = [child] { kill(child, SIGTERM); };
  int status = 0;
  {
    const AtExit wait([&] { waitpid(child, &status, 0); });
    const std::stop_callback on_stop(stop, end_child);
    try {
      relay_lines(ends[0], sink);
    } catch (const Error&) {
      if (!stop.stop_requested()) end_child();
      relay_lines(ends[0], [](std::string_view) {});
      throw;
    }
  }
  Packet().send(sink, "exit", Value::object({{"succeeded", status == 0}}));
}

}  // namespace kiln
