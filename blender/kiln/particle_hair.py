"""The strands of a particle system, with the attributes that they take from its emitter."""

from typing import Any

import numpy as np

from .arrays import Array
from .attributes import Layer, in_texture_space
from .context import Export
from .control_points import particle_points, strand_numbers
from .strands import Strands, black, usual_kind


def particle_strands(export: Export, modifier: Any, wanted: frozenset[str], first_index: int) -> Strands:
    """`first_index` is how many strands the object's earlier systems have."""
    points = particle_points(modifier)
    count, keys, _ = points.shape
    found = ((name, _attribute(modifier, name, points[:, 0, :3])) for name in sorted(wanted))
    layers = {name: layer for name, layer in found if layer}
    if first_index:
        layers[".random"] = Layer("curve", np.arange(first_index, first_index + count, dtype=np.float32)[:, None])
    return Strands(usual_kind(export), points.reshape(-1, 4), np.arange(1, count + 1, dtype=np.int32) * keys, layers)


def _attribute(modifier: Any, name: str, roots: Array) -> Layer | None:
    system, mesh = modifier.particle_system, modifier.id_data.data
    if name in (".generated", "generated"):
        return Layer("curve", in_texture_space(mesh, roots))
    if name == ".color":
        return black(len(roots), "curve")

    def on_emitter(read: Any, **layer: int) -> Array:
        parents = list(system.particles)
        last = len(parents) - 1
        numbers = strand_numbers(system)
        values = [read(modifier, particle=parents[min(i, last)], particle_no=i, **layer)[:] for i in numbers]
        return np.array(values, np.float32)

    for index, uvs in enumerate(mesh.uv_layers):
        if name == uvs.name or (name in (".uv", "uv") and uvs.active_render):
            return Layer("curve", on_emitter(system.uv_on_emitter, uv_no=index))
    colors = [one.name for one in mesh.attributes if (one.domain, one.data_type) == ("CORNER", "BYTE_COLOR")]
    if name not in colors:
        return None
    encoded = on_emitter(system.mcol_on_emitter, vcol_no=colors.index(name))
    return Layer("curve", np.where(encoded < 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4))
