"""Guesses what may differ from frame to frame, without evaluating any other frame."""

from typing import Any

import bpy

# Data-blocks whose animation can move a surface or the camera.
MOVABLE = (
    "Object",
    "Key",
    "Armature",
    "Camera",
    "Mesh",
    "Curve",
    "Curves",
    "SurfaceCurve",
    "PointCloud",
    "ParticleSettings",
    "Texture",
    "CacheFile",
    "TextCurve",
    "Lattice",
    "MetaBall",
    "GeometryNodeTree",
)
TIMED_MODIFIERS = {
    "BUILD", "CLOTH", "DYNAMIC_PAINT", "EXPLODE", "FLUID", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "SOFT_BODY", "WAVE",
}  # fmt: skip
TIMED_CONSTRAINTS = {"CAMERA_SOLVER", "FOLLOW_TRACK", "OBJECT_SOLVER", "TRANSFORM_CACHE"}
TIMED_NODES = {"GeometryNodeInputSceneTime", "GeometryNodeSimulationOutput", "GeometryNodeBake"}


def may_move(block: Any) -> bool:
    kind = "Texture" if isinstance(block, bpy.types.Texture) else block.bl_rna.identifier
    if kind not in MOVABLE:
        return False
    if (motion := block.animation_data) and (motion.action or motion.nla_tracks or motion.drivers):
        return True
    if kind == "GeometryNodeTree":
        return any(node.bl_idname in TIMED_NODES for node in block.nodes)
    if kind == "Mesh":
        return "velocity" in block.attributes
    return kind == "Object" and bool(
        block.rigid_body
        or any(system.settings.type == "EMITTER" or system.use_hair_dynamics for system in block.particle_systems)
        or any(modifier.type in TIMED_MODIFIERS for modifier in block.modifiers)
        or any(constraint.type in TIMED_CONSTRAINTS for constraint in block.constraints)
    )


def instance_moves(instance: bpy.types.DepsgraphObjectInstance) -> bool:
    """Workers keep the tree of all that does not. A wrong guess costs only time."""
    waiting, seen = [instance.instance_object or instance.object, instance.parent], set()
    while waiting:
        block = waiting.pop()
        if block is None or (block := block.original) in seen:
            continue
        seen.add(block)
        if may_move(block):
            return True
        waiting += _shaped_by(block)
    return False


def _shaped_by(block: Any) -> list[Any]:
    if isinstance(block, bpy.types.NodeTree):
        return [getattr(node, "node_tree", None) for node in block.nodes]
    if not isinstance(block, bpy.types.Object):
        return [getattr(block, "shape_keys", None)]
    tools = (*block.modifiers, *block.constraints)
    others = (getattr(tool, name, None) for tool in tools for name in ("object", "target", "node_group"))
    return [block.parent, block.data, *(other for other in others if isinstance(other, bpy.types.ID))]
