#include "job/declarations.h"

#include <array>

#include "scene/frames.h"
#include "scene/options.h"
#include "scene/terrain/terrain_bake.h"
#include "shaders/families.h"

namespace kiln {
namespace {

constexpr auto kStagingKeys = keys_of<CheckedRenderJob>(
    key<&CheckedRenderJob::scene>(
        {.name = "scene", .type = Type::kFile, .help = "A model with its own camera and lights, or a .blend"}),
    key<&CheckedRenderJob::blender>({.name = "blender",
                                     .type = Type::kObject,
                                     .object = &kBlenderDeclaration,
                                     .help = "For a .blend scene, which supplies the defaults of the other keys"}),
    kUp, kSubscene, kVariant, kAnimation,
    key<&CheckedRenderJob::objects>({.name = "objects",
                                     .type = Type::kVariant,
                                     .count = Count::kList,
                                     .choices = "shape",
                                     .family = object_family,
                                     .help = "Shapes, further models and terrains"}),
    key<&CheckedRenderJob::materials>(
        {.name = "materials",
         .type = Type::kVariant,
         .count = Count::kNamed,
         .family = material_family,
         .help =
             R"(Materials by name, or "*" for all. One with a type replaces a model's, and one without changes only its keys)"}),
    key<&CheckedRenderJob::lights>({.name = "lights",
                                    .type = Type::kVariant,
                                    .count = Count::kList,
                                    .family = light_family,
                                    .help = "Lights, besides those of models"}),
    key<&CheckedRenderJob::light_scale>(
        {.name = "light_scale",
         .fallback = R"("auto")",
         .range = {0, 1e12},
         .choices = "auto",
         .help = R"(Multiplies the lights of models. "auto" dims them if they would burn the picture out)"}),
    key<&CheckedRenderJob::camera>({.name = "camera",
                                    .type = Type::kObject,
                                    .object = &kCameraDeclaration,
                                    .help = "By default the model's first camera, or else a view that fits the scene"}),
    key<&CheckedRenderJob::subdivision>({.name = "subdivision",
                                         .type = Type::kObject,
                                         .object = &kSubdivisionDeclaration,
                                         .help = "For the materials that have a displacement"}),
    key<&CheckedRenderJob::environment>(
        {.name = "environment",
         .type = Type::kObject,
         .object = &kEnvironmentDeclaration,
         .help = "The light from all around. By default none, or a studio if the scene has no other light"}),
    key<&CheckedRenderJob::fog>(
        {.name = "fog", .type = Type::kObject, .object = &kFogDeclaration, .help = "Fog or haze that fills the scene"}),
    key<&CheckedRenderJob::floor>(
        {.name = "floor",
         .type = Type::kChoice,
         .choices = "true false shadow",
         .help =
             R"(An endless floor, or with "shadow" only the shadows on one. By default, a lone model in the studio has a floor)"}),
    key<&CheckedRenderJob::frames>(
        {.name = "frames",
         .type = Type::kText,
         .choices = kOrNumber,
         .help = R"(The frames of an animation to render, as "1-100", "1-100x5", "3,7-9" or "all")"}),
    key<&CheckedRenderJob::turntable>({.name = "turntable",
                                       .type = Type::kInteger,
                                       .range = {1, kMaxFrames},
                                       .unit = "frames",
                                       .help = "Turns the scene once around, under fixed lights"}),
    key<&CheckedRenderJob::shutter>(
        {.name = "shutter",
         .range = {0, 100},
         .unit = "frames",
         .help =
             "How long each frame is exposed, which blurs what moves. Film uses 0.5. By default 0, or a .blend's own"}),
    key<&CheckedRenderJob::motion_blur>({.name = "motion_blur",
                                         .type = Type::kObject,
                                         .object = &kMotionBlurDeclaration,
                                         .help = "With a shutter: how it opens and closes"}));
constexpr Section kStaging("", "", kStagingKeys);

constexpr auto kRenderJobParameters = options::join(options::kRenderOptions, kStagingKeys.parameters);
constexpr auto kPostJobParameters = options::join(
    options::kPostOptions,
    std::array{Parameter{.name = "image", .type = Type::kFile, .required = true, .help = "The picture to work on"}});

constexpr Declaration kRenderJob{"render", "A picture or an animation of a scene", kRenderJobParameters};
constexpr Declaration kPostJob{"post", "Effects and a tone map on an existing picture", kPostJobParameters};

}  // namespace

const Declaration& render_job_declaration() { return kRenderJob; }
const Declaration& post_job_declaration() { return kPostJob; }

std::vector<const Declaration*> job_family() { return {&kRenderJob, &kPostJob, &terrain_job_declaration()}; }

CheckedRenderJob CheckedRenderJob::read(const Value& checked, const Value& written) {
  CheckedRenderJob job = kStaging.read(checked);
  job.options = RenderOptions::of_job(checked);
  if (written["clamp"] == false && job.options.limits) {
    job.options.limits->filter_glossy = 0;
    job.options.limits->clamp_direct.reset();
  }
  job.written_materials = written["materials"];
  job.has_chosen_size = written.has("size");
  job.has_chosen_samples = written.has("samples");
  return job;
}

}  // namespace kiln
