#include "shaders/graph/node.h"
#include "shaders/nodes/support/settings.h"
#include "shaders/nodes/support/spaces.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    number_input("size", "0.01", "The width of the lines, in metres"),
    switch_setting("use_pixel_size", "false", "Gives the width in pixels instead"),
});

Float on_edge(const ShadingPoint& point, const Vec3& position, Float width) {
  const std::array<Vec3, 3> corners = point.queries->corners();
  Mask near = Mask::every(false);
  for (int i = 0; i < 3; ++i) {
    const Vec3 edge = corners[(i + 1) % 3] - corners[i];
    const Vec3 area = cross(edge, position - corners[i]);
    near |= dot(area, area) < dot(edge, edge) * square(0.5F * width);
  }
  return one_if(near);
}

// The mean of a pixel's two sides as they are seen, when it is laid on the surface.
Float in_metres(const ShadingPoint& point, Float pixels) {
  const auto [first, second] = surface_axes(point.face_normal);
  return pixels * point.footprint * 0.5F * (length(cross(first, point.view)) + length(cross(second, point.view)));
}

void compile(Node& node) {
  NumberSocket width = node.number("size");
  if (node.parameters()["use_pixel_size"].boolean()) width = node.apply_to_ray(in_metres, width);
  node.give("factor", node.apply_on_surface(on_edge, node.position(), width));
}

}  // namespace

extern constexpr ShaderNodeType wireframe_shader_node{
    {"wireframe", "One near the edges of triangles, and zero elsewhere", kParameters}, compile};

}  // namespace kiln::KILN_ISA
