"""A scene's render settings, as the keys of a job. They are Cycles' own, whichever engine the file was saved with."""

import bpy

from .context import Export, Json

MOST_BOUNCES = 256
MOST_SAMPLES = 1 << 20
FARTHEST = 1e15
# For each filter, Kiln's radius as a share of Cycles' width. Kiln cuts a Gaussian off at three standard deviations.
FILTER_RADII = {"BOX": None, "GAUSSIAN": 0.75, "BLACKMAN_HARRIS": 1.0}


def settings(export: Export) -> Json:
    render, cycles = export.scene.render, export.scene.cycles
    radius = FILTER_RADII[cycles.pixel_filter_type]
    job = {
        "size": list(export.size),
        "crop": _crop(export),
        "fps": render.fps / render.fps_base,
        "samples": min(_samples(export), MOST_SAMPLES),
        "seed": cycles.seed,
        "animated_seed": cycles.use_animated_seed or _may_animate_seed(export.scene.original),
        "adaptive": cycles.use_adaptive_sampling,
        "denoise": cycles.use_denoising and export.view_layer.cycles.use_denoising,
        "filter": cycles.pixel_filter_type.lower(),
        "filter_radius": radius and radius * cycles.filter_width,
        "transparent": render.film_transparent,
        "transparent_glass": cycles.film_transparent_glass,
        **_pass_distances(export.world),
        "film_exposure": None if cycles.film_exposure == 1 else cycles.film_exposure,
        "clamp": _clamp(cycles.sample_clamp_indirect),
        "max_bounces": min(cycles.max_bounces, MOST_BOUNCES),
        "limits": {
            "diffuse_bounces": min(cycles.diffuse_bounces, MOST_BOUNCES),
            "glossy_bounces": min(cycles.glossy_bounces, MOST_BOUNCES),
            "transmission_bounces": min(cycles.transmission_bounces, MOST_BOUNCES),
            # From Blender 5.0, the last surface that the limit allows shows only what glows behind it.
            "transparent_bounces": max(cycles.transparent_max_bounces - (bpy.app.version >= (5, 0)), 0),
            "transparent_shadow_bounces": cycles.transparent_max_bounces,
            "volume_bounces": min(cycles.volume_bounces, MOST_BOUNCES),
            "reflective_caustics": cycles.caustics_reflective,
            "refractive_caustics": cycles.caustics_refractive,
            "filter_glossy": cycles.blur_glossy,
            "clamp_direct": _clamp(cycles.sample_clamp_direct),
            "clamp_by_mean": True,
            "short_walks": True,
        },
    }
    return {key: value for key, value in job.items() if value is not None}


def _may_animate_seed(scene: bpy.types.Scene) -> bool:
    motion = scene.animation_data
    return bool(motion and (motion.action or motion.drivers.find("cycles.seed")))


def _pass_distances(world: bpy.types.World | None) -> Json:
    if not world:
        return {}
    mist = world.mist_settings
    return {
        "mist": {"start": min(mist.start, FARTHEST), "depth": _distance(mist.depth), "falloff": mist.falloff.lower()},
        "occlusion_distance": _distance(world.light_settings.distance or FARTHEST),
    }


def _distance(metres: float) -> float:
    return min(max(metres, 1e-9), FARTHEST)


def _clamp(limit: float) -> float | None:
    return max(limit, 1e-6) if limit > 0 else None


def _samples(export: Export) -> int:
    cycles, own = export.scene.cycles, export.view_layer.samples
    if own == 0 or cycles.use_layer_samples == "IGNORE":
        return int(cycles.samples)
    return int(min(own, cycles.samples) if cycles.use_layer_samples == "BOUNDED" else own)


def border(render: bpy.types.RenderSettings, width: int, height: int) -> tuple[int, int, int, int]:
    """The render region's left, right, bottom and top, in pixels."""
    left, right = int(render.border_min_x * width), int(render.border_max_x * width)
    return left, right, int(render.border_min_y * height), int(render.border_max_y * height)


def _crop(export: Export) -> Json | None:
    render, (width, height) = export.scene.render, export.size
    left, right, bottom, top = border(render, width, height)
    if not render.use_border or (right - left, top - bottom) == (width, height):
        return None
    left, top = min(left, width - 1), max(top, 1)
    size = [max(right - left, 1), max(top - bottom, 1)]
    return {"position": [left, height - top], "size": size, "keep_frame": not render.use_crop_to_border}
