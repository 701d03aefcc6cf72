#pragma once

#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/value.h"

namespace kiln {

// Makes small glTF files. It starts as one node that holds the triangle (0, 0, 0), (1, 0, 0), (0, 1, 0), whose
// positions are accessor 0. Buffer views and accessors are numbered in the order that they are added.
class GltfWriter {
 public:
  GltfWriter();

  GltfWriter& view(std::string_view bytes, std::string_view extra = "{}");

  template <class Scalar = float>
  GltfWriter& accessor(std::string_view type, const std::vector<std::type_identity_t<Scalar>>& scalars,
                       std::string_view extra = "{}") {
    constexpr int kIntegerCode = 5120 + (sizeof(Scalar) / 2) * 2 + (std::is_unsigned_v<Scalar> ? 1 : 0);
    view(bytes_of(scalars));
    return accessor_on_last_view(type, std::is_integral_v<Scalar> ? kIntegerCode : 5126, scalars.size(), extra);
  }

  // The path is that of `--set`.
  GltfWriter& set(std::string_view path, std::string_view json);
  // Sets a key of the first mesh's first primitive.
  GltfWriter& primitive(std::string_view path, std::string_view json);
  // Gives that primitive a material.
  GltfWriter& material(std::string_view json);

  std::string glb() const;
  // The JSON of a file whose buffer is at this URI.
  std::string gltf(const std::string& uri) const;
  const std::string& buffer() const { return buffer_; }

  template <class Scalar>
  static std::string_view bytes_of(const std::vector<Scalar>& scalars) {
    return {reinterpret_cast<const char*>(scalars.data()), std::span(scalars).size_bytes()};
  }

 private:
  GltfWriter& accessor_on_last_view(std::string_view type, int component, size_t scalars, std::string_view extra);
  void append(const std::string& list, Value item, std::string_view extra);
  std::string json(const Value& uri) const;

  Value root_;
  std::string buffer_;
};

}  // namespace kiln
