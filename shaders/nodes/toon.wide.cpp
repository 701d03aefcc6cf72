#include "shaders/closures/closure_node.h"
#include "shaders/closures/diffuse.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    kScatteredColor,
    number_input("size", "0.5", "The cone's radius. 1 is a right angle"),
    number_input("smooth", "0", "The width of its soft edge, in the same unit"),
    {.name = "component",
     .type = Type::kChoice,
     .fallback = R"("diffuse")",
     .choices = "diffuse glossy",
     .help = "Whether the cone is around the normal, or around a mirror's reflection"},
    kNormalInput,
    kBumpCorrection,
});

// Floats cannot tell which directions lie in a narrower cone.
constexpr float kLeastSize = 1e-4F;

struct ToonShape {
  Vec3 normal;
  Float radius, edge;  // radians
  BumpShadowing shadowing;
};

template <bool IsGlossy>
class Toon final : public DiffuseClosure<ToonShape, PlainWeights> {
 public:
  void prepare(const Vec3& view) override {
    if constexpr (IsGlossy) {
      kinds_ = kGlossyRay;
    } else {
      DiffuseClosure::prepare(view);
    }
    axis_ = IsGlossy ? reflect(view, shape_.normal) : shape_.normal;
    reach_ = min(shape_.radius + shape_.edge, kPi / 2);
    cap_height_ = 2.0F * square(sin(0.5F * reach_));
  }

  Closures::Scatter evaluate(const Vec3& light, Mask /*behind*/) const override {
    const Float angle = atan2(length(cross(axis_, light)), dot(axis_, light));
    const Float density =
        select((angle < reach_) & (dot(light, shape_.normal) > 0.0F), (0.5F / kPi) / cap_height_, 0.0F);
    const Float strength = 1.0F - saturate((angle - shape_.radius) / max(shape_.edge, 1e-20F));
    return {weights_.albedo * shadowed(density * strength, light), density};
  }

  Direction sample(const Random& random) const override {
    const Vec3 light = Frame::around(axis_).to_world(cap_direction(random.disc, cap_height_));
    return {light, dot(light, shape_.normal) > 0.0F};
  }

 private:
  Vec3 axis_;
  Float reach_, cap_height_;
};

void compile(Node& node) {
  const ClosureNode shader(node);
  shader.scatter(
      [is_glossy = node.is("component", "glossy")](const ClosureSite& site, const Color& weight, Float size,
                                                   Float smooth) {
        const ToonShape shape{site.normal, max(size, kLeastSize) * (kPi / 2), smooth * (kPi / 2), site.shadowing()};
        if (is_glossy) {
          const Mask facing = dot(site.normal, site.point.view) > 0.0F;
          site.add<Toon<true>>(facing & !site.closures.options().no_reflective_caustics, shape, {weight});
        } else {
          site.add<Toon<false>>(site.point.lanes, shape, {weight});
        }
      },
      shader.weighted(shader.color("color")), shader.share("size"), shader.share("smooth"));
}

}  // namespace

extern constexpr ShaderNodeType toon_shader_node{
    {"toon", "A shader that scatters evenly within a cone, for hard-edged cartoon light", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
