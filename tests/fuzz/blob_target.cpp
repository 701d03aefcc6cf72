// An input is a stored scene, mesh, tile or bitmap.

#include <algorithm>

#include "core/bitmap.h"
#include "core/check.h"
#include "core/error.h"
#include "core/image.h"
#include "job/staging/shapes.h"
#include "scene/scene_blob.h"
#include "shaders/families.h"
#include "tests/fuzz/target.h"

namespace kiln {
namespace {

std::vector<std::string> seeds() {
  Scene scene{.meshes = {Hash::of("mesh")},
              .instances = {{}, {.camera_only = true}},
              .terrains = {{}},
              .lights = {{}, {.type = LightType::kSpot, .angle = 1}},
              .environment = {.map = Hash::of("map"), .backdrop = glm::vec3(1)}};
  Mesh mesh = unit_plane().mesh;
  mesh.normals = mesh.positions;
  mesh.second_uvs = mesh.uvs;
  mesh.tangents = mesh.colors = std::vector(mesh.positions.size(), glm::vec4(1));
  std::vector inputs{encode_mesh(mesh), Image({-1, 2, 3, 2}, 4).encode(), Image({0, 0, 1, 1}, 1).encode(),
                     Bitmap::allocate({2, 1}, TexelFormat::kRgba8), Bitmap::allocate({1, 1}, TexelFormat::kRgbaFloat)};
  for (const char* material : {R"("unlit")", R"("gradient")", R"({"type": "pbr", "color": {"type": "checker"}})",
                               R"({"type": "phong", "color": "a.png"})"}) {
    scene.materials = {check_variant(material_family, Value::parse(material))};
    inputs.push_back(encode_scene(scene));
  }
  return inputs;
}

template <class Decode, class Check>
bool refused_or(const Decode& decode, const Check& check) {
  std::optional<decltype(decode())> decoded;
  try {
    decoded.emplace(decode());
  } catch (const Error&) {
    return false;
  }
  check(*decoded);
  return true;
}

void check_scene(const Scene& scene) {
  for (const Instance& instance : scene.instances) {
    require(instance.mesh < scene.meshes.size() && instance.material < scene.materials.size(), "indices are in range");
  }
  const std::string stored = encode_scene(scene);
  require(encode_scene(decode_scene(stored)) == stored, "a scene is stored as it was read");
}

bool run(std::string_view input) {
  const auto check_mesh = [&](const Mesh& mesh) {
    for (const glm::uvec3& corners : mesh.triangles) {
      require(std::max({corners.x, corners.y, corners.z}) < mesh.positions.size(), "indices are in range");
    }
    require(encode_mesh(mesh) == input, "a mesh is stored as it was read");
  };
  const auto check_tile = [&](const Image& tile) {
    Image window({-2, -2, 8, 8}, 3);
    window.paste(EncodedImage(input));
    require(tile.encode() == input, "a tile is stored as it was read");
  };
  const auto check_bitmap = [&](const Bitmap& bitmap) {
    const size_t bytes = bitmap.size().area() * texel_bytes(bitmap.format());
    require(input.ends_with({static_cast<const char*>(bitmap.texels()), bytes}), "a bitmap has all its texels");
  };
  return refused_or([&] { return decode_scene(input); }, check_scene) ||
         refused_or([&] { return decode_mesh(input); }, check_mesh) ||
         refused_or([&] { return Image::decode(input); }, check_tile) ||
         refused_or([&] { return Bitmap(std::make_shared<const std::string>(input)); }, check_bitmap);
}

}  // namespace

constexpr FuzzTarget kBlobTarget{"blob", seeds, run};

}  // namespace kiln
