#include "shaders/nodes/support/arithmetic.h"

#include <algorithm>

#include "core/error.h"
#include "shaders/nodes/support/safe_math.h"

namespace kiln::KILN_ISA {
namespace {

KILN_INLINE Float truncated(Float x) { return copy_sign(floor(abs(x)), x); }

// With the sign of `a`. The quotient may round up to a whole number, which leaves the rest negative.
Float modulo(Float a, Float b) {
  const Float rest = fma(-floor(abs(a / b)), abs(b), abs(a));
  return select(b == 0.0F, 0.0F, copy_sign(select(rest < 0.0F, rest + abs(b), rest), a));
}

Float smooth_min(Float a, Float b, Float distance) {
  const Float overlap = safe_divide(max(distance - abs(a - b), 0.0F), distance);
  return min(a, b) - overlap * overlap * overlap * distance * (1.0F / 6);
}

// Highway's sine holds up to 39,000.
Float reduced(Float angle) { return select(abs(angle) < 3e4F, angle, fract(angle * (0.5F / kPi)) * (2 * kPi)); }

// Near zero, the difference of two exponentials has no digits left.
Float hyperbolic_sine(Float x) {
  return select(abs(x) < 0.1F, fma(x * x * (1.0F / 6), x, x), (safe_exp(x) - safe_exp(-x)) * 0.5F);
}
Float hyperbolic_cosine(Float x) { return (safe_exp(x) + safe_exp(-x)) * 0.5F; }

struct Operation {
  std::string_view name;
  int operands;
  Float (*formula)(Float a, Float b, Float c);
};

constexpr auto kOperations = std::to_array<Operation>({
    {"add", 2, [](Float a, Float b, Float) { return a + b; }},
    {"subtract", 2, [](Float a, Float b, Float) { return a - b; }},
    {"multiply", 2, [](Float a, Float b, Float) { return a * b; }},
    {"divide", 2, [](Float a, Float b, Float) { return safe_divide(a, b); }},
    {"multiply_add", 3, [](Float a, Float b, Float c) { return fma(a, b, c); }},
    {"power", 2, [](Float a, Float b, Float) { return safe_power(a, b); }},
    {"logarithm", 2,
     [](Float a, Float b, Float) { return select(min(a, b) > 0.0F, safe_divide(log(a), log(b)), 0.0F); }},
    {"sqrt", 1, [](Float a, Float, Float) { return safe_sqrt(a); }},
    {"inverse_sqrt", 1, [](Float a, Float, Float) { return safe_divide(1.0F, safe_sqrt(a)); }},
    {"absolute", 1, [](Float a, Float, Float) { return abs(a); }},
    {"exponent", 1, [](Float a, Float, Float) { return safe_exp(a); }},
    {"minimum", 2, [](Float a, Float b, Float) { return min(a, b); }},
    {"maximum", 2, [](Float a, Float b, Float) { return max(a, b); }},
    {"less_than", 2, [](Float a, Float b, Float) { return one_if(a < b); }},
    {"greater_than", 2, [](Float a, Float b, Float) { return one_if(a > b); }},
    {"sign", 1, [](Float a, Float, Float) { return one_if(a > 0.0F) - one_if(a < 0.0F); }},
    {"compare", 3, [](Float a, Float b, Float c) { return one_if((a == b) | (abs(a - b) <= max(c, 0x1p-23F))); }},
    {"smooth_min", 3, smooth_min},
    {"smooth_max", 3, [](Float a, Float b, Float c) { return -smooth_min(-a, -b, c); }},
    {"round", 1, [](Float a, Float, Float) { return floor(a + 0.5F); }},
    {"floor", 1, [](Float a, Float, Float) { return floor(a); }},
    {"ceil", 1, [](Float a, Float, Float) { return -floor(-a); }},
    {"trunc", 1, [](Float a, Float, Float) { return truncated(a); }},
    {"fract", 1, [](Float a, Float, Float) { return fract(a); }},
    {"modulo", 2, [](Float a, Float b, Float) { return modulo(a, b); }},
    {"floored_modulo", 2, [](Float a, Float b, Float) { return select(b == 0.0F, 0.0F, a - floor(a / b) * b); }},
    {"wrap", 3,
     [](Float a, Float high, Float low) {
       return select(high == low, low, a - floor((a - low) / (high - low)) * (high - low));
     }},
    {"snap", 2, [](Float a, Float b, Float) { return floor(safe_divide(a, b)) * b; }},
    {"pingpong", 2, [](Float a, Float b, Float) { return abs(fract(safe_divide(a - b, b + b)) * (b + b) - b); }},
    {"sine", 1, [](Float a, Float, Float) { return sin(reduced(a)); }},
    {"cosine", 1, [](Float a, Float, Float) { return cos(reduced(a)); }},
    {"tangent", 1, [](Float a, Float, Float) { return safe_divide(sin(reduced(a)), cos(reduced(a))); }},
    {"arcsine", 1, [](Float a, Float, Float) { return atan2(a, safe_sqrt((1.0F - a) * (1.0F + a))); }},
    {"arccosine", 1, [](Float a, Float, Float) { return acos(clamp(a, -1.0F, 1.0F)); }},
    {"arctangent", 1, [](Float a, Float, Float) { return atan(a); }},
    {"arctan2", 2, [](Float a, Float b, Float) { return atan2(a, b); }},
    {"sinh", 1, [](Float a, Float, Float) { return hyperbolic_sine(a); }},
    {"cosh", 1, [](Float a, Float, Float) { return hyperbolic_cosine(a); }},
    {"tanh", 1,
     [](Float a, Float, Float) {
       const Float x = clamp(a, -20.0F, 20.0F);
       return hyperbolic_sine(x) / hyperbolic_cosine(x);
     }},
    {"radians", 1, [](Float a, Float, Float) { return a * (kPi / 180); }},
    {"degrees", 1, [](Float a, Float, Float) { return a * (180 / kPi); }},
});

const Operation& operation_named(std::string_view name) {
  const auto* found = std::ranges::find(kOperations, name, &Operation::name);
  if (found == kOperations.end()) throw Error("there is no operation named {}", name);
  return *found;
}

std::optional<NumberSocket> shortcut(const Node& node, std::string_view operation, NumberSocket a, NumberSocket b) {
  const std::optional<float> first = node.value_of(a);
  const std::optional<float> second = node.value_of(b);
  if (operation == "add" && first == 0.0F) return b;
  if ((operation == "add" || operation == "subtract") && second == 0.0F) return a;
  if (operation == "multiply" && (first == 1.0F || second == 0.0F)) return b;
  if ((operation == "multiply" || operation == "divide") && (first == 0.0F || second == 1.0F)) return a;
  if (operation == "power" && second == 1.0F) return a;
  return std::nullopt;
}

}  // namespace

int operands_of(std::string_view operation) { return operation_named(operation).operands; }

NumberSocket calculate(const Node& node, std::string_view operation, NumberSocket a, NumberSocket b, NumberSocket c) {
  if (const std::optional<NumberSocket> known = shortcut(node, operation, a, b)) return *known;
  return node.apply(operation_named(operation).formula, a, b, c);
}

VectorSocket calculate(const Node& node, std::string_view operation, const VectorSocket& a, const VectorSocket& b,
                       const VectorSocket& c) {
  return {calculate(node, operation, a.x, b.x, c.x), calculate(node, operation, a.y, b.y, c.y),
          calculate(node, operation, a.z, b.z, c.z)};
}

NumberSocket saturated(const Node& node, NumberSocket number) {
  return node.apply([](Float x) { return saturate(x); }, number);
}

VectorSocket saturated(const Node& node, const VectorSocket& vector) {
  return node.apply([](const Vec3& v) { return at_most_white(max(v, Vec3(0.0F))); }, vector);
}

NumberSocket mixed(const Node& node, NumberSocket a, NumberSocket b, NumberSocket factor) {
  if (node.value_of(factor) == 0.0F) return a;
  if (node.value_of(factor) == 1.0F) return b;
  return node.apply([](Float from, Float to, Float t) { return fma(to, t, from * (1.0F - t)); }, a, b, factor);
}

VectorSocket mixed(const Node& node, const VectorSocket& a, const VectorSocket& b, NumberSocket factor) {
  if (node.value_of(factor) == 0.0F) return a;
  if (node.value_of(factor) == 1.0F) return b;
  return node.apply([](const Vec3& from, const Vec3& to, Float t) { return fma(to, t, from * (1.0F - t)); }, a, b,
                    factor);
}

}  // namespace kiln::KILN_ISA
