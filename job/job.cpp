#include "job/job.h"

#include <algorithm>

#include "core/error.h"
#include "image_io/read_image.h"
#include "import/blend/blender_process.h"
#include "import/files.h"
#include "job/declarations.h"
#include "job/job_file.h"
#include "job/staging/material_changes.h"
#include "job/staging/staging.h"
#include "scene/settings.h"
#include "shaders/families.h"

namespace kiln {
namespace {

// Only the client reads a tone map's files, but it may do so from another folder.
Value with_absolute_paths(const Value& tone_map) {
  return check_variant(tone_map_family, tone_map, {.import_file = [](const Parameter&, const std::string& path) {
                         return Value(std::filesystem::absolute(path).string());
                       }});
}

// `--set tonemap.exposure=1` should not have to name the usual tone map.
Value check_job(const Declaration& declaration, Value written, const CheckContext& context) {
  if (const Value given = written["tonemap"]; given.is_object() && !given.has("type")) {
    const Parameter& tone_map = *std::ranges::find(declaration.parameters, "tonemap", &Parameter::name);
    written = written.with("tonemap", given.with("type", Value::parse(tone_map.fallback)["type"]));
  }
  const Value job = check_object(declaration, written, context);
  return job.with("tonemap", with_absolute_paths(job["tonemap"]));
}

Value import_post_job(const JobFile& file, ImportLog& log, BlobSink& blobs) {
  PostSettings settings;
  std::string path;
  FieldReader job(check_job(post_job_declaration(), file.written(), file.context()));
  job.required("post", settings.effects);
  job.required("tonemap", settings.tone_map);
  job.optional("exr", settings.exr);
  job.required("image", path);
  const std::string picture = read_file(path);
  const Warn warn = [&](std::string_view warning) { log.warn(path, warning); };
  settings.image = reading(shown(path), [&] { return import_picture(picture, blobs, settings.effects, warn); });
  return to_stored(settings);
}

// A material without a type is checked later, against the type of each material that it changes.
Value without_material_edits(const Value& written) {
  Value materials = written["materials"];
  if (!materials.is_object()) return written;
  for (const auto& [name, material] : materials.entries()) {
    if (is_edit(material)) materials = materials.with(name, {});
  }
  return written.with("materials", materials);
}

Value import_render_job(const JobFile& file, ImportLog& log, BlobSink& blobs, MipmapCache* mipmaps,
                        const std::stop_token& stop, const ExportedFrames& exported, std::string& compositor) {
  Pictures pictures(log, mipmaps);
  CheckContext context = file.context();
  context.import_file = [&](const Parameter& parameter, const std::string& written) {
    const Value path = file.context().import_file(parameter, written);
    return parameter.type == Type::kImage ? Value(pictures.add_file(path.text())) : path;
  };
  const Value scene = file.written()["scene"];
  const bool is_blend = scene.is_text() && is_blend_file(scene.text());
  const auto stage = [&](const Value& written, FrameSequence* sequence) {
    const Value checked = check_job(render_job_declaration(), without_material_edits(written), context);
    CheckedRenderJob job = CheckedRenderJob::read(checked, written);
    job.is_bare_model = file.is_bare_model() && !is_blend;
    if (job.has_chosen_size) check_crop(job.options, context);

    RenderSettings settings = stage_job({job, context, log, pictures, blobs, sequence});
    check_crop(settings, context);
    return settings;
  };
  RenderSettings settings =
      is_blend ? stage_blend_job(file, log, stop, exported, stage, compositor) : stage(file.written(), nullptr);
  settings.texture_tiles = pictures.tiles();
  return stored_settings(settings);
}

}  // namespace

Job load_job(const JobRequest& request, BlobSink& blobs, const std::stop_token& stop, MipmapCache* mipmaps) {
  ImportLog log;
  const JobFile file(request.file, request.overrides, log, request.shows_terrain);
  const std::string kind = file.kind();
  Value settings;
  std::string compositor;
  if (kind == "terrain") {
    settings = file.import_terrain(blobs);
  } else {
    settings = check_settings(
        kind == "post" ? import_post_job(file, log, blobs)
                       : import_render_job(file, log, blobs, mipmaps, stop, request.exported_frame, compositor));
  }
  return {.settings = settings, .warnings = log.warnings(), .files = log.files(), .compositor = std::move(compositor)};
}

}  // namespace kiln
