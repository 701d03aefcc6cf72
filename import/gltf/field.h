#pragma once

#include <cstdint>
#include <glm/fwd.hpp>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/json_text.h"

namespace kiln::gltf {

// A value in a glTF file, or the absence of one. Reading it as what it is not throws InputError with its place.
class Field {
 public:
  explicit Field(const JsonText& text) : text_(&text), json_(&text.root().json()) {}

  explicit operator bool() const { return json_ != nullptr; }

  // Any key of an absent field is absent too. The key must outlive the result.
  Field operator[](std::string_view key) const;
  Field extension(std::string_view name) const { return (*this)["extensions"][name]; }
  // Of a list. An absent one is empty.
  size_t size() const;
  Field item(size_t index) const;
  std::vector<Field> items() const;
  // Of an object.
  std::vector<std::string_view> keys() const;

  // An object as JSON, less one key.
  std::string dump_without(std::string_view key) const;

  // Without a fallback, the field is required.
  bool boolean(bool fallback) const;
  double number(std::optional<double> fallback = {}) const;
  size_t whole_number(std::optional<size_t> fallback = {}) const;
  std::string_view text(std::optional<std::string_view> fallback = {}) const;
  // A list of the given length.
  std::vector<double> numbers(size_t length) const;
  template <glm::length_t kLength>
  glm::vec<kLength, double> vector(glm::vec<kLength, double> value) const {
    if (!*this) return value;
    const std::vector<double> components = numbers(kLength);
    for (glm::length_t i = 0; i < kLength; ++i) value[i] = components[i];
    return value;
  }

  // This field is the index of an item of `list`.
  uint32_t index_in(const Field& list) const;
  Field item_of(const Field& list) const { return list.item(index_in(list)); }

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  std::string place() const;
  void expect(bool holds, std::string_view expected) const;

  const JsonText* text_;
  const nlohmann::json* json_;
  // An absent field knows the last value that was present on the way to it, and the key that this lacked.
  const nlohmann::json* parent_ = nullptr;
  std::string_view key_;
};

}  // namespace kiln::gltf
