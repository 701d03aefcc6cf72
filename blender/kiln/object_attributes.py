"""The values of each instance that shader graphs ask for: those of Object Info, Particle Info and the Attribute node."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import bpy
import numpy as np

from . import light_linking
from .arrays import Array, read, read_instances
from .attributes import attribute_values
from .context import Export, named

# The numbers of an instance's persistent id run from the innermost instancer outwards, and this pads them.
NO_ID = 2**31 - 1


class Source(NamedTuple):
    """What some instances have in common. All are evaluated, and the last two are None for a plain object."""

    object: bpy.types.Object
    data: bpy.types.Mesh
    parent: bpy.types.Object | None
    particle_system: bpy.types.ParticleSystem | None


def as_rgba(values: Array) -> Array:
    """Rows of one to four numbers, as a shader reads them."""
    rgba = np.zeros((len(values), 4), np.float32)
    rgba[:, 3] = 1
    rgba[:, : 3 if values.shape[1] == 1 else values.shape[1]] = values
    return rgba


def jenkins_hash(keys: Array) -> Array:
    """Bob Jenkins' lookup3 of each pair (key, 0), with the seed that Cycles uses."""
    words = [np.full(keys.shape, 0xDEADBEEF + 8 + 13, np.uint32) for _ in range(3)]
    words[0] += keys.astype(np.uint32)
    for step, bits in enumerate((14, 11, 25, 16, 4, 14, 24)):
        before, changed = words[(step + 1) % 3], (step + 2) % 3
        words[changed] = (words[changed] ^ before) - (before << np.uint32(bits) | before >> np.uint32(32 - bits))
    return words[2]


def _to_unit(hashes: Array) -> Array:
    return hashes.astype(np.float32) / np.float32(2**32)


def _hash_of_name(name: str) -> int:
    total = 0
    for byte in name.encode(errors="surrogateescape"):
        total = (total * 37 + byte) % 2**32
    return total


def rgba_property(name: str, *blocks: Any) -> Sequence[float] | None:
    """The first numeric property of that name, custom or built in, as four numbers."""
    for block in blocks:
        for path in (f'["{bpy.utils.escape_identifier(name)}"]', name):
            try:
                values = np.array(block.path_resolve(path), np.float32).reshape(1, -1)
            except (ValueError, TypeError):
                continue
            if 0 < values.size <= 4:
                return list(as_rgba(values)[0])
    return None


class ObjectAttributes:
    def __init__(self, export: Export, sources: list[Source], found: Array) -> None:
        """`found` has the index of a source for each of the depsgraph's instances, or a negative one to leave it out."""
        self._export = export
        self._sources = sources
        self._indices = found[found >= 0]
        self._read = cache(
            lambda name, dtype, width: read_instances(export.depsgraph, name, dtype, width, len(found))[found >= 0]
        )

    def values(self, name: str) -> Array:
        """Four numbers for each instance."""
        kind, _, own_name = name.partition(":")
        if kind == "object":
            return self._each(lambda source: rgba_property(own_name, source.object, source.data) or (0, 0, 0, 0), 4)
        if kind == "instancer":
            return self._of_instancers(own_name)
        if name.startswith(".particle_"):
            return as_rgba(self._of_particles(name.removeprefix(".particle_")))
        if name.startswith(".link"):
            return as_rgba(self._each(lambda source: light_linking.link_value(self._export, name, source)))
        if name == ".volume_density":
            return as_rgba(self._volume_density())
        if name == ".color":
            # An instance has its instancer's.
            return self._each(lambda source: tuple((source.parent or source.object).color), 4)
        if name == ".index":
            return as_rgba(self._each(lambda source: source.object.pass_index))
        is_instance = self._each(lambda source: source.parent is not None, dtype=np.bool_)
        if name == ".random":
            by_name = jenkins_hash(self._each(lambda source: _hash_of_name(source.object.name), dtype=np.uint32))
            own = self._read("random_id", np.int64, 1).astype(np.uint32)
            return as_rgba(_to_unit(np.where(is_instance, own, by_name)))
        if name == ".instance_generated":
            return as_rgba(np.where(is_instance, self._read("orco", np.float32, 3) / 2 - 0.5, 0))
        if name == ".instance_uv":
            return as_rgba(np.where(is_instance, self._read("uv", np.float32, 2), 0))
        raise KeyError(name)

    def _volume_density(self) -> Array:
        """A volume whose density is in its own space grows thinner as it is scaled up."""
        is_own = self._each(lambda one: isinstance(one.data, bpy.types.Volume) and one.data.render.space == "OBJECT")
        diagonals = self._read("matrix_world", np.float32, 16).reshape(-1, 4, 4)[:, :3, :3].sum(axis=1)
        lengths = np.linalg.norm(diagonals, axis=1, keepdims=True) / np.sqrt(3)
        return np.where(is_own > 0, 1 / np.maximum(lengths, 1e-20), 1)

    def _each(self, value_of: Callable[[Source], Any], width: int = 1, dtype: type = np.float32) -> Array:
        values: Array = np.array([value_of(source) for source in self._sources], dtype)
        return values.reshape(-1, width)[self._indices]

    def _groups(self, key_of: Callable[[Source], Any]) -> Iterator[tuple[Any, Array]]:
        """Each key but None, with the instances that have it."""
        keys: dict[Any, int] = {}
        numbers = self._each(lambda source: keys.setdefault(key_of(source), len(keys)), dtype=np.int32)[:, 0]
        rows = np.split(np.argsort(numbers, kind="stable"), np.bincount(numbers).cumsum()[:-1])
        return ((key, rows[number]) for key, number in keys.items() if key is not None)

    def _of_particles(self, name: str) -> Array:
        width = 3 if name in ("location", "velocity", "angular_velocity") else 1
        values = np.zeros((len(self._indices), width), np.float32)
        numbers = np.zeros((len(self._indices), 1), np.int32)
        for system, members in self._groups(lambda source: source.particle_system):
            own = self._read("persistent_id", np.int32, 8)[:, 0]
            # Children have no values of their own.
            rows = members[own[members] < len(system.particles)]
            numbers[rows, 0] = own[rows]
            if name == "age":
                born = read(system.particles, "birth_time", np.float32)
                values[rows] = self._export.scene.frame_current - born[own[rows]]
            elif name not in ("index", "random"):
                values[rows] = read(system.particles, name, np.float32, width)[own[rows]]
        return {"index": numbers, "random": _to_unit(jenkins_hash(numbers))}.get(name, values)

    def _of_instancers(self, name: str) -> Array:
        def inherited(source: Source) -> Sequence[float] | None:
            above = (source.particle_system and source.particle_system.settings, source.parent)
            return rgba_property(name, *filter(None, above), source.object, source.data)

        def nodes_instancer(source: Source) -> bpy.types.Object | None:
            parent = source.parent
            return parent if parent and any(modifier.type == "NODES" for modifier in parent.modifiers) else None

        values = self._each(lambda source: inherited(source) or (0, 0, 0, 0), 4)
        for parent, rows in self._groups(nodes_instancer):
            if hasattr(parent, "evaluated_geometry"):
                self._take_instance_attribute(parent.evaluated_geometry(), name, rows, 1, values)
            elif rgba_property(name, parent) is None:
                cause = f'its instances\' attribute "{name}" can be exported only by Blender 4.5 or later'
                self._export.problem(named("object", parent), cause)
        return values

    def _take_instance_attribute(self, geometry: Any, name: str, rows: Array, level: int, values: Array) -> None:
        """From instances of Geometry Nodes, `level` deep. Inner ones overwrite what outer ones gave."""
        points = geometry.instances_pointcloud()
        if points is None:
            return
        ids = self._read("persistent_id", np.int32, 8)[rows]
        places = (ids != NO_ID).sum(axis=1) - level
        numbers = ids[np.arange(len(rows)), places.clip(0)]
        is_inside = (places >= 0) & (numbers >= 0) & (numbers < len(points.points))
        rows, numbers = rows[is_inside], numbers[is_inside]
        if name in points.attributes and (own := attribute_values(points.attributes[name])) is not None:
            values[rows] = as_rgba(own)[numbers]
        references = read(points.attributes[".reference_index"].data, "value", np.int32)[numbers, 0]
        for index, inner in enumerate(geometry.instance_references()):
            if hasattr(inner, "instances_pointcloud") and inner.instances_pointcloud() is not None:
                self._take_instance_attribute(inner, name, rows[references == index], level + 1, values)
