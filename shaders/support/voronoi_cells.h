#pragma once

// One octave of Worley's cellular noise, as Blender has it. Each cell of a grid holds one site.

#include "shaders/support/pattern_hash.h"

namespace kiln::KILN_ISA {

enum class VoronoiMetric : uint8_t { kEuclidean, kManhattan, kChebychev, kMinkowski };

struct VoronoiQuery {
  Coordinates at;
  Float randomness;  // from 0 to 1
  VoronoiMetric metric;
  Float exponent;  // Minkowski's
};

struct VoronoiSite {
  Float distance;
  // Which of the cells round the query's holds it. The nearest of two is the lower at equal distances.
  Int neighbor;
};

// What a smooth minimum blends, besides the distances.
enum class VoronoiBlend : uint8_t { kNothing, kColor, kPosition };

// The formulas for one number of dimensions and one hash.
struct VoronoiCells {
  VoronoiSite (*nearest)(const VoronoiQuery& query);
  VoronoiSite (*second_nearest)(const VoronoiQuery& query);
  Color (*color)(const Coordinates& at, Int neighbor);
  Coordinates (*position)(const Coordinates& at, Float randomness, Int neighbor);
  // Sites blend where their distances differ by less than `width`. Returns the distance.
  Float (*smooth)(const VoronoiQuery& query, Float width, VoronoiBlend blend, Coordinates& blended);
  // These two take the Euclidean metric only.
  Float (*distance_to_edge)(const VoronoiQuery& query);
  Float (*sphere_radius)(const VoronoiQuery& query);
  // From the origin to the query's place.
  Float (*length)(const VoronoiQuery& query);
};

// One dimension never uses PCG.
const VoronoiCells& voronoi_cells(int dimensions, bool use_pcg);

}  // namespace kiln::KILN_ISA
