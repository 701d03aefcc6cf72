"""Walks the evaluated scene, and writes its instances."""

import json
from typing import Any

import bpy
import numpy as np

from . import lights, omissions
from .arrays import Array, ArrayFile, read_instances
from .context import TO_Y_UP, Export, Json
from .motion import instance_moves
from .motion_blur import segments_of
from .object_attributes import ObjectAttributes, Source
from .shapes import ShapeWriter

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
        self._shapes = ShapeWriter(export, file)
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
            **self._shapes.entries(),
            "prototypes": [json.loads(prototype) for prototype in self._prototypes],
            "objects": [
                {"name": one.object.name, **lights.group_of(one.object, one.parent or one.object)}
                for one in self._sources
            ],
            "instance_objects": self._file.add(sources[kept]),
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
        if not self._shapes.shows_anything(instance):
            return SKIPPED
        traits = self._traits(instance)
        if len(traits["hidden_from"]) == len(RAY_KINDS):
            return SKIPPED
        source = Source(instance.instance_object or own, own.data, instance.parent, instance.particle_system)
        prototype = json.dumps(self._shapes.shape(instance)._asdict() | traits)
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
