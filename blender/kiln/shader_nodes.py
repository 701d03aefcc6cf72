"""Turns the node tree of a material, light or world into a Kiln graph."""

from __future__ import annotations

import json
import math
import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import bpy

from . import (
    nodes_convert,
    nodes_images,
    nodes_input,
    nodes_light,
    nodes_patterns,
    nodes_shaders,
    nodes_volumes,
    point_density,
)
from .context import Export, named
from .node_rule import NodeRule, Parameters, finite, name_of
from .node_tree import Origin, Scope

RULES: dict[str, NodeRule] = {
    **nodes_convert.NODES,
    **nodes_images.NODES,
    **nodes_input.NODES,
    **nodes_light.NODES,
    **nodes_patterns.NODES,
    **nodes_shaders.NODES,
    **nodes_volumes.NODES,
    **point_density.NODES,
}

# A number, three numbers, or a node.
Input = Any

_WHOLE = ("INT", "BOOLEAN")
# The output of Texture Coordinate or Geometry that a texture reads when its Vector has no link, if not Generated.
_COORDINATES = {"image_texture": "uv", "environment_texture": "position", "ies_texture": None}
# A repeat zone unrolls into a long chain. Kiln takes 1,000 nodes in one, and each costs a few calls here.
_RECURSION_LIMIT = 10_000


def graph(export: Export, owner: bpy.types.ID) -> Parameters:
    """The `graph` material of an evaluated Material, Light or World. What Kiln lacks goes to export.problem()."""
    has_switch = bpy.app.version < ((5, 1) if isinstance(owner, bpy.types.Light) else (5, 0))
    if owner.node_tree is None or (has_switch and not owner.use_nodes):
        return {"type": "graph", "surface": _without_nodes(owner)}
    # From 5.0 Cycles reads a copy in which closures, bundles, repeat zones and menus are resolved. The copy that Python
    # can have lacks the outputs that are only for Cycles.
    root = Scope(owner.node_tree)
    if bpy.app.version >= (5, 0) and all(output.target == "ALL" for _, output in root.outputs()):
        inlined = owner.inline_shader_nodes()
        root = Scope(inlined.node_tree)
    translator = _Translator(export, owner)
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        return translator.graph(root)
    except RecursionError:
        export.problem(translator.where, "its chain of nodes is too long")
        return {"type": "graph"}
    finally:
        sys.setrecursionlimit(limit)


def _without_nodes(owner: bpy.types.ID) -> Parameters:
    if isinstance(owner, bpy.types.Material):
        return {"type": "diffuse", "color": list(owner.diffuse_color)[:3]}
    return {"type": "emission", "color": list(owner.color) if isinstance(owner, bpy.types.World) else 1}


class _Translator:
    def __init__(self, export: Export, owner: bpy.types.ID) -> None:
        self._export = export
        self._owner = owner
        kind = next(each for each in ("Material", "World", "Light") if isinstance(owner, getattr(bpy.types, each)))
        self.where = named(kind.lower(), owner)
        self._nodes: dict[str, Parameters] = {}
        # By their JSON, so that equal nodes are worked out once.
        self._names: dict[str, str] = {}
        self._translated: dict[tuple[Scope, str], str | None] = {}

    def graph(self, root: Scope) -> Parameters:
        linked: dict[str, Origin] = {}
        for scope, output in root.outputs():
            for socket in output.inputs:
                if (origin := scope.origin(socket)).socket.is_output:
                    linked.setdefault(socket.identifier, origin)

        result: Parameters = {"type": "graph", "nodes": self._nodes}
        if "Surface" in linked and (surface := self._input(linked["Surface"], "SHADER")) is not None:
            result["surface"] = self._with_opaque_shadow_if_asked(surface)
        if "Volume" in linked and (volume := self._input(linked["Volume"], "SHADER")) is not None:
            result |= {"volume": volume} | nodes_volumes.sampling(self._export, self._owner, self._nodes, self.where)
        if "Displacement" in linked and isinstance(self._owner, bpy.types.Material):
            displacement = self._input(linked["Displacement"], "VECTOR")
            method = self._owner.displacement_method
            if method != "BUMP":
                result["displacement"] = displacement
            if method == "BOTH":
                result["tilts_flat_faces"] = bpy.app.version < (5, 0)
            if method != "DISPLACEMENT":
                result["normal"] = nodes_convert.bump_of_displacement(displacement, object_space=method == "BOTH")
        return result

    def _with_opaque_shadow_if_asked(self, surface: Input) -> Input:
        is_clear = any(node["type"] == "transparent" or node.get("alpha", 1) != 1 for node in self._nodes.values())
        if getattr(self._owner, "use_transparent_shadow", True) or not is_clear:
            return surface
        return {"type": "mix_shader", "factor": {"type": "light_path", "output": "is_shadow_ray"}, "shader": surface}

    def _input(self, origin: Origin, wanted: str) -> Input | None:
        value = self._output(origin) if origin.socket.is_output else _constant(origin.socket)
        kind = origin.socket.type
        if value is None:
            return None if wanted == "SHADER" else 0.0
        for step in origin.through:
            value, kind = _converted(value, kind, step), step
        # Kiln converts between a node and the input that it feeds, unless that wants a whole number or a shader.
        if not isinstance(value, dict) or wanted in (*_WHOLE, "SHADER"):
            value = _converted(value, kind, wanted)
        return _as_color(value) if wanted == "RGBA" else value

    def _output(self, origin: Origin) -> Input | None:
        node = origin.socket.node
        output = _names(node.outputs, RULES[node.bl_idname].renamed if node.bl_idname in RULES else {})[origin.socket]
        if (known := nodes_input.constant_output(self._export, origin.socket, output)) is not None:
            return finite(known)
        key = (origin.scope, node.name)
        if key not in self._translated:
            self._translated[key] = self._translate(node, origin.scope)
        if (name := self._translated[key]) is None:
            return None
        rule = RULES[node.bl_idname]
        if rule.attributes:
            self._need(rule.attributes(self._nodes[name], output))
        for attribute in rule.object_attributes(self._nodes[name], output) if rule.object_attributes else ():
            self._export.need_object_attribute(attribute)
        return {"link": name if len(node.outputs) == 1 else f"{name}.{output}"}

    def _need(self, attributes: Iterable[str]) -> None:
        if isinstance(self._owner, bpy.types.Material):
            for attribute in attributes:
                self._export.need_attribute(self._owner.name_full, attribute)

    def _translate(self, node: bpy.types.Node, scope: Scope) -> str | None:
        rule = RULES.get(node.bl_idname)
        if rule is None:
            self._export.problem(self.where, _unsupported(node))
            return None
        parameters: Parameters = {"type": rule.type, **rule.fixed}
        for name in rule.properties:
            if hasattr(node, name):
                parameters[rule.renamed.get(name, name)] = _setting(node, name)
        if rule.of_owner:
            parameters |= rule.of_owner(self._owner)
        for socket, name in _names(node.inputs, rule.renamed).items():
            if _is_mixed_out(parameters, name):
                continue
            origin = scope.origin(socket)
            is_implicit = socket.hide_value and socket.type == "VECTOR" and name not in rule.literal
            if is_implicit and not origin.socket.is_output:
                continue
            if (value := self._input(origin, socket.type)) is not None:
                parameters[name] = value
        self._add_implicit_inputs(node, parameters)
        if rule.extra:
            rule.extra(self._export, node, parameters, self.where)
        name = self._names.setdefault(json.dumps(parameters, sort_keys=True), f"n{len(self._names) + 1}")
        self._nodes[name] = parameters
        return name

    def _add_implicit_inputs(self, node: bpy.types.Node, parameters: Parameters) -> None:
        if "tangent" not in parameters and (parameters.get("anisotropy") or parameters.get("anisotropic")):
            self._need([".generated"])
        if not node.bl_idname.startswith("ShaderNodeTex") or node.bl_idname == "ShaderNodeTexCoord":
            return
        coordinates = _COORDINATES.get(parameters["type"], "generated")
        if "vector" not in parameters and coordinates in ("generated", "uv"):
            self._need([f".{coordinates}"])
        if hasattr(node, "texture_mapping") and any(s.enabled and s.identifier == "Vector" for s in node.inputs):
            source = "geometry" if coordinates == "position" else "texture_coordinate"
            vector = parameters.get("vector", {"type": source, "output": coordinates})
            if (mapped := nodes_convert.texture_mapping(node.texture_mapping, vector)) is not vector:
                parameters["vector"] = mapped


def _names(sockets: Iterable[bpy.types.NodeSocket], renamed: Mapping[str, str]) -> dict[bpy.types.NodeSocket, str]:
    seen: Counter[str] = Counter()
    names = {}
    for socket in sockets:
        if socket.enabled and socket.identifier != "__extend__":
            name = re.sub(r"[^a-z0-9]+", "_", socket.name.lower()).strip("_")
            name = "factor" if name == "fac" else name
            seen[name] += 1
            name += f"_{seen[name]}" if seen[name] > 1 else ""
            names[socket] = renamed.get(name, name)
    return names


def _unsupported(node: bpy.types.Node) -> str:
    name = name_of(node)
    if hasattr(node, "node_tree"):
        return f'the group of the node "{name}" is missing'
    if node.bl_idname == "NodeUndefined":
        return f'the node "{name}" is from a newer Blender, or from an add-on that is not loaded'
    if not node.bl_idname.startswith("ShaderNode"):
        return f'Kiln can read the node "{name}" only if the output node\'s target is All, and not Cycles'
    return f'the {node.bl_label} node "{name}" is not supported'


def _is_mixed_out(parameters: Parameters, name: str) -> bool:
    """Whether a constant factor leaves this input no share, so that its nodes need not even be supported."""
    factor = parameters.get("factor")
    if not isinstance(factor, float):
        return False
    if parameters["type"] == "mix_shader":
        return factor >= 1 if name == "shader" else factor <= 0
    if parameters["type"] == "mix":
        is_plain = parameters["data_type"] != "rgba" or parameters["blend_type"] == "mix"
        return factor == 1 and is_plain if name == "a" else factor == 0
    return False


def _setting(node: bpy.types.Node, name: str) -> Any:
    value = getattr(node, name)
    if node.bl_rna.properties[name].type == "ENUM":
        return value.lower()
    return value if isinstance(value, (int, str)) else finite(value)


def _constant(socket: bpy.types.NodeSocket) -> Input | None:
    return finite(socket.default_value) if socket.type in ("VALUE", "VECTOR", "RGBA", *_WHOLE) else None


def _as_color(value: Input) -> Input:
    """A colour that is written out cannot be negative, but a vector can."""
    if isinstance(value, dict) or min(value if isinstance(value, list) else [value]) >= 0:
        return value
    return {"type": "vector", "vector": value}


def _converted(value: Input, kind: str, wanted: str) -> Input:
    if kind == wanted:
        return value
    if wanted == "SHADER":
        return {"type": "emission", "color": _as_color(value)}
    if isinstance(value, dict):
        if wanted in _WHOLE:
            return {"type": "math", "operation": "trunc", "value": value}
        if kind not in ("VECTOR", "RGBA"):
            return value
        name = {"VALUE": "value", "VECTOR": "vector", "RGBA": "color"}[wanted]
        return {"type": "rgb" if wanted == "RGBA" else name, name: value}
    if wanted in ("VECTOR", "RGBA"):
        return value if isinstance(value, list) else [value] * 3
    if isinstance(value, list):
        weights = (0.2126, 0.7152, 0.0722) if kind == "RGBA" else (1 / 3,) * 3
        is_grey = min(value) == max(value)
        value = value[0] if is_grey else sum(weight * part for weight, part in zip(weights, value, strict=True))
    # To Cycles, a boolean is an integer like any other.
    return float(math.trunc(value)) if wanted in _WHOLE else value
