"""The Point Density node of Blender 4. Blender works out its voxels, which become a picture of slices."""

import hashlib
import math

import bpy
import numpy as np

from .context import Export
from .images import write_dds
from .node_rule import NodeRule, Parameters, finite, name_of

# Empty texels around each slice.
_BORDER = 2
# Blender hands the voxels over as Python numbers, which at this size take 2 GB.
_MOST_RESOLUTION = 256


def _slices(export: Export, node: bpy.types.Node) -> str:
    side = node.resolution
    columns, cell = math.ceil(math.sqrt(side)), side + 2 * _BORDER
    voxels = np.array(node.calc_point_density(depsgraph=export.depsgraph), np.float32).reshape(side, side, side, 4)
    padded = np.pad(voxels, ((0, columns**2 - side), (_BORDER, _BORDER), (_BORDER, _BORDER), (0, 0)))
    picture = padded.reshape(columns, columns, cell, cell, 4).swapaxes(1, 2).reshape(columns * cell, -1, 4)
    path = export.folder.absolute() / f"points_{hashlib.sha256(voxels.data).hexdigest()[:16]}.dds"
    if not path.exists():
        write_dds(picture, path)
    return str(path)


def _in_source(export: Export, node: bpy.types.Node, vector: Parameters) -> Parameters:
    """From world space to the box around the points."""
    low, high = node.calc_point_density_minmax(depsgraph=export.depsgraph)
    location, rotation, scale = node.object.matrix_world.decompose()
    mapping = {"type": "mapping", "vector_type": "texture"}
    placed = {"location": finite(location), "rotation": finite(rotation.to_euler()), "scale": finite(scale)}
    box = {"location": finite(low), "scale": finite(np.subtract(high, low))}
    return mapping | box | {"vector": mapping | placed | {"vector": vector}}


def _point_density(export: Export, node: bpy.types.Node, parameters: Parameters, where: str) -> None:
    if node.resolution > _MOST_RESOLUTION:
        export.problem(where, f'the node "{name_of(node)}" has a Resolution of over {_MOST_RESOLUTION}')
        parameters["resolution"] = 1
        return
    node.cache_point_density(depsgraph=export.depsgraph)
    if node.space == "WORLD" and node.object:
        parameters["vector"] = _in_source(
            export, node, parameters.get("vector", {"type": "geometry", "output": "position"})
        )
    elif "vector" in parameters:
        export.problem(where, f'the node "{name_of(node)}" has a link to its Vector; set its Space to World Space')
    parameters["file"] = _slices(export, node)


NODES = {
    "ShaderNodeTexPointDensity": NodeRule(
        "voxel_texture",
        ("resolution", "interpolation"),
        _point_density,
        fixed={"color_space": "non_color", "alpha_mode": "channel_packed"},
    )
}
