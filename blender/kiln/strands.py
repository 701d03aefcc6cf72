"""Writes hair curves and point clouds, with the attributes that Cycles gives them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from .arrays import Array, ArrayFile, read
from .attributes import Layer, attribute_values, motion_layers
from .context import Export, Json
from .control_points import control_points

KINDS = {"RIBBONS": "ribbons", "THICK": "thick", "THICK_LINEAR": "linear"}
POLY_CURVE = 1


class Strands(NamedTuple):
    kind: str
    points: Array
    ends: Array  # of each strand, among the points; empty for a point cloud
    layers: dict[str, Layer]

    def write(self, export: Export, offsets: Sequence[Array], file: ArrayFile, start: int) -> Json:
        """`offsets` has its points' at each step, and `start` is the first byte of the mesh that it is a part of."""
        layers = self.layers | motion_layers(offsets)
        return {
            "kind": self.kind,
            "ribbon_steps": min(2**export.scene.cycles_curves.subdivisions, 16) + 1,
            "positions": file.add(self.points[:, :3], start),
            "radii": file.add(self.points[:, 3], start),
            "strand_ends": file.add(self.ends, start),
            "layers": [layer.write(name, file, start) for name, layer in layers.items()],
        }


def is_drawn(export: Export, data: Any) -> bool:
    """Whether an object's data is curves or a point cloud with something to show."""
    if isinstance(data, bpy.types.Curves):
        return bool(export.view_layer.use_strand and data.curves)
    return isinstance(data, bpy.types.PointCloud) and bool(data.points)


def usual_kind(export: Export) -> str:
    return KINDS[export.scene.cycles_curves.shape]


def strands_of(export: Export, data: Any, wanted: frozenset[str]) -> Strands:
    """Cycles takes the control points of every type of curve as those of a Catmull-Rom spline, or of straight lines."""
    kind, ends = "spheres", np.empty(0, np.int32)
    if isinstance(data, bpy.types.Curves):
        kind = "linear" if _is_straight(data) else usual_kind(export)
        ends = read(data.curve_offset_data, "value", np.int32)[1:, 0]
    layers = ((name, _attribute(data, name)) for name in sorted(wanted))
    return Strands(kind, control_points(data), ends, {name: layer for name, layer in layers if layer})


def _is_straight(data: bpy.types.Curves) -> bool:
    """The first curve decides for all."""
    types = data.attributes.get("curve_type")
    return bool(bpy.app.version >= (5, 0) and types and types.data[0].value == POLY_CURVE)


def black(count: int, domain: str) -> Layer:
    """For the default colours, without which Kiln would take white."""
    return Layer(domain, np.zeros((count, 4), np.float32))


def _stored(data: Any, name: str) -> Layer | None:
    attribute = data.attributes.get(name) if name else None
    if attribute is None or (values := attribute_values(attribute)) is None:
        return None
    return Layer(attribute.domain.lower(), values)


def _attribute(data: Any, name: str) -> Layer | None:
    if name in data.attributes:
        return _stored(data, name)
    if isinstance(data, bpy.types.PointCloud):
        return black(len(data.points), "point") if name == ".color" else None
    if name == ".color":
        return black(len(data.curves), "curve")
    if name in (".uv", "uv"):
        pairs = (one.name for one in data.attributes if (one.domain, one.data_type) == ("CURVE", "FLOAT2"))
        return _stored(data, next(pairs, ""))
    if name == ".strand_normal":
        return Layer("point", read(data.normals, "vector", np.float32, 3))
    return None
