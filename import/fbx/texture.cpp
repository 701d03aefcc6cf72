#include <absl/strings/escaping.h>

#include <algorithm>
#include <utility>

#include "core/suggest.h"
#include "import/fbx/material.h"
#include "import/files.h"
#include "import/model/classic_material.h"

namespace kiln::fbx {
namespace {

constexpr int kMaxTextureDepth = 8;

// Relative paths come first. A texture may leave them to its video, which is the format's word for a picture.
std::vector<std::string_view> paths_of(const Object& texture) {
  std::vector<const Object*> holders = texture.sources("Video");
  holders.insert(holders.begin(), &texture);
  std::vector<std::string_view> paths;
  for (const std::string_view name : {"RelativeFilename", "FileName", "Filename"}) {
    for (const Object* holder : holders) paths.push_back((*holder)[name].text());
  }
  std::erase(paths, "");
  return paths;
}

bool has_content(const Object* video) { return !(*video)["Content"].text().empty(); }

// The text form splits its base64 into pieces of any length, some of which end in padding.
std::string content_of(const Document& document, const Object& video) {
  const Record& content = video["Content"];
  std::string bytes;
  std::string base64;
  for (size_t i = 0; i < content.fields.size(); ++i) {
    (document.is_text() ? base64 : bytes) += content.text(i);
    if (base64.empty() || (!base64.ends_with('=') && i + 1 < content.fields.size())) continue;
    std::string decoded;
    // The picture may never be drawn, so the complaint is left to its decoder.
    if (!absl::Base64Unescape(std::exchange(base64, {}), &decoded)) return {};
    bytes += decoded;
  }
  return bytes;
}

glm::vec2 pair_in(const Record& record, double fallback) {
  return {record.number(0, fallback), record.number(1, fallback)};
}

}  // namespace

Textures::Textures(const Document& document) : document_(document) {
  for (const Object* texture : document.objects("Texture")) uv_sets_.insert(texture->properties.text("UVSet"));
  for (const Object* video : document.objects("Video")) {
    if (!has_content(video)) continue;
    for (const std::string_view path : paths_of(*video)) embedded_.try_emplace(path, video);
  }
}

// Layered textures, and nodes such as 3ds Max's Normal Bump, have their pictures as inputs.
const Object* Textures::find_picture(const Object& texture) const {
  const Object* at = &texture;
  for (int depth = 0; depth < kMaxTextureDepth; ++depth) {
    if (!paths_of(*at).empty() || std::ranges::any_of(at->sources("Video"), has_content)) return at;
    const auto is_texture = [](const Link& link) { return link.object->type.ends_with("Texture"); };
    const auto first = std::ranges::find_if(at->inputs, is_texture);
    if (first == at->inputs.end()) break;
    if (std::any_of(first + 1, at->inputs.end(), is_texture)) {
      document_.warn(fmt::format("the texture {} mixes several, and only its first is read", in_quotes(at->name)));
    }
    at = first->object;
  }
  document_.warn(fmt::format("the texture {} is not a picture, and is not read", in_quotes(texture.name)));
  return nullptr;
}

Pictures::Ticket Textures::ticket_of(const Object& texture) {
  const ModelSource& source = document_.source();
  const std::vector<std::string_view> paths = paths_of(texture);
  std::vector<const Object*> videos = texture.sources("Video");
  for (const std::string_view path : paths) {
    if (embedded_.contains(path)) videos.push_back(embedded_.at(path));
  }
  const auto video = std::ranges::find_if(videos, has_content);
  Pictures::Ticket& ticket = tickets_[video == videos.end() ? &texture : *video];
  if (!ticket.empty()) return ticket;
  if (video != videos.end()) {
    const std::string origin =
        fmt::format("{}: {}", shown(source.file), in_quotes(paths.empty() ? texture.name : paths[0]));
    return ticket = source.pictures.add_embedded(origin, content_of(document_, **video));
  }
  const auto present = std::ranges::find_if(
      paths, [&](std::string_view path) { return find_file(source.file.parent_path(), path).has_value(); });
  return ticket = source.pictures.add_companion(source.file, present == paths.end() ? paths[0] : *present);
}

Value Textures::read(const Object& texture, std::string_view second_uv_set) {
  const Object* picture = find_picture(texture);
  if (picture == nullptr) return {};
  const Properties& properties = picture->properties;
  if (properties.vector("Rotation") != glm::dvec3(0) || properties.integer("UVSwap") != 0) {
    document_.warn(fmt::format("the texture {} turns or swaps its uvs, which is not read", in_quotes(picture->name)));
  }
  const auto placement = [&](std::string_view property, std::string_view older, double fallback) {
    return properties.has_own(property) ? glm::vec2(properties.vector(property, glm::dvec3(fallback)))
                                        : pair_in((*picture)[older], fallback);
  };
  const auto wrap = [&](std::string_view property) { return properties.integer(property) == 1 ? "clamp" : "repeat"; };
  return uv_mapped(ticket_of(*picture), placement("Scaling", "ModelUVScaling", 1),
                   placement("Translation", "ModelUVTranslation", 0))
      .with("wrap_u", wrap("WrapModeU"))
      .with("wrap_v", wrap("WrapModeV"))
      .with("uv_set", !second_uv_set.empty() && properties.text("UVSet") == second_uv_set ? 1 : 0);
}

}  // namespace kiln::fbx
