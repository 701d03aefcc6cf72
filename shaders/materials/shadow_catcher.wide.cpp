#include "shaders/material.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = material_parameters({
    {.name = "margin",
     .fallback = "0",
     .range = {0, 0.5},
     .help = "The share of the picture over which shadows fade out at each edge, so that the frame does not cut them"},
});

class ShadowCatcher : public Material {
 public:
  ShadowCatcher(const Value& given, const FindBitmap& find_bitmap)
      : Material(given, find_bitmap), margin_(given.has("margin") ? given["margin"].number() : 0) {}

  void shade(const Surface& surface, Mask lanes, Shading& shading) const override {
    shading.show_shadow_on_background(lanes, surface, margin_);
  }
  bool casts_shadows() const override { return false; }

 private:
  float margin_;
};

}  // namespace

extern constexpr MaterialType shadow_catcher_material{
    {"shadow_catcher", "Invisible but for the shadows that fall on it, which darken the background or go to alpha",
     kParameters},
    create_material<ShadowCatcher>};

}  // namespace kiln::KILN_ISA
