#include "editor/edited_job.h"

#include <fnmatch.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/farm_errors.h"
#include "import/files.h"
#include "import/json_text.h"
#include "job/terrain/terrain_job.h"
#include "shaders/families.h"
#include "storage/memory_store.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Names = std::set<std::string>;

// It stands for the ground of a job that has none yet, which could not be checked otherwise.
constexpr const char* kPlaceholder = "(no ground)";

fs::file_time_type date_of(const fs::path& file) {
  std::error_code ignored;
  return fs::last_write_time(file, ignored);
}

// The names in a folder that fit a path's last part.
Names matches_of(const fs::path& pattern) {
  std::string wanted = pattern.filename().string();
  std::ranges::replace(wanted, '[', '?');
  Names names;
  std::error_code ignored;
  for (fs::directory_iterator entry(pattern.parent_path(), ignored); entry != end(entry); entry.increment(ignored)) {
    const std::string name = entry->path().filename().string();
    if (fnmatch(wanted.c_str(), name.c_str(), FNM_CASEFOLD | FNM_PERIOD) == 0) names.insert(name);
  }
  return names;
}

// Whether a reference, or any in a list or an object, is to one of the nodes or to a result of one.
bool mentions(const Json& value, const Names& names) {
  if (value.is_structured()) return std::ranges::any_of(value, [&](const Json& item) { return mentions(item, names); });
  if (!value.is_string()) return false;
  const auto& reference = value.get_ref<const std::string&>();
  for (size_t end = reference.size(); end != std::string::npos && end > 0; end = reference.rfind('.', end - 1)) {
    if (names.contains(reference.substr(0, end))) return true;
  }
  return false;
}

bool reads_any(const Json& object, const Declaration& declaration, const Names& names) {
  return std::ranges::any_of(declaration.parameters, [&](const Parameter& parameter) {
    const bool may_name_node = parameter.type == Type::kNode || parameter.type == Type::kNumberOrNode ||
                               parameter.type == Type::kColorOrNode || parameter.type == Type::kAny ||
                               parameter.name == "mask";
    const auto found = object.find(parameter.name);
    return may_name_node && found != object.end() && mentions(*found, names);
  });
}

// `parameter` is one of a job's own, and `item` one of its nodes, outputs or layers.
bool item_reads_any(const Json& item, const Parameter& parameter, const Names& names) {
  if (parameter.object != nullptr) return reads_any(item, *parameter.object, names);
  const auto type = item.find("type");
  return type != item.end() && type->is_string() && std::ranges::any_of(parameter.family(), [&](const auto* member) {
           return member->name == type->template get_ref<const std::string&>() && reads_any(item, *member, names);
         });
}

const Parameter& job_parameter(std::string_view name) {
  return *std::ranges::find(terrain_job_declaration().parameters, name, &Parameter::name);
}

// The output that a job with no "height" takes its ground from, most likely.
Value naming_of_ground(const Value& written) {
  const Value outputs = written["outputs"];
  if (written.has("height") || !outputs.is_list() || outputs.items().empty()) return written["height"];
  return outputs.items().front()["node"];
}

// Where an item that is left stood in the list as the user wrote it.
size_t written_index(const Value& written, const Value& left, size_t index) {
  const std::vector<Value> items = written.items();
  return std::ranges::find(items, left.items().at(index)) - items.begin();
}

// Notes a fault, and removes the part of the job that has it. Returns false if no one part does.
bool set_aside(const Value& written, const std::string& place, const std::string& cause, EditedJob& job) {
  const Value nodes = job.written["nodes"];
  for (const auto& [name, node] : nodes.is_object() ? nodes.entries() : std::vector<Value::Entry>()) {
    const std::string start = place_of("nodes", name);
    if (!is_within(place, start)) continue;
    job.faults.push_back({name, place.substr(std::min(start.size() + 1, place.size())), cause});
    Names names{name};
    job.written = without_nodes(job.written, names);
    names.erase(name);
    job.blocked.merge(names);
    return true;
  }
  for (const char* key : {"outputs", "layers"}) {
    const Value list = job.written[key];
    std::vector<Value> items = list.is_list() ? list.items() : std::vector<Value>();
    for (size_t index = 0; index < items.size(); ++index) {
      const std::string start = place_of(key, index);
      if (!is_within(place, start)) continue;
      job.faults.push_back(
          {"", place_of(key, written_index(written[key], list, index)) + place.substr(start.size()), cause});
      items.erase(items.begin() + static_cast<ptrdiff_t>(index));
      job.written = job.written.with(key, Value::list(items));
      return true;
    }
  }
  job.faults.push_back({"", place, cause});
  for (const char* key : {"height", "color", "outputs", "layers"}) {
    if (place != key || !job.written.has(key)) continue;
    job.written = job.written.with(key, {});
    return true;
  }
  return false;
}

Value with_some_ground(const Value& written) {
  const bool has_outputs = written.has("outputs") && written["outputs"] != Value::list({});
  if (written.has("height") || has_outputs || !written["nodes"].is_object()) return written;
  return written.with("height", kPlaceholder).with("nodes", written["nodes"].with(kPlaceholder, "constant"));
}

void check_layers(const TerrainBake& bake, const CheckContext& context) {
  for (size_t index = 0; const Value& layer : bake.settings["layers"].items()) {
    const std::string place = place_of(place_of("layers", index++), "mask");
    if (layer.has("mask") && layer["mask"] != "") bake.graph.find_number(layer["mask"].text(), context, place);
  }
}

}  // namespace

void FileDates::note(const fs::path& file) { dates_.try_emplace(file, date_of(file)); }

void FileDates::note(const FileDates& others) {
  dates_.insert(others.dates_.begin(), others.dates_.end());
  matches_.insert(others.matches_.begin(), others.matches_.end());
}

void FileDates::note_name(const fs::path& folder, const std::string& name) {
  const size_t wildcard = name.find_first_of("*?");
  if (wildcard == std::string::npos) {
    note(find_file(folder, name).value_or(folder / name));
    return;
  }
  const size_t start = name.find_last_of("/\\", wildcard) + 1;
  const std::string before = name.substr(0, start);
  const fs::path pattern = find_file(folder, before + ".").value_or(folder / before) /
                           name.substr(start, name.find_first_of("/\\", wildcard) - start);
  matches_.try_emplace(pattern, matches_of(pattern));
}

FileDates FileDates::renewed() const {
  FileDates now;
  for (const auto& [file, date] : dates_) now.note(file);
  return now;
}

bool FileDates::have_changed() const {
  return std::ranges::any_of(dates_, [](const auto& entry) { return date_of(entry.first) != entry.second; }) ||
         std::ranges::any_of(matches_, [](const auto& entry) { return matches_of(entry.first) != entry.second; });
}

Value without_nodes(const Value& written, Names& names) {
  Json job = written.json();
  Json& nodes = job["nodes"];
  for (size_t known = 0; std::exchange(known, names.size()) != names.size();) {
    for (const std::string& name : names) nodes.erase(name);
    for (const auto& [name, node] : nodes.items()) {
      if (item_reads_any(node, job_parameter("nodes"), names)) names.insert(name);
    }
  }
  for (const char* key : {"height", "color"}) {
    if (job.contains(key) && mentions(job[key], names)) job.erase(key);
  }
  for (const char* key : {"outputs", "layers"}) {
    if (!job.contains(key) || !job[key].is_array()) continue;
    std::erase_if(job[key].get_ref<Json::array_t&>(),
                  [&](const Json& item) { return item_reads_any(item, job_parameter(key), names); });
  }
  return Value(std::move(job));
}

// What one set of import nodes gave.
class JobLoader::Imports : public BlobSource {
 public:
  explicit Imports(Value question) : asked(std::move(question)) {}

  Blob get(const Hash& name) override {
    Blob blob = tiles.find(name);
    if (!blob) throw MissingBlob(name);
    return blob;
  }

  Value asked;
  std::map<std::string, Value, std::less<>> answers;
  MemoryStore tiles;
  FileDates files;
  std::vector<std::string> warnings;
};

Value JobLoader::import(const Value& written, const CheckContext& context, EditedJob& job) {
  struct Sink : BlobSink {
    explicit Sink(const std::shared_ptr<Imports>& current) : imports(current) {}
    Hash put(std::string content) override {
      const Hash name = Hash::of(content);
      imports->tiles.keep(name, std::make_shared<const std::string>(std::move(content)));
      return name;
    }
    const std::shared_ptr<Imports>& imports;
  } sink(imports_);

  job.warnings.clear();
  bool is_importing = false;
  std::mutex noting;
  const auto warn = [&](const std::string& warning) {
    const std::scoped_lock lock(noting);
    (is_importing ? imports_->warnings : job.warnings).push_back(warning);
  };
  const auto note_file = [&](const fs::path& file) {
    job.files.note(file);
    if (is_importing) imports_->files.note(file);
  };
  const auto remember = [&](const Value& asked, std::string_view part, const std::function<Value()>& answer) {
    if (!imports_ || imports_->asked != asked) {
      imports_ = std::make_shared<Imports>(asked);
      for (const auto& [name, node] : asked["nodes"].entries()) {
        for (const Value& file : node["file"].is_list() ? node["file"].items() : std::vector<Value>(1, node["file"]))
          imports_->files.note_name(folder_, file.text());
      }
    }
    // Before the answer, which fails if a file is missing.
    job.files.note(imports_->files);
    auto found = imports_->answers.find(part);
    if (found != imports_->answers.end()) return found->second;
    is_importing = true;
    found = imports_->answers.emplace(part, answer()).first;
    is_importing = false;
    return found->second;
  };
  if (imports_ && imports_->files.have_changed()) imports_.reset();
  const Value settings =
      import_terrain_job(written, folder_, context, sink,
                         {.warn = warn, .note_file = note_file, .with_exported_models = false, .remember = remember});
  job.imports = imports_;
  job.files.note(imports_->files);
  job.warnings.insert(job.warnings.end(), imports_->warnings.begin(), imports_->warnings.end());
  return settings;
}

std::shared_ptr<const EditedJob> JobLoader::load(const Value& written, const std::stop_token& stop) {
  const std::scoped_lock lock(mutex_);
  // An import that has begun is finished, since the next job most likely needs it too.
  if (stop.stop_requested()) throw Interrupted();
  // A fault may be a file that was missing, which has no date to watch.
  if (last_ && written == last_written_ && last_->faults.empty() && !last_->files.have_changed()) return last_;
  const auto job = std::make_shared<EditedJob>(EditedJob{.written = written});
  // A file that another program has removed for a moment is still watched.
  if (last_ && written == last_written_) job->files = last_->files.renewed();
  std::string place;
  const CheckContext context{.locate = [&](const std::string& faulty) {
    place = faulty;
    return std::string();
  }};
  while (!job->bake) {
    try {
      place.clear();
      TerrainBake bake(import(with_some_ground(job->written), context, *job), context);
      check_layers(bake, context);
      job->bake.emplace(std::move(bake));
    } catch (const InputError& error) {
      if (!set_aside(written, place, error.what(), *job)) break;
    }
  }
  job->has_lost_ground = naming_of_ground(job->written) != naming_of_ground(written);
  if (job->bake && job->bake->height && !job->has_lost_ground &&
      job->bake->graph[*job->bake->height].name != kPlaceholder)
    job->ground = job->bake->height;
  last_written_ = written;
  return last_ = job;
}

bool JobLoader::is_stale() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  return lock && last_ && last_->files.have_changed();
}

}  // namespace kiln
