"""The nodes that describe what fills an object or the world."""

import bpy

from .node_rule import NodeRule

_DROPS = {"small_drops": bpy.app.version >= (4, 4)}
_GRID_NAMES = ("color_attribute", "density_attribute", "temperature_attribute")

NODES = {
    "ShaderNodeVolumeAbsorption": NodeRule("volume_absorption"),
    "ShaderNodeVolumeScatter": NodeRule("volume_scatter", ("phase",), fixed=_DROPS),
    "ShaderNodeVolumeCoefficients": NodeRule("volume_coefficients", ("phase",), fixed=_DROPS),
    "ShaderNodeVolumePrincipled": NodeRule(
        "principled_volume",
        fixed={"mixes_emission": bpy.app.version >= (4, 5)},
        extra=lambda _export, node, parameters, _where: parameters.update(
            {name: node.inputs[name.replace("_", " ").title()].default_value for name in _GRID_NAMES}
        ),
    ),
    "ShaderNodeVolumeInfo": NodeRule("volume_info"),
}
