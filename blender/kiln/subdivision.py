"""What Kiln must know to dice and displace a mesh as Cycles does."""

from collections.abc import Iterable

import bpy

from .camera import camera
from .context import Export, Json, named

MOST_LEVELS = 16


def settings(export: Export) -> Json:
    """The "subdivision" of a job."""
    cycles = export.scene.cycles
    chosen: Json = {"dicing_rate": cycles.dicing_rate, "offscreen_scale": min(cycles.offscreen_dicing_scale, 1e6)}
    if cycles.dicing_camera:
        chosen["camera"] = camera(export, export.evaluated(cycles.dicing_camera))
    return chosen


def subdivision(export: Export, owner: bpy.types.Object, materials: Iterable[Json]) -> Json | None:
    """None for a mesh that is rendered as it is. The mesh has already been subdivided by its modifier's own levels."""
    modifier = _adaptive_modifier(export, owner)
    smooth = bool(modifier and modifier.subdivision_type == "CATMULL_CLARK")
    if not smooth and not any("displacement" in material for material in materials):
        return None
    if not modifier:
        return {"edge_length": 0}
    render = export.scene.render
    levels = min(modifier.render_levels, render.simplify_subdivision_render if render.use_simplify else MOST_LEVELS)
    # Kiln curves the surface through the vertices that Blender has put on it, so it needs some.
    if smooth and levels == 0:
        export.problem(named("object", owner), "adaptive Catmull-Clark subdivision needs Levels Render of 1 or more")
    in_pixels = getattr(modifier, "adaptive_space", "PIXEL") == "PIXEL"
    if in_pixels:
        size = modifier.adaptive_pixel_size if bpy.app.version >= (5, 0) else owner.cycles.dicing_rate
        length = max(size, 0.1 / export.scene.cycles.dicing_rate)
    else:
        length = modifier.adaptive_object_edge_length
    most = min(export.scene.cycles.max_subdivisions, MOST_LEVELS)
    return {"edge_length": length, "in_pixels": in_pixels, "levels": most, "smooth": smooth}


def _adaptive_modifier(export: Export, owner: bpy.types.Object) -> bpy.types.SubsurfModifier | None:
    last = owner.modifiers[-1] if owner.modifiers else None
    if last is None or last.type != "SUBSURF" or not last.show_render:
        return None
    if bpy.app.version >= (5, 0):
        return last if last.use_adaptive_subdivision else None
    return last if export.scene.cycles.feature_set == "EXPERIMENTAL" and owner.cycles.use_adaptive_subdivision else None
