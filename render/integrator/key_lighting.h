#pragma once

#include "render/integrator/sampler.h"
#include "render/render_context.h"

namespace kiln::KILN_ISA {

// The renderer's side of Shading: the lights and the environment, as stylised materials see them.
class KeyLighting final : public Shading {
 public:
  // However many lights there are, a surface casts at most this many shadow rays. Past that, lights share them.
  static constexpr int kMostShadowRays = 4;

  struct ShadowRay {
    Color radiance;
    Vec3 direction;
    Float length;
    Float own_weight;
    Float all_weights;  // of the lights that share it
    Int key_source;

    Mask lanes() const { return own_weight > 0.0F; }
    Color weighted_radiance() const { return radiance * (all_weights / own_weight); }
  };

  KeyLighting(const RenderContext& context, Closures& own_closures) : Shading(own_closures), context_(context) {}

  // Starts a batch. It may use kDimensions of the sampler's, from `dimension` on.
  static constexpr uint32_t kDimensions = 2;
  KILN_INLINE void begin(const Receiver& receiver, const Sampler& sampler, uint32_t dimension, Float time) {
    time_ = time;
    receiver_ = &receiver;
    sampler_ = &sampler;
    dimension_ = dimension;
    shown = Color(0.0F);
    mirrors = Mask::every(false);
    lobes.clear();
    requests_ = 0;
    catches_ = Mask::every(false);
  }
  // Starts a material within the batch.
  void begin_material() { next_ray_ = 0; }
  std::span<const ShadowRay> shadow_rays() const {
    return std::span(rays_).first(std::min(requests_, kMostShadowRays));
  }

  // Where only shadows show, and the ray that tells whether there is one. Its strength is the shadow's.
  Mask catches() const { return catches_; }
  const KeyLight& caught_light() const { return caught_light_; }

  void show_unless_shadowed(Mask lanes, const Color& radiance, const KeyLight& light) override;
  void show_shadow_on_background(Mask lanes, const Surface& surface, float margin) override;
  int key_light_count() const override;
  KeyLight key_light(int index) override;
  Color environment(const Vec3& direction) const override;
  Color environment_irradiance(const Vec3& normal) const override;
  Vec2 random() const override { return sampler_->pair(dimension_); }

 private:
  Color sky(const Vec3& direction, int32_t kinds) const;

  const RenderContext& context_;
  const Receiver* receiver_ = nullptr;
  const Sampler* sampler_ = nullptr;
  uint32_t dimension_ = 0;
  Float time_ = 0.0F;

  std::array<ShadowRay, kMostShadowRays> rays_{};
  std::array<Float, kMostShadowRays> chances_{};
  int requests_ = 0;  // the most that one material of the batch has made
  int next_ray_ = 0;
  int latest_source_ = 0;
  Mask catches_{};
  KeyLight caught_light_{};
};

}  // namespace kiln::KILN_ISA
