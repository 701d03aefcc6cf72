#include <algorithm>
#include <array>
#include <bit>

#include "core/error.h"
#include "import/fbx/record.h"

namespace kiln::fbx {
namespace {

constexpr std::string_view kMagic = "Kaydara FBX Binary";
constexpr size_t kByteOrderOffset = 22;
// From this version, a record's sizes take 64 bits.
constexpr uint32_t kWideVersion = 7500;

class BinaryParser {
 public:
  explicit BinaryParser(std::string_view file) : file_(file) {
    take(kByteOrderOffset);
    is_big_endian_ = read<uint8_t>() != 0;
    version_ = read<uint32_t>();
  }

  uint32_t version() const { return version_; }

  Record parse() {
    Record root;
    read_children(root, file_.size(), 0);
    return root;
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const { throw InputError("at byte {}, {}", position_, cause); }

  std::string_view take(uint64_t size) {
    if (size > file_.size() - position_) fail("the file is cut short");
    position_ += size;
    return file_.substr(position_ - size, size);
  }

  template <class Number>
  Number read() {
    std::array<char, sizeof(Number)> bytes{};
    std::ranges::copy(take(bytes.size()), bytes.begin());
    if (is_big_endian_) std::ranges::reverse(bytes);
    return std::bit_cast<Number>(bytes);
  }

  uint64_t read_size() { return version_ >= kWideVersion ? read<uint64_t>() : read<uint32_t>(); }

  Array read_array(Array::Type type) {
    const auto count = read<uint32_t>();
    const auto encoding = read<uint32_t>();
    if (encoding > 1) fail("an array has an unknown encoding");
    return {take(read<uint32_t>()), count, type, encoding == 1, is_big_endian_};
  }

  Field read_field() {
    switch (read<char>()) {
      case 'B':
      case 'C':
      case 'Z':
        return int64_t{read<uint8_t>()};
      case 'Y':
        return int64_t{read<int16_t>()};
      case 'I':
        return int64_t{read<int32_t>()};
      case 'L':
        return read<int64_t>();
      case 'F':
        return double{read<float>()};
      case 'D':
        return read<double>();
      case 'R':
      case 'S':
        return take(read<uint32_t>());
      case 'b':
      case 'c':
        return read_array(Array::Type::kByte);
      case 'i':
        return read_array(Array::Type::kInt32);
      case 'l':
        return read_array(Array::Type::kInt64);
      case 'f':
        return read_array(Array::Type::kFloat);
      case 'd':
        return read_array(Array::Type::kDouble);
      default:
        fail("a value has an unknown type");
    }
  }

  // A list stops at its parent's end, or at a record of zeros.
  void read_children(Record& parent, size_t parent_end, int depth) {
    if (depth > kMaxRecordDepth) fail("records are nested too deeply");
    while (position_ < parent_end) {
      const uint64_t end = read_size();
      const uint64_t field_count = read_size();
      const uint64_t field_bytes = read_size();
      const std::string_view name = take(read<uint8_t>());
      if (end == 0) return;
      if (end > file_.size()) fail("the file is cut short");
      if (end > parent_end || end < position_ || field_bytes > end - position_ || field_count > field_bytes) {
        fail("a record's sizes are damaged");
      }
      const size_t fields_end = position_ + field_bytes;
      Record& record = parent.children.emplace_back(Record{.name = name});
      record.fields.reserve(std::min<uint64_t>(field_count, 8));
      for (uint64_t i = 0; i < field_count && position_ <= fields_end; ++i) record.fields.push_back(read_field());
      if (position_ > fields_end) fail("a record's values overrun it");
      position_ = fields_end;
      read_children(record, end, depth + 1);
      position_ = end;
    }
  }

  std::string_view file_;
  size_t position_ = 0;
  bool is_big_endian_ = false;
  uint32_t version_ = 0;
};

}  // namespace

bool is_binary(std::string_view file) { return file.starts_with(kMagic); }

Record parse_binary(std::string_view file) { return BinaryParser(file).parse(); }

int64_t stated_version(std::string_view file) {
  if (is_binary(file)) return BinaryParser(file).version();
  // Such as "; FBX 7.4.0 project file".
  const auto is_digit = [&](size_t at) { return file[at] >= '0' && file[at] <= '9'; };
  if (!file.starts_with("; FBX ") || file.size() < 9 || !is_digit(6) || !is_digit(8)) return 0;
  return 1000 * (file[6] - '0') + 100 * (file[8] - '0');
}

}  // namespace kiln::fbx
