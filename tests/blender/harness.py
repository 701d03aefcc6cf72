"""Builds small scenes inside Blender, renders each with Cycles and with Kiln, and compares the pictures.

    blender -b --factory-startup --python-exit-code 1 -P tests/blender/harness.py -- test_nodes [-k WORD]

KILN_PROGRAM names Kiln. Pairs that differ are kept in build/blender_failures, as Cycles' picture, Kiln's and their
difference. With KILN_KEEP_PICTURES=1 all pairs are kept there, and their distances are printed.
"""

from __future__ import annotations

import math
import os
import re
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.dont_write_bytecode = True
sys.path[:0] = [str(ROOT / "blender"), str(ROOT / "tests/blender")]

from kiln.export import Exported, export_scene  # noqa: E402

KILN = Path(os.environ.get("KILN_PROGRAM", ROOT / "build/release/kiln")).absolute()
FAILURES = ROOT / "build/blender_failures"


class Graph:
    """Adds nodes to a tree."""

    def __init__(self, tree: bpy.types.NodeTree, output: bpy.types.Node | None = None) -> None:
        self.tree = tree
        self.output = output

    def node(self, kind: str, inputs: Mapping[str | int, Any] | None = None, **properties: Any) -> bpy.types.Node:
        """`kind` may omit "ShaderNode". An input is named, or numbered among those that are available."""
        node = self.tree.nodes.new(kind if "Node" in kind else f"ShaderNode{kind}")
        for name, value in properties.items():
            setattr(node, name, value)
        for key, value in (inputs or {}).items():
            self.set(socket_of(node.inputs, key), value)
        return node

    def out(
        self, kind: str, output: str | int, inputs: Mapping[str | int, Any] | None = None, **properties: Any
    ) -> Any:
        """One output of a new node."""
        return socket_of(self.node(kind, inputs, **properties).outputs, output)

    def set(self, socket: bpy.types.NodeSocket, value: Any) -> None:
        """To a constant, an output, or a node's first output."""
        if isinstance(value, (bpy.types.Node, bpy.types.NodeSocket)):
            self.tree.links.new(_output_of(value), socket)
        elif socket.type in ("RGBA", "VECTOR"):
            parts = (value,) * 3 if isinstance(value, (int, float)) else value
            socket.default_value = (*parts, 1)[: len(socket.default_value)]
        else:
            socket.default_value = value


# It returns a shader, or any other output, which then glows.
Build = Callable[[Graph], Any]


def socket_of(sockets: Any, key: str | int) -> bpy.types.NodeSocket:
    available = [socket for socket in sockets if socket.enabled]
    if isinstance(key, int):
        return available[key]
    return [socket for socket in available if key in (socket.name, socket.identifier)][0]  # noqa: RUF015


def _output_of(source: Any) -> bpy.types.NodeSocket:
    return socket_of(source.outputs, 0) if isinstance(source, bpy.types.Node) else source


def _fill(owner: bpy.types.ID, output: str, build: Build) -> None:
    if bpy.app.version < (5, 0) or owner.node_tree is None:
        owner.use_nodes = True
    owner.node_tree.nodes.clear()
    graph = Graph(owner.node_tree, owner.node_tree.nodes.new(output))
    if (result := build(graph)) is not None:
        if _output_of(result).type != "SHADER":
            result = graph.node("Background" if isinstance(owner, bpy.types.World) else "Emission", {"Color": result})
        graph.set(graph.output.inputs["Surface"], result)


def _assign(target: Any, properties: Mapping[str, Any]) -> Any:
    for name, value in properties.items():
        setattr(target, name, value)
    return target


def material(build: Build, name: str = "Material", **properties: Any) -> bpy.types.Material:
    made = _assign(bpy.data.materials.new(name), properties)
    _fill(made, "ShaderNodeOutputMaterial", build)
    return made


def world(build: Build) -> bpy.types.World:
    _fill(bpy.context.scene.world, "ShaderNodeOutputWorld", build)
    return bpy.context.scene.world


def place(data: bpy.types.ID | None, **properties: Any) -> bpy.types.Object:
    """A new object in the scene."""
    made = _assign(bpy.data.objects.new(data.name if data else "Empty", data), properties)
    bpy.context.scene.collection.objects.link(made)
    return made


def light(
    kind: str,
    build: Build | None = None,
    location: Sequence[float] = (0, 0, 3),
    rotation: Sequence[float] = (0, 0, 0),
    **properties: Any,
) -> bpy.types.Object:
    """The properties are the light's, and not its object's."""
    data = _assign(bpy.data.lights.new("Light", kind), properties)
    if build:
        _fill(data, "ShaderNodeOutputLight", build)
    return place(data, location=location, rotation_euler=rotation)


def camera(
    location: Sequence[float] = (0, 0, 5), rotation: Sequence[float] = (0, 0, 0), **properties: Any
) -> bpy.types.Object:
    """Replaces the scene's camera with one that has Blender's defaults. The properties are the camera's."""
    data = _assign(bpy.data.cameras.new("Camera"), properties)
    bpy.context.scene.camera = place(data, location=location, rotation_euler=rotation)
    return bpy.context.scene.camera


def _shape(add: Callable[..., Any], surface: Any, properties: Mapping[str, Any], **size: Any) -> bpy.types.Object:
    add(**size)
    made = _assign(bpy.context.object, properties)
    if surface:
        made.data.materials.append(surface)
    return made


# Each shape is 2 across and has a uv map. The properties are its object's.
def plane(surface: bpy.types.Material | None = None, **properties: Any) -> bpy.types.Object:
    return _shape(bpy.ops.mesh.primitive_plane_add, surface, properties)


def cube(surface: bpy.types.Material | None = None, **properties: Any) -> bpy.types.Object:
    return _shape(bpy.ops.mesh.primitive_cube_add, surface, properties)


def sphere(surface: bpy.types.Material | None = None, **properties: Any) -> bpy.types.Object:
    made = _shape(bpy.ops.mesh.primitive_uv_sphere_add, surface, properties)
    made.data.shade_smooth()
    return made


def distance(first: np.ndarray, second: np.ndarray, block: int = 1) -> float:
    """The mean difference of the colours, as a share of their mean size, after averaging over square blocks."""
    rows, columns = first.shape[0] // block, first.shape[1] // block
    a, b = (
        picture[: rows * block, : columns * block, :3].reshape(rows, block, columns, block, 3).mean(axis=(1, 3))
        for picture in (first, second)
    )
    return float(np.abs(a - b).mean() / ((np.abs(a) + np.abs(b)).mean() / 2 + 0.01))


def read_picture(path: Path) -> np.ndarray:
    """RGBA, with the top row first."""
    image = bpy.data.images.load(str(path))
    image.colorspace_settings.is_data = True
    pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    bpy.data.images.remove(image)
    return pixels[::-1]


@contextmanager
def _quiet() -> Iterator[None]:
    """Hides the progress that Blender prints as it renders."""
    sys.stdout.flush()
    kept = os.dup(1)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 1)
        yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


class Case(unittest.TestCase):
    """Each test starts with a black world, and an orthographic camera that looks down on a square 2 across."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.start_again()

    def start_again(self) -> None:
        with _quiet():
            bpy.ops.wm.read_homefile(use_empty=True)
        self.scene = bpy.context.scene
        self.scene.world = bpy.data.worlds.new("World")
        world(lambda graph: graph.node("Background", {"Color": 0}))
        camera(type="ORTHO", ortho_scale=2)
        self.scene.view_settings.view_transform = "Standard"
        render = _assign(self.scene.render, {"engine": "CYCLES", "resolution_x": 48, "resolution_y": 48})
        _assign(render.image_settings, {"file_format": "OPEN_EXR", "color_mode": "RGBA", "exr_codec": "NONE"})
        _assign(self.scene.cycles, {"samples": 16, "use_denoising": False, "use_adaptive_sampling": False})
        _assign(self.scene.cycles, {"pixel_filter_type": "BOX", "sample_clamp_indirect": 0, "blur_glossy": 0})

    def export(self) -> Exported:
        with _quiet():
            return export_scene(self.scene, Path(tempfile.mkdtemp(dir=self.folder)))

    def problems(self) -> list[str]:
        return self.export().problems

    def render_cycles(self) -> np.ndarray:
        self.scene.render.filepath = str(self.folder / "cycles.exr")
        with _quiet():
            bpy.ops.render.render(write_still=True)
        return read_picture(self.folder / "cycles.exr")

    def render_kiln(self, *options: str) -> np.ndarray:
        """The options are those of `kiln render`."""
        exported = self.export()
        self.assertEqual(exported.problems, [])
        picture = exported.job.with_name("kiln.exr")
        command = [str(KILN), "render", str(exported.job), "-o", str(picture), "--quiet", *options]
        variables = os.environ | {"KILN_HOME": str(self.folder / "home")}
        done = subprocess.run(command, capture_output=True, text=True, env=variables, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return read_picture(picture)

    def render_both(self, samples: int | None, size: int | tuple[int, int] | None) -> tuple[np.ndarray, np.ndarray]:
        """Cycles' picture and Kiln's. None keeps the scene's setting."""
        if samples:
            self.scene.cycles.samples = samples
        if size:
            render = self.scene.render
            render.resolution_x, render.resolution_y = (size, size) if isinstance(size, int) else size
        theirs, ours = self.render_cycles(), self.render_kiln()
        self.assertEqual(theirs.shape, ours.shape)
        self.assertGreater(theirs[..., :3].max(), 0, "Cycles' picture is black, which would prove nothing")
        return theirs, ours

    def assert_alike(self, theirs: np.ndarray, ours: np.ndarray, tolerance: float, block: int, name: str = "") -> None:
        """The tolerance bounds distance(), and the mean difference of the alphas."""
        off = max(distance(theirs, ours, block), float(np.abs(theirs - ours)[..., 3].mean()))
        title = re.sub(r"[^\w.-]+", "_", f"{self.id()} {name}".strip())
        if not off <= tolerance or os.environ.get("KILN_KEEP_PICTURES"):
            _keep(np.hstack([theirs, ours, np.abs(theirs - ours)]), FAILURES / f"{title}.png")
            print(f"{off:7.2%} {title}", file=sys.stderr)
        self.assertLessEqual(off, tolerance, f"see {FAILURES / title}.png")

    def assert_matches_cycles(
        self,
        tolerance: float = 0.03,
        samples: int | None = None,
        size: int | tuple[int, int] | None = None,
        block: int = 4,
        name: str = "",
    ) -> None:
        self.assert_alike(*self.render_both(samples, size), tolerance, block, name)

    def assert_swatches_match(
        self,
        swatches: Mapping[str, Build],
        *,
        shape: str | Callable[..., bpy.types.Object] = "plane",
        signed: bool = False,
        tolerance: float = 0.01,
        samples: int = 16,
        size: int = 24,
        block: int = 2,
    ) -> None:
        """Renders a grid of shapes, `size` pixels each, and judges each alone. `signed` shows -2 to 2 as 0 to 1."""
        add = {"plane": plane, "sphere": sphere, "cube": cube}[shape] if isinstance(shape, str) else shape
        columns = math.ceil(math.sqrt(len(swatches)))
        rows = math.ceil(len(swatches) / columns)
        for index, (name, build) in enumerate(swatches.items()):
            surface = material(signed_swatch(build) if signed else build, name)
            surface.cycles.emission_sampling = "NONE"
            add(surface, location=(2 * (index % columns), -2 * (index // columns), 0))
        camera((columns - 1, 1 - rows, 5), type="ORTHO", ortho_scale=2 * columns)
        theirs, ours = self.render_both(samples, (columns * size, rows * size))
        for index, name in enumerate(swatches):
            top, left = index // columns * size, index % columns * size
            cell = np.s_[top : top + size, left : left + size]
            with self.subTest(name):
                self.assert_alike(theirs[cell], ours[cell], tolerance, block, name)


def signed_swatch(build: Build) -> Build:
    def shown(graph: Graph) -> Any:
        shifted = graph.node("VectorMath", {0: build(graph), 1: 0.25, 2: 0.5}, operation="MULTIPLY_ADD")
        above = graph.node("VectorMath", {0: shifted, 1: 0}, operation="MAXIMUM")
        return graph.node("VectorMath", {0: above, 1: 1}, operation="MINIMUM")

    return shown


def _keep(picture: np.ndarray, path: Path) -> None:
    zoom = max(1, 192 // len(picture))
    shown = np.nan_to_num(picture[::-1]).clip(0, 1).repeat(zoom, axis=0).repeat(zoom, axis=1) ** (1 / 2.2)
    shown[..., 3] = 1
    path.parent.mkdir(parents=True, exist_ok=True)
    image = bpy.data.images.new("Pair", shown.shape[1], shown.shape[0])
    image.pixels.foreach_set(shown.ravel())
    with _quiet():
        image.save(filepath=str(path))
    bpy.data.images.remove(image)


if __name__ == "__main__":
    arguments = ["harness", *sys.argv[sys.argv.index("--") + 1 :]]
    result = unittest.main(module=None, argv=arguments, exit=False).result
    if not result.wasSuccessful() or not result.testsRun:
        sys.exit(1)
