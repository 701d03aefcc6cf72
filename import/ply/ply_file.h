#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "import/model/line_reader.h"

namespace kiln {

struct PlyType {
  std::string_view name;
  std::string_view sized_name;
  size_t bytes = 0;
  // What stands for one in a colour.
  double white = 1;
  double (*read)(const char* bytes) = nullptr;
};

struct PlyProperty {
  std::string_view name;
  const PlyType* type = nullptr;
  const PlyType* length_type = nullptr;  // of a list
};

struct PlyElement {
  std::string_view name;
  size_t count = 0;
  std::vector<PlyProperty> properties;

  // The index of the list, or of the single number, that has one of these names.
  std::optional<size_t> find(std::initializer_list<std::string_view> names, bool is_list = false) const;
};

// A PLY file's header, and a cursor on its records, which a copy keeps. Throws InputError.
class PlyFile {
 public:
  // The numbers of each property.
  using Record = std::vector<std::vector<double>>;

  PlyFile(const std::filesystem::path& file, std::string_view content);

  const std::vector<PlyElement>& elements() const { return elements_; }
  const std::vector<std::string_view>& texture_files() const { return texture_files_; }

  // Records must be read in the file's order. The result lasts until the next call.
  const Record& read_record(const PlyElement& element, size_t index);

  // Whether anything but blank space follows the record that was read last, or followed any on its line.
  bool has_more();

  // It names the record that was read last.
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  void read_header_line(std::string_view keyword);
  bool next_line();
  const PlyType* read_type();
  double read_number(const PlyType& type);

  std::filesystem::path file_;
  LineReader lines_;
  std::string_view format_;
  std::vector<PlyElement> elements_;
  std::vector<std::string_view> texture_files_;
  bool is_text_ = false;
  bool is_big_endian_ = false;
  bool has_undeclared_ = false;
  std::string_view bytes_;
  Record record_;
  std::string_view element_name_;
  size_t record_index_ = 0;
};

}  // namespace kiln
