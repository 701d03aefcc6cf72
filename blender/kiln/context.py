"""What the modules of the exporter share while one frame is exported."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import bpy
import mathutils

from .motion_blur import Motion

Json = dict[str, Any]

# Kiln's scenes have y up: (x, y, z) becomes (x, z, -y).
TO_Y_UP = mathutils.Matrix(((1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1)))


class Export:
    """One frame of one view layer. Its scene, view layer, world and camera are the evaluated ones."""

    def __init__(self, depsgraph: bpy.types.Depsgraph, folder: Path, motion: Motion) -> None:
        self.depsgraph = depsgraph
        self.motion = motion
        self.scene = depsgraph.scene_eval
        self.view_layer = depsgraph.view_layer_eval
        # The frames of an animation share it, so a picture need be written only once.
        self.folder = folder
        self.world = self.evaluated(self.view_layer.world_override or self.scene.world)
        self.camera = self.evaluated(motion.camera)
        self.problems: list[str] = []
        self.warnings: list[str] = []
        self.attributes: defaultdict[str, set[str]] = defaultdict(set)
        self.object_attributes: set[str] = set()

    @property
    def size(self) -> tuple[int, int]:
        """The whole picture's width and height."""
        render = self.scene.render
        share = render.resolution_percentage
        return max(render.resolution_x * share // 100, 1), max(render.resolution_y * share // 100, 1)

    def evaluated(self, block: Any) -> Any:
        """A data-block with its animation applied, or None for None."""
        return block and block.evaluated_get(self.depsgraph)

    def problem(self, where: str, what: str) -> None:
        """Notes something that would make the picture differ from Cycles'. `where` is such as 'material "Wood"'."""
        if (line := f"{where}: {what}") not in self.problems:
            self.problems.append(line)

    def warn(self, where: str, what: str) -> None:
        """Notes a difference that is too slight to stop the render for."""
        if (line := f"{where}: {what}") not in self.warnings:
            self.warnings.append(line)

    def need_attribute(self, material_key: str, name: str) -> None:
        """Asks for an attribute of the meshes that have the material whose `name_full` is `material_key`."""
        self.attributes[material_key].add(name)

    def need_object_attribute(self, name: str) -> None:
        self.object_attributes.add(name)


def named(noun: str, block: bpy.types.ID) -> str:
    """The `where` of a problem."""
    return f'{noun} "{block.name_full}"'
