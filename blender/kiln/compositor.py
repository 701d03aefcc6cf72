"""Finds what a scene's compositor needs of a render, and saves the compositor for when the frames arrive."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from . import render_passes

# The property that marks the scene in a saved file, and names its view layer.
LAYER_KEY = "kiln.compositor_layer"
RENDER_LAYERS, FILE_OUTPUT = "CompositorNodeRLayers", "CompositorNodeOutputFile"
PICTURE_SOCKETS = ("Image", "Alpha")


def tree_of(scene: bpy.types.Scene) -> bpy.types.NodeTree | None:
    if bpy.app.version >= (5, 0):
        return scene.compositing_node_group
    return scene.node_tree if scene.use_nodes else None


def nodes_of(tree: bpy.types.NodeTree) -> Iterator[bpy.types.Node]:
    """With those of its groups."""
    for node in tree.nodes:
        yield node
        if inner := getattr(node, "node_tree", None):
            yield from nodes_of(inner)


class Compositor:
    """What stands between one view layer and the picture that Blender would save."""

    def __init__(self, scene: bpy.types.Scene, layer: bpy.types.ViewLayer, *, in_blender: bool = False) -> None:
        """Inside Blender's own render, other view layers are rendered too, and File Output nodes write."""
        self.problems: list[str] = []
        self.warnings: list[str] = []
        self.passes: set[render_passes.Pass] = set()
        self.changes_picture = False
        self._scene, self._layer, self._in_blender = scene, layer, in_blender
        self._known = render_passes.known(layer, in_blender=in_blender)
        if not scene.render.use_compositing or not (tree := tree_of(scene)):
            return
        self._follow(tree)
        if in_blender:
            return
        if any(node.bl_idname == FILE_OUTPUT and not node.mute for node in nodes_of(tree)):
            self.warnings.append("compositor: its File Output nodes write nothing; -o names the files")
        drivers = [curve.driver for curve in tree.animation_data.drivers] if tree.animation_data else []
        if self.changes_picture and any(one.type == "SCRIPTED" and not one.is_simple_expression for one in drivers):
            self._refuse("it has a driver that needs Python")

    def save(self, file: Path) -> None:
        """Writes a Blender file with a copy of the scene that has no objects but its camera."""
        scene = self._scene.copy()
        scene[LAYER_KEY] = self._layer.name
        scene.background_set = None
        scene.sequence_editor_clear()
        for child in list(scene.collection.children):
            scene.collection.children.unlink(child)
        for one in list(scene.collection.objects):
            scene.collection.objects.unlink(one)
        # Its nodes might bring a large picture along.
        scene.world = None
        if bpy.app.version >= (5, 0):
            scene.compositing_node_group = scene.compositing_node_group.copy()
        for node in getattr(tree_of(scene), "nodes", ()):
            if getattr(node, "scene", None) == self._scene:
                layer = getattr(node, "layer", None)
                node.scene = scene
                if layer:
                    node.layer = layer
        bpy.data.libraries.write(str(file), {scene}, path_remap="ABSOLUTE", compress=True)
        bpy.data.scenes.remove(scene)

    def _refuse(self, what: str) -> None:
        advice = "" if self._in_blender else "; --set blender.compositor=false skips it"
        if (line := f"compositor: {what}{advice}") not in self.problems:
            self.problems.append(line)

    def _follow(self, tree: bpy.types.NodeTree) -> None:
        """Goes back from the tree's outputs. Whatever enters a group counts as used."""
        ends = {"CompositorNodeComposite", "NodeGroupOutput"} | ({FILE_OUTPUT} if self._in_blender else set())
        waiting = [node for node in tree.nodes if node.bl_idname in ends and not node.mute]
        seen = set(waiting)
        while waiting:
            node = waiting.pop()
            if not node.mute:
                self._note(node, node.bl_idname in ends)
            inputs = [link.from_socket for link in node.internal_links] if node.mute else node.inputs
            for link in (link for socket in inputs for link in socket.links):
                if link.is_muted:
                    continue
                if link.from_node.bl_idname == RENDER_LAYERS:
                    # While Kiln is the engine, the passes that it lacks look as if they were turned off.
                    if link.from_socket.enabled or self._in_blender:
                        self._note_pass(link.from_node.scene, link.from_node.layer, link.from_socket.name)
                elif link.from_socket.enabled and link.from_node not in seen:
                    seen.add(link.from_node)
                    waiting.append(link.from_node)

    def _note(self, node: Any, is_end: bool) -> None:
        if (not is_end and node.bl_idname != "NodeReroute") or not getattr(node, "use_alpha", True):
            self.changes_picture = True
        if node.bl_idname == "CompositorNodeCryptomatteV2" and node.source == "RENDER":
            layer, _, matte = node.layer_name.rpartition(".")
            self._note_pass(node.scene, layer or self._layer.name, f"{matte or 'CryptoObject'}00")
        if inner := getattr(node, "node_tree", None):
            self._follow(inner)

    def _note_pass(self, scene: bpy.types.Scene | None, layer: str, name: str) -> None:
        self.changes_picture |= name != "Image"
        if not self._in_blender and (scene not in (None, self._scene) or layer != self._layer.name):
            self._refuse(f'it needs the view layer "{layer}", but Kiln renders only "{self._layer.name}"')
        elif name in self._known:
            self.passes.add(self._known[name])
        elif name not in PICTURE_SOCKETS:
            self._refuse(f'it needs the pass "{name}", which Kiln lacks')
