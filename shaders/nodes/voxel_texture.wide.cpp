#include "shaders/nodes/support/node_picture.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    {.name = "file",
     .type = Type::kImage,
     .required = true,
     .help = "A square picture of slices, lowest first, in rows from its bottom left. Its alpha is the density"},
    vector_input("vector", "", "The place, from 0 to 1 along each axis. By default, the generated coordinates"),
    {.name = "resolution",
     .type = Type::kInteger,
     .required = true,
     .range = {1, 1024},
     .help = "Voxels a side. Each slice has two more texels all round, which should be empty"},
    kInterpolation,
    kColorSpace,
    kPictureAlpha,
    node_outputs("color density"),
});

constexpr float kBorder = 2;

// Of a slice at this distance, for a filter that reads this many.
Float weight_at(Float distance, int taps) {
  const auto cube = [](Float value) { return square(value) * value; };
  if (taps == 4) return (cube(2.0F - distance) - 4.0F * cube(max(1.0F - distance, 0.0F))) / 6.0F;
  return taps == 2 ? 1.0F - distance : Float(1.0F);
}

void compile(Node& node) {
  const float side = node.parameters()["resolution"].number();
  const int smooth_taps = node.is("interpolation", "linear") ? 2 : 4;
  const int taps = node.is("interpolation", "closest") ? 1 : smooth_taps;
  const auto [color, density] = node.apply_on_surface(
      [picture = NodePicture(node, Wrap::kRepeat), side, taps, columns = std::ceil(std::sqrt(side))](
          const ShadingPoint& point, const Vec3& place) {
        const Mask inside = point.lanes & (max_component(abs(place - Vec3(0.5F))) <= 0.5F);
        const Vec3 voxel = select(inside, place * side, Vec3(0.0F));
        const float cell = side + 2 * kBorder;
        Color colors(0.0F);
        Float densities = 0.0F;
        for (int tap = 0; tap < taps; ++tap) {
          const Float slice = floor(voxel.z - 0.5F * static_cast<float>(taps - 1)) + static_cast<float>(tap);
          const Float row = floor((slice + 0.5F) / columns);
          const Vec2 at{(slice - row * columns + (voxel.x + kBorder) / cell) / columns,
                        (row + (voxel.y + kBorder) / cell) / columns};
          const Quad value = picture.read({at}, inside & (slice >= 0.0F) & (slice < side));
          const Float weight = weight_at(abs(voxel.z - 0.5F - slice), taps);
          colors = fma(value.xyz, weight, colors);
          densities = fma(value.w, weight, densities);
        }
        return std::tuple{colors, densities};
      },
      node.vector("vector", node.generated()));
  node.give("color", color);
  node.give("density", density);
}

}  // namespace

extern constexpr ShaderNodeType voxel_texture_shader_node{
    {"voxel_texture", "A cube of voxels, such as Blender's Point Density node makes", kParameters}, compile};

}  // namespace kiln::KILN_ISA
