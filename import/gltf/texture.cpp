#include "core/error.h"
#include "import/files.h"
#include "import/gltf/material.h"

namespace kiln::gltf {
namespace {

// The file uses OpenGL's codes.
constexpr size_t kNearest = 9728;
constexpr size_t kRepeat = 10497;
constexpr size_t kClampToEdge = 33071;
constexpr size_t kMirroredRepeat = 33648;

const char* wrap_of(const Field& field) {
  const size_t code = field.whole_number(kRepeat);
  if (code == kClampToEdge) return "clamp";
  if (code == kMirroredRepeat) return "mirror";
  if (code != kRepeat) field.fail(fmt::format("{} is not a wrapping mode", code));
  return "repeat";
}

}  // namespace

Value Textures::read(const Field& info) {
  const Field texture = info["index"].item_of(document_["textures"]);
  const Field webp = texture.extension("EXT_texture_webp")["source"];
  if (!webp && !texture["source"]) {
    document_.warn("a texture has no picture that Kiln can read, and is ignored");
    return {};
  }
  const Field sampler = texture["sampler"] ? texture["sampler"].item_of(document_["samplers"]) : texture["sampler"];
  const Field transform = info.extension("KHR_texture_transform");
  return Value::object({{"type", "image"},
                        {"file", ticket_of(webp ? webp : texture["source"])},
                        {"wrap_u", wrap_of(sampler["wrapS"])},
                        {"wrap_v", wrap_of(sampler["wrapT"])},
                        {"filter", sampler["magFilter"].whole_number(0) == kNearest ? "nearest" : "linear"},
                        {"scale", glm::vec2(transform["scale"].vector(glm::dvec2(1)))},
                        {"offset", glm::vec2(transform["offset"].vector(glm::dvec2(0)))},
                        {"rotation", glm::degrees(transform["rotation"].number(0))}});
}

size_t Textures::uv_set_of(const Field& info) {
  return info.extension("KHR_texture_transform")["texCoord"].whole_number(info["texCoord"].whole_number(0));
}

Pictures::Ticket Textures::ticket_of(const Field& reference) {
  const Field image = reference.item_of(document_["images"]);
  const auto [entry, is_new] = tickets_.try_emplace(reference.whole_number());
  if (!is_new) return entry->second;
  const ModelSource& source = document_.source();
  std::optional<std::string> bytes =
      image["bufferView"] ? std::string(document_.view(image["bufferView"])) : embedded_bytes(image["uri"]);
  if (bytes) document_.charge(image, bytes->size());
  entry->second = bytes ? source.pictures.add_embedded(fmt::format("{}: images[{}]", shown(source.file), entry->first),
                                                       std::move(*bytes))
                        : source.pictures.add_companion(source.file, path_in(image["uri"], source.file));
  return entry->second = source.pictures.without_color_metadata(entry->second);
}

}  // namespace kiln::gltf
