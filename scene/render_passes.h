#pragma once

// The passes that a job may ask for, and where the stages of a render keep them.

#include <array>
#include <cstdint>
#include <string_view>

namespace kiln {

enum class RenderPass : uint8_t {
  kAlbedo,
  kNormal,
  kDepth,
  kObjectId,
  // These six are in the order of LightLayer.
  kDiffuse,
  kSpecular,
  kTransmission,
  kVolume,
  kEmission,
  kBackground,
  kLightGroups,
  kShadowCatcher,
  kPosition,
  kUv,
  kMotion,
  kMist,
  kAmbientOcclusion,
  kCryptomatte
};
constexpr auto stored_names(RenderPass) {
  return std::to_array<std::string_view>({"albedo", "normal", "depth", "object_id", "diffuse", "specular",
                                          "transmission", "volume", "emission", "background", "light_groups",
                                          "shadow_catcher", "position", "uv", "motion", "mist", "ambient_occlusion",
                                          "cryptomatte"});
}

// What last happened to light before it reached the camera.
// NOLINTNEXTLINE(performance-enum-size): it fills a lane.
enum LightLayer : int32_t {
  kDiffuseLayer,
  kSpecularLayer,
  kTransmissionLayer,
  kVolumeLayer,
  kEmissionLayer,
  kBackgroundLayer,
  kLightLayers
};

constexpr RenderPass pass_of(int light_layer) {
  return static_cast<RenderPass>(static_cast<int>(RenderPass::kDiffuse) + light_layer);
}

inline constexpr int kMostLightGroups = 32;
// The group of the lights that are in no other. It comes first.
inline constexpr std::string_view kOtherLights = "other";

// The layers that are traced with a picture, each of three channels: every LightLayer, the light groups, and the shadow
// on catchers.
struct LayerSet {
  int first_group() const { return by_kind ? kLightLayers : 0; }
  int shadow() const { return first_group() + groups; }
  int count() const { return shadow() + (has_shadow ? 1 : 0); }

  bool by_kind = false;
  int groups = 0;
  bool has_shadow = false;

  static void fields(auto& self, auto& io) {
    io.required("by_kind", self.by_kind);
    io.required("groups", self.groups);
    io.required("has_shadow", self.has_shadow);
  }
};

// The channels of an OutputKind::kGeometry. The uv has coverage as its third.
inline constexpr int kPositionChannel = 0, kUvChannel = 3, kMotionChannel = 6, kGeometryChannels = 10;

// The channels of an OutputKind::kMattes. It has the last two runs only if Cryptomatte is asked for. Each holds an id
// and its coverage, for the objects or materials that cover most of a pixel.
inline constexpr int kCryptomatteRanks = 6;
inline constexpr int kMistChannel = 0, kOcclusionChannel = 1, kObjectRanksChannel = 2;
inline constexpr int kMaterialRanksChannel = kObjectRanksChannel + 2 * kCryptomatteRanks;
inline constexpr int kMatteChannels = kMaterialRanksChannel + 2 * kCryptomatteRanks;

enum class MistFalloff : uint8_t { kLinear, kQuadratic, kInverseQuadratic };
constexpr auto stored_names(MistFalloff) {
  return std::to_array<std::string_view>({"linear", "quadratic", "inverse_quadratic"});
}

struct Mist {
  double start = 0;
  double depth = 1;
  MistFalloff falloff = MistFalloff::kLinear;

  static void fields(auto& self, auto& io) {
    io.required("start", self.start);
    io.required("depth", self.depth);
    io.required("falloff", self.falloff);
  }
};

}  // namespace kiln
