#pragma once

// The keys that go from a render or post job to its settings as they are, so that both have the same limits.

#include <algorithm>
#include <array>

#include "scene/picture_setting.h"
#include "shaders/families.h"

namespace kiln::options {

constexpr Parameter kind(std::string_view name, std::string_view fallback) {
  return {.name = "kind", .type = Type::kChoice, .fallback = fallback, .choices = name, .help = "The kind of job"};
}

constexpr Parameter flag(std::string_view name, std::string_view help) {
  return {.name = name, .type = Type::kBoolean, .fallback = "false", .help = help};
}

constexpr Parameter tone_map(std::string_view fallback) {
  return {.name = "tonemap",
          .type = Type::kVariant,
          .fallback = fallback,
          .family = tone_map_family,
          .help = "How light becomes an 8- or 16-bit picture. It runs on the client"};
}

inline constexpr Parameter kEffects{.name = "post",
                                    .type = Type::kVariant,
                                    .count = Count::kList,
                                    .fallback = "[]",
                                    .family = effect_family,
                                    .help = "Effects, which run on workers, in order"};

inline constexpr auto kCropParameters = std::to_array<Parameter>({
    {.name = "position",
     .type = Type::kSize,
     .fallback = "0",
     .range = {0, kPictureSide.max},
     .unit = "pixels",
     .help = "Its top left corner"},
    {.name = "size",
     .type = Type::kSize,
     .required = true,
     .range = kPictureSide,
     .unit = "pixels",
     .help = "Its width and height"},
    flag("keep_frame", "Whether pictures keep the whole frame's size, with the rest left empty"),
});
inline constexpr Declaration kCrop{"crop", "A part of the picture", kCropParameters};

inline constexpr Range kBounces{0, 256};
inline constexpr Range kRadianceLimit{1e-6, 1e12};

constexpr Parameter most_bounces(std::string_view name, std::string_view help) {
  return {.name = name, .type = Type::kInteger, .range = kBounces, .help = help};
}

constexpr Parameter caustics(std::string_view name, std::string_view help) {
  return {.name = name, .type = Type::kBoolean, .fallback = "true", .help = help};
}

inline constexpr auto kLimitParameters = std::to_array<Parameter>({
    most_bounces("diffuse_bounces", "How often light may bounce off matt surfaces"),
    most_bounces("glossy_bounces", "How often light may bounce off glossy surfaces"),
    most_bounces("transmission_bounces", "How often light may be refracted"),
    most_bounces("volume_bounces", "How often light may scatter in volumes. 0 is single scattering"),
    {.name = "transparent_bounces",
     .type = Type::kInteger,
     .range = {0, 1024},
     .help = "How many see-through surfaces light may cross. What lies behind more is black"},
    {.name = "transparent_shadow_bounces",
     .type = Type::kInteger,
     .range = {0, 1024},
     .help = "The same for a path and its shadow ray together, if that should differ"},
    caustics("reflective_caustics", "Whether graph materials reflect light onto matt surfaces"),
    caustics("refractive_caustics", "Whether graph materials refract light onto matt surfaces"),
    {.name = "filter_glossy",
     .fallback = "0",
     .range = {0, 1e6},
     .help = R"(Blurs the caustics of graph materials; 1 is usual. Writing "clamp": false turns it off)"},
    {.name = "clamp_direct",
     .range = kRadianceLimit,
     .help = R"(Limits the radiance of direct light. Writing "clamp": false turns it off)"},
    {.name = "clamp_by_mean",
     .type = Type::kBoolean,
     .help = "Whether clamps go by the mean of red, green and blue, and not by the largest"},
    {.name = "short_walks",
     .type = Type::kBoolean,
     .help = "Whether subsurface scattering is cut short, which is quicker but darkens white a little"},
});
inline constexpr Declaration kLimits{"limits", "Cycles' ways to trade a little light for less noise", kLimitParameters};

inline constexpr Range kSamples{1, 1 << 20};
inline constexpr Range kPassDistance{1e-9, 1e15};

inline constexpr auto kMistParameters = std::to_array<Parameter>({
    {.name = "start", .fallback = "0", .range = {0, 1e15}, .unit = "m", .help = "How far from the camera it begins"},
    {.name = "depth", .required = true, .range = kPassDistance, .unit = "m", .help = "How much farther it reaches 1"},
    {.name = "falloff",
     .type = Type::kChoice,
     .fallback = R"("linear")",
     .choices = "linear quadratic inverse_quadratic",
     .help = "How it grows"},
});
inline constexpr Declaration kMist{"mist", "The distances that the mist pass spans", kMistParameters};

inline constexpr auto kExrParameters = std::to_array<Parameter>({
    flag("half", "Whether light is written in 16 bits. Depths, positions, motion and ids keep 32"),
    {.name = "compression",
     .type = Type::kChoice,
     .fallback = R"("zip")",
     .choices = "zip zips piz rle none dwaa dwab",
     .help = "dwaa and dwab are much the smallest, and lose a little. The others lose nothing"},
});
inline constexpr Declaration kExr{"exr", "How .exr files are written", kExrParameters};
inline constexpr Parameter kExrKey{
    .name = "exr", .type = Type::kObject, .object = &kExr, .help = "The precision and compression of .exr files"};

inline constexpr auto kRenderOptions = std::to_array<Parameter>({
    kind("render", R"("render")"),
    {.name = "size",
     .type = Type::kSize,
     .fallback = "[1920, 1080]",
     .range = kPictureSide,
     .unit = "pixels",
     .help = "The picture's width and height. The default shrinks to the shape of a model's camera"},
    {.name = "samples",
     .type = Type::kInteger,
     .fallback = "64",
     .range = kSamples,
     .help = "Camera rays for each pixel. Four times as many halve the noise"},
    {.name = "time_limit",
     .range = {0.001, 1e9},
     .unit = "s",
     .help = R"(Takes as many samples as fit in this time, up to any "samples" that the job gives)"},
    {.name = "preview",
     .type = Type::kBoolean,
     .help = "Whether rough pictures are written meanwhile. An animation starts with a few spread-out frames"},
    {.name = "seed",
     .type = Type::kInteger,
     .fallback = "0",
     .range = {0, 0xFFFFFFFF},
     .help = "Picks another pattern of noise"},
    {.name = "animated_seed",
     .type = Type::kBoolean,
     .help = "Whether each frame has its own noise, which looks like film grain, but flickers once denoised"},
    {.name = "max_bounces",
     .type = Type::kInteger,
     .fallback = "8",
     .range = kBounces,
     .help = "How often light may bounce, not counting its way through glass. 0 is direct light only"},
    {.name = "limits",
     .type = Type::kObject,
     .object = &kLimits,
     .help = "Limits on each kind of bounce, as in Cycles"},
    {.name = "filter",
     .type = Type::kChoice,
     .fallback = R"("blackman_harris")",
     .choices = "box tent gaussian blackman_harris",
     .help = "How samples spread around a pixel's centre"},
    {.name = "filter_radius",
     .range = {0.001, 16},
     .unit = "pixels",
     .help = "How far they spread. By default 1.5, or 1 for tent. The box always covers just its own pixel"},
    {.name = "film_exposure", .range = {0, 1e12}, .help = "Multiplies the light before any effect, in .exr files too"},
    {.name = "clamp",
     .fallback = "false",
     .range = kRadianceLimit,
     .choices = "true false",
     .help = "Limits the radiance of indirect light, which removes fireflies but darkens caustics"},
    flag("adaptive", "Whether smooth parts of the picture stop early. It saves time, but can miss rare glints"),
    flag("denoise", "Whether Open Image Denoise cleans the picture"),
    flag("transparent", "Whether the background is left clear"),
    {.name = "transparent_glass",
     .type = Type::kBoolean,
     .help = "Whether a clear background is clear through polished glass too. By default it is"},
    {.name = "crop", .type = Type::kObject, .object = &kCrop, .help = "Renders only a part of the picture"},
    {.name = "passes",
     .type = Type::kChoice,
     .count = Count::kList,
     .fallback = "[]",
     .choices = "albedo normal depth object_id diffuse specular transmission volume emission background light_groups "
                "shadow_catcher position uv motion mist ambient_occlusion cryptomatte",
     .help = "Further layers of an .exr output"},
    {.name = "mist",
     .type = Type::kObject,
     .object = &kMist,
     .help = "For the mist pass. By default it grows evenly from the camera to the back of the scene"},
    {.name = "occlusion_distance",
     .range = kPassDistance,
     .unit = "m",
     .help = "How far the ambient_occlusion pass looks. By default a quarter of the way across the scene"},
    kExrKey,
    {.name = "fps", .fallback = "24", .range = {0.001, 10000}, .help = "Frames in a second of animation"},
    kEffects,
    tone_map(R"({"type": "pbr_neutral"})"),
});

inline constexpr auto kPostOptions = std::to_array<Parameter>({
    kind("post", R"("post")"),
    kExrKey,
    kEffects,
    // A photograph keeps its colours.
    tone_map(R"({"type": "standard"})"),
});

// The kind stays first.
template <size_t kOptions, size_t kOthers>
constexpr auto join(const std::array<Parameter, kOptions>& options, const std::array<Parameter, kOthers>& others) {
  std::array<Parameter, kOptions + kOthers> all{options[0]};
  std::copy(options.begin() + 1, options.end(), std::ranges::copy(others, all.begin() + 1).out);
  return all;
}

}  // namespace kiln::options
