#include "render/integrator/pixel_filter.h"

#include <cmath>
#include <numbers>

#include "core/error.h"

namespace kiln {
namespace {

struct Filter {
  std::string_view name;
  double radius;             // in pixels
  double (*weight)(double);  // of the distance as a share of the radius
};

constexpr std::array kFilters{
    Filter{"box", 0.5, [](double) { return 1.0; }},
    Filter{"tent", 1.0, [](double x) { return 1 - x; }},
    Filter{"gaussian", 1.5, [](double x) { return std::exp(-4.5 * x * x) - std::exp(-4.5); }},
    Filter{"blackman_harris", 1.5,
           [](double x) {
             const double angle = std::numbers::pi * x;
             return 0.35875 + 0.48829 * std::cos(angle) + 0.14128 * std::cos(2 * angle) + 0.01168 * std::cos(3 * angle);
           }},
};

FilterOffsets invert(const Filter& filter) {
  constexpr int kSteps = 1024;
  std::array<double, kSteps + 1> area{};
  for (int i = 0; i < kSteps; ++i) area[i + 1] = area[i] + filter.weight(std::abs((2.0 * i + 1) / kSteps - 1));

  FilterOffsets offsets{};
  int step = 0;
  for (size_t i = 0; i < offsets.size(); ++i) {
    const double wanted = area.back() * static_cast<double>(i) / (offsets.size() - 1);
    while (step < kSteps - 1 && area[step + 1] < wanted) ++step;
    const double place = step + (wanted - area[step]) / (area[step + 1] - area[step]);
    offsets[i] = static_cast<float>((2 * place / kSteps - 1) * filter.radius);
  }
  return offsets;
}

}  // namespace

FilterOffsets filter_offsets(std::string_view name, std::optional<double> radius) {
  for (Filter filter : kFilters) {
    if (radius && name != "box") filter.radius = *radius;
    if (filter.name == name) return invert(filter);
  }
  throw InputError("there is no such pixel filter");
}

}  // namespace kiln
