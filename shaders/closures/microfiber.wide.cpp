// Zeltner et al. 2022, "Practical multiple-scattering sheen using linearly transformed cosines".
#include "shaders/closures/diffuse.h"

namespace kiln::KILN_ISA {
namespace {

// These are least-squares fits to random walks in the paper's medium: a slab of optical depth 1, filled with white SGGX
// fibres whose cross-section is roughness squared. Rows are powers of the roughness, and columns powers of
// cosine / (cosine + roughness), both falling.
template <size_t Rows, size_t Columns>
using Fit = std::array<std::array<float, Columns>, Rows>;
constexpr Fit<4, 5> kLogAlbedo{{{73.084F, -54.293F, 21.81F, 1.2504F, -0.076495F},
                                {-14.152F, -11.86F, -10.443F, -6.2833F, 0.59668F},
                                {-38.512F, 69.364F, -13.054F, 7.7211F, -0.6412F},
                                {-5.9116F, -17.942F, 4.3432F, -3.7133F, -0.15589F}}};
// Over the roughness.
constexpr Fit<3, 3> kHeight{
    {{-0.23741F, -0.86286F, -0.45251F}, {-0.49303F, 0.13482F, 1.2191F}, {-0.45325F, 1.6311F, -0.066185F}}};
// Over the view's sine and 1 - roughness.
constexpr Fit<3, 3> kShear{
    {{0.63537F, -1.544F, 0.10566F}, {1.8836F, 0.012499F, -0.57976F}, {-1.3027F, 0.9241F, -0.10715F}}};

KILN_INLINE Float fitted_roughness(Float roughness) { return clamp(roughness, 1e-3F, 1.0F); }

template <size_t Rows, size_t Columns>
Float value_of(const Fit<Rows, Columns>& fit, Float cosine, Float roughness) {
  const Float steepness = cosine / (cosine + roughness);
  Float sum = 0.0F;
  for (const auto& row : fit) {
    Float term = 0.0F;
    for (const float coefficient : row) term = fma(term, steepness, coefficient);
    sum = fma(sum, roughness, term);
  }
  return sum;
}

struct MicrofiberShape {
  Vec3 normal;
  Float roughness;
  BumpShadowing shadowing;
};

// A cosine lobe, flattened towards the horizon and sheared along the view.
class Microfiber final : public DiffuseClosure<MicrofiberShape, PlainWeights> {
 public:
  void prepare(const Vec3& view) override {
    DiffuseClosure::prepare(view);
    frame_ = Frame::around(shape_.normal, view);
    const Float cosine = saturate(dot(view, shape_.normal));
    const Float roughness = shape_.roughness;
    height_ = max(value_of(kHeight, cosine, roughness) * roughness, 0.015F);
    shear_ = value_of(kShear, cosine, roughness) * sqrt(1.0F - square(cosine)) * (1.0F - roughness);
  }

  Closures::Scatter evaluate(const Vec3& light, Mask /*behind*/) const override {
    const Vec3 local = frame_.to_local(light);
    const Vec3 original(fma(local.x, height_, local.z * shear_), local.y * height_, local.z);
    const Float density = local.z * square(height_ / dot(original, original)) * (1 / kPi);
    return {weights_.albedo * shadowed(density, light), density};
  }

  Direction sample(const Random& random) const override {
    const Vec3 original = cosine_direction(random.disc);
    return {frame_.to_world(normalize({original.x - original.z * shear_, original.y, original.z * height_}))};
  }

 private:
  Frame frame_;
  Float height_, shear_;
};

}  // namespace

Float microfiber_albedo(Float view_cosine, Float roughness) {
  return exp(value_of(kLogAlbedo, saturate(view_cosine), fitted_roughness(roughness)));
}

void add_microfiber_sheen(const ClosureSite& site, const Color& weight, Float roughness) {
  const Color albedo = weight * microfiber_albedo(dot(site.normal, site.point.view), roughness);
  site.add<Microfiber>(site.lanes_with(average(albedo)), {site.normal, fitted_roughness(roughness), site.shadowing()},
                       {albedo});
}

}  // namespace kiln::KILN_ISA
