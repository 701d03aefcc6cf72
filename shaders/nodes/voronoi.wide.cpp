#include <cmath>

#include "shaders/nodes/support/safe_math.h"
#include "shaders/support/pattern_inputs.h"
#include "shaders/support/voronoi_cells.h"

namespace kiln::KILN_ISA {
namespace {

constexpr Parameter kDimensions = pattern_dimensions("voronoi_dimensions");

enum class VoronoiFeature : uint8_t { kF1, kF2, kSmoothF1, kDistanceToEdge, kSphereRadius };
constexpr Parameter kFeature =
    choice_setting("feature", R"("f1")", "f1 f2 smooth_f1 distance_to_edge n_sphere_radius",
                   "The nearest site, the second nearest, a blend of the near ones, the cell's edge, or the largest "
                   "sphere round the site that touches no other's");
constexpr Parameter kMetric =
    choice_setting("distance", R"("euclidean")", "euclidean manhattan chebychev minkowski", "How it is measured");

constexpr std::array kParameters = std::to_array<Parameter>({
    kDimensions,
    kFeature,
    kMetric,
    switch_setting("normalize", "false", "Keeps distance and colour within 1"),
    choice_setting("hash", R"("pcg")", "pcg lookup3", "Places the sites as Blender 5 does, or as Blender 4 does"),
    kPatternVector,
    kPatternW,
    kPatternScale,
    number_input("detail", "0", "The number of finer octaves, up to 15"),
    kPatternRoughness,
    kPatternLacunarity,
    number_input("smoothness", "1", "How widely smooth_f1 blends, from 0 to 1"),
    number_input("exponent", "0.5", "Of the minkowski distance"),
    number_input("randomness", "1", "0 puts the sites on a grid, and 1 anywhere in their cells"),
    node_outputs("distance color position w radius"),
});

NumberSocket saturated(const Node& node, std::string_view input) {
  return node.apply([](Float given) { return saturate(given); }, node.number(input));
}

// Each octave and each of its outputs is a step of its own. So the outputs share one search, and those that nothing
// uses cost nothing.
class VoronoiCompiler {
 public:
  explicit VoronoiCompiler(Node& node)
      : node_(node),
        dimensions_(choice_index(node, kDimensions) + 1),
        cells_(&voronoi_cells(dimensions_, node.is("hash", "pcg"))),
        feature_(static_cast<VoronoiFeature>(choice_index(node, kFeature))),
        at_(scaled_coordinates(node, dimensions_)),
        randomness_(saturated(node, "randomness")),
        smoothness_(saturated(node, "smoothness")),
        one_(node.constant(1)) {
    if (feature_ == VoronoiFeature::kSmoothF1 && node.value_of(smoothness_) == 0.0F) feature_ = VoronoiFeature::kF1;
    if (dimensions_ > 1 && feature_ < VoronoiFeature::kDistanceToEdge) {
      metric_ = static_cast<VoronoiMetric>(choice_index(node, kMetric));
    }
    if (metric_ == VoronoiMetric::kMinkowski) exponent_ = node.number("exponent");
  }

  void compile() {
    if (feature_ == VoronoiFeature::kSphereRadius) {
      node_.give("radius", ask(cells_->sphere_radius, at_, one_));
    } else if (feature_ == VoronoiFeature::kDistanceToEdge) {
      give_edges();
    } else {
      give_sites();
    }
  }

 private:
  struct Octave {
    CoordinateSockets at;
    NumberSocket frequency, weight;
  };
  struct Site {
    NumberSocket distance;
    VectorSocket color;
    CoordinateSockets position;
  };

  // Those after the first.
  std::vector<Octave> finer_octaves() const {
    const NumberSocket roughness = saturated(node_, "roughness");
    const NumberSocket detail = useful_detail(node_, node_.number("detail"), roughness);
    const int last = static_cast<int>(std::ceil(node_.value_of(detail).value_or(kMostOctaves - 1)));
    std::vector<Octave> octaves;
    NumberSocket frequency = one_;
    NumberSocket amplitude = one_;
    for (int octave = 1; octave <= last; ++octave) {
      NumberSocket weight;
      std::tie(frequency, amplitude, weight) = node_.apply(
          [octave](Float last_frequency, Float last_amplitude, Float finer, Float weaker, Float levels) {
            const Float own = last_amplitude * weaker;
            return std::tuple(last_frequency * finer, own, own * octave_share(levels, octave));
          },
          frequency, amplitude, node_.number("lacunarity"), roughness, detail);
      octaves.push_back({at_.times(node_, frequency), frequency, weight});
    }
    return octaves;
  }

  // A step that gives formula(query, more...), unless no lane has any weight.
  template <class Formula, class... More>
  auto query(Formula formula, const CoordinateSockets& at, NumberSocket weight, More... more) const {
    return node_.apply(
        [formula, metric = metric_](const Vec3& xyz, Float w, Float randomness, Float exponent, Float share,
                                    auto... rest) {
          const VoronoiQuery asked{coordinates_of(xyz, w), randomness, metric, exponent};
          return any(share > 0.0F) ? formula(asked, rest...) : decltype(formula(asked, rest...)){};
        },
        at.xyz, at.w, randomness_, exponent_, weight, more...);
  }

  NumberSocket ask(Float (*formula)(const VoronoiQuery&), const CoordinateSockets& at, NumberSocket weight) const {
    return query(formula, at, weight);
  }

  Site sharp_site(const CoordinateSockets& at, NumberSocket weight) const {
    const auto [distance, neighbor] = query(
        [search =
             feature_ == VoronoiFeature::kF2 ? cells_->second_nearest : cells_->nearest](const VoronoiQuery& asked) {
          const VoronoiSite site = search(asked);
          return std::tuple(site.distance, as<Float>(site.neighbor));
        },
        at, weight);
    const VectorSocket color = query(
        [cells = cells_](const VoronoiQuery& asked, Float which) { return cells->color(asked.at, as<Int>(which)); }, at,
        weight, neighbor);
    const auto [xyz, w] = query(
        [cells = cells_](const VoronoiQuery& asked, Float which) {
          const Coordinates site = cells->position(asked.at, asked.randomness, as<Int>(which));
          return std::tuple(Vec3(site[0], site[1], site[2]), site[3]);
        },
        at, weight, neighbor);
    return {distance, color, {xyz, w}};
  }

  Site smooth_site(const CoordinateSockets& at, NumberSocket weight) const {
    const auto blending = [&](VoronoiBlend blend) {
      return query(
          [cells = cells_, blend](const VoronoiQuery& asked, Float smoothness) {
            Coordinates blended;
            const Float distance = cells->smooth(asked, 0.5F * smoothness, blend, blended);
            return std::tuple(distance, Vec3(blended[0], blended[1], blended[2]), blended[3]);
          },
          at, weight, smoothness_);
    };
    const auto position = blending(VoronoiBlend::kPosition);
    return {std::get<0>(blending(VoronoiBlend::kNothing)),
            std::get<1>(blending(VoronoiBlend::kColor)),
            {std::get<1>(position), std::get<2>(position)}};
  }

  Site site(const CoordinateSockets& at, NumberSocket weight) const {
    return feature_ == VoronoiFeature::kSmoothF1 ? smooth_site(at, weight) : sharp_site(at, weight);
  }

  // A step that gives formula(total, value, weight) for one number, where the octave has any weight.
  template <class Formula>
  NumberSocket join(Formula formula, NumberSocket total, NumberSocket value, const Octave& octave) const {
    return node_.apply(
        [formula](Float before, Float own, Float frequency, Float weight) {
          return select(weight > 0.0F, formula(before, own, frequency, weight), before);
        },
        total, value, octave.frequency, octave.weight);
  }

  NumberSocket added(NumberSocket total, NumberSocket value, const Octave& octave) const {
    return join([](Float before, Float own, Float /*frequency*/, Float weight) { return fma(own, weight, before); },
                total, value, octave);
  }

  // For a length that was measured in the octave's own cells.
  NumberSocket blended(NumberSocket total, NumberSocket length, const Octave& octave) const {
    return join(
        [](Float before, Float own, Float frequency, Float weight) { return mix(before, own / frequency, weight); },
        total, length, octave);
  }

  NumberSocket quotient(NumberSocket a, NumberSocket b) const {
    return node_.apply([](Float x, Float y) { return safe_divide(x, y); }, a, b);
  }

  VectorSocket quotient(const VectorSocket& a, NumberSocket b) const {
    return {quotient(a.x, b), quotient(a.y, b), quotient(a.z, b)};
  }

  // The furthest that the nearest site can be, along one axis.
  NumberSocket longest_way() const {
    return node_.apply([](Float randomness) { return fma(randomness, 0.5F, 0.5F); }, randomness_);
  }

  void give_sites() {
    Site total = site(at_, one_);
    NumberSocket range = one_;
    for (const Octave& octave : finer_octaves()) {
      const Site own = site(octave.at, octave.weight);
      range = added(range, one_, octave);
      total.distance = added(total.distance, own.distance, octave);
      for (const auto part : {&VectorSocket::x, &VectorSocket::y, &VectorSocket::z}) {
        total.color.*part = added(total.color.*part, own.color.*part, octave);
        total.position.xyz.*part = blended(total.position.xyz.*part, own.position.xyz.*part, octave);
      }
      total.position.w = blended(total.position.w, own.position.w, octave);
    }
    if (node_.parameters()["normalize"].boolean()) {
      const NumberSocket way = longest_way();
      const CoordinateSockets diagonal = CoordinateSockets{VectorSocket::of(way), way}.times(
          node_, node_.constant(feature_ == VoronoiFeature::kF2 ? 2 : 1));
      total.distance = quotient(quotient(total.distance, range), ask(cells_->length, diagonal, one_));
      total.color = quotient(total.color, range);
    }
    node_.give("distance", total.distance);
    node_.give("color", total.color);
    const NumberSocket scale = node_.number("scale");
    const VectorSocket position = quotient(total.position.xyz, scale);
    if (dimensions_ > 1)
      node_.give_vector("position", {position.x, position.y, dimensions_ > 2 ? position.z : NumberSocket()});
    node_.give("w", dimensions_ == 1 ? position.x : quotient(total.position.w, scale));
  }

  void give_edges() {
    const NumberSocket way = longest_way();
    NumberSocket distance = ask(cells_->distance_to_edge, at_, one_);
    NumberSocket range = way;
    for (const Octave& octave : finer_octaves()) {
      range = blended(range, way, octave);
      distance = join([](Float before, Float own, Float frequency,
                         Float weight) { return mix(before, min(before, own / frequency), weight); },
                      distance, ask(cells_->distance_to_edge, octave.at, octave.weight), octave);
    }
    node_.give("distance", node_.parameters()["normalize"].boolean() ? quotient(distance, range) : distance);
  }

  Node& node_;
  int dimensions_;
  const VoronoiCells* cells_;
  VoronoiFeature feature_;
  VoronoiMetric metric_ = VoronoiMetric::kEuclidean;
  CoordinateSockets at_;
  NumberSocket randomness_, smoothness_, exponent_, one_;
};

void compile(Node& node) { VoronoiCompiler(node).compile(); }

}  // namespace

extern constexpr ShaderNodeType voronoi_shader_node{{"voronoi", "Cells round scattered sites", kParameters}, compile};

}  // namespace kiln::KILN_ISA
