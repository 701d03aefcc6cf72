"""A camera, as the "camera" of a job."""

import math

import bpy
import mathutils

from .context import TO_Y_UP, Export, Json, named

# Blender's clipping distances reach far beyond what a job takes.
FARTHEST = 1e30


def camera(export: Export, owner: bpy.types.Object | None = None) -> Json:
    """The scene's own, unless another evaluated object is given."""
    owner = owner or export.camera
    width, height = export.size
    render = export.scene.render
    pixel_aspect = render.pixel_aspect_x / render.pixel_aspect_y
    view = _placing(export, owner) | {"pixel_aspect": pixel_aspect}
    if owner == export.camera:
        view |= _motion(export)
    data = owner.data
    # Any object can be the scene's camera.
    if not isinstance(data, bpy.types.Camera):
        lens = 16 / math.tan(data.spot_size / 2) if isinstance(data, bpy.types.SpotLight) else 50
        return view | {"focal_length": max(lens, 1e-3)}
    if data.type == "CUSTOM":
        export.problem(named("camera", owner), "Kiln has no Custom lens")

    view |= {
        "focal_length": data.lens,
        "sensor_fit": data.sensor_fit.lower(),
        "sensor_size": data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width,
        "near": min(data.clip_start, FARTHEST / 2),
        "far": min(max(data.clip_end, data.clip_start * (1 + 1e-6)), FARTHEST),
        **_depth_of_field(export, owner),
    }
    if data.type == "PANO":
        return view | {"panorama": _panorama(data), "shift": [data.shift_x, data.shift_y]}
    # The shift and the orthographic scale are measured along the side that the sensor fits.
    shape = width * pixel_aspect / height
    fits_width = data.sensor_fit == "HORIZONTAL" or (data.sensor_fit == "AUTO" and shape > 1)
    heights = shape if fits_width else 1
    view["shift"] = [data.shift_x * heights / shape, data.shift_y * heights]
    if data.type == "ORTHO":
        view |= {"orthographic": True, "height": max(data.ortho_scale / heights, 1e-9)}
    return view


def _placing(export: Export, owner: bpy.types.Object) -> Json:
    matrix = TO_Y_UP @ owner.matrix_world
    right, up, back = (matrix.col[axis].xyz.normalized() for axis in range(3))
    if not up.cross(back).length:
        export.problem(named("camera", owner), "its scale is zero")
        right, up, back = mathutils.Matrix.Identity(3)
    position = list(matrix.translation)
    return {
        "position": position,
        "look_at": [start - step for start, step in zip(position, back, strict=True)],
        "up": list(up),
        "mirror": right.dot(up.cross(back)) < 0,
    }


def _motion(export: Export) -> Json:
    """Each step is given in the space of the middle one."""
    steps = export.motion.camera_steps
    if all(step == steps[0] for step in steps):
        return {}
    middle = steps[len(steps) // 2]
    up, back = (middle.matrix.col[axis].xyz for axis in (1, 2))
    right = up.cross(back).normalized()
    to_own = mathutils.Matrix((right, back.cross(right).normalized(), back.normalized()))
    motion: list[Json] = [
        {
            "position": list(to_own @ (matrix.translation - middle.matrix.translation)),
            "direction": list(to_own @ -matrix.col[2].xyz.normalized()),
            "up": list(to_own @ matrix.col[1].xyz.normalized()),
            "zoom": min(max(lens / middle.lens, 1e-3), 1e3),
        }
        for matrix, lens in steps
    ]
    return {"motion": motion} if all(any(step["direction"]) for step in motion) else {}


def _depth_of_field(export: Export, owner: bpy.types.Object) -> Json:
    """The focus is given even where all is sharp, since a job may add an f-stop."""
    settings = owner.data.dof
    distance = settings.focus_distance
    if target := export.evaluated(settings.focus_object):
        place = target.matrix_world
        if target.pose and (bone := target.pose.bones.get(settings.focus_subtarget)):
            place = place @ bone.matrix
        axis = owner.matrix_world.col[2].xyz.normalized()
        distance = abs(axis.dot(place.translation - owner.matrix_world.translation))
    focus = {"focus_distance": min(max(distance, 1e-5), 1e12)}
    if not settings.use_dof:
        return focus
    return focus | {
        "f_stop": min(max(settings.aperture_fstop, 1e-5), 1e30),
        "blades": settings.aperture_blades,
        "blade_rotation": math.degrees(settings.aperture_rotation),
        "aperture_ratio": min(max(settings.aperture_ratio, 1e-6), 1e6),
    }


def _panorama(data: bpy.types.Camera) -> Json:
    def degrees(*names: str) -> list[float]:
        return [math.degrees(getattr(data, name)) for name in names]

    kind = data.panorama_type.lower().replace("mirrorball", "mirror_ball")
    panorama: Json = {"type": kind}
    if kind.startswith("fisheye"):
        panorama["fov"] = math.degrees(data.fisheye_fov)
    if kind == "equirectangular":
        panorama["longitude"] = degrees("longitude_min", "longitude_max")
        panorama["latitude"] = degrees("latitude_min", "latitude_max")
    elif kind == "fisheye_equisolid":
        panorama["focal_length"] = data.fisheye_lens
    elif kind == "fisheye_lens_polynomial":
        panorama["polynomial"] = [-term for term in degrees(*(f"fisheye_polynomial_k{power}" for power in range(5)))]
    elif kind == "central_cylindrical":
        panorama["longitude"] = degrees("central_cylindrical_range_u_min", "central_cylindrical_range_u_max")
        heights = (data.central_cylindrical_range_v_min, data.central_cylindrical_range_v_max)
        panorama["height"] = [height / data.central_cylindrical_radius for height in heights]
    return panorama
