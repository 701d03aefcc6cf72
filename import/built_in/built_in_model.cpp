#include "import/built_in/built_in_model.h"

#include <algorithm>

#include "core/check.h"
#include "core/error.h"
#include "import/built_in/modeller.h"
#include "import/model/repair.h"
#include "shaders/families.h"

namespace kiln {
namespace {

struct BuiltIn {
  std::string_view name;
  Mesh (*make)(int variant);
  double roughness;
  double specular;
};

constexpr auto kModels = std::to_array<BuiltIn>({
    {"conifer", conifer_mesh, 0.7, 0.15},
    {"broadleaf", broadleaf_mesh, 0.55, 0.25},
    {"bush", bush_mesh, 0.55, 0.25},
    {"grass", grass_mesh, 0.55, 0.25},
    {"rock", rock_mesh, 0.9, 0.4},
    {"house", house_mesh, 0.75, 0.5},
});

}  // namespace

Model built_in_model(std::string_view name, int variant) {
  const auto* const found = std::ranges::find(kModels, name, &BuiltIn::name);
  if (found == kModels.end()) throw Error("there is no built-in model named \"{}\"", name);
  std::vector<MeshPart> parts(1);
  parts[0].mesh = found->make(variant);
  repair_in_place(parts[0]);
  const Value material =
      Value::object({{"type", "pbr"}, {"roughness", found->roughness}, {"specular", found->specular}});
  return rigid_model(std::move(parts), {{std::string(name), check_variant(material_family, material)}});
}

}  // namespace kiln
