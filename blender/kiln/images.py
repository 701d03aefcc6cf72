"""Finds the file for each picture that a node uses, or writes one if Blender holds the picture itself."""

from __future__ import annotations

import re
import shutil
import struct
import subprocess
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

import bpy
import numpy as np

if TYPE_CHECKING:
    from .arrays import Array
    from .context import Export, Json

# Blender converts a picture in any other space.
_COLOR_SPACES = {
    "sRGB": "srgb",
    "Linear Rec.709": "linear",
    "Display P3": "display_p3",
    "Rec.1886": "rec1886",
    "Rec.2020": "rec2020",
    "Linear DCI-P3 D65": "linear_p3",
    "Linear Rec.2020": "linear_rec2020",
    "Linear CIE-XYZ D65": "linear_xyz",
    "ACEScg": "acescg",
    "ACES2065-1": "aces",
}
_ALPHA_MODES = {"STRAIGHT": "straight", "PREMUL": "premultiplied", "CHANNEL_PACKED": "channel_packed", "NONE": "none"}


class _UnusableError(Exception):
    """Its message follows the picture's name."""


def image_parameters(export: Export, node: bpy.types.Node, where: str) -> Json:
    """The parameters that name and describe a node's picture. Without them the node is magenta, as in Cycles."""
    if node.image is None:
        return {}
    image = node.image.original
    if export.scene.render.use_simplify and export.scene.cycles.texture_limit_render != "OFF":
        export.warn("the scene", "Simplify's texture limit is not applied")
    try:
        parameters = _describe(export, image, _frame_of(node.image_user, export.motion.frame))
    except _UnusableError as error:
        export.problem(where, f'the image "{image.name}" {error}')
        return {}
    if node.bl_idname == "ShaderNodeTexEnvironment" and "tiles" in parameters:
        parameters["file"] = parameters.pop("tiles")[0]["file"]
    return parameters


def _describe(export: Export, image: bpy.types.Image, frame: int) -> Json:
    settings = image.colorspace_settings
    space = "non_color" if settings.is_data else _COLOR_SPACES.get(settings.name)
    if image.source == "VIEWER":
        raise _UnusableError("is a render or a viewer; save it as a file, and use that")
    # Cycles has Blender read a packed file, which makes floats linear and premultiplied.
    is_packed_exr = image.packed_file and image.filepath.lower().endswith(".exr")
    is_altered = image.is_dirty or (is_packed_exr and (image.alpha_mode == "STRAIGHT" or space == "srgb"))
    if image.source == "GENERATED" or (image.source == "FILE" and (is_altered or space is None)):
        return _from_pixels(export, image, space)
    if space is None:
        raise _UnusableError(f'has several pictures in the colour space "{settings.name}", which Kiln cannot convert')

    parameters: Json = {"color_space": space, "alpha_mode": _alpha_mode(image, "auto")}
    if image.source == "TILED":
        return parameters | {"tiles": [_udim_tile(export, image, tile) for tile in image.tiles]}
    if image.source == "SEQUENCE":
        file = _existing(_numbered(_path_of(image), frame))
    elif image.source == "MOVIE":
        file = _movie_frame(export, image, frame)
    else:
        file = _unpacked(export, image, image.packed_file) if image.packed_file else _existing(_path_of(image))
    return parameters | {"file": str(file)}


def _alpha_mode(image: bpy.types.Image, before_5_1: str) -> str:
    """Before 5.1, Cycles goes by where a picture came from, and not by whether it is set to be premultiplied."""
    is_ignored = bpy.app.version < (5, 1) and image.alpha_mode in ("STRAIGHT", "PREMUL")
    return before_5_1 if is_ignored else _ALPHA_MODES[image.alpha_mode]


def _path_of(image: bpy.types.Image) -> Path:
    return Path(bpy.path.abspath(image.filepath.replace("\\", "/"), library=image.library)).absolute()


def _existing(path: Path) -> Path:
    try:
        if path.is_file():
            return path
    except OSError as error:
        raise _UnusableError(f"cannot be read: {path}: {error.strerror}") from error
    raise _UnusableError(f"is missing: {path}")


def _written(export: Export, image: bpy.types.Image, suffix: str, write: Callable[[Path], object]) -> Path:
    """A file in the export's folder, which the frames of an animation share. Its name shows up in Kiln's messages."""
    name = re.sub(r"[^\w.-]", "_", image.name)[:48]
    path = export.folder.absolute() / f"image{image.session_uid}_{name}{suffix}"
    if not path.exists():
        write(path)
    return path


def _unpacked(export: Export, image: bpy.types.Image, packed: bpy.types.PackedFile, suffix: str = "") -> Path:
    return _written(export, image, suffix, lambda path: path.write_bytes(packed.data))


def _udim_tile(export: Export, image: bpy.types.Image, tile: bpy.types.UDIMTile) -> Json:
    # Python can read the pixels of the first tile alone.
    if image.is_dirty or tile.is_generated_tile:
        raise _UnusableError("has UDIM tiles that are not saved; save or pack it")
    row, column = divmod(tile.number - 1001, 10)
    packed = [each.packed_file for each in image.packed_files if each.tile_number == tile.number]
    if packed:
        file = _unpacked(export, image, packed[0], f".{tile.number}")
    else:
        path = _path_of(image)
        name = path.name.replace("<UDIM>", str(tile.number)).replace("<UVTILE>", f"u{column + 1}_v{row + 1}")
        file = _existing(path.parent / name)
    return {"square": [column, row], "file": str(file)}


def _frame_of(user: bpy.types.ImageUser, scene_frame: int) -> int:
    """Which picture of a sequence or movie is shown. Before its start, that is the one before its first."""
    length: int = user.frame_duration
    if length == 0:
        return 0
    count: int = scene_frame - user.frame_start + 1
    offset: int = user.frame_offset
    return offset + ((count - 1) % length + 1 if user.use_cyclic else min(max(count, 0), length))


def _numbered(path: Path, frame: int) -> Path:
    """With the last number in its name replaced."""
    stem = re.sub(r"\d+(?=\D*$)", lambda digits: str(max(frame, 0)).zfill(len(digits[0])), path.stem)
    return path.parent / (stem + path.suffix)


def _movie_frame(export: Export, image: bpy.types.Image, frame: int) -> Path:
    """Python cannot ask Blender for a frame of a movie, so FFmpeg reads it."""
    movie = _existing(_path_of(image))
    if not (shutil.which("ffmpeg") and shutil.which("ffprobe")):
        raise _UnusableError("is a movie, which needs FFmpeg; install that, or use an image sequence")
    index = max(min(frame, image.frame_duration) - 1, 0)
    # A playlist must not lead it to the network.
    source = ["-v", "error", "-protocol_whitelist", "file", "-i", f"file:{movie}"]

    def run(*command: str) -> str:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise _UnusableError(f"cannot be read: {done.stderr.strip()}")
        return done.stdout

    def extract(path: Path) -> None:
        probe = ["-select_streams", "v:0", "-show_entries", "stream=r_frame_rate", "-of", "default=nw=1:nk=1"]
        rate = re.match(r"[1-9]\d*/[1-9]\d*", run("ffprobe", *source, *probe))
        # It gives the first frame that starts at this time or later.
        seconds = max(index - 0.5, 0) / Fraction(rate[0] if rate else 1)
        encoding = ["-frames:v", "1", "-pix_fmt", "rgba", "-compression_level", "1", "-f", "image2", "-update", "1"]
        run("ffmpeg", "-ss", f"{float(seconds):.6f}", *source, "-map", "0:v:0", *encoding, f"file:{path}")
        if not path.exists():
            raise _UnusableError(f"has no frame {index + 1}")

    return _written(export, image, f".{index + 1}.png", extract)


def _from_pixels(export: Export, image: bpy.types.Image, space: str | None) -> Json:
    if 0 in image.size[:]:
        if not image.packed_file:
            _existing(_path_of(image))
        raise _UnusableError("cannot be read")
    # Blender keeps bytes as they came, and floats linear and premultiplied.
    if image.is_float:
        space = "non_color" if space == "non_color" else "linear"
    if space is None:
        file = _written(export, image, ".exr", lambda path: _write_linear(image, path))
        alpha_mode = "none" if image.alpha_mode == "NONE" else "premultiplied"
    else:
        file = _written(export, image, ".dds", lambda path: _write_pixels(image, path))
        alpha_mode = _alpha_mode(image, "premultiplied" if image.is_float else "straight")
    return {"file": str(file), "color_space": space or "linear", "alpha_mode": alpha_mode}


def _write_pixels(image: bpy.types.Image, path: Path) -> None:
    width, height = image.size
    given = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(given.ravel())
    write_dds(given, path, as_bytes=not image.is_float)


def write_dds(pixels: Array, path: Path, *, as_bytes: bool = False) -> None:
    """Such a file is only a header and rows of numbers. The bottom row is given first."""
    height, width, channels = pixels.shape
    dxgi_format = 28 if as_bytes else {1: 41, 3: 6, 4: 2}[channels]
    header = struct.pack("<4s4I56x2I4s20xI16x", b"DDS ", 124, 0x1007, height, width, 32, 4, b"DX10", 0x1000)
    with path.open("wb") as file:
        file.write(header + struct.pack("<5I", dxgi_format, 3, 0, 1, 0))
        for row in pixels[::-1]:
            file.write((np.rint(row * 255).astype(np.uint8) if as_bytes else row).tobytes())


def _write_linear(image: bpy.types.Image, path: Path) -> None:
    """Blender converts bytes to linear only as it saves them, with a scene's settings."""
    scene = bpy.data.scenes.new("Kiln")
    try:
        output = scene.render.image_settings
        output.file_format, output.color_mode, output.exr_codec = "OPEN_EXR", "RGBA", "NONE"
        image.save_render(str(path), scene=scene)
    finally:
        bpy.data.scenes.remove(scene)
