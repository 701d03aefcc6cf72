#include "shaders/scattering/bsdf.h"

namespace kiln::KILN_ISA {
namespace {

constexpr float kDielectricF0 = 0.04F;
constexpr float kMinViewCosine = 2e-3F;

// Interpolated and mapped normals can face away from the viewer, where the model is not defined.
KILN_INLINE Vec3 facing(const Vec3& normal, const Vec3& view) {
  const Float shortfall = kMinViewCosine - dot(normal, view);
  if (!any(shortfall > 0.0F)) return normal;
  return normalize(fma(view, max(shortfall, 0.0F), normal));
}

KILN_INLINE Vec3 local_view(const Frame& frame, const Vec3& view) {
  Vec3 local = frame.to_local(view);
  local.z = max(local.z, 0.5F * kMinViewCosine);
  return local;
}

KILN_INLINE Vec3 flipped(const Vec3& local) { return {local.x, local.y, -local.z}; }

}  // namespace

Bsdf::Bsdf(const Lobes& lobes, const Vec3& view)
    : lobes_(lobes), body_color_(lobes.color * (1.0F - lobes.metallic)), diffuse_color_(body_color_) {
  const Layers& layers = lobes.layers;
  const Vec3 normal = facing(lobes.normal, view);
  const bool anisotropic = lobes.has(Lobes::kAnisotropy);
  frame_ = anisotropic ? Frame::around(normal, layers.anisotropy_direction) : Frame::around(normal);
  view_ = local_view(frame_, view);
  const Float alpha = square(lobes.roughness);
  facets_ = {mix(alpha, 1.0F, square(layers.anisotropy)), alpha, view_, layers.relative_ior == 1.0F};
  if (lobes.features != 0) prepare_layers(view);
  choose_lobe_chances();
}

KILN_INLINE Bsdf::Fresnel Bsdf::fresnel(Float cosine) const {
  const Layers& layers = lobes_.layers;
  const Float weight = schlick_weight(cosine);
  Color metal = mix(lobes_.color, Color(1.0F), weight);
  if (lobes_.features == 0) {
    const Float dielectric = mix(kDielectricF0, 1.0F, weight);
    return {mix(Color(dielectric), metal, lobes_.metallic), 1.0F - dielectric};
  }
  Color dielectric = mix(layers.specular_f0, Color(1.0F), weight) * layers.specular;
  if (lobes_.has(Lobes::kTransmission)) {
    // Schlick's formula takes the angle on the thinner side.
    const Float outer = refracted_cosine_squared(cosine, min(layers.relative_ior, 1.0F));
    dielectric = mix(layers.specular_f0, Color(1.0F), schlick_weight(safe_sqrt(outer))) * layers.specular;
    dielectric = select(outer < 0.0F, Color(1.0F), dielectric);
  }
  if (lobes_.has(Lobes::kFilm)) {
    dielectric = mix(dielectric, film_on_dielectric_, layers.film);
    metal = mix(metal, film_on_metal_, layers.film);
  }
  return {mix(dielectric, metal, lobes_.metallic), 1.0F - max_component(dielectric)};
}

void Bsdf::prepare_layers(const Vec3& view) {
  const Layers& layers = lobes_.layers;
  if (lobes_.has(Lobes::kDiffuseTransmission)) {
    diffuse_color_ = body_color_ * (1.0F - layers.diffuse_transmission);
    translucent_color_ = layers.diffuse_transmission_color *
                         (layers.diffuse_transmission * (1.0F - lobes_.metallic) * (1.0F - layers.transmission));
  }
  if (lobes_.has(Lobes::kFilm)) {
    film_on_dielectric_ =
        thin_film_reflectance(layers.specular_f0 * layers.specular, layers.film_ior, layers.film_thickness, view_.z);
    film_on_metal_ = thin_film_reflectance(lobes_.color, layers.film_ior, layers.film_thickness, view_.z);
  }
  if (lobes_.has(Lobes::kTransmission)) entering_along_view_ = fresnel(view_.z).entering;
  if (lobes_.has(Lobes::kCoat)) {
    coat_frame_ = Frame::around(facing(select(layers.coat > 0.0F, layers.coat_normal, frame_.normal), view));
    coat_view_ = local_view(coat_frame_, view);
    const Float alpha = square(layers.coat_roughness);
    coat_facets_ = {alpha, alpha, coat_view_, Mask::every(true)};
    coat_reflectance_ = layers.coat * mix(kDielectricF0, 1.0F, schlick_weight(coat_view_.z));
  }
  if (lobes_.has(Lobes::kSheen)) {
    sheen_albedo_ = saturate(max_component(layers.sheen) * sheen_albedo(layers.sheen_roughness, view_.z));
  }
}

// glTF takes Fresnel's term at the half vector. Inside a smooth solid, that would diffuse what is also totally
// reflected.
KILN_INLINE Float Bsdf::diffused(const Fresnel& split) const {
  if (!lobes_.has(Lobes::kTransmission)) return split.entering;
  const Float inside = mix(entering_along_view_, split.entering, square(lobes_.roughness));
  return select(lobes_.layers.relative_ior < 1.0F, inside, split.entering);
}

KILN_INLINE Color Bsdf::diffuse_reflection(const Fresnel& split, Float lambert) const {
  return diffuse_color_ * (diffused(split) * lambert * (1.0F - lobes_.layers.transmission));
}

KILN_INLINE Float Bsdf::under_upper_layers() const {
  return (lobes_.has(Lobes::kSheen) ? 1.0F - sheen_albedo_ : 1.0F) *
         (lobes_.has(Lobes::kCoat) ? 1.0F - coat_reflectance_ : 1.0F);
}

// In proportion to an estimate of each lobe's albedo. A rough surface's facets are seen less aslant than it is.
KILN_INLINE void Bsdf::choose_lobe_chances() {
  const Layers& layers = lobes_.layers;
  const Fresnel typical = fresnel(mix(view_.z, 1.0F, 0.5F * lobes_.roughness));
  const Float entering = max(typical.entering, 0.01F + 0.3F * lobes_.roughness);
  const Float body = max_component(body_color_) * entering;
  Float specular = max_component(typical.reflected) + 1e-3F;
  Float diffuse = body * (1.0F - layers.transmission);
  Float transmission = body * layers.transmission;
  Float translucent = 0.0F;
  if (lobes_.has(Lobes::kDiffuseTransmission)) {
    diffuse *= 1.0F - layers.diffuse_transmission;
    translucent = max_component(translucent_color_) * entering;
  }
  // From inside a rough solid, some facets reflect totally whatever the typical one does.
  if (lobes_.has(Lobes::kTransmission)) specular += select(layers.relative_ior < 1.0F, square(lobes_.roughness), 0.0F);
  if (lobes_.has(Lobes::kSheen)) diffuse += sheen_albedo_;
  const Float coat = lobes_.has(Lobes::kCoat) ? coat_reflectance_ / max(1.0F - coat_reflectance_, 0.01F) : 0.0F;

  const Float scale = 1.0F / (specular + diffuse + transmission + coat + translucent);
  diffuse_chance_ = diffuse * scale;
  specular_chance_ = specular * scale;
  transmission_chance_ = transmission * scale;
  coat_chance_ = coat * scale;
  translucent_chance_ = translucent * scale;
}

Bsdf::Scatter Bsdf::evaluate(const Vec3& world_light) const {
  const Vec3 light = frame_.to_local(world_light);
  const Vec3 half = normalize(view_ + light);
  const Fresnel split = fresnel(dot(view_, half));
  const Microfacets::Reflection specular = facets_.reflection(half, light);
  const Float lambert = light.z * (1 / kPi);
  const Color diffuse = diffuse_reflection(split, lambert);

  const Mask above = light.z > 0.0F;
  Scatter scatter{select(above, fma(split.reflected, specular.value, diffuse), Color(0.0F)),
                  select(above, fma(specular_chance_, specular.density, diffuse_chance_ * lambert), 0.0F)};
  if (lobes_.has(Lobes::kTransmission)) {
    const Scatter through = transmitted(light);
    scatter = {select(above, scatter.value, through.value), select(above, scatter.density, through.density)};
  }
  if (lobes_.has(Lobes::kDiffuseTransmission)) add_translucency(light, scatter);
  if (lobes_.has(Lobes::kSheen) || lobes_.has(Lobes::kCoat)) add_upper_layers(world_light, light, scatter);
  return scatter;
}

Color Bsdf::diffuse_part(const Vec3& world_light) const {
  const Vec3 light = frame_.to_local(world_light);
  const Color reflected = diffuse_reflection(fresnel(dot(view_, normalize(view_ + light))), light.z * (1 / kPi));
  Scatter scatter{select(light.z > 0.0F, reflected, Color(0.0F)), 0.0F};
  if (lobes_.has(Lobes::kDiffuseTransmission)) add_translucency(light, scatter);
  return scatter.value * under_upper_layers();
}

// A thin wall transmits the mirror image of its reflection. A volume refracts as in Walter et al. 2007, less the
// factor of ior squared in radiance, which cancels when the path leaves again.
Bsdf::Scatter Bsdf::transmitted(const Vec3& light) const {
  const Float ior = lobes_.layers.relative_ior;
  const Mask thin = ior == 1.0F;
  Vec3 half = normalize(select(thin, view_ + flipped(light), fma(light, ior, view_)));
  half = select(half.z < 0.0F, -half, half);
  const Float view_cosine = dot(view_, half);
  const Float jacobian = select(thin, 1.0F, refraction_jacobian(view_cosine, dot(light, half), ior));

  const Microfacets::Reflection lobe = facets_.reflection(half, light);
  const Color through = body_color_ * (lobes_.layers.transmission * fresnel(view_cosine).entering);
  return {through * (lobe.value * jacobian), transmission_chance_ * lobe.density * jacobian};
}

// KHR_materials_diffuse_transmission: the mirror image of the diffuse lobe.
void Bsdf::add_translucency(const Vec3& light, Scatter& scatter) const {
  const Mask below = light.z < 0.0F;
  const Float lambert = light.z * (-1 / kPi);
  const Float entering = diffused(fresnel(dot(view_, normalize(view_ + flipped(light)))));
  scatter = {select(below, fma(translucent_color_, entering * lambert, scatter.value), scatter.value),
             select(below, fma(translucent_chance_, lambert, scatter.density), scatter.density)};
}

Color Bsdf::straight_through() const {
  return body_color_ * (lobes_.layers.transmission * fresnel(view_.z).entering * under_upper_layers());
}

void Bsdf::add_upper_layers(const Vec3& world_light, const Vec3& light, Scatter& scatter) const {
  const Layers& layers = lobes_.layers;
  const Mask above = light.z > 0.0F;
  if (lobes_.has(Lobes::kSheen)) {
    const Float sheen = select(above, sheen_reflection(layers.sheen_roughness, view_, light), 0.0F);
    scatter.value = fma(layers.sheen, sheen, scatter.value * (1.0F - sheen_albedo_));
  }
  if (lobes_.has(Lobes::kCoat)) {
    const Vec3 coat_light = coat_frame_.to_local(world_light);
    const Microfacets::Reflection coat = coat_facets_.reflection(normalize(coat_view_ + coat_light), coat_light);
    const Mask reflects = above & (coat_light.z > 0.0F);
    scatter.value = mix(scatter.value, Color(select(reflects, coat.value, 0.0F)), coat_reflectance_);
    scatter.density += select(reflects, coat_chance_ * coat.density, 0.0F);
  }
}

Bsdf::Sample Bsdf::sample(const Vec2& random) const {
  const Float transmission_start = specular_chance_;
  const Float coat_start = transmission_start + transmission_chance_;
  const Float translucent_start = coat_start + coat_chance_;
  const Float diffuse_start = translucent_start + translucent_chance_;
  const Mask specular = random.x < transmission_start;
  const Mask transmits = (random.x < coat_start) ^ specular;
  const Mask diffuse = random.x >= diffuse_start;
  const Mask translucent = (random.x >= translucent_start) ^ diffuse;
  const Mask coat = !(specular | transmits | diffuse | translucent);
  Float start = select(specular, 0.0F, select(transmits, transmission_start, select(coat, coat_start, diffuse_start)));
  Float chance = select(specular, specular_chance_,
                        select(transmits, transmission_chance_, select(coat, coat_chance_, diffuse_chance_)));
  if (any(translucent)) {
    start = select(translucent, translucent_start, start);
    chance = select(translucent, translucent_chance_, chance);
  }
  const Vec2 disc = sample_disc({reuse(random.x, start, chance), random.y});

  const Vec3 facet = facets_.sample(disc);
  Vec3 light = select(diffuse, cosine_direction(disc), reflect(view_, facet));
  Mask valid = light.z > 0.0F;
  if (any(transmits)) {
    const Float ior = lobes_.layers.relative_ior;
    const Float beyond = refracted_cosine_squared(dot(view_, facet), ior);
    light = select(transmits, select(ior == 1.0F, flipped(light), refract(view_, facet, ior)), light);
    valid = (valid & !transmits) | (transmits & (light.z < 0.0F) & (beyond > 0.0F));
  }
  if (any(translucent)) {
    light = select(translucent, flipped(cosine_direction(disc)), light);
    valid |= translucent;
  }
  Vec3 direction = frame_.to_world(light);
  if (lobes_.has(Lobes::kCoat)) {
    const Vec3 coat_light = reflect(coat_view_, coat_facets_.sample(disc));
    direction = select(coat, coat_frame_.to_world(coat_light), direction);
    valid = (valid & !coat) | (coat & (coat_light.z > 0.0F) & (dot(direction, frame_.normal) > 0.0F));
  }
  return {direction, valid};
}

}  // namespace kiln::KILN_ISA
