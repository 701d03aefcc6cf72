#include "scene/declarations.h"

#include <algorithm>
#include <array>

#include "scene/image/picture_setting.h"
#include "scene/staging/camera.h"
#include "scene/staging/environment.h"
#include "scene/staging/frames.h"
#include "scene/staging/lights.h"
#include "scene/staging/objects.h"
#include "scene/terrain/terrain_job.h"
#include "shaders/families.h"

namespace kiln {
namespace {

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

constexpr Parameter kEffects{.name = "post",
                             .type = Type::kVariant,
                             .count = Count::kList,
                             .fallback = "[]",
                             .family = effect_family,
                             .help = "Effects, which run on workers, in order"};

constexpr auto kCropParameters = std::to_array<Parameter>({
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
});
constexpr Declaration kCrop{"crop", "A part of the picture", kCropParameters};

// These go from a render job to its settings as they are.
constexpr auto kRenderOptions = std::to_array<Parameter>({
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
     .range = {1, 1 << 20},
     .help = "Camera rays for each pixel. Four times as many halve the noise"},
    {.name = "seed",
     .type = Type::kInteger,
     .fallback = "0",
     .range = {0, 0xFFFFFFFF},
     .help = "Picks another pattern of noise"},
    {.name = "max_bounces",
     .type = Type::kInteger,
     .fallback = "8",
     .range = {0, 256},
     .help = "How often light may bounce, not counting its way through glass. 0 is direct light only"},
    {.name = "filter",
     .type = Type::kChoice,
     .fallback = R"("blackman_harris")",
     .choices = "box tent gaussian blackman_harris",
     .help = "How samples spread around a pixel's centre"},
    {.name = "clamp",
     .fallback = "false",
     .range = {1e-6, 1e12},
     .choices = "true false",
     .help = "Limits the radiance of indirect light, which removes fireflies but darkens caustics"},
    flag("adaptive", "Whether smooth parts of the picture stop early. It saves time, but can miss rare glints"),
    flag("denoise", "Whether Open Image Denoise cleans the picture"),
    flag("transparent", "Whether the background is left clear"),
    {.name = "crop", .type = Type::kObject, .object = &kCrop, .help = "Renders only a part of the picture"},
    {.name = "passes",
     .type = Type::kChoice,
     .count = Count::kList,
     .fallback = "[]",
     .choices = "albedo normal depth object_id",
     .help = "Further layers of an .exr output"},
    {.name = "fps", .fallback = "24", .range = {0.001, 10000}, .help = "Frames in a second of animation"},
    kEffects,
    tone_map(R"({"type": "pbr_neutral"})"),
});

constexpr auto kStaging = std::to_array<Parameter>({
    {.name = "scene", .type = Type::kFile, .help = "A model, with its own camera and lights"},
    kUp,
    kSubscene,
    kVariant,
    kAnimation,
    {.name = "objects",
     .type = Type::kVariant,
     .count = Count::kList,
     .choices = "shape",
     .family = object_family,
     .help = "Shapes, further models and terrains"},
    {.name = "materials",
     .type = Type::kVariant,
     .count = Count::kNamed,
     .family = material_family,
     .help =
         R"(Materials by name, or "*" for all. One with a type replaces a model's, and one without changes only its keys)"},
    {.name = "lights",
     .type = Type::kVariant,
     .count = Count::kList,
     .family = light_family,
     .help = "Lights, besides those of models"},
    {.name = "light_scale",
     .fallback = R"("auto")",
     .range = {0, 1e12},
     .choices = "auto",
     .help = R"(Multiplies the lights of models. "auto" dims them if they would burn the picture out)"},
    {.name = "camera",
     .type = Type::kObject,
     .object = &kCameraDeclaration,
     .help = "By default the model's first camera, or else a view that fits the scene"},
    {.name = "environment",
     .type = Type::kObject,
     .object = &kEnvironmentDeclaration,
     .help = "The light from all around. By default none, or a studio if the scene has no other light"},
    {.name = "floor",
     .type = Type::kChoice,
     .choices = "true false shadow",
     .help =
         R"(An endless floor, or with "shadow" only the shadows on one. By default, a lone model in the studio has a floor)"},
    {.name = "frames",
     .type = Type::kText,
     .choices = kOrNumber,
     .help = R"(The frames of an animation to render, as "1-100", "1-100x5", "3,7-9" or "all")"},
    {.name = "turntable",
     .type = Type::kInteger,
     .range = {1, kMaxFrames},
     .unit = "frames",
     .help = "Turns the scene once around, under fixed lights"},
});

constexpr auto kFrameParameters = std::to_array<Parameter>({
    {.name = "number", .type = Type::kInteger, .required = true, .range = {-kMeterReach, kLastFrame + kMeterReach}},
    {.name = "scene", .type = Type::kImage, .required = true},
    {.name = "assets", .type = Type::kImage, .count = Count::kList},
});
constexpr Declaration kFrame{.name = "frame", .parameters = kFrameParameters};

// In settings, kImage stands for the name of any blob.
constexpr auto kImported = std::to_array<Parameter>({
    {.name = "frames", .type = Type::kObject, .count = Count::kList, .required = true, .object = &kFrame},
    {.name = "assets", .type = Type::kImage, .count = Count::kList, .required = true},
    {.name = "meter_frames", .type = Type::kObject, .count = Count::kList, .object = &kFrame},
    {.name = "environment_map", .type = Type::kImage},
    {.name = "material_types", .type = Type::kText, .count = Count::kList, .required = true},
    flag("animated", ""),
});

constexpr auto kPostOptions = std::to_array<Parameter>({
    kind("post", R"("post")"),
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

constexpr auto kRenderJobParameters = join(kRenderOptions, kStaging);
constexpr auto kRenderSettingsParameters = join(kRenderOptions, kImported);
constexpr auto kPostJobParameters = join(
    kPostOptions,
    std::array{Parameter{.name = "image", .type = Type::kFile, .required = true, .help = "The picture to work on"}});
constexpr auto kPostSettingsParameters = join(
    kPostOptions, std::array{Parameter{.name = "image", .type = Type::kObject, .required = true, .object = &kPicture}});

constexpr Declaration kRenderJob{"render", "A picture or an animation of a scene", kRenderJobParameters};
constexpr Declaration kPostJob{"post", "Effects and a tone map on an existing picture", kPostJobParameters};
constexpr Declaration kRenderSettings{.name = "render", .parameters = kRenderSettingsParameters};
constexpr Declaration kPostSettings{.name = "post", .parameters = kPostSettingsParameters};

}  // namespace

const Declaration& render_job_declaration() { return kRenderJob; }
const Declaration& post_job_declaration() { return kPostJob; }
const Declaration& render_settings_declaration() { return kRenderSettings; }
const Declaration& post_settings_declaration() { return kPostSettings; }

std::vector<const Declaration*> job_family() { return {&kRenderJob, &kPostJob, &terrain_job_declaration()}; }

}  // namespace kiln
