"""Writes hair curves and point clouds, with the attributes that Cycles gives them."""

from typing import Any, NamedTuple

import bpy
import numpy as np

from .arrays import Array, ArrayFile, read
from .attributes import Layer, attribute_values
from .context import Export, Json

KINDS = {"RIBBONS": "ribbons", "THICK": "thick", "THICK_LINEAR": "linear"}
# Of those that have none.
STRAND_RADIUS, POINT_RADIUS = 0.005, 0.01


class Strands(NamedTuple):
    positions: Array
    radii: Array
    ends: Array | None  # of each strand, among the positions; None for a point cloud
    layers: dict[str, Layer]


def is_drawn(export: Export, data: Any) -> bool:
    """Whether an object's data is curves or a point cloud with something to show."""
    if isinstance(data, bpy.types.Curves):
        return bool(export.view_layer.use_strand and data.curves)
    return isinstance(data, bpy.types.PointCloud) and bool(data.points)


def positions_of(data: Any) -> Array:
    return read(data.attributes["position"].data, "vector", np.float32, 3)


def strands_of(data: Any, wanted: frozenset[str]) -> Strands:
    """Cycles takes the control points of every type of curve as those of a Catmull-Rom spline."""
    positions = positions_of(data)
    is_cloud = isinstance(data, bpy.types.PointCloud)
    ends = None if is_cloud else read(data.curve_offset_data, "value", np.int32)[1:, 0]
    radii = np.full((len(positions), 1), POINT_RADIUS if is_cloud else STRAND_RADIUS, np.float32)
    if radius := _stored(data, "radius"):
        radii = radius.values[:, :1]
        if ends is not None and radius.domain == "curve":
            radii = radii.repeat(np.diff(ends, prepend=0), axis=0)
    layers = ((name, _attribute(data, name, positions, ends)) for name in sorted(wanted))
    return Strands(positions, radii, ends, {name: layer for name, layer in layers if layer})


def write_strands(export: Export, strands: Strands, file: ArrayFile, start: int) -> Json:
    """`start` is the first byte of the mesh that they are a part of."""
    entry: Json = {"positions": file.add(strands.positions, start), "radii": file.add(strands.radii, start)}
    entry["layers"] = [layer.write(name, file, start) for name, layer in strands.layers.items()]
    if strands.ends is None:
        return entry | {"kind": "spheres"}
    settings = export.scene.cycles_curves
    steps = min(2**settings.subdivisions, 16) + 1
    return entry | {"kind": KINDS[settings.shape], "ribbon_steps": steps, "strand_ends": file.add(strands.ends, start)}


def black(count: int, domain: str) -> Layer:
    """For the default colours, without which Kiln would take white."""
    return Layer(domain, np.zeros((count, 4), np.float32))


def _stored(data: Any, name: str) -> Layer | None:
    attribute = data.attributes.get(name) if name else None
    if attribute is None or (values := attribute_values(attribute)) is None:
        return None
    return Layer(attribute.domain.lower(), values)


def _attribute(data: Any, name: str, positions: Array, ends: Array | None) -> Layer | None:
    if name in data.attributes:
        return _stored(data, name)
    if name == ".color":
        return black(len(positions), "point") if ends is None else black(len(ends), "curve")
    if ends is None:
        return None
    if name in (".uv", "uv"):
        pairs = (one.name for one in data.attributes if (one.domain, one.data_type) == ("CURVE", "FLOAT2"))
        return _stored(data, next(pairs, ""))
    if name == ".strand_normal":
        return Layer("point", read(data.normals, "vector", np.float32, 3))
    return None
