#include "job/staging/volume_files.h"

#include <fmt/format.h>

#include <numbers>

#include "core/read_file.h"
#include "core/suggest.h"
#include "import/files.h"
#include "import/volume/volume.h"
#include "shaders/families.h"

namespace kiln {
namespace {

// A sequence is judged by this many of its files.
constexpr size_t kSamples = 4;
// The optical depth of a typical line through a volume.
constexpr double kUsualDepth = 10;
// The radiance of a typical line through a fire, before its smoke dims it.
constexpr double kUsualGlow = 8;
// In the units of principled_volume.
constexpr double kStefanBoltzmann = 5.670373e-14 / std::numbers::pi;

// What Houdini, Blender, EmberGen and Maya call them, the best first.
constexpr auto kHeatNames =
    std::to_array<std::string_view>({"flame", "flame_noise", "flames", "fire", "temperature", "heat"});
constexpr auto kOtherNames = std::to_array<std::string_view>({"fuel", "burn", "pressure", "shadow", "emission"});

bool has_grid(std::span<const VdbGrid> grids, std::string_view name) {
  return std::ranges::count(grids, name, &VdbGrid::name) > 0;
}

std::vector<std::string_view> names_of(std::span<const VdbGrid> grids) {
  std::vector<std::string_view> names(grids.size());
  std::ranges::transform(grids, names.begin(), &VdbGrid::name);
  return names;
}

std::optional<std::string> density_among(std::span<const VdbGrid> grids, const std::optional<std::string>& chosen) {
  if (chosen && !has_grid(grids, *chosen))
    throw InputError("it has no grid {}{}", in_quotes(*chosen), suggest(*chosen, names_of(grids)));
  if (chosen) return chosen;
  if (has_grid(grids, "density")) return "density";
  for (const auto& [name, channels] : grids) {
    if (channels == 1 && std::ranges::count(kHeatNames, name) + std::ranges::count(kOtherNames, name) == 0) return name;
  }
  return std::nullopt;
}

std::optional<std::string> heat_among(std::span<const VdbGrid> grids) {
  // Blender's caches have a "shadow". Their smoke has a temperature too, and only their "flame" glows.
  for (const std::string_view name : std::span(kHeatNames).first(has_grid(grids, "shadow") ? 1 : kHeatNames.size())) {
    if (has_grid(grids, name)) return std::string(name);
  }
  return std::nullopt;
}

// An attribute needs a name.
std::string attribute_for(const std::string& grid) { return grid.empty() ? "density" : grid; }

// The grids that some part of a graph reads.
void find_grid_names(const Value& part, std::set<std::string>& names) {
  if (part.is_list()) {
    for (const Value& item : part.items()) find_grid_names(item, names);
  }
  if (!part.is_object()) return;
  if (part["type"] == "volume_info") names.insert({"color", "density", "flame", "temperature"});
  for (const auto& [key, inner] : part.entries()) {
    const bool is_unused = key == "temperature_attribute" && part["blackbody_intensity"] == 0;
    if (inner.is_text() && (key == "attribute_name" || key.ends_with("_attribute")) && !is_unused)
      names.insert(inner.text());
    find_grid_names(inner, names);
  }
}

}  // namespace

VolumeFiles::Request VolumeFiles::Request::of(const JobObject& object, const std::optional<Value>& material) {
  Request request{object.file, object.frame_offset, object.interpolation};
  if (material) {
    find_grid_names(*material, request.attributes.emplace());
  } else {
    request.density = object.grid;
    request.wants_heat = object.fire > 0;
  }
  return request;
}

VolumeFiles::VolumeFiles(Request request, const Staging& staging) : staging_(staging), request_(std::move(request)) {
  for (const auto& [number, file] : find_numbered_files(request_.pattern))
    files_[number - request_.frame_offset] = file;
  if (files_.empty()) files_[1] = request_.pattern;
  for (const std::filesystem::path& path : samples()) {
    reading(shown(path), [&] {
      NamedVoxels grids = survey(VdbFile(path));
      if (!is_sequence()) still_ = store(path, std::move(grids));
    });
  }
  if (!bounds_.empty()) return;
  const std::string name = shown(request_.pattern);
  if (!chosen_.empty()) throw InputError("{}: its grids are empty", name);
  if (unread_.empty()) throw InputError("{}: it has no grid of numbers or vectors", name);
  throw InputError(
      "{}: {}; it has {}", name,
      request_.attributes ? "its material reads none of its grids" : "it has no grid of density or of heat",
      fmt::join(unread_, ", "));
}

std::vector<std::filesystem::path> VolumeFiles::samples() const {
  const size_t count = std::min(files_.size(), kSamples);
  std::vector<std::filesystem::path> paths;
  for (size_t i = 1; i <= count; ++i) paths.push_back(std::next(files_.begin(), i * files_.size() / count - 1)->second);
  return paths;
}

void VolumeFiles::choose_grids(std::span<const VdbGrid> grids) {
  // A simulation's first or last files may hold nothing.
  if (!request_.attributes && !grids.empty()) {
    if (!density_) density_ = density_among(grids, request_.density);
    if (!heat_ && request_.wants_heat) heat_ = heat_among(grids);
  }
  for (const VdbGrid& grid : grids) {
    if (request_.attributes ? request_.attributes->contains(attribute_for(grid.name))
                            : grid.name == density_ || grid.name == heat_) {
      chosen_.insert(grid.name);
    } else {
      unread_.insert(in_quotes(grid.name));
    }
  }
}

// Chooses among a file's grids, measures them, and widens the bounds to hold them.
VolumeFiles::NamedVoxels VolumeFiles::survey(const VdbFile& file) {
  choose_grids(file.grids());
  NamedVoxels grids = read(file);
  for (const auto& [name, voxels] : grids) {
    if (name == density_) smokes_.push_back(measure(voxels, 1));
    if (name == heat_) fires_.push_back(measure(voxels, 4));
    const Bounds own = reading("grid " + in_quotes(name), [&, &grid = voxels] { return bounds_of(grid, 0.5); });
    if (own.empty()) continue;
    bounds_.include(own.low);
    bounds_.include(own.high);
  }
  return grids;
}

// Programs differ a thousandfold in their units of length, density and heat, so the look is set by what the grids hold.
Value VolumeFiles::material_for(const JobObject& object) const {
  double thickness = 0;
  double hottest = 0;
  double glow = 0;
  for (const VoxelMeasure& smoke : smokes_) thickness = std::max(thickness, smoke.most * smoke.depth);
  for (const VoxelMeasure& fire : fires_) hottest = std::max<double>(hottest, fire.most);
  for (const VoxelMeasure& fire : fires_) {
    if (fire.most > 0) glow = std::max(glow, fire.depth * std::pow(fire.most / hottest, 4));
  }

  const double metres = std::max(std::cbrt(std::abs(object.scale.x * object.scale.y * object.scale.z)), 1e-9);
  Value shader = Value::object({{"type", "principled_volume"},
                                {"color", object.color.value_or(glm::vec3(glow > 0 ? 0.25F : 0.95F))},
                                {"anisotropy", object.anisotropy},
                                {"density", thickness > 0 ? object.density * kUsualDepth / (thickness * metres) : 0},
                                {"density_attribute", attribute_for(density_.value_or(""))}});
  if (glow > 0) {
    const double tint = object.fire * kUsualGlow / (glow * metres * kStefanBoltzmann * std::pow(object.temperature, 4));
    shader = shader.with("blackbody_intensity", 1)
                 .with("blackbody_tint", tint)
                 .with("temperature", object.temperature / hottest)
                 .with("temperature_attribute", *heat_);
  }
  return reading(shown(request_.pattern), [&] {
    return check_variant(material_family, Value::object({{"type", "graph"}, {"volume", shader}}));
  });
}

std::shared_ptr<const VolumeFiles::Frame> VolumeFiles::at(int frame) const {
  if (still_) return still_;
  const auto file = files_.find(std::clamp(frame, files_.begin()->first, last_frame()));
  if (file == files_.end()) throw InputError("{}: the file for frame {} is missing", shown(request_.pattern), frame);
  return reading(shown(file->second), [&] { return store(file->second, read(VdbFile(file->second))); });
}

VolumeFiles::NamedVoxels VolumeFiles::read(const VdbFile& file) const {
  NamedVoxels grids;
  for (const std::string& name : chosen_) {
    // A shader ignores a grid that is missing, but one that a frame lacks must count as empty.
    Voxels& voxels = grids[name];
    if (has_grid(file.grids(), name)) voxels = reading("grid " + in_quotes(name), [&] { return file.read(name); });
    if (voxels.is_level_set) level_set_to_fog(voxels);
  }
  return grids;
}

std::shared_ptr<const VolumeFiles::Frame> VolumeFiles::store(const std::filesystem::path& path,
                                                             NamedVoxels grids) const {
  staging_.log.note(path);
  VolumeBuilder builder(request_.interpolation, staging_.blobs,
                        [&](std::string_view warning) { staging_.log.warn(path, warning); });
  for (auto& grid : grids) builder.add(attribute_for(grid.first), [&] { return std::move(grid.second); });
  return std::make_shared<const Frame>(Frame{builder.box(), builder.grids()});
}

int last_frame_of_volumes(const ImportedObjects& imported) {
  int last = 1;
  for (const auto& [stand_in, files] : imported.volumes) last = std::max(last, files->last_frame());
  return last;
}

std::shared_ptr<const void> place_volumes(const ImportedObjects& imported, int frame, std::vector<PlacedPart>& parts,
                                          std::vector<GridSet>& grids) {
  if (imported.volumes.empty()) return nullptr;
  const auto kept =
      std::make_shared<std::map<const VolumeFiles*, std::pair<std::shared_ptr<const VolumeFiles::Frame>, Instance>>>();
  for (PlacedPart& placed : parts) {
    const auto volume = imported.volumes.find(placed.source);
    if (volume == imported.volumes.end()) continue;
    auto& [stored, traits] = (*kept)[volume->second.get()];
    if (!stored) {
      stored = volume->second->at(frame);
      traits.grids = static_cast<int32_t>(grids.size());
      grids.push_back(stored->grids);
    }
    placed.part = &stored->box;
    placed.traits = &traits;
    placed.moves = placed.moves || volume->second->is_sequence();
  }
  std::erase_if(parts, [](const PlacedPart& placed) {
    return placed.traits != nullptr && placed.traits->grids >= 0 && placed.part->bounds.empty();
  });
  return kept;
}

}  // namespace kiln
