#include "core/wide_sampling.h"
#include "shaders/graph/node.h"
#include "shaders/nodes/support/settings.h"
#include "shaders/nodes/support/spaces.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    number_input("radius", "0.05", "How far the rounding reaches, in metres"),
    kNormalInput,
    samples_setting("4"),
});

constexpr int kMostHitsOfProbe = 4;

// How much a normal counts, at a fraction of the radius.
KILN_INLINE Float falloff(Float distance) {
  const Float rest = max(1.0F - distance, 0.0F);
  return rest * rest * rest;
}

// A distance on the unit disc, in proportion to the falloff. The share beyond x is (1 - x)^4 (1 + 4x).
Float sample_falloff(Float random) {
  Float x = 0.5F;
  for (int halvings = 2; halvings < 12; ++halvings) {
    const Float beyond = square(square(1.0F - x)) * fma(x, 4.0F, 1.0F);
    x += copy_sign(1.0F / static_cast<float>(1 << halvings), beyond - random);
  }
  return x;
}

// The weighted normals that one chord of the sphere meets. Half of the chords run along the face's normal, and a
// quarter along each tangent: King et al. 2013, "BSSRDF importance sampling".
Vec3 probe(const ShadingPoint& point, const Frame& face, Float radius, const Vec2& random, Mask lanes) {
  const Mask upright = random.x < 0.5F;
  const Vec3 along = select(upright, face.normal, select(random.x < 0.75F, face.tangent, face.bitangent));
  const Float chance = select(upright, Float(0.5F), 0.25F);
  const Vec2 rim = on_circle(random.x / chance);
  const Float offset = sample_falloff(random.y);
  const Float half_chord = safe_sqrt(1.0F - square(offset));
  Vec3 origin =
      fma(Frame::around(along).to_world({rim.x * offset, rim.y * offset, -half_chord}), radius, point.position);
  Float remaining = 2.0F * half_chord * radius;
  const Float clearance = max(radius * 1e-3F, max_component(abs(point.position)) * 1e-6F);

  Vec3 sum(0.0F);
  for (int hits = 0; hits < kMostHitsOfProbe && any(lanes); ++hits) {
    const ProbeHit hit =
        point.queries->cast(&origin, along, remaining, lanes, PointQueries::Probe::kNearestOfOwnObject);
    lanes &= hit.found;
    const Vec3 densities = face.to_local(hit.face_normal) * Vec3(0.25F, 0.25F, 0.5F);
    const Float distance = length(fma(along, hit.distance, origin - point.position)) / radius;
    const Float weight =
        chance * abs(dot(along, hit.face_normal)) * falloff(distance) / (dot(densities, densities) * falloff(offset));
    sum = select(lanes, fma(hit.normal, weight, sum), sum);
    origin = fma(along, hit.distance + clearance, origin);
    remaining -= hit.distance + clearance;
    lanes &= remaining > 0.0F;
  }
  return sum;
}

void compile(Node& node) {
  const auto formula = [samples = static_cast<int>(node.parameters()["samples"].integer())](
                           const ShadingPoint& point, Float radius, const Vec3& given, const Vec3& plain) {
    // After a diffuse bounce the rounding could not be seen.
    const Mask lanes = point.lanes & (radius > 0.0F) & (point.ray.diffuse_depth == 0);
    const Frame face = Frame::around(point.face_normal);
    Vec3 sum(0.0F);
    for (int i = 0; i < samples && any(lanes); ++i) {
      sum += probe(point, face, radius, point.queries->random(i, samples), lanes);
    }
    return normalize(select(dot(sum, sum) > 0.0F, fma(normalize(sum), side_of(point), given - plain), given));
  };
  node.give_vector(
      "normal", node.apply_to_ray(formula, node.number("radius"), node.vector("normal", node.normal()), node.normal()));
}

}  // namespace

extern constexpr ShaderNodeType bevel_shader_node{
    {"bevel", "The normal that the surface would have if its edges were rounded", kParameters}, compile};

}  // namespace kiln::KILN_ISA
