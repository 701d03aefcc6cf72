// Zeltner et al. 2022, "Practical multiple-scattering sheen using linearly transformed cosines".
#include "shaders/closures/diffuse.h"

namespace kiln::KILN_ISA {
namespace {

// These are least-squares fits to random walks in the paper's medium: a slab of optical depth 1, filled with white SGGX
// fibres whose cross-section is roughness squared. As for the paper's own fit, a walk stops at its 16th bounce, and
// counts as reflected if it is then heading up. That narrows the lobe of fine fibres by up to a third.
// Rows are powers of the roughness's root, and columns powers of the view's steepness, both falling.
template <size_t Rows, size_t Columns>
using Fit = std::array<std::array<float, Columns>, Rows>;
constexpr Fit<5, 6> kLogAlbedo{{{-168.948F, 250.868F, 170.049F, -140.235F, -73.8673F, 2.47134F},
                                {253.175F, -632.973F, -190.267F, 212.563F, 245.774F, -6.899F},
                                {210.832F, 149.321F, 90.6442F, -58.9206F, -293.396F, 7.75465F},
                                {-475.355F, 493.433F, -168.031F, -7.97286F, 149.155F, -4.1273F},
                                {180.145F, -259.998F, 96.5482F, -5.19088F, -28.1514F, 0.522872F}}};
// Over the roughness.
constexpr Fit<4, 6> kLogHeight{{{8.37376F, -7.45401F, -49.9611F, 29.3479F, 22.6986F, -9.2269F},
                                {-16.0211F, 52.503F, 47.2927F, -28.0812F, -60.5684F, 20.0397F},
                                {-7.47347F, -32.1042F, -10.144F, 3.26264F, 45.4195F, -11.9599F},
                                {14.5622F, -11.6165F, 11.9533F, -4.81003F, -6.98921F, 0.827462F}}};
// Over the view's sine and 1 - roughness.
constexpr Fit<3, 4> kShear{{{-0.652403F, 1.07248F, -2.53913F, -0.300871F},
                            {-0.312221F, 2.27111F, 1.18897F, -0.217289F},
                            {0.0358426F, -1.69698F, 0.729754F, -0.0739148F}}};
// Finer fibres were not walked. They scatter as these do, but nearer to the outline.
constexpr float kFinestWalked = 0.04F;

KILN_INLINE Float fitted_roughness(Float roughness) { return clamp(roughness, 1e-3F, 1.0F); }

template <size_t Rows, size_t Columns>
Float value_of(const Fit<Rows, Columns>& fit, Float cosine, Float roughness) {
  const Float steepness = cosine * (1.0F + roughness) / (cosine + roughness);
  const Float root = sqrt(max(roughness, kFinestWalked));
  Float sum = 0.0F;
  for (const auto& row : fit) {
    Float term = 0.0F;
    for (const float coefficient : row) term = fma(term, steepness, coefficient);
    sum = fma(sum, root, term);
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
    height_ = max(exp(value_of(kLogHeight, cosine, roughness)) * roughness, 0.015F);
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
  return exp(min(value_of(kLogAlbedo, saturate(view_cosine), fitted_roughness(roughness)), 0.0F));
}

void add_microfiber_sheen(const ClosureSite& site, const Color& weight, Float roughness) {
  const Color albedo = weight * microfiber_albedo(dot(site.normal, site.point.view), roughness);
  site.add<Microfiber>(site.lanes_with(average(albedo)), {site.normal, fitted_roughness(roughness), site.shadowing()},
                       {albedo});
}

}  // namespace kiln::KILN_ISA
