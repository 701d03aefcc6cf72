#include "core/attribute.h"
#include "shaders/graph/shading_point.h"
#include "shaders/material.h"
#include "shaders/support/ground_layers.h"
#include "shaders/support/solid_noise.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    {.name = "layers",
     .type = Type::kVariant,
     .count = Count::kList,
     .fallback = R"([{"type": "grass"}, {"type": "scree", "slope": [29, 39]}, {"type": "rock", "slope": [34, 46]}])",
     .family = ground_layer_family,
     .help = "Each is painted over those before it. The first lies everywhere"},
    {.name = "translucency",
     .fallback = "0",
     .range = {0, 1},
     .help = "The share of its light that leaves on the far side, as from a blade of grass"},
});

// Octave i is kLargestOctave / kOctaveRatio^i metres wide: 400, 160, 64, 26, 10, 4, 1.6, 0.66, 0.26, 0.1, 0.04, 0.017.
constexpr int kOctaves = 12;
constexpr float kLargestOctave = 400;
constexpr float kOctaveRatio = 2.5F;

// A place on the ground, with z up. All layers share its octaves, less those that are finer than a pixel.
class GroundPoint {
 public:
  GroundPoint(const Vec3& place, const Vec3& facing, Float pixel, Mask lanes)
      : position(place), normal(facing), blur(select(lanes, pixel, kInfinity)) {
    for (float size = kLargestOctave; count_ < kOctaves; size /= kOctaveRatio, ++count_) {
      const Float share = resolved(size, blur);
      if (!any(share > 0.0F)) break;
      const SlopedNoise noise = sloped_noise(position * (1 / size), count_);
      octaves_[count_] = {noise.value * share, noise.slope * share};
    }
  }

  // Of the octaves from `first` to `last`, with about the spread of one.
  KILN_INLINE Float noise(int first, int last) const {
    Float sum = 0.0F;
    for (int i = first; i <= last && i < count_; ++i) sum += octaves_[i].value;
    return sum * (1 / std::sqrt(static_cast<float>(last - first + 1)));
  }

  // As if each were as high as it is wide. Creased octaves have sharp crests.
  KILN_INLINE Vec3 slope(int first, int last, bool creased = false) const {
    Vec3 sum(0.0F);
    for (int i = first; i <= last && i < count_; ++i)
      sum += creased ? octaves_[i].slope * copy_sign(1.0F, -octaves_[i].value) : octaves_[i].slope;
    return sum;
  }

  // The first octave that is no wider than this.
  static int octave_of(float metres) {
    int octave = 0;
    for (float size = kLargestOctave; size > metres && octave < kOctaves - 1; ++octave) size /= kOctaveRatio;
    return octave;
  }

  Vec3 position;
  Vec3 normal;
  Float blur;

 private:
  std::array<SlopedNoise, kOctaves> octaves_;
  int count_ = 0;
};

struct Look {
  Color tint{1.0F};
  Vec3 slope{0.0F};
};

// Brighter and darker by this share, for noise of the usual spread.
KILN_INLINE Float varied(Float noise, float amount) { return max(fma(noise, 2 * amount, 1.0F), 0.25F); }

// Lays domed stones over a share of the ground.
void add_stones(const GroundPoint& point, Mask lanes, float size, Float share, Look& look) {
  const Float seen = select(lanes, resolved(size, point.blur), 0.0F);
  if (!any(seen > 0.0F)) return;
  const int octave = GroundPoint::octave_of(size);
  const NoiseCell cell = noise_cell(fma(point.slope(octave, octave), 0.05F, point.position * (1 / size)));
  const Float is_there = select(fma(cell.random.x, 0.5F, 0.5F) < share, seen, 0.0F);
  const Float margin = min(cell.to_edge, fma(cell.random.z, 0.1F, 0.52F) - length(cell.from_site));
  const Float inside = smoothstep(0.0F, 0.04F, margin) * is_there;
  const Float shadow = smoothstep(-0.1F, 0.0F, margin) * is_there;
  const Color stone = Color(1.25F) + fma(Color(0.06F, 0.0F, -0.08F), cell.random.z, Color(0.4F * cell.random.y));
  look.tint = mix(look.tint * fma(shadow, -0.45F, 1.0F), stone, inside);
  look.slope = mix(look.slope, fma(cell.from_site, -1.8F, fma(cell.random, 0.2F, look.slope * 0.7F)), inside);
}

// Breaks rock into blocks, each of which faces its own way.
void add_blocks(const GroundPoint& point, Mask lanes, float size, Look& look) {
  const Float seen = select(lanes, resolved(size / 2, point.blur), 0.0F);
  if (!any(seen > 0.0F)) return;
  const int octave = GroundPoint::octave_of(size);
  const Vec3 bent = fma(point.slope(octave, octave + 1), 0.07F, point.position * (1 / size));
  const NoiseCell cell = noise_cell({fma(bent.z, 0.25F, bent.x), bent.y, fma(bent.x, 0.2F, bent.z * 0.6F)});
  const Float is_open = smoothstep(-0.1F, 0.4F, point.noise(octave, octave));
  const Float crack = smoothstep(0.05F, 0.0F, cell.to_edge) * is_open;
  look.tint = look.tint * fma(fma(crack, -0.6F, fma(cell.random.x, 0.14F, 0.03F)), seen, 1.0F);
  look.slope = fma(cell.random, 0.3F * seen, look.slope);
}

Look grass(const GroundPoint& point) {
  const Float dry = smoothstep(-0.25F, 0.75F, fma(point.noise(0, 3), 0.8F, 0.5F * point.noise(4, 7)));
  return {mix(Color(0.74F, 0.9F, 0.8F), Color(1.65F, 1.2F, 1.6F), dry) * varied(point.noise(2, 10), 0.2F),
          fma(point.slope(3, 6), 0.035F, point.slope(7, 11) * 0.12F)};
}

Look rock(const GroundPoint& point, Mask lanes, float scale) {
  const Color stained =
      mix(Color(0.86F, 0.9F, 0.96F), Color(1.22F, 1.06F, 0.88F), smoothstep(-0.5F, 0.6F, point.noise(1, 5)));
  Look look{stained * varied(point.noise(3, 11), 0.2F), point.slope(2, 11, true) * 0.085F};
  const Float level = fma(point.noise(1, 3), 7.0F, fma(point.position.x, 0.12F, point.position.z));
  const Float steep = safe_sqrt(1.0F - square(point.normal.z));
  for (const float thickness : {9 * scale, 1.7F * scale}) {
    const Float seen = resolved(thickness, point.blur) * steep;
    const SlopedNoise bed =
        sloped_noise(Vec3(point.position.x * 0.04F, point.position.y * 0.04F, level) / thickness, 0);
    look.tint = look.tint * fma(bed.value * seen, 0.25F, 1.0F);
    look.slope.z += bed.slope.z * seen * 0.25F;
  }
  for (const float size : {22.0F, 5.0F, 1.1F}) add_blocks(point, lanes, size * scale, look);
  return look;
}

Look sand(const GroundPoint& point, float scale) {
  const float wavelength = 0.22F * scale;
  const Float along = fma(point.position.x, 0.8F, point.position.y * 0.6F) / wavelength;
  const Float ripple = sin(2 * kPi * fract(fma(point.noise(6, 7), 1.6F, along))) * resolved(wavelength / 2, point.blur);
  return {Color(varied(point.noise(3, 11), 0.08F)),
          fma(Vec3(0.8F, 0.6F, 0.0F), 0.16F * ripple, point.slope(5, 11) * 0.025F)};
}

Look look_of(const GroundLayer& layer, const GroundPoint& point, Mask lanes) {
  const auto stony = [&](float variety, float relief, std::initializer_list<std::pair<float, float>> stones) {
    const Color hue = fma(Color(0.14F, 0.0F, -0.16F), point.noise(1, 6), Color(1.0F));
    Look look{hue * varied(point.noise(2, 11), variety),
              fma(point.slope(3, 6), relief / 2, point.slope(7, 11) * relief)};
    const Float gathered = varied(point.noise(5, 7), 0.7F);
    for (const auto& [size, share] : stones) add_stones(point, lanes, size * layer.scale, share * gathered, look);
    return look;
  };
  switch (layer.look) {
    case GroundLook::kGrass:
      return grass(point);
    case GroundLook::kSoil:
      return stony(0.22F, 0.1F, {{0.09F, 0.12F}});
    case GroundLook::kScree:
      return stony(0.17F, 0.09F, {{0.11F, 0.9F}, {0.4F, 0.35F}, {1.7F, 0.08F}});
    case GroundLook::kRock:
      return rock(point, lanes, layer.scale);
    case GroundLook::kSand:
      return sand(point, layer.scale);
    case GroundLook::kSnow:
      return {Color(varied(point.noise(3, 8), 0.02F)), point.slope(3, 10, true) * 0.025F};
    case GroundLook::kRoad:
      break;
  }
  return stony(0.13F, 0.045F, {{0.022F, 0.4F}, {0.065F, 0.07F}});
}

class Ground : public Material {
 public:
  Ground(const Value& given, const FindBitmap& /*find_bitmap*/)
      : layers_(ground_layers(given["layers"])), translucency_(given["translucency"].number()) {
    for (const GroundLayer& layer : layers_) masks_.push_back(attribute_id(layer.mask));
  }

  void shade(const Surface& surface, Mask lanes, Shading& shading) const override {
    // The patterns move and turn with the object, but keep their size.
    const ShadingPoint& at = *surface.shading_point;
    const Transform placed = at.queries->object_to_world();
    const Transform axes{normalize(placed.x), -normalize(placed.z), normalize(placed.y)};
    const GroundPoint point(select(lanes, axes.transposed(at.position - placed.origin), Vec3(0.0F)),
                            axes.transposed(at.normal), at.blur, lanes);
    const auto [color, slope] = paint(point, at, lanes);

    const Vec3 normal = bumped_normal(surface.normal, to_y_up(axes.direction(slope)), surface.view);
    Lobes& lobes = shading.lobes;
    lobes.lanes |= lanes;
    lobes.normal = select(lanes, normal, lobes.normal);
    lobes.color = select(lanes, at_most_white(color * surface.vertex_color), lobes.color);
    // Rough ground shadows its own sheen.
    lobes.features |= Lobes::kSpecular;
    lobes.layers.specular = select(lanes, 0.0F, lobes.layers.specular);
    if (translucency_ == 0) return;
    lobes.features |= Lobes::kDiffuseTransmission;
    lobes.layers.diffuse_transmission = select(lanes, translucency_, lobes.layers.diffuse_transmission);
    lobes.layers.diffuse_transmission_color = select(lanes, lobes.color, lobes.layers.diffuse_transmission_color);
  }

  bool is_opaque(bool /*mesh_has_colors*/) const override { return true; }
  bool is_procedural() const override { return true; }

 private:
  // From the top down, so that what is covered costs nothing.
  Look paint(const GroundPoint& point, const ShadingPoint& at, Mask lanes) const {
    const Float degrees = acos(min(abs(point.normal.z), 1.0F)) * (180 / kPi);
    Look sum{Color(0.0F)};
    Float bare = select(lanes, Float(1.0F), 0.0F);
    for (size_t i = layers_.size(); i-- > 0 && any(bare > 0.0F);) {
      const GroundLayer& layer = layers_[i];
      const Float masked = layer.mask.empty() ? 1.0F : at.queries->attribute(masks_[i], at.weights).value.x;
      const Float share =
          i == 0 ? bare : bare * cover(layer, layer.weight(masked, degrees, point.position.z), point, i);
      if (!any(share > 0.0F)) continue;
      const Look look = look_of(layer, point, share > 0.0F);
      sum = {fma(look.tint * Color(layer.color), share, sum.tint), fma(look.slope, share * layer.bump, sum.slope)};
      bare -= share;
    }
    return sum;
  }

  // Noise frays a layer's edge into patches. Those that are too small to see blend instead.
  static Float cover(const GroundLayer& layer, Float weight, const GroundPoint& point, size_t index) {
    const Float fray = layer.look == GroundLook::kRoad ? 0.3F * point.noise(6, 10)
                                                       : 0.55F * point.noise(2 + static_cast<int>(index % 2), 9);
    const Float softness = min(fma(sqrt(point.blur), 0.12F, 0.06F), 0.3F);
    return smoothstep(0.5F - softness, 0.5F + softness, fma(fray, 4.0F * weight * (1.0F - weight), weight));
  }

  std::vector<GroundLayer> layers_;
  float translucency_;
  std::vector<int32_t> masks_;
};

}  // namespace

extern constexpr MaterialType ground_material{
    {"ground", "Layers of grass, rock and the like, with procedural detail at every distance", kParameters},
    create_material<Ground>};

}  // namespace kiln::KILN_ISA
