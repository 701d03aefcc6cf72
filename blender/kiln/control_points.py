"""The points of hair curves, point clouds and particle hair, as Cycles takes them. Each is a position and a radius."""

import ctypes
from typing import Any

import bpy
import numpy as np

from .arrays import Array, read

# Of those that have none.
STRAND_RADIUS, POINT_RADIUS = 0.005, 0.01

# Python's API gives one point for each call, and a groom has millions. So in the versions whose layout is known, they
# are read from Blender's memory: a ParticleSystem starts with pointers, and each path is an array of ParticleCacheKey.
LAST_KNOWN_LAYOUT = (5, 2)
SETTINGS_POINTER, PATHS_POINTER, CHILD_PATHS_POINTER = 2, 7, 8
CACHE_KEY = np.dtype({"names": ["co", "segments"], "formats": ["3f4", "i4"], "offsets": [0, 56], "itemsize": 60})
# This many strands are then compared with what the API gives.
CHECKED_STRANDS = 16


def control_points(data: Any) -> Array:
    """Of curves or a point cloud."""
    points = np.empty((len(data.points), 4), np.float32)
    points[:, :3] = read(data.attributes["position"].data, "vector", np.float32, 3)
    usual = POINT_RADIUS if isinstance(data, bpy.types.PointCloud) else STRAND_RADIUS
    radii = data.attributes.get("radius")
    points[:, 3:] = read(radii.data, "value", np.float32) if radii else usual
    return points


def hair_modifiers(instance: bpy.types.DepsgraphObjectInstance, view_layer: bpy.types.ViewLayer) -> list[Any]:
    """Those of the particle systems that are drawn as strands."""
    own = instance.object
    if not (own.type == "MESH" and own.modifiers and instance.show_particles and view_layer.use_strand):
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
    return system.settings.type == "HAIR" and system.settings.render_type == "PATH" and bool(strand_numbers(system))


def strand_numbers(system: Any) -> range:
    """Of the strands that are drawn. Children replace their parents."""
    parents, children = len(system.particles), len(system.child_particles)
    return range(parents if children and system.settings.child_type != "NONE" else 0, parents + children)


def particle_points(modifier: Any) -> Array:
    """A row of them for each strand, in the object's space."""
    settings = modifier.particle_system.settings
    paths = _paths(modifier)
    along = np.zeros(paths.shape[:2], np.float32)
    steps = np.diff(paths, axis=1)
    np.cumsum(np.sqrt(np.einsum("ijk,ijk->ij", steps, steps)), axis=1, out=along[:, 1:])
    left = 1 - along / np.maximum(along[:, -1:], 1e-30)
    power = 1 + settings.shape if settings.shape < 0 else 1 / max(1 - settings.shape, 1e-6)
    root, tip = (0.5 * settings.radius_scale * one for one in (settings.root_radius, settings.tip_radius))
    radii = left**power * (root - tip) + tip
    if settings.use_close_tip:
        radii[:, -1] = 0
    return np.dstack([paths, radii])


def _paths(modifier: Any) -> Array:
    """A strand that is cut short repeats its last point."""
    system = modifier.particle_system
    settings, numbers = system.settings, strand_numbers(system)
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
    addresses = np.frombuffer(memoryview((ctypes.c_size_t * len(numbers)).from_address(table)), np.intp)
    # Paths lie end to end, in blocks.
    stride = int(addresses[1] - addresses[0])
    if stride <= 0 or stride % CACHE_KEY.itemsize or stride > keys * CACHE_KEY.itemsize:
        return None
    held = stride // CACHE_KEY.itemsize
    points, last = np.zeros((len(numbers), keys, 3), np.float32), np.empty(len(numbers), np.int32)
    starts = [0, *(np.flatnonzero(np.diff(addresses) != stride) + 1).tolist()]
    for start, end in zip(starts, [*starts[1:], len(numbers)], strict=True):
        memory = (ctypes.c_char * (stride * (end - start))).from_address(int(addresses[start]))
        block = np.frombuffer(memoryview(memory), CACHE_KEY).reshape(-1, held)
        points[start:end, :held] = block["co"]
        last[start:end] = block["segments"][:, 0].clip(0, held - 1)
    return _in_object_space(modifier, points, last)
