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
  Mesh (*make)(int variant, ModelDetail detail);
};

constexpr auto kModels = std::to_array<BuiltIn>({
    {"conifer", conifer_mesh},
    {"broadleaf", broadleaf_mesh},
    {"bush", bush_mesh},
    {"grass", grass_mesh},
    {"rock", rock_mesh},
    {"house", house_mesh},
});

}  // namespace

Model built_in_model(std::string_view name, int variant, ModelDetail detail) {
  const auto* const found = std::ranges::find(kModels, name, &BuiltIn::name);
  if (found == kModels.end()) throw Error("there is no built-in model named \"{}\"", name);
  std::vector<MeshPart> parts(1);
  parts[0].mesh = found->make(variant, detail);
  repair_in_place(parts[0]);
  // An engine has no use for the finishes.
  if (detail == ModelDetail::kGame) parts[0].mesh.uvs = {};
  const Value material = Value::object({{"type", "built_in"}, {"alpha_mode", "opaque"}});
  return rigid_model(std::move(parts), {{std::string(name), check_variant(material_family, material)}});
}

}  // namespace kiln
