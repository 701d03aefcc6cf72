"""Walks the evaluated scene, and writes its meshes, materials and instances."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from . import lights, omissions, shader_nodes, strands, stylised, volumes
from .arrays import Array, ArrayFile, read_instances
from .context import TO_Y_UP, Export, Json
from .meshes import write_mesh
from .motion import instance_moves
from .motion_blur import segments_of
from .object_attributes import ObjectAttributes, Source
from .particle_hair import hair_modifiers, particle_strands
from .subdivision import subdivision

# In place of the index of a source.
SKIPPED, LIGHT = -1, -2

RAY_KINDS = {
    "camera": "visible_camera",
    "shadow": "visible_shadow",
    "diffuse": "visible_diffuse",
    "glossy": "visible_glossy",
    "transmission": "visible_transmission",
    "volume": "visible_volume_scatter",
}
DEFAULT_MATERIAL = "(default)"


class Shape(NamedTuple):
    mesh: int
    materials: list[str]
    subdivision: Json | None


def hidden_from(instance: bpy.types.DepsgraphObjectInstance) -> list[str]:
    """The kinds of ray that miss it, by its own settings or its instancer's."""
    own, parent = instance.object, instance.parent or instance.object
    return [kind for kind, flag in RAY_KINDS.items() if not (getattr(own, flag) and getattr(parent, flag))]


def _as_transforms(matrices: Array) -> Array:
    """Blender's rows of 16 numbers, as Kiln's four columns of three."""
    columns = matrices.reshape(-1, 4, 4)[:, :, :3]
    transforms: Array = columns.reshape(-1, 3) @ np.array(TO_Y_UP.to_3x3(), np.float32).T
    return transforms


class SceneWriter:
    """An instance is a transform and a prototype, which is a mesh with its materials and its visibility."""

    def __init__(self, export: Export, file: ArrayFile) -> None:
        self.lights: list[Json] = []
        self._export = export
        self._file = file
        self._materials: dict[str, Json] = {}
        self._meshes: list[Json] = []
        self._mesh_indices: dict[Any, int] = {}
        self._shapes: dict[Any, Shape] = {}
        self._prototypes: dict[str, int] = {}
        self._sources: list[Source] = []
        self._source_prototypes: list[int] = []

    def write(self) -> Json:
        sources = np.array(self._walk(), np.int32)
        matrices = read_instances(self._export.depsgraph, "matrix_world", np.float32, 16, len(sources))
        motion = self._write_motion(sources, matrices) if self._export.motion.steps else {}
        kept = sources >= 0
        attributes = ObjectAttributes(self._export, self._sources, sources)
        return {
            "materials": self._materials,
            # A job may change one that only some other frame shows.
            "unused_materials": [one.name_full for one in bpy.data.materials if one.name_full not in self._materials],
            "meshes": self._meshes,
            "prototypes": [json.loads(prototype) for prototype in self._prototypes],
            "instance_prototypes": self._file.add(np.array(self._source_prototypes, np.int32)[sources[kept]]),
            "instance_transforms": self._file.add(_as_transforms(matrices[kept])),
            **motion,
            "object_attributes": [
                {"name": name, "values": self._file.add(attributes.values(name))}
                for name in sorted(self._export.object_attributes)
            ],
        }

    def _write_motion(self, sources: Array, matrices: Array) -> Json:
        """As in Cycles, a particle that is born or dies while the shutter is open is skipped."""
        # The last two serve the negative indices.
        segments = np.array([*(segments_of(one.object, one.parent) for one in self._sources), 0, 0])[sources]
        is_particle = np.array([*(one.particle_system is not None for one in self._sources), False, False])[sources]
        counts, steps, is_incomplete = self._export.motion.of_instances(segments, matrices)
        sources[is_particle & is_incomplete] = SKIPPED
        kept = sources >= 0
        transforms = _as_transforms(steps[kept.repeat(counts)])
        return {"motion_steps": self._file.add(counts[kept]), "motion_transforms": self._file.add(transforms)}

    def _walk(self) -> list[int]:
        """The source of each instance. This loop may run millions of times, so it reads as little as it can."""
        found: list[int] = []
        known: dict[Any, int] = {}
        for instance in self._export.depsgraph.object_instances:
            # An instance's own object is a copy, which the next overwrites. Blender leaks each that Python touches.
            if parent := instance.parent:
                key = (instance.path_resolve("object.data"), parent, instance.instance_object, instance.particle_system)
            else:
                key = instance.object
            source = known.get(key)
            if source is None:
                source = known[key] = self._add_source(instance)
            if source == LIGHT and (light := lights.light(self._export, instance)):
                self.lights.append(light)
            found.append(source)
        return found

    def _add_source(self, instance: bpy.types.DepsgraphObjectInstance) -> int:
        own = instance.object
        omissions.report_object(self._export, instance)
        if own.type == "LIGHT":
            return LIGHT if instance.show_self else SKIPPED
        is_volume = volumes.is_volume(own)
        is_drawn = self._export.view_layer.use_volumes if is_volume else self._is_drawn(own.data)
        shows_data, hair = instance.show_self and is_drawn, hair_modifiers(self._export, instance)
        if not shows_data and not hair:
            return SKIPPED
        traits = self._traits(instance)
        if len(traits["hidden_from"]) == len(RAY_KINDS):
            return SKIPPED
        source = Source(instance.instance_object or own, own.data, instance.parent, instance.particle_system)
        if (key := (source.object, source.data, shows_data, bool(hair))) not in self._shapes:
            shows_volume = shows_data and is_volume
            self._shapes[key] = self._volume(instance) if shows_volume else self._shape(instance, shows_data, hair)
        prototype = json.dumps(self._shapes[key]._asdict() | traits)
        self._source_prototypes.append(self._prototypes.setdefault(prototype, len(self._prototypes)))
        self._sources.append(source)
        return len(self._sources) - 1

    def _traits(self, instance: bpy.types.DepsgraphObjectInstance) -> Json:
        parent = instance.parent or instance.object
        # A collection's settings are found through the originals.
        original, view_layer = parent.original, self._export.depsgraph.view_layer
        hidden = hidden_from(instance)
        holdout = parent.is_holdout or original.holdout_get(view_layer=view_layer)
        if not holdout and "camera" not in hidden and original.indirect_only_get(view_layer=view_layer):
            hidden.append("camera")
        catches = instance.object.is_shadow_catcher or parent.is_shadow_catcher
        return {"hidden_from": hidden, "holdout": holdout, "shadow_catcher": catches, "moves": instance_moves(instance)}

    def _is_drawn(self, data: Any) -> bool:
        # Text, curves and metaballs come again as instances of their meshes.
        if isinstance(data, bpy.types.Mesh):
            return bool(self._export.view_layer.use_solid and (data.polygons or data.is_editmode))
        return strands.is_drawn(self._export, data)

    def _shape(self, instance: bpy.types.DepsgraphObjectInstance, shows_data: bool, hair: list[Any]) -> Shape:
        """`hair` has the modifiers of its particle hair, each of which adds a part to the mesh."""
        owner, override = instance.object, self._export.view_layer.material_override
        given = [override or slot.material for slot in owner.material_slots] or [override]
        is_mesh = isinstance(owner.data, bpy.types.Mesh)
        # Curves and points take only the first.
        own = [self._material(one) for one in (given if is_mesh else given[:1]) if shows_data]
        of_hair = (min(max(modifier.particle_system.settings.material, 1), len(given)) - 1 for modifier in hair)
        materials = own + [self._material(given[slot]) for slot in of_hair]
        slots = tuple(self._attributes(name) for name in materials)
        offsets = self._export.motion.offsets(instance)
        if (key := (owner.data, slots, len(offsets), *hair)) not in self._mesh_indices:
            self._mesh_indices[key] = len(self._meshes)
            hair_slots = zip(hair, slots[len(own) :], strict=True)
            self._meshes.append(self._write_mesh(owner, slots[: len(own)], offsets, hair_slots))
        dicing = subdivision(self._export, owner, (self._materials[name] for name in own)) if is_mesh and own else None
        return Shape(self._mesh_indices[key], materials, dicing)

    def _volume(self, instance: bpy.types.DepsgraphObjectInstance) -> Shape:
        """It has the first of its materials that has a volume, without that one's surface."""
        owner, override = instance.object, self._export.view_layer.material_override
        slots = [override or slot.material for slot in owner.material_slots] or [override]
        material = next((one for one in slots if one and "volume" in self._materials[self._material(one)]), None)
        name, wanted = volumes.DEFAULT_NAME, set(volumes.DEFAULT_GRIDS)
        graph = volumes.DEFAULT_MATERIAL
        if material:
            name, wanted = material.name_full, self._export.attributes[material.name_full]
            graph = {key: value for key, value in self._materials[name].items() if key not in volumes.SURFACE_KEYS}
            name += "" if graph == self._materials[name] else " (volume)"
        elif all(slots) or owner.type == "MESH":
            wanted = set()
        self._materials[name] = graph
        if (key := (owner.data, name, bool(wanted))) not in self._mesh_indices:
            self._mesh_indices[key] = len(self._meshes)
            self._meshes.append(volumes.write_volume(self._export, instance, material, wanted, self._file))
        return Shape(self._mesh_indices[key], [name], None)

    def _attributes(self, material: str) -> frozenset[str]:
        return frozenset(self._export.attributes[material] if self._materials[material]["type"] == "graph" else [".uv"])

    def _write_mesh(
        self,
        owner: bpy.types.Object,
        slots: Sequence[frozenset[str]],
        offsets: list[Array],
        hair: Iterable[tuple[Any, frozenset[str]]],
    ) -> Json:
        start, entry, sets = self._file.size, {}, []
        if slots and isinstance(owner.data, bpy.types.Mesh):
            entry = write_mesh(owner, slots, self._file, offsets)
        elif slots:
            sets.append(strands.strands_of(owner.data, slots[0]))
        for modifier, wanted in hair:
            sets.append(particle_strands(modifier, wanted, sum(len(one.radii) for one in sets)))
        if sets:
            entry["strands"] = [strands.write_strands(self._export, one, self._file, start) for one in sets]
        return entry | {"bytes": [start, self._file.size - start]}

    def _material(self, material: bpy.types.Material | None) -> str:
        name: str = material.name_full if material else DEFAULT_MATERIAL
        if name not in self._materials:
            evaluated = self._export.evaluated(material)
            own = evaluated and (stylised.shader(evaluated) or shader_nodes.graph(self._export, evaluated))
            self._materials[name] = own or _default_material()
        return name


def _default_material() -> Json:
    if bpy.app.version >= (5, 0):
        return {"type": "graph", "surface": {"type": "principled", "base_color": 0.8, "roughness": 0.5}}
    return {"type": "graph", "surface": {"type": "diffuse", "color": 0.8}}
