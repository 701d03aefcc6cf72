#include "import/fbx/record.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>

#include "core/error.h"
#include "core/suggest.h"
#include "image_io/inflater.h"

namespace kiln::fbx {
namespace {

constexpr size_t kBaseBudget = size_t{256} << 20;
constexpr size_t kBudgetPerByte = 256;
constexpr size_t kMaxDeflateRatio = 1032;

// A value that an integer cannot hold becomes the nearest that it can.
template <class Number, class Stored>
Number convert(Stored value) {
  if constexpr (std::is_integral_v<Number> && std::is_floating_point_v<Stored>) {
    using Limits = std::numeric_limits<Number>;
    if (!(value > static_cast<Stored>(Limits::min()))) return Limits::min();
    if (value >= static_cast<Stored>(Limits::max())) return Limits::max();
  }
  return static_cast<Number>(value);
}

template <class Number>
Number number_in(const Field& field) {
  if (const auto* integer = std::get_if<int64_t>(&field)) return convert<Number>(*integer);
  if (const auto* real = std::get_if<double>(&field)) return convert<Number>(*real);
  const auto* word = std::get_if<std::string_view>(&field);
  throw InputError("holds {} in place of a number", word == nullptr ? "an array" : in_quotes(*word));
}

bool inflate(std::string_view packed, std::span<char> bytes) {
  Inflater inflater;
  inflater.feed(packed);
  try {
    char excess = 0;
    return inflater.fill(bytes) == bytes.size() && inflater.fill({&excess, 1}) == 0 && inflater.is_whole();
  } catch (const InputError&) {
    return false;
  }
}

template <class Number, class Stored>
std::vector<Number> decode_binary(const Array& array, Budget& budget) {
  const size_t size = array.count * sizeof(Stored);
  if (array.is_deflated ? size > kMaxDeflateRatio * array.bytes.size() : size != array.bytes.size()) {
    throw InputError("claims {} numbers, but has {} bytes", array.count, array.bytes.size());
  }
  if (size == 0) return {};
  budget.spend(array.count, std::max(sizeof(Number), sizeof(Stored)));
  std::vector<Stored> stored(array.count);
  const std::span<char> bytes(reinterpret_cast<char*>(stored.data()), size);
  if (!array.is_deflated) {
    std::memcpy(bytes.data(), array.bytes.data(), size);
  } else if (!inflate(array.bytes, bytes)) {
    throw InputError("has damaged compressed data");
  }
  for (size_t i = 0; array.is_big_endian && i < size; i += sizeof(Stored)) {
    std::ranges::reverse(bytes.subspan(i, sizeof(Stored)));
  }
  if constexpr (std::is_same_v<Number, Stored>) {
    return stored;
  } else {
    std::vector<Number> numbers(stored.size());
    std::ranges::transform(stored, numbers.begin(), convert<Number, Stored>);
    return numbers;
  }
}

template <class Number>
std::vector<Number> decode_text(const Array& array, Budget& budget) {
  budget.spend(array.bytes.size(), sizeof(Number) / 2);
  std::vector<Number> numbers;
  numbers.reserve(std::min(array.count, array.bytes.size() / 2 + 1));
  std::string_view rest = array.bytes;
  for (skip_separators(rest); !rest.empty(); skip_separators(rest)) {
    const std::string_view word = take_word(rest);
    numbers.push_back(number_in<Number>(parse_word(word.empty() ? rest.substr(0, 1) : word)));
  }
  if (numbers.size() > array.count) {
    throw InputError("claims {} numbers, but has {}; decimals need a point, not a comma", array.count, numbers.size());
  }
  return numbers;
}

template <class Number>
std::vector<Number> decode(const std::vector<Field>& fields, Budget& budget) {
  const Array* array = fields.empty() ? nullptr : std::get_if<Array>(fields.data());
  if (array == nullptr) {
    budget.spend(fields.size(), sizeof(Number));
    std::vector<Number> numbers(fields.size());
    std::ranges::transform(fields, numbers.begin(), number_in<Number>);
    return numbers;
  }
  switch (array->type) {
    case Array::Type::kByte:
      return decode_binary<Number, uint8_t>(*array, budget);
    case Array::Type::kInt32:
      return decode_binary<Number, int32_t>(*array, budget);
    case Array::Type::kInt64:
      return decode_binary<Number, int64_t>(*array, budget);
    case Array::Type::kFloat:
      return decode_binary<Number, float>(*array, budget);
    case Array::Type::kDouble:
      return decode_binary<Number, double>(*array, budget);
    case Array::Type::kText:
      break;
  }
  return decode_text<Number>(*array, budget);
}

}  // namespace

Budget::Budget(size_t file_bytes) : limit_(kBaseBudget + kBudgetPerByte * file_bytes) {}

void Budget::spend(size_t count, size_t bytes_each) {
  if (bytes_each == 0) return;
  spent_ += std::min(count, limit_ / bytes_each + 1) * bytes_each;
  if (spent_ <= limit_) return;
  throw InputError("unpacks to more than {} MiB, which is the limit for a file of this size", limit_ >> 20);
}

const Record& Record::absent() {
  static const Record record;
  return record;
}

const Record& Record::operator[](std::string_view child) const {
  const auto found = std::ranges::find(children, child, &Record::name);
  return found == children.end() ? absent() : *found;
}

std::string_view Record::text(size_t field) const {
  const auto* value = field < fields.size() ? std::get_if<std::string_view>(&fields[field]) : nullptr;
  return value == nullptr ? std::string_view() : *value;
}

double Record::number(size_t field, double fallback) const {
  if (field >= fields.size()) return fallback;
  if (const auto* value = std::get_if<int64_t>(&fields[field])) return static_cast<double>(*value);
  const auto* value = std::get_if<double>(&fields[field]);
  return value != nullptr && std::isfinite(*value) ? *value : fallback;
}

int64_t Record::integer(size_t field, int64_t fallback) const {
  const auto* value = field < fields.size() ? std::get_if<int64_t>(&fields[field]) : nullptr;
  return value == nullptr ? convert<int64_t>(number(field, static_cast<double>(fallback))) : *value;
}

template <class Number>
std::vector<Number> Record::numbers(Budget& budget) const {
  try {
    return decode<Number>(fields, budget);
  } catch (const InputError& error) {
    throw InputError("the array {} {}", in_quotes(name), error.what());
  }
}

template std::vector<int32_t> Record::numbers(Budget&) const;
template std::vector<int64_t> Record::numbers(Budget&) const;
template std::vector<float> Record::numbers(Budget&) const;
template std::vector<double> Record::numbers(Budget&) const;

}  // namespace kiln::fbx
