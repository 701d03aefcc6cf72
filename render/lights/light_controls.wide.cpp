// The part of LightSampler for lights that are hidden from some rays, linked to some objects, or shaded by a material.
#include "render/integrator/path_history.h"
#include "render/lights/light_sampler.h"

namespace kiln::KILN_ISA {
namespace {

// A BSDF sample stops at whatever is in its way, so it cannot stand in for these lights' shadow rays.
KILN_INLINE Mask has_own_shadows(const Lanes<LightControls>& controls) {
  return (controls.casts_shadows == 0) | (controls.blockers != 0);
}

}  // namespace

Mask LightSampler::is_receiver(Int receivers, Int part) const {
  if (tables_.sets_of_part.empty()) return Mask::every(true);
  return (receivers == 0) | (part < 0) | ((gather(tables_.sets_of_part.data(), max(part, 0)) & receivers) != 0);
}

Color LightSampler::shade(Int controls, const Ray& ray, Float distance, Mask lanes, const LightPath* path) const {
  const Lanes<LightControls> own = gather_records(tables_.controls.data(), controls);
  const LightPath& asking = path != nullptr ? *path : LightPath();
  Color shaded(1.0F);
  if (const Mask sky = lanes & (own.shader == LightControls::kSkyShader); any(sky)) {
    const Material& material = *materials_[tables_.sky_material];
    shaded = select(sky, shade_sky(material, environment_.turned(ray.direction), sky, asking), shaded);
  }
  if (const Mask lamp = lanes & (own.shader >= 0); any(lamp)) {
    const Int index = max(own.shader, 0);
    shaded = select(lamp, shade_lights(materials_, tables_.shaders.data(), index, ray, distance, lamp, asking), shaded);
  }
  return shaded * own.shader_scale;
}

void LightSampler::apply_controls(LightSample& sample, const Vec3& position, const LightPath* path) const {
  const Lanes<LightControls> own = gather_records(tables_.controls.data(), sample.controls);
  if (path != nullptr) {
    const Mask reaches = is_receiver(own.receivers, path->part) & (path->ray.depth <= own.max_bounces);
    sample.density = select(reaches, sample.density, 0.0F);
  }
  if (const Mask shaded = (sample.density > 0.0F) & (own.shader != LightControls::kNoShader); any(shaded)) {
    LightPath sampling = path != nullptr ? *path : LightPath();
    sampling.ray.kinds = 0;
    sample.radiance =
        sample.radiance * shade(sample.controls, {position, sample.direction}, sample.length, shaded, &sampling);
  }
  sample.exact |= (own.uses_mis == 0) | has_own_shadows(own);
  sample.length = select(own.casts_shadows == 0, 0.0F, sample.length);
  sample.hidden_from = own.hidden_from & ~kCameraRay;
  sample.blockers = own.blockers;
}

// A mirror's closure takes no light from an exact sample, so its rays get all of a light that has its own shadows.
Float LightSampler::controlled_weight(Float weight, Int controls, const LightPath* path) const {
  const Lanes<LightControls> own = gather_records(tables_.controls.data(), controls);
  const Int kinds = path != nullptr ? path->ray.kinds : kGlossyRay | kSingularRay;
  weight = select(has_own_shadows(own), select((kinds & kSingularRay) != 0, Float(1.0F), 0.0F), weight);
  weight = select((own.uses_mis != 0) & is_receiver(own.receivers, path != nullptr ? path->part : -1), weight, 0.0F);
  weight = select((kinds & kCameraRay) != 0, 1.0F, weight);
  return select((own.hidden_from & visibility_of(kinds)) == 0, weight, 0.0F);
}

}  // namespace kiln::KILN_ISA
