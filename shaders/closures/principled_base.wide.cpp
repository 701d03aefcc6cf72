#include "shaders/closures/principled_base.h"

#include "shaders/closures/diffuse.h"
#include "shaders/scattering/microfacets.h"

namespace kiln::KILN_ISA {
namespace {

void add_thin_glass(const ClosureSite& site, const PrincipledBase& base, const Color& weight) {
  const ThinWall wall(site.point.lanes, base.color, base.specular_tint, base.ior, {base.film_thickness, base.film_ior},
                      dot(site.specular_normal(), site.point.view));
  Reflector reflection(site, FacetDistribution::kMultiscatterGgx, {base.alpha, base.alpha});
  reflection.add_mirror(weight * wall.reflectance, base.specular_tint);
  reflection.reflect();

  const Float alpha = ThinWall::transmission_alpha(base.alpha, base.ior);
  Reflector passage(site, FacetDistribution::kMultiscatterGgx, {alpha, alpha});
  passage.add_mirror(weight * wall.transmittance, Color(1.0F));
  passage.transmit(site.point.ray.is(kCameraRay) | !ThinWall::is_clear(base.thin_wall, base.alpha, base.ior));
}

void add_transmission(const ClosureSite& site, const PrincipledBase& base, FacetDistribution distribution,
                      const Color& weight) {
  const Mask thin = ThinWall::is_set(base.thin_wall);
  if (any(site.point.lanes & thin)) add_thin_glass(site, base, select(thin, weight, Color(0.0F)));
  // Light takes the colour on by halves, as it enters and as it leaves.
  const Color tint = each_channel([](Float value) { return sqrt(value); }, at_most_white(base.color));
  add_glass(site, {distribution,
                   base.alpha,
                   base.ior,
                   at_most_white(base.specular_tint * head_on_reflectance(base.ior)),
                   {base.film_thickness, base.film_ior},
                   select(thin, Color(0.0F), weight),
                   Color(1.0F),
                   tint});
}

void add_paint(const ClosureSite& site, const PrincipledBase& base, const PrincipledBase::Model& model,
               const Color& weight) {
  DiffuseLayer paint{base.color * weight, base.diffuse_roughness,
                     model.diffuse_multiscatter ? base.color : Color(0.0F)};
  if (any(site.lanes_with(base.subsurface))) {
    const Mask thin = ThinWall::is_set(base.thin_wall);
    const Color entering = at_most_white(base.color) * weight * base.subsurface;
    add_subsurface(site, model.subsurface_method,
                   {select(thin, Color(0.0F), entering), base.color, base.subsurface_radius, base.subsurface_anisotropy,
                    base.subsurface_ior, base.alpha});
    const Color in_wall = select(thin, entering, Color(0.0F));
    const Float onward = saturate(fma(base.subsurface_anisotropy, 0.5F, 0.5F));
    add_translucent(site, site.normal, {in_wall * onward, paint.roughness, paint.bounce_color});
    paint.weight = fma(in_wall, 1.0F - onward, paint.weight * (1.0F - base.subsurface));
  }
  add_diffuse(site, paint);
}

}  // namespace

void PrincipledBase::add(const ClosureSite& site, const Model& model) const {
  Color left = weight * select(site.closures.options().no_reflective_caustics, 1.0F, 1.0F - coat_albedo);
  if (!any(site.lanes_with(average(left)))) return;
  const ThinFilm film{film_thickness, film_ior};
  Reflector reflector(site, model.distribution, {alpha_x, alpha_y, tangent});
  if (any(site.lanes_with(metallic))) {
    reflector.add_metal(left * metallic, at_most_white(color), at_most_white(specular_tint),
                        model.film_on_metal ? film : ThinFilm());
    left = left * (1.0F - metallic);
  }
  if (any(site.lanes_with(transmission))) {
    add_transmission(site, *this, model.distribution, left * transmission);
    left = left * (1.0F - transmission);
  }
  if (any(site.lanes_with(average(left)))) {
    const Float reflected = reflector.add_dielectric(left, specular_ior, specular_f0, film);
    add_paint(site, *this, model, left * (1.0F - reflected));
  }
  reflector.reflect();
}

Color through_sheet(const Color& tint, Float ior, Float cosine) {
  const Float depth = 1.0F / sqrt(max(refracted_cosine_squared(cosine, ior), 1e-6F));
  return each_channel([&](Float value) { return min(pow(value, depth), 1e6F); }, tint);
}

ThinWall::ThinWall(Mask lanes, const Color& color, const Color& specular_tint, Float ior, const ThinFilm& film,
                   Float cosine) {
  const Color face =
      glass_reflectance(lanes, ior, at_most_white(specular_tint * head_on_reflectance(ior)), film, cosine);
  const Color crossing = through_sheet(at_most_white(color), ior, cosine);
  const auto series = [](Float reflected, Float kept) {
    return kept * square(1.0F - reflected) / max(1.0F - square(reflected * kept), 1e-12F);
  };
  transmittance = each_channel(series, face, crossing);
  reflectance = face + transmittance * face * crossing;
}

}  // namespace kiln::KILN_ISA
