"""The scene's view transform, as the "tonemap" of a job.

Blender itself fills a look-up table, which the job then holds. So any configuration of OpenColorIO works, and neither it nor
Blender is needed when the frames are fetched.
"""

import base64
import os
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from .context import Export, Json
from .pixels import read_pixels, use_format

TOE, TOP = 0.004, 256.0
CUBE_SIDE, CURVE_LENGTH = 65, 4096
WHITE_BALANCE = ("use_white_balance", "white_balance_temperature", "white_balance_tint")

# The last table, under all that it depends on. The frames of an animation share it.
_tables: dict[str, Json] = {}


def tone_map(export: Export) -> Json:
    scene = export.scene
    file = scene.render.image_settings
    owner = file if _has_own_view(file) else scene
    view, display = owner.view_settings, owner.display_settings.display_device
    bits = 16 if file.file_format == "PNG" and file.color_depth == "16" else 8
    common = {"exposure": view.exposure, "dither": scene.render.dither_intensity > 0, "bits": bits}
    balance = [getattr(view, name, False) for name in WHITE_BALANCE]
    look = (display, view.view_transform, view.look, view.gamma, balance[0] and balance, _curves(view))
    if look == ("sRGB", "Standard", "None", 1, False, None) and _has_blenders_config():
        return {"type": "standard", **common}
    if (key := repr(look)) not in _tables:
        _tables.clear()
        _tables[key] = _table(export, view.exposure)
    return {"type": "lut", "toe": TOE, "top": TOP, "srgb": display == "sRGB", **_tables[key], **common}


def _has_blenders_config() -> bool:
    """Some versions set the variable to their own."""
    own = bpy.utils.system_resource("DATAFILES")
    return os.environ.get("OCIO", own).startswith(own)


def _has_own_view(file: bpy.types.ImageFormatSettings) -> bool:
    return file.color_management == "OVERRIDE" and not file.has_linear_colorspace


def _curves(view: bpy.types.ColorManagedViewSettings) -> Any:
    if not view.use_curve_mapping:
        return None
    mapping = view.curve_mapping
    points = [[(*point.location, point.handle_type) for point in curve.points] for curve in mapping.curves]
    # Curves come before the exposure, so their table depends on it.
    return points, mapping.black_level[:], mapping.white_level[:], mapping.tone, mapping.extend, view.exposure


def _table(export: Export, exposure: float) -> Json:
    """Kiln applies the exposure before it looks a colour up, so Blender is shown colours that are darker by as much."""

    def levels(count: int) -> NDArray[Any]:
        return TOE * np.expm1(np.linspace(0, np.log1p(TOP / TOE), count)) / 2**exposure

    file = export.folder / "view_transform.tif"
    # A copy, since the format of its files has to change.
    scene = export.depsgraph.scene.copy()
    try:
        settings = scene.render.image_settings
        if not _has_own_view(settings):
            settings.color_management = "FOLLOW_SCENE"
        use_format(settings, file_format="TIFF", color_mode="RGB", color_depth="16", tiff_codec="NONE")
        scene.render.dither_intensity = 0
        steps = levels(CUBE_SIDE)
        lattice = np.stack(np.meshgrid(steps, steps, steps, indexing="ij"), axis=-1)
        codes = _developed(lattice.reshape(CUBE_SIDE**2, CUBE_SIDE, 3), scene, file).reshape(lattice.shape)
        mixes_channels = any(
            np.ptp(codes[..., one], axis=((one + 1) % 3, (one + 2) % 3)).max() > 16 for one in range(3)
        )
        if not mixes_channels:
            codes = _developed(levels(CURVE_LENGTH).reshape(1, -1, 1).repeat(3, axis=2), scene, file)
    finally:
        bpy.data.scenes.remove(scene)
    return {"dimensions": 3 if mixes_channels else 1, "table": base64.b64encode(codes.tobytes()).decode()}


def _developed(colors: NDArray[Any], scene: bpy.types.Scene, file: Path) -> NDArray[np.uint16]:
    """The 16-bit codes that Blender saves for a picture of linear colours."""
    rows, columns, _ = colors.shape
    image = bpy.data.images.new("Kiln", columns, rows, float_buffer=True)
    try:
        image.pixels.foreach_set(np.dstack([colors, np.ones((rows, columns))]).astype(np.float32).ravel())
        image.save_render(str(file), scene=scene)
    finally:
        bpy.data.images.remove(image)
    return np.rint(read_pixels(file)[..., :3] * 65535).astype("<u2")
