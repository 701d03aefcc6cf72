#pragma once

#include <map>
#include <string>

#include "picture/formats/metadata.h"
#include "picture/terrain/earlier_bake.h"
#include "scene/terrain/terrain_bake.h"

namespace kiln {

// The lowest and the highest value of each node whose range the plan delivers.
using NodeRanges = std::map<NodePort, glm::dvec2>;

// The values of black and white, or nothing unless the product is quantized.
std::optional<glm::dvec2> encoded_range(const Product& product, const NodeRanges& ranges);

// The text of manifest.json.
std::string manifest_text(const TerrainBake& bake, const NodeRanges& ranges, const Metadata& metadata,
                          Checksums checksums, const std::vector<Value>& other_bakes);

}  // namespace kiln
