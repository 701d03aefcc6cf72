#include "core/wide_sampling.h"
#include "shaders/graph/node.h"
#include "shaders/nodes/support/arithmetic.h"
#include "shaders/nodes/support/safe_math.h"
#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    color_input("color", "1", "What the color output darkens"),
    number_input("distance", "1", "Surfaces that are further away do not count"),
    kNormalInput,
    samples_setting("16"),
    switch_setting("inside", "false", "Looks into the object, and so finds its outer edges"),
    switch_setting("only_local", "false", "Ignores other objects"),
    node_outputs("color ao"),
});

void compile(Node& node) {
  using Probe = PointQueries::Probe;
  const Value& given = node.parameters();
  const NumberSocket openness = node.apply_to_ray(
      [samples = static_cast<int>(given["samples"].integer()), side = given["inside"].boolean() ? -1.0F : 1.0F,
       probe = given["only_local"].boolean() ? Probe::kNearestOfOwnObject : Probe::kAnyHit](
          const ShadingPoint& point, Float distance, const Vec3& normal) {
        const Frame frame = Frame::around(normalize(normal) * side);
        const Mask lanes = point.lanes & (distance > 0.0F) & (dot(frame.normal, frame.normal) > 0.5F);
        Float blocked = 0.0F;
        for (int i = 0; i < samples && any(lanes); ++i) {
          const Vec3 direction = frame.to_world(cosine_direction(sample_disc(point.queries->random(i, samples))));
          blocked += one_if(lanes & point.queries->cast(nullptr, direction, distance, lanes, probe).found);
        }
        return 1.0F - blocked / static_cast<float>(samples);
      },
      node.number("distance"), node.vector("normal", node.normal()));
  node.give("color", calculate(node, "multiply", node.color("color"), VectorSocket::of(openness)));
  node.give("ao", openness);
}

}  // namespace

extern constexpr ShaderNodeType ambient_occlusion_shader_node{
    {"ambient_occlusion", "How open the surface is: one in the clear, and less in a corner", kParameters}, compile};

}  // namespace kiln::KILN_ISA
