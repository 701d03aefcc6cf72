#include "import/gltf/field.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/check.h"
#include "core/error.h"

namespace kiln::gltf {
namespace {

using Json = nlohmann::json;

// It keeps the product of any two sizes within 64 bits.
constexpr double kMaxWholeNumber = 0x1p48;

// Fields do not carry their places, since only an error needs one.
std::optional<std::string> find_place(const Json& within, const std::string& place, const Json* wanted) {
  if (&within == wanted) return place;
  if (!within.is_structured()) return std::nullopt;
  size_t index = 0;
  for (auto child = within.begin(); child != within.end(); ++child, ++index) {
    if (!child->is_structured() && &*child != wanted) continue;
    const std::string child_place = within.is_array() ? place_of(place, index) : place_of(place, child.key());
    if (std::optional<std::string> found = find_place(*child, child_place, wanted)) return found;
  }
  return std::nullopt;
}

}  // namespace

Field Field::operator[](std::string_view key) const {
  if (!*this) return *this;
  expect(json_->is_object(), "an object");
  const auto found = json_->find(key);
  Field child = *this;
  child.json_ = found == json_->end() || found->is_null() ? nullptr : &*found;
  child.parent_ = json_;
  child.key_ = key;
  return child;
}

size_t Field::size() const {
  if (!*this) return 0;
  expect(json_->is_array(), "a list");
  return json_->size();
}

Field Field::item(size_t index) const {
  if (index >= size()) fail(fmt::format("expected a list of at least {}", index + 1));
  Field child = *this;
  child.json_ = &(*json_)[index];
  return child;
}

std::vector<Field> Field::items() const {
  std::vector<Field> fields;
  fields.reserve(size());
  for (size_t i = 0; i < size(); ++i) fields.push_back(item(i));
  return fields;
}

std::vector<std::string_view> Field::keys() const {
  if (!*this) return {};
  expect(json_->is_object(), "an object");
  std::vector<std::string_view> names;
  for (auto child = json_->begin(); child != json_->end(); ++child) names.emplace_back(child.key());
  return names;
}

std::string Field::dump_without(std::string_view key) const {
  expect(*this && json_->is_object(), "an object");
  Json copy = *json_;
  copy.erase(key);
  return copy.dump();
}

bool Field::boolean(bool fallback) const {
  if (!*this) return fallback;
  expect(json_->is_boolean(), "true or false");
  return json_->get<bool>();
}

double Field::number(std::optional<double> fallback) const {
  if (!*this && fallback) return *fallback;
  expect(*this && json_->is_number(), "a number");
  return json_->get<double>();
}

size_t Field::whole_number(std::optional<size_t> fallback) const {
  if (!*this && fallback) return *fallback;
  const double value = number();
  expect(value >= 0 && value == std::floor(value), "a whole number that is not negative");
  if (value > kMaxWholeNumber) fail(fmt::format("{} is too large", value));
  return static_cast<size_t>(value);
}

std::string_view Field::text(std::optional<std::string_view> fallback) const {
  if (!*this && fallback) return *fallback;
  expect(*this && json_->is_string(), "text");
  return json_->get_ref<const std::string&>();
}

std::vector<double> Field::numbers(size_t length) const {
  if (size() != length) fail(fmt::format("expected a list of {} numbers", length));
  std::vector<double> values(length);
  for (size_t i = 0; i < length; ++i) values[i] = item(i).number();
  return values;
}

uint32_t Field::index_in(const Field& list) const {
  const size_t index = whole_number();
  if (index >= list.size())
    fail(fmt::format("index {} is out of range: {} has {} items", index, list.place(), list.size()));
  return static_cast<uint32_t>(index);
}

void Field::fail(std::string_view cause) const { throw InputError("{}: {}", text_->locate(place()), cause); }

std::string Field::place() const {
  const std::string found = find_place(text_->root().json(), "", *this ? json_ : parent_).value_or("");
  return *this ? found : place_of(found, key_);
}

void Field::expect(bool holds, std::string_view expected) const {
  if (!holds)
    fail(fmt::format("expected {}, but {}", expected, *this ? "found another kind of value" : "it is missing"));
}

}  // namespace kiln::gltf
