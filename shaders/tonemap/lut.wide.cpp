#include <absl/strings/escaping.h>

#include <cmath>
#include <cstring>

#include "core/error.h"
#include "shaders/tonemap/support/curve.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = tone_map_parameters(
    Parameter{
        .name = "table",
        .type = Type::kText,
        .required = true,
        .help = "Encoded colours as little-endian 16-bit R, G and B, in base64. In a cube, blue changes fastest."},
    Parameter{.name = "dimensions",
              .type = Type::kChoice,
              .fallback = "3",
              .choices = "1 3",
              .help = "Whether the table is a curve for each channel, or a cube."},
    Parameter{.name = "toe",
              .required = true,
              .range = {1e-6, 1e6},
              .help = "Entries are evenly spaced in log(1 + light / toe), from black."},
    Parameter{.name = "top",
              .required = true,
              .range = {1e-3, 1e12},
              .help = "The light of the last entry. Brighter channels are clamped to it."},
    Parameter{
        .name = "srgb", .type = Type::kBoolean, .fallback = "true", .help = "Whether it is for an sRGB display."});

// Three numbers for each entry.
std::vector<float> decode(const std::string& text) {
  std::string bytes;
  if (!absl::Base64Unescape(text, &bytes) || bytes.size() % (3 * sizeof(uint16_t)) != 0)
    throw InputError("tonemap.table: it is not base64 of 16-bit colours");
  std::vector<float> values(bytes.size() / sizeof(uint16_t));
  for (size_t index = 0; index < values.size(); ++index) {
    uint16_t code = 0;
    std::memcpy(&code, &bytes[index * sizeof code], sizeof code);
    values[index] = static_cast<float>(code) / UINT16_MAX;
  }
  return values;
}

class Lut : public ToneMap {
 public:
  explicit Lut(const Value& parameters)
      : values_(decode(parameters["table"].text())),
        is_cube_(parameters["dimensions"].integer() == 3),
        is_srgb_(parameters["srgb"].boolean()),
        inverse_toe_(1 / parameters["toe"].number()) {
    const int64_t entries = std::ssize(values_) / 3;
    side_ = static_cast<int>(is_cube_ ? std::lround(std::cbrt(entries)) : entries);
    if (side_ < 2 || (is_cube_ && int64_t{side_} * side_ * side_ != entries))
      throw InputError("tonemap.table: {} colours do not make a {}", entries, is_cube_ ? "cube" : "curve");
    steps_per_unit_ = static_cast<float>(side_ - 1) / std::log1p(parameters["top"].number() * inverse_toe_);
  }

  void apply(ColorRun& run) const override {
    map_colors(run, [&](const Color& color) {
      const Place red = place(color.x);
      const Place green = place(color.y);
      const Place blue = place(color.z);
      return is_cube_ ? in_cube(red, green, blue) : Color(on_curve(red, 0), on_curve(green, 1), on_curve(blue, 2));
    });
  }
  bool is_srgb() const override { return is_srgb_; }

 private:
  struct Place {
    Int entry;
    Float fraction;
  };

  Place place(Float light) const {
    const Float steps = log(fma(light, inverse_toe_, 1.0F)) * steps_per_unit_;
    const Int entry = clamp(to_int(steps), Int(0), Int(side_ - 2));
    return {entry, saturate(steps - to_float(entry))};
  }

  Float value(Int entry, int channel) const { return gather(&values_[channel], entry * 3); }
  Color at(Int entry) const { return {value(entry, 0), value(entry, 1), value(entry, 2)}; }

  Float on_curve(const Place& at, int channel) const {
    return mix(value(at.entry, channel), value(at.entry + 1, channel), at.fraction);
  }

  // Tetrahedral interpolation, which keeps greys grey: it crosses the cell an axis at a time, largest fraction first.
  Color in_cube(const Place& red, const Place& green, const Place& blue) const {
    const Float most = max(red.fraction, max(green.fraction, blue.fraction));
    const Float least = min(red.fraction, min(green.fraction, blue.fraction));
    const Float middle = red.fraction + green.fraction + blue.fraction - most - least;
    const Int red_step = side_ * side_;
    const Int green_step = side_;
    const Int first = select(red.fraction == most, red_step, select(green.fraction == most, green_step, Int(1)));
    const Int last = select(blue.fraction == least, Int(1), select(green.fraction == least, green_step, red_step));
    const Int near = red.entry * red_step + green.entry * green_step + blue.entry;
    const Int far = near + red_step + green_step + 1;
    return at(near) * (1.0F - most) + at(near + first) * (most - middle) + at(far - last) * (middle - least) +
           at(far) * least;
  }

  std::vector<float> values_;
  bool is_cube_;
  bool is_srgb_;
  float inverse_toe_;
  int side_ = 0;
  float steps_per_unit_ = 0;
};

std::unique_ptr<ToneMap> create(const Value& parameters) { return std::make_unique<Lut>(parameters); }

}  // namespace

extern constexpr ToneMapType lut_tone_map{
    {"lut", "A look-up table that the job itself holds. The view transform of a .blend becomes one.", kParameters},
    create};

}  // namespace kiln::KILN_ISA
