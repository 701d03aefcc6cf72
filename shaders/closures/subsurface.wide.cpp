#include "shaders/closures/subsurface.h"

#include "shaders/closures/diffuse.h"
#include "shaders/scattering/microfacets.h"

namespace kiln::KILN_ISA {
namespace {

constexpr float kMostAlbedo = 0.999999F;
// A darker medium is walked as this bright, and its first bounce is dimmed to match, as in Cycles.
constexpr float kLeastAlbedo = 0.2F;
// Of a point's distance from the origin. Rounding would swamp a shorter radius, which looks diffuse in any case.
constexpr float kLeastRadius = 2e-6F;

// The albedo of one bounce that makes all the bounces together this bright: d'Eon, "A hitchhiker's guide to multiple
// scattering", after van de Hulst.
Float single_albedo(Float color, Float anisotropy) {
  const Float lost =
      square(fma(color, 4.20863F, 4.09712F) - sqrt(fma(fma(color, 17.7126F, 41.6808F), color, 9.59217F)));
  return (1.0F - lost) / (1.0F - anisotropy * lost);
}

// The same, as fitted by Wrenninge, Villemin and Hery 2017, "Path traced subsurface scattering using anisotropic phase
// functions and non-exponential free flights".
Color fitted_single_albedo(const Color& color, Float anisotropy) {
  const auto series = [&](std::initializer_list<float> highest_first) {
    Float sum = 0.0F;
    for (const float term : highest_first) sum = fma(sum, anisotropy, term);
    return sum;
  };
  const Float dark_scale =
      series({7.21067F, -23.62648F, 32.023487F, -22.821559F, 9.193933F, -1.7990463F, -1.2845106F, 1.8260524F});
  const Float dark_rate =
      fma(exp(series({559.00905F, -1935.4142F, 2731.7156F, -2018.0929F, 841.57602F, -201.84702F, 31.149158F, 0})),
          0.12735596F, 4.985112F);
  const Float dark_power =
      series({-12.718104F, 38.540284F, -46.880291F, 28.864323F, -8.839637F, 1.0525812F, -0.39470406F, 1.096861F});
  const Float light_scale =
      series({15.84783F, -58.510601F, 82.065982F, -55.298401F, 17.88969F, -2.151393F, 0.36014658F, 0.4963102F});
  const Float light_rate =
      fma(exp(series({1303.5318F, -4763.5447F, 7116.6017F, -5576.6853F, 2448.8834F, -594.35677F, 76.731625F, 0})),
          0.0031060395F, 4.231903F);
  const Float light_power =
      series({-87.437047F, 302.85712F, -403.6138F, 259.08287F, -79.219171F, 9.184949F, -2.5181484F, 2.40603F});
  return each_channel(
      [&](Float own) {
        return mix(dark_scale * pow(atan(dark_rate * own), dark_power),
                   light_scale * pow(atan(light_rate * own), light_power), sqrt(sqrt(own)));
      },
      color);
}

// Mean free paths for each diffusion length, by the dipole of Jensen et al. 2001, "A practical model for subsurface
// light transport". Its reflectance falls as that ratio grows, so bisection finds it.
Color dipole_ratio(const Color& color, Float ior) {
  const Float inner = fma(fma(1.0F / ior, -1.44F, 0.71F), 1.0F / ior, fma(ior, 0.0636F, 0.668F));
  const Float boundary = (4.0F / 3) * (1.0F + inner) / (1.0F - inner);
  const auto ratio_of = [](Float albedo) { return sqrt(3.0F * (1.0F - albedo)); };
  return each_channel(
      [&](Float wanted) {
        Float albedo = 0.5F;
        for (int halving = 2; halving <= 12; ++halving) {
          const Float ratio = ratio_of(albedo);
          const Float reflectance = 0.5F * albedo * (1.0F + exp(-boundary * ratio)) * exp(-ratio);
          albedo += copy_sign(std::ldexp(1.0F, -halving), wanted - reflectance);
        }
        return ratio_of(select(wanted < 0.995F, albedo, kMostAlbedo));
      },
      color);
}

struct SubsurfaceShape {
  Vec3 normal;
  Color color, radius;
  Float anisotropy, ior, alpha;
  Float method;
  Float is_bumped;
};

class Subsurface final : public ClosureOf<SubsurfaceShape, PlainWeights> {
 public:
  // No light sample reaches the viewer through it.
  Subsurface() { reflects_ = false; }

  void prepare(const Vec3& view) override {
    kinds_ = kSubsurfaceRay;
    view_ = view;
    entry_.reset();
  }

  Closures::Scatter evaluate(const Vec3& /*light*/, Mask /*behind*/) const override { return {Color(0.0F), 0.0F}; }

  // It is refracted at a rough face. Half of the light that enters skin is diffused instead.
  Direction sample(const Random& random) const override {
    const Frame frame = Frame::around(shape_.normal);
    const Vec3 view = frame.to_local(view_);
    const Mask is_skin = uses(SubsurfaceMethod::kRandomWalkSkin);
    const Mask diffused = is_skin & (random.square.x < 0.5F);
    const Vec2 disc = sample_disc({select(is_skin, fract(2.0F * random.square.x), random.square.x), random.square.y});
    const Float alpha = select(is_skin, 1.0F, shape_.alpha);
    const Vec3 refracted = refract(view, Microfacets(alpha, alpha, view, Mask::every(false)).sample(disc), shape_.ior);
    const Mask is_burley = uses(SubsurfaceMethod::kBurley);
    return {select(is_burley, -view_, frame.to_world(select(diffused, -cosine_direction(disc), refracted))),
            is_burley | diffused | (view.z > 0.0F), Mask::every(true)};
  }

  // Its weight is not yet divided by any chance.
  const SubsurfaceEntry& entry() const {
    if (!entry_) entry_ = describe();
    return *entry_;
  }

 private:
  KILN_INLINE Mask uses(SubsurfaceMethod method) const {
    return lanes_ & (shape_.method == static_cast<float>(method));
  }

  SubsurfaceEntry describe() const {
    const Mask is_plain = uses(SubsurfaceMethod::kRandomWalk);
    const Mask is_skin = uses(SubsurfaceMethod::kRandomWalkSkin);
    const Mask is_burley = uses(SubsurfaceMethod::kBurley);
    const Color& color = shape_.color;
    const Float anisotropy = shape_.anisotropy;
    Color albedo = each_channel([&](Float own) { return single_albedo(own, anisotropy); }, color);
    Color radius = select(is_plain, shape_.radius, shape_.radius * (0.25F / kPi));
    if (any(is_skin)) radius = select(is_skin, shape_.radius * dipole_ratio(color, shape_.ior), radius);
    // The fit does not reach back-scattering media.
    if (const Mask fitted = lanes_ & !(is_plain | is_burley) & (anisotropy >= 0.0F); any(fitted)) {
      albedo = select(fitted, fitted_single_albedo(color, anisotropy), albedo);
      radius = select(fitted, radius * (1.0F - anisotropy), radius);
    }
    const Color gain = each_channel(
        [](Float bounce, Float all) { return select(all > 0.0F, saturate(bounce / kLeastAlbedo) / all, 0.0F); }, albedo,
        color);
    albedo = each_channel([](Float own) { return clamp(own, kLeastAlbedo, kMostAlbedo); }, albedo);
    return {select(is_burley, weights_.albedo, weights_.albedo * gain),
            radius,
            albedo,
            anisotropy,
            is_burley,
            shape_.is_bumped != 0.0F};
  }

  Vec3 view_;
  mutable std::optional<SubsurfaceEntry> entry_;
};

}  // namespace

SubsurfaceMethod subsurface_method_of(const Node& node, std::string_view parameter) {
  if (node.is(parameter, "burley")) return SubsurfaceMethod::kBurley;
  if (node.is(parameter, "random_walk_skin")) return SubsurfaceMethod::kRandomWalkSkin;
  return node.is(parameter, "random_walk") ? SubsurfaceMethod::kRandomWalk : SubsurfaceMethod::kRandomWalkLegacy;
}

void add_subsurface(const ClosureSite& site, SubsurfaceMethod method, const SubsurfaceLayer& layer) {
  // Burley's profile is noisy, and too subtle to show in diffused light.
  const Mask is_hidden = Mask::every(method == SubsurfaceMethod::kBurley) & (site.point.ray.diffuse_depth > 0);
  const Float least = fma(max_component(abs(site.point.position)), kLeastRadius, 1e-8F);
  const Color deep =
      each_channel([&](Float weight, Float radius) { return select((radius > least) & !is_hidden, weight, 0.0F); },
                   layer.weight, layer.radius);
  add_diffuse(site, {layer.weight - deep});

  const Mask is_bumped = max_component(abs(site.normal - site.point.normal)) > 1e-5F;
  site.add<Subsurface>(
      site.lanes_with(average(deep)),
      {.normal = site.specular_normal(),
       .color = saturated(layer.albedo),
       .radius = each_channel([&](Float own) { return clamp(own, least, 1e15F); }, layer.radius),
       .anisotropy = clamp(layer.anisotropy, -0.99F, method == SubsurfaceMethod::kRandomWalk ? 0.99F : 0.9F),
       .ior = clamp(layer.ior, 1.01F, 3.8F),
       .alpha = saturate(layer.alpha),
       .method = static_cast<float>(method),
       .is_bumped = select(is_bumped, Float(1.0F), 0.0F)},
      {deep});
}

SubsurfaceEntry Closures::subsurface_entry(const Vec2& random) const {
  const auto [start, chance] = choose(random.x);
  SubsurfaceEntry all;
  for (const auto& slot : used()) {
    const Mask chosen = slot->lanes_ & (slot->start_ == start) & (slot->kinds_ == kSubsurfaceRay);
    if (!any(chosen)) continue;
    const SubsurfaceEntry& own = static_cast<const Subsurface&>(*slot).entry();
    all = {select(chosen, own.weight / chance, all.weight), select(chosen, own.radius, all.radius),
           select(chosen, own.albedo, all.albedo),          select(chosen, own.anisotropy, all.anisotropy),
           all.is_burley | (chosen & own.is_burley),        all.is_bumped | (chosen & own.is_bumped)};
  }
  return all;
}

Vec3 Closures::subsurface_normal() const {
  Vec3 sum(0.0F);
  for (const auto& slot : used()) {
    sum = select(slot->lanes_ & (slot->kinds_ == kSubsurfaceRay), fma(slot->normal(), slot->chance_, sum), sum);
  }
  return select(dot(sum, sum) > 1e-20F, normalize(sum), point_->normal);
}

}  // namespace kiln::KILN_ISA
