"""Reads the strands of an object's particle systems, as Cycles draws them."""

import ctypes
from typing import Any

import bpy
import numpy as np

from .arrays import Array
from .attributes import Layer, in_texture_space
from .context import Export
from .strands import Strands, black

# Python's API gives one point for each call, and a groom has millions. So in the versions whose layout is known, they
# are read from Blender's memory: a ParticleSystem starts with pointers, and each path is an array of ParticleCacheKey.
LAST_KNOWN_LAYOUT = (5, 2)
SETTINGS_POINTER, PATHS_POINTER, CHILD_PATHS_POINTER = 2, 7, 8
CACHE_KEY = np.dtype({"names": ["co", "segments"], "formats": ["3f4", "i4"], "offsets": [0, 56], "itemsize": 60})
# This many strands are then compared with what the API gives.
CHECKED_STRANDS = 16


def hair_modifiers(export: Export, instance: bpy.types.DepsgraphObjectInstance) -> list[Any]:
    """Those of the particle systems that are drawn as strands."""
    own = instance.object
    if not (own.type == "MESH" and own.modifiers and instance.show_particles and export.view_layer.use_strand):
        return []
    owner = instance.instance_object or own
    # What its Geometry Nodes instance has no hair.
    if own.data != owner.data or owner.original.mode in ("EDIT", "PARTICLE_EDIT"):
        return []
    return [modifier for modifier in owner.modifiers if _is_hair(modifier)]


def _is_hair(modifier: Any) -> bool:
    if modifier.type != "PARTICLE_SYSTEM" or not modifier.show_render:
        return False
    system = modifier.particle_system
    return system.settings.type == "HAIR" and system.settings.render_type == "PATH" and bool(_numbers(system))


def _numbers(system: Any) -> range:
    """Of the strands that are drawn. Children replace their parents."""
    parents, children = len(system.particles), len(system.child_particles)
    return range(parents if children and system.settings.child_type != "NONE" else 0, parents + children)


def particle_strands(modifier: Any, wanted: frozenset[str], first_index: int) -> Strands:
    """`first_index` is how many strands the object's earlier systems have."""
    settings = modifier.particle_system.settings
    paths = particle_paths(modifier)
    count, keys, _ = paths.shape
    along = np.zeros((count, keys), np.float32)
    steps = np.diff(paths, axis=1)
    np.cumsum(np.sqrt(np.einsum("ijk,ijk->ij", steps, steps)), axis=1, out=along[:, 1:])
    left = 1 - along / np.maximum(along[:, -1:], 1e-30)
    power = 1 + settings.shape if settings.shape < 0 else 1 / max(1 - settings.shape, 1e-6)
    root, tip = (0.5 * settings.radius_scale * one for one in (settings.root_radius, settings.tip_radius))
    radii = left**power * (root - tip) + tip
    if settings.use_close_tip:
        radii[:, -1] = 0
    found = ((name, _attribute(modifier, name, paths[:, 0])) for name in sorted(wanted))
    layers = {name: layer for name, layer in found if layer}
    if first_index:
        layers[".random"] = Layer("curve", np.arange(first_index, first_index + count, dtype=np.float32)[:, None])
    return Strands(paths.reshape(-1, 3), radii, np.arange(1, count + 1, dtype=np.int32) * keys, layers)


def particle_paths(modifier: Any) -> Array:
    """The points of each strand, in the object's space. One that is cut short repeats its last."""
    system = modifier.particle_system
    settings, numbers = system.settings, _numbers(system)
    keys = 2**settings.render_step + 1 + (settings.kink_extra_steps if settings.kink == "SPIRAL" else 0)
    paths = _paths_in_memory(modifier, numbers, keys)
    if paths is not None:
        rows = np.linspace(0, len(numbers) - 1, CHECKED_STRANDS).astype(int)
        expected = _paths_by_api(modifier, [numbers[row] for row in rows], keys)
        reach = np.abs(expected).max() + np.abs(_to_object(modifier)[:, 3]).max()
        if np.allclose(paths[rows], expected, rtol=0, atol=1e-5 * reach):
            return paths
    return _paths_by_api(modifier, numbers, keys)


def _to_object(modifier: Any) -> Array:
    return np.array(modifier.id_data.matrix_world.inverted_safe(), np.float32)[:3]


def _in_object_space(modifier: Any, points: Array, last: Array) -> Array:
    """`last` has the index of each strand's last point."""
    if (last < points.shape[1] - 1).any():
        points = np.take_along_axis(points, np.minimum(np.arange(points.shape[1]), last[:, None])[..., None], axis=1)
    matrix = _to_object(modifier)
    moved: Array = points.reshape(-1, 3) @ matrix[:, :3].T + matrix[:, 3]
    return moved.reshape(points.shape)


def _paths_by_api(modifier: Any, numbers: range | list[int], keys: int) -> Array:
    owner, point = modifier.id_data, modifier.particle_system.co_hair
    points = np.empty((len(numbers), keys, 3), np.float32)
    for row, number in zip(points, numbers, strict=True):
        row[:] = [point(owner, particle_no=number, step=step)[:] for step in range(keys)]
    # Past a strand's end it gives zeros.
    return _in_object_space(modifier, points, (points.any(axis=2) * np.arange(keys)).max(axis=1))


def _paths_in_memory(modifier: Any, numbers: range, keys: int) -> Array | None:
    system = modifier.particle_system
    is_mixed = numbers.start == 0 and len(system.child_particles) > 0
    if bpy.app.version[:2] > LAST_KNOWN_LAYOUT or len(numbers) <= CHECKED_STRANDS or is_mixed:
        return None
    pointers = (ctypes.c_size_t * (CHILD_PATHS_POINTER + 1)).from_address(system.as_pointer())
    table = pointers[CHILD_PATHS_POINTER if numbers.start else PATHS_POINTER]
    # The API knows whether the table is as long as it should be.
    has_last = any(system.co_hair(modifier.id_data, particle_no=numbers[-1], step=0))
    if pointers[SETTINGS_POINTER] != system.settings.as_pointer() or not table or not has_last:
        return None
    addresses = np.frombuffer((ctypes.c_size_t * len(numbers)).from_address(table), np.intp)
    # Paths lie end to end, in blocks.
    stride = int(addresses[1] - addresses[0])
    if stride <= 0 or stride % CACHE_KEY.itemsize or stride > keys * CACHE_KEY.itemsize:
        return None
    held = stride // CACHE_KEY.itemsize
    points, last = np.zeros((len(numbers), keys, 3), np.float32), np.empty(len(numbers), np.int32)
    starts = [0, *(np.flatnonzero(np.diff(addresses) != stride) + 1).tolist()]
    for start, end in zip(starts, [*starts[1:], len(numbers)], strict=True):
        memory = (ctypes.c_char * (stride * (end - start))).from_address(int(addresses[start]))
        block = np.frombuffer(memory, CACHE_KEY).reshape(-1, held)
        points[start:end, :held] = block["co"]
        last[start:end] = block["segments"][:, 0].clip(0, held - 1)
    return _in_object_space(modifier, points, last)


def _attribute(modifier: Any, name: str, roots: Array) -> Layer | None:
    system, mesh = modifier.particle_system, modifier.id_data.data
    if name in (".generated", "generated"):
        return Layer("curve", in_texture_space(mesh, roots))
    if name == ".color":
        return black(len(roots), "curve")

    def on_emitter(read: Any, **layer: int) -> Array:
        parents = list(system.particles)
        last = len(parents) - 1
        values = [read(modifier, particle=parents[min(i, last)], particle_no=i, **layer)[:] for i in _numbers(system)]
        return np.array(values, np.float32)

    for index, uvs in enumerate(mesh.uv_layers):
        if name == uvs.name or (name in (".uv", "uv") and uvs.active_render):
            return Layer("curve", on_emitter(system.uv_on_emitter, uv_no=index))
    colors = [one.name for one in mesh.attributes if (one.domain, one.data_type) == ("CORNER", "BYTE_COLOR")]
    if name not in colors:
        return None
    encoded = on_emitter(system.mcol_on_emitter, vcol_no=colors.index(name))
    return Layer("curve", np.where(encoded < 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4))
