"""Finds what feeds a socket of a shader tree, through groups, reroutes and muted nodes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import bpy

_GROUPS = (bpy.types.ShaderNodeGroup, bpy.types.ShaderNodeCustomGroup)

# Only Eevee and Freestyle have these. To Cycles, a link from one is no link.
_NOT_IN_CYCLES = {"ShaderNodeShaderToRGB", "ShaderNodeEeveeSpecular", "ShaderNodeSqueeze", "ShaderNodeUVAlongStroke"}


@dataclass(frozen=True)
class Origin:
    """A node's output, or else an input that has no link and so gives its own value."""

    socket: bpy.types.NodeSocket
    scope: Scope
    # The types of the sockets that the value then passes through. Each converts it.
    through: tuple[str, ...] = ()

    @property
    def type(self) -> str:
        return self.through[-1] if self.through else str(self.socket.type)


class Scope:
    """A tree as one group node uses it, or the outermost tree."""

    def __init__(self, tree: bpy.types.NodeTree, caller: tuple[Scope, bpy.types.Node] | None = None) -> None:
        self.tree = tree
        self._caller = caller
        self._groups: dict[str, Scope] = {}
        # A socket's own `links` searches the whole tree each time.
        self._links = {
            link.to_socket: link
            for link in tree.links
            if link.is_valid and not link.is_muted and link.from_socket.enabled and link.to_socket.enabled
        }

    def outputs(self) -> Iterator[tuple[Scope, bpy.types.Node]]:
        """The output nodes that Cycles connects, the strongest first. One in a group overrules the tree's own."""
        for node in self.tree.nodes:
            if isinstance(node, _GROUPS) and not node.mute and (inner := self._inside(node)):
                yield from inner.outputs()
        output = self.tree.get_output_node("CYCLES")
        if output and not output.mute:
            yield self, output

    def origin(self, socket: bpy.types.NodeSocket) -> Origin:
        link = self._links.get(socket)
        found = self._behind(link.from_node, link.from_socket) if link else None
        # Nothing converts a shader to a value.
        if found is None or (found.type == "SHADER" and socket.type != "SHADER"):
            return Origin(socket, self)
        return found

    def _passed_on(self, socket: bpy.types.NodeSocket | None, as_type: str) -> Origin | None:
        if socket is None:
            return None
        found = self.origin(socket)
        if found.type == "SHADER" and as_type != "SHADER":
            return None
        return replace(found, through=(*found.through, as_type))

    def _behind(self, node: bpy.types.Node, output: bpy.types.NodeSocket) -> Origin | None:
        if node.bl_idname == "NodeReroute":
            return self._passed_on(node.inputs[0], output.type)
        if node.mute:
            bypass = next((link.from_socket for link in node.internal_links if link.to_socket == output), None)
            return self._passed_on(bypass, output.type)
        if node.bl_idname == "NodeGroupInput":
            if self._caller is None:
                return None
            outer, group = self._caller
            return outer._passed_on(_matching(group.inputs, output), output.type)
        if isinstance(node, _GROUPS) and (inner := self._inside(node)):
            last = next((n for n in inner.tree.nodes if n.bl_idname == "NodeGroupOutput" and n.is_active_output), None)
            return inner._passed_on(_matching(last.inputs, output), output.type) if last else None
        return None if node.bl_idname in _NOT_IN_CYCLES else Origin(output, self)

    def _inside(self, group: bpy.types.Node) -> Scope | None:
        tree = group.node_tree
        if tree is None or tree.is_missing or self._is_within(tree):
            return None
        if group.name not in self._groups:
            self._groups[group.name] = Scope(tree, (self, group))
        return self._groups[group.name]

    def _is_within(self, tree: bpy.types.NodeTree) -> bool:
        return self.tree == tree or (self._caller is not None and self._caller[0]._is_within(tree))


def _matching(sockets: bpy.types.NodeInputs, other: bpy.types.NodeSocket) -> bpy.types.NodeSocket | None:
    return next((socket for socket in sockets if socket.identifier == other.identifier), None)
