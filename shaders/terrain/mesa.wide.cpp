#include "shaders/terrain/support/beds.h"
#include "shaders/terrain/support/landform.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kGroundParameter,
    {.name = "wavelength", .fallback = "1300", .range = {1, 1e6}, .unit = "m", .help = "About how far apart they are."},
    {.name = "height", .fallback = "220", .range = {0.1, 1e4}, .unit = "m", .help = "Of their tops above the ground."},
    {.name = "cover",
     .type = Type::kNumberOrNode,
     .fallback = "0.3",
     .range = {0, 1},
     .help = "About the share of the ground that they take: little leaves buttes, and much a plateau with canyons. A "
             "node here says where they stand."},
    {.name = "cliff",
     .fallback = "0.45",
     .range = {0, 1},
     .help = "The cliff's share of the height. The rest is scree."},
    {.name = "beds", .fallback = "6", .range = {1, 100}, .help = "How many beds of rock there are in the height."},
    {.name = "dip", .fallback = "2", .range = {0, 45}, .unit = "degrees", .help = "The tilt of the beds."},
    {.name = "direction",
     .fallback = "120",
     .range = {-360, 360},
     .unit = "degrees",
     .help = "The way that the beds fall, clockwise from north."},
    kNodeSeedParameter,
});

enum Result : uint8_t { kHeight, kMask, kStrata };

class Mesas {
 public:
  explicit Mesas(const Wiring& node)
      : position_(node.grid),
        ground_(node, "input"),
        cover_(node, "cover"),
        wavelength_(node.parameters["wavelength"].number()),
        height_(node.parameters["height"].number()),
        cliff_(node.parameters["cliff"].number()),
        bed_(height_ / node.parameters["beds"].number()),
        dip_(compass_direction(node.parameters["direction"].number()) * grade_of(node.parameters["dip"].number())),
        notch_(std::min(0.5F * grade_of(node.parameters["dip"].number()), 0.2F)),
        tilt_at_middle_(static_cast<float>(dip_.x * middle_of(node.grid).x + dip_.y * middle_of(node.grid).y)),
        result_(node.result),
        seed_(node.seed),
        plan_(wavelength_, 3, node.seed, 0.5F, middle_of(node.grid)),
        alcoves_(height_ * 1.1, 6, node.seed + 1, 0.5F, middle_of(node.grid)),
        swells_(height_ * 3.0, 7, node.seed + 2, 0.52F, middle_of(node.grid)),
        gullies_(height_ * 0.75, 5, node.seed + 3, middle_of(node.grid)) {}

  Float operator()(const Spot& spot) const {
    const Vec2 place{position_.east(spot), position_.south(spot)};
    const Float plan = plan_(place.x, place.y);
    // For each wavelength.
    const Vec2 slope{(plan_(place.x + wavelength_ / 32, place.y) - plan) * 32.0F,
                     (plan_(place.x, place.y + wavelength_ / 32) - plan) * 32.0F};
    const Float odds = fma(saturate(cover_(spot)), -2.0F, 1.0F);
    const Float shore = odds * fma(square(square(square(odds))), 1.0F, 0.3F);
    // Both are in heights, inwards from the foot of the cliff.
    const Float smooth = (plan - shore) * (wavelength_ / height_) / fma(length(slope), 0.35F, 0.5F);
    const Float gullies = gullies_(place, slope) * smoothstep(0.0F, 0.5F, length(slope));
    const Float alcoves = alcoves_(place.x, place.y);
    const Float inwards = smooth + fma(smoothstep(0.0F, -0.5F, smooth), 0.06F, 0.08F) * gullies +
                          0.3F * alcoves * smoothstep(-0.9F, 0.0F, smooth);

    const Float scree = saturate(fma(inwards, 0.23F / std::max(1 - cliff_, 0.05F), 1.0F));
    const Float wall = saturate(inwards / (0.02F + 0.3F * cliff_));
    if (result_ == kMask) return smoothstep(0.9F, 1.0F, wall);
    const Float swells = swells_(place.x, place.y);
    const Float cap = saturate(inwards * 0.8F);
    const Float rise = (1 - cliff_) * scree * square(scree) + cliff_ * wall * 0.92F + 0.08F * cap * (2.0F - cap);
    // Washes run out from the scree, and streams cut the edges of tilted beds into points.
    const Float washes = (gullies - 0.3F) * fma(wall, -0.004F, 0.011F);
    const Float notches = fma(alcoves, 0.15F, swells) * cap * notch_;
    const Float uncut = fma(fma(swells, fma(wall, 0.07F, 0.03F), rise + washes + notches), height_, ground_(spot));
    const Float tilt = fma(place.x, dip_.x, fma(place.y, dip_.y, tilt_at_middle_));
    const Float stepped = cut_beds((uncut + tilt) / bed_, 0.72F, 1, seed_) * bed_ - tilt;
    // Scree buries the lower beds.
    const Float height =
        mix(uncut, stepped, smoothstep(0.45F, 1.0F, scree + swells * 0.4F * scree) * fma(wall, 0.4F, 0.45F));
    return result_ == kStrata ? (height + tilt) / bed_ : height;
  }

 private:
  MapPosition position_;
  Wire ground_;
  Wire cover_;
  float wavelength_;
  float height_;
  float cliff_;
  float bed_;
  glm::vec2 dip_;
  float notch_;
  float tilt_at_middle_;
  int result_;
  uint32_t seed_;
  PointNoise plan_;
  PointNoise alcoves_;
  PointNoise swells_;
  GullyPattern gullies_;
};

// A shade for each bed and for the thinner layers in it.
Float shade_of(Float beds, uint32_t seed) {
  const auto layer = [&](Float level) {
    const auto shade = [&](int above) { return to_unit(mix_bits(as<Uint>(to_int(floor(level)) + above) + seed)); };
    return mix(shade(0), shade(1), smoothstep(0.7F, 1.0F, fract(level)));
  };
  return mix(layer(beds), layer(beds * 3.7F), 0.4F);
}

BlockFunction prepare(const Wiring& node) {
  return per_sample([mesas = Mesas(node), shades = node.result == kStrata, seed = node.seed](const Spot& spot) {
    const Float value = mesas(spot);
    return shades ? shade_of(clamp(value, -1e8F, 1e8F), seed) : value;
  });
}

}  // namespace

extern constexpr NodeType mesa_node{
    .declaration =
        {"mesa",
         "Mesas and buttes: flat tops, cliffs and scree, in tilted beds of rock. NAME.mask is 1 on the tops, "
         "and NAME.strata gives each bed a shade from 0 to 1, for a ramp.",
         kParameters},
    .prepare = prepare,
    .extra_results = "mask strata",
    .cost = 20,
};

}  // namespace kiln::KILN_ISA
