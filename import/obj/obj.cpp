#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include "core/error.h"
#include "core/suggest.h"
#include "import/files.h"
#include "import/model/import_model.h"
#include "import/model/line_reader.h"
#include "import/model/mesh_builder.h"
#include "import/model/repair.h"
#include "import/obj/mtl.h"

namespace kiln {
namespace {

// Names, display hints, and some programs' skin weights and subdivision tags, which change no picture.
constexpr auto kIgnored = std::to_array<std::string_view>({"o", "g", "vp", "mg", "lod", "bevel", "c_interp", "d_interp",
                                                           "maplib", "usemap", "shadow_obj", "trace_obj", "vw", "t"});
constexpr auto kWithoutTriangles =
    std::to_array<std::string_view>({"l", "p", "cstype", "deg", "bmat", "step", "curv", "curv2", "surf", "parm", "trim",
                                     "hole", "scrv", "sp", "end", "con", "ctech", "stech"});

constexpr std::string_view kNotDrawn = "points, lines and free-form surfaces are not drawn";

// ZBrush keeps the colours of the latest vertices in comments: eight hexadecimal digits each, of which two are a mask.
constexpr std::string_view kPolypaint = "#MRGB ";
constexpr size_t kPolypaintDigits = 8;

std::vector<glm::dvec3> polypaint_in(std::string_view comments) {
  std::vector<glm::dvec3> colors;
  for (size_t at = comments.find(kPolypaint); at != std::string_view::npos; at = comments.find(kPolypaint, at)) {
    for (at += kPolypaint.size(); at + kPolypaintDigits <= comments.size(); at += kPolypaintDigits) {
      const char* end = comments.data() + at + kPolypaintDigits;
      uint32_t packed = 0;
      if (std::from_chars(comments.data() + at, end, packed, 16).ptr != end) break;
      colors.push_back(glm::dvec3((packed >> 16) & 255, (packed >> 8) & 255, packed & 255) / 255.0);
    }
  }
  return colors;
}

// Blender writes the last two for a face that has no material.
bool is_material_name(std::string_view name) { return !name.empty() && name != "(null)" && name != "None"; }

// A line holds one name with spaces in it, or several names, which may have quotes or escaped spaces.
std::vector<std::string> library_names(LineReader words) {
  std::vector<std::string> names;
  const bool has_endings = lower_case(LineReader(words).name()).ends_with(".mtl");
  for (bool is_whole = true; words.has_word();) {
    std::string word(words.word());
    std::erase(word, '"');
    if (word.ends_with('\\')) word.pop_back();
    if (is_whole) names.emplace_back();
    names.back() += is_whole ? word : " " + word;
    is_whole = !has_endings || lower_case(word).ends_with(".mtl");
  }
  return names;
}

class ObjReader {
 public:
  explicit ObjReader(const ModelSource& source)
      : source_(source),
        content_(source.log.read_text(source.file)),
        lines_(source.file, content_),
        next_polypaint_(content_.find(kPolypaint)) {}

  Model read() && {
    while (lines_.next_line()) {
      const std::string_view keyword = lines_.word();
      if (const size_t offset = keyword.data() - content_.data(); offset > next_polypaint_) read_polypaint(offset);
      read_statement(keyword);
    }
    for (const std::string_view noun : absent_lists_)
      source_.log.warn(source_.file, fmt::format("its faces refer to {0}, but it has no {0}, so none are used", noun));
    if (libraries_read_.empty()) read_namesake_library();
    std::vector<MeshPart> parts = MeshBuilder(std::move(builder_)).take_parts();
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

  // The vertices, uvs or normals that faces may refer to.
  struct List {
    std::string_view noun;
    // Before this line, and in all that has been read.
    size_t so_far = 0;
    size_t known = 0;
  };

  List* list_of(std::string_view keyword) {
    if (keyword == "v") return &positions_;
    if (keyword == "vn") return &normals_;
    return keyword == "vt" ? &uvs_ : nullptr;
  }

  void read_statement(std::string_view keyword) {
    if (List* list = list_of(keyword)) {
      if (++list->so_far > list->known) read_item(*list);
    } else if (keyword == "f") {
      read_face();
    } else if (keyword == "usemtl") {
      style_.material = lines_.name();
    } else if (keyword == "s") {
      style_.smooth = lines_.peek_word() != "off" && lines_.peek_word() != "0";
    } else if (keyword == "mtllib") {
      read_libraries();
    } else if (std::ranges::count(kWithoutTriangles, keyword) > 0) {
      source_.log.warn(source_.file, kNotDrawn);
    } else if (std::ranges::count(kIgnored, keyword) == 0) {
      lines_.fail(fmt::format("{} is not an OBJ statement", in_quotes(keyword)));
    }
  }

  void read_item(List& list) {
    ++list.known;
    if (&list == &positions_) {
      read_vertex();
    } else if (&list == &uvs_) {
      builder_.add_uv({lines_.number(), lines_.has_word() ? lines_.number() : 0});
    } else {
      builder_.add_normal(lines_.vector());
      lines_.expect_end();
    }
  }

  // For a face that refers to what comes after it.
  void read_ahead() {
    if (std::exchange(has_read_ahead_, true)) return;
    const LineReader here = lines_;
    while (lines_.next_line()) {
      if (List* list = list_of(lines_.word())) read_item(*list);
    }
    lines_ = here;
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

  void read_polypaint(size_t end) {
    const std::vector<glm::dvec3> paint =
        polypaint_in(std::string_view(content_).substr(next_polypaint_, end - next_polypaint_));
    next_polypaint_ = content_.find(kPolypaint, end);
    if (paint.size() > positions_.so_far) return;
    colors_.resize(positions_.known, MeshBuilder::kNone);
    for (size_t i = 0; i < paint.size(); ++i)
      colors_[positions_.so_far - paint.size() + i] = builder_.add_color(paint[i]);
    has_polypaint_ = true;
  }

  // They count from 1, or back from the latest.
  uint32_t index_in(std::string_view word, const List& list) {
    const int64_t written = lines_.integer_in(word);
    const int64_t index = written < 0 ? written + static_cast<int64_t>(list.so_far) : written - 1;
    if (index >= 0 && std::cmp_less(index, list.known)) return static_cast<uint32_t>(index);
    read_ahead();
    if (index >= 0 && std::cmp_less(index, list.known)) return static_cast<uint32_t>(index);
    // Exporters write a zero for no uv or normal, or keep the indices of those that they leave out.
    if (&list != &positions_ && (written == 0 || list.known == 0)) {
      if (written != 0) absent_lists_.insert(list.noun);
      return MeshBuilder::kNone;
    }
    lines_.fail(fmt::format("index {} is out of range: there are {} {}{}", written,
                            written < 0 ? list.so_far : list.known, list.noun, written < 0 ? " so far" : ""));
  }

  MeshBuilder::Corner read_corner() {
    std::string_view word = lines_.word();
    const auto next_field = [&] {
      const std::string_view field(word.begin(), std::ranges::find(word, '/'));
      word.remove_prefix(std::min(field.size() + 1, word.size()));
      return field;
    };
    MeshBuilder::Corner corner{.position = index_in(next_field(), positions_)};
    if (const std::string_view uv = next_field(); !uv.empty()) corner.uv = index_in(uv, uvs_);
    if (!word.empty()) corner.normal = index_in(word, normals_);
    if (corner.position < colors_.size()) corner.color = colors_[corner.position];
    return corner;
  }

  void read_face() {
    corners_.clear();
    while (lines_.has_word()) corners_.push_back(read_corner());
    if (corners_.size() < 3) {
      // At the very end, it is the sign of a file that is cut short.
      if (!LineReader(lines_).next_line()) lines_.fail("a face needs at least three corners");
      source_.log.warn(source_.file, kNotDrawn);
      return;
    }
    style_.has_normals = corners_[0].normal != MeshBuilder::kNone;
    const Style style{style_.material, style_.smooth || style_.has_normals, style_.has_normals};
    try {
      builder_.add_polygon(part_indices_.try_emplace(style, part_indices_.size()).first->second, corners_);
    } catch (const InputError& error) {
      lines_.fail(error.what());
    }
  }

  void read_libraries() {
    const LineReader words = lines_;
    const std::string_view whole = lines_.name();
    if (read_library(whole)) return;
    for (const std::string& name : library_names(words)) {
      if (!read_library(name) && missing_library_.empty()) missing_library_ = name;
    }
  }

  // People rename a model and its library together, and leave the old name in the text.
  void read_namesake_library() {
    const auto is_named = [](const auto& entry) { return is_material_name(entry.first.material); };
    const auto file = find_file(source_.file.parent_path(), source_.file.stem().string() + ".mtl");
    if (!file || std::ranges::none_of(part_indices_, is_named)) return;
    read_mtl(*file, source_, library_);
    source_.log.warn(source_.file,
                     fmt::format("it names no material library that exists, so {} is used", shown(*file)));
  }

  bool read_library(std::string_view written) {
    const std::optional<std::filesystem::path> file = find_companion(source_.file, written);
    if (file && libraries_read_.insert(*file).second) read_mtl(*file, source_, library_);
    return file.has_value();
  }

  ModelMaterial material_of(std::string_view name, const MeshPart& part) const {
    if (const auto found = library_.find(name); found != library_.end()) {
      ModelMaterial material = to_pbr(found->second, source_);
      // A texture is made from the paint, so the two show the same thing twice.
      if (has_polypaint_ && material.settings["color"].is_object())
        material.settings = material.settings.with("vertex_colors", false);
      return material;
    }
    ModelMaterial plain = plain_material(std::string(name), part);
    if (!is_material_name(name)) return plain;
    plain.missing_library = missing_library_;
    if (missing_library_.empty())
      source_.log.warn(source_.file, fmt::format("no library has the material {}, so it is plain", in_quotes(name)));
    return plain;
  }

  const ModelSource& source_;
  std::string content_;
  LineReader lines_;
  MeshBuilder builder_;
  List positions_{"vertices"};
  List uvs_{"uvs"};
  List normals_{"normals"};
  std::set<std::string_view> absent_lists_;
  bool has_read_ahead_ = false;
  size_t next_polypaint_;
  bool has_polypaint_ = false;
  // For each position, the index of its colour.
  std::vector<uint32_t> colors_;
  std::vector<MeshBuilder::Corner> corners_;
  Style style_;
  std::map<Style, uint32_t> part_indices_;
  MaterialLibrary library_;
  std::set<std::filesystem::path> libraries_read_;
  std::string missing_library_;
};

}  // namespace

Model import_obj(const ModelSource& source) { return ObjReader(source).read(); }

}  // namespace kiln
