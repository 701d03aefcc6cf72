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


def _layer(name: str, letters: str = "RGB") -> tuple[str, ...]:
    return tuple(f"{name}.{letter}" for letter in letters)


def _renamed(until_4: str, from_5: str) -> str:
    return from_5 if bpy.app.version >= (5, 0) else until_4


def _cryptomatte(kind: str) -> dict[str, Pass]:
    flag = f"use_pass_cryptomatte_{kind.lower()}"
    names = [f"Crypto{kind}{number:02}" for number in range(3)]
    return {
        name: Pass("rgba", "COLOR", "cryptomatte", _layer(name, "RGBA"), lambda layer: getattr(layer, flag))
        for name in names
    }


PICTURE = ("R", "G", "B", "A")
ROUGH = _layer("rough", "RGBA")
# These two have Blender's order, and their second is negated.
NORMAL, POSITION = _layer("normal", "XZY"), _layer("position", "XZY")
PASSES = {
    "Combined": Pass("RGBA", "COLOR", None, PICTURE, lambda _: True),
    "Depth": Pass("Z", "VALUE", "depth", ("depth.Z",), lambda layer: layer.use_pass_z),
    "Mist": Pass("Z", "VALUE", "mist", ("mist.Z",), lambda layer: layer.use_pass_mist),
    "Normal": Pass("XYZ", "VECTOR", "normal", NORMAL, lambda layer: layer.use_pass_normal),
    "Position": Pass("XYZ", "VECTOR", "position", POSITION, lambda layer: layer.use_pass_position),
    "UV": Pass("UVA", "VECTOR", "uv", _layer("uv", "UVA"), lambda layer: layer.use_pass_uv),
    "Vector": Pass("XYZW", "VECTOR", "motion", _layer("motion", "XYZW"), lambda layer: layer.use_pass_vector),
    _renamed("AO", "Ambient Occlusion"): Pass(
        "RGB", "COLOR", "ambient_occlusion", _layer("ambient_occlusion"), lambda layer: layer.use_pass_ambient_occlusion
    ),
    _renamed("Emit", "Emission"): Pass(
        "RGB", "COLOR", "emission", _layer("emission"), lambda layer: layer.use_pass_emit
    ),
    _renamed("Env", "Environment"): Pass(
        "RGB", "COLOR", "background", _layer("background"), lambda layer: layer.use_pass_environment
    ),
    "Shadow Catcher": Pass(
        "RGB", "COLOR", "shadow_catcher", _layer("shadow_catcher"), lambda layer: layer.cycles.use_pass_shadow_catcher
    ),
    "Denoising Normal": Pass("XYZ", "VECTOR", "normal", NORMAL, _stores_denoising),
    "Denoising Albedo": Pass("RGB", "COLOR", "albedo", _layer("albedo"), _stores_denoising),
    "Denoising Depth": Pass("Z", "VALUE", "depth", ("depth.Z",), _stores_denoising),
    "Noisy Image": Pass("RGBA", "COLOR", "albedo", _layer("noisy", "RGBA"), _stores_denoising),
    **_cryptomatte("Object"),
    **_cryptomatte("Material"),
}


def known(layer: bpy.types.ViewLayer, *, in_blender: bool = False) -> dict[str, Pass]:
    """Inside Blender's own render there is no Vector pass, which needs the frames before and after."""
    groups = {
        f"Combined_{one.name}": Pass("RGB", "COLOR", "light_groups", _layer(f"light_{one.name}"), lambda _: True)
        for one in layer.lightgroups
    }
    return {name: one for name, one in (PASSES | groups).items() if not (in_blender and name == "Vector")}


def enabled(layer: bpy.types.ViewLayer, *, in_blender: bool = False) -> dict[str, Pass]:
    return {name: one for name, one in known(layer, in_blender=in_blender).items() if one.is_on(layer)}


def needed_for(passes: Iterable[Pass]) -> list[str]:
    """The "passes" of a job that is to fill these."""
    return sorted({one.needs for one in passes if one.needs})


class PassEngine(bpy.types.RenderEngine):
    """An engine whose results go on to the compositor."""

    bl_use_postprocess = True
    bl_use_shading_nodes_custom = False
    in_blender = False

    def update_render_passes(self, scene: Any = None, renderlayer: Any = None) -> None:
        for name, one in enabled(renderlayer, in_blender=self.in_blender).items():
            self.register_pass(scene, renderlayer, name, len(one.channels), one.channels, one.socket)


class Canvas:
    """The result of a view layer. Blender replaces all the passes of a tile at once, so this remembers each channel."""

    def __init__(self, engine: PassEngine, depsgraph: bpy.types.Depsgraph) -> None:
        self._engine = engine
        self._passes = enabled(depsgraph.view_layer, in_blender=engine.in_blender)
        self._layer = depsgraph.view_layer.name
        # It is the size of the render region.
        whole = engine.get_result()
        self._shape = whole.resolution_y, whole.resolution_x
        self._channels: dict[str, Planes] = {}
        self._is_final = np.zeros(self._shape, bool)
        for name, one in self._passes.items():
            engine.add_pass(name, len(one.channels), one.channels, layer=self._layer)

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
            if target.name in self._passes:
                target.rect.foreach_set(np.ascontiguousarray(self._pixels(target.name, tile)[::-1], np.float32).ravel())
        self._engine.end_result(result)

    def _read(self, names: Iterable[str], tile: Any) -> Planes:
        blank = np.zeros(self._is_final[tile].shape, np.float32)
        return np.dstack([self._channels[name][tile] if name in self._channels else blank for name in names])

    def _pixels(self, name: str, tile: Any) -> NDArray[Any]:
        sources = self._passes[name].sources
        pixels = self._read(PICTURE if name == "Noisy Image" and sources[0] not in self._channels else sources, tile)
        if name == "Combined":
            return np.where(self._is_final[tile][..., None], pixels, self._read(ROUGH, tile))
        if sources in (NORMAL, POSITION):
            return pixels * (1, -1, 1)
        return np.where(pixels > 0, pixels, FAR) if name == "Depth" else pixels
