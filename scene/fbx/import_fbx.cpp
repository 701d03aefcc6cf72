#include "scene/fbx/import_fbx.h"

#include "core/suggest.h"
#include "scene/fbx/contents.h"
#include "scene/input/files.h"
#include "scene/input/isolated.h"

namespace kiln {
namespace {

// Far more than any whole file of that size needs.
IsolatedLimits limits_for(size_t file_bytes) {
  return {.memory_bytes = (size_t{1} << 30) + 1000 * file_bytes, .processor_seconds = 20 + file_bytes / 100'000};
}

fbx::Contents read_in_isolation(std::string_view file) {
  std::optional<std::string> packed =
      run_isolated(limits_for(file.size()), [&] { return fbx::pack(fbx::read_contents(file)); });
  if (!packed) throw InputError("cannot be read as FBX: {}; export it again, or as glTF", kDamagedOrTooLarge);
  return fbx::unpack(std::move(*packed));
}

Pictures::Ticket ticket_of(fbx::Picture picture, const ModelSource& source) {
  if (!picture.embedded) return source.pictures.add_companion(source.file, picture.path);
  return source.pictures.add_embedded(fmt::format("{}: {}", shown(source.file), in_quotes(picture.path)),
                                      std::move(*picture.embedded));
}

}  // namespace

Model import_fbx(const ModelSource& source) {
  const std::string file = source.log.read_text(source.file);
  fbx::Contents contents = reading(shown(source.file), [&] { return read_in_isolation(file); });
  if (contents.has_blend_shapes) source.log.warn(source.file, "blend shapes are read only from glTF");
  std::vector<Pictures::Ticket> tickets;
  tickets.reserve(contents.pictures.size());
  for (fbx::Picture& picture : contents.pictures) tickets.push_back(ticket_of(std::move(picture), source));
  for (ClassicMaterial& material : contents.materials) {
    for (Value* map : material.maps()) {
      if (!map->is_null()) *map = map->with("file", tickets.at(std::stoul((*map)["file"].text())));
    }
    contents.model.materials.push_back(to_pbr(material, source));
  }
  return std::move(contents.model);
}

}  // namespace kiln
