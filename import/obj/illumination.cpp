#include <algorithm>
#include <glm/common.hpp>
#include <glm/gtx/component_wise.hpp>

#include "import/obj/mtl.h"

namespace kiln {
namespace {

constexpr float kGlassIor = 1.5;

bool is_black(const ClassicMaterial& material) {
  return material.diffuse_map.is_null() && material.diffuse == glm::vec3(0);
}

// Maya writes model 4 and a white filter for what is opaque, and others write model 7 with no filter or index.
bool is_glass(const Illumination& given, bool refracts, const ClassicMaterial& material) {
  if (material.opacity < 1 && material.opacity_map.is_null()) return true;
  if (given.filter == glm::vec3(0)) return false;
  const bool bends = given.ior > 1.0F;
  const bool tints = given.filter && given.filter != glm::vec3(1);
  if (refracts) return bends || tints || (given.filter && !given.ior);
  if (tints) return bends || !given.ior || is_black(material);
  return bends && given.filter && is_black(material);
}

// Maya writes no dissolve. Its filter is the opacity, so it is white for what is opaque.
void fade_by_filter(const Illumination& given, ClassicMaterial& material) {
  if (given.model != 4 || !given.filter || given.filter == glm::vec3(0) || !material.opacity_map.is_null()) return;
  material.opacity = glm::compAdd(*given.filter) / 3;
}

void make_glass(const Illumination& given, bool refracts, ClassicMaterial& material) {
  const bool dissolves = material.opacity < 1 && material.opacity_map.is_null();
  const float transmission = dissolves ? 1 - std::max(material.opacity, 0.0F) : 1;
  const bool bends = given.ior.value_or(kGlassIor) > 1;
  const glm::vec3 filter = given.filter == glm::vec3(0) ? glm::vec3(1) : given.filter.value_or(glm::vec3(1));
  material.diffuse = glm::mix(material.diffuse, glm::min(filter, 1.0F), transmission);
  if (dissolves) material.opacity = 1;
  material.roughness = material.roughness.value_or(0);
  material.specular = glm::vec3(1);
  material.parameters = material.parameters.with("transmission", transmission)
                            .with("thin", !refracts || !bends)
                            .with("ior", bends ? std::min(given.ior.value_or(kGlassIor), kInfiniteIor) : kGlassIor);
}

// The format adds the reflection to the diffuse colour, where "pbr" lays one over the other.
void make_mirror(const Illumination& given, ClassicMaterial& material) {
  if (!material.diffuse_map.is_null() && material.diffuse == glm::vec3(0)) material.diffuse = glm::vec3(1);
  if (material.diffuse_map.is_null() && !given.has_diffuse) material.diffuse = glm::vec3(0);
  const float total = std::max(glm::compMax(material.diffuse) + glm::compMax(material.specular), 1.0F);
  const glm::vec3 reflectance = material.specular / total;
  material.diffuse /= std::max(total * (1 - glm::compMax(reflectance)), 1e-6F);
  material.roughness = material.roughness.value_or(0);
  material.specular = glm::vec3(1);
  material.parameters = material.parameters.with("ior", kInfiniteIor).with("specular_color", reflectance);
}

}  // namespace

void apply_illumination(const Illumination& illumination, ClassicMaterial& material) {
  const int model = illumination.model;
  const bool refracts = model == 6 || model == 7;
  // Roughness and metalness belong to a later extension, which says for itself how a surface reflects.
  const bool is_classic =
      !material.metallic && !material.roughness && material.metallic_map.is_null() && material.roughness_map.is_null();
  if (refracts || model == 4 || model == 9) {
    if (is_glass(illumination, refracts, material)) {
      make_glass(illumination, refracts, material);
    } else {
      fade_by_filter(illumination, material);
    }
  } else if (is_classic && (model == 0 || model == 1)) {
    material.specular = glm::vec3(0);
    material.specular_map = {};
  } else if (is_classic && (model == 3 || model == 5 || model == 8) && material.specular != glm::vec3(0)) {
    make_mirror(illumination, material);
  }
}

}  // namespace kiln
