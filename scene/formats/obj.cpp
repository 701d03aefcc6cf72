#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/suggest.h"
#include "scene/formats/formats.h"
#include "scene/formats/line_reader.h"
#include "scene/formats/mesh_builder.h"
#include "scene/formats/mtl.h"
#include "scene/input/files.h"
#include "scene/model/creases.h"

namespace kiln {
namespace {

// Names and display hints, which change no picture.
constexpr auto kIgnored = std::to_array<std::string_view>(
    {"o", "g", "vp", "mg", "lod", "bevel", "c_interp", "d_interp", "maplib", "usemap", "shadow_obj", "trace_obj"});
constexpr auto kWithoutTriangles =
    std::to_array<std::string_view>({"l", "p", "cstype", "deg", "bmat", "step", "curv", "curv2", "surf", "parm", "trim",
                                     "hole", "scrv", "sp", "end", "con", "ctech", "stech"});

class ObjReader {
 public:
  explicit ObjReader(const ModelSource& source)
      : source_(source), content_(source.log.read_text(source.file)), lines_(source.file, content_) {}

  Model read() && {
    while (lines_.next_line()) read_statement(lines_.word());
    std::vector<Part> parts = MeshBuilder(std::move(builder_)).take_parts();
    std::vector<ModelMaterial> materials(parts.size());
    for (const auto& [style, index] : part_indices_) {
      materials[index] = material_of(style.material, parts[index]);
      if (style.smooth) add_creased_normals(parts[index]);
    }
    return rigid_model(std::move(parts), std::move(materials));
  }

 private:
  // Faces that agree in all of this make one part.
  struct Style {
    std::string_view material;
    bool smooth = true;
    bool has_normals = false;

    auto operator<=>(const Style&) const = default;
  };

  void read_statement(std::string_view keyword) {
    if (keyword == "v") {
      read_vertex();
    } else if (keyword == "f") {
      read_face();
    } else if (keyword == "vn") {
      builder_.add_normal(lines_.vector());
      lines_.expect_end();
    } else if (keyword == "vt") {
      builder_.add_uv({lines_.number(), lines_.has_word() ? lines_.number() : 0});
    } else if (keyword == "usemtl") {
      style_.material = lines_.name();
    } else if (keyword == "s") {
      style_.smooth = lines_.peek_word() != "off" && lines_.peek_word() != "0";
    } else if (keyword == "mtllib") {
      read_libraries();
    } else if (std::ranges::count(kWithoutTriangles, keyword) > 0) {
      source_.log.warn(source_.file, "points, lines and free-form surfaces are not drawn");
    } else if (std::ranges::count(kIgnored, keyword) == 0) {
      lines_.fail(fmt::format("{} is not an OBJ statement", in_quotes(keyword)));
    }
  }

  // After the position comes a weight, or a colour with or without alpha.
  void read_vertex() {
    builder_.add_position(lines_.vector());
    glm::dvec4 extra(0);
    int count = 0;
    while (count < 4 && lines_.has_word()) extra[count++] = lines_.number();
    if (count == 2) lines_.fail("a vertex has 3 numbers, or 6 with a colour");
    if (count < 3) return;
    colors_.resize(builder_.position_count() - 1, MeshBuilder::kNone);
    colors_.push_back(builder_.add_color(extra));
  }

  // They count from 1, or back from the latest.
  uint32_t index_in(std::string_view word, size_t count, std::string_view noun) const {
    const int64_t written = lines_.integer_in(word);
    const int64_t index = written < 0 ? written + static_cast<int64_t>(count) : written - 1;
    if (index < 0 || std::cmp_greater_equal(index, count)) {
      lines_.fail(fmt::format("index {} is out of range: there are {} {} so far", written, count, noun));
    }
    return static_cast<uint32_t>(index);
  }

  MeshBuilder::Corner read_corner() {
    std::string_view word = lines_.word();
    const auto next_field = [&] {
      const std::string_view field(word.begin(), std::ranges::find(word, '/'));
      word.remove_prefix(std::min(field.size() + 1, word.size()));
      return field;
    };
    MeshBuilder::Corner corner{.position = index_in(next_field(), builder_.position_count(), "vertices")};
    if (const std::string_view uv = next_field(); !uv.empty()) corner.uv = index_in(uv, builder_.uv_count(), "uvs");
    if (!word.empty()) corner.normal = index_in(word, builder_.normal_count(), "normals");
    if (corner.position < colors_.size()) corner.color = colors_[corner.position];
    return corner;
  }

  void read_face() {
    corners_.clear();
    while (lines_.has_word()) corners_.push_back(read_corner());
    if (corners_.size() < 3) lines_.fail("a face needs at least three corners");
    style_.has_normals = corners_[0].normal != MeshBuilder::kNone;
    const Style style{style_.material, style_.smooth || style_.has_normals, style_.has_normals};
    try {
      builder_.add_polygon(part_indices_.try_emplace(style, part_indices_.size()).first->second, corners_);
    } catch (const InputError& error) {
      lines_.fail(error.what());
    }
  }

  // The line holds one name with spaces in it, or several names.
  void read_libraries() {
    LineReader words = lines_;
    const std::string_view whole = lines_.name();
    if (read_library(whole)) return;
    bool found_all = true;
    while (words.has_word()) found_all &= read_library(words.word());
    if (!found_all) missing_libraries_.insert(source_.pictures.add_companion(source_.file, whole));
  }

  bool read_library(std::string_view written) {
    const std::optional<std::filesystem::path> file = find_companion(source_.file, written);
    if (file && libraries_read_.insert(*file).second) read_mtl(*file, source_, library_);
    return file.has_value();
  }

  ModelMaterial material_of(std::string_view name, const Part& part) const {
    if (const auto found = library_.find(name); found != library_.end()) return to_pbr(found->second, source_);
    ModelMaterial plain = plain_material(std::string(name), part);
    // Blender writes these two for a face that has no material.
    if (name.empty() || name == "(null)" || name == "None") return plain;
    plain.unused_files = missing_libraries_;
    if (missing_libraries_.empty())
      source_.log.warn(source_.file, fmt::format("no library has the material {}, so it is plain", in_quotes(name)));
    return plain;
  }

  const ModelSource& source_;
  std::string content_;
  LineReader lines_;
  MeshBuilder builder_;
  // For each position, the index of its colour.
  std::vector<uint32_t> colors_;
  std::vector<MeshBuilder::Corner> corners_;
  Style style_;
  std::map<Style, uint32_t> part_indices_;
  MaterialLibrary library_;
  std::set<std::filesystem::path> libraries_read_;
  std::set<Pictures::Ticket> missing_libraries_;
};

}  // namespace

Model import_obj(const ModelSource& source) { return ObjReader(source).read(); }

}  // namespace kiln
