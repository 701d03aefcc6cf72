#include <glm/geometric.hpp>

#include "core/wide_sampling.h"
#include "shaders/graph/node.h"
#include "shaders/sky/atmospheres.h"
#include "shaders/sky/sky_sun.h"
#include "shaders/support/spectrum.h"
#include "shaders/support/texels.h"

namespace kiln::KILN_ISA {
namespace {

constexpr Parameter density(std::string_view name, std::string_view help) {
  return {.name = name, .fallback = "1", .range = {0, 1000}, .help = help};
}

constexpr std::array kParameters = std::to_array<Parameter>({
    vector_input("vector", "", "The direction to look in. By default, the generated coordinates"),
    {.name = "sky_type",
     .type = Type::kChoice,
     .fallback = R"("multiple_scattering")",
     .choices = "single_scattering multiple_scattering preetham",
     .help = "The model. Preetham's takes only the last two parameters"},
    {.name = "sun_disc", .type = Type::kBoolean, .fallback = "true", .help = "Whether the sun itself is there"},
    {.name = "sun_size",
     .fallback = "0.009512",
     .range = {0, 1.571},
     .unit = "radians",
     .help = "The width of its disc"},
    {.name = "sun_intensity", .fallback = "1", .range = {0, 1e6}, .help = "Multiplies the disc's light"},
    {.name = "sun_elevation",
     .fallback = "0.2618",
     .range = {-1e6, 1e6},
     .unit = "radians",
     .help = "The sun's height"},
    {.name = "sun_rotation",
     .fallback = "0",
     .range = {-1e6, 1e6},
     .unit = "radians",
     .help = "Where it stands, from +Y towards +X"},
    {.name = "altitude",
     .fallback = "100",
     .range = {0, 1e5},
     .unit = "m",
     .help = "The viewer's height above the sea"},
    density("air_density", "More air reddens the sun"),
    density("aerosol_density", "Dust and damp, which make the sky hazy"),
    density("ozone_density", "More ozone makes the sky bluer"),
    {.name = "sun_direction",
     .type = Type::kVector3,
     .fallback = "[0, 0, 1]",
     .range = {-1e6, 1e6},
     .help = "Towards the sun"},
    {.name = "turbidity", .fallback = "2.2", .range = {1, 10}, .help = "2 is clear, and 10 is hazy"},
});

Float arc_cosine(Float cosine) { return acos(clamp(cosine, -1.0F, 1.0F)); }

// Preetham, Shirley and Smits 1999, "A practical analytic model for daylight". The numbers are from its appendix. Each
// Vec3 holds the chromaticities x and y, and the luminance.
class PreethamSky {
 public:
  explicit PreethamSky(const Value& given) : sun_(given["sun_direction"].vec3()) {
    const float t = given["turbidity"].number();
    terms_ = {glm::vec3(-0.0193F, -0.0167F, 0.1787F) * t + glm::vec3(-0.2592F, -0.2608F, -1.4630F),
              glm::vec3(-0.0665F, -0.0950F, -0.3554F) * t + glm::vec3(0.0008F, 0.0092F, 0.4275F),
              glm::vec3(-0.0004F, -0.0079F, -0.0227F) * t + glm::vec3(0.2125F, 0.2102F, 5.3251F),
              glm::vec3(-0.0641F, -0.0441F, 0.1206F) * t + glm::vec3(-0.8989F, -1.6537F, -2.5771F),
              glm::vec3(-0.0033F, -0.0109F, -0.0670F) * t + glm::vec3(0.0452F, 0.0529F, 0.3703F)};
    const float angle = std::acos(std::clamp(sun_.z, -1.0F, 1.0F));
    const auto fitted = [&](const glm::vec4& squared, const glm::vec4& linear, const glm::vec4& constant) {
      return glm::dot((squared * t + linear) * t + constant, glm::vec4(angle * angle * angle, angle * angle, angle, 1));
    };
    const float kilonits =
        (4.0453F * t - 4.9710F) * std::tan((4.0F / 9 - t / 120) * (kPi - 2 * angle)) - 0.2155F * t + 2.4192F;
    const glm::vec3 zenith{fitted({0.00166F, -0.00375F, 0.00209F, 0}, {-0.02903F, 0.06377F, -0.03202F, 0.00394F},
                                  {0.11693F, -0.21196F, 0.06052F, 0.25886F}),
                           fitted({0.00275F, -0.00610F, 0.00317F, 0}, {-0.04214F, 0.08970F, -0.04153F, 0.00516F},
                                  {0.15346F, -0.26756F, 0.06670F, 0.26688F}),
                           kilonits * kBlenderScale};
    for (int part = 0; part < 3; ++part) scale_[part] = zenith[part] / lane_max(perez(part, 1.0F, angle));
  }

  Vec3 operator()(const Vec3& direction) const {
    const Float angle = arc_cosine(dot(by_height(direction), by_height(sun_)));
    const auto part = [&](int index) { return perez(index, clamp(direction.z, 0.001F, 1.0F), angle) * scale_[index]; };
    const Float x = part(0);
    const Float y = part(1);
    return Vec3(x, y, 1.0F - x - y) * select(y == 0.0F, 0.0F, part(2) / y);
  }

 private:
  static constexpr float kBlenderScale = 0.06F;

  // Blender takes z as it is, and not as a share of the length.
  static Vec3 by_height(const Vec3& v) {
    Vec3 level = normalize({v.x, v.y, 0.0F}) * safe_sqrt(1.0F - square(v.z));
    level.z = clamp(v.z, -1.0F, 1.0F);
    return level;
  }

  Float perez(int part, Float height, Float angle_from_sun) const {
    const auto& [a, b, c, d, e] = terms_;
    return fma(exp(min(b[part] / height, 20.0F)), a[part], 1.0F) *
           fma(exp(angle_from_sun * d[part]), c[part], fma(square(cos(angle_from_sun)), e[part], 1.0F));
  }

  glm::vec3 sun_;
  std::array<glm::vec3, 5> terms_{};
  glm::vec3 scale_{};
};

// A table of one of the atmospheres, by the azimuth from the sun and the square root of the elevation.
class ScatteringSky {
 public:
  explicit ScatteringSky(const Value& given) : sun_(SkySun::of(given)), table_(kColumns * kRows) {
    const SkySettings settings{sun_.direction.z, given["altitude"].number() / 1000, given["air_density"].number(),
                               given["aerosol_density"].number(), given["ozone_density"].number()};
    const bool is_single = given["sky_type"] == "single_scattering";
    const auto model = is_single ? single_scattering_sky(settings) : multiple_scattering_sky(settings);
    for (int row = 0; row < kRows; ++row) {
      const float root = (2 * static_cast<float>(row) + 1) / kRows - 1;
      const Vec2 up = on_circle(root * std::abs(root) / 4);
      for (int column = 0; column < kColumns; column += kLanes) {
        const Vec2 around = on_circle((Float::lane_index() + (static_cast<float>(column) + 0.5F)) / (2 * kColumns));
        store_records(&table_[row * kColumns + column],
                      {model->radiance({around.x * up.x, around.y * up.x, up.y}), 0.0F});
      }
    }

    elevation_ = std::asin(std::clamp(sun_.direction.z, -1.0F, 1.0F));
    if (!given["sun_disc"].boolean() || (is_single && elevation_ + sun_.radius <= 0)) return;
    horizon_ = -std::sqrt(2 * settings.altitude / 6371);
    const float scale = given["sun_intensity"].number() / (4 * kPi * std::pow(std::sin(sun_.radius / 2), 2.0F));
    const auto disc_at = [&](float elevation) {
      const Vec3 xyz = model->sun_irradiance(std::sin(elevation)) * scale;
      return glm::vec3(lane_max(xyz.x), lane_max(xyz.y), lane_max(xyz.z));
    };
    sun_bottom_ = disc_at(elevation_ - sun_.radius);
    sun_top_ = disc_at(elevation_ + sun_.radius);
  }

  Vec3 operator()(const Vec3& direction) const {
    const Vec3 sun = sun_.direction;
    const Float elevation = kPi / 2 - arc_cosine(direction.z);
    const Vec3 across = cross(direction, sun);
    const Float azimuth = atan2(abs(across.z), fma(direction.x, sun.x, direction.y * sun.y));
    const Float root = copy_sign(sqrt(abs(elevation) * (2 / kPi)), elevation);
    const Vec3 sky = bilinear(neighbours(azimuth * (1 / kPi), kColumns, Wrap::kClamp),
                              neighbours(fma(root, 0.5F, 0.5F), kRows, Wrap::kClamp), kColumns,
                              [&](Int index) { return gather_records(table_.data(), index).xyz; });
    const Float off_centre = atan2(length(across), dot(direction, sun)) / sun_.radius;
    // The limb is darker than the middle.
    const Float limb = fma(safe_sqrt(1.0F - square(off_centre)), 0.6F, 0.4F);
    const Vec3 disc = mix(Vec3(sun_bottom_), Vec3(sun_top_), fma(elevation - elevation_, 0.5F / sun_.radius, 0.5F));
    return select((off_centre < 1.0F) & (elevation > horizon_), fma(disc, limb, sky), sky);
  }

 private:
  static constexpr int kColumns = 64;
  static constexpr int kRows = 256;

  SkySun sun_;
  float elevation_ = 0, horizon_ = 0;
  glm::vec3 sun_bottom_{0}, sun_top_{0};
  std::vector<glm::vec4> table_;
};

template <class Sky>
VectorSocket color_of(const Node& node) {
  const auto sky = std::make_shared<const Sky>(node.parameters());
  return node.apply([sky](const Vec3& direction) { return max(xyz_to_rec709((*sky)(direction)), Color(0.0F)); },
                    node.parameters().has("vector") ? node.vector("vector") : node.generated());
}

void compile(Node& node) {
  node.give("color", node.is("sky_type", "preetham") ? color_of<PreethamSky>(node) : color_of<ScatteringSky>(node));
}

}  // namespace

extern constexpr ShaderNodeType sky_texture_shader_node{
    {"sky_texture", "A clear sky and its sun, as bright as Blender's", kParameters}, compile};

}  // namespace kiln::KILN_ISA
