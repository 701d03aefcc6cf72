#include "tests/scene/exported_fixture.h"

#include <glm/mat4x3.hpp>
#include <numeric>

namespace kiln {
namespace {

template <class Element>
Value append(std::string& data, const std::vector<Element>& values) {
  const auto start = std::ssize(data);
  data.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Element));
  return Value::list({start, std::ssize(data) - start});
}

std::vector<uint32_t> counting(size_t count) {
  std::vector<uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Value changed(Value object, const Value& changes) {
  for (const auto& [key, value] : changes.entries()) object = object.with(key, value);
  return object;
}

Value write_mesh(const ExportedFiles& files, std::string& data) {
  std::vector<Value> layers;
  std::vector<Value> names = files.derived;
  for (const auto& [name, domain, width, values] : files.layers) {
    layers.push_back(
        Value::object({{"name", name}, {"domain", domain}, {"width", width}, {"values", append(data, values)}}));
    names.emplace_back(name);
  }
  const std::vector<uint32_t>& corners = files.corner_vertices;
  std::vector<glm::uvec2> edges(corners.size());
  for (size_t i = 0; i < corners.size(); ++i) edges[i] = {corners[i], corners[i / 3 * 3 + (i + 1) % 3]};
  return Value::object({{"positions", append(data, files.positions)},
                        {"corner_vertices", append(data, corners)},
                        {"triangles", append(data, counting(corners.size()))},
                        {"triangle_faces", append(data, counting(corners.size() / 3))},
                        {"faces", std::ssize(files.face_slots)},
                        {"face_slots", append(data, files.face_slots)},
                        {"edges", append(data, edges)},
                        {"vertex_normals", append(data, std::vector(files.positions.size(), glm::vec3(0, 0, 1)))},
                        {"slots", Value::list({Value::list(names), Value::list(names)})},
                        {"layers", Value::list(layers)},
                        {"bytes", Value::list({0, std::ssize(data)})}});
}

}  // namespace

void ExportedFiles::write(const ScratchFolder& folder, const std::string& name) const {
  std::string data;
  const Value mesh = write_mesh(*this, data);
  std::vector<glm::mat4x3> transforms(places.size(), glm::mat4x3(1));
  for (size_t i = 0; i < places.size(); ++i) transforms[i][3] = places[i];
  const Value scene = Value::object(
      {{"version", 1},
       {"data", name + ".bin"},
       {"materials", Value::parse(R"({
          "Clay": {"type": "graph", "nodes": {"n": {"type": "diffuse", "color": 0.5}}, "surface": {"link": "n"}},
          "Lamp": {"type": "graph", "surface": {"type": "emission"}}})")},
       {"unused_materials", Value::list({"Spare"})},
       {"meshes", Value::list({mesh})},
       {"prototypes", Value::list({changed(Value::parse(R"({"mesh": 0, "materials": ["Clay", "Lamp"]})"), prototype)})},
       {"instance_prototypes", append(data, std::vector<uint32_t>(places.size()))},
       {"instance_transforms", append(data, transforms)}});
  const Value usual = Value::parse(R"({
    "size": [40, 20], "samples": 5, "clamp": 10, "filter_radius": 3, "filter": "gaussian", "floor": false,
    "limits": {"diffuse_bounces": 2, "reflective_caustics": false, "filter_glossy": 1, "clamp_direct": 50},
    "camera": {"position": [0, 0, 5], "look_at": [0, 0, 0], "fov": 90}, "tonemap": {"type": "agx", "exposure": 1},
    "environment": {"color": 0.25}, "lights": [{"type": "point", "position": [0, 0, 2], "intensity": 4}]})");
  folder.write(name + ".bin", data);
  folder.write(name + ".kscene", scene.dump());
  folder.write(name + ".json", changed(usual, job).with("scene", name + ".kscene").dump());
}

}  // namespace kiln
