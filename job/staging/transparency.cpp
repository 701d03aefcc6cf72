#include "job/staging/transparency.h"

#include <algorithm>
#include <glm/ext/vector_uint4_sized.hpp>

#include "core/bitmap.h"
#include "core/mipmap_index.h"

namespace kiln {
namespace {

template <class Texel>
bool is_clear(const Bitmap& bitmap) {
  const std::span texels(static_cast<const Texel*>(bitmap.texels()),
                         static_cast<size_t>(bitmap.size().width) * bitmap.size().height);
  return std::ranges::all_of(texels, [](const Texel& texel) { return texel.a == 0; });
}

bool is_clear(const Bitmap& bitmap) {
  if (bitmap.format() == TexelFormat::kRgba8) return is_clear<glm::u8vec4>(bitmap);
  return bitmap.format() == TexelFormat::kRgba16 ? is_clear<glm::u16vec4>(bitmap) : is_clear<glm::vec4>(bitmap);
}

}  // namespace

Hash TransparencyCheck::put(std::string bitmap) {
  if (MipmapIndex::is_index(bitmap) || MipmapIndex::is_tile(bitmap)) return staging_.blobs.put(std::move(bitmap));
  const bool clear = is_clear(Bitmap::view(bitmap));
  const Hash name = staging_.blobs.put(std::move(bitmap));
  const std::scoped_lock lock(mutex_);
  if (clear) clear_.insert(name.hex());
  return name;
}

bool TransparencyCheck::hides(const Value& material, const Mesh& mesh) const {
  if (material["alpha_mode"] == "opaque" || !material.has("alpha")) return false;
  const Value alpha = material["alpha"];
  float most = alpha.is_number() ? alpha.number() : 1;
  if (alpha.has("factor")) most = alpha["factor"].vec3().x;
  if (alpha["channel"] == "alpha" && !alpha.has("tiles") && clear_.contains(alpha["file"].text())) most = 0;
  if (material["vertex_colors"] == true && !mesh.colors.empty())
    most *= std::ranges::max(mesh.colors, {}, [](const glm::vec4& color) { return color.a; }).a;
  return material["alpha_mode"] == "mask" ? most < material["alpha_cutoff"].number() : most == 0;
}

void TransparencyCheck::warn(std::span<const SceneObject> objects, const MaterialTable& table,
                             std::span<const Value> stored) const {
  const auto is_hidden = [&](const SceneObject& scene_object) {
    std::set<std::pair<uint32_t, uint32_t>> hidden;
    for (const Node& node : scene_object.model->nodes) {
      for (const PartUse use : node.parts) {
        const Mesh& mesh = scene_object.model->parts[use.part].mesh;
        const uint32_t material = scene_object.materials[use.material];
        if (mesh.triangles.empty() || !hidden.emplace(use.part, material).second) continue;
        const bool fades = table.is_animated(material, "alpha") || table.is_animated(material, "alpha_cutoff");
        if (fades || !hides(stored[material], mesh)) return false;
      }
    }
    return !hidden.empty();
  };
  for (const SceneObject& scene_object : objects) {
    if (scene_object.model->file.empty() || !is_hidden(scene_object)) continue;
    staging_.log.warn(scene_object.model->file,
                      "everything in it is transparent, so none of it is seen; to ignore its alpha, "
                      "add --set 'materials.*.alpha_mode=opaque'");
  }
}

}  // namespace kiln
