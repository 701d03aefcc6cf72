"""Has Cycles draw a Hosek / Wilkie sky as a panorama. That model is a large fitted table, which only Blender has.

A Blender that is rendering cannot start another render, so a second one runs this file.
"""

import hashlib
import json
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

import bpy

# The sky has no sun disc, and nothing else that is sharp.
_SIZE = 1024, 512


class SkyError(Exception):
    pass


def sky_picture(node: bpy.types.Node, folder: Path) -> Path:
    settings = json.dumps(
        {"sun_direction": node.sun_direction[:], "turbidity": node.turbidity, "ground_albedo": node.ground_albedo}
    )
    path = folder.absolute() / f"sky_{hashlib.sha256(settings.encode()).hexdigest()[:16]}.exr"
    if not path.exists():
        options = ["--background", "--factory-startup", "--python-exit-code", "1", "--python", __file__]
        command = [bpy.app.binary_path, *options, "--", settings, str(path)]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if done.returncode != 0:
            raise SkyError(done.stderr.decode(errors="replace").strip()[-200:])
    return path


def _draw(settings: dict[str, Any], path: str) -> None:
    scene = bpy.context.scene
    for each in list(scene.objects):
        if each != scene.camera:
            bpy.data.objects.remove(each)
    tree = scene.world.node_tree
    sky = tree.nodes.new("ShaderNodeTexSky")
    for name, value in ({"sky_type": "HOSEK_WILKIE"} | settings).items():
        setattr(sky, name, value)
    tree.links.new(sky.outputs[0], tree.get_output_node("CYCLES").inputs["Surface"])

    # The middle of an environment texture lies along +X.
    scene.camera.rotation_euler = (math.pi / 2, 0, -math.pi / 2)
    scene.camera.data.type, scene.camera.data.panorama_type = "PANO", "EQUIRECTANGULAR"
    render, cycles = scene.render, scene.cycles
    render.engine = "CYCLES"
    render.resolution_x, render.resolution_y = _SIZE
    cycles.samples, cycles.filter_width, cycles.use_denoising = 1, 0.01, False
    scene.world.cycles.sampling_method = "NONE"
    render.image_settings.file_format, render.image_settings.color_mode = "OPEN_EXR", "RGB"
    bpy.ops.render.render()
    bpy.data.images["Render Result"].save_render(path)


if __name__ == "__main__":
    _draw(json.loads(sys.argv[-2]), sys.argv[-1])
