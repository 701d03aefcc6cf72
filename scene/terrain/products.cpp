#include "scene/terrain/products.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/error.h"
#include "core/suggest.h"
#include "core/text.h"
#include "scene/stored.h"
#include "scene/terrain/engine_sizes.h"
#include "shaders/terrain/support/scatter.h"

namespace kiln {
namespace {

constexpr int kMaxFiles = 65536;
constexpr size_t kMaxOutputs = 256;
constexpr size_t kMaxLayers = 16;
constexpr int kMaxMeshSide = 4097;
constexpr int kSplatChannels = 4;

constexpr auto kFormats = std::to_array<std::pair<std::string_view, TerrainFormat>>({
    {".png", TerrainFormat::kPng},
    {".r16", TerrainFormat::kRaw},
    {".raw", TerrainFormat::kRaw},
    {".exr", TerrainFormat::kExr},
    {".tif", TerrainFormat::kGeoTiff},
    {".tiff", TerrainFormat::kGeoTiff},
    {".glb", TerrainFormat::kGlb},
    {".obj", TerrainFormat::kObj},
    {".csv", TerrainFormat::kCsv},
    {".geojson", TerrainFormat::kGeoJson},
    {".tscn", TerrainFormat::kGodotScene},
});

std::optional<TerrainFormat> format_of(std::string_view extension) {
  for (const auto& [known, format] : kFormats) {
    if (known == lower_case(extension)) return format;
  }
  return {};
}

// Turns one entry of "outputs" into products.
class OutputReader {
 public:
  OutputReader(Value written, std::string place, const NodeGraph& graph, const MapGrid& grid,
               const CheckContext& context)
      : written_(std::move(written)),
        output_(from_stored<TerrainOutput>(written_)),
        layers_(output_.layers.value_or(std::vector<std::string>())),
        graph_(graph),
        grid_(grid),
        context_(context),
        base_{.place = std::move(place)} {}

  std::vector<Product> read() {
    if (layers_.size() > kMaxLayers) fail("layers", fmt::format("there are more than {} layers", kMaxLayers));
    if (output_.preset) {
      read_preset();
      add_preset_points();
    } else {
      read_file();
    }
    return std::move(products_);
  }

 private:
  [[noreturn]] void fail(std::string_view key, std::string_view cause) const {
    refuse(context_, written_.has(key) ? place_of(base_.place, key) : base_.place, cause);
  }

  void allow_only(std::initializer_list<std::string_view> keys, std::string_view kind) const {
    for (const auto& [key, value] : written_.entries()) {
      if (std::ranges::count(keys, key) == 0) fail(key, fmt::format("\"{}\" does not apply to {}", key, kind));
    }
  }

  std::string checked_path(std::string_view key, const std::string& path) const {
    if (!stays_in_folder(path))
      fail(key, fmt::format("{} is not a plain name inside the output folder", in_quotes(path)));
    return std::filesystem::path(path).lexically_normal().string();
  }

  Product& add(std::string stem, std::string_view extension, ProductContent content) {
    Product& product = products_.emplace_back(base_);
    product.stem = std::move(stem);
    product.extension = extension;
    product.format = format_of(extension).value();
    product.content = content;
    return product;
  }

  void connect(Product& product, std::string_view key, const std::optional<std::string>& reference,
               bool needs_number) const {
    if (!reference) fail(key, fmt::format("\"{}\" is missing", key));
    const std::string place = place_of(base_.place, key);
    const NodePort port = graph_.find(*reference, context_, place);
    if ((graph_[port].signal == Signal::kPoints) != product.is_scattered()) {
      fail(key, in_quotes(*reference) + (product.is_scattered() ? " is not a scatter node"
                                                                : " is a set of points, which go in a .csv or a .glb"));
    }
    product.sources.push_back(needs_number ? graph_.find_number(*reference, context_, place) : port);
    product.source_names.push_back(*reference);
  }

  Product& add_numbers(std::string stem, std::string_view extension) {
    Product& product = add(std::move(stem), extension, ProductContent::kNumbers);
    connect(product, "node", output_.node, true);
    if (product.format == TerrainFormat::kPng || product.format == TerrainFormat::kRaw) product.bits = 16;
    if (output_.bits) {
      product.bits = *output_.bits;
      if (product.format != TerrainFormat::kPng && product.format != TerrainFormat::kGeoTiff) {
        fail("bits", "\"bits\" applies only to .png and .tif files");
      }
    }
    if (!output_.range.empty()) {
      if (!product.is_quantized()) {
        fail("range", "\"range\" applies only to 8- and 16-bit files");
      }
      product.range = glm::dvec2(output_.range.at(0), output_.range.at(1));
      if (product.range->x >= product.range->y) fail("range", "the first number must be the lower");
    }
    return product;
  }

  void add_color(const std::string& stem) {
    if (output_.color) connect(add(stem, ".png", ProductContent::kColors), "color", output_.color, false);
  }

  void add_weights(std::string stem, int first_layer, int channels) {
    Product& product = add(std::move(stem), ".png", ProductContent::kWeights);
    product.first_layer = first_layer;
    product.layer_channels = channels;
    for (const std::string& layer : layers_) connect(product, "layers", layer, true);
  }

  void add_splat_maps(const std::string& stem) {
    const auto layers = static_cast<int>(layers_.size());
    for (int first = 0; first < layers; first += kSplatChannels) {
      add_weights(layers > kSplatChannels ? fmt::format("{}_{}", stem, first / kSplatChannels) : stem, first,
                  kSplatChannels);
    }
  }

  void read_preset() {
    allow_only({"preset", "node", "folder", "size", "layers", "color", "points", "range", "tile", "shared_edges"},
               "a preset");
    const std::string& name = *output_.preset;
    base_.engine = engine_named(name);
    const Size size = output_.size.value_or(grid_.size);
    base_.resized = size != grid_.size;
    try {
      base_.tiling = tiling_for_engine(base_.engine, grid_.resized(size), output_);
    } catch (const InputError& error) {
      fail("preset", error.what());
    }
    const std::string folder = checked_path("folder", output_.folder.value_or(name) + "/");
    base_.output_name = folder;
    constexpr std::array<std::string_view, 4> kHeightExtensions{"", ".png", ".raw", ".exr"};
    add_numbers(folder + "height", kHeightExtensions.at(static_cast<size_t>(base_.engine)));
    connect(add(folder + "normal", ".png", ProductContent::kNormalsOfHeights), "node", output_.node, true);
    add_color(folder + "color");
    if (base_.engine == GameEngine::kGodot) {
      if (layers_.empty()) return;
      Product& control = add(folder + "control", ".exr", ProductContent::kControl);
      for (const std::string& layer : layers_) connect(control, "layers", layer, true);
      control.layer_channels = static_cast<int>(control.sources.size());
      return;
    }
    if (base_.engine == GameEngine::kUnity) {
      add_splat_maps(folder + "splat");
      return;
    }
    int index = 0;
    for (const std::string& layer : layers_) {
      add_weights(checked_path("layers", fmt::format("{}weight_{}", folder, layer)), index++, 1);
    }
  }

  // One file, whatever the tiles and the size of the preset that it is in.
  Product& add_scattered(std::string stem, std::string_view extension, ProductContent content, std::string_view key,
                         const std::string& node) {
    Product& product = add(std::move(stem), extension, content);
    product.tiling = {grid_.size, grid_.size};
    product.resized = false;
    connect(product, key, node, false);
    return product;
  }

  void add_preset_points() {
    std::vector<std::string> all;
    for (const int index : graph_.nodes_on(graph_.find(output_.node.value_or(""), context_, base_.place))) {
      if (graph_[{index}].signal == Signal::kPoints) all.push_back(graph_[{index}].name);
    }
    constexpr std::array<std::string_view, 4> kExtensions{"", ".csv", ".glb", ".tscn"};
    for (const std::string& node : output_.points.value_or(all)) {
      const std::string stem = checked_path("points", base_.output_name + node);
      const std::string_view extension = kExtensions.at(static_cast<size_t>(base_.engine));
      const NodePort port = add_scattered(stem, extension, ProductContent::kPoints, "points", node).sources[0];
      if (base_.engine == GameEngine::kUnity) continue;
      for (int variant = 0; variant < variant_count(graph_[port].parameters); ++variant)
        add_scattered(fmt::format("{}_{}", stem, variant), ".glb", ProductContent::kModel, "points", node).variant =
            variant;
    }
  }

  bool names_points() const {
    return output_.node &&
           graph_[graph_.find(*output_.node, context_, place_of(base_.place, "node"))].signal == Signal::kPoints;
  }

  void read_file() {
    if (!output_.file) fail("file", R"(an output needs a "file" or a "preset")");
    const std::string file = checked_path("file", *output_.file);
    base_.output_name = file;
    const std::string extension = std::filesystem::path(file).extension().string();
    const std::string stem = file.substr(0, file.size() - extension.size());
    const std::optional<TerrainFormat> known = format_of(extension);
    if (!known || known == TerrainFormat::kGodotScene)
      fail("file", "the name must end in .png, .r16, .raw, .exr, .tif, .glb, .obj, .csv or .geojson");

    const Size tile = output_.tile.value_or(grid_.size);
    base_.tiling = {grid_.size, tile, output_.shared_edges.value_or(false)};
    if ((*known == TerrainFormat::kCsv || *known == TerrainFormat::kGlb) && names_points()) {
      allow_only({"file", "node"}, "points");
      add_scattered(stem, extension, ProductContent::kPoints, "node", *output_.node);
    } else if (*known == TerrainFormat::kCsv || *known == TerrainFormat::kGeoJson) {
      read_lines(stem, extension);
    } else if (*known == TerrainFormat::kGlb || *known == TerrainFormat::kObj) {
      read_mesh(stem, extension);
    } else if (output_.layers) {
      allow_only({"file", "layers", "tile", "shared_edges"}, "a splat map");
      if (*known != TerrainFormat::kPng) fail("file", "a splat map must be a .png");
      if (layers_.empty()) fail("layers", "the list is empty");
      add_splat_maps(stem);
    } else {
      read_map(stem, extension, *known);
    }
  }

  void read_map(const std::string& stem, const std::string& extension, TerrainFormat format) {
    Product probe;
    connect(probe, "node", output_.node, format == TerrainFormat::kRaw || format == TerrainFormat::kGeoTiff);
    const Signal signal = graph_[probe.sources[0]].signal;
    if (signal == Signal::kNumber) {
      allow_only({"file", "node", "bits", "range", "tile", "shared_edges"}, "a map of heights or other numbers");
      add_numbers(stem, extension);
      return;
    }
    allow_only({"file", "node", "tile", "shared_edges"}, "a colour or normal map");
    connect(add(stem, extension, signal == Signal::kColor ? ProductContent::kColors : ProductContent::kNormals), "node",
            output_.node, false);
  }

  void read_mesh(const std::string& stem, const std::string& extension) {
    allow_only({"file", "node", "color", "lods", "tile"}, "a mesh");
    base_.tiling.shared_edges = true;
    const Rect largest = base_.tiling.rect(0);
    if (std::max(largest.width, largest.height) > kMaxMeshSide) {
      fail("tile", fmt::format("a mesh can be at most {} samples a side; split it with \"tile\"", kMaxMeshSide));
    }
    add_color(stem + "_color");
    Product& mesh = add_numbers(stem, extension);
    if (output_.color) mesh.texture_stem = stem + "_color";
    mesh.levels_of_detail = output_.lods.value_or(1);
    if (mesh.sources[0].result == 0 || !output_.node->ends_with(".water")) return;
    allow_only({"file", "node", "color", "tile"}, "a mesh of water");
    mesh.content = ProductContent::kWater;
    connect(mesh, "node", graph_[mesh.sources[0]].name + ".depth", true);
  }

  void read_lines(const std::string& stem, const std::string& extension) {
    allow_only({"file", "node"}, "lines");
    Product& product = add(stem, extension, ProductContent::kLines);
    connect(product, "node", output_.node, false);
    if (!graph_[product.sources[0]].type->has_lines)
      fail("node", fmt::format("{} has no lines to write, as a road, a river or a lake has", in_quotes(*output_.node)));
    product.sources[0].result = kLinesResult;
  }

  Value written_;
  TerrainOutput output_;
  std::vector<std::string> layers_;
  const NodeGraph& graph_;
  const MapGrid& grid_;
  const CheckContext& context_;
  Product base_;
  std::vector<Product> products_;
};

// Names that differ only in case are one file on Windows and macOS.
void expect_distinct_files(const std::vector<Product>& products, const CheckContext& context) {
  std::set<std::string> files{std::string(kPreviewFile), std::string(kManifestFile), std::string(kStagingFolder)};
  std::set<std::string> folders;
  for (const Product& product : products) {
    const int64_t count = int64_t{product.tiling.columns()} * product.tiling.rows() * product.levels_of_detail;
    if (std::ssize(files) + count > kMaxFiles) {
      refuse(context, product.place,
             fmt::format("the bake would write more than {} files; use larger tiles", kMaxFiles));
    }
    for (const std::string& file : product.files()) {
      const std::string name = lower_case(file);
      bool taken = !files.insert(name).second || folders.contains(name);
      for (size_t slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
        taken |= files.contains(*folders.insert(name.substr(0, slash)).first);
      }
      if (taken) refuse(context, product.place, fmt::format("the bake already uses the name {}", in_quotes(file)));
    }
  }
}

}  // namespace

bool stays_in_folder(std::string_view path) {
  const auto is_unsafe = [](unsigned char letter) { return letter < ' ' || letter == 0x7f || letter == '\\'; };
  const auto is_special = [](const std::filesystem::path& part) { return part == ".." || part == "/"; };
  return !path.empty() && std::ranges::none_of(path, is_unsafe) &&
         std::ranges::none_of(std::filesystem::path(path), is_special);
}

Tiling ExportTiling::cells() const {
  const int shared = shared_edges ? 1 : 0;
  return {{grid.width - shared, grid.height - shared}, {tile.width - shared, tile.height - shared}};
}

Rect ExportTiling::rect(int index) const {
  const Rect own = cells().rect(index);
  return shared_edges ? Rect{own.x, own.y, own.width + 1, own.height + 1} : own;
}

std::string Product::tile_suffix(int tile) const {
  if (tiling.count() == 1) return {};
  const int column = tile % tiling.columns();
  const int row = tile / tiling.columns();
  if (engine != GameEngine::kUnity) return fmt::format("_x{}_y{}", column, row);
  // Unity's batch import counts tiles from the south, and sorts their names as text.
  const size_t digits = std::to_string(std::max(tiling.columns(), tiling.rows()) - 1).size();
  return fmt::format("_{:0{}}_{:0{}}", column, digits, tiling.rows() - 1 - row, digits);
}

std::string Product::file(int tile, int level) const {
  return stem + tile_suffix(tile) + (levels_of_detail > 1 ? fmt::format("_lod{}", level) : "") + extension;
}

std::vector<std::string> Product::files() const {
  std::vector<std::string> names;
  for (int tile = 0; tile < tiling.count(); ++tile) {
    for (int level = 0; level < levels_of_detail; ++level) names.push_back(file(tile, level));
    if (format == TerrainFormat::kObj && !texture_stem.empty()) names.push_back(material_file(tile));
  }
  return names;
}

OutputId Product::output_id() const {
  std::string name = "field";
  if (content == ProductContent::kNormalsOfHeights)
    name = engine == GameEngine::kUnreal ? "normals down" : "normals up";
  for (const NodePort source : sources) name += fmt::format(" {}.{}", source.node, source.result);
  if (resized) name += fmt::format(" at {} x {}", tiling.grid.width, tiling.grid.height);
  return {.kind = OutputKind::kMap, .map = name};
}

std::vector<Product> list_products(const Value& outputs, const NodeGraph& graph, const MapGrid& grid,
                                   const CheckContext& context) {
  std::vector<Product> products;
  size_t index = 0;
  for (const Value& output : outputs.items()) {
    const std::string place = place_of("outputs", index++);
    if (index > kMaxOutputs) refuse(context, place, fmt::format("there are more than {} outputs", kMaxOutputs));
    std::ranges::move(OutputReader(output, place, graph, grid, context).read(), std::back_inserter(products));
  }
  expect_distinct_files(products, context);
  return products;
}

}  // namespace kiln
