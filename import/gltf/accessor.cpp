#include "import/gltf/accessor.h"

#include <array>
#include <limits>

#include "core/error.h"
#include "core/suggest.h"

namespace kiln::gltf {
namespace {

constexpr size_t kMaxCount = size_t{1} << 31;
constexpr size_t kMaxStride = 4096;
// An accessor without a buffer view costs the file nothing, so its size needs a limit of its own.
constexpr size_t kMaxImplicitBytes = size_t{1} << 27;

Component component_of(const Field& field) {
  const size_t code = field.whole_number();
  if (code < 5120 || code > 5126 || code == 5124) field.fail(fmt::format("{} is not a component type", code));
  return static_cast<Component>(code);
}

size_t width_of(const Field& field) {
  constexpr std::array<std::pair<std::string_view, size_t>, 5> kWidths{
      {{"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT4", 16}}};
  for (const auto& [name, width] : kWidths) {
    if (name == field.text()) return width;
  }
  field.fail(fmt::format("the type {} cannot be used here", in_quotes(field.text())));
}

// The start of `count` elements in the buffer view that `owner` names.
const char* elements_in_view(const Document& document, const Field& owner, size_t count, size_t stride, size_t bytes) {
  const std::string_view view = document.view(owner["bufferView"]);
  const size_t offset = owner["byteOffset"].whole_number(0);
  const size_t end = offset + ((count - 1) * stride) + bytes;
  if (end > view.size()) owner.fail(fmt::format("it ends at byte {}, but its buffer view has {}", end, view.size()));
  return view.data() + offset;
}

template <class Visit>
void with_type_of(Component component, const Visit& visit) {
  switch (component) {
    case Component::kByte:
      return visit(int8_t{});
    case Component::kUnsignedByte:
      return visit(uint8_t{});
    case Component::kShort:
      return visit(int16_t{});
    case Component::kUnsignedShort:
      return visit(uint16_t{});
    case Component::kUnsignedInt:
      return visit(uint32_t{});
    case Component::kFloat:
      return visit(float{});
  }
}

bool is_unsigned(Component component) {
  return component == Component::kUnsignedByte || component == Component::kUnsignedShort ||
         component == Component::kUnsignedInt;
}

template <class Scalar, class Stored>
Scalar to_scalar(Stored stored, bool normalized) {
  if constexpr (std::is_floating_point_v<Scalar> && std::is_integral_v<Stored>) {
    const auto largest = static_cast<Scalar>(std::numeric_limits<Stored>::max());
    if (normalized) return std::max(static_cast<Scalar>(stored) / largest, Scalar{-1});
  }
  return static_cast<Scalar>(stored);
}

}  // namespace

Accessor::Accessor(const Field& field, const Document& document)
    : document_(&document),
      field_(field),
      component_(component_of(field["componentType"])),
      width_(width_of(field["type"])),
      count_(field["count"].whole_number()),
      normalized_(field["normalized"].boolean(false)) {
  if (count_ > kMaxCount) field["count"].fail(fmt::format("the limit is {}", kMaxCount));
}

Accessor::Accessor(const Document& document, const Field& reference)
    : Accessor(reference.item_of(document["accessors"]), document) {
  if (count_ == 0) return;
  if (const Field view = field_["bufferView"]) {
    const Field stride = view.item_of(document["bufferViews"])["byteStride"];
    stride_ = stride.whole_number(0) == 0 ? element_bytes() : stride.whole_number();
    if (stride_ < element_bytes() || stride_ > kMaxStride) stride.fail("the stride does not suit its elements");
    data_ = elements_in_view(document, field_, count_, stride_, element_bytes());
  } else {
    if (count_ * element_bytes() > kMaxImplicitBytes) field_["count"].fail("too many elements to have no buffer view");
    // Every element reads the same zeros.
    own(std::string(element_bytes(), '\0'));
    stride_ = 0;
  }
  if (const Field sparse = field_["sparse"]) apply_sparse(document, sparse);
}

Accessor::Accessor(const Document& document, const Field& reference, size_t count, std::string bytes)
    : Accessor(reference.item_of(document["accessors"]), document) {
  count_ = count;
  if (bytes.size() != count_ * element_bytes()) field_.fail("it does not match its compressed data");
  own(std::move(bytes));
  if (const Field sparse = field_["sparse"]) apply_sparse(document, sparse);
}

void Accessor::own(std::string bytes) {
  storage_ = std::make_shared<const std::string>(std::move(bytes));
  data_ = storage_->data();
  stride_ = element_bytes();
}

void Accessor::apply_sparse(const Document& document, const Field& sparse) {
  const size_t changes = sparse["count"].whole_number();
  if (changes == 0 || changes > count_) sparse["count"].fail(fmt::format("it must be from 1 to {}", count_));
  const Component index_type = component_of(sparse["indices"]["componentType"]);
  if (!is_unsigned(index_type)) sparse["indices"].fail("indices must be unsigned integers");
  const size_t index_bytes = component_bytes(index_type);
  const size_t bytes = element_bytes();
  const char* indices = elements_in_view(document, sparse["indices"], changes, index_bytes, index_bytes);
  const char* values = elements_in_view(document, sparse["values"], changes, bytes, bytes);

  std::string dense(count_ * bytes, '\0');
  for (size_t i = 0; i < count_; ++i) std::memcpy(&dense[i * bytes], data_ + (i * stride_), bytes);
  for (size_t i = 0; i < changes; ++i) {
    uint32_t index = 0;
    std::memcpy(&index, indices + (i * index_bytes), index_bytes);
    if (index >= count_) sparse["indices"].fail(fmt::format("index {} is out of range: there are {}", index, count_));
    std::memcpy(&dense[index * bytes], values + (i * bytes), bytes);
  }
  own(std::move(dense));
}

const Accessor& Accessor::of_width(size_t width) const {
  if (width_ != width) field_["type"].fail(fmt::format("its elements must have {} components here", width));
  return *this;
}

Accessor Accessor::normalized() const {
  Accessor copy = *this;
  copy.normalized_ = true;
  return copy;
}

size_t Accessor::component_bytes(Component component) {
  size_t bytes = 0;
  with_type_of(component, [&](auto stored) { bytes = sizeof stored; });
  return bytes;
}

template <class Scalar>
void Accessor::convert(std::span<const uint32_t> chosen, size_t item_width, Scalar* scalars) const {
  if (width_ > item_width) of_width(item_width);
  if (std::is_integral_v<Scalar> && !is_unsigned(component_)) field_.fail("it must hold unsigned integers here");
  const size_t count = chosen.empty() ? count_ : chosen.size();
  with_type_of(component_, [&]<class Stored>(Stored stored) {
    if (std::is_same_v<Stored, Scalar> && chosen.empty() && width_ == item_width && stride_ == element_bytes()) {
      std::copy_n(data_, count * stride_, reinterpret_cast<char*>(scalars));
      return;
    }
    for (size_t i = 0; i < count; ++i) {
      const char* element = data_ + ((chosen.empty() ? i : chosen[i]) * stride_);
      for (size_t c = 0; c < width_; ++c) {
        std::memcpy(&stored, element + (c * sizeof stored), sizeof stored);
        scalars[(i * item_width) + c] = to_scalar<Scalar>(stored, normalized_);
      }
    }
  });
}

template void Accessor::convert(std::span<const uint32_t>, size_t, float*) const;
template void Accessor::convert(std::span<const uint32_t>, size_t, uint32_t*) const;

}  // namespace kiln::gltf
