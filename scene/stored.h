#pragma once

// Turns plain structs into the JSON that is sent and stored, and back. A struct names its keys once, for both ways:
//
//   static void fields(auto& self, auto& io) {
//     io.required("number", self.number);
//     io.optional("assets", self.assets);  // absent when it is false or empty
//   }
//
// A type that is not stored as an object has its own static from_stored() and to_stored() instead, and an enum has a
// function stored_names(), which lists a word for each value.

#include <algorithm>
#include <array>
#include <concepts>
#include <optional>
#include <utility>

#include "core/error.h"
#include "core/hash.h"
#include "core/rect.h"
#include "core/suggest.h"
#include "core/value.h"

namespace kiln {

// Throws InputError, with the key, if one is missing, unknown or of the wrong type. It knows nothing of limits.
template <class T>
T from_stored(const Value& stored);
template <class T>
Value to_stored(const T& value);

class FieldReader {
 public:
  explicit FieldReader(Value stored) : stored_(std::move(stored)) {
    if (!stored_.is_object()) throw InputError("expected an object");
  }

  template <class T>
  void required(std::string_view key, T& field) {
    if (!stored_.has(key)) throw InputError("\"{}\" is missing", key);
    optional(key, field);
  }

  template <class T>
  void optional(std::string_view key, T& field) try {
    known_.push_back(key);
    if (const Value value = stored_[key]; !value.is_null()) field = from_stored<T>(value);
  } catch (const Error& error) {
    throw InputError("{}: {}", key, error.what());
  }

  void refuse_other_keys() const {
    for (const auto& [key, value] : stored_.entries()) {
      if (std::ranges::count(known_, key) == 0) throw InputError("unknown key {}", in_quotes(key));
    }
  }

 private:
  Value stored_;
  std::vector<std::string_view> known_;
};

struct FieldWriter {
  void required(const std::string& key, const auto& field) { stored = stored.with(key, to_stored(field)); }

  void optional(const std::string& key, const auto& field) {
    if constexpr (requires { field.empty(); }) {
      if (!field.empty()) required(key, field);
    } else if (field) {
      required(key, field);
    }
  }

  Value stored = Value::object();
};

template <class T, template <class...> class Template>
inline constexpr bool kIsInstanceOf = false;
template <class... Arguments, template <class...> class Template>
inline constexpr bool kIsInstanceOf<Template<Arguments...>, Template> = true;

// Each is a list of numbers.
template <class T>
concept Coordinates = std::same_as<T, Size> || std::same_as<T, Rect> || requires { T::length(); };

inline std::array<int*, 2> components_of(Size& size) { return {&size.width, &size.height}; }
inline std::array<int*, 4> components_of(Rect& rect) { return {&rect.x, &rect.y, &rect.width, &rect.height}; }
template <class Number>
std::array<Number*, 2> components_of(glm::vec<2, Number>& vector) {
  return {&vector.x, &vector.y};
}
template <class Number>
std::array<Number*, 3> components_of(glm::vec<3, Number>& vector) {
  return {&vector.x, &vector.y, &vector.z};
}

template <class T>
T scalar_from_stored(const Value& stored) {
  if constexpr (std::same_as<T, bool>) {
    return stored.boolean();
  } else if constexpr (std::integral<T>) {
    if (!std::in_range<T>(stored.integer())) throw InputError("{} is too large", stored.integer());
    return static_cast<T>(stored.integer());
  } else if constexpr (std::floating_point<T>) {
    return static_cast<T>(stored.precise_number());
  } else {
    const auto names = stored_names(T());
    const auto found = std::ranges::find(names, stored.text());
    if (found == names.end()) throw InputError("unknown choice {}", in_quotes(stored.text()));
    return static_cast<T>(found - names.begin());
  }
}

template <class T>
T from_stored(const Value& stored) {
  if constexpr (std::same_as<T, Value>) {
    return stored;
  } else if constexpr (std::is_scalar_v<T>) {
    return scalar_from_stored<T>(stored);
  } else if constexpr (std::same_as<T, std::string>) {
    return stored.text();
  } else if constexpr (std::same_as<T, Hash>) {
    return Hash::from_hex(stored.text());
  } else if constexpr (kIsInstanceOf<T, std::optional>) {
    return from_stored<typename T::value_type>(stored);
  } else if constexpr (kIsInstanceOf<T, std::vector>) {
    T items;
    for (const Value& item : stored.items()) items.push_back(from_stored<typename T::value_type>(item));
    return items;
  } else if constexpr (Coordinates<T>) {
    T value{};
    const auto components = components_of(value);
    const auto numbers = from_stored<std::vector<std::remove_reference_t<decltype(*components[0])>>>(stored);
    if (numbers.size() != components.size()) throw InputError("expected a list of {} numbers", components.size());
    for (size_t i = 0; i < numbers.size(); ++i) *components[i] = numbers[i];
    return value;
  } else if constexpr (requires { T::from_stored(stored); }) {
    return T::from_stored(stored);
  } else {
    T record;
    FieldReader reader(stored);
    T::fields(record, reader);
    reader.refuse_other_keys();
    return record;
  }
}

template <class T>
Value to_stored(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return std::string(stored_names(value).at(static_cast<size_t>(value)));
  } else if constexpr (std::convertible_to<T, Value> && !Coordinates<T>) {
    return value;
  } else if constexpr (std::same_as<T, Hash>) {
    return value.hex();
  } else if constexpr (kIsInstanceOf<T, std::optional>) {
    return value ? to_stored(*value) : Value();
  } else if constexpr (kIsInstanceOf<T, std::vector>) {
    std::vector<Value> items;
    items.reserve(value.size());
    for (const auto& item : value) items.push_back(to_stored(item));
    return Value::list(items);
  } else if constexpr (Coordinates<T>) {
    T copy = value;
    std::vector<Value> numbers;
    for (const auto* component : components_of(copy)) numbers.emplace_back(*component);
    return Value::list(numbers);
  } else if constexpr (requires { value.to_stored(); }) {
    return value.to_stored();
  } else {
    FieldWriter writer;
    T::fields(value, writer);
    return writer.stored;
  }
}

}  // namespace kiln
