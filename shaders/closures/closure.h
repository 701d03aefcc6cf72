#pragma once

// What a new kind of closure needs: it derives from ClosureOf, and a node adds it with ClosureSite::add.

#include "core/wide_sampling.h"
#include "shaders/closures/bent_normals.h"
#include "shaders/closures/closures.h"

namespace kiln::KILN_ISA {

// One BSDF in each of its lanes. The other lanes hold anything.
class Closure {
 public:
  Closure(const Closure&) = delete;
  Closure& operator=(const Closure&) = delete;
  virtual ~Closure() = default;

  // Called once all lanes are filled. It sets `kinds_`, and works out what depends on the view alone.
  virtual void prepare(const Vec3& view) = 0;

  // `behind` is where the light is on the far side of the face.
  virtual Closures::Scatter evaluate(const Vec3& light, Mask behind) const = 0;

  // One pair of random numbers, in two forms.
  struct Random {
    Vec2 square, disc;
  };
  struct Direction {
    Vec3 light;
    Mask valid = Mask::every(true);
    Mask transmitted = Mask::every(false);
    // Light leaves a fibre all round, whether it has been through it or not.
    Mask on_either_side = Mask::every(false);
  };
  virtual Direction sample(const Random& random) const = 0;

  virtual const Vec3& normal() const = 0;
  // An estimate, by which closures are chosen. It must not be zero where any light is scattered.
  virtual const Color& albedo() const = 0;

 protected:
  Closure() = default;

  Int kinds_;  // its RayKinds, apart from the side
  Mask lanes_;
  bool reflects_ = true, transmits_ = false;
  std::span<Float> shape_fields_, weight_fields_;

 private:
  friend class Closures;

  Closures::Kind kind_ = nullptr;
  // It takes this range of the random numbers.
  Float start_, chance_;
};

// The numbers in a struct that holds nothing but Floats.
template <class Struct>
auto fields_of(Struct& all) {
  using Field = std::conditional_t<std::is_const_v<Struct>, const Float, Float>;
  return std::span(reinterpret_cast<Field*>(&all), sizeof(Struct) / sizeof(Float));
}

// Both structs hold only Floats. The shape has a `normal`, and the weights an `albedo`. The BSDF must be linear in its
// weights, since closures of one shape are merged by adding them.
template <class OwnShape, class OwnWeights>
class ClosureOf : public Closure {
 public:
  using Shape = OwnShape;
  using Weights = OwnWeights;

  ClosureOf() {
    shape_fields_ = fields_of(shape_);
    weight_fields_ = fields_of(weights_);
  }

  const Vec3& normal() const final { return shape_.normal; }
  const Color& albedo() const final { return weights_.albedo; }

 protected:
  Shape shape_;
  Weights weights_;
};

// For a closure that scatters just its albedo.
struct PlainWeights {
  Color albedo;
};

// Transmits the mirror image of what another closure reflects, as a thin sheet does.
template <class Reflecting>
class Mirrored final : public Reflecting {
 public:
  Mirrored() { std::swap(this->reflects_, this->transmits_); }

  Closures::Scatter evaluate(const Vec3& light, Mask behind) const override {
    return Reflecting::evaluate(reflect(-light, this->normal()), behind);
  }
  Closure::Direction sample(const Closure::Random& random) const override {
    const Closure::Direction reflected = Reflecting::sample(random);
    return {reflect(-reflected.light, this->normal()), reflected.valid, Mask::every(true)};
  }
};

// Less than this counts for nothing, as in Cycles.
inline constexpr float kLeastClosureWeight = 1e-5F;

KILN_INLINE Color non_negative(const Color& color) { return max(color, Color(0.0F)); }
KILN_INLINE Color saturated(const Color& color) { return at_most_white(non_negative(color)); }

template <class Formula, class... Colors>
KILN_INLINE Color each_channel(const Formula& formula, const Colors&... colors) {
  return {formula(colors.x...), formula(colors.y...), formula(colors.z...)};
}

// Where one node adds its closures.
struct ClosureSite {
  Closures& closures;
  const ShadingPoint& point;
  // Unit vectors: the node's own normal, and the one that it would have if it were given none.
  const Vec3& normal;
  const Vec3& smooth_normal;
  BumpCorrection correction;

  KILN_INLINE Mask lanes_with(Float weight) const { return point.lanes & (weight > kLeastClosureWeight); }
  KILN_INLINE Vec3 specular_normal() const { return valid_specular_normal(point, normal, correction); }
  KILN_INLINE BumpShadowing shadowing() const { return {smooth_normal, static_cast<float>(correction)}; }

  template <class Kind>
  KILN_INLINE void add(Mask lanes, const Kind::Shape& shape, const Kind::Weights& weights) const {
    const Float albedo = average(weights.albedo);
    lanes &= point.lanes & (albedo > 1e-8F) & (albedo < 1e20F);
    if (any(lanes)) closures.add(make<Kind>, lanes, fields_of(shape), fields_of(weights));
  }

 private:
  template <class Kind>
  static std::unique_ptr<Closure> make() {
    return std::make_unique<Kind>();
  }
};

}  // namespace kiln::KILN_ISA
