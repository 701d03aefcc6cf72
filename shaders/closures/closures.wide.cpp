#include "shaders/closures/closures.h"

#include <algorithm>
#include <string_view>
#include <typeinfo>

#include "shaders/closures/closure.h"

namespace kiln::KILN_ISA {
namespace {

KILN_INLINE void copy_lanes(Mask lanes, std::span<const Float> from, std::span<Float> to) {
  for (size_t i = 0; i < from.size(); ++i) to[i] = select(lanes, from[i], to[i]);
}

KILN_INLINE Mask equal_lanes(Mask lanes, std::span<const Float> first, std::span<const Float> second) {
  for (size_t i = 0; i < first.size() && any(lanes); ++i) lanes &= first[i] == second[i];
  return lanes;
}

}  // namespace

Closures::Closures() = default;
Closures::~Closures() = default;

void Closures::begin(const ShadingPoint& point, const Options& options) {
  point_ = &point;
  options_ = options;
  used_ = 0;
}

// Each lane takes the first slot of the kind in which it is free, or has a closure of the same shape.
void Closures::add(Kind kind, Mask lanes, std::span<const Float> shape, std::span<const Float> weights) {
  for (const auto& slot : used()) {
    if (slot->kind_ != kind) continue;
    const Mask alike = equal_lanes(lanes & slot->lanes_, shape, slot->shape_fields_);
    if (any(alike)) {
      for (size_t i = 0; i < weights.size(); ++i) slot->weight_fields_[i] += select(alike, weights[i], 0.0F);
    }
    const Mask vacant = lanes & !slot->lanes_;
    if (any(vacant)) {
      copy_lanes(vacant, shape, slot->shape_fields_);
      copy_lanes(vacant, weights, slot->weight_fields_);
      slot->lanes_ |= vacant;
    }
    lanes &= !(alike | vacant);
    if (!any(lanes)) return;
  }
  Closure& slot = next_slot(kind);
  slot.lanes_ = lanes;
  std::ranges::copy(shape, slot.shape_fields_.begin());
  std::ranges::copy(weights, slot.weight_fields_.begin());
}

// Used slots are kept in the order of their kinds' names, so that neither earlier batches nor the other lanes can
// change which closure a lane samples.
Closure& Closures::next_slot(Kind kind) {
  size_t spare = used_;
  while (spare < slots_.size() && slots_[spare]->kind_ != kind) ++spare;
  if (spare == slots_.size()) slots_.emplace_back(kind())->kind_ = kind;
  const auto name_of = [&](size_t index) {
    const Closure& slot = *slots_[index];
    return std::string_view(typeid(slot).name());
  };
  size_t place = used_++;
  std::swap(slots_[place], slots_[spare]);
  for (; place > 0 && name_of(place) < name_of(place - 1); --place) std::swap(slots_[place], slots_[place - 1]);
  return *slots_[place];
}

void Closures::scale(Mask lanes, Float factor) {
  const Float by = select(lanes, factor, 1.0F);
  for (const auto& slot : used()) {
    for (Float& weight : slot->weight_fields_) weight *= by;
  }
}

void Closures::finish() {
  lanes_ = transmits_ = Mask::every(false);
  Float total = 0.0F;
  Float diffuse = 0.0F;
  for (const auto& slot : used()) {
    slot->prepare(point_->view);
    slot->start_ = total;
    slot->chance_ = select(slot->lanes_, average(slot->albedo()), 0.0F);
    total += slot->chance_;
    lanes_ |= slot->lanes_;
    if (slot->transmits_) {
      transmits_ |= slot->lanes_;
    } else {
      diffuse += select(slot->kinds_ == kDiffuseRay, slot->chance_, 0.0F);
    }
  }
  const Float inverse = 1.0F / max(total, 1e-30F);
  for (const auto& slot : used()) {
    slot->start_ *= inverse;
    slot->chance_ *= inverse;
  }
  diffuse_chance_ = diffuse * inverse;
}

Color Closures::albedo() const {
  Color sum(0.0F);
  for (const auto& slot : used()) sum += select(slot->lanes_, slot->albedo(), Color(0.0F));
  return sum;
}

Vec3 Closures::normal() const {
  Vec3 sum(0.0F);
  for (const auto& slot : used()) sum = select(slot->lanes_, fma(slot->normal(), slot->chance_, sum), sum);
  return select(lanes_, normalize(sum), point_->normal);
}

// Light that a bent normal would reflect through the face, or transmit in front of it, is lost: it would leak.
Closures::Scatter Closures::evaluate(const Vec3& light, Int hidden_from, Mask lifted) const {
  const Mask behind = (dot(light, point_->face_normal) < 0.0F) & !lifted;
  const Int hidden_kinds = select(behind, hidden_from & ~kGlossyRay, hidden_from);
  const Int side = select(behind, Int(kTransmissionRay), kReflectionRay);
  Scatter sum{Color(0.0F), 0.0F};
  for (const auto& slot : used()) {
    Mask lanes = slot->lanes_;
    if (!slot->transmits_) lanes &= !behind;
    if (!slot->reflects_) lanes &= behind;
    if (!any(lanes)) continue;
    const auto [value, density] = slot->evaluate(light, behind);
    lanes &= density > 0.0F;
    sum.value = select(lanes & (((slot->kinds_ | side) & hidden_kinds) == 0), sum.value + value, sum.value);
    sum.density = select(lanes, fma(density, slot->chance_, sum.density), sum.density);
  }
  return sum;
}

Closures::Choice Closures::choose(Float random) const {
  Choice choice{0.0F, 1.0F};
  for (const auto& slot : used()) {
    const Mask reached = slot->lanes_ & (random >= slot->start_);
    choice = {select(reached, slot->start_, choice.start), select(reached, slot->chance_, choice.chance)};
  }
  return choice;
}

Closures::Sample Closures::sample(const Vec2& random) const {
  const auto [start, chance] = choose(random.x);
  const Vec2 square{reuse(random.x, start, chance), random.y};
  const Closure::Random own{square, sample_disc(square)};

  Sample sample{point_->face_normal, Mask::every(false), 0};
  for (const auto& slot : used()) {
    const Mask chosen = slot->lanes_ & (slot->start_ == start);
    if (!any(chosen)) continue;
    const auto [light, valid, transmitted, on_either_side] = slot->sample(own);
    const Mask leaks = (transmitted ^ (dot(light, point_->face_normal) < 0.0F)) & !on_either_side;
    sample = {select(chosen, light, sample.direction), (sample.valid & !chosen) | (chosen & valid & !leaks),
              select(chosen, slot->kinds_ | select(transmitted, Int(kTransmissionRay), kReflectionRay), sample.kinds)};
  }
  return sample;
}

}  // namespace kiln::KILN_ISA
