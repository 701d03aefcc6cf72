"""The colour, vector and converter nodes."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import bpy

from .node_rule import NodeRule, Parameters, finite

if TYPE_CHECKING:
    from .context import Export

# Cycles reads ramps and curves from tables of this many intervals.
_STEPS = 256
# In pixels. It became an input in 4.5.
_BUMP_FILTER_WIDTH = 1.0 if bpy.app.version < (4, 4) else 0.1


def bump_of_displacement(displacement: Any, *, object_space: bool) -> Parameters:
    normal = {"type": "geometry", "output": "normal"}
    return {
        "type": "bump",
        "height": {"type": "vector_math", "operation": "dot_product", "vector": displacement, "vector_2": normal},
        "distance": 1,
        "filter_width": _BUMP_FILTER_WIDTH,
        "object_space": object_space,
    }


def texture_mapping(mapping: bpy.types.TexMapping, vector: Any) -> Any:
    """Applies the mapping in a texture node's sidebar. If that does nothing, the result is `vector` itself."""
    axes = [mapping.mapping_x.lower(), mapping.mapping_y.lower(), mapping.mapping_z.lower()]
    location, rotation, scale = finite(mapping.translation), finite(mapping.rotation), finite(mapping.scale)
    if axes == list("xyz") and location == rotation == [0, 0, 0] and scale == [1, 1, 1]:
        return vector
    if axes != list("xyz"):
        parts = {axis: {"type": "separate_xyz", "vector": vector, "output": axis} for axis in "xyz"}
        vector = {"type": "combine_xyz"} | {to: parts.get(axis, 0) for to, axis in zip("xyz", axes, strict=True)}
    if mapping.vector_type in ("TEXTURE", "NORMAL"):
        scale = [math.copysign(max(abs(part), 1e-5), part) for part in scale]
    return {
        "type": "mapping",
        "vector_type": mapping.vector_type.lower(),
        "vector": vector,
        "location": location,
        "rotation": rotation,
        "scale": scale,
    }


def _color_ramp(_export: Export, node: bpy.types.Node, parameters: Parameters, _where: str) -> None:
    ramp = node.color_ramp
    stops = list(ramp.elements)
    # Kiln makes the same table from plain stops, which are a hundredth of the text.
    if (
        (ramp.color_mode, ramp.interpolation) == ("RGB", "LINEAR")
        and all(stop.color[3] == 1 and min(stop.color) >= 0 for stop in stops)
        and all(first.position < second.position for first, second in pairwise(stops))
    ):
        parameters["stops"] = [{"position": finite(stop.position), "color": finite(stop.color)} for stop in stops]
        return
    samples = [ramp.evaluate(step / _STEPS) for step in range(_STEPS + 1)]
    parameters["table"] = [finite(sample) for sample in samples]
    if any(sample[3] != 1 for sample in samples):
        parameters["alpha_table"] = [finite(sample[3]) for sample in samples]
    parameters["interpolation"] = "constant" if ramp.interpolation == "CONSTANT" else "linear"


def _curves(_export: Export, node: bpy.types.Node, parameters: Parameters, _where: str) -> None:
    mapping = node.mapping
    mapping.initialize()
    curves = list(mapping.curves)
    low = min(curve.points[0].location[0] for curve in curves)
    high = max(curve.points[-1].location[0] for curve in curves)
    inputs = [low + (high - low) * step / _STEPS for step in range(_STEPS + 1)]
    if len(curves) == 4:
        combined = curves.pop()
        inputs = [mapping.evaluate(combined, x) for x in inputs]
    rows = [[finite(mapping.evaluate(curve, x)) for curve in curves] for x in inputs]
    parameters["table"] = [row if len(row) == 3 else row[0] for row in rows]
    parameters["range"] = [finite(low), finite(high)]
    parameters["extend"] = mapping.extend.lower()


def _bump(_export: Export, _node: bpy.types.Node, parameters: Parameters, _where: str) -> None:
    # Cycles ignores a link here.
    if not isinstance(parameters.get("filter_width"), float):
        parameters["filter_width"] = _BUMP_FILTER_WIDTH


def _normal(_export: Export, node: bpy.types.Node, parameters: Parameters, _where: str) -> None:
    parameters["direction"] = finite(node.outputs[0].default_value)


def _tangent_attribute(parameters: Parameters, _output: str) -> list[str]:
    return [f".tangent:{parameters.get('uv_map', '')}"] if parameters["space"] == "tangent" else []


_RGB = {"r": "red", "g": "green", "b": "blue", "image": "color"}
_HSV = {"h": "red", "s": "green", "v": "blue"}

NODES = {
    "ShaderNodeBrightContrast": NodeRule("brightness_contrast", renamed={"bright": "brightness"}),
    "ShaderNodeBump": NodeRule("bump", ("invert",), _bump),
    "ShaderNodeClamp": NodeRule("clamp", ("clamp_type",)),
    "ShaderNodeCombineColor": NodeRule("combine_color", ("mode",)),
    "ShaderNodeCombineXYZ": NodeRule("combine_xyz"),
    "ShaderNodeDisplacement": NodeRule("displacement", ("space",)),
    "ShaderNodeFloatCurve": NodeRule("float_curve", extra=_curves),
    "ShaderNodeGamma": NodeRule("gamma"),
    "ShaderNodeHueSaturation": NodeRule("hue_saturation_value"),
    "ShaderNodeInvert": NodeRule("invert_color"),
    "ShaderNodeMapRange": NodeRule("map_range", ("data_type", "interpolation_type", "clamp"), literal=("vector",)),
    "ShaderNodeMapping": NodeRule("mapping", ("vector_type",)),
    "ShaderNodeMath": NodeRule("math", ("operation", "use_clamp")),
    "ShaderNodeMix": NodeRule("mix", ("data_type", "factor_mode", "blend_type", "clamp_factor", "clamp_result")),
    "ShaderNodeNormal": NodeRule("normal", extra=_normal),
    "ShaderNodeNormalMap": NodeRule("normal_map", ("space", "uv_map", "convention"), attributes=_tangent_attribute),
    "ShaderNodeRGBCurve": NodeRule("rgb_curves", extra=_curves),
    "ShaderNodeRGBToBW": NodeRule("rgb_to_bw"),
    "ShaderNodeSeparateColor": NodeRule("separate_color", ("mode",)),
    "ShaderNodeSeparateXYZ": NodeRule("separate_xyz"),
    "ShaderNodeValToRGB": NodeRule("color_ramp", extra=_color_ramp),
    "ShaderNodeVectorCurve": NodeRule("vector_curves", extra=_curves),
    "ShaderNodeVectorDisplacement": NodeRule("vector_displacement", ("space",), attributes=_tangent_attribute),
    "ShaderNodeVectorMath": NodeRule("vector_math", ("operation",)),
    "ShaderNodeVectorRotate": NodeRule("vector_rotate", ("rotation_type", "invert"), literal=("vector",)),
    "ShaderNodeVectorTransform": NodeRule("vector_transform", ("vector_type", "convert_from", "convert_to")),
    # Legacy nodes, which scripts still make.
    "ShaderNodeMixRGB": NodeRule(
        "mix",
        ("blend_type", "use_clamp"),
        renamed={"color1": "a", "color2": "b", "use_clamp": "clamp_result"},
        fixed={"data_type": "rgba"},
    ),
    "ShaderNodeCombineHSV": NodeRule("combine_color", renamed=_HSV, fixed={"mode": "hsv"}),
    "ShaderNodeCombineRGB": NodeRule("combine_color", renamed=_RGB),
    "ShaderNodeSeparateHSV": NodeRule("separate_color", renamed=_HSV, fixed={"mode": "hsv"}),
    "ShaderNodeSeparateRGB": NodeRule("separate_color", renamed=_RGB),
}
