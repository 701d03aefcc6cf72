"""The nodes that describe what fills an object or the world."""

import bpy

from .context import Export
from .node_rule import NodeRule, Parameters

_DROPS = {"small_drops": bpy.app.version >= (4, 4)}
_GRID_NAMES = ("color_attribute", "density_attribute", "temperature_attribute")


def _grids_of_principled(node: Parameters, _output: str) -> list[str]:
    glows = node.get("blackbody_intensity", 0) != 0
    return [node[key] for key in _GRID_NAMES if node[key] and (glows or key != "temperature_attribute")]


NODES = {
    "ShaderNodeVolumeAbsorption": NodeRule("volume_absorption"),
    "ShaderNodeVolumeScatter": NodeRule("volume_scatter", ("phase",), fixed=_DROPS),
    "ShaderNodeVolumeCoefficients": NodeRule("volume_coefficients", ("phase",), fixed=_DROPS),
    "ShaderNodeVolumePrincipled": NodeRule(
        "principled_volume",
        attributes=_grids_of_principled,
        fixed={"mixes_emission": bpy.app.version >= (4, 5)},
        extra=lambda _export, node, parameters, _where: parameters.update(
            {name: node.inputs[name.replace("_", " ").title()].default_value for name in _GRID_NAMES}
        ),
    ),
    "ShaderNodeVolumeInfo": NodeRule("volume_info", attributes=lambda _, output: [output]),
}


def sampling(export: Export, owner: bpy.types.ID, nodes: dict[str, Parameters], where: str) -> Parameters:
    """The keys of a graph with a volume that say how Cycles crosses it."""
    own, cycles = getattr(owner, "cycles", None), export.scene.cycles
    is_patterned = any("texture" in node["type"] or node["type"] == "geometry" for node in nodes.values())
    if bpy.app.version < (5, 0) and getattr(own, "homogeneous_volume", False) and is_patterned:
        export.warn(where, "Kiln ignores Homogeneous, and shows any pattern in the volume")
    if not isinstance(owner, bpy.types.Material) or not getattr(cycles, "volume_biased", bpy.app.version < (5, 0)):
        return {}
    return {"volume_step_rate": min(max(cycles.volume_step_rate * getattr(own, "volume_step_rate", 1), 1e-3), 1e3)}
