#include "job/terrain/import_nodes.h"

#include <fnmatch.h>

#include <algorithm>
#include <glm/common.hpp>
#include <glm/geometric.hpp>

#include "core/suggest.h"
#include "import/elevation/crop.h"
#include "import/elevation/elevation_import.h"
#include "import/files.h"
#include "scene/stored.h"
#include "scene/terrain/terrain_bake.h"
#include "shaders/terrain/support/map_grid.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

struct ImportNode {
  std::string name;
  Value parameters;
  std::vector<HeightReader> files;
  // Around its own files, if they are georeferenced.
  std::optional<MapFrame> frame;
  // It has a place on the map, and is not stretched over all of it.
  bool is_placed = false;

  std::string place() const { return place_of(place_of("nodes", name), "file"); }
  Size size() const { return frame ? frame->size : files.front().file().size; }
  bool is_cropped() const { return parameters.has("crop"); }
  bool has_scale() const { return frame && frame->extent; }

  std::vector<const HeightReader*> readers() const {
    std::vector<const HeightReader*> all;
    all.reserve(files.size());
    for (const HeightReader& file : files) all.push_back(&file);
    return all;
  }
};

template <class Work>
void at_place(const CheckContext& context, const ImportNode& node, const Work& work) {
  try {
    work();
  } catch (const InputError& error) {
    refuse(context, node.place(), error.what());
  }
}

// Adds the files that match `pattern`, whose first `done` letters hold no wildcard.
void add_matches(const fs::path& folder, const std::string& pattern, size_t done, std::vector<std::string>& names) {
  std::error_code ignored;
  const size_t wildcard = pattern.find_first_of("*?", done);
  if (wildcard == std::string::npos) {
    if (fs::is_regular_file(find_file(folder, pattern).value_or(""), ignored)) names.push_back(pattern);
    return;
  }
  const std::string before = pattern.substr(0, pattern.find_last_of("/\\", wildcard) + 1);
  const size_t end = std::min(pattern.find_first_of("/\\", wildcard), pattern.size());
  // A bracket stands for itself, as in "survey [2020] *.tif".
  std::string step;
  for (const char letter : pattern.substr(before.size(), end - before.size()))
    step += letter == '[' ? std::string("\\[") : std::string(1, letter);
  for (const auto& entry : fs::directory_iterator(find_file(folder, before + ".").value_or(""), ignored)) {
    const std::string name = entry.path().filename().string();
    if (fnmatch(step.c_str(), name.c_str(), FNM_CASEFOLD | FNM_PERIOD) == 0)
      add_matches(folder, before + name + pattern.substr(end), before.size() + name.size(), names);
  }
}

// The names that a name stands for, in order: itself, unless it is a pattern and no file has it.
std::vector<std::string> matching_names(const fs::path& folder, const std::string& written) {
  if (written.find_first_of("*?") == std::string::npos || find_file(folder, written)) return {written};
  std::vector<std::string> names;
  add_matches(folder, written, 0, names);
  if (names.empty()) throw InputError("no file matches {}", in_quotes(written));
  std::ranges::sort(names);
  return names;
}

void open_files(ImportNode& node, const fs::path& folder, const TerrainImportOptions& options) {
  constexpr size_t kMaxOpenFiles = 256;
  constexpr size_t kMaxCroppedFiles = 65536;
  std::vector<std::string> names;
  for (const Value& name : node.parameters["file"].items())
    std::ranges::move(matching_names(folder, name.text()), std::back_inserter(names));
  if (names.empty()) throw InputError("the list is empty");
  if (const size_t most = node.is_cropped() ? kMaxCroppedFiles : kMaxOpenFiles; names.size() > most)
    throw InputError("there are {} files, but the most is {}; join them with gdalbuildvrt", names.size(), most);
  for (const std::string& name : names) {
    const fs::path path = find_file(folder, name).value_or(folder / name);
    HeightReader reader(path, name, node.parameters);
    options.note_file(path);
    for (const fs::path& companion : reader.file().companions) options.note_file(companion);
    if ((names.size() > 1 || node.is_cropped()) && !reader.file().georeference) {
      throw InputError("{}: it does not say where it lies, so it cannot be {}", reader.name(),
                       names.size() > 1 ? "one of a list" : "cropped");
    }
    if (node.is_cropped() && !node.files.empty() && !may_meet_crop(reader, node.files.front(), node.parameters["crop"]))
      continue;
    if (node.files.size() == kMaxOpenFiles)
      throw InputError("the crop needs more than {} files; join them with gdalbuildvrt", kMaxOpenFiles);
    node.files.push_back(std::move(reader));
  }
  if (node.files.front().file().georeference && !node.is_cropped())
    node.frame = MapFrame::around(node.readers(), finest_of(node.readers()));
}

void crop_files(ImportNode& node, const CheckContext& context, const TerrainImportOptions& options) {
  const std::string place = place_of(place_of("nodes", node.name), "crop");
  try {
    node.frame = frame_of_crop(node.readers(), node.parameters["crop"],
                               [&](const std::string& warning) { options.warn(place + ": " + warning); });
    narrow_to_frame(node.files, *node.frame);
  } catch (const InputError& error) {
    refuse(context, place, error.what());
  }
}

bool reads_heights(const Value& node) {
  return node["type"] == "import" || (node["type"] == "stamp" && node.has("file"));
}

// A stamp reads its file as an import would.
Value import_of_stamp(const Value& stamp) {
  return Value::object({{"file", Value::list({stamp["file"]})}, {"south_first", false}})
      .with("range", stamp["range"])
      .with("crop", stamp["crop"]);
}

bool is_near(glm::dvec2 a, glm::dvec2 b, double distance) {
  return glm::all(glm::lessThanEqual(glm::abs(a - b), glm::dvec2(distance)));
}

}  // namespace

struct ImportNodes::State {
  const CheckContext& context;
  const TerrainImportOptions& options;
  std::vector<ImportNode> nodes;
  // These have no say in the map.
  std::vector<ImportNode> stamps;
  // The node that the map takes its cells from.
  const ImportNode* leader = nullptr;
  // Around all the nodes that are placed.
  std::optional<MapFrame> frame;

  // A file that names no system may have lost its .prj, or may just start at zero.
  bool shares_leaders_system(const ImportNode& node) const {
    if (!node.frame->place.system.empty()) return false;
    std::vector<const HeightReader*> files = leader->readers();
    std::ranges::copy(node.readers(), std::back_inserter(files));
    try {
      MapFrame::around(files, finest_of(leader->readers()));
      return true;
    } catch (const InputError&) {
      options.warn(fmt::format(
          R"({}: {} has no coordinate system and lies far from the other files, so it is stretched over the map; "stretch": true says so outright)",
          node.place(), node.files.front().name()));
      return false;
    }
  }

  void lay_out() {
    const auto stays = [](const ImportNode& node) { return node.frame && !node.parameters["stretch"].boolean(); };
    const auto on_globe = [&](const ImportNode& node) { return stays(node) && is_on_globe(node.frame->place.system); };
    leader = &*std::ranges::max_element(nodes, {}, [&](const ImportNode& node) {
      return std::tuple(node.has_scale(), on_globe(node), stays(node), node.is_cropped());
    });
    if (!stays(*leader)) return;
    std::vector<const HeightReader*> files;
    for (ImportNode& node : nodes) {
      // A site's own coordinates say nothing of where it is on the globe.
      node.is_placed = stays(node) && (!on_globe(*leader) || on_globe(node) || shares_leaders_system(node));
      if (node.is_placed) std::ranges::copy(node.readers(), std::back_inserter(files));
    }
    if (!leader->is_cropped()) {
      at_place(context, *leader, [&] { frame = MapFrame::around(files, finest_of(leader->readers())); });
      return;
    }
    frame = leader->frame;
    for (ImportNode& node : nodes) {
      if (!node.is_placed || &node == leader) continue;
      narrow_to_frame(node.files, *frame);
      if (node.files.empty())
        refuse(context, node.place(), fmt::format("it lies outside the crop of {}", in_quotes(leader->name)));
    }
  }

  ImportGrid grid_of(const ImportNode& node, Size map_size) const {
    ImportGrid grid{node.size(), node.frame, node.parameters["south_first"].boolean()};
    if (!node.is_placed) return grid;
    const auto [low, high] = frame->bounds_of(node.frame->place, node.size());
    const glm::dvec2 last = last_sample(frame->size);
    const bool fills_map = is_near(low, {0, 0}, 0.01) && is_near(high, last, 0.01);
    if (is_same_system(node.frame->place.system, frame->place.system) && fills_map) return grid;

    // A file that is finer than the map's own cells keeps as much detail as the bake can show.
    const double ratio = frame->cell_ratio(node.frame->place, node.size());
    const glm::dvec2 wanted = last_sample(map_size);
    const glm::ivec2 cells(ratio < 0.9 ? glm::max(glm::min(glm::round(last / ratio), wanted), last) : last);
    grid.size = {cells.x + 1, cells.y + 1};
    grid.frame = frame->resized(grid.size);
    const double slack = 1.5 * std::max(ratio, 1.0);
    grid.zero_outside = std::max({low.x, low.y, last.x - high.x, last.y - high.y}) > slack;
    return grid;
  }
};

ImportNodes::ImportNodes(const Value& nodes, const std::filesystem::path& folder, const CheckContext& context,
                         const TerrainImportOptions& options)
    : state_(std::make_unique<State>(context, options)) {
  for (const auto& [name, parameters] : nodes.entries()) {
    if (!reads_heights(parameters)) continue;
    const bool is_stamp = parameters["type"] == "stamp";
    ImportNode& node = is_stamp ? state_->stamps.emplace_back(ImportNode{name, import_of_stamp(parameters)})
                                : state_->nodes.emplace_back(ImportNode{name, parameters});
    at_place(context, node, [&] { open_files(node, folder, options); });
    if (node.is_cropped()) crop_files(node, context, options);
  }
  if (!empty()) state_->lay_out();
}

ImportNodes::~ImportNodes() = default;

Value ImportNodes::part_of(const Value& job) {
  Value nodes = Value::object();
  for (const auto& [name, node] : job["nodes"].entries()) {
    if (!reads_heights(node)) continue;
    // Where a stamp lies makes no difference to its file.
    Value read = node;
    for (const auto& [key, value] : node.entries()) {
      const bool matters = key == "type" || key == "file" || key == "range" || key == "crop" || key == "size";
      if (node["type"] == "stamp" && !matters) read = read.with(key, {});
    }
    nodes = nodes.with(name, read);
  }
  return Value::object({{"nodes", nodes}, {"origin", job["origin"]}})
      .with("size", job["size"])
      .with("extent", job["extent"]);
}

bool ImportNodes::empty() const { return state_->nodes.empty(); }

Value ImportNodes::with_map(Value job) const {
  // An extent that was typed from a rounded number is still the file's own.
  constexpr double kLargestError = 1e-3;
  const ImportNode& leader = *state_->leader;
  const std::optional<MapFrame>& frame = state_->frame ? state_->frame : leader.frame;
  if (!job.has("size")) job = job.with("size", pair_of(frame ? frame->size : leader.size()));
  if (!frame || !frame->extent) {
    if (job.has("extent")) return job;
    const HeightReader& file = leader.files.front();
    refuse(state_->context, leader.place(),
           fmt::format("{}: {} give the job an \"extent\" in metres", file.name(), file.file().why_no_scale));
  }
  if (!job.has("extent")) job = job.with("extent", Value::list({frame->extent->x, frame->extent->y}));
  const bool is_true = state_->frame && precise_pair(job["origin"]) == glm::dvec2(0) &&
                       is_near(precise_pair(job["extent"]) / *frame->extent, {1, 1}, kLargestError);
  if (!is_true) return job;
  const Georeference::Transform transform = frame->place.transform();
  return job.with("georeference", to_stored(StoredGeoreference{
                                      frame->place.system, {transform.begin(), transform.end()}, frame->size}));
}

Value ImportNodes::with_stamp_sizes(const Value& job) const {
  Value nodes = job["nodes"];
  for (const ImportNode& stamp : state_->stamps) {
    if (nodes[stamp.name].has("size")) continue;
    // A file with no scale is as large as fits in the map.
    const glm::dvec2 cells = last_sample(stamp.size());
    const glm::dvec2 cell = precise_pair(job["extent"]) / cells;
    const glm::dvec2 size = stamp.has_scale() ? *stamp.frame->extent : cells * std::min(cell.x, cell.y);
    nodes = nodes.with(stamp.name, nodes[stamp.name].with("size", Value::list({size.x, size.y})));
  }
  return job.with("nodes", nodes);
}

Value ImportNodes::read(Size size, BlobSink& blobs) {
  Value grids = Value::object();
  const auto read_node = [&](ImportNode& node) {
    const auto warn = [&](const std::string& warning) { state_->options.warn(node.place() + ": " + warning); };
    at_place(state_->context, node, [&] {
      const ImportGrid grid = state_->grid_of(node, size);
      grids = grids.with(node.name, import_elevation(node.files, grid, blobs, warn));
      if (grid.zero_outside) {
        warn(
            node.files.front().name() +
            R"( covers only part of the map, so the node is 0 elsewhere; to join tiles, list them in one node's "file")");
      }
    });
    for (const HeightReader& file : node.files) std::ranges::for_each(file.warnings(), warn);
  };
  std::ranges::for_each(state_->nodes, read_node);
  std::ranges::for_each(state_->stamps, read_node);
  return grids;
}

}  // namespace kiln
