#include "server/dashboard/look.h"

#include "core/check.h"
#include "scene/terrain/terrain_bake.h"
#include "shaders/families.h"

namespace kiln {

Look::Look(const Value& settings) {
  const Value standard = Value::object({{"type", "standard"}});
  metering.tone_map.parameters = standard;
  const std::optional<JobKind> kind = kind_of(settings);
  if (kind == JobKind::kRender) metering = MeteringSettings::of(read_render_settings(settings));
  if (kind == JobKind::kPost) metering.tone_map = read_post_settings(settings).tone_map;
  if (kind == JobKind::kTerrain) extent = TerrainBake(settings).grid.extent;

  const auto note_file = [this](const Parameter&, const std::string& path) {
    is_replaced = true;
    return Value(path);
  };
  Value tone_map = check_variant(tone_map_family, metering.tone_map.parameters, {.import_file = note_file});
  if (is_replaced) tone_map = check_variant(tone_map_family, standard.with("exposure", tone_map["exposure"]));
  metering.tone_map = ToneMapSettings::from_stored(tone_map);
  // JPEG would only spend bytes on dither.
  metering.tone_map.dither = false;
}

}  // namespace kiln
