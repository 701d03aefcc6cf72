"""The attributes of a mesh that shader graphs ask for, as Cycles gives them."""

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import mathutils
import numpy as np

from .arrays import Array, ArrayFile, read
from .context import Json

TANGENT = ".tangent:"

# For each data type that Cycles reads: the property that holds it, its type, and its width.
STORAGE: dict[str, tuple[str, type, int]] = {
    "FLOAT": ("value", np.float32, 1),
    "INT": ("value", np.int32, 1),
    "INT8": ("value", np.int32, 1),
    "BOOLEAN": ("value", np.bool_, 1),
    "FLOAT2": ("vector", np.float32, 2),
    "FLOAT_VECTOR": ("vector", np.float32, 3),
    "FLOAT4": ("vector", np.float32, 4),
    "FLOAT_COLOR": ("color", np.float32, 4),
    "BYTE_COLOR": ("color", np.float32, 4),
    "QUATERNION": ("value", np.float32, 4),
}


class Layer(NamedTuple):
    domain: str  # "point", "corner", "face" or "curve"
    values: Array  # a row of one to four floats for each

    def write(self, name: str, file: ArrayFile, start: int) -> Json:
        values = file.add(self.values, start)
        return {"name": name, "domain": self.domain, "width": self.values.shape[1], "values": values}


def motion_layers(offsets: Sequence[Array]) -> dict[str, Layer]:
    """For the offsets of points at each step."""
    return {f".motion{index}": Layer("point", step) for index, step in enumerate(offsets)}


def mesh_attribute(owner: bpy.types.Object, mesh: bpy.types.Mesh, name: str) -> Layer | None:
    """None if the mesh lacks it. For tangents it gives the uvs that they follow."""
    if name in (".uv", "uv") and name not in mesh.attributes:
        name = next((layer.name for layer in mesh.uv_layers if layer.active_render), "")
    elif name in (".generated", "generated") and name not in mesh.attributes:
        return Layer("point", _generated(mesh))
    elif name == ".color":
        black = Layer("point", np.zeros((len(mesh.vertices), 4), np.float32))
        return _stored(mesh, mesh.color_attributes.default_color_name) or black
    elif name == TANGENT:
        return mesh_attribute(owner, mesh, ".uv") or _sphere_uvs(mesh)
    elif name.startswith(TANGENT):
        name = name.removeprefix(TANGENT)
        return _stored(mesh, name) if name in mesh.uv_layers else None
    return _stored(mesh, name) or _vertex_group(owner, mesh, name)


def attribute_values(attribute: bpy.types.Attribute) -> Array | None:
    """None if Cycles does not read its type."""
    if attribute.data_type not in STORAGE:
        return None
    return read(attribute.data, *STORAGE[attribute.data_type]).astype(np.float32, copy=False)


def _stored(mesh: bpy.types.Mesh, name: str) -> Layer | None:
    attribute = mesh.attributes.get(name) if name else None
    if attribute is None or (values := attribute_values(attribute)) is None:
        return None
    if attribute.domain != "EDGE":
        return Layer(attribute.domain.lower(), values)
    is_encoded = attribute.data_type == "BYTE_COLOR"
    if is_encoded:
        values = read(attribute.data, "color_srgb", np.float32, 4)
    ends = read(mesh.attributes[".edge_verts"].data, "value", np.int32, 2).reshape(-1)
    count = len(mesh.vertices)
    sums = np.stack([np.bincount(ends, column.repeat(2), count) for column in values.T], axis=1)
    means = sums / np.bincount(ends, minlength=count).clip(1)[:, None]
    if is_encoded:
        means[:, :3] = [mathutils.Color(color).from_srgb_to_scene_linear() for color in means[:, :3]]
    elif attribute.data_type == "BOOLEAN":
        means = np.ceil(means)
    elif attribute.data_type.startswith("INT"):
        means = np.trunc(means + np.copysign(0.5, means))
    return Layer("point", means)


def _vertex_group(owner: bpy.types.Object, mesh: bpy.types.Mesh, name: str) -> Layer | None:
    index = owner.vertex_groups.find(name) if name else -1
    if index < 0:
        return None
    weights = [sum(member.weight for member in vertex.groups if member.group == index) for vertex in mesh.vertices]
    return Layer("point", np.array(weights, np.float32)[:, None])


def _generated(mesh: bpy.types.Mesh) -> Array:
    """Where each vertex lay in the texture space, which is a box from 0 to 1, before anything deformed it."""
    return in_texture_space(mesh, read(mesh.vertices, "undeformed_co", np.float32, 3))


def in_texture_space(mesh: bpy.types.Mesh, points: Array) -> Array:
    size = np.array(mesh.texspace_size, np.float32)
    scale = np.divide(np.float32(0.5), size, out=np.zeros_like(size), where=size != 0)
    offset = np.array(mesh.texspace_location, np.float32) * scale - np.float32(0.5)
    generated: Array = points * scale - offset
    return generated


def _sphere_uvs(mesh: bpy.types.Mesh) -> Layer:
    """What tangents follow on a mesh without uvs."""
    x, y, z = read(mesh.vertices, "co" if bpy.app.version >= (4, 5) else "undeformed_co", np.float32, 3).T
    uvs = np.stack([0.5 - np.arctan2(x, y) / (2 * np.pi), 0.5 + np.arctan2(z, np.hypot(x, y)) / np.pi], axis=1)
    uvs = uvs[read(mesh.loops, "vertex_index", np.int32)[:, 0]]
    if bpy.app.version >= (5, 0):
        # A face that crosses the seam goes the short way round.
        starts, sizes = (read(mesh.polygons, name, np.int32)[:, 0] for name in ("loop_start", "loop_total"))
        uvs[:, 0] -= np.round(uvs[:, 0] - uvs[starts.repeat(sizes), 0])
    return Layer("corner", uvs)
