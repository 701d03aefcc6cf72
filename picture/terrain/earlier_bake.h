#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "picture/destination.h"
#include "picture/terrain/manifest.h"

namespace kiln {

Checksums checksums_of(const std::filesystem::path& folder, std::span<const std::string> names);

// Tells the files that bakes left in a folder from everything else there, by its manifest.
class EarlierBakes {
 public:
  // What becomes of their files that a new bake does not overwrite.
  struct Leftovers {
    std::vector<std::string> stale;
    // Their manifests, cut down to the files that stay.
    std::vector<ManifestBake> manifests;
  };

  explicit EarlierBakes(std::filesystem::path folder);

  // Throws InputError if any of these names holds the user's work: a file in a folder that Kiln has not baked into or,
  // without `force`, one that has been changed. Returns the files that may or may not be Kiln's, since a manifest of
  // version 0.2 lists only the last bake's.
  std::vector<std::string> check_can_replace(std::span<const std::string> names, bool force) const;
  // `names` are the new bake's files.
  Leftovers leftovers(const TerrainBake& bake, std::span<const std::string> names,
                      const Destination& destination) const;

 private:
  void read_manifest();
  ManifestOutput with_files(ManifestOutput entry, const std::vector<std::string>& names) const;
  std::vector<std::string> unchanged(const std::vector<std::string>& names) const;

  std::filesystem::path folder_;
  std::vector<ManifestBake> manifests_;
  // A checksum is empty if the manifest is from before they were recorded.
  Checksums files_;
};

}  // namespace kiln
