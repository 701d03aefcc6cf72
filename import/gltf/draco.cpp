#include <draco/compression/decode.h>

#include "core/error.h"
#include "import/gltf/compression.h"

namespace kiln::gltf {
namespace {

std::string unpack(const draco::PointAttribute& attribute, uint32_t points, const Field& id) {
  const auto bytes = static_cast<size_t>(attribute.byte_stride());
  if (!attribute.is_mapping_identity() && attribute.indices_map_size() < points) id.fail("its data is damaged");
  std::string packed(points * bytes, '\0');
  for (uint32_t point = 0; point < points; ++point) {
    const draco::AttributeValueIndex index = attribute.mapped_index(draco::PointIndex(point));
    if (index.value() >= attribute.size()) id.fail("its data is damaged");
    attribute.GetValue(index, &packed[point * bytes]);
  }
  return packed;
}

}  // namespace

DracoPrimitive decode_draco(const Document& document, const Field& primitive, const Field& extension) {
  const std::string_view compressed = document.view(extension["bufferView"]);
  draco::DecoderBuffer buffer;
  buffer.Init(compressed.data(), compressed.size());
  draco::Mesh mesh;
  if (!draco::Decoder().DecodeBufferToGeometry(&buffer, &mesh).ok()) extension.fail("the compressed data is damaged");

  DracoPrimitive decoded;
  decoded.indices.reserve(size_t{3} * mesh.num_faces());
  for (draco::FaceIndex face(0); face < mesh.num_faces(); ++face) {
    for (const draco::PointIndex& corner : mesh.face(face)) decoded.indices.push_back(corner.value());
  }
  for (const std::string_view name : extension["attributes"].keys()) {
    const Field id = extension["attributes"][name];
    const draco::PointAttribute* attribute = mesh.GetAttributeByUniqueId(static_cast<uint32_t>(id.whole_number()));
    if (attribute == nullptr) id.fail("the compressed data has no such attribute");
    if (const Field reference = primitive["attributes"][name]) {
      const Accessor accessor(document, reference, mesh.num_points(), unpack(*attribute, mesh.num_points(), id));
      if ((accessor.component() == Component::kFloat) != (attribute->data_type() == draco::DT_FLOAT32)) {
        accessor.field().fail("it does not match its compressed data");
      }
      decoded.attributes.try_emplace(name, accessor);
    }
  }
  return decoded;
}

}  // namespace kiln::gltf
