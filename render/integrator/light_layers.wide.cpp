#include "render/integrator/light_layers.h"

#include "render/lights/light_groups.h"

namespace kiln::KILN_ISA {

LightLayers::LightLayers(const RenderContext& context)
    : set_(context.layers),
      groups_(context.light_groups.get()),
      sums_(static_cast<size_t>(set_.count()) * Film::kPixels),
      of_path_(PathId::kNumbers) {}

void LightLayers::clear() {
  std::ranges::fill(sums_, glm::vec3(0));
  deferred_.clear();
}

Int LightLayers::group_of(Mask lanes, const LightSource& source) const {
  using enum LightSource::Kind;
  if (groups_ == nullptr || source.kind == kOther) return 0;
  if (source.kind == kEnvironment) return groups_->of_environment;
  const std::vector<int32_t>& others = source.kind == kPart ? groups_->of_part : groups_->of_key_source;
  const std::vector<int32_t>& table = source.kind == kEmitter ? groups_->of_emitter : others;
  lanes &= (source.index >= 0) & (source.index < static_cast<int32_t>(table.size()));
  return any(lanes) ? select(lanes, gather(table.data(), select(lanes, source.index, 0)), 0) : 0;
}

Lanes<LayerTag> LightLayers::tag_of(Mask lanes, PathId id, int bounce, const LightSource& source) const {
  const LobeShares shares = source.shares != nullptr ? *source.shares : LobeShares();
  Lanes<LayerTag> tag{shares.diffuse, source.layer, shares.transmission, 0};
  if (bounce > 0) tag = gather_records(of_path_.data(), id.number());
  tag.group = group_of(lanes, source);
  return tag;
}

void LightLayers::add_to(Mask lanes, Int layer, Int pixel, const Color& light) {
  std::array<glm::vec4, kLanes> values;
  store_records(values.data(), {light, 0.0F});
  const auto places = (layer * Film::kPixels + pixel).lanes();
  for_each_lane(Int::lane_index(), lanes & is_lit(light),
                [&](int lane) { sums_[places[lane]] += glm::vec3(values[lane]); });
}

void LightLayers::add_tagged(Mask lanes, Int pixel, const Color& light, const Lanes<LayerTag>& tag) {
  lanes &= is_finite(light.x + light.y + light.z);
  if (set_.groups > 0) add_to(lanes, tag.group + set_.first_group(), pixel, light);
  if (!set_.by_kind) return;
  add_to(lanes, kDiffuseLayer, pixel, light * tag.diffuse);
  add_to(lanes, kTransmissionLayer, pixel, light * tag.transmission);
  add_to(lanes, tag.layer, pixel, light * max(Color(1.0F) - tag.diffuse - tag.transmission, Color(0.0F)));
}

void LightLayers::add(Mask lanes, PathId id, int bounce, const Color& light, const LightSource& source) {
  add_tagged(lanes, id.pixel(), light, tag_of(lanes, id, bounce, source));
}

void LightLayers::name_paths(Mask lanes, PathId id, const LightSource& source) {
  std::array<LayerTag, kLanes> tags;
  store_records(tags.data(), tag_of(lanes, id, 0, source), lanes);
  int next = 0;
  for_each_lane(id.number(), lanes, [&](int number) { of_path_[number] = tags[next++]; });
}

Int LightLayers::defer(Mask lanes, PathId id, int bounce, const LightSource& source) {
  const Int steps = packed_places(lanes, deferred_.size());
  deferred_.push(lanes, tag_of(lanes, id, bounce, source));
  return steps;
}

void LightLayers::add_deferred(Mask lanes, PathId id, const Color& light, Int step) {
  if (const Mask lightens = lanes & (step == QueuedShadow::kLightensShadow); any(lightens))
    add_shadow(lightens, id, -average(light));
  lanes &= step >= 0;
  if (any(lanes)) add_tagged(lanes, id.pixel(), light, gather_records(deferred_.data(), select(lanes, step, 0)));
}

void LightLayers::add_shadow(Mask lanes, PathId id, Float share) {
  add_to(lanes, set_.shadow(), id.pixel(), Color(share));
}

}  // namespace kiln::KILN_ISA
