#include "import/ply/ply_file.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/error.h"
#include "core/suggest.h"
#include "import/files.h"

namespace kiln {
namespace {

template <class Number>
constexpr PlyType type_of(std::string_view name, std::string_view sized_name) {
  const auto read = [](const char* bytes) {
    Number number{};
    std::memcpy(&number, bytes, sizeof number);
    return static_cast<double>(number);
  };
  const double white = std::is_same_v<Number, uint16_t> ? 65535 : 255;
  return {name, sized_name, sizeof(Number), std::is_integral_v<Number> ? white : 1, read};
}

constexpr std::array kTypes{
    type_of<int8_t>("char", "int8"),       type_of<uint8_t>("uchar", "uint8"),   type_of<int16_t>("short", "int16"),
    type_of<uint16_t>("ushort", "uint16"), type_of<int32_t>("int", "int32"),     type_of<uint32_t>("uint", "uint32"),
    type_of<float>("float", "float32"),    type_of<double>("double", "float64"), type_of<int64_t>("long", "int64"),
    type_of<uint64_t>("ulong", "uint64"),
};

}  // namespace

std::optional<size_t> PlyElement::find(std::initializer_list<std::string_view> names, bool is_list) const {
  for (size_t i = 0; i < properties.size(); ++i) {
    if (std::ranges::count(names, properties[i].name) > 0 && (properties[i].length_type != nullptr) == is_list)
      return i;
  }
  return std::nullopt;
}

PlyFile::PlyFile(const std::filesystem::path& file, std::string_view content) : file_(file), lines_(file, content) {
  if (!lines_.next_line() || lower_case(lines_.word()) != "ply") lines_.fail(R"(a PLY file begins with "ply")");
  while (true) {
    if (!lines_.next_line()) lines_.fail(R"(the file is cut short: it has no "end_header")");
    const std::string_view keyword = lines_.word();
    if (keyword == "end_header") break;
    read_header_line(keyword);
  }
  is_text_ = format_ == "ascii";
  is_big_endian_ = format_ == "binary_big_endian";
  if (!is_text_ && !is_big_endian_ && format_ != "binary_little_endian") {
    lines_.fail(fmt::format("{} is not a PLY format", in_quotes(format_)));
  }
  bytes_ = {lines_.following().begin(), content.end()};
  for (PlyElement& element : elements_) {
    if (element.properties.empty()) element.count = 0;
  }
}

void PlyFile::read_header_line(std::string_view keyword) {
  if (keyword == "format") {
    format_ = lines_.word();
  } else if (keyword == "element") {
    const std::string_view name = lines_.word();
    const int64_t count = lines_.integer_in(lines_.word());
    if (count < 0 || count > std::numeric_limits<int32_t>::max()) lines_.fail(fmt::format("{} is not a count", count));
    elements_.push_back({.name = name, .count = static_cast<size_t>(count)});
  } else if (keyword == "property") {
    if (elements_.empty()) lines_.fail("a property must follow an element");
    PlyProperty& property = elements_.back().properties.emplace_back();
    if (lines_.peek_word() == "list") {
      lines_.word();
      property.length_type = read_type();
    }
    property.type = read_type();
    property.name = lines_.word();
  } else if (keyword == "comment" || keyword == "obj_info") {
    const bool names_texture = lower_case(lines_.peek_word()) == "texturefile";
    if (names_texture) lines_.word();
    // This takes the rest of the line even if that ends in a backslash.
    const std::string_view text = lines_.name();
    if (names_texture) texture_files_.push_back(text);
  } else if (!elements_.empty()) {
    // Before the elements, old exporters sign their name without "comment".
    lines_.fail(fmt::format("{} does not belong in a PLY header", in_quotes(keyword)));
  }
}

const PlyType* PlyFile::read_type() {
  const std::string_view name = lines_.word();
  for (const PlyType& type : kTypes) {
    if (name == type.name || name == type.sized_name) return &type;
  }
  lines_.fail(fmt::format("{} is not a PLY type", in_quotes(name)));
}

double PlyFile::read_number(const PlyType& type) {
  if (is_text_) return lines_.number();
  if (bytes_.size() < type.bytes) fail("the file is cut short");
  const char* bytes = bytes_.data();
  bytes_.remove_prefix(type.bytes);
  if (!is_big_endian_) return type.read(bytes);
  std::array<char, sizeof(double)> reversed{};
  std::reverse_copy(bytes, bytes + type.bytes, reversed.begin());
  return type.read(reversed.data());
}

const PlyFile::Record& PlyFile::read_record(const PlyElement& element, size_t index) {
  element_name_ = element.name;
  record_index_ = index;
  if (is_text_ && !next_line()) fail("the file is cut short");
  record_.resize(element.properties.size());
  for (size_t i = 0; i < record_.size(); ++i) {
    const PlyProperty& property = element.properties[i];
    const double length = property.length_type == nullptr ? 1 : read_number(*property.length_type);
    if (length != std::floor(length) || length < 0 || length > static_cast<double>(bytes_.size()) + 1)
      fail("the file is cut short, or a list has the wrong length");
    record_[i].clear();
    for (auto left = static_cast<size_t>(length); left > 0; --left) record_[i].push_back(read_number(*property.type));
  }
  if (is_text_ && lines_.has_word()) {
    // MeshLab adds a face's corner colours without declaring them. Among vertices, it is not known which are extra.
    if (element.name != "face") fail("the line has more numbers than the header declares");
    has_undeclared_ = true;
  }
  return record_;
}

bool PlyFile::next_line() {
  while (lines_.next_line()) {
    if (!lines_.peek_word().starts_with("comment")) return true;
    lines_.name();
  }
  return false;
}

bool PlyFile::has_more() {
  using std::string_view_literals::operator""sv;
  return is_text_ ? has_undeclared_ || next_line() : bytes_.find_first_not_of(" \r\n\0"sv) != std::string_view::npos;
}

void PlyFile::fail(std::string_view cause) const {
  const std::string message = fmt::format("{} {}: {}", shown(element_name_), record_index_, cause);
  if (is_text_) lines_.fail(message);
  throw InputError("{}: {}", shown(file_), message);
}

}  // namespace kiln
