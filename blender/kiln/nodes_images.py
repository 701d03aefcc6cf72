"""The nodes that read pictures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .images import image_parameters
from .node_rule import NodeRule, Parameters

if TYPE_CHECKING:
    import bpy

    from .context import Export


def _add_image(export: Export, node: bpy.types.Node, parameters: Parameters, where: str) -> None:
    parameters |= image_parameters(export, node, where)


NODES = {
    "ShaderNodeTexEnvironment": NodeRule("environment_texture", ("projection", "interpolation"), extra=_add_image),
    "ShaderNodeTexImage": NodeRule(
        "image_texture", ("projection", "projection_blend", "interpolation", "extension"), extra=_add_image
    ),
}
