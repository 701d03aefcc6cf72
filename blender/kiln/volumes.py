"""Writes the grids of Volume objects and of smoke domains. Kiln makes the box around them."""

import os
import tempfile
from collections.abc import Collection
from pathlib import Path

import bpy
import numpy as np

from .arrays import Array, ArrayFile
from .context import Export, Json, named

DEFAULT_NAME = "(default volume)"
SURFACE_KEYS = ("surface", "displacement")
DEFAULT_MATERIAL: Json = {"type": "graph", "volume": {"type": "principled_volume"}}
DEFAULT_GRIDS = ("density",)
# The grids of a domain, and how many numbers each has in a voxel.
DOMAIN_GRIDS = {"density": 1, "color": 4, "flame": 1, "heat": 1, "temperature": 1, "velocity": 3}
# Noise adds no detail to these.
COARSE_GRIDS = ("heat", "velocity")
# Before 5.0, Cycles puts a value half a voxel beyond where OpenVDB does.
VOXEL_SHIFT = 0.5 if bpy.app.version < (5, 0) else 0
VELOCITY_NAMES = ("velocity", "vel", "v")


def gas_domain(owner: bpy.types.Object) -> bpy.types.FluidDomainSettings | None:
    for modifier in owner.modifiers:
        is_domain = modifier.type == "FLUID" and modifier.fluid_type == "DOMAIN"
        if is_domain and modifier.domain_settings.domain_type == "GAS":
            return modifier.domain_settings
    return None


def is_volume(owner: bpy.types.Object) -> bool:
    return isinstance(owner.data, bpy.types.Volume) or (owner.type == "MESH" and gas_domain(owner) is not None)


def write_volume(
    export: Export,
    instance: bpy.types.DepsgraphObjectInstance,
    material: bpy.types.Material | None,
    wanted: Collection[str],
    file: ArrayFile,
) -> Json:
    """An entry among the meshes. `wanted` has the attributes that the material reads."""
    owner, start = instance.object, file.size
    where = named("object", instance.instance_object or owner)
    is_cubic = material and material.cycles.volume_interpolation == "CUBIC"
    volume: Json = {"where": where, "interpolation": "cubic" if is_cubic else "linear", "shift": VOXEL_SHIFT}
    if isinstance(owner.data, bpy.types.Volume):
        volume |= _of_volume(export, where, owner.data, wanted, file)
    else:
        volume |= _of_domain(export, where, owner, wanted, file)
    return {"volume": volume, "bytes": [start, file.size - start]}


def _of_volume(export: Export, where: str, data: bpy.types.Volume, wanted: Collection[str], file: ArrayFile) -> Json:
    grids = data.grids
    is_loaded = grids.load()
    if not is_loaded and data.packed_file:
        return {"grids": sorted(wanted), "content": _add_bytes(data.packed_file.data, file)}
    if not is_loaded:
        export.problem(where, f'"{grids.frame_filepath or data.filepath}" cannot be read: {grids.error_message}')
        return {}
    names = {grid.name for grid in grids}
    if any({name, f"{name}_x", f"{name}.x"} & names for name in (data.velocity_grid, *VELOCITY_NAMES) if name):
        _report_blur(export, where, data.velocity_scale)
    if not (read := sorted(names.intersection(wanted))):
        return {}
    if data.render.space == "OBJECT":
        export.need_object_attribute(".volume_density")
    if _is_as_in_file(export, data):
        return {"grids": read, "file": grids.frame_filepath, "modified": str(os.stat(grids.frame_filepath).st_mtime_ns)}
    # Python can get at the voxels only through a file.
    with tempfile.TemporaryDirectory(dir=export.folder) as folder:
        if not grids.save(str(saved := Path(folder) / "grids.vdb")):
            export.problem(where, "Blender cannot save its grids")
            return {}
        return {"grids": read, "content": _add_bytes(saved.read_bytes(), file)}


def _is_as_in_file(export: Export, data: bpy.types.Volume) -> bool:
    """What a modifier makes is a copy of its own, though it may keep the name of the file."""
    return bool(data.grids.frame_filepath) and data.original != data and export.evaluated(data.original) == data


def _add_bytes(content: bytes, file: ArrayFile) -> list[int]:
    return file.add(np.frombuffer(content + bytes(-len(content) % 4), np.uint32), file.size)


def _of_domain(export: Export, where: str, owner: bpy.types.Object, wanted: Collection[str], file: ArrayFile) -> Json:
    domain, start, dense = gas_domain(owner), file.size, []
    if not domain or not domain.cache_frame_start <= export.scene.frame_current <= domain.cache_frame_end:
        return {}
    _report_blur(export, where, domain.velocity_scale)
    for name in sorted(DOMAIN_GRIDS.keys() & wanted):
        detail = domain.noise_scale if domain.use_noise and name not in COARSE_GRIDS else 1
        size = [side * detail for side in domain.domain_resolution]
        values = np.empty((*reversed(size), DOMAIN_GRIDS[name]), np.float32)
        grid = getattr(domain, f"{name}_grid")
        if values.size == 0 or len(grid) != values.size:
            # It is not baked, or the simulation has no such field. Cycles then reads zeros.
            size, values = [1, 1, 1], np.zeros((1, 1, 1, 1), np.float32)
        else:
            grid.foreach_get(values.reshape(-1))
        if values.shape[3] == 4:
            values = _straight_color(values)
        elif name == "density":
            values[np.abs(values) <= domain.clipping] = 0
        dense.append({"name": name, "channels": values.shape[3], "size": size, "values": file.add(values, start)})
    middle, half = np.array(owner.data.texspace_location), np.array(owner.data.texspace_size)
    return {"dense": dense, "low": (middle - half).tolist(), "high": (middle + half).tolist()}


def _straight_color(premultiplied: Array) -> Array:
    """Empty voxels take the colour of the smoke beside them, so that its edges are not dark."""
    spread = premultiplied
    for axis in range(3):
        spread = np.roll(spread, -1, axis) + spread + np.roll(spread, 1, axis)
    color = np.where(premultiplied[..., 3:] > 1e-6, premultiplied, spread)
    return np.where(color[..., 3:] > 1e-6, color[..., :3] / np.maximum(color[..., 3:], 1e-6), np.float32(0))


def _report_blur(export: Export, where: str, velocity_scale: float) -> None:
    if export.scene.render.use_motion_blur and export.view_layer.use_motion_blur and velocity_scale != 0:
        export.problem(where, "Kiln does not blur a volume by its velocity; set its Velocity Scale to 0")
