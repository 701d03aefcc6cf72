"""Applies a saved compositor to each frame that `kiln` hands over. Pixels pass through files, as planes of floats."""

from pathlib import Path
from typing import TYPE_CHECKING

import bpy
import numpy as np

from .compositor import FILE_OUTPUT, LAYER_KEY, nodes_of, tree_of
from .context import Json
from .pixels import read_pixels, use_format
from .render_passes import Canvas, PassEngine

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
    _prepare(scene, width, height)
    while True:
        scene.frame_set(frame["frame"])
        bpy.ops.render.render(scene=scene.name)
        bpy.data.images["Render Result"].save_render(str(folder / "picture.exr"), scene=scene)
        np.ascontiguousarray(read_pixels(folder / "picture.exr")[::-1].transpose(2, 0, 1)).tofile(folder / "picture")
        channel.send({"frame": frame["frame"]})
        frame = channel.receive()


def _prepare(scene: bpy.types.Scene, width: int, height: int) -> None:
    render = scene.render
    render.use_border = render.use_stamp = render.use_freestyle = render.use_multiview = False
    render.use_single_layer = False
    render.compositor_device = "CPU"
    # Some nodes scale with the percentage, so it stays if it can.
    share = render.resolution_percentage
    if (render.resolution_x * share // 100, render.resolution_y * share // 100) != (width, height):
        render.resolution_x, render.resolution_y, render.resolution_percentage = width, height, 100
    use_format(render.image_settings, file_format="OPEN_EXR", color_mode="RGBA", color_depth="32", exr_codec="NONE")
    render.image_settings.color_management = "FOLLOW_SCENE"
    for layer in scene.view_layers:
        layer.use = layer.name == scene[LAYER_KEY]
    for node in nodes_of(tree_of(scene)):
        node.mute |= node.bl_idname == FILE_OUTPUT
    scene.collection.objects.link(scene.camera)
