#include <fmt/compile.h>

#include <array>

#include "core/atomic_file.h"
#include "core/read_file.h"
#include "picture/terrain/glb_file.h"
#include "picture/terrain/product_files.h"
#include "picture/terrain/tile_mesh.h"
#include "picture/terrain/write_in_order.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

// For a few lines of numbers.
template <class Format, class... Numbers>
void print(std::string& text, const Format& format, Numbers... numbers) {
  // Room for any number, and the letters around it.
  std::array<char, 64 * sizeof...(Numbers)> line;
  text.append(line.data(), fmt::format_to(line.data(), format, numbers...) - line.data());
}

// The buffer holds the vertices, the triangles and the PNG file, in that order. The numbers are OpenGL's: 5126 is a
// float, 5125 an unsigned integer, 34962 and 34963 mark vertices and indices, and 33071 clamps a texture to its edge.
Value gltf_document(const TileMesh& mesh, size_t png_bytes) {
  const auto [lowest, highest] = mesh.bounds();
  const auto vertices = static_cast<int64_t>(mesh.vertex_count());
  const auto vertex_bytes = static_cast<int64_t>(mesh.vertex_count() * sizeof(MeshVertex));
  const auto index_bytes = static_cast<int64_t>(mesh.triangle_count() * sizeof(TileMesh::Triangle));
  const auto attribute = [&](size_t offset, const char* type) {
    return Value::object({{"bufferView", 0},
                          {"byteOffset", static_cast<int>(offset)},
                          {"componentType", 5126},
                          {"count", vertices},
                          {"type", type}});
  };
  const auto view = [](int64_t offset, int64_t length) {
    return Value::object({{"buffer", 0}, {"byteOffset", offset}, {"byteLength", length}});
  };
  std::vector<Value> views{view(0, vertex_bytes).with("byteStride", int{sizeof(MeshVertex)}).with("target", 34962),
                           view(vertex_bytes, index_bytes).with("target", 34963)};
  Value document = Value::parse(R"({
    "asset": {"version": "2.0", "generator": "Kiln"},
    "scene": 0, "scenes": [{"nodes": [0]}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2}, "indices": 3, "material": 0}]}]
  })");
  Value surface = Value::object({{"metallicFactor", 0}});
  const char* name = mesh.is_water() ? "water" : "terrain";
  if (mesh.is_water()) surface = surface.with("roughnessFactor", 0.05);
  if (mesh.is_water() && png_bytes == 0) surface = surface.with("baseColorFactor", Value::list({0.02, 0.08, 0.11, 1}));
  if (png_bytes > 0) {
    views.push_back(view(vertex_bytes + index_bytes, static_cast<int64_t>(png_bytes)));
    surface = surface.with("baseColorTexture", Value::object({{"index", 0}}));
    document = document.with("images", Value::parse(R"([{"bufferView": 2, "mimeType": "image/png"}])"))
                   .with("samplers", Value::parse(R"([{"wrapS": 33071, "wrapT": 33071}])"))
                   .with("textures", Value::parse(R"([{"source": 0, "sampler": 0}])"));
  }
  const Value indices =
      Value::object({{"bufferView", 1}, {"componentType", 5125}, {"count", index_bytes / 4}, {"type", "SCALAR"}});
  return document
      .with("accessors",
            Value::list({attribute(offsetof(MeshVertex, position), "VEC3").with("min", lowest).with("max", highest),
                         attribute(offsetof(MeshVertex, normal), "VEC3"),
                         attribute(offsetof(MeshVertex, texture), "VEC2"), indices}))
      .with("nodes", Value::list({Value::object({{"name", name}, {"mesh", 0}})}))
      .with("bufferViews", Value::list(views))
      .with(
          "buffers",
          Value::list({Value::object({{"byteLength", vertex_bytes + index_bytes + static_cast<int64_t>(png_bytes)}})}))
      .with("materials", Value::list({Value::object({{"name", name}, {"pbrMetallicRoughness", surface}})}));
}

void write_glb(const TileMesh& mesh, std::string png, const fs::path& path) {
  if (mesh.triangle_count() == 0) {
    // A tile may have no water, and glTF allows no empty mesh or buffer.
    AtomicFile file(path);
    begin_glb(file, Value::parse(R"({"asset": {"version": "2.0", "generator": "Kiln"}, "scene": 0,
                                    "scenes": [{"nodes": [0]}], "nodes": [{"name": "water"}],
                                    "buffers": [{"byteLength": 4}]})"),
              4);
    file.append(bytes_of(uint32_t{0}));
    file.commit();
    return;
  }
  const Value document = gltf_document(mesh, png.size());
  png.resize(ceil_divide<int64_t>(std::ssize(png), 4) * 4, '\0');
  AtomicFile file(path);
  begin_glb(file, document,
            mesh.vertex_count() * sizeof(MeshVertex) + mesh.triangle_count() * sizeof(TileMesh::Triangle) + png.size());
  write_in_order(file, mesh.strip_count(), [&](int strip, std::string& bytes) {
    mesh.for_each_vertex(strip, [&](const MeshVertex& vertex) { bytes += bytes_of(vertex); });
  });
  write_in_order(file, mesh.strip_count(), [&](int strip, std::string& bytes) {
    mesh.for_each_triangle(strip, [&](const TileMesh::Triangle& triangle) { bytes += bytes_of(triangle); });
  });
  file.append(png);
  file.commit();
}

void write_obj(const TileMesh& mesh, const std::string& material_file, const fs::path& path) {
  AtomicFile file(path);
  if (!material_file.empty()) file.append(fmt::format("mtllib {}\nusemtl terrain\n", material_file));
  write_in_order(file, mesh.strip_count(), [&](int strip, std::string& text) {
    mesh.for_each_vertex(strip, [&](const MeshVertex& vertex) {
      print(text, FMT_COMPILE("v {} {} {}\nvn {} {} {}\nvt {} {}\n"), vertex.position.x, vertex.position.y,
            vertex.position.z, vertex.normal.x, vertex.normal.y, vertex.normal.z, vertex.texture.x,
            1 - vertex.texture.y);
    });
  });
  write_in_order(file, mesh.strip_count(), [&](int strip, std::string& text) {
    mesh.for_each_triangle(strip, [&](const TileMesh::Triangle& triangle) {
      print(text, FMT_COMPILE("f {0}/{0}/{0} {1}/{1}/{1} {2}/{2}/{2}\n"), triangle[0] + 1, triangle[1] + 1,
            triangle[2] + 1);
    });
  });
  file.commit();
}

}  // namespace

void write_mesh_tile(const Product& product, int tile, const Raster& heights, const MapGrid& grid,
                     const fs::path& folder) {
  const bool textured = !product.texture_stem.empty();
  const fs::path texture = folder / (product.texture_stem + product.tile_suffix(tile) + ".png");
  const fs::path material = folder / product.material_file(tile);
  if (textured && product.format == TerrainFormat::kObj) {
    AtomicFile file(material);
    file.append(fmt::format("newmtl terrain\nKd 1 1 1\nKs 0 0 0\nmap_Kd {}\n", texture.filename().string()));
    file.commit();
  }
  const Rect rect = product.tiling.rect(tile);
  Image samples = heights.read(rect.grown(1, 1));
  if (product.content == ProductContent::kWater) level_dry_samples(samples, rect);
  for (int level = 0; level < product.levels_of_detail; ++level) {
    const TileMesh mesh(samples, grid, rect, level);
    const fs::path path = folder / product.file(tile, level);
    if (product.format == TerrainFormat::kGlb) {
      write_glb(mesh, textured ? read_file(texture) : "", path);
    } else {
      write_obj(mesh, textured ? material.filename().string() : "", path);
    }
  }
}

}  // namespace kiln
