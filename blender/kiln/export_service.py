"""Opens a file for `kiln render shot.blend`, and exports each frame that Kiln asks for."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from . import render_passes
from .compositor import Compositor
from .context import Json
from .export import export_frame, saved_layer, with_render_depsgraph

if TYPE_CHECKING:
    from .main import Channel


class RefusedError(Exception):
    """The file, or what was asked of it, cannot be rendered."""


def serve(channel: "Channel", request: Json) -> None:
    try:
        _open(request["file"], request["scripts"])
        scene = _choose("scene", request.get("scene"), list(bpy.data.scenes)) or bpy.context.scene
        view_layer = _choose("view layer", request.get("view_layer"), list(scene.view_layers))
        _set_camera(scene, request.get("camera"), request["needs_camera"])
    except RefusedError as error:
        channel.refuse(str(error))
        return
    render = scene.render
    if "size" in request:
        render.resolution_x, render.resolution_y = request["size"]
        render.resolution_percentage = 100
    if "shutter" in request:
        render.use_motion_blur, render.motion_blur_shutter = request["shutter"] > 0, request["shutter"]
        (view_layer or saved_layer(scene)).use_motion_blur = True
    if "shutter_position" in request:
        render.motion_blur_position = request["shutter_position"].upper()
    render.use_compositing &= request["compositor"]
    opened = {
        "current": scene.frame_current,
        "first": scene.frame_start,
        "last": scene.frame_end,
        "step": scene.frame_step,
    }
    # The engine decides which passes the compositor is offered.
    render.engine = "CYCLES"
    compositor = Compositor(scene, view_layer or saved_layer(scene))
    if compositor.changes_picture and not compositor.problems:
        compositor.save(Path(channel.folder) / "compositor.blend")
        opened["compositor_passes"] = render_passes.needed_for(compositor.passes)
    channel.send(opened)
    first = channel.receive()
    scene.frame_current = first["frame"]

    def export_frames(engine: bpy.types.RenderEngine, depsgraph: bpy.types.Depsgraph) -> None:
        asked = first
        while True:
            exported = export_frame(engine, depsgraph, Path(channel.folder), asked["name"])
            problems, warnings = exported.problems + compositor.problems, exported.warnings + compositor.warnings
            channel.send({"job": str(exported.job), "problems": problems, "warnings": warnings})
            asked = channel.receive()
            # Only what changes is evaluated again.
            engine.frame_set(asked["frame"], 0.0)

    try:
        with_render_depsgraph(scene, view_layer, lambda *given: channel.guarded(lambda: export_frames(*given)))
    except RuntimeError as error:
        channel.refuse(f"Blender will not render it: {_cause(error)}")


def _cause(error: RuntimeError) -> str:
    return str(error).strip().removeprefix("Error: ").replace("\n", "; ")


def _open(file: str, scripts: bool) -> None:
    if "\N{REPLACEMENT CHARACTER}" in file and not Path(file).exists():
        raise RefusedError("its path is not in UTF-8; rename the file or its folder")
    try:
        bpy.ops.wm.open_mainfile(filepath=file, use_scripts=scripts)
    except RuntimeError as error:
        # An operator raises whatever it has reported, even if it then carried on.
        if not bpy.data.filepath:
            raise RefusedError(
                f"Blender {bpy.app.version_string} cannot open it ({_cause(error)}). If a newer Blender saved it, set "
                "KILN_BLENDER to that one. If it is damaged, try the backup that Blender keeps beside it, as .blend1"
            ) from error


def _choose(noun: str, wanted: str | None, choices: list[Any]) -> Any:
    """The one with this name, or else with this number. None if none is wanted."""
    if wanted is None:
        return None
    names = [choice.name for choice in choices]
    if wanted in names:
        return choices[names.index(wanted)]
    if wanted.isdecimal() and int(wanted) < len(choices):
        return choices[int(wanted)]
    listed = ", ".join(f'"{name}"' for name in names)
    raise RefusedError(f'it has no {noun} "{wanted}"' + (f"; it has {listed}" if names else ""))


def _set_camera(scene: bpy.types.Scene, wanted: str | None, is_needed: bool) -> None:
    cameras = [candidate for candidate in scene.objects if candidate.type == "CAMERA"]
    if chosen := _choose("camera", wanted, cameras):
        scene.camera = chosen
        for marker in scene.timeline_markers:
            marker.camera = None
    scene.camera = scene.camera or next((marker.camera for marker in scene.timeline_markers if marker.camera), None)
    if scene.camera:
        return
    if is_needed and cameras:
        raise RefusedError(
            f'the scene "{scene.name}" has no active camera; choose one in Blender, or with '
            f'--set "camera.name={cameras[0].name}"'
        )
    if is_needed:
        raise RefusedError(
            f'the scene "{scene.name}" has no camera; add one in Blender, or let Kiln frame the view with '
            "--set camera.azimuth=30"
        )
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
