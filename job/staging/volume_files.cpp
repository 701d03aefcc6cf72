#include "job/staging/volume_files.h"

#include <fmt/format.h>

#include <deque>
#include <numbers>

#include "core/suggest.h"
#include "import/files.h"
#include "import/volume/vdb_file.h"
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
constexpr auto kHeatNames = std::to_array<std::string_view>({"flame", "flames", "fire", "temperature", "heat"});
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

Voxels read_as_fog(const VdbFile& file, const std::string& name) {
  Voxels voxels = file.read(name);
  if (voxels.is_level_set) level_set_to_fog(voxels);
  return voxels;
}

// Measures a grid, and widens the bounds to hold it.
VoxelMeasure survey(const VdbFile& file, const std::string& name, int power, Bounds& bounds) {
  if (!has_grid(file.grids(), name)) return {};
  Voxels voxels = reading("grid " + in_quotes(name), [&] { return read_as_fog(file, name); });
  repair(voxels);
  if (const Bounds own = bounds_of(voxels, 0.5); !own.empty()) {
    bounds.include(own.low);
    bounds.include(own.high);
  }
  return measure(voxels, power);
}

// An attribute needs a name.
std::string attribute_for(const std::string& grid) { return grid.empty() ? "density" : grid; }

bool reads_grid(const std::string& material, const std::string& grid) {
  const bool is_usual = grid == "density" || grid == "color" || grid == "flame" || grid == "temperature";
  return material.find(':' + Value(attribute_for(grid)).dump()) != std::string::npos ||
         (is_usual && material.find(R"("volume_info")") != std::string::npos);
}

}  // namespace

VolumeFiles::VolumeFiles(const JobObject& object, const std::optional<Value>& material, const Staging& staging)
    : staging_(staging),
      pattern_(object.file),
      interpolation_(object.interpolation),
      material_(material.value_or(Value())) {
  for (const auto& [number, file] : find_numbered_files(pattern_)) files_[number - object.frame_offset] = file;
  if (files_.empty()) files_[1] = pattern_;
  material ? choose_grids() : choose_material(object, object.scale);
  if (bounds_.empty()) throw InputError("{}: its grids are empty", shown(pattern_));
  if (!is_sequence()) still_ = store(files_.begin()->second);
}

std::vector<std::filesystem::path> VolumeFiles::samples() const {
  const size_t count = std::min(files_.size(), kSamples);
  std::vector<std::filesystem::path> paths;
  for (size_t i = 1; i <= count; ++i) paths.push_back(std::next(files_.begin(), i * files_.size() / count - 1)->second);
  return paths;
}

// Programs differ a thousandfold in their units of length, density and heat, so the look is set by what the grids hold.
void VolumeFiles::choose_material(const JobVolume& look, const glm::dvec3& scale) {
  std::optional<std::string> density;
  std::optional<std::string> heat;
  double thickness = 0;
  std::vector<VoxelMeasure> fires;
  for (const std::filesystem::path& path : samples()) {
    reading(shown(path), [&] {
      const VdbFile file(path);
      if (!density) density = density_among(file.grids(), look.grid);
      if (!heat && look.fire > 0) heat = heat_among(file.grids());
      const VoxelMeasure smoke = density ? survey(file, *density, 1, bounds_) : VoxelMeasure();
      thickness = std::max(thickness, smoke.most * smoke.depth);
      if (heat) fires.push_back(survey(file, *heat, 4, bounds_));
    });
  }
  if (!density && !heat) throw InputError("{}: it has no grid of density or of heat", shown(pattern_));
  double hottest = 0;
  double glow = 0;
  for (const VoxelMeasure& fire : fires) hottest = std::max<double>(hottest, fire.most);
  for (const VoxelMeasure& fire : fires) glow = std::max(glow, fire.depth * std::pow(fire.most / hottest, 4));

  const double metres = std::max(std::cbrt(std::abs(scale.x * scale.y * scale.z)), 1e-9);
  Value shader = Value::object({{"type", "principled_volume"},
                                {"color", look.color.value_or(glm::vec3(glow > 0 ? 0.25F : 0.95F))},
                                {"anisotropy", look.anisotropy},
                                {"density", thickness > 0 ? look.density * kUsualDepth / (thickness * metres) : 0},
                                {"density_attribute", attribute_for(density.value_or(""))}});
  if (density) grids_.insert(*density);
  if (glow > 0) {
    grids_.insert(*heat);
    const double tint = look.fire * kUsualGlow / (glow * metres * kStefanBoltzmann * std::pow(look.temperature, 4));
    shader = shader.with("blackbody_intensity", 1)
                 .with("blackbody_tint", tint)
                 .with("temperature", look.temperature / hottest)
                 .with("temperature_attribute", *heat);
  }
  material_ = reading(shown(pattern_), [&] {
    return check_variant(material_family, Value::object({{"type", "graph"}, {"volume", shader}}));
  });
}

void VolumeFiles::choose_grids() {
  const std::string text = material_.dump();
  std::set<std::string> unread;
  for (const std::filesystem::path& path : samples()) {
    reading(shown(path), [&] {
      const VdbFile file(path);
      for (const VdbGrid& grid : file.grids()) {
        if (!reads_grid(text, grid.name)) {
          unread.insert(in_quotes(grid.name));
          continue;
        }
        grids_.insert(grid.name);
        survey(file, grid.name, 1, bounds_);
      }
    });
  }
  if (grids_.empty())
    throw InputError("{}: its material reads none of its grids: {}", shown(pattern_), fmt::join(unread, ", "));
}

std::shared_ptr<const VolumeFiles::Frame> VolumeFiles::at(int frame) const {
  if (still_) return still_;
  const auto file = files_.find(std::clamp(frame, files_.begin()->first, last_frame()));
  if (file == files_.end()) throw InputError("{}: the file for frame {} is missing", shown(pattern_), frame);
  return store(file->second);
}

std::shared_ptr<const VolumeFiles::Frame> VolumeFiles::store(const std::filesystem::path& path) const {
  staging_.log.note(path);
  return reading(shown(path), [&] {
    const VdbFile file(path);
    VolumeBuilder builder(interpolation_, staging_.blobs,
                          [&](std::string_view warning) { staging_.log.warn(path, warning); });
    // A shader ignores a grid that is missing, but one that a frame lacks must count as empty.
    for (const std::string& name : grids_)
      builder.add(attribute_for(name),
                  [&] { return has_grid(file.grids(), name) ? read_as_fog(file, name) : Voxels(); });
    return std::make_shared<const Frame>(Frame{builder.box(), builder.grids()});
  });
}

int last_frame_of_volumes(const ImportedObjects& imported) {
  int last = 1;
  for (const auto& [stand_in, files] : imported.volumes) last = std::max(last, files->last_frame());
  return last;
}

std::shared_ptr<const void> place_volumes(const ImportedObjects& imported, int frame, std::vector<PlacedPart>& parts,
                                          std::vector<GridSet>& grids) {
  if (imported.volumes.empty()) return nullptr;
  const auto kept = std::make_shared<std::deque<std::pair<std::shared_ptr<const VolumeFiles::Frame>, Instance>>>();
  for (PlacedPart& placed : parts) {
    const auto volume = imported.volumes.find(placed.source);
    if (volume == imported.volumes.end()) continue;
    const auto& [stored, traits] =
        kept->emplace_back(volume->second->at(frame), Instance{.grids = static_cast<int32_t>(grids.size())});
    grids.push_back(stored->grids);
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
