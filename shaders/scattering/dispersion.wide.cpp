#include "shaders/scattering/dispersion.h"

#include <vector>

#include "core/wide_records.h"
#include "shaders/support/spectrum.h"

namespace kiln::KILN_ISA {
namespace {

constexpr int kShortest = 380, kLongest = 730;
constexpr int kBands = 128;

// Bands that are equally bright, each with its colour and, in w, its wavelength. Colours are cut off at the edge of
// Rec. 709, so that no light is negative, and then balanced to white.
std::array<glm::vec4, kBands> make_bands() {
  std::vector<glm::vec3> colors;
  glm::vec3 total(0);
  for (int nanometres = kShortest; nanometres < kLongest; ++nanometres) {
    const Color color = max(xyz_to_rec709(cie_observer(static_cast<float>(nanometres))), Color(0.0F));
    total += colors.emplace_back(color.x.lanes()[0], color.y.lanes()[0], color.z.lanes()[0]);
  }
  std::array<glm::vec4, kBands> bands{};
  float start = 0;
  for (size_t i = 0; i < colors.size(); ++i) {
    const glm::vec3 color = colors[i] / total;
    const float brightness = (color.x + color.y + color.z) / 3;
    const float end = start + brightness * kBands;
    for (int band = static_cast<int>(start); band < kBands && static_cast<float>(band) < end && brightness > 0;
         ++band) {
      const float overlap = std::min(end, static_cast<float>(band + 1)) - std::max(start, static_cast<float>(band));
      bands.at(band) += glm::vec4(color / brightness, kShortest + i) * overlap;
    }
    start = end;
  }
  return bands;
}

}  // namespace

Wavelength sample_wavelength(Float random) {
  static const std::array<glm::vec4, kBands> table = make_bands();
  const Quad band = gather_records(table.data(), clamp(to_int(random * static_cast<float>(kBands)), 0, kBands - 1));
  return {band.w, band.xyz};
}

}  // namespace kiln::KILN_ISA
