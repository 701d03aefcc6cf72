#include "shaders/texture.h"

#include "core/error.h"
#include "shaders/graph/compiler.h"

namespace kiln::KILN_ISA {
namespace {

// A shader node, and those that feed it, as the texture of a material that is not a graph.
class NodeTexture : public Texture {
 public:
  NodeTexture(const Value& parameters, const FindBitmap& find_bitmap) {
    GraphCompiler compiler(Value::object({{"result", parameters}}), find_bitmap);
    color_ = compiler.program(compiler.root().color("result"));
    number_ = compiler.program(VectorSocket::of(compiler.root().number("result")));
  }

  Color color(const TexturePoint& point) const override {
    return max(color_.run(shading_point_at(point))[0], Color(0.0F));
  }
  Float number(const TexturePoint& point) const override { return number_.run(shading_point_at(point))[0].x; }
  Float detail_size(const Surface& surface) const override {
    return max(shading_point_at(surface).footprint, 16.0F * surface.clearance);
  }

 private:
  Program color_, number_;
};

}  // namespace

Blob FindBitmap::blob(const Hash& name) const {
  if (blobs_ == nullptr) throw Error("pictures cannot be read here");
  Blob& found = found_[name];
  if (!found) found = blobs_->get(name);
  return found;
}

std::vector<const Declaration*> texture_declarations() {
  std::vector<const Declaration*> all = declarations_of(texture_types());
  std::ranges::copy(declarations_of(shader_node_types()), std::back_inserter(all));
  return all;
}

bool has_shader_node(const Value& parameters) {
  return std::ranges::any_of(parameters.entries(), [](const Value::Entry& entry) {
    return entry.second.has("type") && find_shader_node(entry.second) != nullptr;
  });
}

// A bump map asks for places beside the one that was hit.
ShadingPoint shading_point_at(const TexturePoint& point) {
  ShadingPoint moved = point.shading_point != nullptr ? *point.shading_point : ShadingPoint();
  const Vec3 position = to_z_up(point.position);
  if (any(max_component(abs(position - moved.position)) > 0.0F)) {
    moved.weights = moved.weights_at(position - moved.position);
    moved.position = position;
  }
  return moved;
}

Map::Map(const Value& parameter, TextureUse use, const FindBitmap& find_bitmap) {
  if (find_shader_node(parameter) != nullptr) {
    texture_ = std::make_unique<NodeTexture>(parameter, find_bitmap);
  } else if (parameter.is_object()) {
    const TextureType* type = find_declared(texture_types(), parameter["type"].text());
    if (type == nullptr) throw InputError("there is no texture of type {}", parameter["type"].dump());
    texture_ = type->create(parameter, use, find_bitmap);
  } else if (!parameter.is_null()) {
    constant_ = parameter.vec3();
  }
}

}  // namespace kiln::KILN_ISA
