#include "shaders/support/spectrum.h"

#include "core/primaries.h"

namespace kiln::KILN_ISA {
namespace {

constexpr float kShortest = 380;
constexpr float kLongest = 780;

constexpr float kCoolest = 800;
constexpr float kHottest = 12000;

// Colour changes about evenly with the reciprocal of the temperature, so the table's steps do too.
constexpr int kSteps = 255;
constexpr float kStep = (1 / kCoolest - 1 / kHottest) / kSteps;

struct BlackbodyTable {
  std::array<float, kSteps + 1> red, green, blue;

  // Planck's law, without its constant factor.
  BlackbodyTable() {
    constexpr float kSecondRadiationConstant = 1.4388e7F;  // in nanometre kelvins
    for (int first = 0; first <= kSteps; first += kLanes) {
      const Float coldness = fma(Float::lane_index() + static_cast<float>(first), kStep, 1 / kHottest);
      Vec3 xyz(0.0F);
      for (int step = 0; step < 80; ++step) {
        const float length = kShortest + (kLongest - kShortest) * static_cast<float>(step) / 80;
        const Float power = square(square(kLongest / length)) / length;
        xyz += cie_observer(length) * (power / (exp(coldness * (kSecondRadiationConstant / length)) - 1.0F));
      }
      const Color color = xyz_to_rec709(xyz / xyz.y);
      color.x.store(&red[first]);
      color.y.store(&green[first]);
      color.z.store(&blue[first]);
    }
  }

  Color operator[](Int row) const {
    return {gather(red.data(), row), gather(green.data(), row), gather(blue.data(), row)};
  }
};

}  // namespace

// The multi-lobe fit of Wyman, Sloan and Shirley 2013, "Simple analytic approximations to the CIE XYZ color matching
// functions". Its Gaussians die away too soon in the deep red, where an ember's light is. There the eye sees one hue,
// which fades exponentially.
Vec3 cie_observer(Float nanometres) {
  constexpr float kDeepRed = 655;
  const Float fitted = min(nanometres, kDeepRed);
  const auto lobe = [&](float height, float peak, float below, float above) {
    return height * exp(-0.5F * square((fitted - peak) * select(fitted < peak, Float(below), above)));
  };
  const Float x = lobe(0.362F, 442.0F, 0.0624F, 0.0374F) + lobe(1.056F, 599.8F, 0.0264F, 0.0323F) -
                  lobe(0.065F, 501.1F, 0.0490F, 0.0382F);
  const Float y = lobe(0.821F, 568.8F, 0.0213F, 0.0247F) + lobe(0.286F, 530.9F, 0.0613F, 0.0322F);
  const Float z = lobe(1.217F, 437.0F, 0.0845F, 0.0278F) + lobe(0.681F, 459.0F, 0.0385F, 0.0725F);
  const Vec3 deep_red = Vec3(x, x / 2.72F, 0.0F) * exp((fitted - nanometres) / 16.0F);
  const Mask is_seen = (nanometres >= kShortest) & (nanometres < kLongest);
  return select(is_seen, select(nanometres > kDeepRed, deep_red, {x, y, z}), Vec3(0.0F));
}

Color xyz_to_rec709(const Vec3& xyz) {
  static const glm::mat3 matrix(to_rec709(kCieXyz));
  return fma(matrix[0], xyz.x, fma(matrix[1], xyz.y, Vec3(matrix[2]) * xyz.z));
}

Color blackbody_color(Float kelvin) {
  static const BlackbodyTable table;
  const Float place = (1.0F / select(kelvin > kCoolest, min(kelvin, kHottest), kCoolest) - 1 / kHottest) / kStep;
  const Int row = min(to_int(place), kSteps - 1);
  return max(mix(table[row], table[row + 1], place - to_float(row)), Color(0.0F));
}

}  // namespace kiln::KILN_ISA
