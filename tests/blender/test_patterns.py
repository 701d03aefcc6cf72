"""The procedural textures, and the colours of spectra."""

from __future__ import annotations

import itertools
import math
import unittest
from collections.abc import Mapping
from typing import Any

import bpy

import harness
from harness import Build, Graph

SIZE = 16
DIMENSIONS = ("1D", "2D", "3D", "4D")
METRICS = ("MANHATTAN", "CHEBYCHEV", "MINKOWSKI")


def pixel(graph: Graph) -> Any:
    """Whole numbers from 0 to SIZE - 1. Nothing changes within a pixel, so one sample compares exactly."""
    scaled = graph.node("VectorMath", {0: graph.out("TexCoord", "UV"), 1: SIZE}, operation="MULTIPLY")
    return graph.node("VectorMath", {0: scaled}, operation="FLOOR")


def place(graph: Graph) -> Any:
    """A slanted square, about 1 across, with both signs on every axis."""
    slant = {"Location": (-0.313, -0.617, -0.119), "Rotation": (0.5, 0.3, 0.4), "Scale": 1 / SIZE}
    return graph.node("Mapping", {"Vector": pixel(graph), **slant})


def sweep(low: float, high: float) -> Build:
    """A different number for each pixel."""

    def build(graph: Graph) -> Any:
        index = graph.out("VectorMath", "Value", {0: pixel(graph), 1: (1, SIZE, 0)}, operation="DOT_PRODUCT")
        return graph.node("Math", {0: index, 1: (high - low) / (SIZE**2 - 1), 2: low}, operation="MULTIPLY_ADD")

    return build


def swatch(kind: str, output: str | int, inputs: Mapping[str, Any] | None = None, **properties: Any) -> Build:
    """An input may be a function of the graph. Those that the node's mode lacks are left out."""

    def build(graph: Graph) -> Any:
        node = graph.node(kind, **properties)
        wanted = {"Vector": place, "W": sweep(-0.71, 1.13), **(inputs or {})}
        for socket in node.inputs:
            if socket.enabled and (value := wanted.get(socket.name)) is not None:
                graph.set(socket, value(graph) if callable(value) else value)
        return harness.socket_of(node.outputs, output)

    return build


def voronoi(dimensions: str, feature: str, output: str, inputs: Any = None, **properties: Any) -> Build:
    if output == "Position" and dimensions == "1D":
        output = "W"
    return swatch("TexVoronoi", output, inputs, voronoi_dimensions=dimensions, feature=feature, **properties)


class Patterns(harness.Case):
    def assert_same(self, swatches: Mapping[str, Build], signed: bool = False, tolerance: float = 1e-3) -> None:
        # A narrow filter keeps samples away from the pixels' edges.
        self.scene.cycles.pixel_filter_type = "BLACKMAN_HARRIS"
        self.scene.cycles.filter_width = 0.2
        self.assert_swatches_match(swatches, signed=signed, tolerance=tolerance, samples=1, size=SIZE, block=1)

    def test_noise_lands_where_cycles_puts_it(self) -> None:
        swatches = {}
        for dimensions in DIMENSIONS:
            swatches[dimensions] = swatch("TexNoise", 0, noise_dimensions=dimensions)
            inputs = {"Distortion": 1.3, "Detail": 1.6, "Lacunarity": 2.3}
            swatches[f"{dimensions} distorted"] = swatch("TexNoise", "Color", inputs, noise_dimensions=dimensions)
        swatches["varying"] = swatch("TexNoise", 0, {"Detail": sweep(-1, 17), "Roughness": sweep(0.9, -0.1)})
        swatches["repeated"] = swatch("TexNoise", 0, {"Vector": pixel, "Scale": 131072.25, "Detail": 0})
        self.assert_same(swatches)

    def test_every_fractal_of_noise_matches(self) -> None:
        swatches = {}
        for kind in ("FBM", "MULTIFRACTAL", "HETERO_TERRAIN", "HYBRID_MULTIFRACTAL", "RIDGED_MULTIFRACTAL"):
            for name, detail in {"none": 0, "partial": 2.5, "varying": sweep(0, 5)}.items():
                inputs = {"Detail": detail, "Roughness": 0.7, "Offset": 0.6, "Gain": 1.7}
                swatches[f"{kind} {name}"] = swatch("TexNoise", "Color", inputs, noise_type=kind, normalize=False)
        self.assert_same(swatches, signed=True)

    def test_voronoi_lands_where_cycles_puts_it(self) -> None:
        outputs = [
            *itertools.product(("F1", "F2", "SMOOTH_F1"), ("Distance", "Color", "Position")),
            ("DISTANCE_TO_EDGE", "Distance"),
            ("N_SPHERE_RADIUS", "Radius"),
        ]
        swatches = {
            f"{dimensions} {feature} {output}": voronoi(dimensions, feature, output, {"Smoothness": 0.7})
            for dimensions, (feature, output) in itertools.product(DIMENSIONS, outputs)
        }
        self.assert_same(swatches | {"4D W": voronoi("4D", "F1", "W")}, signed=True)

    def test_every_metric_of_voronoi_matches(self) -> None:
        inputs = {"Randomness": 0.8, "Exponent": 0.7}
        cases = itertools.product(METRICS, (("2D", "SMOOTH_F1"), ("3D", "F1"), ("4D", "F2")))
        self.assert_same(
            {
                f"{metric} {feature}": voronoi(dimensions, feature, "Distance", inputs, distance=metric, normalize=True)
                for metric, (dimensions, feature) in cases
            }
        )

    def test_fractal_voronoi_matches(self) -> None:
        outputs = [("F1", "Distance"), ("F2", "Color"), ("SMOOTH_F1", "Position"), ("DISTANCE_TO_EDGE", "Distance")]
        swatches = {}
        for (feature, output), normalize in itertools.product(outputs, (False, True)):
            varying = {"Detail": sweep(-1, 4), "Smoothness": sweep(-0.2, 1.2), "Randomness": sweep(1.2, 0.1)}
            inputs = {"Scale": 2.2, "Lacunarity": 1.8, "Roughness": 0.6} | (varying if normalize else {"Detail": 1.7})
            swatches[f"{feature} {normalize}"] = voronoi("3D", feature, output, inputs, normalize=normalize)
        self.assert_same(swatches, signed=True)

    def test_a_voronoi_cell_seeds_the_same_white_noise(self) -> None:
        self.assert_same(
            {
                output: swatch("TexWhiteNoise", "Color", {"Vector": voronoi("3D", "F1", output, {"Scale": 4})})
                for output in ("Color", "Position")
            }
        )

    def test_gabor_lands_where_cycles_puts_it(self) -> None:
        if bpy.app.version < (4, 3):
            self.skipTest("this Blender has no Gabor texture")
        swatches = {}
        for kind, orientation in {"2D": 2.1, "3D": (0.3, -0.8, 0.5)}.items():
            swatches[kind] = swatch("TexGabor", "Value", gabor_type=kind)
            inputs = {"Anisotropy": sweep(-0.1, 1.1), "Frequency": 1.4, "Orientation": orientation}
            for output in ("Value", "Phase", "Intensity"):
                swatches[f"{kind} {output}"] = swatch("TexGabor", output, inputs, gabor_type=kind)
        self.assert_same(swatches)

    def test_waves_land_where_cycles_puts_them(self) -> None:
        swatches = {
            f"bands {way}": swatch("TexWave", "Color", bands_direction=way) for way in ("X", "Y", "Z", "DIAGONAL")
        }
        for way in ("X", "Y", "Z", "SPHERICAL"):
            swatches[f"rings {way}"] = swatch("TexWave", "Color", wave_type="RINGS", rings_direction=way)
        inputs = {"Scale": 1.2, "Distortion": 6, "Detail": 2.4, "Detail Scale": 3, "Phase Offset": 1}
        for profile in ("SIN", "SAW", "TRI"):
            swatches[profile] = swatch("TexWave", 1, inputs | {"Detail Roughness": 0.7}, wave_profile=profile)
        self.assert_same(swatches)

    def test_magic_matches_at_every_depth(self) -> None:
        swatches = {
            str(depth): swatch("TexMagic", "Color", {"Scale": 1.5, "Distortion": 1.2}, turbulence_depth=depth)
            for depth in range(11)
        }
        swatches["wrapped"] = swatch("TexMagic", "Color", {"Vector": pixel, "Scale": 0.13})
        swatches["undistorted"] = swatch("TexMagic", 1, {"Distortion": 0}, turbulence_depth=0)
        self.assert_same(swatches, signed=True)

    def test_bricks_and_checkers_land_where_cycles_puts_them(self) -> None:
        colors = {"Color1": (0.9, 0.2, 0.1), "Color2": (0.1, 0.3, 0.8), "Mortar": (0.2, 0.9, 0.2)}
        bond = {"offset": 0.3, "offset_frequency": 3, "squash": 0.6, "squash_frequency": 4}
        wide = {"Scale": 3, "Mortar Size": 0.07, "Mortar Smooth": sweep(0, 1), "Bias": 0.2, "Row Height": 0.3}
        self.assert_same(
            {
                "bricks": swatch("TexBrick", "Color", colors),
                "bond": swatch("TexBrick", "Color", colors | wide, **bond),
                "sharp mortar": swatch("TexBrick", 1, {"Mortar Smooth": 0, "Brick Width": 0.7}),
                "checker": swatch("TexChecker", "Color", colors),
                "checker on its boundaries": swatch("TexChecker", 1, {"Vector": pixel, "Scale": 0.5}),
            }
        )

    def test_every_gradient_matches(self) -> None:
        kinds = ("LINEAR", "QUADRATIC", "EASING", "DIAGONAL", "SPHERICAL", "QUADRATIC_SPHERE", "RADIAL")
        self.assert_same({kind: swatch("TexGradient", "Color", gradient_type=kind) for kind in kinds})

    def test_white_noise_gives_the_same_numbers(self) -> None:
        inputs = {"Vector": pixel, "W": sweep(-100, SIZE**2 - 101)}
        swatches = {
            f"{dimensions} {output}": swatch("TexWhiteNoise", output, inputs, noise_dimensions=dimensions)
            for dimensions, output in itertools.product(DIMENSIONS, ("Value", "Color"))
        }
        self.assert_same(swatches | {"unlinked": swatch("TexWhiteNoise", "Color", {"Vector": None})})

    def test_a_wall_through_the_origin_seeds_white_noise_with_a_positive_zero(self) -> None:
        def depth(graph: Graph) -> Any:
            return graph.out("SeparateXYZ", "Y", {0: graph.out("NewGeometry", "Position")})

        wall = harness.plane(harness.material(swatch("TexWhiteNoise", "Color", {"W": depth}, noise_dimensions="1D")))
        for vertex in wall.data.vertices:
            vertex.co = vertex.co.xzy
        harness.camera((0, -5, 0), (math.pi / 2, 0, 0), type="ORTHO", ortho_scale=1)
        self.assert_matches_cycles(tolerance=1e-3, samples=1, size=SIZE)

    @unittest.skipIf(bpy.app.version < (5, 0), "this Blender has no Radial Tiling")
    def test_radial_tiling_matches(self) -> None:
        swatches = {}
        for sides, roundness in [*itertools.product((5, 2.6, 4.3), (0, 0.45, 1)), (2, 0), (2, 1)]:
            inputs = {"Sides": sides, "Roundness": roundness}
            swatches[f"{sides} {roundness}"] = swatch("RadialTiling", 0, inputs)
            swatches[f"{sides} {roundness} normalized"] = swatch("RadialTiling", 0, inputs, normalize=True)
        for output in ("Segment ID", "Segment Width", "Segment Rotation"):
            swatches[output] = swatch("RadialTiling", output, {"Sides": sweep(2.3, 7), "Roundness": 0.4})
        self.assert_same(swatches, signed=True)

    def test_a_texture_without_a_vector_reads_generated_coordinates(self) -> None:
        kinds = ("TexNoise", "TexVoronoi", "TexWave", "TexMagic", "TexBrick", "TexChecker", "TexGradient")
        swatches = {kind: swatch(kind, "Color", {"Vector": None, "Scale": 1.3}) for kind in kinds}
        # The plane lies halfway between two layers of cells.
        swatches["tie"] = voronoi("3D", "F1", "Color", {"Vector": None, "Scale": 3, "Randomness": 0})
        self.assert_swatches_match(swatches, samples=64)

    def test_the_colors_of_spectra_are_near_those_of_cycles(self) -> None:
        ranges = {"embers": (500, 1500), "lamps": (1500, 4000), "daylight": (4000, 14000)}
        swatches = {name: swatch("Blackbody", 0, {"Temperature": sweep(*ends)}) for name, ends in ranges.items()}
        self.assert_same(swatches, tolerance=0.01)
        self.start_again()
        self.assert_same({"rainbow": swatch("Wavelength", 0, {"Wavelength": sweep(360, 800)})}, tolerance=0.02)
