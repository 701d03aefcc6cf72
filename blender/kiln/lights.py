"""Lamps and the world, as the "lights" and "environment" of a job."""

import math

import bpy
import mathutils

from .context import TO_Y_UP, Export, Json, named


def light(export: Export, instance: bpy.types.DepsgraphObjectInstance) -> Json | None:
    data, place = instance.object.data, TO_Y_UP @ instance.matrix_world
    if data.type == "SUN":
        direction = list(place.to_3x3() @ mathutils.Vector((0, 0, -1)))
        shape = {"type": "sun", "direction": direction, "angle": min(math.degrees(data.angle), 90)}
        return shape | {"color": list(data.color), "intensity": data.energy}
    if data.type != "POINT":
        export.problem(named("light", instance.object), "Kiln has only sun and point lights")
    shape = {"type": "point", "position": list(place.translation)}
    return shape | {"color": list(data.color), "intensity": data.energy / (4 * math.pi)}


def environment(export: Export) -> Json:
    world = export.world
    if not world or not world.node_tree:
        return {"color": list(world.color) if world else 0}
    background = next((node for node in world.node_tree.nodes if node.type == "BACKGROUND"), None)
    if not background or any(socket.is_linked for socket in background.inputs):
        export.problem(named("world", world), "Kiln has only worlds of one colour")
        return {"color": 0}
    return {"color": list(background.inputs[0].default_value[:3]), "strength": background.inputs[1].default_value}
