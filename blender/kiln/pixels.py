"""Takes pixels out of Blender through a file, which is the only way to a render's result or to a view transform's."""

from pathlib import Path

import bpy
import numpy as np
from numpy.typing import NDArray


def use_format(settings: bpy.types.ImageFormatSettings, **properties: str) -> None:
    """Sets the properties in their order, for a plain picture."""
    if hasattr(settings, "media_type"):
        settings.media_type = "IMAGE"
    for name, value in properties.items():
        setattr(settings, name, value)


def read_pixels(file: Path) -> NDArray[np.float32]:
    """RGBA as the file holds it, with the bottom row first."""
    image = bpy.data.images.load(str(file))
    try:
        image.colorspace_settings.is_data = True
        pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
        image.pixels.foreach_get(pixels.ravel())
    finally:
        bpy.data.images.remove(image)
    return pixels
