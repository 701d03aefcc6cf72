"""Writes a mesh's arrays as Blender holds them. Kiln welds the corners, and splits the mesh by material."""

from collections.abc import Sequence

import bpy
import numpy as np

from .arrays import Array, ArrayFile, read
from .attributes import Layer, mesh_attribute, motion_layers
from .context import Json

# Kiln works these out from the edges.
FROM_EDGES = {".pointiness", ".random_per_island"}


def write_mesh(
    owner: bpy.types.Object, slots: Sequence[frozenset[str]], file: ArrayFile, offsets: Sequence[Array]
) -> Json:
    """`slots` has the attributes that the material of each slot reads, and `offsets` its vertices' at each step."""
    mesh = owner.data
    motion = motion_layers(offsets)
    wanted = frozenset({".uv"}).union(*slots)
    # Cycles once cut a mesh along its sharp edges, before it worked anything out from the edges.
    is_cut = wanted & FROM_EDGES and bpy.app.version < (5, 1) and _has_split_normals(mesh)
    if not is_cut and not mesh.is_editmode:
        return _write(owner, mesh, slots, wanted, motion, file)
    try:
        mesh = owner.to_mesh()
        if is_cut:
            vertices = read(mesh.attributes[".corner_vert"].data, "value", np.int32)[:, 0]
            motion = {name: Layer("corner", step.values[vertices]) for name, step in motion.items()}
            mesh.split_faces()
        return _write(owner, mesh, slots, wanted, motion, file)
    finally:
        owner.to_mesh_clear()


def _write(
    owner: bpy.types.Object,
    mesh: bpy.types.Mesh,
    slots: Sequence[frozenset[str]],
    wanted: frozenset[str],
    motion: dict[str, Layer],
    file: ArrayFile,
) -> Json:
    start = file.size

    def add(values: Array) -> list[int]:
        return file.add(values, start)

    def add_layer(name: str, layer: Layer) -> Json:
        return layer.write(name, file, start)

    stored = mesh.attributes
    entry: Json = {
        "positions": add(read(stored["position"].data, "vector", np.float32, 3)),
        "corner_vertices": add(read(stored[".corner_vert"].data, "value", np.int32)),
        "triangles": add(read(mesh.loop_triangles, "loops", np.uint32, 3)),
        "triangle_faces": add(read(mesh.loop_triangle_polygons, "value", np.int32)),
        "faces": len(mesh.polygons),
        "slots": [sorted(names | {".uv", *motion}) for names in slots],
    }
    if len(slots) > 1 and (indices := _flags(mesh, "material_index", np.int32)) is not None:
        entry["face_slots"] = add(indices.clip(0, len(slots) - 1))
    if _has_split_normals(mesh):
        entry["normals"] = add_layer("", Layer("corner", read(mesh.corner_normals, "vector", np.float32, 3)))
    elif mesh.normals_domain != "FACE":
        entry["normals"] = add_layer("", Layer("point", read(mesh.vertex_normals, "vector", np.float32, 3)))
        if (flat := _flags(mesh, "sharp_face", np.bool_)) is not None:
            entry["flat_faces"] = add(flat)
    if wanted & FROM_EDGES:
        entry["edges"] = add(read(stored[".edge_verts"].data, "value", np.int32, 2))
        entry["vertex_normals"] = add(read(mesh.vertex_normals, "vector", np.float32, 3))
    layers = ((name, mesh_attribute(owner, mesh, name)) for name in sorted(wanted))
    entry["layers"] = [add_layer(name, layer) for name, layer in (*layers, *motion.items()) if layer]
    return entry


def _flags(mesh: bpy.types.Mesh, name: str, dtype: type) -> Array | None:
    """One of Blender's own attributes, unless it is zero everywhere."""
    attribute = mesh.attributes.get(name)
    values = attribute and read(attribute.data, "value", dtype)
    return values if values is not None and values.any() else None


def _has_split_normals(mesh: bpy.types.Mesh) -> bool:
    if bpy.app.version >= (5, 1):
        return bool(mesh.normals_domain == "CORNER")
    # Before that, flat faces alone split none: their smooth neighbours still lean towards them.
    if mesh.normals_domain == "CORNER" and _flags(mesh, "sharp_edge", np.bool_) is not None:
        return True
    return bool(mesh.has_custom_normals)
