#include "shaders/nodes/support/node_picture.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    {.name = "file", .type = Type::kImage, .help = "The panorama"},
    vector_input("vector", "", "The direction to look in. Without it, the ray's"),
    {.name = "projection",
     .type = Type::kChoice,
     .fallback = R"("equirectangular")",
     .choices = "equirectangular mirror_ball",
     .help = "How directions lie in the picture"},
    kInterpolation,
    kColorSpace,
    kPictureAlpha,
    kPictureOutputs,
});

// The picture's middle lies along +x.
Vec2 equirectangular(const Vec3& direction) {
  return {fma(atan2(direction.y, direction.x), -0.5F / kPi, 0.5F),
          fma(acos(clamp(direction.z, -1.0F, 1.0F)), -1 / kPi, 1.0F)};
}

// The ball is seen from -y, so its normal lies halfway between that and the direction.
Vec2 mirror_ball(const Vec3& direction) {
  const Vec3 normal = normalize({direction.x, direction.y - 1.0F, direction.z});
  return {fma(normal.x, 0.5F, 0.5F), fma(normal.z, 0.5F, 0.5F)};
}

void compile(Node& node) {
  const auto [color, alpha] = node.apply_on_surface(
      [picture = NodePicture(node, Wrap::kRepeat),
       project = node.is("projection", "mirror_ball") ? mirror_ball : equirectangular](const ShadingPoint& point,
                                                                                       const Vec3& vector) {
        const Quad value = picture.read({project(normalize(vector))}, point.lanes);
        return std::tuple{value.xyz, value.w};
      },
      node.vector("vector", node.position()));
  node.give("color", color);
  node.give("alpha", alpha);
}

}  // namespace

extern constexpr ShaderNodeType environment_texture_shader_node{
    {"environment_texture", "A panorama, looked up by direction", kParameters}, compile};

}  // namespace kiln::KILN_ISA
