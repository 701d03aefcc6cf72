// The paper integrates over the fibre's width, and over the facets that light meets inside it. Here the hit gives the
// place across the width, and one way through the inside is drawn for each hit. Light then leaves by three rough faces,
// whose lobes can be evaluated and sampled exactly, and the mean over hits is the paper's integral.

#include <utility>

#include "shaders/closures/fibre.h"
#include "shaders/closures/ggx_albedo.h"
#include "shaders/scattering/microfacets.h"

namespace kiln::KILN_ISA {
namespace {

constexpr int kRest = FibreLobes::kCount - 1;

// Where a line passes an ellipse, in a frame whose x is its major axis and whose z is along the fibre.
struct Approach {
  Frame frame;
  Vec3 view;
  Vec2 heading;  // of the view, once the ellipse has been stretched into the unit circle
  Float offset;  // from that circle's centre

  Approach(const Vec3& normal, const Vec3& world_view, const Vec3& tangent, const Vec3& major_axis, Float minor_radius)
      : frame(Frame::around(tangent, major_axis)), view(frame.to_local(world_view)) {
    const Frame facing = fibre_frame(tangent, world_view);
    const Vec3 flat = frame.to_local(facing.tangent);
    const Float half_width = sqrt(square(flat.x * minor_radius) + square(flat.y));
    heading = {flat.x * minor_radius / half_width, flat.y / half_width};
    offset = dot(normal, facing.bitangent) / half_width;
  }
};

// A place on the fibre's rough surface, which a ray has come to from outside or from inside.
class Face {
 public:
  Face() = default;
  // Both normals are on the ray's side. The second leans with the cuticle's scales.
  Face(const Vec3& normal, const Vec3& tilted, const Vec3& back, Float alpha, Float relative_ior)
      : normal_(normal), frame_(Frame::around(tilted)), back_(frame_.to_local(back)), ior_(relative_ior) {
    const Mask is_seen = (back_.z > 0.0F) & (dot(back, normal) > 0.0F);
    back_.z = max(back_.z, 1e-4F);
    alpha_ = alpha;
    facets_ = Microfacets(alpha, alpha, back_, Mask::every(false));
    gain_ = select(is_seen, 1.0F / glass_albedo(sqrt(alpha), min(back_.z, 1.0F), relative_ior).seen, 0.0F);
  }

  // Zero where the ray cannot see the face, and otherwise what makes up for light that facets mask.
  Float gain() const { return gain_; }

  struct Split {
    Float reflectance;
    Vec3 reflected, refracted;
  };
  Split sample(const Vec2& disc) const {
    const Vec3 facet = facets_.sample(disc);
    return {dielectric_reflectance(dot(back_, facet), ior_), frame_.to_world(reflect(back_, facet)),
            frame_.to_world(normalize(refract(back_, facet, ior_)))};
  }

  // What is left of a sample that goes this way, on the ray's side (1) or beyond the face (-1).
  Float unmasked(const Vec3& light, float side) const {
    const Float cosine = dot(light, frame_.normal) * side;
    const auto stretch = [&](Float x) { return sqrt(mix(square(alpha_), 1.0F, square(x))) / max(x, 1e-6F); };
    const Float own = stretch(back_.z);
    return select((cosine > 0.0F) & (dot(light, normal_) * side > 0.0F), (1.0F + own) / (own + stretch(cosine)), 0.0F);
  }

  // The density of sample()'s reflection or refraction, and the share of the light that it carries.
  struct Lobe {
    Float density, share;
  };
  Lobe reflection(const Vec3& light) const {
    const Vec3 local = frame_.to_local(light);
    const Vec3 facet = normalize(back_ + local);
    return {select(facet.z > 0.0F, facets_.reflection(facet, local).density, 0.0F),
            dielectric_reflectance(dot(back_, facet), ior_) * unmasked(light, 1)};
  }
  Lobe refraction(const Vec3& light) const {
    const Vec3 local = frame_.to_local(light);
    const Vec3 half = normalize(fma(local, ior_, back_));
    const Vec3 facet = half * copy_sign(1.0F, half.z);
    const Float cosine = dot(back_, facet);
    return {facets_.reflection(facet, local).density * refraction_jacobian(cosine, dot(local, facet), ior_),
            (1.0F - dielectric_reflectance(cosine, ior_)) * unmasked(light, -1)};
  }

 private:
  Vec3 normal_;
  Frame frame_;
  Vec3 back_;
  Float ior_, alpha_, gain_;
  Microfacets facets_;
};

class Huang final : public ClosureOf<HuangHair, FibreWeights> {
 public:
  Huang() { transmits_ = true; }

  void prepare(const Vec3& view) override {
    kinds_ = kGlossyRay;
    const Approach approach(shape_.normal, view, shape_.tangent, shape_.major_axis, shape_.minor_radius);
    frame_ = approach.frame;
    tilt_ = on_circle(shape_.tilt * (-0.5F / kPi));
    const Float aside = clamp(approach.offset, -0.9999F, 0.9999F);
    const Float ahead = sqrt(1.0F - square(aside));
    const Vec2& heading = approach.heading;
    Vec2 place{fma(heading.x, ahead, -heading.y * aside), fma(heading.y, ahead, heading.x * aside)};

    Vec2 random = further_random(shape_.random);
    faces_[0] = face_at(place, approach.view, 1);
    const Face::Split entry = faces_[0].sample(sample_disc(shape_.random));
    Color carried((1.0F - entry.reflectance) * faces_[0].unmasked(entry.refracted, -1));
    carried_[0] = Color(faces_[0].gain());
    carried = carried * carried_[0];
    Vec3 inside = entry.refracted;
    Color crossing(1.0F);
    Float passed = 0.0F;
    for (int lobe = 1; lobe < kRest; ++lobe) {
      const Color kept = transmittance(shape_.absorption, cross_fibre(place, inside));
      faces_[lobe] = face_at(place, -inside, -1);
      carried = carried_[lobe] = carried * kept * faces_[lobe].gain();
      const Face::Split split = faces_[lobe].sample(sample_disc(std::exchange(random, further_random(random))));
      // A facet that reflects all does not mean that its neighbours do.
      lobes_.colors[lobe] = carried * max(1.0F - split.reflectance, 0.25F) * lobe_weight(lobe);
      inside = split.reflected;
      carried = carried * (split.reflectance * faces_[lobe].unmasked(inside, 1));
      crossing = crossing * kept;
      passed += 0.5F * (1.0F - split.reflectance);
    }
    // Later echoes are a geometric series, with the means of those two crossings.
    passed = max(passed, 1e-5F);
    const auto series = [&](Float both) { return sqrt(both) * passed / fma(sqrt(both), passed - 1.0F, 1.0F); };
    lobes_.colors[kRest] = carried * each_channel(series, crossing);
    lobes_.colors[0] = carried_[0] * max(entry.reflectance, 0.02F) * lobe_weight(0);
    lobes_.weigh();
    rest_ = {Inclination::of(approach.view), 4.0F * shape_.alpha};
  }

  Closures::Scatter evaluate(const Vec3& light, Mask /*behind*/) const override {
    const Vec3 local = frame_.to_local(light);
    const Float rest = rest_.density(Inclination::of(local)) * (0.5F / kPi);
    Closures::Scatter sum{lobes_.colors[kRest] * rest, lobes_.chances[kRest] * rest};
    for (int lobe = 0; lobe < kRest; ++lobe) {
      const auto [density, share] = lobe == 0 ? faces_[0].reflection(local) : faces_[lobe].refraction(local);
      sum = {fma(carried_[lobe], density * share * lobe_weight(lobe), sum.value),
             fma(lobes_.chances[lobe], density, sum.density)};
    }
    return {sum.value * weights_.weight, sum.density};
  }

  Direction sample(const Random& random) const override {
    const auto [chosen, reused] = lobes_.choose(random.square.x);
    const Vec2 disc = sample_disc({reused, random.square.y});
    Vec3 light = rest_.sample({reused, further_random(random.square).x}).at_azimuth(2 * kPi * random.square.y);
    Mask valid = Mask::every(true);
    for (int lobe = 0; lobe < kRest; ++lobe) {
      const Face::Split split = faces_[lobe].sample(disc);
      light = select(chosen == lobe, lobe == 0 ? split.reflected : split.refracted, light);
      if (lobe > 0) valid &= (chosen != lobe) | (split.reflectance < 1.0F);
    }
    // Cycles counts all of its bounces as reflections.
    return {.light = frame_.to_world(light), .valid = valid, .on_either_side = Mask::every(true)};
  }

 private:
  Float lobe_weight(int lobe) const {
    return std::array{shape_.lobe_weights.x, shape_.lobe_weights.y, shape_.lobe_weights.z}[lobe];
  }

  // A place is a point of the unit circle. The side is 1 outside, and -1 inside.
  Face face_at(const Vec2& place, const Vec3& back, float side) const {
    const Vec3 normal = normalize({place.x * shape_.minor_radius, place.y, 0.0F}) * side;
    return {normal,
            {normal.x * tilt_.x, normal.y * tilt_.x, tilt_.y * side},
            back,
            shape_.alpha,
            side > 0 ? shape_.ior : 1.0F / shape_.ior};
  }

  // Moves a place to where a ray from it meets the surface again, and returns how far that is.
  Float cross_fibre(Vec2& place, const Vec3& direction) const {
    const Vec2 step{direction.x, direction.y / shape_.minor_radius};
    const Float distance =
        max(-2.0F * fma(place.x, step.x, place.y * step.y), 0.0F) / max(fma(step.x, step.x, step.y * step.y), 1e-12F);
    place = {fma(step.x, distance, place.x), fma(step.y, distance, place.y)};
    return distance;
  }

  Frame frame_;
  Vec2 tilt_;
  std::array<Face, kRest> faces_;
  std::array<Color, kRest> carried_;  // what reaches each
  // But for the last, its colours are only estimates.
  FibreLobes lobes_;
  LongitudinalLobe rest_;
};

}  // namespace

void add_hair(const ClosureSite& site, const HuangHair& hair, const FibreWeights& weights) {
  site.add<Huang>(site.lanes_with(weights.weight) & (max_component(hair.lobe_weights) > 0.0F), hair, weights);
}

Mask misses_ellipse(const ShadingPoint& point, const Vec3& tangent, const Vec3& major_axis, Float minor_radius) {
  return abs(Approach(point.normal, point.view, tangent, major_axis, minor_radius).offset) > 1.0F;
}

}  // namespace kiln::KILN_ISA
