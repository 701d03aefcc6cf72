// Walter et al. 2007, "Microfacet models for refraction through rough surfaces". As in Cycles, radiance is not scaled
// by the square of the index, which would cancel when a path leaves again.
#include "shaders/closures/facet_models.h"
#include "shaders/closures/specular.h"

namespace kiln::KILN_ISA {
namespace {

// Nearer to 1 than this, floats cannot tell from a refracted ray which facet it came through.
constexpr float kLeastBending = 5e-4F;

// Two stratified numbers from one, by dealing out its bits.
Vec2 split(Float random) {
  const Uint bits = as<Uint>(to_int(random * 0x1p24F));
  const auto alternate = [](Uint x) {
    x = x & 0x55555555U;
    x = (x | (x >> 1)) & 0x33333333U;
    x = (x | (x >> 2)) & 0x0f0f0f0fU;
    x = (x | (x >> 4)) & 0x00ff00ffU;
    return (to_float(as<Int>((x | (x >> 8)) & 0xffffU)) + 0.5F) * 0x1p-12F;
  };
  return {alternate(bits >> 1), alternate(bits)};
}

struct GlassShape {
  Vec3 normal;
  Float alpha;
  Float relative_ior;
  Color f0;
  ThinFilm film;
  Float has_fresnel;  // 1, or 0 for plain refraction
};
struct GlassWeights {
  Color albedo;
  Color reflection, transmission;
};

template <class Facets>
class RoughGlass final : public ClosureOf<GlassShape, GlassWeights> {
 public:
  RoughGlass() { transmits_ = true; }

  void prepare(const Vec3& view) override {
    frame_ = Frame::around(shape_.normal);
    view_ = frame_.to_local(view);
    view_.z = max(view_.z, kLeastViewCosine);
    facets_ = Facets(shape_.alpha, shape_.alpha, view_, Mask::every(false));
    kinds_ = glossy_kinds(shape_.alpha);
  }

  Closures::Scatter evaluate(const Vec3& world_light, Mask behind) const override {
    const Vec3 light = frame_.to_local(world_light);
    const Float ior = shape_.relative_ior;
    Vec3 half = normalize(fma(light, select(behind, ior, 1.0F), view_));
    half = select(half.z < 0.0F, -half, half);
    const Float cosine = dot(view_, half);
    const Shares shares = shares_at(cosine);
    const Float jacobian = select(behind, refraction_jacobian(cosine, dot(light, half), ior), 1.0F);
    const auto [value, density] = facets_.reflection(half, light, cosine);
    const Float chance = select(behind, shares.transmission_chance, shares.reflection_chance);
    return {select(behind, shares.transmitted, shares.reflected) * (value * jacobian),
            select(behind ^ (light.z < 0.0F), 0.0F, density * jacobian * chance)};
  }

  // Each facet chooses by its own reflectance, so that none is asked to refract past the critical angle. That choice
  // matters most, and has a random number to itself.
  Direction sample(const Random& random) const override {
    const Vec3 facet = facets_.sample(sample_disc(split(random.square.y)));
    const Float cosine = dot(view_, facet);
    const Shares shares = shares_at(cosine);
    const Mask refracts = random.square.x < shares.transmission_chance;
    const Vec3 light = select(refracts, refract(view_, facet, shape_.relative_ior), reflect(view_, facet));
    const Mask valid = (cosine > 0.0F) & (refracts | (shares.reflection_chance > 0.0F)) & (refracts ^ (light.z > 0.0F));
    return {frame_.to_world(light), valid, refracts};
  }

 private:
  struct Shares {
    Color reflected, transmitted;
    Float reflection_chance, transmission_chance;
  };

  Shares shares_at(Float cosine) const {
    const Color fresnel = glass_reflectance(lanes_, shape_.relative_ior, shape_.f0, shape_.film, cosine);
    const Mask total = refracted_cosine_squared(cosine, shape_.relative_ior) <= 0.0F;
    const Color reflectance = select(total, Color(1.0F), fresnel * shape_.has_fresnel);
    const Color reflected = weights_.reflection * reflectance;
    const Color transmitted = weights_.transmission * (Color(1.0F) - reflectance);
    const Float scale = 1.0F / max(average(reflected + transmitted), 1e-30F);
    return {reflected, transmitted, average(reflected) * scale, average(transmitted) * scale};
  }

  Frame frame_;
  Vec3 view_;
  Facets facets_;
};

// Light goes straight on, however rough the face. A film on it still reflects, as on a soap bubble.
void add_unbending(const ClosureSite& site, Mask lanes, const GlassFace& face, const GlassShape& shape) {
  const Color weight = select(lanes, face.weight, Color(0.0F));
  Reflector reflection(site, face.distribution, {face.alpha, face.alpha});
  reflection.add_dielectric(weight * face.reflection_tint, 1.0F, Color(0.0F), shape.film);
  reflection.reflect();
  const Color reflectance = glass_reflectance(lanes, 1.0F, Color(0.0F), shape.film, dot(shape.normal, site.point.view));
  Reflector passage(site, FacetDistribution::kGgx, {0.0F, 0.0F}, /*may_blur=*/false);
  passage.add_mirror(weight * face.transmission_tint * (Color(1.0F) - reflectance), Color(1.0F));
  passage.transmit(lanes);
}

void add_face(const ClosureSite& site, const GlassFace& face, Float has_fresnel) {
  Mask lanes = site.lanes_with(average(face.weight));
  if (!any(lanes)) return;
  const Closures::Options& options = site.closures.options();
  const Float to_relative = select(site.point.backfacing, 1.0F / face.ior, 1.0F);
  const GlassShape shape{site.specular_normal(),
                         max(face.alpha, options.least_alpha),
                         select(site.point.backfacing, to_relative, face.ior),
                         face.f0,
                         {face.film.thickness, face.film.ior * to_relative},
                         has_fresnel};
  if (const Mask unbending = lanes & (abs(face.ior - 1.0F) < kLeastBending); any(unbending)) {
    add_unbending(site, unbending, face, shape);
    lanes &= !unbending;
  }

  const Float cosine = dot(shape.normal, site.point.view);
  const bool is_rough = any(lanes & (shape.alpha > Microfacets::kMinAlpha));
  Color weight = face.weight;
  if (face.distribution == FacetDistribution::kMultiscatterGgx && any(lanes & (face.alpha > Microfacets::kMinAlpha))) {
    weight = weight * glass_albedo(sqrt(face.alpha), cosine, shape.relative_ior).gain(face.transmission_tint);
  }
  const Color reflection = select(options.no_reflective_caustics, Color(0.0F), weight * face.reflection_tint);
  const Color transmission = select(options.no_refractive_caustics, Color(0.0F), weight * face.transmission_tint);
  const Float typical = mix(dielectric_reflectance(cosine, shape.relative_ior), 0.3F, fma(shape.alpha, 0.9F, 0.01F));
  const GlassWeights weights{mix(transmission, reflection, typical * has_fresnel), reflection, transmission};
  lanes &= cosine > 0.0F;
  if (face.distribution == FacetDistribution::kBeckmann && is_rough) {
    site.add<RoughGlass<BeckmannFacets>>(lanes, shape, weights);
  } else {
    site.add<RoughGlass<GgxFacets>>(lanes, shape, weights);
  }
}

}  // namespace

Color glass_reflectance(Mask lanes, Float ior, const Color& f0, const ThinFilm& film, Float cosine) {
  const Color bare = mix(f0, Color(1.0F), FresnelRise(ior).at(cosine));
  return any(lanes & film.is_there()) ? select(film.is_there(), film_reflectance(ior, f0, film, cosine), bare) : bare;
}

void add_glass(const ClosureSite& site, const GlassFace& face) { add_face(site, face, 1.0F); }

void add_refraction(const ClosureSite& site, FacetDistribution distribution, Float alpha, Float ior,
                    const Color& weight) {
  add_face(site, {distribution, alpha, ior, Color(0.0F), {}, weight, Color(0.0F), Color(1.0F)}, 0.0F);
}

}  // namespace kiln::KILN_ISA
