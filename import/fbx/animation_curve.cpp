#include "import/fbx/animation_curve.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/error.h"

namespace kiln::fbx {
namespace {

// A key's flags, which describe the stretch that follows it.
constexpr uint32_t kConstant = 0x2;
constexpr uint32_t kCubic = 0x8;
constexpr uint32_t kTakesNextValue = 0x100;  // of a constant key
constexpr uint32_t kTcb = 0x200;
constexpr uint32_t kUserTangents = 0x400;
constexpr uint32_t kFlatBesideEqual = 0x1000;
constexpr uint32_t kTimeIndependent = 0x2000;
constexpr uint32_t kNoOvershoot = 0x4000;
constexpr uint32_t kHasLengthOut = 0x1000000;
constexpr uint32_t kHasNextLengthIn = 0x2000000;

constexpr size_t kDataPerKey = 4;
constexpr float kLengthUnit = 1e-4F;

// A frame that falls on a key must land on it, though the two times are rounded differently.
constexpr double kSameTime = 1e-6;

std::vector<float> read_key_data(const Document& document, const Object& curve) {
  if (!document.is_text() || document.version() < 7200) return curve.numbers<float>("KeyAttrDataFloat");
  // Later text files print each float's bits as an integer.
  const std::vector<int32_t> bits = curve.numbers<int32_t>("KeyAttrDataFloat");
  std::vector<float> data(bits.size());
  std::ranges::transform(bits, data.begin(), [](int32_t word) { return std::bit_cast<float>(word); });
  return data;
}

double bezier(double a, double b, double c, double d, double t) {
  const double s = 1 - t;
  return s * s * (s * a + 3 * t * b) + t * t * (3 * s * c + t * d);
}

// MotionBuilder's bias, in percent, leans a slope towards the secant on one side. Past 500 it also steepens it.
double biased(double slope, double secant_in, double secant_out, double bias) {
  const double strength = std::abs(bias) / 100;
  const double lean = (bias > 0 ? secant_out : secant_in) - slope;
  const double excess = std::max(strength - 5, 0.0);
  return slope + strength * lean + std::copysign(40 * excess * excess, std::abs(lean) > 1e-5 ? lean : bias);
}

}  // namespace

AnimationCurve::Extrapolation::Extrapolation(const Document& document, const Record& record)
    : cycles(record["Repetition"].integer(0, -1)) {
  const Record& type = record["Type"];
  const int64_t letter = type.text().empty() ? type.integer(0, kHold) : type.text().front();
  for (const Mode known : {kSlope, kRepeat, kMirror, kAccumulate}) {
    if (letter == known) mode = known;
  }
  if (letter != mode) document.warn("a curve has an unknown kind of extrapolation, and holds still beyond its keys");
}

AnimationCurve::AnimationCurve(const Document& document, const Object& curve)
    : before_(document, curve["Pre-Extrapolation"]), after_(document, curve["Post-Extrapolation"]) {
  const std::vector<int64_t> times = curve.numbers<int64_t>("KeyTime");
  const std::vector<float> values = curve.numbers<float>("KeyValueFloat");
  if (times.size() != values.size()) {
    throw InputError("a curve has {} times, but {} values", times.size(), values.size());
  }
  if (!std::ranges::is_sorted(times)) throw InputError("a curve's keys are out of order");
  document.budget().spend(times.size(), sizeof(Key));
  keys_.resize(times.size());
  for (size_t i = 0; i < keys_.size(); ++i) {
    keys_[i] = {.time = document.seconds(times[i]), .value = std::isfinite(values[i]) ? values[i] : 0};
  }

  // Each set of flags and data serves a run of keys. Keys that have none are linear.
  const std::vector<int32_t> flags = curve.numbers<int32_t>("KeyAttrFlags");
  const std::vector<int32_t> runs = curve.numbers<int32_t>("KeyAttrRefCount");
  std::vector<float> data = read_key_data(document, curve);
  data.resize(flags.size() * kDataPerKey);
  for (size_t run = 0, key = 0; run < std::min(flags.size(), runs.size()); ++run) {
    for (int32_t left = runs[run]; left > 0 && key < keys_.size(); --left, ++key) {
      keys_[key].flags = flags[run];
      set_tangents(key, &data[run * kDataPerKey]);
    }
  }
  is_constant_ = std::ranges::all_of(keys_, [&](const Key& key) {
    return key.value == keys_.front().value && key.in.slope == 0 && key.out.slope == 0;
  });
}

// The slope of the line from a key to the next.
double AnimationCurve::secant(size_t key) const {
  const double duration = keys_[key + 1].time - keys_[key].time;
  return duration > 0 ? (double{keys_[key + 1].value} - keys_[key].value) / duration : 0;
}

// A key's data is its own slope out, the next key's slope in, and both of their lengths packed into one float.
void AnimationCurve::set_tangents(size_t key, const float* data) {
  Key& here = keys_[key];
  const bool is_last = key + 1 == keys_.size();
  const auto finite = [](float number) { return std::isfinite(number) ? number : 0; };
  Tangent next_in;
  if ((here.flags & kCubic) == 0) {
    if (!is_last && (here.flags & kConstant) == 0) here.out.slope = next_in.slope = secant(key);
  } else if ((here.flags & kTcb) != 0) {
    // Kochanek and Bartels, 1984. The data is then tension, continuity and bias. An end key has only one neighbour.
    const double scale = (1 - finite(data[0])) * (key == 0 || is_last ? 1 : 0.5);
    const double from = key == 0 ? 0 : scale * (1 + finite(data[2])) * secant(key - 1);
    const double to = is_last ? 0 : scale * (1 - finite(data[2])) * secant(key);
    const double corner = finite(data[1]) * (to - from);
    here.in.slope = from + to + corner;
    here.out.slope = from + to - corner;
  } else {
    const auto lengths = std::bit_cast<uint32_t>(data[2]);
    here.out.slope = finite(data[0]);
    next_in.slope = finite(data[1]);
    if ((here.flags & kHasLengthOut) != 0) here.out.length = std::min(kLengthUnit * (lengths & 0xFFFF), 1.0F);
    if ((here.flags & kHasNextLengthIn) != 0) next_in.length = std::min(kLengthUnit * (lengths >> 16), 1.0F);
    if ((here.flags & kUserTangents) == 0 && keys_.size() > 1) set_automatic_slopes(key);
  }
  if (!is_last) keys_[key + 1].in = next_in;
}

// The file leaves these to its reader, and stores a bias for each side in their place.
void AnimationCurve::set_automatic_slopes(size_t key) {
  Key& here = keys_[key];
  const bool is_end = key == 0 || key + 1 == keys_.size();
  const double in = secant(key == 0 ? 0 : key - 1);
  const double out = is_end ? in : secant(key);
  const double span = is_end ? 0 : keys_[key + 1].time - keys_[key - 1].time;
  const double place = span > 0 ? (here.time - keys_[key - 1].time) / span : 0.5;
  const auto slope_for = [&](double bias) {
    if ((here.flags & kFlatBesideEqual) != 0 && in * out == 0) return 0.0;
    // That of the line between its neighbours; or else the mean of the two secants, whatever their durations.
    const double slope =
        (here.flags & kTimeIndependent) != 0 ? std::lerp(out, in, place) : biased((in + out) / 2, in, out, bias);
    if ((here.flags & kNoOvershoot) == 0) return slope;
    if (is_end || in * slope <= 0 || out * slope <= 0) return 0.0;
    // Neither handle may pass the value of the neighbour that it points at.
    return std::copysign(std::min({std::abs(slope), std::abs(in) / here.in.length, std::abs(out) / here.out.length}),
                         slope);
  };
  here.in.slope = slope_for(-here.in.slope);
  here.out.slope = slope_for(here.out.slope);
}

double AnimationCurve::interpolate(double seconds) const {
  const auto next = std::ranges::upper_bound(keys_, seconds + kSameTime, {}, &Key::time);
  if (next == keys_.begin()) return next->value;
  const Key& from = next[-1];
  if (next == keys_.end() || seconds < from.time + kSameTime) return from.value;
  const Key& to = *next;
  if ((from.flags & kConstant) != 0) return (from.flags & kTakesNextValue) != 0 ? to.value : from.value;
  const double duration = to.time - from.time;
  const double share = (seconds - from.time) / duration;
  if ((from.flags & kCubic) == 0) return std::lerp(double{from.value}, double{to.value}, share);

  // Time is a cubic of the parameter too, which bisection inverts.
  double t = 0.5;
  for (int halvings = 2; halvings < 40; ++halvings) {
    t += std::ldexp(bezier(0, from.out.length, 1 - to.in.length, 1, t) < share ? 1 : -1, -halvings);
  }
  return bezier(from.value, from.value + duration * from.out.length * from.out.slope,
                to.value - duration * to.in.length * to.in.slope, to.value, t);
}

double AnimationCurve::at(double seconds) const {
  const bool is_before = seconds < start();
  const double beyond = is_before ? start() - seconds : seconds - end();
  const Extrapolation& rule = is_before ? before_ : after_;
  const double period = end() - start();
  if (beyond < kSameTime || rule.mode == Extrapolation::kHold || period == 0) return interpolate(seconds);
  if (rule.mode == Extrapolation::kSlope) {
    return interpolate(seconds) + beyond * (is_before ? -keys_.front().out.slope : keys_.back().in.slope);
  }
  double cycles = std::floor((beyond + kSameTime) / period) + 1;
  if (rule.cycles >= 0) cycles = std::min(cycles, static_cast<double>(rule.cycles));
  if (is_before) cycles = -cycles;
  const double within = seconds - cycles * period;
  if (rule.mode == Extrapolation::kMirror && std::fmod(cycles, 2) != 0) return interpolate(start() + end() - within);
  const double gain = rule.mode == Extrapolation::kAccumulate ? keys_.back().value - keys_.front().value : 0;
  return interpolate(within) + cycles * gain;
}

}  // namespace kiln::fbx
