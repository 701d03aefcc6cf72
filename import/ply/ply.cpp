#include <algorithm>
#include <array>

#include "core/error.h"
#include "import/files.h"
#include "import/model/classic_material.h"
#include "import/model/import_model.h"
#include "import/model/mesh_builder.h"
#include "import/model/repair.h"
#include "import/model/round_parts.h"
#include "import/ply/ply_file.h"

namespace kiln {
namespace {

// Properties that together make a vector. It is absent unless they are all there.
class Columns {
 public:
  Columns(const PlyElement& element, std::initializer_list<std::initializer_list<std::string_view>> names) {
    for (const auto& spellings : names) {
      const std::optional<size_t> index = element.find(spellings);
      if (!index) {
        indices_.clear();
        return;
      }
      indices_.push_back(*index);
      white_ = element.properties[*index].type->white;
    }
  }

  static Columns color_of(const PlyElement& element) {
    return {element, {{"red", "r", "diffuse_red"}, {"green", "g", "diffuse_green"}, {"blue", "b", "diffuse_blue"}}};
  }

  explicit operator bool() const { return !indices_.empty(); }

  glm::dvec3 vector(const PlyFile::Record& record) const {
    glm::dvec3 values(0);
    for (int i = 0; i < std::ssize(indices_); ++i) values[i] = record[indices_[i]][0];
    return values;
  }
  glm::dvec3 color(const PlyFile::Record& record) const { return vector(record) / white_; }

 private:
  std::vector<size_t> indices_;
  double white_ = 1;
};

class PlyReader {
 public:
  explicit PlyReader(const ModelSource& source)
      : source_(source),
        content_(source.log.read_text(source.file)),
        file_(source.file, content_),
        textured_(!file_.texture_files().empty()) {}

  std::vector<MeshPart> read_parts() {
    // Faces may come before their vertices.
    std::optional<std::pair<PlyFile, PlyElement>> early_faces;
    for (const PlyElement& element : file_.elements()) {
      const bool holds_faces = element.name == "face" || element.name == "tristrips";
      has_faces_ |= holds_faces && element.count > 0;
      if (element.name == "vertex" && builder_.position_count() == 0) {
        read_vertices(element);
      } else if (holds_faces && (builder_.position_count() > 0 || early_faces)) {
        read_faces(element);
      } else {
        if (holds_faces && element.count > 0) early_faces.emplace(file_, element);
        for (size_t i = 0; i < element.count; ++i) file_.read_record(element, i);
      }
    }
    if (file_.has_more())
      source_.log.warn(source_.file, "it goes on past what its header declares, and the rest is not read");
    if (early_faces) {
      file_ = early_faces->first;
      read_faces(early_faces->second);
    }
    if (has_faces_ || builder_.position_count() == 0) return MeshBuilder(std::move(builder_)).take_parts();
    std::vector<MeshPart> cloud;
    Mesh& mesh = cloud.emplace_back(MeshBuilder(std::move(builder_)).take_points()).mesh;
    if (radii_.empty()) radii_.assign(mesh.positions.size(), radius_to_close(mesh.positions));
    mesh.radii = std::move(radii_);
    return cloud;
  }

  ModelMaterial material_of(size_t index, const MeshPart& part) const {
    if (!textured_ || part.mesh.uvs.empty()) return plain_material("", part);
    // MeshLab's word for the model's own name.
    constexpr std::string_view kThis = "<this>";
    std::string path(file_.texture_files()[index]);
    if (const size_t at = path.find(kThis); at != std::string::npos)
      path.replace(at, kThis.size(), source_.file.stem().string());
    const Pictures::Ticket ticket = source_.pictures.add_companion(source_.file, path);
    ModelMaterial material = to_pbr({.diffuse = glm::vec3(1), .diffuse_map = uv_mapped(ticket)}, source_);
    // A scan's texture and its vertex colours show the same thing twice.
    material.settings = material.settings.with("vertex_colors", false);
    return material;
  }

 private:
  void read_vertices(const PlyElement& element) {
    const Columns position(element, {{"x"}, {"y"}, {"z"}});
    const Columns normal(element, {{"nx"}, {"ny"}, {"nz"}});
    const Columns uv(element, {{"s", "u", "texture_u", "texture_s"}, {"t", "v", "texture_v", "texture_t"}});
    const Columns color = Columns::color_of(element);
    const Columns radius(element, {{"radius", "pscale"}});
    if (!position) throw InputError("{}: its vertices have no x, y and z", shown(source_.file));
    has_normals_ = bool{normal};
    has_uvs_ = bool{uv};
    has_colors_ = bool{color};
    for (size_t i = 0; i < element.count; ++i) {
      const PlyFile::Record& record = file_.read_record(element, i);
      builder_.add_position(position.vector(record));
      if (radius) radii_.push_back(static_cast<float>(radius.vector(record).x));
      if (normal) builder_.add_normal(normal.vector(record));
      if (uv) builder_.add_uv(uv.vector(record));
      if (color) builder_.add_color(color.color(record));
    }
  }

  MeshBuilder::Corner corner_at(double written) const {
    if (written != std::floor(written) || written < 0 || written >= static_cast<double>(builder_.position_count())) {
      file_.fail(fmt::format("index {} is out of range: there are {} vertices", written, builder_.position_count()));
    }
    const auto index = static_cast<uint32_t>(written);
    const auto given = [index](bool is_there) { return is_there ? index : MeshBuilder::kNone; };
    return {.position = index, .uv = given(has_uvs_), .normal = given(has_normals_), .color = given(has_colors_)};
  }

  void read_faces(const PlyElement& element) {
    const std::optional<size_t> indices = element.find({"vertex_indices", "vertex_index"}, /*is_list=*/true);
    const std::optional<size_t> uvs = element.find({"texcoord"}, /*is_list=*/true);
    const std::optional<size_t> texture = element.find({"texnumber"});
    const Columns color = Columns::color_of(element);
    if (!indices && element.count > 0) throw InputError("{}: its faces have no vertex_indices", shown(source_.file));
    for (size_t i = 0; i < element.count; ++i) {
      const PlyFile::Record& record = file_.read_record(element, i);
      if (element.name == "tristrips") {
        add_strips(record[*indices]);
        continue;
      }
      corners_.clear();
      for (const double index : record[*indices]) corners_.push_back(corner_at(index));
      if (uvs) set_uvs(record[*uvs]);
      if (color && !has_colors_) set_color(color.color(record));
      add_face(texture && textured_ ? record[*texture][0] : 0);
    }
  }

  void set_uvs(const std::vector<double>& uvs) {
    if (uvs.empty()) return;
    if (uvs.size() != 2 * corners_.size()) file_.fail("it needs two texture coordinates for each corner");
    for (size_t i = 0; i < corners_.size(); ++i) corners_[i].uv = builder_.add_uv({uvs[2 * i], uvs[2 * i + 1]});
  }

  void set_color(const glm::dvec3& color) {
    const uint32_t index = builder_.add_color(color);
    for (MeshBuilder::Corner& corner : corners_) corner.color = index;
  }

  void add_face(double texture) {
    if (textured_ && !(texture < static_cast<double>(file_.texture_files().size()))) {
      file_.fail(fmt::format("the header names no texture {}", texture));
    }
    try {
      builder_.add_polygon(static_cast<uint32_t>(std::max(texture, 0.0)), corners_);
    } catch (const InputError& error) {
      file_.fail(error.what());
    }
  }

  // An index of -1 starts another strip.
  void add_strips(const std::vector<double>& indices) {
    size_t length = 0;
    for (size_t i = 0; i < indices.size(); ++i) {
      length = indices[i] == -1 ? 0 : length + 1;
      if (length < 3) continue;
      const size_t odd = 1 - length % 2;
      builder_.add_polygon(
          0, std::array{corner_at(indices[i - 2 + odd]), corner_at(indices[i - 1 - odd]), corner_at(indices[i])});
    }
  }

  const ModelSource& source_;
  std::string content_;
  PlyFile file_;
  bool textured_;
  MeshBuilder builder_;
  std::vector<float> radii_;
  bool has_faces_ = false;
  bool has_normals_ = false;
  bool has_uvs_ = false;
  bool has_colors_ = false;
  std::vector<MeshBuilder::Corner> corners_;
};

}  // namespace

Model import_ply(const ModelSource& source) {
  PlyReader reader(source);
  std::vector<MeshPart> parts = reader.read_parts();
  if (parts.empty()) throw InputError("{}: it has no faces or points to draw", shown(source.file));
  std::vector<ModelMaterial> materials;
  for (MeshPart& part : parts) {
    add_creased_normals(part);
    materials.push_back(reader.material_of(materials.size(), part));
  }
  return rigid_model(std::move(parts), std::move(materials));
}

}  // namespace kiln
