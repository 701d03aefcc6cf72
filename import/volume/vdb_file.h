#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "import/volume/openvdb/module.h"

namespace kiln {

bool is_vdb_file(const std::filesystem::path& file);

// An OpenVDB file. It is read in a process of its own, which a damaged one may crash. Its InputErrors do not name it.
class VdbFile {
 public:
  explicit VdbFile(std::filesystem::path file);
  // The content must outlast it.
  static VdbFile in_memory(std::string_view content) { return {{}, content}; }

  // Those that hold numbers or vectors.
  std::vector<VdbGrid> grids() const;
  // The first of those that has the name.
  Voxels read(const std::string& name) const;

 private:
  VdbFile(std::filesystem::path file, std::string_view content);
  std::string isolated(const std::function<std::string(std::istream&)>& work) const;

  std::filesystem::path file_;
  std::string_view content_;
  std::vector<VdbGrid> grids_;
};

}  // namespace kiln
