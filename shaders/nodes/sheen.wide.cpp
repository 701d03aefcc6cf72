#include "shaders/closures/closure_node.h"
#include "shaders/closures/diffuse.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    kScatteredColor,
    number_input("roughness", "0.5", "Less keeps the glow nearer to the outline"),
    {.name = "distribution",
     .type = Type::kChoice,
     .fallback = R"("microfiber")",
     .choices = "ashikhmin microfiber",
     .help = "The older model of velvet, or a layer of fibres"},
    kNormalInput,
    kBumpCorrection,
});

struct VelvetShape {
  Vec3 normal;
  Float roughness;
};

// The inverted Gaussian of Ashikhmin et al. 2000, "A microfacet-based BRDF generator", with the masking of V-grooves.
class Velvet final : public ClosureOf<VelvetShape, PlainWeights> {
 public:
  void prepare(const Vec3& view) override {
    kinds_ = kDiffuseRay;
    view_ = view;
  }

  Closures::Scatter evaluate(const Vec3& light, Mask /*behind*/) const override {
    const Vec3 half = normalize(view_ + light);
    const Float view_cosine = dot(view_, shape_.normal);
    const Float light_cosine = dot(light, shape_.normal);
    const Float upright = dot(half, shape_.normal);
    const Float sine_squared = max(1.0F - square(upright), 1e-5F);
    const Float spread = square(shape_.roughness) * sine_squared;
    const Float distribution = exp(-square(upright) / spread) / (kPi * spread * sine_squared);
    const Float unmasked = saturate(2.0F * upright * min(view_cosine, light_cosine) / max(dot(half, view_), 1e-5F));
    return {weights_.albedo * (0.25F * distribution * unmasked / view_cosine),
            select(light_cosine > 0.0F, Float(0.5F / kPi), 0.0F)};
  }

  Direction sample(const Random& random) const override {
    return {Frame::around(shape_.normal).to_world(cap_direction(random.disc, 1.0F))};
  }

 private:
  Vec3 view_;
};

void add_velvet(const ClosureSite& site, const Color& weight, Float roughness) {
  site.add<Velvet>(dot(site.normal, site.point.view) > 1e-5F, {site.normal, max(roughness, 0.01F)}, {weight});
}

void compile(Node& node) {
  const ClosureNode shader(node);
  shader.scatter(node.is("distribution", "ashikhmin") ? add_velvet : add_microfiber_sheen,
                 shader.weighted(shader.color("color")), shader.share("roughness"));
}

}  // namespace

extern constexpr ShaderNodeType sheen_shader_node{
    {"sheen", "A shader for the glow at the edges of cloth and dust", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
