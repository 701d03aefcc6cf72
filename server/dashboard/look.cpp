#include "server/dashboard/look.h"

#include "core/check.h"
#include "shaders/families.h"

namespace kiln {

Look::Look(const Value& settings) {
  const auto note_file = [this](const Parameter&, const std::string& path) {
    is_replaced = true;
    return Value(path);
  };
  const Value standard = Value::object({{"type", "standard"}});
  Value tone_map = check_variant(tone_map_family, settings.has("tonemap") ? settings["tonemap"] : standard,
                                 {.import_file = note_file});
  if (is_replaced) tone_map = check_variant(tone_map_family, standard.with("exposure", tone_map["exposure"]));
  // JPEG would only spend bytes on dither.
  metering = Value::object({{"tonemap", tone_map.with("dither", false)}})
                 .with("size", settings["size"])
                 .with("meter_frames", settings["meter_frames"]);
  if (settings.has("extent")) extent = settings["extent"].vec2();
}

}  // namespace kiln
