#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

namespace kiln::fbx {

// Bounds the memory and the work that a file may ask for, since a small one can unpack to a huge one or use a part of
// itself many times. Several threads may use it at once.
class Budget {
 public:
  explicit Budget(size_t file_bytes);

  // Throws InputError.
  void spend(size_t count, size_t bytes_each = 1);

 private:
  size_t limit_;
  std::atomic<size_t> spent_ = 0;
};

// Numbers as they lie in the file. They are decoded only if they are needed.
struct Array {
  enum class Type : uint8_t { kText, kByte, kInt32, kInt64, kFloat, kDouble };

  std::string_view bytes;
  size_t count = 0;
  Type type = Type::kText;
  bool is_deflated = false;
  bool is_big_endian = false;
};

using Field = std::variant<int64_t, double, std::string_view, Array>;

// Both forms of FBX are a tree of these. They point into the file's bytes.
struct Record {
  std::string_view name;
  std::vector<Field> fields;
  std::vector<Record> children;

  static const Record& absent();
  // The first child of that name, or the absent record.
  const Record& operator[](std::string_view child) const;
  explicit operator bool() const { return !name.empty(); }

  // A field that is absent, of another type or not finite gives the fallback.
  std::string_view text(size_t field = 0) const;
  double number(size_t field = 0, double fallback = 0) const;
  int64_t integer(size_t field = 0, int64_t fallback = 0) const;

  // Its array, as int32_t, int64_t, float or double. Throws InputError.
  template <class Number>
  std::vector<Number> numbers(Budget& budget) const;
};

inline constexpr int kMaxRecordDepth = 64;

// Each returns a nameless record that holds those at the top of the file, and throws InputError with the place.
Record parse_text(std::string_view file);
Record parse_binary(std::string_view file);

bool is_binary(std::string_view file);
// Such as 7400 for FBX 7.4, from the first bytes of either form. Zero if they do not say.
int64_t stated_version(std::string_view file);

// A word of the text form: a number if it reads as one.
Field parse_word(std::string_view word);
// Takes spaces, commas and comments off the front.
void skip_separators(std::string_view& text);
// Takes a word off the front.
std::string_view take_word(std::string_view& text);

}  // namespace kiln::fbx
