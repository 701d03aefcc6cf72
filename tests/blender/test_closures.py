"""Each shader node on a ball, under a sun and a sky, against Cycles."""

from __future__ import annotations

import math
from typing import Any

import bpy

import harness

ORANGE = (0.9, 0.45, 0.1)
BLUE = (0.2, 0.5, 1)
FILM = {"Thin Film Thickness": 350, "Thin Film IOR": 1.4}


def shader(kind: str, inputs: dict[str | int, Any] | None = None, **properties: Any) -> harness.Build:
    return lambda graph: graph.node(f"Bsdf{kind}", inputs, **properties)


def principled(inputs: dict[str | int, Any], **properties: Any) -> harness.Build:
    return shader("Principled", {"Base Color": ORANGE} | inputs, **properties)


def leaning(kind: str, inputs: dict[str | int, Any]) -> harness.Build:
    """With a normal that is bent as a strong bump would bend it."""

    def build(graph: harness.Graph) -> Any:
        shifted = graph.node("VectorMath", {0: graph.out("NewGeometry", "Normal"), 1: (0.6, -0.3, 0)})
        return graph.node(f"Bsdf{kind}", inputs | {"Normal": shifted})

    return build


def ball(surface: bpy.types.Material, **properties: Any) -> bpy.types.Object:
    return harness.sphere(surface, scale=(0.85,) * 3, rotation_euler=(0.9, 0.3, 0), **properties)


def tilted_face(build: harness.Build, degrees: float) -> bpy.types.Object:
    """It fills the picture."""
    harness.camera((0, 0, 20), type="ORTHO", ortho_scale=1)
    return harness.plane(harness.material(build), rotation_euler=(math.radians(degrees), 0, 0), scale=(9,) * 3)


class Closures(harness.Case):
    def setUp(self) -> None:
        super().setUp()
        harness.light("SUN", rotation=(0.7, 0.6, 0), energy=2, angle=0.6)
        harness.world(lambda graph: graph.node("Background", {"Color": 0.2}))
        # Refraction shows only against something that varies.
        backdrop = harness.material(
            lambda graph: graph.node(
                "VectorMath", {0: graph.out("NewGeometry", "Incoming"), 1: 0.25, 2: 0.25}, operation="MULTIPLY_ADD"
            )
        )
        backdrop.cycles.emission_sampling = "NONE"
        harness.plane(backdrop, location=(0, 0, -2), scale=(50,) * 3)

    def assert_balls_match(
        self, swatches: dict[str, harness.Build], tolerance: float = 0.02, samples: int = 128
    ) -> None:
        self.assert_swatches_match(swatches, shape=ball, tolerance=tolerance, samples=samples, size=20, block=4)

    def test_matt_shaders_match(self) -> None:
        self.assert_balls_match(
            {
                "lambert": shader("Diffuse", {"Color": ORANGE}),
                "oren-nayar": shader("Diffuse", {"Color": ORANGE, "Roughness": 1}),
                "translucent": shader("Translucent", {"Color": ORANGE}),
                "fine microfiber": shader("Sheen", {"Roughness": 0.3}),
                "coarse microfiber": shader("Sheen", {"Roughness": 0.8}),
                "velvet": shader("Sheen", {"Roughness": 0.7}, distribution="ASHIKHMIN"),
                "toon": shader("Toon", {"Size": 0.4, "Smooth": 0.2}),
                "glossy toon": shader("Toon", {"Size": 0.3, "Smooth": 0.1}, component="GLOSSY"),
            }
        )

    def test_glossy_shaders_match(self) -> None:
        swatches = {"mirror": shader("Anisotropic", {"Roughness": 0})}
        for name in ("BECKMANN", "GGX", "ASHIKHMIN_SHIRLEY", "MULTI_GGX"):
            swatches[name] = shader("Anisotropic", {"Color": ORANGE, "Roughness": 0.8}, distribution=name)
            brushed = {"Roughness": 0.4, "Anisotropy": -0.6 if name == "GGX" else 0.6, "Rotation": 0.1}
            swatches[f"brushed {name}"] = shader("Anisotropic", brushed, distribution=name)
        self.assert_balls_match(swatches)

    def test_metals_match(self) -> None:
        if bpy.app.version < (4, 3):
            self.skipTest("the node is new in 4.3")
        gold = {"IOR": (0.18, 0.42, 1.37), "Extinction": (3.42, 2.35, 1.77), "Roughness": 0.7}
        swatches = {
            "f82": shader("Metallic", {"Base Color": ORANGE, "Edge Tint": BLUE, "Roughness": 0.2}),
            "brushed": shader("Metallic", {"Anisotropy": 0.9, "Rotation": 0.3}, distribution="BECKMANN"),
            "gold": shader("Metallic", gold, fresnel_type="PHYSICAL_CONDUCTOR"),
        }
        if bpy.app.version >= (5, 0):
            swatches["f82 film"] = shader("Metallic", FILM)
            swatches["conductor film"] = shader("Metallic", FILM, fresnel_type="PHYSICAL_CONDUCTOR")
        self.assert_balls_match(swatches)

    def test_glass_matches(self) -> None:
        swatches = {
            "clear": shader("Glass"),
            "unbending": shader("Glass", {"IOR": 1, "Color": ORANGE, "Roughness": 0.5}),
            "bubble in water": shader("Glass", {"IOR": 0.75}),
            "refraction": shader("Refraction", {"Color": BLUE}),
            "rough refraction": shader("Refraction", {"Roughness": 0.4}, distribution="GGX"),
            "principled": principled({"Transmission Weight": 1, "Roughness": 0.2, "Specular Tint": BLUE}),
            "soap bubble": principled({"Base Color": 1, "Transmission Weight": 1, "Roughness": 0, "IOR": 1} | FILM),
        }
        for name in ("BECKMANN", "GGX", "MULTI_GGX"):
            swatches[name] = shader("Glass", {"Color": (1, 0.9, 0.7), "Roughness": 0.6}, distribution=name)
        if bpy.app.version >= (5, 0):
            swatches["film"] = shader("Glass", FILM)
        if bpy.app.version >= (5, 2):
            thin = {"Thin Wall": True, "Transmission Weight": 1}
            swatches["clear pane"] = principled(thin | {"Roughness": 0})
            swatches["frosted pane"] = principled(thin)
            swatches["leaf"] = principled({"Thin Wall": True, "Subsurface Weight": 1, "Subsurface Anisotropy": 0.3})
        self.assert_balls_match(swatches, tolerance=0.03, samples=256)

    def test_principled_layers_match(self) -> None:
        black = {"Base Color": 0}
        coat = {"Coat Weight": 1, "Coat Roughness": 0.4, "Coat IOR": 1.8, "Coat Tint": BLUE}
        self.assert_balls_match(
            {
                "paint": principled({}),
                "single scatter": principled({"Roughness": 1, "Metallic": 0.5}, distribution="GGX"),
                "dusty": principled({"Diffuse Roughness": 1}),
                "specular": principled(black | {"IOR": 2, "Specular IOR Level": 1, "Specular Tint": BLUE}),
                "no specular": principled({"Specular IOR Level": 0}),
                "metal": principled({"Metallic": 1, "Roughness": 0.8, "Specular Tint": BLUE}),
                "brushed": principled({"Metallic": 1, "Anisotropic": 1, "Anisotropic Rotation": 0.2}),
                "coat": principled(coat),
                "sheen": principled({"Sheen Weight": 1, "Sheen Tint": BLUE, "Sheen Roughness": 0.6}),
                "glow": principled(black | coat | {"Emission Strength": 0.5, "Sheen Weight": 0.5}),
                "alpha": principled({"Alpha": 0.4}),
                "film": principled(black | {"IOR": 2.5, "Metallic": 0.2} | FILM),
            }
        )

    def test_faint_layers_match_when_nothing_outshines_them(self) -> None:
        self.start_again()
        harness.light("SUN", rotation=(1, 0.6, 0), energy=20, angle=0.05)
        self.scene.cycles.max_bounces = 0
        swatches = {
            "specular": principled({"Base Color": 0}),
            "film": principled({"Base Color": 0} | FILM),
            "sheen": shader("Sheen", {"Roughness": 0.7}),
            "velvet": shader("Sheen", distribution="ASHIKHMIN"),
        }
        self.assert_balls_match(swatches, tolerance=0.04)

    def test_fine_sheen_matches_on_a_flat_face(self) -> None:
        self.start_again()
        harness.light("SUN", rotation=(0.2, 0.9, 0), energy=300, angle=0)
        # Kiln's smooth fit is 10% from Cycles' table in the second case.
        for degrees, roughness, tolerance in ((83, 0.15, 0.05), (78, 0.2, 0.12), (45, 0.3, 0.05), (70, 0.5, 0.03)):
            face = tilted_face(shader("Sheen", {"Roughness": roughness}), degrees)
            with self.subTest(roughness):
                self.assert_matches_cycles(tolerance=tolerance, samples=4, size=8, name=str(roughness))
            bpy.data.objects.remove(face)

    def test_rough_glass_passes_a_lamp_only_at_angles_that_it_can_bend_light_to(self) -> None:
        self.start_again()
        tilted_face(shader("Glass", {"Roughness": 0.6}, distribution="GGX"), 60)
        sun = harness.light("SUN", energy=3, angle=0)
        for bend in (10, 25, 40):
            sun.rotation_euler.x = math.radians(180 + bend)
            self.assert_matches_cycles(tolerance=1e-3, samples=4, size=8, name=str(bend))
        # An index of 1.5 bends light by 48 degrees at most. Cycles lets some through all the same.
        sun.rotation_euler.x = math.radians(180 + 55)
        self.assertEqual(self.render_kiln()[..., :3].max(), 0)

    def test_shaders_mix_and_add(self) -> None:
        paint, metal = principled({}), shader("Anisotropic", {"Color": BLUE, "Roughness": 0.3})
        glass = shader("Glass")
        self.assert_balls_match(
            {
                "mix": lambda graph: graph.node("MixShader", {0: 0.3, 1: paint(graph), 2: metal(graph)}),
                "add": lambda graph: graph.node("AddShader", {0: paint(graph), 1: metal(graph)}),
                "milky": lambda graph: graph.node("MixShader", {0: 0.6, 1: paint(graph), 2: glass(graph)}),
            }
        )

    def test_bent_normals_are_corrected_as_in_cycles(self) -> None:
        swatches = {
            "matt": leaning("Diffuse", {}),
            "mirror": leaning("Anisotropic", {"Roughness": 0.1}),
            "paint": leaning("Principled", {}),
        }
        self.assert_balls_match(swatches, tolerance=0.03)

    def test_bent_normals_are_left_alone_if_the_material_says_so(self) -> None:
        surface = harness.material(leaning("Principled", {"Metallic": 0.5, "Roughness": 0.2}))
        surface.cycles.use_bump_map_correction = False
        ball(surface)
        self.assert_matches_cycles(samples=64, size=24)

    def test_a_portal_is_reported(self) -> None:
        harness.plane(harness.material(shader("RayPortal"), "door"))
        self.assertRegex("\n".join(self.problems()), "door.*portal")
