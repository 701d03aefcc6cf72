#include <meshoptimizer.h>

#include "core/error.h"
#include "core/suggest.h"
#include "import/gltf/compression.h"

namespace kiln::gltf {
namespace {

constexpr size_t kMaxStride = 256;
// The codecs cannot do better than 64 to 1.
constexpr size_t kMaxRatio = 128;

void apply_filter(const Field& extension, std::string& bytes, size_t count, size_t stride) {
  const std::string_view filter = extension["filter"].text("NONE");
  if (filter == "OCTAHEDRAL" && (stride == 4 || stride == 8)) {
    meshopt_decodeFilterOct(bytes.data(), count, stride);
  } else if (filter == "QUATERNION" && stride == 8) {
    meshopt_decodeFilterQuat(bytes.data(), count, stride);
  } else if (filter == "EXPONENTIAL" && stride % 4 == 0) {
    meshopt_decodeFilterExp(bytes.data(), count, stride);
  } else if (filter != "NONE") {
    extension["filter"].fail(fmt::format("there is no filter {} for a stride of {}", in_quotes(filter), stride));
  }
}

}  // namespace

std::string decode_meshopt(const Field& extension, std::string_view compressed) {
  const size_t count = extension["count"].whole_number();
  const size_t stride = extension["byteStride"].whole_number();
  const std::string_view mode = extension["mode"].text();
  // The library only asserts these.
  const bool holds_indices =
      (mode == "INDICES" || (mode == "TRIANGLES" && count % 3 == 0)) && (stride == 2 || stride == 4);
  const bool holds_vertices = mode == "ATTRIBUTES" && stride > 0 && stride % 4 == 0 && stride <= kMaxStride;
  if (!holds_indices && !holds_vertices) extension.fail("its mode, count and stride do not go together");
  if (count * stride > kMaxRatio * compressed.size()) extension.fail("its count is more than its data can hold");

  int (*decode)(void*, size_t, size_t, const uint8_t*, size_t) = meshopt_decodeVertexBuffer;
  if (mode == "INDICES") decode = meshopt_decodeIndexSequence;
  if (mode == "TRIANGLES") decode = meshopt_decodeIndexBuffer;
  std::string bytes(count * stride, '\0');
  if (decode(bytes.data(), count, stride, reinterpret_cast<const uint8_t*>(compressed.data()), compressed.size()) !=
      0) {
    extension.fail("the compressed data is damaged");
  }
  apply_filter(extension, bytes, count, stride);
  return bytes;
}

}  // namespace kiln::gltf
