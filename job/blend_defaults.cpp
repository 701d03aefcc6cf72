#include <algorithm>
#include <array>

#include "job/blend_job.h"

namespace kiln {
namespace {

// Objects are joined key by key, unless they are of different types. A null takes a key away.
Value overlaid(Value own, const Value& given) {
  if (!own.is_object() || !given.is_object() || (given.has("type") && given["type"] != own["type"])) return given;
  for (const auto& [key, value] : given.entries()) own = own.with(key, overlaid(own[key], value));
  return own;
}

bool only_adjusts_environment(const Value& given) {
  return given.is_object() && std::ranges::all_of(given.entries(), [](const Value::Entry& entry) {
           return entry.first == "strength" || entry.first == "rotation" || entry.first == "backdrop";
         });
}

// The job's own come first, so that messages number them as the job does.
Value all_lights(const Value& written, const Value& exported) {
  if (written.has("lights") && !written["lights"].is_list()) return written["lights"];
  std::vector<Value> lights = written["lights"].items();
  const double scale = written["light_scale"].is_number() ? written["light_scale"].precise_number() : 1;
  for (const Value& light : exported["lights"].items())
    lights.push_back(scale == 1 ? light : light.with("intensity", scale * light["intensity"].precise_number()));
  return Value::list(lights);
}

}  // namespace

bool uses_own_camera(const Value& written) {
  constexpr std::array kPlacingKeys{"position", "azimuth", "elevation", "keyframes"};
  return !written.has("turntable") &&
         std::ranges::none_of(kPlacingKeys, [&](const char* key) { return written["camera"].has(key); });
}

Value over_exported_job(const Value& written, const Value& exported) {
  Value defaults = exported.with("lights", {});
  Value given = written.with("scene", {}).with("subscene", {});
  if (!uses_own_camera(written)) {
    defaults = defaults.with("camera", {});
  } else if (written["camera"].has("name")) {
    given = given.with("camera", written["camera"].with("name", {}));
  }
  if (written.has("environment") && !only_adjusts_environment(written["environment"]))
    defaults = defaults.with("environment", {});
  if (written.has("crop")) defaults = defaults.with("crop", {});
  // A radius suits only the filter that it was chosen for.
  if (written.has("filter") && written["filter"] != exported["filter"]) defaults = defaults.with("filter_radius", {});
  return overlaid(defaults, given).with("lights", all_lights(written, exported));
}

}  // namespace kiln
