"""Fills Blender's render passes from the channels that Kiln renders."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import bpy
import numpy as np
from numpy.typing import NDArray

Planes = NDArray[np.float32]
# Cycles' depth where a ray meets nothing.
FAR = 1e10


class Pass(NamedTuple):
    channels: str
    socket: str
    # The one of a job's "passes" that it needs, and the channels that it is made from.
    needs: str | None
    sources: tuple[str, ...]
    is_on: Callable[[bpy.types.ViewLayer], bool]


def _stores_denoising(layer: bpy.types.ViewLayer) -> bool:
    return layer.cycles.denoising_store_passes


PICTURE = ("R", "G", "B", "A")
NOISY = ("noisy.R", "noisy.G", "noisy.B", "noisy.A")
NORMAL = ("normal.X", "normal.Z", "normal.Y")
PASSES = {
    "Combined": Pass("RGBA", "COLOR", None, PICTURE, lambda _: True),
    "Depth": Pass("Z", "VALUE", "depth", ("depth.Z",), lambda layer: layer.use_pass_z),
    "Mist": Pass("Z", "VALUE", "depth", ("depth.Z",), lambda layer: layer.use_pass_mist),
    "Normal": Pass("XYZ", "VECTOR", "normal", NORMAL, lambda layer: layer.use_pass_normal),
    "Denoising Normal": Pass("XYZ", "VECTOR", "normal", NORMAL, _stores_denoising),
    "Denoising Albedo": Pass("RGB", "COLOR", "albedo", ("albedo.R", "albedo.G", "albedo.B"), _stores_denoising),
    "Denoising Depth": Pass("Z", "VALUE", "depth", ("depth.Z",), _stores_denoising),
    "Noisy Image": Pass("RGBA", "COLOR", None, NOISY, _stores_denoising),
}


def enabled(layer: bpy.types.ViewLayer) -> list[str]:
    return [name for name, one in PASSES.items() if one.is_on(layer)]


def needed_for(names: Iterable[str]) -> list[str]:
    """The "passes" of a job that is to fill these."""
    return sorted({needs for name in names if (needs := PASSES[name].needs)})


class PassEngine(bpy.types.RenderEngine):
    """An engine whose results go on to the compositor."""

    bl_use_postprocess = True
    bl_use_shading_nodes_custom = False

    def update_render_passes(self, scene: Any = None, renderlayer: Any = None) -> None:
        for name in enabled(renderlayer):
            one = PASSES[name]
            self.register_pass(scene, renderlayer, name, len(one.channels), one.channels, one.socket)


class Canvas:
    """The result of a view layer. Blender replaces all the passes of a tile at once, so this remembers each channel."""

    def __init__(self, engine: bpy.types.RenderEngine, depsgraph: bpy.types.Depsgraph) -> None:
        self._engine = engine
        self._depsgraph = depsgraph
        self._layer = depsgraph.view_layer.name
        # It is the size of the render region.
        whole = engine.get_result()
        self._shape = whole.resolution_y, whole.resolution_x
        self._channels: dict[str, Planes] = {}
        self._is_final = np.zeros(self._shape, bool)
        for name in enabled(depsgraph.view_layer):
            engine.add_pass(name, len(PASSES[name].channels), PASSES[name].channels, layer=self._layer)

    def show(self, left: int, top: int, names: list[str], planes: Planes) -> None:
        """Takes some channels of a tile, with their top rows first."""
        # Blender and Kiln may round a render region differently.
        planes = planes[:, : max(self._shape[0] - top, 0), : max(self._shape[1] - left, 0)]
        _, height, width = planes.shape
        if not width or not height:
            return
        tile = np.s_[top : top + height, left : left + width]
        for name, plane in zip(names, planes, strict=True):
            if name not in self._channels:
                self._channels[name] = np.zeros(self._shape, np.float32)
            self._channels[name][tile] = plane
        self._is_final[tile] |= PICTURE[0] in names
        result = self._engine.begin_result(left, self._shape[0] - top - height, width, height, layer=self._layer)
        for target in result.layers[0].passes:
            if target.name in PASSES:
                target.rect.foreach_set(np.ascontiguousarray(self._pixels(target.name, tile)[::-1], np.float32).ravel())
        self._engine.end_result(result)

    def _read(self, names: Iterable[str], tile: Any) -> Planes:
        blank = np.zeros(self._is_final[tile].shape, np.float32)
        return np.dstack([self._channels[name][tile] if name in self._channels else blank for name in names])

    def _pixels(self, name: str, tile: Any) -> NDArray[Any]:
        sources = PASSES[name].sources
        pixels = self._read(PICTURE if sources == NOISY and NOISY[0] not in self._channels else sources, tile)
        if name == "Combined":
            return np.where(self._is_final[tile][..., None], pixels, self._read(NOISY, tile))
        if sources == NORMAL:
            return pixels * (1, -1, 1)
        if name == "Mist":
            return self._mist(pixels, tile)
        return np.where(pixels > 0, pixels, FAR) if name == "Depth" else pixels

    def _mist(self, depth: Planes, tile: Any) -> NDArray[Any]:
        """Mist goes by the distance from the camera, whereas depth is measured along its axis."""
        scene = self._depsgraph.scene_eval
        distance: NDArray[Any] = np.where(depth > 0, depth, FAR)
        if scene.camera.type == "CAMERA" and scene.camera.data.type == "PERSP":
            right_top, _, left_bottom, _ = (corner / -corner.z for corner in scene.camera.data.view_frame(scene=scene))
            rows, columns = np.ogrid[tile]
            across, up = (columns + 0.5) / self._shape[1], 1 - (rows + 0.5) / self._shape[0]
            if (render := scene.render).use_border:
                across = render.border_min_x + across * (render.border_max_x - render.border_min_x)
                up = render.border_min_y + up * (render.border_max_y - render.border_min_y)
            span = right_top - left_bottom
            slope = np.hypot(left_bottom.x + across * span.x, left_bottom.y + up * span.y)
            distance = distance * np.hypot(1, slope)[..., None]
        if not scene.world:
            return np.zeros_like(distance)
        mist = scene.world.mist_settings
        share = ((distance - mist.start) / max(mist.depth, 1e-9)).clip(0, 1)
        return share ** {"QUADRATIC": 2, "LINEAR": 1, "INVERSE_QUADRATIC": 0.5}[mist.falloff]
