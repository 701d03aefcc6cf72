#pragma once

#include "render/integrator/film.h"
#include "render/integrator/path_id.h"
#include "render/integrator/queues.h"
#include "render/render_context.h"

namespace kiln::KILN_ISA {

// The shares of some light that a surface diffused and transmitted.
struct LobeShares {
  Color diffuse{0.0F}, transmission{0.0F};
};

// Where some light comes from.
struct LightSource {
  enum class Kind : uint8_t { kOther, kEnvironment, kEmitter, kPart, kKeySource };

  KILN_INLINE static LightSource environment(Int layer) { return {layer, Kind::kEnvironment}; }
  KILN_INLINE static LightSource emitter(Int layer, Int number) { return {layer, Kind::kEmitter, number}; }

  // At the first bounce, it takes the light, less any shares. Later light goes where its path's first bounce said.
  Int layer;
  Kind kind = Kind::kOther;
  Int index = 0;
  const LobeShares* shares = nullptr;
};

// Which layers take some light.
struct LayerTag {
  glm::vec3 diffuse;
  int32_t layer;
  glm::vec3 transmission;
  int32_t group;
};
KILN_RECORD(LayerTag, diffuse, layer, transmission, group);

// Sums one wave of a frame's layers. They take exactly the light that its film does, so each set adds up to that.
class LightLayers {
 public:
  explicit LightLayers(const RenderContext& context);

  void clear();
  const glm::vec3& sum(int layer, int pixel) const { return sums_[layer * Film::kPixels + pixel]; }

  void add(Mask lanes, PathId id, int bounce, const Color& light, const LightSource& source);
  // For paths that leave their first bounce.
  void name_paths(Mask lanes, PathId id, const LightSource& source);
  // For light that waits in a queue. Returns its QueuedShadow::step, by which it is added when it arrives.
  Int defer(Mask lanes, PathId id, int bounce, const LightSource& source);
  void add_deferred(Mask lanes, PathId id, const Color& light, Int step);
  // To the share of each pixel that is shadow on a catcher.
  void add_shadow(Mask lanes, PathId id, Float share);

 private:
  Lanes<LayerTag> tag_of(Mask lanes, PathId id, int bounce, const LightSource& source) const;
  Int group_of(Mask lanes, const LightSource& source) const;
  void add_tagged(Mask lanes, Int pixel, const Color& light, const Lanes<LayerTag>& tag);
  void add_to(Mask lanes, Int layer, Int pixel, const Color& light);

  LayerSet set_;
  const LightGroups* groups_;
  std::vector<glm::vec3> sums_;
  std::vector<LayerTag> of_path_;
  Queue<LayerTag> deferred_;
};

}  // namespace kiln::KILN_ISA
