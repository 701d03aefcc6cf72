#include "job/terrain/import_nodes.h"

#include <algorithm>
#include <glm/common.hpp>
#include <glm/geometric.hpp>

#include "import/elevation/elevation_import.h"
#include "import/files.h"
#include "scene/stored.h"
#include "scene/terrain/terrain_bake.h"
#include "shaders/terrain/support/map_grid.h"

namespace kiln {
namespace {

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

void open_files(ImportNode& node, const std::filesystem::path& folder, const TerrainImportOptions& options) {
  const std::vector<Value> names = node.parameters["file"].items();
  if (names.empty()) throw InputError("the list is empty");
  for (const Value& name : names) {
    const std::filesystem::path path = find_file(folder, name.text()).value_or(folder / name.text());
    const ElevationFile& file = node.files.emplace_back(path, name.text(), node.parameters).file();
    options.note_file(path);
    for (const std::filesystem::path& companion : file.companions) options.note_file(companion);
    if (names.size() > 1 && !file.georeference)
      throw InputError("{}: it does not say where it lies, so it cannot be one of a list", node.files.back().name());
  }
  if (node.files.front().file().georeference) node.frame = MapFrame::around(node.readers(), finest_of(node.readers()));
}

bool is_near(glm::dvec2 a, glm::dvec2 b, double distance) {
  return glm::all(glm::lessThanEqual(glm::abs(a - b), glm::dvec2(distance)));
}

}  // namespace

struct ImportNodes::State {
  const CheckContext& context;
  const TerrainImportOptions& options;
  std::vector<ImportNode> nodes;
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
    leader = &*std::ranges::max_element(
        nodes, {}, [&](const ImportNode& node) { return std::tuple(node.has_scale(), on_globe(node), stays(node)); });
    if (!stays(*leader)) return;
    std::vector<const HeightReader*> files;
    for (ImportNode& node : nodes) {
      // A site's own coordinates say nothing of where it is on the globe.
      node.is_placed = stays(node) && (!on_globe(*leader) || on_globe(node) || shares_leaders_system(node));
      if (node.is_placed) std::ranges::copy(node.readers(), std::back_inserter(files));
    }
    at_place(context, *leader, [&] { frame = MapFrame::around(files, finest_of(leader->readers())); });
  }

  ImportGrid grid_of(const ImportNode& node, Size map_size) const {
    ImportGrid grid{node.size(), node.frame, node.parameters["south_first"].boolean()};
    if (!node.is_placed) return grid;
    const auto [low, high] = frame->bounds_of(node.frame->place, node.size());
    const glm::dvec2 last = last_sample(frame->size);
    const auto fills_map_within = [&, &first = low, &end = high](double cells) {
      return is_near(first, {0, 0}, cells) && is_near(end, last, cells);
    };
    if (is_same_system(node.frame->place.system, frame->place.system) && fills_map_within(0.01)) return grid;

    // A file that is finer than the map's own cells keeps as much detail as the bake can show.
    const double ratio = frame->cell_ratio(node.frame->place, node.size());
    const glm::dvec2 wanted = last_sample(map_size);
    const glm::ivec2 cells(ratio < 0.9 ? glm::max(glm::min(glm::round(last / ratio), wanted), last) : last);
    grid.size = {cells.x + 1, cells.y + 1};
    grid.frame = frame->resized(grid.size);
    grid.zero_outside = !fills_map_within(1.5 * std::max(ratio, 1.0));
    return grid;
  }
};

ImportNodes::ImportNodes(const Value& nodes, const std::filesystem::path& folder, const CheckContext& context,
                         const TerrainImportOptions& options)
    : state_(std::make_unique<State>(context, options)) {
  for (const auto& [name, parameters] : nodes.entries()) {
    if (parameters["type"].text() != "import") continue;
    ImportNode& node = state_->nodes.emplace_back(ImportNode{name, parameters});
    at_place(context, node, [&] { open_files(node, folder, options); });
  }
  if (!empty()) state_->lay_out();
}

ImportNodes::~ImportNodes() = default;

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

Value ImportNodes::read(Size size, BlobSink& blobs) {
  Value grids = Value::object();
  for (ImportNode& node : state_->nodes) {
    const auto warn = [&](const std::string& warning) { state_->options.warn(node.place() + ": " + warning); };
    at_place(state_->context, node, [&] {
      const ImportGrid grid = state_->grid_of(node, size);
      grids = grids.with(node.name, import_elevation(node.files, grid, blobs));
      if (grid.zero_outside) {
        warn(
            node.files.front().name() +
            R"( covers only part of the map, so the node is 0 elsewhere; to join tiles, list them in one node's "file")");
      }
    });
    for (const HeightReader& file : node.files) std::ranges::for_each(file.warnings(), warn);
  }
  return grids;
}

}  // namespace kiln
