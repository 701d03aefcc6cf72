"""The input nodes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bpy

from . import object_attributes
from .node_rule import NodeRule, Parameters, finite

if TYPE_CHECKING:
    from .context import Export

# What Cycles calls its own attributes.
_STANDARD_ATTRIBUTES = {
    "vertex_color": ".color",
    "pointiness": ".pointiness",
    "random_per_island": ".random_per_island",
}
_MISSING_STANDARD_ATTRIBUTES = ("N", "Ng", "tangent", "undisplaced")
_VALUE_PROPERTIES = {
    "FunctionNodeInputBool": "boolean",
    "FunctionNodeInputInt": "integer",
    "FunctionNodeInputVector": "vector",
}


def constant_output(export: Export, socket: bpy.types.NodeSocket, output: str) -> Any:
    """The value of an output that is the same all over a frame, or None."""
    node = socket.node
    match node.bl_idname:
        case "ShaderNodeValue" | "ShaderNodeRGB":
            return socket.default_value
        case name if name in _VALUE_PROPERTIES:
            return getattr(node, _VALUE_PROPERTIES[name])
        case "GeometryNodeInputSceneTime":
            render = export.scene.render
            frame = export.scene.frame_current + export.scene.frame_subframe
            return frame if output == "frame" else frame * render.fps_base / render.fps
        case "ShaderNodeAttribute" if node.attribute_type == "VIEW_LAYER":
            owners = filter(None, (export.view_layer, export.scene, export.scene.world))
            *color, alpha = map(float, object_attributes.rgba_property(node.attribute_name, *owners) or (0, 0, 0, 0))
            return {"factor": sum(color) / 3, "alpha": alpha}.get(output, color)
    return None


def _attribute(export: Export, _node: bpy.types.Node, parameters: Parameters, where: str) -> None:
    name, kind = parameters["attribute_name"], parameters["attribute_type"]
    if kind == "geometry":
        parameters["attribute_name"] = _STANDARD_ATTRIBUTES.get(name, name)
        if name in _MISSING_STANDARD_ATTRIBUTES:
            export.warn(where, f'the attribute "{name}" is the mesh\'s own or zero, and not the one that Cycles makes')


def _ambient_occlusion(export: Export, node: bpy.types.Node, parameters: Parameters, _where: str) -> None:
    if parameters["distance"] == 0 and not node.inputs["Distance"].is_linked and export.scene.world:
        parameters["distance"] = finite(export.scene.world.light_settings.distance)


def _raycast(export: Export, node: bpy.types.Node, _parameters: Parameters, where: str) -> None:
    if any(socket.is_linked for socket in node.outputs[5:]):
        export.problem(where, "a Raycast node cannot sample attributes")


def _texture_coordinate(_export: Export, node: bpy.types.Node, parameters: Parameters, _where: str) -> None:
    if node.object:
        parameters["object"] = [finite(column) for column in node.object.matrix_world.col]


def _mesh_coordinates(parameters: Parameters, output: str) -> list[str]:
    is_read = output in ("generated", "uv") and not parameters["from_instancer"]
    return [parameters.get("uv_map") or f".{output}"] if is_read else []


def _instancer_coordinates(parameters: Parameters, output: str) -> list[str]:
    return [f".instance_{output}"] if output in ("generated", "uv") and parameters["from_instancer"] else []


_OF_GEOMETRY = {"tangent": [".generated"], "pointiness": [".pointiness"], "random_per_island": [".random_per_island"]}
_OF_OBJECT = {"color": [".color"], "alpha": [".color"], "object_index": [".index"], "random": [".random"]}

NODES: dict[str, NodeRule] = {
    "ShaderNodeAmbientOcclusion": NodeRule(
        "ambient_occlusion", ("samples", "inside", "only_local"), _ambient_occlusion
    ),
    "ShaderNodeAttribute": NodeRule(
        "attribute",
        ("attribute_type", "attribute_name"),
        _attribute,
        attributes=lambda node, _: [node["attribute_name"]] if node["attribute_type"] == "geometry" else [],
        object_attributes=lambda node, _: (
            [] if node["attribute_type"] == "geometry" else [f"{node['attribute_type']}:{node['attribute_name']}"]
        ),
    ),
    "ShaderNodeBevel": NodeRule("bevel", ("samples",)),
    "ShaderNodeCameraData": NodeRule("camera_data"),
    "ShaderNodeFresnel": NodeRule("fresnel"),
    "ShaderNodeHairInfo": NodeRule("curves_info"),
    "ShaderNodeLayerWeight": NodeRule("layer_weight"),
    "ShaderNodeLightPath": NodeRule("light_path"),
    "ShaderNodeNewGeometry": NodeRule("geometry", attributes=lambda _, output: _OF_GEOMETRY.get(output, [])),
    "ShaderNodeObjectInfo": NodeRule(
        "object_info",
        of_owner=lambda owner: {"material_index": getattr(owner, "pass_index", 0)},
        object_attributes=lambda _, output: _OF_OBJECT.get(output, []),
    ),
    "ShaderNodeParticleInfo": NodeRule("particle_info", object_attributes=lambda _, output: [f".particle_{output}"]),
    "ShaderNodePointInfo": NodeRule("point_info"),
    "ShaderNodeRaycast": NodeRule("raycast", ("only_local",), _raycast),
    "ShaderNodeTangent": NodeRule(
        "tangent",
        ("direction_type", "axis", "uv_map"),
        attributes=lambda node, _: [
            ".generated" if node["direction_type"] == "radial" else f".tangent:{node['uv_map']}"
        ],
    ),
    "ShaderNodeTexCoord": NodeRule(
        "texture_coordinate",
        ("from_instancer",),
        _texture_coordinate,
        of_owner=lambda owner: {"in_sky": isinstance(owner, bpy.types.World)},
        attributes=_mesh_coordinates,
        object_attributes=_instancer_coordinates,
    ),
    "ShaderNodeUVMap": NodeRule(
        "uv_map", ("uv_map", "from_instancer"), attributes=_mesh_coordinates, object_attributes=_instancer_coordinates
    ),
    "ShaderNodeVertexColor": NodeRule(
        "color_attribute", ("layer_name",), attributes=lambda node, _: [node["layer_name"] or ".color"]
    ),
    "ShaderNodeWireframe": NodeRule("wireframe", ("use_pixel_size",)),
}
