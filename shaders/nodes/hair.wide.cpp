// Marschner's first two lobes, in the form of Ou et al. 2012, "ISHair: importance sampling for hair scattering".

#include "shaders/closures/closure_node.h"
#include "shaders/closures/fibre.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    kScatteredColor,
    choice_setting("component", R"("reflection")", "reflection transmission",
                   "Whether light glances off the strand or passes through it"),
    number_input("offset", "0", "How far the highlight is shifted along the strand, in radians"),
    number_input("roughnessu", "0.1", "How far light spreads along the strand"),
    number_input("roughnessv", "1", "How far light spreads around it"),
    vector_input("tangent", "", "The strand's own, unless it is given"),
});

struct HairShape {
  Vec3 normal, tangent;
  Float shift, along, around;
};

// A Cauchy distribution about zero, within limits.
class Cauchy {
 public:
  Cauchy() = default;
  Cauchy(Float width, Float low, Float high)
      : width_(width), start_(atan2(low, width)), span_(max(atan2(high, width) - start_, 1e-9F)) {}

  Float density(Float x) const { return width_ / (fma(x, x, square(width_)) * span_); }
  Float sample(Float random) const {
    const Vec2 angle = on_circle(fma(random, span_, start_) * (0.5F / kPi));
    return width_ * angle.y / max(angle.x, 1e-9F);
  }

 private:
  Float width_, start_, span_;
};

template <bool Transmits>
class Hair final : public ClosureOf<HairShape, PlainWeights> {
 public:
  Hair() { transmits_ = true; }

  void prepare(const Vec3& view) override {
    kinds_ = kGlossyRay;
    frame_ = fibre_frame(shape_.tangent, view);
    const Inclination seen = Inclination::of(frame_.to_local(view));
    mirrored_ = -atan2(seen.sine, seen.cosine) - 2.0F * shape_.shift;
    along_ = {2.0F * shape_.along, -kPi / 2 - mirrored_, kPi / 2 - mirrored_};
    if constexpr (Transmits) around_ = {shape_.around, -kPi / 2, kPi / 2};
  }

  Closures::Scatter evaluate(const Vec3& light, Mask /*behind*/) const override {
    const Vec3 local = frame_.to_local(light);
    const auto [sine, cosine] = Inclination::of(local);
    Float around;
    if constexpr (Transmits) {
      around = select(local.x < 0.0F, around_.density(atan2(local.y, -local.x)), 0.0F);
    } else {
      const Float half = min(0.5F * abs(atan2(local.y, local.x)) / shape_.around, kPi / 2);
      around = max(cos(half), 0.0F) * 0.25F / shape_.around;
    }
    const Float density =
        select(cosine > 1e-3F, around * along_.density(atan2(sine, cosine) - mirrored_) / cosine, 0.0F);
    return {weights_.albedo * density, density};
  }

  Direction sample(const Random& random) const override {
    const Vec2 inclination = on_circle((mirrored_ + along_.sample(random.square.x)) * (0.5F / kPi));
    const Float azimuth = Transmits ? kPi + around_.sample(random.square.y)
                                    : (kPi - 2.0F * acos(fma(random.square.y, 2.0F, -1.0F))) * shape_.around;
    return {.light = frame_.to_world(Inclination{inclination.y, inclination.x}.at_azimuth(azimuth)),
            .transmitted = Mask::every(Transmits),
            .on_either_side = Mask::every(true)};
  }

 private:
  Frame frame_;
  Float mirrored_;  // the inclination of the highlight
  Cauchy along_, around_;
};

void compile(Node& node) {
  const ClosureNode shader(node);
  shader.scatter(
      [transmits = node.is("component", "transmission"), has_tangent = node.parameters().has("tangent")](
          const ClosureSite& site, const Color& weight, const Vec3& given, Float offset, Float along, Float around) {
        const RoundPoint round = site.point.queries->round_point();
        const Float size = length(given);
        const Mask is_given = (size > 1e-15F) & (size < kInfinity);
        const Mask shifts = (round.on_strand | Mask::every(has_tangent)) & (abs(offset) < 1e3F);
        const HairShape shape{site.point.normal, select(is_given, given / size, fibre_tangent(site.point, round, 2)),
                              select(shifts, offset, 0.0F), max(along, 1e-3F), max(around, 1e-3F)};
        if (transmits) {
          site.add<Hair<true>>(site.point.lanes, shape, {weight});
        } else {
          site.add<Hair<false>>(site.point.lanes, shape, {weight});
        }
      },
      shader.weighted(shader.color("color")), node.vector("tangent"), node.number("offset"), shader.share("roughnessu"),
      shader.share("roughnessv"));
}

}  // namespace

extern constexpr ShaderNodeType hair_shader_node{
    {"hair", "A simple shader for one of the two main lobes of hair", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
