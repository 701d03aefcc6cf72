#include "core/check.h"
#include "core/error.h"
#include "shaders/graph/node.h"
#include "shaders/nodes/support/ies_profile.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    {.name = "profile", .type = Type::kText, .required = true, .help = "The text of an IES file"},
    vector_input("vector", "",
                 "The direction, where -Z is down. By default, the way the light leaves, in its own space"),
    {.name = "zero_border",
     .type = Type::kBoolean,
     .fallback = "false",
     .help = "Whether it interpolates as if all past its angles were zero, as Blender 4 does"},
    number_input("strength", "1", "Multiplies the result"),
});

// Blender's watts for each candela: a whole sphere, at the 177.83 lumens a watt of D65.
constexpr float kWattsForCandela = 4 * kPi / 177.83F;

// A place between two of a rising list of angles.
struct Interval {
  Int first = 0;
  Float along;
  Mask inside;

  Interval(const std::vector<float>& angles, Float angle)
      : inside((angle >= angles.front()) & (angle <= angles.back())) {
    for (auto size = static_cast<int>(angles.size()) - 1; size > 1; size -= size / 2) {
      first = select(gather(angles.data(), first + size / 2) <= angle, first + size / 2, first);
    }
    const Float start = gather(angles.data(), first);
    along = saturate((angle - start) / max(gather(angles.data() + 1, first) - start, 1e-6F));
  }

  // A Catmull-Rom curve through the values at four indices, from `first` on.
  template <class Read>
  Float interpolate(const Read& read) const {
    const std::array<Float, 4> v{read(first), read(first + 1), read(first + 2), read(first + 3)};
    const Float cubic = fma(v[1] - v[2], 3.0F, v[3] - v[0]);
    const Float quadratic = v[0] + v[2] - 2.0F * v[1] - cubic;
    return fma(0.5F * along, fma(fma(cubic, along, quadratic), along, v[2] - v[0]), v[1]);
  }
};

class Distribution {
 public:
  // The table has a border for the curve's sake, which is chosen as Cycles' comes out.
  Distribution(const IesProfile& profile, bool zero_border)
      : horizontal_(profile.horizontal), vertical_(profile.vertical) {
    const auto rows = static_cast<int>(horizontal_.size());
    for (int i = -1; i <= rows; ++i) {
      const std::vector<float>& row = profile.candelas[i == rows ? rows - 2 : std::max(i, 0)];
      const float outside = zero_border ? 0 : 1;
      const float scale = i < 0 || i == rows ? outside : 1;
      table_.push_back(scale * (vertical_.front() < 1e-4F ? row[1] : outside * row[0]));
      for (const float candelas : row) table_.push_back(scale * candelas);
      table_.push_back(outside * row.back());
    }
  }

  Float operator()(const Vec3& direction) const {
    constexpr float kDegrees = 180 / kPi;
    const Interval row(horizontal_, clamp(fma(atan2(direction.x, direction.y), kDegrees, 180.0F), 0.0F, 360.0F));
    const Interval column(vertical_,
                          min(atan2(length({direction.x, direction.y, 0.0F}), -direction.z) * kDegrees, 180.0F));
    const auto stride = static_cast<int32_t>(vertical_.size()) + 2;
    const Float candelas = row.interpolate(
        [&](Int y) { return column.interpolate([&](Int x) { return gather(table_.data(), y * stride + x); }); });
    return select(row.inside & column.inside, max(candelas, 0.0F), 0.0F);
  }

 private:
  std::vector<float> horizontal_, vertical_, table_;
};

void check(const Value& checked, const CheckContext& context, const std::string& place) try {
  IesProfile::parse(checked["profile"].text());
} catch (const InputError& error) {
  refuse(context, place_of(place, "profile"), std::string("the IES file is damaged: ") + error.what());
}

void compile(Node& node) {
  const auto candelas = std::make_shared<const Distribution>(IesProfile::parse(node.parameters()["profile"].text()),
                                                             node.parameters()["zero_border"].boolean());
  const VectorSocket leaving = node.apply_to_ray(
      [](const ShadingPoint& point) { return point.queries->object_to_world().transposed(point.view); });
  node.give("factor",
            node.apply([candelas](const Vec3& direction,
                                  Float strength) { return (*candelas)(direction)*strength * kWattsForCandela; },
                       node.vector("vector", leaving), node.number("strength")));
}

}  // namespace

extern constexpr ShaderNodeType ies_texture_shader_node{
    {"ies_texture", "The measured beam of a real lamp, as a light's strength", kParameters, check}, compile};

}  // namespace kiln::KILN_ISA
