#pragma once

#include <vector>

#include "import/elevation/height_reader.h"

namespace kiln {

// A grid whose rows run east and whose first row is north, on which georeferenced files are laid.
struct MapFrame {
  // The grid that covers all the files. It has the coordinate system and the cells of `leader`, unless that would make
  // far more samples than they hold. Throws InputError if they lie too far apart.
  static MapFrame around(const std::vector<const HeightReader*>& files, const HeightReader& leader);
  // The file's cells, turned north up, with no size yet.
  static MapFrame upright(const ElevationFile& file);

  // The samples between two, which may lie outside this frame. `to_metres` gives it its extent.
  MapFrame part(glm::dvec2 first, glm::dvec2 last, const std::optional<glm::dmat2>& to_metres) const;
  MapFrame resized(Size other) const;
  // The lowest and the highest column and row that another grid's samples reach.
  std::pair<glm::dvec2, glm::dvec2> bounds_of(const Georeference& other, Size other_size) const;
  // How many of this frame's cells one of another grid's is wide.
  double cell_ratio(const Georeference& other, Size other_size) const;

  Georeference place;
  Size size;
  // From the first sample to the last, if the files say.
  std::optional<glm::dvec2> extent;
};

// The file with the smallest cells.
const HeightReader& finest_of(const std::vector<const HeightReader*>& files);

inline glm::dvec2 last_sample(Size size) { return {size.width - 1, size.height - 1}; }

}  // namespace kiln
