#include "shaders/graph/node.h"
#include "shaders/nodes/support/safe_math.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    node_outputs("is_camera_ray is_shadow_ray is_diffuse_ray is_glossy_ray is_singular_ray is_reflection_ray "
                 "is_transmission_ray is_volume_scatter_ray ray_length ray_depth diffuse_depth glossy_depth "
                 "transparent_depth transmission_depth portal_depth"),
});

void compile(Node& node) {
  const auto give_kind = [&](std::string_view output, RayKind kind) {
    node.give(output, node.apply_to_ray([kind](const ShadingPoint& point) { return one_if(point.ray.is(kind)); }));
  };
  give_kind("is_camera_ray", kCameraRay);
  give_kind("is_shadow_ray", kShadowRay);
  give_kind("is_diffuse_ray", kDiffuseRay);
  give_kind("is_glossy_ray", kGlossyRay);
  give_kind("is_singular_ray", kSingularRay);
  give_kind("is_reflection_ray", kReflectionRay);
  give_kind("is_transmission_ray", kTransmissionRay);
  give_kind("is_volume_scatter_ray", kVolumeRay);
  node.give("ray_length", node.apply_to_ray([](const ShadingPoint& point) { return point.ray.length; }));

  const auto give_depth = [&](std::string_view output, Int RayInfo::* depth) {
    node.give(output, node.apply_to_ray([depth](const ShadingPoint& point) { return to_float(point.ray.*depth); }));
  };
  give_depth("ray_depth", &RayInfo::depth);
  give_depth("diffuse_depth", &RayInfo::diffuse_depth);
  give_depth("glossy_depth", &RayInfo::glossy_depth);
  give_depth("transparent_depth", &RayInfo::transparent_depth);
  give_depth("transmission_depth", &RayInfo::transmission_depth);
  node.give("portal_depth", node.constant(0));
}

}  // namespace

extern constexpr ShaderNodeType light_path_shader_node{
    {"light_path", "What kind of ray has come here, and after how many bounces", kParameters}, compile};

}  // namespace kiln::KILN_ISA
