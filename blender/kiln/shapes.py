"""Writes what an instance shows: a mesh, strands, points or a volume, with its materials."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import bpy

from . import shader_nodes, strands, stylised, volumes
from .arrays import Array, ArrayFile
from .context import Export, Json
from .control_points import hair_modifiers
from .meshes import write_mesh
from .motion_blur import OWN_DATA, Instance
from .particle_hair import particle_strands
from .subdivision import subdivision

DEFAULT_MATERIAL = "(default)"


class Shape(NamedTuple):
    mesh: int
    materials: list[str]
    subdivision: Json | None


class ShapeWriter:
    """Each mesh and each material is written once, however many instances have it."""

    def __init__(self, export: Export, file: ArrayFile) -> None:
        self._export = export
        self._file = file
        self._materials: dict[str, Json] = {}
        self._meshes: list[Json] = []
        self._mesh_indices: dict[Any, int] = {}
        self._shapes: dict[Any, Shape] = {}

    def entries(self) -> Json:
        """Those of the exported scene."""
        return {
            "materials": self._materials,
            # A job may change one that only some other frame shows.
            "unused_materials": [one.name_full for one in bpy.data.materials if one.name_full not in self._materials],
            "meshes": self._meshes,
        }

    def shows_anything(self, instance: Instance) -> bool:
        return self._shows_data(instance) or bool(hair_modifiers(instance, self._export.view_layer))

    def shape(self, instance: Instance) -> Shape:
        own = instance.object
        shows_data, hair = self._shows_data(instance), hair_modifiers(instance, self._export.view_layer)
        if (key := (instance.instance_object or own, own.data, shows_data, bool(hair))) not in self._shapes:
            shows_volume = shows_data and volumes.is_volume(own)
            self._shapes[key] = self._volume(instance) if shows_volume else self._surfaces(instance, shows_data, hair)
        return self._shapes[key]

    def _shows_data(self, instance: Instance) -> bool:
        layer, data = self._export.view_layer, instance.object.data
        if not instance.show_self:
            return False
        if volumes.is_volume(instance.object):
            return bool(layer.use_volumes)
        # Text, curves and metaballs come again as instances of their meshes.
        if isinstance(data, bpy.types.Mesh):
            return bool(layer.use_solid and (data.polygons or data.is_editmode))
        return strands.is_drawn(self._export, data)

    def _surfaces(self, instance: Instance, shows_data: bool, hair: list[Any]) -> Shape:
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
        steps = tuple((part, len(own_offsets)) for part, own_offsets in offsets.items())
        if (key := (owner.data, slots, steps, *hair)) not in self._mesh_indices:
            self._mesh_indices[key] = len(self._meshes)
            hair_slots = zip(hair, slots[len(own) :], strict=True)
            self._meshes.append(self._write_mesh(owner, slots[: len(own)], offsets, hair_slots))
        dicing = subdivision(self._export, owner, (self._materials[name] for name in own)) if is_mesh and own else None
        return Shape(self._mesh_indices[key], materials, dicing)

    def _volume(self, instance: Instance) -> Shape:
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
        offsets: dict[str, list[Array]],
        hair: Iterable[tuple[Any, frozenset[str]]],
    ) -> Json:
        start, entry, sets = self._file.size, {}, []
        if slots and isinstance(owner.data, bpy.types.Mesh):
            entry = write_mesh(owner, slots, self._file, offsets.get(OWN_DATA, []))
        elif slots:
            own = strands.strands_of(self._export, owner.data, slots[0])
            sets.append(own.write(self._export, offsets.get(OWN_DATA, []), self._file, start))
        earlier = 0
        for modifier, wanted in hair:
            own = particle_strands(self._export, modifier, wanted, earlier)
            sets.append(own.write(self._export, offsets.get(modifier.name, []), self._file, start))
            earlier += len(own.ends)
        if sets:
            entry["strands"] = sets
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
