"""The scene's camera, as the "camera" of a job."""

import math

import mathutils

from .context import TO_Y_UP, Export, Json, named


def camera(export: Export) -> Json:
    data, (width, height) = export.camera.data, export.size
    render = export.scene.render
    is_plain = not (data.shift_x or data.shift_y or data.dof.use_dof or data.type == "PANO")
    if not is_plain or render.pixel_aspect_x != render.pixel_aspect_y:
        export.problem(named("camera", export.camera), "Kiln has only plain perspective and orthographic views")
    position, rotation, _ = (TO_Y_UP @ export.camera.matrix_world).decompose()
    fits_height = data.sensor_fit == "VERTICAL" or (data.sensor_fit == "AUTO" and height > width)
    share = 1 if fits_height else height / width
    view = {
        "position": list(position),
        "look_at": [a + b for a, b in zip(position, rotation @ mathutils.Vector((0, 0, -1)), strict=True)],
        "up": list(rotation @ mathutils.Vector((0, 1, 0))),
    }
    if data.type == "ORTHO":
        return view | {"orthographic": True, "height": data.ortho_scale * share}
    sensor = data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width
    return view | {"fov": math.degrees(2 * math.atan(sensor * share / 2 / data.lens))}
