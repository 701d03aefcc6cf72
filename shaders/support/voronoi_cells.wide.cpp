// Hashing a cell costs far more than finding how near its site could be at best. So each search skips the cells that
// cannot matter to any lane. A cell that cannot matter to one lane never changes it, so lanes do not affect each other.

#include "shaders/support/voronoi_cells.h"

namespace kiln::KILN_ISA {
namespace {

[[gnu::noinline, gnu::cold]] Float minkowski_power(Float x, Float exponent) { return pow(abs(x), exponent); }

// It grows with a vector's length, and is cheaper to find.
template <int N>
KILN_INLINE Float measure(const VoronoiQuery& query, const Coordinates& vector) {
  Float total = 0.0F;
  if (query.metric == VoronoiMetric::kEuclidean) [[likely]] {
    for_each_axis<N>([&](int axis) { total = fma(vector[axis], vector[axis], total); });
  } else if (query.metric == VoronoiMetric::kManhattan) {
    for_each_axis<N>([&](int axis) { total += abs(vector[axis]); });
  } else if (query.metric == VoronoiMetric::kChebychev) {
    for_each_axis<N>([&](int axis) { total = max(total, abs(vector[axis])); });
  } else {
    for_each_axis<N>([&](int axis) { total += minkowski_power(vector[axis], query.exponent); });
  }
  return total;
}

KILN_INLINE Float length_of(const VoronoiQuery& query, Float measured) {
  if (query.metric == VoronoiMetric::kEuclidean) return sqrt(measured);
  return query.metric == VoronoiMetric::kMinkowski ? minkowski_power(measured, 1.0F / query.exponent) : measured;
}

KILN_INLINE Float measure_of(const VoronoiQuery& query, Float length) {
  if (query.metric == VoronoiMetric::kEuclidean) return square(length);
  return query.metric == VoronoiMetric::kMinkowski ? minkowski_power(length, query.exponent) : length;
}

constexpr int cells_in(int width, int dimensions) {
  return dimensions == 0 ? 1 : width * cells_in(width, dimensions - 1);
}

constexpr int kLongestRound = 22;

// A way through the cells round a place: the row of each cell on each axis, in rounds. Which cells of a round matter is
// settled before any is hashed, since a branch that waited for a hash would cost more than the hash.
template <int N, int Width>
struct CellOrder {
  static constexpr std::array<uint8_t, N> rows_of(int cell) {
    std::array<uint8_t, N> rows{};
    for (int axis = 0; axis < N; ++axis) rows[axis] = cell / cells_in(Width, axis) % Width;
    return rows;
  }

  std::array<std::array<uint8_t, N>, cells_in(Width, N)> cells{};
  int first_round = 0, later_rounds = 0;  // their sizes
};

// Two cells each way, from the lowest to the highest.
template <int N>
constexpr auto kScanOrder = [] {
  CellOrder<N, 5> order{.first_round = N > 2 ? 15 : 5, .later_rounds = N > 2 ? 15 : 10};
  for (int cell = 0; cell < cells_in(5, N); ++cell) order.cells[cell] = CellOrder<N, 5>::rows_of(cell);
  return order;
}();

// One cell each way, the likeliest to hold the nearest site first. Row 0 is the place's own, 1 the nearer beside it,
// and 2 the further.
template <int N>
constexpr auto kSearchOrder = [] {
  CellOrder<N, 3> order{.first_round = 1 << N, .later_rounds = kLongestRound};
  auto next = order.cells.begin();
  for (int wanted = 0; next != order.cells.end(); ++wanted) {
    for (int cell = 0; cell < cells_in(3, N); ++cell) {
      const std::array<uint8_t, N> rows = CellOrder<N, 3>::rows_of(cell);
      int remoteness = 0;
      for (const int row : rows) remoteness += row * row;
      if (remoteness == wanted) *next++ = rows;
    }
  }
  return order;
}();

template <int N, bool UsePcg>
class Grid {
 public:
  [[gnu::flatten]] static VoronoiSite nearest(const VoronoiQuery& query) { return search<1>(query, split(query.at)); }
  [[gnu::flatten]] static VoronoiSite second_nearest(const VoronoiQuery& query) {
    return search<2>(query, split(query.at));
  }

  [[gnu::flatten]] static Color color(const Coordinates& at, Int neighbor) {
    return color_of(keys_of(sum(split(at).cell, step_to(neighbor))));
  }

  [[gnu::flatten]] static Coordinates position(const Coordinates& at, Float randomness, Int neighbor) {
    const Coordinates cell = split(at).cell;
    return sum(site_beside(cell, neighbor, randomness), cell);
  }

  // Quilez's smooth minimum, over two cells each way. Its result depends on the order of the cells.
  [[gnu::flatten]] static Float smooth(const VoronoiQuery& query, Float width, VoronoiBlend blend,
                                       Coordinates& blended) {
    const Place place = split(query.at);
    const Float sharpness = 0.5F / max(width, 1e-30F);
    const Float damping = 1.0F / fma(width, 3.0F, 1.0F);
    Float distance = 1e18F;
    Coordinates total = zero_coordinates();
    const auto step_of = [](int /*axis*/, int row) { return Int(row - 2); };
    const auto reach = [&] { return measure_of(query, distance + width); };
    visit_sites(query, place, kScanOrder<N>, step_of, reach, [&](const Visit& visit) {
      const Float own = length_of(query, measure<N>(query, difference(visit.site, place.inside)));
      const Float kept = smoothstep(0.0F, 1.0F, fma(own - distance, sharpness, 0.5F));
      const Float dip = width * kept * (1.0F - kept);
      distance = select(visit.matters, mix(own, distance, kept) - dip, distance);
      if (blend == VoronoiBlend::kNothing) return;
      const Coordinates value = blend == VoronoiBlend::kColor ? coordinates_of(color_of(visit.cell), 0.0F) : visit.site;
      for_each_axis<4>(
          [&](int i) { total[i] = select(visit.matters, mix(value[i], total[i], kept) - dip * damping, total[i]); });
    });
    blended = blend == VoronoiBlend::kPosition ? sum(total, place.cell) : total;
    return distance;
  }

  // The edges lie halfway between the nearest site and each of the others.
  [[gnu::flatten]] static Float distance_to_edge(const VoronoiQuery& query) {
    const Place place = split(query.at);
    const VoronoiSite first = nearest(query);
    const Coordinates to_first = difference(site_beside(place.cell, first.neighbor, query.randomness), place.inside);
    const Float first_squared = measure<N>(query, to_first);
    Float least = kInfinity;
    // An edge is no nearer than half of the difference between its sites' distances.
    const auto reach = [&] { return square(fma(least, 2.0F, first.distance)); };
    visit_nearest_first(query, place, reach, [&](const Visit& visit) {
      const Coordinates to_site = difference(visit.site, place.inside);
      const Float apart_squared = measure<N>(query, difference(to_site, to_first));
      const Float distance = 0.5F * (measure<N>(query, to_site) - first_squared) / sqrt(apart_squared);
      least = select(visit.matters & (apart_squared > 1e-4F), min(least, distance), least);
    });
    return least;
  }

  // Seen from a site, the nearest is itself.
  static Float sphere_radius(const VoronoiQuery& query) {
    const Coordinates cell = sum(split(query.at).cell, step_to(nearest(query).neighbor));
    return 0.5F * search<2>(query, {cell, site_beside(cell, kOwnCell, query.randomness)}).distance;
  }

  static Float length(const VoronoiQuery& query) { return length_of(query, measure<N>(query, query.at)); }

 private:
  // A neighbour has two bits for each axis, which hold its step plus one.
  static constexpr int kOwnCell = 0x55;

  struct Place {
    Coordinates cell, inside;
  };

  KILN_INLINE static Place split(const Coordinates& at) {
    Place place{zero_coordinates(), zero_coordinates()};
    for_each_axis<N>([&](int axis) {
      place.cell[axis] = floor(at[axis]);
      place.inside[axis] = at[axis] - place.cell[axis];
    });
    return place;
  }

  KILN_INLINE static Coordinates sum(const Coordinates& a, const Coordinates& b) {
    Coordinates result = zero_coordinates();
    for_each_axis<N>([&](int axis) { result[axis] = a[axis] + b[axis]; });
    return result;
  }

  KILN_INLINE static Coordinates difference(const Coordinates& a, const Coordinates& b) {
    Coordinates result = zero_coordinates();
    for_each_axis<N>([&](int axis) { result[axis] = a[axis] - b[axis]; });
    return result;
  }

  KILN_INLINE static Coordinates step_to(Int neighbor) {
    Coordinates step = zero_coordinates();
    for_each_axis<N>([&](int axis) { step[axis] = to_float(((neighbor >> (2 * axis)) & 3) - 1); });
    return step;
  }

  // What the hash takes of a cell's coordinates.
  using Key = std::conditional_t<UsePcg, Int, Float>;
  using Keys = std::array<Key, 4>;

  KILN_INLINE static Key key_of(Float whole) {
    if constexpr (UsePcg) {
      return pcg_key(whole);
    } else {
      return whole;
    }
  }

  KILN_INLINE static Keys keys_of(const Coordinates& cell) {
    return {key_of(cell[0]), key_of(cell[1]), key_of(cell[2]), key_of(cell[3])};
  }

  KILN_INLINE static Color color_of(const Keys& cell) {
    if constexpr (UsePcg) {
      const Coordinates random = pcg_hash<std::max(N, 3)>(cell);
      return {random[0], random[1], random[2]};
    } else {
      return white_noise<N>(cell);
    }
  }

  KILN_INLINE static Coordinates jitter_of(const Keys& cell) {
    if constexpr (UsePcg) {
      return pcg_hash<N>(cell);
    } else if constexpr (N == 4) {
      const auto [x, y, z, w] = cell;
      return {Lookup3::unit(x, y, z, w), Lookup3::unit(w, x, y, z), Lookup3::unit(z, w, x, y),
              Lookup3::unit(y, z, w, x)};
    } else {
      return coordinates_of(white_noise<N>(cell), 0.0F);
    }
  }

  // Where a cell's site is, from the corner that is `step` before its own.
  KILN_INLINE static Coordinates site_of(const Keys& cell, const Coordinates& step, Float randomness) {
    const Coordinates jitter = jitter_of(cell);
    Coordinates site = zero_coordinates();
    for_each_axis<N>([&](int axis) { site[axis] = fma(jitter[axis], randomness, step[axis]); });
    return site;
  }

  // From the corner of `cell`.
  KILN_INLINE static Coordinates site_beside(const Coordinates& cell, Int neighbor, Float randomness) {
    return site_of(keys_of(sum(cell, step_to(neighbor))), step_to(neighbor), randomness);
  }

  struct Row {
    Float step;
    Float gap;  // to the nearest that a site in it can be
    Key key;
    Int neighbor;
  };

  struct Visit {
    Mask matters;
    Keys cell;
    Coordinates site;  // from the corner of the place's cell
    Int neighbor;
  };

  // Visits each site that, in some lane, may measure reach() or less. step_of(axis, row) says where a row is.
  template <int Width, class StepOf, class Reach, class Visitor>
  KILN_INLINE static void visit_sites(const VoronoiQuery& query, const Place& place, const CellOrder<N, Width>& order,
                                      StepOf step_of, Reach reach, Visitor visitor) {
    std::array<std::array<Row, Width>, N> rows;
    for_each_axis<N>([&](int axis) {
      for (int row = 0; row < Width; ++row) {
        const Float step = to_float(step_of(axis, row));
        const Float gap = max(max(step - place.inside[axis], place.inside[axis] - (step + query.randomness)), 0.0F);
        rows[axis][row] = {step, gap, key_of(place.cell[axis] + step), (step_of(axis, row) + 1) << (2 * axis)};
      }
    });
    const auto visit = [&](int cell, Mask matters) {
      Coordinates step = zero_coordinates();
      Keys keys = keys_of(step);
      Int neighbor = 0;
      for_each_axis<N>([&](int axis) {
        const Row& row = rows[axis][order.cells[cell][axis]];
        step[axis] = row.step;
        keys[axis] = row.key;
        neighbor += row.neighbor;
      });
      visitor(Visit{matters, keys, site_of(keys, step, query.randomness), neighbor});
    };

    std::array<int, kLongestRound> chosen;
    std::array<Mask, kLongestRound> matters;
    int count = 0;
    for (; count < order.first_round; ++count) {
      chosen[count] = count;
      matters[count] = Mask::every(true);
    }
    for (int next = count;;) {
      for (int i = 0; i < count; ++i) visit(chosen[i], matters[i]);
      if (next == cells_in(Width, N)) return;
      const Float limit = reach();
      count = 0;
      for (const int end = std::min(next + order.later_rounds, cells_in(Width, N)); next < end; ++next) {
        Coordinates gap = zero_coordinates();
        for_each_axis<N>([&](int axis) { gap[axis] = rows[axis][order.cells[next][axis]].gap; });
        const Mask near = measure<N>(query, gap) <= limit;
        chosen[count] = next;
        matters[count] = near;
        count += any(near) ? 1 : 0;
      }
    }
  }

  template <class Reach, class Visitor>
  KILN_INLINE static void visit_nearest_first(const VoronoiQuery& query, const Place& place, Reach reach,
                                              Visitor visitor) {
    const auto step_of = [&](int axis, int row) {
      const int step = row == 2 ? -1 : row;
      return select(place.inside[axis] > 0.5F * query.randomness, Int(step), -step);
    };
    visit_sites(query, place, kSearchOrder<N>, step_of, reach, visitor);
  }

  // Finds the site that is nearest but for Rank - 1 others.
  template <int Rank>
  [[gnu::noinline, gnu::flatten]] static VoronoiSite search(const VoronoiQuery& query, const Place& place) {
    std::array<VoronoiSite, Rank> best;
    best.fill({kInfinity, kOwnCell});
    const auto reach = [&] { return best.back().distance; };
    visit_nearest_first(query, place, reach, [&](const Visit& visit) {
      VoronoiSite site{measure<N>(query, difference(visit.site, place.inside)), visit.neighbor};
      for_each_axis<Rank>([&](int rank) {
        const VoronoiSite held = best[rank];
        const Mask wins = visit.matters & ((site.distance < held.distance) |
                                           ((site.distance == held.distance) & (site.neighbor < held.neighbor)));
        best[rank] = {select(wins, site.distance, held.distance), select(wins, site.neighbor, held.neighbor)};
        site = {select(wins, held.distance, site.distance), select(wins, held.neighbor, site.neighbor)};
      });
    });
    return {length_of(query, best.back().distance), best.back().neighbor};
  }
};

template <int N, bool UsePcg, class Own = Grid<N, UsePcg>>
constexpr VoronoiCells kCells{Own::nearest, Own::second_nearest,   Own::color,         Own::position,
                              Own::smooth,  Own::distance_to_edge, Own::sphere_radius, Own::length};

}  // namespace

const VoronoiCells& voronoi_cells(int dimensions, bool use_pcg) {
  static constexpr std::array kByLookup3{kCells<1, false>, kCells<2, false>, kCells<3, false>, kCells<4, false>};
  static constexpr std::array kByPcg{kCells<1, false>, kCells<2, true>, kCells<3, true>, kCells<4, true>};
  return (use_pcg ? kByPcg : kByLookup3)[dimensions - 1];
}

}  // namespace kiln::KILN_ISA
