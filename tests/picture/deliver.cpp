#include "tests/picture/deliver.h"

#include <glm/gtc/type_ptr.hpp>

#include "image_io/read_image.h"
#include "scene/settings.h"
#include "tests/support/scratch_folder.h"

namespace kiln {

Value render_settings(Size size, std::string_view more) {
  Value settings = Value::parse(R"({"kind": "render", "frames": [{"number": 1}], "assets": [], "material_types": [],
                                    "tonemap": {"type": "standard", "dither": false}})");
  for (const auto& [key, value] : Value::parse(more).entries()) settings = settings.with(key, value);
  for (const char* key : {"frames", "meter_frames"}) {
    std::vector<Value> frames = settings[key].items();
    for (Value& frame : frames) frame = frame.with("scene", Hash().hex());
    settings = settings.with(key, Value::list(frames));
  }
  return check_settings(settings.with("size", Value::list({size.width, size.height})));
}

std::string deliver(const Image& frame, std::string_view file_name, std::string_view more, int tile) {
  const ScratchFolder folder;
  MemoryBlobs blobs;
  const auto delivery = open_delivery(render_settings(frame.rect().size(), more), {.paths = {folder / file_name}});
  delivery->receive({OutputKind::kPicture, 1}, store_tiles(frame, tile, blobs));
  delivery->finish();
  return folder.read(file_name);
}

Decoded::Decoded(std::string_view file) : bitmap_(std::make_shared<std::string>(decode_image(file))) {}

glm::ivec4 Decoded::at(int x, int y) const {
  const int64_t index = (int64_t{y} * size().width + x) * 4;
  if (bitmap_.format() == TexelFormat::kRgba8)
    return glm::make_vec4(static_cast<const uint8_t*>(bitmap_.texels()) + index);
  return glm::make_vec4(static_cast<const uint16_t*>(bitmap_.texels()) + index);
}

}  // namespace kiln
