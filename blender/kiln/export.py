"""Writes a frame of a Blender scene as a job that `kiln render` takes."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, TypeVar

import bpy

from . import camera, lights, omissions, settings, stylised, subdivision, view_transform
from .arrays import ArrayFile
from .context import Export, Json
from .instances import SceneWriter
from .motion_blur import exposure, shutter_settings

Result = TypeVar("Result")

SCENE_FORMAT = 1


class Exported(NamedTuple):
    job: Path
    # With any of these, the picture would not be the one that Cycles gives.
    problems: list[str]
    warnings: list[str]


def export_frame(
    engine: bpy.types.RenderEngine,
    depsgraph: bpy.types.Depsgraph,
    folder: Path,
    name: str = "frame",
    *,
    with_tone_map: bool = True,
) -> Exported:
    """Writes NAME.json, and the files that it needs, in a folder that exists. `depsgraph` is the engine's."""
    shutter = shutter_settings(depsgraph)
    with exposure(engine, depsgraph) as motion:
        return _write(Export(depsgraph, folder.absolute(), motion), name, shutter, with_tone_map)


def _write(export: Export, name: str, shutter: Json, with_tone_map: bool) -> Exported:
    job, scene, data = (export.folder / f"{name}.{extension}" for extension in ("json", "kscene", "bin"))
    omissions.report(export)
    environment = lights.environment(export)
    with data.open("wb") as stream:
        writer = SceneWriter(export, ArrayFile(stream))
        content = writer.write()
    scene.write_text(json.dumps({"version": SCENE_FORMAT, "data": data.name, **content}))
    view = {"camera": camera.camera(export), "post": stylised.post_effects(export.scene)}
    view["subdivision"] = subdivision.settings(export)
    if with_tone_map:
        view["tonemap"] = view_transform.tone_map(export)
    lighting = {"lights": writer.lights, "environment": environment, "floor": False}
    job.write_text(json.dumps({"scene": scene.name, **settings.settings(export), **shutter, **view, **lighting}))
    return Exported(job, export.problems, export.warnings)


def export_scene(scene: bpy.types.Scene, folder: Path, view_layer: bpy.types.ViewLayer | None = None) -> Exported:
    """Exports the current frame from outside a render. By default the view layer is the one that Blender would save."""
    return with_render_depsgraph(scene, view_layer, lambda engine, depsgraph: export_frame(engine, depsgraph, folder))


def with_render_depsgraph(
    scene: bpy.types.Scene,
    view_layer: bpy.types.ViewLayer | None,
    work: Callable[[bpy.types.RenderEngine, bpy.types.Depsgraph], Result],
) -> Result:
    """Only a render engine is given a scene at its render settings."""
    results: list[Result] = []
    errors: list[Exception] = []

    class ExportEngine(bpy.types.RenderEngine):
        bl_idname = "KILN_EXPORT"
        bl_label = "Kiln's exporter"
        bl_use_shading_nodes_custom = False
        # Or Blender would run the sequencer, or a compositor that reads no render, in its place.
        bl_use_postprocess = False

        def render(self, depsgraph: bpy.types.Depsgraph) -> None:
            try:
                # A stereo scene comes once for each eye.
                if not results and not errors:
                    results.append(work(self, depsgraph))
            except Exception as error:
                errors.append(error)

    chosen = view_layer or saved_layer(scene)
    with ExitStack() as undo:
        bpy.utils.register_class(ExportEngine)
        undo.callback(bpy.utils.unregister_class, ExportEngine)
        changes = [(scene.render, "engine", ExportEngine.bl_idname), (scene.render, "use_single_layer", False)]
        for owner, name, value in changes + [(layer, "use", layer == chosen) for layer in scene.view_layers]:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)
        bpy.ops.render.render(scene=scene.name)
    if errors:
        raise errors[0]
    return results[0]


def saved_layer(scene: bpy.types.Scene) -> bpy.types.ViewLayer:
    if scene.render.use_single_layer and scene == bpy.context.scene:
        return bpy.context.view_layer
    return next((layer for layer in scene.view_layers if layer.use), scene.view_layers[0])
