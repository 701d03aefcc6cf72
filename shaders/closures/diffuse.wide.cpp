// Lambert's law, and its rough form by Portsmouth et al. 2024, "EON: a practical energy-preserving rough diffuse BRDF".
#include "shaders/closures/diffuse.h"

namespace kiln::KILN_ISA {
namespace {

// The paper's constants: the albedo that roughness adds at grazing, and on average.
constexpr float kGrazingGain = 0.5F - 2 / (3 * kPi);
constexpr float kMeanGain = 2.0F / 3 - 28 / (15 * kPi);

KILN_INLINE Float normalization(Float roughness) { return 1.0F / fma(roughness, kGrazingGain, 1.0F); }

// What a single bounce loses, over roughness x normalization.
Float loss(Float cosine) {
  const Float sine = safe_sqrt(1.0F - square(cosine));
  const Float rest = cosine * (sine + 1.0F / (1.0F + sine));
  const Float gain = sine * (acos(min(cosine, 1.0F)) - sine * cosine + (rest - 1.0F) * (2.0F / 3));
  return max(kGrazingGain - gain * (1 / kPi), 0.0F);
}

struct DiffuseShape {
  Vec3 normal;
  Float roughness;
  BumpShadowing shadowing;
};
struct DiffuseWeights {
  Color albedo;
  Color later_bounces;
};

class Diffuse : public DiffuseClosure<DiffuseShape, DiffuseWeights> {
 public:
  void prepare(const Vec3& view) override {
    DiffuseClosure::prepare(view);
    is_rough_ = any(lanes_ & (shape_.roughness > 0.0F));
    if (is_rough_) view_ = view;
  }

  Closures::Scatter evaluate(const Vec3& light, Mask /*behind*/) const override {
    const Float cosine = max(dot(light, shape_.normal), 0.0F);
    const Float density = cosine * (1 / kPi);
    const Float lambert = shadowed(density, light);
    if (!is_rough_) return {weights_.albedo * lambert, density};

    const Float view_cosine = max(dot(view_, shape_.normal), 0.0F);
    const Float backward = dot(light, view_) - cosine * view_cosine;
    const Float slant = select(backward > 0.0F, backward / max(max(cosine, view_cosine), 1e-20F), backward);
    const Float first_bounce = normalization(shape_.roughness) * max(fma(shape_.roughness, slant, 1.0F), 0.0F);
    return {fma(weights_.later_bounces, loss(cosine), weights_.albedo * first_bounce) * lambert, density};
  }

  Direction sample(const Random& random) const override {
    return {Frame::around(shape_.normal).to_world(cosine_direction(random.disc))};
  }

 private:
  Vec3 view_;
  bool is_rough_ = false;
};

template <class Kind>
KILN_INLINE void add_layer(const ClosureSite& site, const Vec3& normal, const BumpShadowing& shadowing,
                           const DiffuseLayer& layer) {
  const Mask lanes = site.lanes_with(average(layer.weight));
  const Float roughness = saturate(layer.roughness);
  Color later_bounces(0.0F);
  if (any(lanes & (roughness > 0.0F))) {
    const Float scale = roughness * normalization(roughness);
    const Float mean_loss = scale * (kGrazingGain - kMeanGain);
    const Float view_share = scale * loss(max(dot(normal, site.point.view), 0.0F)) / (kGrazingGain - kMeanGain);
    const auto series = [&](Float color) { return square(color) * (1.0F - mean_loss) / (1.0F - color * mean_loss); };
    later_bounces = layer.weight * each_channel(series, saturated(layer.bounce_color)) * view_share;
  }
  site.add<Kind>(lanes, {normal, roughness, shadowing}, {layer.weight, later_bounces});
}

}  // namespace

void add_diffuse(const ClosureSite& site, const DiffuseLayer& layer) {
  add_layer<Diffuse>(site, site.normal, site.shadowing(), layer);
}

void add_translucent(const ClosureSite& site, const Vec3& normal, const DiffuseLayer& layer) {
  // The closure sees the light mirrored about its own normal, so it must see the smooth normal that way too.
  BumpShadowing shadowing = site.shadowing();
  shadowing.smooth_normal = reflect(shadowing.smooth_normal, normal);
  add_layer<Mirrored<Diffuse>>(site, normal, shadowing, layer);
}

}  // namespace kiln::KILN_ISA
