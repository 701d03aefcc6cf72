"""The rules for the nodes that belong to lights and skies."""

import math
from pathlib import Path

import bpy
import numpy as np

from .context import Export
from .node_rule import NodeRule, Parameters
from .nodes_convert import texture_mapping
from .sky_picture import SkyError, sky_picture

# What Cycles gives in place of a profile that it lacks.
NO_PROFILE = 100
# In radians.
LEAST_SUN_SIZE = 0.0005


def _hosek_wilkie(export: Export, node: bpy.types.Node, parameters: Parameters, where: str) -> None:
    vector = parameters.get("vector", {"type": "texture_coordinate", "output": "generated"})
    parameters.clear()
    parameters |= {"type": "environment_texture", "vector": vector, "color_space": "linear"}
    try:
        parameters["file"] = str(sky_picture(node, export.folder))
    except SkyError as error:
        export.problem(where, f"Blender could not draw its Hosek / Wilkie sky: {error}")


def _sky(export: Export, node: bpy.types.Node, parameters: Parameters, where: str) -> None:
    if node.sky_type == "HOSEK_WILKIE":
        _hosek_wilkie(export, node, parameters, where)
        return
    if node.sky_type == "NISHITA":
        parameters["sky_type"] = "single_scattering"
    # Cycles rounds the disc's solid angle so coarsely that the smallest sun gives half of its light.
    cosine = math.cos(max(node.sun_size, LEAST_SUN_SIZE) / 2)
    parameters["sun_intensity"] *= (1 - cosine) / (1 - float(np.float32(cosine)))
    # With a disc the node has no Vector input, but Cycles still applies the mapping in its sidebar.
    if "vector" not in parameters and (mapping := texture_mapping(node.texture_mapping, None)):
        *tilts, turn = mapping["rotation"]
        if mapping["vector"] or any(tilts) or any(mapping["location"]) or mapping["scale"] != [1, 1, 1]:
            export.problem(where, "the Texture Mapping of a sky with a Sun Disc may only turn it about Z")
        parameters["sun_rotation"] += -turn if mapping["vector_type"] == "texture" else turn


def _profile(export: Export, node: bpy.types.Node, where: str) -> str:
    if node.mode == "INTERNAL":
        return str(node.ies.as_string()) if node.ies else ""
    if not node.filepath:
        return ""
    path = Path(bpy.path.abspath(node.filepath, library=node.id_data.library))
    try:
        # Only its numbers matter.
        return path.read_text("latin-1")
    except OSError as error:
        export.problem(where, f'the IES file "{node.filepath}" cannot be read: {error.strerror}')
        return ""


def _ies(export: Export, node: bpy.types.Node, parameters: Parameters, where: str) -> None:
    profile = _profile(export, node, where)
    if "TILT=" in profile:
        parameters |= {"profile": profile, "zero_border": bpy.app.version < (5, 0)}
        return
    if profile:
        export.problem(where, f'the text of the node "{node.name}" is not an IES file')
    strength = parameters["strength"]
    parameters.clear()
    parameters |= {"type": "math", "operation": "multiply", "value": strength, "value_2": NO_PROFILE}


NODES: dict[str, NodeRule] = {
    "ShaderNodeLightFalloff": NodeRule("light_falloff"),
    "ShaderNodeTexIES": NodeRule("ies_texture", extra=_ies),
    "ShaderNodeTexSky": NodeRule(
        "sky_texture",
        (
            *("sky_type", "sun_direction", "turbidity", "sun_disc", "sun_size", "sun_intensity", "sun_elevation"),
            *("sun_rotation", "altitude", "air_density", "aerosol_density", "dust_density", "ozone_density"),
        ),
        _sky,
        renamed={"dust_density": "aerosol_density"},
    ),
}
