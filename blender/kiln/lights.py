"""Lamps and the world, as the "lights" and "environment" of a job."""

import math
from itertools import combinations
from typing import Any
from weakref import WeakKeyDictionary

import bpy

from . import light_linking, shader_nodes
from .context import TO_Y_UP, Export, Json, named

# Kiln refuses a smaller size or scale.
LEAST_LENGTH = 1e-8
# The cosine between two of a light's axes, past which its shear shows.
MOST_SHEAR = 0.02
RAY_KINDS = ("camera", "diffuse", "glossy", "transmission")
# The textures that look at the Generated coordinates unless they are told otherwise.
PATTERNS = ("brick", "checker_texture", "gabor", "gradient_texture", "magic", "noise_texture", "voronoi", "wave")

# For each frame, the graph of each light, which may have many instances.
_graphs: WeakKeyDictionary[Export, dict[str, Json]] = WeakKeyDictionary()


def light(export: Export, instance: bpy.types.DepsgraphObjectInstance) -> Json | None:
    """None if it gives no light."""
    own, parent = instance.object, instance.parent or instance.object
    data = own.data
    # A portal only steers Cycles' samples of the world.
    if data.type == "AREA" and data.cycles.is_portal:
        return None
    shading = _shading(export, data)
    placed = _placed(data, instance, is_shaded="shader" in shading)
    if placed is None:
        return None
    shape, area, watts_for_intensity = placed
    if "scale" in shape and _is_sheared(instance):
        what = "it is sheared, as when it is turned under a parent with an uneven scale; apply the parent's scale"
        export.problem(named("light", own), what)
    watts = data.energy * 2 ** getattr(data, "exposure", 0) * (1 if getattr(data, "normalize", True) else area)
    tint = data.temperature_color if getattr(data, "use_temperature", False) else (1, 1, 1)
    color = [max(a * b * c, 0) for a, b, c in zip(data.color, tint, shading.pop("color"), strict=True)]
    result = shape | shading | {"color": color, "intensity": shading["intensity"] * watts / watts_for_intensity}

    for kind in RAY_KINDS:
        result[f"visible_to_{kind}"] = getattr(own, f"visible_{kind}") and getattr(parent, f"visible_{kind}")
    result["visible_to_volume"] = own.visible_volume_scatter and parent.visible_volume_scatter
    uses_mis = data.cycles.use_multiple_importance_sampling and result.get("spread") != 0
    # Cycles then does not look for the light along any ray.
    result["visible_to_camera"] &= uses_mis
    result |= {"cast_shadows": data.use_shadow, "multiple_importance_sampling": uses_mis}
    if data.cycles.is_caustics_light:
        export.warn(named("light", own), "its shadow caustics are left to ordinary paths, so they are noisier")
    return result | group_of(own, parent) | _bounces(export, data) | light_linking.links_of(export, own)


def environment(export: Export) -> Json:
    light_linking.link_meshes(export)
    world = export.world
    if not world or not export.view_layer.use_sky:
        return {"color": 0}
    visibility = {f"visible_to_{kind}": getattr(world.cycles_visibility, kind) for kind in RAY_KINDS}
    visibility["visible_to_volume"] = world.cycles_visibility.scatter
    return {"shader": shader_nodes.graph(export, world)} | visibility | group_of(world) | _bounces(export, world)


def group_of(*owners: bpy.types.ID) -> Json:
    """That of the first which has one."""
    return next(({"light_group": owner.lightgroup} for owner in owners if owner.lightgroup), {})


def _bounces(export: Export, owner: bpy.types.ID) -> Json:
    most = owner.cycles.max_bounces
    return {"max_bounces": most} if most < export.scene.cycles.max_bounces else {}


def _placed(
    data: bpy.types.Light, instance: bpy.types.DepsgraphObjectInstance, *, is_shaded: bool
) -> tuple[Json, float, float] | None:
    """Its shape and place; its area, as Blender counts it; and the power that gives it an intensity of one."""
    matrix = TO_Y_UP @ instance.matrix_world
    across, up, back = matrix.to_3x3().col
    place: Json = {} if data.type == "SUN" and not is_shaded else {"position": list(matrix.translation)}
    if min(across.length, up.length, back.length) > LEAST_LENGTH:
        place["direction"] = list(-back.normalized())
        if is_shaded or data.type in ("SPOT", "AREA"):
            scale = [math.copysign(across.length, matrix.determinant()), up.length, back.length]
            place |= {"up": list(up.normalized()), "scale": scale}
    elif data.type == "SUN" and back.length > 0:
        place["direction"] = list(-back.normalized())
    elif data.type != "POINT":
        return None

    if data.type == "SUN":
        area = math.pi * math.sin(data.angle / 2) ** 2 or 1
        return {"type": "sun", "angle": _degrees(data.angle)} | place, area, 1
    if data.type == "AREA":
        width, height = data.size, data.size_y if data.shape in ("RECTANGLE", "ELLIPSE") else data.size
        if min(width * across.length, height * up.length, width, height) < LEAST_LENGTH:
            return None
        area = width * across.length * height * up.length
        shape: Json = {"type": "rectangle", "size": [width, height], "solid_angle_sampling": True}
        if data.shape in ("DISK", "ELLIPSE"):
            area *= math.pi / 4
            shape = {"type": "disc", "radius": width / 2, "aspect": height / width}
        if _degrees(data.spread) < 180:
            shape["spread"] = _degrees(data.spread)
        return shape | place, area, math.pi * area
    shape = {"type": "point", "radius": data.shadow_soft_size, "soft_falloff": data.use_soft_falloff}
    if data.type == "SPOT":
        shape |= {"type": "spot", "angle": _degrees(data.spot_size), "blend": data.spot_blend}
    return shape | place, 4 * math.pi * data.shadow_soft_size**2 or 4, 4 * math.pi


def _is_sheared(instance: bpy.types.DepsgraphObjectInstance) -> bool:
    axes = [axis.normalized() for axis in instance.matrix_world.to_3x3().col]
    return any(abs(first.dot(second)) > MOST_SHEAR for first, second in combinations(axes, 2))


def _degrees(radians: float) -> float:
    return min(math.degrees(radians), 180)


def _shading(export: Export, data: bpy.types.Light) -> Json:
    """A "color" and an "intensity", and a "shader" unless its nodes are a plain emission."""
    graphs = _graphs.setdefault(export, {})
    if data.name_full not in graphs:
        graphs[data.name_full] = _light_graph(export, data)
    graph = graphs[data.name_full]
    surface = graph.get("surface", {"type": "emission", "strength": 0})
    surface = graph.get("nodes", {}).get(surface.get("link"), surface)
    color, strength = surface.get("color", 1), surface.get("strength", 1)
    if surface.get("type") != "emission" or isinstance(color, dict) or isinstance(strength, dict):
        return {"color": [1, 1, 1], "intensity": 1, "shader": graph}
    return {"color": color if isinstance(color, list) else [color] * 3, "intensity": strength}


def _light_graph(export: Export, data: bpy.types.Light) -> Json:
    # Lights have no object attributes in Kiln. In Cycles they have only a random number, until 4.5.
    needed, export.object_attributes = export.object_attributes, set()
    graph: Json = shader_nodes.graph(export, data)
    missing, export.object_attributes = export.object_attributes, needed
    if bpy.app.version < (4, 5):
        _use_world_coordinates(graph.get("nodes", {}))
        missing &= {".random"}
    if missing:
        what = "a light's nodes cannot read its object's random number, colour, index or attributes"
        export.problem(named("light", data), what)
    return graph


def _use_world_coordinates(nodes: dict[str, Json]) -> None:
    """Until 4.5, a light's Object and Generated coordinates are the world's, and its Location is zero."""

    def is_own(node: Json, output: Any) -> bool:
        is_coordinates = node.get("type") == "texture_coordinate"
        return is_coordinates and (output == "generated" or (output == "object" and "object" not in node))

    def rewrite(node: Json) -> None:
        if node.get("type") in PATTERNS:
            node.setdefault("vector", {"type": "geometry", "output": "position"})
        for key, value in node.items():
            if not isinstance(value, dict):
                continue
            name, _, output = value.get("link", "").partition(".")
            source, output = nodes.get(name, value), output or value.get("output")
            if is_own(source, output):
                node[key] = {"type": "geometry", "output": "position"}
            elif (source.get("type"), output) == ("object_info", "location"):
                node[key] = 0
            else:
                rewrite(value)

    for node in nodes.values():
        rewrite(node)
