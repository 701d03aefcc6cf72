#pragma once

#include <map>

#include "import/gltf/document.h"

namespace kiln::gltf {

class Textures {
 public:
  explicit Textures(const Document& document) : document_(document) {}

  // A textureInfo as an "image" texture, with its sampler and transform but no uv set. Null if its only picture is in
  // an unsupported extension.
  Value read(const Field& info);

  // The number of the TEXCOORD attribute that a textureInfo uses.
  static size_t uv_set_of(const Field& info);

 private:
  Pictures::Ticket ticket_of(const Field& reference);

  const Document& document_;
  std::map<size_t, Pictures::Ticket> tickets_;
};

}  // namespace kiln::gltf
