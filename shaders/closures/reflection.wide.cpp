#include "shaders/closures/facet_models.h"
#include "shaders/closures/specular.h"
#include "shaders/scattering/fresnel.h"

namespace kiln::KILN_ISA {
namespace {

KILN_INLINE bool any_nonzero(Mask lanes, const Color& color) { return any(lanes & (max_component(abs(color)) > 0.0F)); }

// The reflectance of all common surfaces, as a sum of terms. Lanes pay only for those that some lane has.
struct SummedFresnel {
  struct Shape {
    Float ior;
  };
  using Weights = Reflector::Terms;

  KILN_INLINE void prepare(Mask lanes, const Shape& shape, const Weights& terms) {
    has_dielectric = any_nonzero(lanes, terms.fresnel_rise);
    has_metal = any_nonzero(lanes, terms.schlick) || any_nonzero(lanes, terms.f82_dip);
    if (has_dielectric) rise = FresnelRise(shape.ior);
  }
  KILN_INLINE Color operator()(const Shape& /*shape*/, const Weights& terms, Float cosine) const {
    Color sum = terms.constant;
    if (has_metal)
      sum = non_negative(fma(terms.schlick, schlick_weight(cosine), fma(terms.f82_dip, -f82_dip(cosine), sum)));
    return has_dielectric ? fma(terms.fresnel_rise, rise.at(cosine), sum) : sum;
  }

  FresnelRise rise;
  bool has_dielectric = false, has_metal = false;
};

// A film may reflect next to nothing at one angle, and much at another.
constexpr float kLeastFilmAlbedo = 0.01F;

struct FilmWeights {
  Color albedo, weight;
};

struct MetalFilmFresnel {
  struct Shape {
    Substrate substrate;
    ThinFilm film;
  };
  using Weights = FilmWeights;

  static void prepare(Mask /*lanes*/, const Shape& /*shape*/, const Weights& /*weights*/) {}
  Color operator()(const Shape& shape, const Weights& weights, Float cosine) const {
    return weights.weight * film_reflectance(shape.substrate, shape.film, cosine);
  }
};

struct DielectricFilmFresnel {
  struct Shape {
    Float ior;
    Color f0;
    ThinFilm film;
  };
  using Weights = FilmWeights;

  static void prepare(Mask /*lanes*/, const Shape& /*shape*/, const Weights& /*weights*/) {}
  Color operator()(const Shape& shape, const Weights& weights, Float cosine) const {
    return weights.weight * film_reflectance(shape.ior, shape.f0, shape.film, cosine);
  }
};

template <class Fresnel>
struct ReflectionShape {
  Vec3 normal;
  FacetRoughness roughness;
  Fresnel::Shape fresnel;
};

template <class Facets, class Fresnel>
class FacetReflection : public ClosureOf<ReflectionShape<Fresnel>, typename Fresnel::Weights> {
 public:
  void prepare(const Vec3& view) override {
    const auto& [normal, roughness, fresnel] = this->shape_;
    const auto& [alpha_x, alpha_y, tangent] = roughness;
    frame_ = any(this->lanes_ & (alpha_x != alpha_y)) ? Frame::around(normal, tangent) : Frame::around(normal);
    view_ = frame_.to_local(view);
    view_.z = max(view_.z, kLeastViewCosine);
    facets_ = Facets(alpha_x, alpha_y, view_, Mask::every(true));
    fresnel_.prepare(this->lanes_, fresnel, this->weights_);
    this->kinds_ = glossy_kinds(max(alpha_x, alpha_y));
  }

  Closures::Scatter evaluate(const Vec3& world_light, Mask /*behind*/) const override {
    const Vec3 light = frame_.to_local(world_light);
    const Vec3 half = normalize(view_ + light);
    const Float cosine = dot(view_, half);
    const auto [value, density] = facets_.reflection(half, light, cosine);
    return {fresnel_(this->shape_.fresnel, this->weights_, cosine) * value, select(light.z > 0.0F, density, 0.0F)};
  }

  Closure::Direction sample(const Closure::Random& random) const override {
    const Vec3 light = reflect(view_, facets_.sample(random.disc));
    return {frame_.to_world(light), light.z > 0.0F};
  }

 private:
  Frame frame_;
  Vec3 view_;
  Facets facets_;
  Fresnel fresnel_;
};

// Of light from all around, by the F82 model.
KILN_INLINE Color mean_metal_reflectance(const Color& f0, const Color& depth) {
  return non_negative(fma(depth, -1.0F / 126, mix(f0, Color(1.0F), 1.0F / 21)));
}

}  // namespace

// Filter Glossy blurs the facets, but as in Cycles their energy is that of the sharp ones.
Reflector::Reflector(const ClosureSite& site, FacetDistribution distribution, const FacetRoughness& roughness,
                     bool may_blur)
    : normal_(site.specular_normal()),
      cosine_(dot(normal_, site.point.view)),
      roughness_(sqrt(sqrt(roughness.alpha_x * roughness.alpha_y))),
      blurred_(roughness),
      site_(site),
      lanes_(site.point.lanes & !site.closures.options().no_reflective_caustics),
      distribution_(distribution) {
  if (may_blur) {
    for (Float* alpha : {&blurred_.alpha_x, &blurred_.alpha_y})
      *alpha = max(*alpha, site.closures.options().least_alpha);
  }
  if (distribution == FacetDistribution::kMultiscatterGgx) albedo_ = mirror_albedo(roughness_, cosine_);
}

template <class Fresnel>
KILN_INLINE void Reflector::add_closure(Mask lanes, const Fresnel::Shape& shape,
                                        const Fresnel::Weights& weights) const {
  lanes &= lanes_ & (cosine_ > 0.0F);
  // All mirrors are alike, and GGX is the quickest.
  const bool is_ggx = distribution_ == FacetDistribution::kGgx ||
                      distribution_ == FacetDistribution::kMultiscatterGgx ||
                      !any(lanes & (max(blurred_.alpha_x, blurred_.alpha_y) > Microfacets::kMinAlpha));
  const ReflectionShape<Fresnel> whole{normal_, blurred_, shape};
  if (is_ggx) {
    site_.add<FacetReflection<GgxFacets, Fresnel>>(lanes, whole, weights);
  } else if (distribution_ == FacetDistribution::kBeckmann) {
    site_.add<FacetReflection<BeckmannFacets, Fresnel>>(lanes, whole, weights);
  } else {
    site_.add<FacetReflection<PhongFacets, Fresnel>>(lanes, whole, weights);
  }
}

void Reflector::add_mirror(const Color& weight, const Color& bounce_color) {
  const Color scale = weight * albedo_.gain(bounce_color);
  terms_.albedo += scale * albedo_.seen;
  terms_.constant += scale;
}

void Reflector::add_metal(const Color& weight, const Color& f0, const Color& edge_tint, const ThinFilm& film) {
  const Color f82 = each_channel(f82_schlick, f0) * edge_tint;
  const Color depth = each_channel(f82_depth, f0, f82);
  Color scale = weight * albedo_.gain(mean_metal_reflectance(f0, depth));
  if (const Mask coated = lanes_ & film.is_there(); any(coated)) {
    add_metal_film(coated, scale, Substrate::of_metal(f0, f82), film);
    scale = select(coated, Color(0.0F), scale);
  }
  // A rough surface's facets are seen less aslant than it is.
  const Float typical = max(mix(schlick_weight(cosine_), 1.0F / 21, roughness_), 1e-3F);
  terms_.albedo += scale * mix(f0, Color(1.0F), typical) * albedo_.seen;
  terms_.constant += scale * f0;
  terms_.schlick += scale * (Color(1.0F) - f0);
  terms_.f82_dip += scale * depth;
}

void Reflector::add_conductor(const Color& weight, const Substrate& metal, const ThinFilm& film) {
  const Color f0 = film_reflectance(metal, {}, 1.0F);
  const Color depth = each_channel(f82_depth, f0, film_reflectance(metal, {}, kF82Cosine));
  add_metal_film(lanes_, weight * albedo_.gain(mean_metal_reflectance(f0, depth)), metal, film);
}

void Reflector::add_metal_film(Mask lanes, const Color& weight, const Substrate& metal, const ThinFilm& film) const {
  const Color albedo = film_reflectance(metal, film, cosine_) * albedo_.seen;
  add_closure<MetalFilmFresnel>(lanes, {metal, film}, {weight * max(albedo, Color(kLeastFilmAlbedo)), weight});
}

Float Reflector::add_dielectric(const Color& weight, Float ior, const Color& f0, const ThinFilm& film) {
  const Mask lanes = lanes_ & ((ior != 1.0F) | film.is_there());
  const Color gain = albedo_.gain(mix(f0, Color(1.0F), FresnelRise(ior).of(mean_dielectric_reflectance(ior))));
  Color albedo = mix(f0, Color(1.0F), mean_fresnel_rise(roughness_, cosine_, ior)) * gain * albedo_.seen;
  const Mask coated = lanes & film.is_there();
  if (any(coated)) {
    albedo = select(coated, film_reflectance(ior, f0, film, cosine_) * gain * albedo_.seen, albedo);
    add_closure<DielectricFilmFresnel>(coated, {ior, f0, film},
                                       {weight * max(albedo, Color(kLeastFilmAlbedo)), weight * gain});
  }
  const Color bare = select(lanes & !coated, weight, Color(0.0F));
  terms_.albedo += bare * max(albedo, Color(1e-3F));
  terms_.constant += bare * gain * f0;
  terms_.fresnel_rise += bare * gain * (Color(1.0F) - f0);
  ior_ = ior;
  return select(lanes, min(max_component(albedo), 1.0F), 0.0F);
}

void Reflector::reflect() const { add_closure<SummedFresnel>(lanes_, {ior_}, terms_); }

void Reflector::transmit(Mask lanes) const {
  lanes &= (cosine_ > 0.0F) & !site_.closures.options().no_refractive_caustics;
  site_.add<Mirrored<FacetReflection<GgxFacets, SummedFresnel>>>(lanes, {normal_, blurred_, {ior_}}, terms_);
}

}  // namespace kiln::KILN_ISA
