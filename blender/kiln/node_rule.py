"""How one kind of Blender shader node becomes a node of a Kiln graph."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import bpy

    from .context import Export

Parameters = dict[str, Any]
# Given a node's parameters and the name of one output that is used, the attributes that it reads.
Reads = Callable[[Parameters, str], Iterable[str]]


@dataclass(frozen=True)
class NodeRule:
    """A node's inputs and outputs need no listing: each takes its socket's name, in snake case."""

    type: str
    # The RNA properties that are copied. One that this Blender lacks is skipped.
    properties: tuple[str, ...] = ()
    # Called last, as extra(export, node, parameters, where). It may edit the parameters, or report a problem.
    extra: Callable[[Export, bpy.types.Node, Parameters, str], None] | None = None
    # Kiln's names for the inputs, outputs and properties whose names differ.
    renamed: Mapping[str, str] = field(default_factory=dict)
    # Parameters that are always the same.
    fixed: Mapping[str, Any] = field(default_factory=dict)
    # The hidden vector inputs that give their own value when they have no link. The others are left out.
    literal: tuple[str, ...] = ()
    # Parameters that depend on the material, light or world.
    of_owner: Callable[[bpy.types.ID], Parameters] | None = None
    attributes: Reads | None = None
    object_attributes: Reads | None = None


def finite(value: Any) -> Any:
    """A number as a float, or a vector or colour as three, that JSON and single precision can hold. NaN is zero."""
    if not isinstance(value, (int, float)):
        return [finite(part) for part in (*value, 0.0)[:3]]
    return 0.0 if math.isnan(value) else float(f"{min(max(value, -3.4e38), 3.4e38):.9g}")


def name_of(node: bpy.types.Node) -> str:
    """The name that the user sees. Blender 5 puts a number before that of each node that it inlines."""
    return re.sub(r"^\d+_", "", node.name)
