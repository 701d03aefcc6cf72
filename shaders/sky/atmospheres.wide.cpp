#include "shaders/sky/atmospheres.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "shaders/support/spectrum.h"
#include "shaders/support/texels.h"

namespace kiln::KILN_ISA {
namespace {

// A ray from a point above the planet, which is told by its distance from the centre and the sine of its elevation.
struct Slant {
  Float radius, sine;

  Float radius_at(Float distance) const {
    return sqrt(fma(distance, fma(2.0F * radius, sine, distance), square(radius)));
  }
  // Negative if its line misses the sphere.
  Float half_chord_squared(float sphere) const { return fma(sphere - radius, sphere + radius, square(radius * sine)); }
  Mask meets(float ground) const { return (sine < 0.0F) & (half_chord_squared(ground) >= 0.0F); }
  Float distance_down_to(float ground) const { return -safe_sqrt(half_chord_squared(ground)) - radius * sine; }
  Float distance_out_of(float top) const { return safe_sqrt(half_chord_squared(top)) - radius * sine; }
};

// From a point along a ray that has this cosine with the sun.
Slant towards_sun(const Slant& ray, Float distance, float sun_sine, Float cosine) {
  const Float radius = ray.radius_at(distance);
  return {radius, fma(distance, cosine, ray.radius * sun_sine) / radius};
}

Float cosine_with_sun(const Vec3& direction, float sun_sine) {
  return fma(direction.x, safe_sqrt(1 - sun_sine * sun_sine), direction.z * sun_sine);
}

Float henyey_greenstein(Float cosine, float asymmetry) {
  const Float base = fma(cosine, -2 * asymmetry, 1 + asymmetry * asymmetry);
  return (1 - asymmetry * asymmetry) / (4 * kPi) / (base * sqrt(base));
}

// Of molecules, aerosols and ozone in x, y and z: the extinction at one wavelength, for each unit of density.
struct Band {
  glm::vec3 extinction;
  glm::vec3 sunlight;  // XYZ
};

class SingleScattering final : public SkyModel {
 public:
  explicit SingleScattering(const SkySettings& settings)
      : settings_(settings), eye_(kGround + std::clamp(settings.altitude, 0.001F, 59.999F)) {
    for (int nanometres = 400; nanometres <= 720; nanometres += kBandWidth) {
      const double metres = nanometres * 1e-9;
      // Planck's law for the sun's 5778 K, over its solid angle.
      const double irradiance = 1.191e-25 / std::pow(metres, 5) / std::expm1(1.43878e-2 / (metres * 5778)) * 6.794e-5;
      // Rayleigh's law, for an index of 1.0002926 and 2.504e25 molecules in a cubic metre.
      const double molecules =
          8e3 * std::pow(std::numbers::pi, 3) * std::pow(5.853e-4, 2) / (3 * 2.504e25 * std::pow(metres, 4));
      // The Chappuis band, as a Gaussian.
      const double ozone = 2.6e-3 * std::exp(-0.5 * std::pow((nanometres - 590) / 53.0, 2));
      const Vec3 seen = cie_observer(static_cast<float>(nanometres)) * static_cast<float>(irradiance * kBandWidth);
      bands_.push_back(
          {{molecules, 1.11F * kAerosolScattering, ozone}, {lane_max(seen.x), lane_max(seen.y), lane_max(seen.z)}});
    }
  }

  // Blender's picture depends on its coarse, even steps, each of which is dimmed by the whole of itself.
  Vec3 radiance(const Vec3& direction) const override {
    constexpr int kSteps = 32;
    constexpr float kAsymmetry = 0.76F;
    // Below the horizon, its colour fades to black.
    const Mask below = direction.z < 0.0F;
    const Float fade = saturate(fma(direction.z, 2.5F, 1.0F));
    if (!any(fade > 0.0F)) return Vec3(0.0F);
    const Vec3 along = select(below, normalize({direction.x, direction.y, 0.0F}), direction);

    const Float cosine = cosine_with_sun(along, settings_.sun_sine);
    // Cornette and Shanks's phase function.
    const Float mie =
        henyey_greenstein(cosine, kAsymmetry) * fma(cosine, cosine, 1.0F) * (1.5F / (2 + kAsymmetry * kAsymmetry));
    const Slant ray{eye_, along.z};
    const Float step = ray.distance_out_of(kTop) / kSteps;
    Vec3 crossed(0.0F);
    Vec3 sum(0.0F);
    for (int i = 0; i < kSteps; ++i) {
      const Slant sun = towards_sun(ray, step * (static_cast<float>(i) + 0.5F), settings_.sun_sine, cosine);
      const Vec3 amounts = densities(sun.radius) * step;
      crossed += amounts;
      const Vec3 on_the_way = crossed + amounts_along(sun);
      const Vec3 lit = select(sun.meets(kGround), Vec3(0.0F),
                              amounts * Vec3(rayleigh_phase(cosine), mie * kAerosolScattering, 0.0F));
      for (const Band& band : bands_) {
        sum = fma(band.sunlight, fma(lit.x, band.extinction.x, lit.y) * exp(-dot(on_the_way, band.extinction)), sum);
      }
    }
    return sum * (square(fade) * fade);
  }

  // As in Blender, ozone does not dim the disc.
  Vec3 sun_irradiance(Float sine) const override {
    const Vec3 amounts = amounts_along({eye_, max(sine, 0.0F)}) * Vec3(1.0F, 1.0F, 0.0F);
    Vec3 sum(0.0F);
    for (const Band& band : bands_) sum = fma(band.sunlight, exp(-dot(amounts, band.extinction)), sum);
    return sum;
  }

 private:
  static constexpr float kGround = 6360;
  static constexpr float kTop = 6420;
  static constexpr float kAerosolScattering = 0.02F;
  static constexpr int kBandWidth = 20;

  Vec3 densities(Float radius) const {
    const Float height = max(radius - kGround, 0.0F);
    return {exp(height * (-1 / 8.0F)) * settings_.air, exp(height * (-1 / 1.2F)) * settings_.aerosol,
            max(1.0F - abs(height - 25.0F) * (1 / 15.0F), 0.0F) * settings_.ozone};
  }

  // The midpoint rule over the square root of the distance, since most air lies near the start.
  Vec3 amounts_along(const Slant& ray) const {
    constexpr int kSteps = 16;
    const Float length = ray.distance_out_of(kTop);
    Vec3 sum(0.0F);
    for (int i = 0; i < kSteps; ++i) {
      const float root = (static_cast<float>(i) + 0.5F) / kSteps;
      sum = fma(densities(ray.radius_at(length * (root * root))), 2 * root / kSteps, sum);
    }
    return sum * length;
  }

  SkySettings settings_;
  float eye_;
  std::vector<Band> bands_;
};

class MultipleScattering final : public SkyModel {
 public:
  explicit MultipleScattering(const SkySettings& settings)
      : settings_(settings), eye_(kGround + std::clamp(settings.altitude, 0.001F, 99.999F)), table_(kSines * kHeights) {
    for (int row = 0; row < kHeights; ++row) {
      for (int column = 0; column < kSines; column += kLanes) {
        const Float sine = fma(Float::lane_index() + static_cast<float>(column), 2.0F / (kSines - 1), -1.0F);
        const Spectrum passed = transmittance({kGround + kDepth * static_cast<float>(row) / (kHeights - 1), sine});
        store_records(&table_[row * kSines + column], {{passed[0], passed[1], passed[2]}, passed[3]});
      }
    }
  }

  Vec3 radiance(const Vec3& direction) const override {
    constexpr float kGroundAlbedo = 0.3F;
    const Float cosine = cosine_with_sun(direction, settings_.sun_sine);
    const Float rayleigh = rayleigh_phase(cosine);
    const Float mie = henyey_greenstein(cosine, 0.8F);
    const Slant ray{eye_, direction.z};
    const Float step = select(ray.meets(kGround), ray.distance_down_to(kGround), ray.distance_out_of(kTop)) / kSteps;
    const Spectrum whole_height = look_up({kGround, 1.0F});
    Spectrum sum{0.0F, 0.0F, 0.0F, 0.0F};
    Spectrum passed{1.0F, 1.0F, 1.0F, 1.0F};
    for (int i = 0; i < kSteps; ++i) {
      const Slant sun = towards_sun(ray, step * (static_cast<float>(i) + 0.5F), settings_.sun_sine, cosine);
      const Vec3 density = densities(sun.radius);
      const Spectrum sunlit = look_up(sun);
      const Spectrum on_ground = look_up({kGround, sun.sine});
      const Spectrum above = look_up({sun.radius, 1.0F});
      const Float ground_share = 0.5F * (1.0F - safe_sqrt(1.0F - square(kGround / sun.radius)));
      const Float from_ground = ground_share * sun.sine * (kGroundAlbedo / kPi);
      const Float daylight = 1.0F / fma(exp(-17.92F * sun.sine), 5.0F, 1.0F);
      for (size_t band = 0; band < kBands.size(); ++band) {
        const Wavelength& own = kBands[band];
        const Float glow =
            fma(daylight, own.glow, from_ground * on_ground[band] * whole_height[band] / max(above[band], 1e-30F));
        const Float source = density.x * own.molecules * fma(rayleigh, sunlit[band], glow) +
                             density.y * own.aerosol_scattering * fma(mie, sunlit[band], glow);
        const Float extinction = dot(density, own.extinction());
        const Float kept = exp(-extinction * step);
        sum[band] += passed[band] * source * (1.0F - kept) / max(extinction, 1e-7F);
        passed[band] *= kept;
      }
    }
    return to_xyz(sum);
  }

  Vec3 sun_irradiance(Float sine) const override { return to_xyz(transmittance({eye_, sine})); }

 private:
  using Spectrum = std::array<Float, 4>;

  // The model's constants, for a city's air. Coefficients are at the ground, or at the ozone layer's scale.
  struct Wavelength {
    float sun, molecules, aerosol_scattering, aerosol_absorption, ozone, glow;
    glm::vec3 xyz;

    glm::vec3 extinction() const { return {molecules, aerosol_scattering + aerosol_absorption, ozone}; }
  };
  // 630, 560, 490 and 430 nm.
  static constexpr std::array<Wavelength, 4> kBands{{
      {1.679F, 0.006605F, 0.02176F, 0.00039F, 0.04396F, 0.00434F, {53.39F, 22.98F, 0}},
      {1.828F, 0.01067F, 0.02423F, 0.00063F, 0.04956F, 0.00694F, {43.90F, 71.35F, 0.10F}},
      {1.986F, 0.01842F, 0.02865F, 0.00109F, 0.01708F, 0.01188F, {1.61F, 18.42F, 31.74F}},
      {1.307F, 0.03156F, 0.03288F, 0.00186F, 0.00140F, 0.02F, {20.76F, 2.36F, 110.48F}},
  }};
  static constexpr float kGround = 6371;
  static constexpr float kDepth = 100;
  static constexpr float kTop = kGround + kDepth;
  // These are as fine as Blender's, since they show at dusk.
  static constexpr int kSteps = 64;
  static constexpr int kSines = 256;
  static constexpr int kHeights = 64;

  static Vec3 to_xyz(const Spectrum& spectrum) {
    Vec3 sum(0.0F);
    for (size_t band = 0; band < kBands.size(); ++band)
      sum = fma(kBands[band].xyz, spectrum[band] * kBands[band].sun, sum);
    return sum;
  }

  // Ozone is log-normal in height.
  Vec3 densities(Float radius) const {
    const Float height = max(radius - kGround, 1e-4F);
    const Float log_height = log(height);
    return {exp(-0.07772F * exp(1.16364F * log_height)) * settings_.air, exp(height * (-1 / 0.73F)) * settings_.aerosol,
            exp(square(log_height - 3.22261F) * (-1 / 0.18F) - log_height) * settings_.ozone};
  }

  // A ray that goes underground meets the air of the ground there, and is soon dark.
  Spectrum transmittance(const Slant& ray) const {
    const Float step = ray.distance_out_of(kTop) / kSteps;
    Vec3 amounts(0.0F);
    for (int i = 0; i < kSteps; ++i) amounts += densities(ray.radius_at(step * (static_cast<float>(i) + 0.5F)));
    Spectrum passed;
    for (size_t band = 0; band < kBands.size(); ++band)
      passed[band] = exp(-step * dot(amounts, kBands[band].extinction()));
    return passed;
  }

  Spectrum look_up(const Slant& ray) const {
    const auto around = [](Float place, int size) {
      return neighbours(fma(place, static_cast<float>(size - 1), 0.5F) / static_cast<float>(size), size, Wrap::kClamp);
    };
    const Neighbours column = around(fma(ray.sine, 0.5F, 0.5F), kSines);
    const Neighbours row = around((ray.radius - kGround) / kDepth, kHeights);
    const Vec3 first =
        bilinear(column, row, kSines, [&](Int index) { return gather_records(table_.data(), index).xyz; });
    return {first.x, first.y, first.z,
            bilinear(column, row, kSines, [&](Int index) { return gather_records(table_.data(), index).w; })};
  }

  SkySettings settings_;
  float eye_;
  std::vector<glm::vec4> table_;  // of transmittances, by height and then by sine
};

}  // namespace

std::unique_ptr<SkyModel> single_scattering_sky(const SkySettings& settings) {
  return std::make_unique<SingleScattering>(settings);
}

std::unique_ptr<SkyModel> multiple_scattering_sky(const SkySettings& settings) {
  return std::make_unique<MultipleScattering>(settings);
}

}  // namespace kiln::KILN_ISA
