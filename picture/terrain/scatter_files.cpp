#include "picture/terrain/scatter_files.h"

#include <charconv>
#include <limits>

#include "picture/terrain/model_glb.h"
#include "picture/terrain/write_in_order.h"
#include "scene/terrain/engine_sizes.h"
#include "shaders/terrain/support/scatter.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

// One line of text. Its numbers have no trailing zeros, and are printed as integers, which is several times quicker.
class TextLine {
 public:
  template <int kDecimals>
  TextLine& number(double value, std::string_view after) {
    constexpr int64_t kUnit = std::array{1, 10, 100, 1000, 10'000}[kDecimals];
    const double magnitude = std::min(std::abs(value) * kUnit, 1e18) + 0.5;
    const auto units = static_cast<int64_t>(magnitude);
    if (value < 0 && units > 0) *end_++ = '-';
    end_ = std::to_chars(end_, letters_.end(), units / kUnit).ptr;
    if (const int64_t fraction = units % kUnit; fraction > 0) {
      // The leading 1 keeps the fraction's leading zeros, and then becomes the point.
      char* point = std::exchange(end_, std::to_chars(end_, letters_.end(), kUnit + fraction).ptr);
      *point = '.';
      while (end_[-1] == '0') --end_;
    }
    return words(after);
  }

  TextLine& words(std::string_view text) {
    end_ = std::ranges::copy(text, end_).out;
    return *this;
  }

  void append_to(std::string& text) const { text.append(letters_.data(), end_ - letters_.data()); }

 private:
  std::array<char, 512> letters_;
  char* end_ = letters_.data();
};

// Godot cannot name a mesh inside another file, so each variant's node fetches it for its children.
constexpr std::string_view kGodotScript = R"([sub_resource type="GDScript" id="script"]
script/source = "@tool
extends Node3D

@export var model: PackedScene


func _ready():
	var scene := model.instantiate()
	var mesh: Mesh = scene.find_children(\"*\", \"MeshInstance3D\")[0].mesh
	scene.free()
	for patch in get_children():
		if patch is MultiMeshInstance3D:
			patch.multimesh.mesh = mesh
"
)";

// Godot culls a MultiMesh, and chooses its level of detail, as a whole. So each has just one square of the map.
std::vector<std::vector<ScatterPoint>> patches_of(std::span<const ScatterPoint> points, double side) {
  std::map<std::pair<double, double>, size_t> indices;
  std::vector<std::vector<ScatterPoint>> patches;
  for (const ScatterPoint& point : points) {
    const auto [entry, is_new] =
        indices.try_emplace({std::floor(point.position.z / side), std::floor(point.position.x / side)}, patches.size());
    if (is_new) patches.emplace_back();
    patches[entry->second].push_back(point);
  }
  return patches;
}

void append_multimesh(std::string_view name, std::span<const ScatterPoint> points, std::string& text) {
  text += fmt::format(
      "\n[sub_resource type=\"MultiMesh\" id=\"{}\"]\ntransform_format = 1\ninstance_count = {}\n"
      "buffer = PackedFloat32Array(",
      name, points.size());
  for (const ScatterPoint& point : points) {
    const glm::mat4x3 transform = point.transform();
    TextLine line;
    for (int cell = 0; cell < 12; ++cell) line.number<4>(transform[cell % 4][cell / 4], ",");
    line.append_to(text);
  }
  text.back() = ')';
  text += '\n';
}

std::string godot_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) quoted += letter == '"' ? std::string("\\\"") : std::string(1, letter);
  return quoted + '"';
}

}  // namespace

const Product& ScatterFile::heights() const {
  return *std::ranges::find(bake_.products, product_.place, &Product::place);
}

void ScatterFile::stand_on_heights(std::vector<ScatterPoint>& points) const {
  const TileSampler sampler(bake_.grid.resized(heights().tiling.grid));
  const auto locate = [&](const ScatterPoint& point) { return sampler.locate({point.position.x, point.position.z}); };
  glm::ivec2 low(std::numeric_limits<int>::max());
  glm::ivec2 high(0);
  for (const ScatterPoint& point : points) {
    low = glm::min(low, glm::ivec2(locate(point)));
    high = glm::max(high, glm::ivec2(locate(point)) + 2);
  }
  const Image ground = rasters_.at(heights().output_id()).read(Rect::between(low.x, low.y, high.x, high.y));
  for (ScatterPoint& point : points) point.position.y = TileSampler::read(ground, locate(point));
}

std::vector<ScatterPoint> ScatterFile::read(int tile) const {
  std::vector<ScatterPoint> points = unpack_list<ScatterPoint>(list().read(list().tiling.rect(tile)));
  if (product_.engine == GameEngine::kNone || points.empty()) return points;
  if (heights().resized && heights().sources[0] == node().wires.at("input")) stand_on_heights(points);

  // Unreal centres a landscape. Unity has its south-west corner at the origin, and Terrain3D its north-west one.
  const MapGrid grid = bake_.grid.resized(heights().tiling.grid);
  glm::dvec2 middle(0);
  if (product_.engine == GameEngine::kUnity) middle = grid.extent * glm::dvec2(0.5, -0.5);
  if (product_.engine == GameEngine::kGodot)
    middle = grid.extent / 2.0 + glm::dvec2(GodotLayout(heights().tiling).corner) * grid.spacing();
  for (ScatterPoint& point : points) point.position += glm::vec3(middle.x, 0, middle.y);
  return points;
}

std::vector<std::vector<ScatterPoint>> ScatterFile::read_by_variant() const {
  std::vector<std::vector<ScatterPoint>> variants(variant_count(node().parameters));
  for (int tile = 0; tile < list().tiling.count(); ++tile) {
    for (const ScatterPoint& point : read(tile)) variants[point.variant(variants.size())].push_back(point);
  }
  return variants;
}

void ScatterFile::write_csv(const fs::path& path) const {
  const int variants = variant_count(node().parameters);
  AtomicFile file(path);
  file.append("x,y,z,scale,yaw,up_x,up_y,up_z,variant\n");
  write_in_order(file, list().tiling.count(), [&](int tile, std::string& text) {
    const std::vector<ScatterPoint> points = read(tile);
    text.reserve(points.size() * 56);
    for (const ScatterPoint& point : points) {
      const glm::vec3 up = point.up();
      TextLine line;
      for (int axis = 0; axis < 3; ++axis) line.number<3>(point.position[axis], ",");
      line.number<3>(point.scale, ",").number<2>(point.yaw(), ",");
      for (int axis = 0; axis < 3; ++axis) line.number<4>(up[axis], ",");
      line.number<0>(static_cast<double>(point.variant(variants)), "\n").append_to(text);
    }
  });
  file.commit();
}

// Unreal's axes are east, south and up, in centimetres. They are left-handed, so rotations change their sense.
void ScatterFile::write_unreal_table(const fs::path& path) const {
  const int variants = variant_count(node().parameters);
  AtomicFile file(path);
  file.append("Name,Transform,Variant\n");
  write_in_order(file, list().tiling.count(), [&](int tile, std::string& text) {
    for (int index = 0; const ScatterPoint& point : read(tile)) {
      const glm::quat turn = point.rotation();
      const glm::dvec3 place = glm::dvec3(point.position) * 100.0;
      TextLine line;
      line.words("B").number<0>(tile, "P").number<0>(index++, ",\"(Rotation=(X=");
      line.number<4>(-turn.x, ",Y=").number<4>(-turn.z, ",Z=").number<4>(-turn.y, ",W=");
      line.number<4>(turn.w, "),Translation=(X=");
      line.number<1>(place.x, ",Y=").number<1>(place.z, ",Z=").number<1>(place.y, "),Scale3D=(X=");
      line.number<3>(point.scale, ",Y=").number<3>(point.scale, ",Z=").number<3>(point.scale, "))\",");
      line.number<0>(static_cast<double>(point.variant(variants)), "\n").append_to(text);
    }
  });
  file.commit();
}

void ScatterFile::write_godot_scene(const fs::path& path) const {
  constexpr double kPatchSpacings = 64;
  const double patch_side = kPatchSpacings * node().parameters["spacing"].precise_number();
  const std::vector<std::vector<ScatterPoint>> variants = read_by_variant();
  AtomicFile file(path);
  file.append("[gd_scene format=3]\n\n");
  for (const Product& model : bake_.products) {
    if (model.content != ProductContent::kModel || model.place != product_.place || model.sources != product_.sources)
      continue;
    file.append(fmt::format("[ext_resource type=\"PackedScene\" path={} id=\"model_{}\"]\n",
                            godot_string(fs::path(model.file(0)).filename().string()), model.variant));
  }
  file.append(fmt::format("\n{}", kGodotScript));
  std::string nodes = "\n[node name=\"Scatter\" type=\"Node3D\"]\n";
  for (size_t variant = 0; variant < variants.size(); ++variant) {
    const std::vector<std::vector<ScatterPoint>> patches = patches_of(variants[variant], patch_side);
    write_in_order(file, static_cast<int>(patches.size()), [&](int patch, std::string& text) {
      append_multimesh(fmt::format("points_{}_{}", variant, patch), patches[patch], text);
    });
    nodes += fmt::format(R"node(
[node name="Variant{0}" type="Node3D" parent="."]
script = SubResource("script")
model = ExtResource("model_{0}")
)node",
                         variant);
    for (size_t patch = 0; patch < patches.size(); ++patch) {
      nodes += fmt::format(R"node(
[node name="Patch{1}" type="MultiMeshInstance3D" parent="Variant{0}"]
multimesh = SubResource("points_{0}_{1}")
)node",
                           variant, patch);
    }
  }
  file.append(nodes);
  file.commit();
}

void ScatterFile::write_glb(const fs::path& path) const {
  const ModelVariants& model = bake_.models.at(node().name);
  ModelGlb glb(*rasters_.at(models_output()).blobs, path);
  if (product_.content == ProductContent::kModel) {
    glb.add_model(path.stem().string(), model.at(product_.variant));
    glb.write();
    return;
  }
  const std::vector<std::vector<ScatterPoint>> variants = read_by_variant();
  for (size_t variant = 0; variant < variants.size(); ++variant)
    glb.add_instances(fmt::format("{}_{}", node().name, variant), model.at(variant), variants[variant]);
  // Unity's importers mirror x, where its terrain's heights mirror z.
  glb.write(product_.engine == GameEngine::kUnity);
}

void ScatterFile::write(const fs::path& folder) const {
  const fs::path path = folder / product_.file(0);
  if (product_.format == TerrainFormat::kGlb) {
    write_glb(path);
  } else if (product_.format == TerrainFormat::kGodotScene) {
    write_godot_scene(path);
  } else if (product_.engine == GameEngine::kUnreal) {
    write_unreal_table(path);
  } else {
    write_csv(path);
  }
}

}  // namespace kiln
