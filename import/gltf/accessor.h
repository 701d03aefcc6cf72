#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

#include "core/blob.h"
#include "import/gltf/document.h"
#include "scene/finite.h"

namespace kiln::gltf {

enum class Component : uint16_t {
  kByte = 5120,
  kUnsignedByte = 5121,
  kShort = 5122,
  kUnsignedShort = 5123,
  kUnsignedInt = 5125,
  kFloat = 5126,
};

// A typed array whose bytes are known to be in bounds.
class Accessor {
 public:
  // The accessor whose index is in the field.
  Accessor(const Document& document, const Field& reference);
  // The same, with tightly packed data that was stored elsewhere.
  Accessor(const Document& document, const Field& reference, size_t count, std::string bytes);

  size_t count() const { return count_; }
  size_t width() const { return width_; }
  Component component() const { return component_; }
  const Field& field() const { return field_; }

  // Reads elements of `width()` scalars each, as Scalar, into items that may be wider: the rest keeps `fill`.
  // With `chosen`, it reads only those elements.
  template <class Item, class Scalar = float>
  std::vector<Item> read(std::span<const uint32_t> chosen = {}, const Item& fill = static_cast<Item>(0)) const {
    const size_t count = chosen.empty() ? count_ : chosen.size();
    document_->charge(field_, count * sizeof(Item));
    std::vector<Item> items(count, fill);
    convert(chosen, scalars_in<Item, Scalar>(), reinterpret_cast<Scalar*>(items.data()));
    return items;
  }

  // Throws InputError unless each element has `width` scalars.
  const Accessor& of_width(size_t width) const;

  // For what can only be a fraction, even if the file forgets to say so.
  Accessor normalized() const;

  static size_t component_bytes(Component component);

 private:
  Accessor(const Field& field, const Document& document);

  size_t element_bytes() const { return width_ * component_bytes(component_); }
  void apply_sparse(const Document& document, const Field& sparse);
  void own(std::string bytes);
  template <class Scalar>
  void convert(std::span<const uint32_t> chosen, size_t item_width, Scalar* scalars) const;

  const Document* document_;
  Field field_;
  Component component_;
  size_t width_;
  size_t count_;
  bool normalized_;
  const char* data_ = nullptr;
  size_t stride_ = 0;
  Blob storage_;
};

}  // namespace kiln::gltf
