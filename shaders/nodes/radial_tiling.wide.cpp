// The plane is cut into wedges from the origin, one for each side of a polygon. Where the number of sides is not whole,
// the last wedge is narrower. A wedge's coordinates run along its side and out from the origin.

#include "core/wide_sampling.h"
#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    switch_setting("normalize", "false", "Makes x run from 0 to 1 across a segment, and y start at 0 and not at -1"),
    vector_input("vector", "0", "The place, in x and y"),
    number_input("sides", "5", "The number of segments, from 2; it need not be whole"),
    number_input("roundness", "0", "0 gives a polygon, and 1 a circle"),
    node_outputs("segment_coordinates segment_id segment_width segment_rotation"),
});

constexpr float kTurn = 2 * kPi;
constexpr float kTiny = 1e-20F;

// For angles up to a right angle, where the cosine is kept above zero.
Vec2 cosine_and_sine(Float angle) {
  const Vec2 way = on_circle(angle / kTurn);
  return {max(way.x, 1e-7F), way.y};
}

Float tangent(Float angle) {
  const Vec2 way = cosine_and_sine(angle);
  return way.y / way.x;
}

// Half of a side, from its middle to a corner, at a distance of 1 from the origin. It is flat, and then an arc.
struct HalfSide {
  Float flat_length;
  Float flat_angle, arc_angle;
  // Along the flat, the coordinate is a length, which grows outwards. Over this angle it eases into being an angle.
  Float easing_angle;

  HalfSide(Float angle, Float roundness)
      : flat_length((1.0F - roundness) * tangent(angle)),
        flat_angle(atan(flat_length)),
        arc_angle(max(angle - flat_angle, 0.0F)),
        easing_angle((1.0F - roundness) * arc_angle) {}

  // The coordinate at an angle into the arc, on the outline whose flat is `height` from the origin.
  Float coordinate(Float height, Float into_arc) const {
    const Float eased = min(into_arc, easing_angle);
    return height * flat_length + into_arc + (height - 1.0F) * eased * (1.0F - 0.5F * eased / max(easing_angle, kTiny));
  }
};

struct Wedge {
  Float id;
  Float half_angle, middle;
  // Of the wedge beside the nearer edge.
  Float neighbor_half_angle;
  // Corners lie on one circle, so a narrow wedge's side is further out. This scales it to the others.
  Float shrink;
  Float from_middle;  // the point's angle

  Wedge(const Vec3& at, Float sides) {
    const Float angle = atan2(at.y, at.x) + select(at.y < 0.0F, Float(kTurn), 0.0F);
    const Float usual = kPi / sides;
    const Float last = select(fract(sides) > 0.0F, fract(sides) * usual, usual);
    id = floor(angle / (2.0F * usual));
    half_angle = select(id >= floor(sides), last, usual);
    middle = fma(id, 2.0F * usual, half_angle);
    from_middle = angle - middle;
    neighbor_half_angle = select(id == select(from_middle < 0.0F, 0.0F, floor(sides) - 1.0F), last, usual);
    shrink = cosine_and_sine(usual).x / cosine_and_sine(half_angle).x;
  }
};

Vec3 segment_coordinates(const Vec3& at, Float sides, Float roundness, bool is_normalized) {
  const Wedge wedge(at, sides);
  // A corner is rounded equally far along both of its sides, so the shorter one sets how far.
  const Float own_roundness =
      roundness * min(cosine_and_sine(wedge.neighbor_half_angle).y / cosine_and_sine(wedge.half_angle).y, 1.0F);
  const HalfSide side(wedge.half_angle, own_roundness);
  const Float arc_radius =
      own_roundness * tangent(wedge.half_angle) / tangent(0.5F * (wedge.half_angle + wedge.neighbor_half_angle));

  const Float radius = sqrt(fma(at.x, at.x, at.y * at.y));
  const Vec2 way = cosine_and_sine(abs(wedge.from_middle));
  const Float into_arc = abs(wedge.from_middle) - side.flat_angle;
  const Mask on_arc = (into_arc > 0.0F) & (roundness > 0.0F);
  // Where the ray through the point meets the arc.
  const Vec2 center{1.0F - arc_radius, side.flat_length};
  const Float to_arc = fma(center.x, way.x, center.y * way.y) +
                       safe_sqrt(square(arc_radius) - square(center.x * way.y - center.y * way.x));
  const Float height = select(on_arc, radius / to_arc, radius * way.x);
  const Float height_at_flat = radius * cosine_and_sine(side.flat_angle).x;
  const Float along = select(on_arc, side.coordinate(height_at_flat, into_arc), radius * way.y);
  const Float signed_along = select(radius > 0.0F, copy_sign(along, wedge.from_middle), 0.0F);
  if (!is_normalized) return {signed_along * wedge.shrink, height * wedge.shrink - 1.0F, 0.0F};

  const Float progress = select(on_arc, into_arc / max(side.arc_angle, kTiny), 0.0F);
  const Float at_corner = side.coordinate(mix(height, height_at_flat, progress), side.arc_angle);
  // Two flat sides never meet.
  const Float range = select((sides == 2.0F) & (roundness == 0.0F), 1.0F, max(at_corner, kTiny));
  return {fma(signed_along / range, 0.5F, 0.5F), height * wedge.shrink, 0.0F};
}

Float segment_width(const Wedge& wedge, Float sides, Float roundness) {
  const HalfSide side(wedge.half_angle, roundness);
  const Float width = side.flat_length + mix(0.5F * side.easing_angle, side.arc_angle, wedge.shrink);
  return select((sides == 2.0F) & (roundness == 0.0F), 0.0F, width);
}

void compile(Node& node) {
  const VectorSocket place = node.vector("vector");
  const auto [count, rounding] =
      node.apply([](Float sides, Float roundness) { return std::tuple(max(sides, 2.0F), saturate(roundness)); },
                 node.number("sides"), node.number("roundness"));
  node.give_vector("segment_coordinates",
                   node.apply([is_normalized = node.parameters()["normalize"].boolean()](
                                  const Vec3& at, Float sides,
                                  Float roundness) { return segment_coordinates(at, sides, roundness, is_normalized); },
                              place, count, rounding));
  const auto [id, width, rotation] = node.apply(
      [](const Vec3& at, Float sides, Float roundness) {
        const Wedge wedge(at, sides);
        return std::tuple(wedge.id, segment_width(wedge, sides, roundness), wedge.middle);
      },
      place, count, rounding);
  node.give("segment_id", id);
  node.give("segment_width", width);
  node.give("segment_rotation", rotation);
}

}  // namespace

extern constexpr ShaderNodeType radial_tiling_shader_node{
    {"radial_tiling", "Coordinates that repeat a pattern round the origin", kParameters}, compile};

}  // namespace kiln::KILN_ISA
