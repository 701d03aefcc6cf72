#include "tests/scene_support/gltf_writer.h"

#include <fmt/core.h>

#include "job/job_file.h"

namespace kiln {

GltfWriter::GltfWriter()
    : root_(Value::parse(R"({"asset": {"version": "2.0"}, "nodes": [{"mesh": 0}],
                             "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}]})")) {
  accessor("VEC3", {0, 0, 0, 1, 0, 0, 0, 1, 0});
}

void GltfWriter::append(const std::string& list, Value item, std::string_view extra) {
  for (const auto& [key, value] : Value::parse(extra).entries()) item = item.with(key, value);
  set(fmt::format("{}[{}]", list, root_[list].items().size()), item.dump());
}

GltfWriter& GltfWriter::view(std::string_view bytes, std::string_view extra) {
  append("bufferViews",
         Value::object({{"buffer", 0}, {"byteOffset", std::ssize(buffer_)}, {"byteLength", std::ssize(bytes)}}), extra);
  buffer_.append(bytes).append(-bytes.size() % 4, '\0');
  return *this;
}

GltfWriter& GltfWriter::accessor_on_last_view(std::string_view type, int component, size_t scalars,
                                              std::string_view extra) {
  const int size = type == "SCALAR" ? 1 : type.back() - '0';
  append("accessors",
         Value::object({{"bufferView", std::ssize(root_["bufferViews"].items()) - 1},
                        {"type", std::string(type)},
                        {"componentType", component},
                        {"count", static_cast<int>(scalars) / (type.starts_with("MAT") ? size * size : size)}}),
         extra);
  return *this;
}

GltfWriter& GltfWriter::set(std::string_view path, std::string_view json) {
  root_ = apply_override(root_, fmt::format("{}={}", path, json)).job;
  return *this;
}

GltfWriter& GltfWriter::primitive(std::string_view path, std::string_view json) {
  return set(fmt::format("meshes[0].primitives[0].{}", path), json);
}

GltfWriter& GltfWriter::material(std::string_view json) { return set("materials[0]", json).primitive("material", "0"); }

std::string GltfWriter::json(const Value& uri) const {
  return apply_override(root_,
                        "buffers[0]=" + Value::object({{"byteLength", std::ssize(buffer_)}, {"uri", uri}}).dump())
      .job.dump();
}

std::string GltfWriter::gltf(const std::string& uri) const { return json(uri); }

std::string GltfWriter::glb() const {
  std::string text = json({});
  text.append(-text.size() % 4, ' ');
  const auto word = [](size_t number) { return std::string(bytes_of(std::vector{static_cast<uint32_t>(number)})); };
  const std::string chunks = word(text.size()) + "JSON" + text + word(buffer_.size()) + "BIN" + '\0' + buffer_;
  return "glTF" + word(2) + word(12 + chunks.size()) + chunks;
}

}  // namespace kiln
