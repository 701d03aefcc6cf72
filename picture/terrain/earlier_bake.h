#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace kiln {

// By each file's name in the bake's folder.
using Checksums = std::map<std::string, std::string>;

Checksums checksums_of(const std::filesystem::path& folder, std::span<const std::string> names);

// Tells the files that a bake left in a folder from everything else there, by its manifest.
class EarlierBake {
 public:
  explicit EarlierBake(std::filesystem::path folder);

  // Its files that are no longer as it wrote them count as the user's. With `force`, those may be replaced too.
  // Throws InputError if any of these names holds a file of the user's.
  void check_can_replace(std::span<const std::string> names, bool force) const;
  // Its files that are unchanged, and not among these.
  std::vector<std::string> files_besides(std::span<const std::string> names) const;

 private:
  std::vector<std::string> unchanged(const std::vector<std::string>& names) const;

  std::filesystem::path folder_;
  // A checksum is empty if the manifest is from before they were recorded.
  Checksums files_;
};

}  // namespace kiln
