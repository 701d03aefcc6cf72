#pragma once

#include <map>
#include <string>

#include "picture/formats/metadata.h"
#include "scene/terrain/terrain_bake.h"

namespace kiln {

// The lowest and the highest value of each node whose range the plan delivers.
using NodeRanges = std::map<NodePort, glm::dvec2>;

// By each file's name in the bake's folder.
using Checksums = std::map<std::string, std::string>;

// What later bakes need to know of one of a manifest's outputs. They pass the rest on as it is.
struct ManifestOutput {
  static ManifestOutput from_stored(const Value& stored);
  Value to_stored() const;

  // Version 0.2 did not record it.
  std::optional<std::string> name;
  bool is_mesh = false;
  bool is_tiled = false;
  std::vector<std::string> files;
  // One for each file. In a manifest of version 0.2, they are empty.
  std::vector<std::string> checksums;
  Value whole;
};

// The same for one bake.
struct ManifestBake {
  static ManifestBake from_stored(const Value& stored);
  Value to_stored() const;

  // Version 0.2 did not record it.
  std::optional<std::string> job;
  std::vector<ManifestOutput> outputs;
  Value whole;
};

struct Manifest {
  // The last is the one that wrote it.
  std::vector<ManifestBake> bakes;
  std::string preview_checksum;
};

// Throws InputError if Kiln did not write it.
Manifest parse_manifest(std::string_view text);

// The values of black and white, or nothing unless the product is quantized.
std::optional<glm::dvec2> encoded_range(const Product& product, const NodeRanges& ranges);

// The text of manifest.json.
std::string manifest_text(const TerrainBake& bake, const NodeRanges& ranges, const Metadata& metadata,
                          Checksums checksums, const std::vector<ManifestBake>& other_bakes);

}  // namespace kiln
