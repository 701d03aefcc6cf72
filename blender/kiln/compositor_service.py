"""Applies a saved compositor to each frame that `kiln` hands over. Pixels pass through files, as planes of floats."""

from pathlib import Path
from typing import TYPE_CHECKING

import bpy
import numpy as np

from .compositor import FILE_OUTPUT, LAYER_KEY, nodes_of, tree_of
from .context import Json
from .pixels import read_pixels, use_format
from .render_passes import Canvas, PassEngine
from .settings import border

if TYPE_CHECKING:
    from .main import Channel


def serve(channel: "Channel", _: Json) -> None:
    folder = Path(channel.folder)
    frame = channel.receive()
    width, height = frame["size"]

    class Replay(PassEngine):
        bl_idname = "KILN_REPLAY"
        bl_label = "Kiln's frames"

        def render(self, depsgraph: bpy.types.Depsgraph) -> None:
            def show() -> None:
                planes = np.fromfile(folder / "layers", np.float32).reshape(-1, height, width)
                Canvas(self, depsgraph).show(0, 0, frame["channels"], planes)

            channel.guarded(show)

    bpy.utils.register_class(Replay)
    bpy.ops.wm.open_mainfile(filepath=str(folder / "compositor.blend"), load_ui=False, use_scripts=False)
    scene = next(scene for scene in bpy.data.scenes if LAYER_KEY in scene)
    scene.render.engine = Replay.bl_idname
    region = _fit(scene.render, width, height)
    _prepare(scene)
    while True:
        scene.frame_set(frame["frame"])
        bpy.ops.render.render(scene=scene.name)
        bpy.data.images["Render Result"].save_render(str(folder / "picture.exr"), scene=scene)
        picture = read_pixels(folder / "picture.exr")[region]
        np.ascontiguousarray(picture[::-1].transpose(2, 0, 1)).tofile(folder / "picture")
        channel.send({"frame": frame["frame"]})
        frame = channel.receive()


def _fit(render: bpy.types.RenderSettings, width: int, height: int) -> tuple[slice, slice]:
    """Keeps the file's percentage and render region, which some nodes go by, unless the job has changed the size.

    Returns where Kiln's pixels lie in the compositor's result.
    """
    columns, rows = (side * render.resolution_percentage // 100 for side in (render.resolution_x, render.resolution_y))
    left, right, bottom, top = border(render, columns, rows)
    render.use_border &= (right - left, top - bottom) == (width, height)
    if render.use_border and not render.use_crop_to_border:
        return slice(bottom, top), slice(left, right)
    if not render.use_border and (columns, rows) != (width, height):
        render.resolution_x, render.resolution_y, render.resolution_percentage = width, height, 100
    return slice(None), slice(None)


def _prepare(scene: bpy.types.Scene) -> None:
    render = scene.render
    render.use_stamp = render.use_freestyle = render.use_multiview = False
    render.use_single_layer = False
    render.compositor_device = "CPU"
    use_format(render.image_settings, file_format="OPEN_EXR", color_mode="RGBA", color_depth="32", exr_codec="NONE")
    render.image_settings.color_management = "FOLLOW_SCENE"
    for layer in scene.view_layers:
        layer.use = layer.name == scene[LAYER_KEY]
    for node in nodes_of(tree_of(scene)):
        node.mute |= node.bl_idname == FILE_OUTPUT
    scene.collection.objects.link(scene.camera)
