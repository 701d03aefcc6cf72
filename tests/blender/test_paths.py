"""What becomes of paths: transparency, visibility, holdouts, and Cycles' limits on bounces."""

import bpy

from harness import Case, camera, cube, light, material, plane, sphere, world


def matt(color=0.8):
    return material(lambda graph: graph.node("BsdfDiffuse", {"Color": color}))


def mirror(roughness=0.0):
    return material(lambda graph: graph.node("BsdfAnisotropic", {"Color": 0.9, "Roughness": roughness}))


def partly_clear(factor, tint=1):
    def build(graph):
        solid = graph.node("BsdfDiffuse", {"Color": (0.8, 0.2, 0.1)})
        return graph.node("MixShader", {0: factor(graph), 1: solid, 2: graph.node("BsdfTransparent", {"Color": tint})})

    return material(build)


class OnAFloor(Case):
    def setUp(self):
        super().setUp()
        world(lambda graph: graph.node("Background", {"Color": (0.2, 0.3, 0.4)}))
        light("SUN", rotation=(0.5, 0.5, 0), energy=2)
        camera((0, -7, 4), (1.1, 0, 0))
        self.floor = plane(matt(), scale=(4, 4, 1))

    def test_each_kind_of_transparency_and_its_shadow(self):
        kinds = {
            "tinted": (lambda _: 0.7, (0.2, 0.9, 0.5)),
            "cutout": (lambda graph: graph.out("TexChecker", "Fac", {"Scale": 2.9}), 1),
            "by_angle": (lambda graph: graph.out("LayerWeight", "Facing"), 1),
            "to_shadows": (lambda graph: graph.out("LightPath", "Is Shadow Ray"), 1),
            "from_behind": (lambda graph: graph.out("NewGeometry", "Backfacing"), 1),
        }
        ball = sphere(matt(), location=(0, 0, 1.1))
        for name, (factor, tint) in kinds.items():
            ball.data.materials[0] = partly_clear(factor, tint)
            with self.subTest(name):
                self.assert_matches_cycles(0.02, samples=32, name=name)

    def test_an_object_can_be_hidden_from_each_kind_of_ray(self):
        box = cube(matt((0.9, 0.1, 0.1)), location=(-1.2, 0, 1.01))
        sphere(mirror(), location=(1.2, 0, 1))
        sphere(
            material(lambda graph: graph.node("BsdfGlass", {"Roughness": 0})), location=(-1, -2.5, 2), scale=[0.6] * 3
        )
        self.scene.cycles.caustics_reflective = self.scene.cycles.caustics_refractive = False
        for kind in ("camera", "shadow", "diffuse", "glossy", "transmission"):
            setattr(box, f"visible_{kind}", False)
            with self.subTest(kind):
                self.assert_matches_cycles(0.015, samples=32, name=kind)
            setattr(box, f"visible_{kind}", True)

    def test_a_holdout_cuts_a_hole_and_still_casts_its_shadow(self):
        self.scene.render.film_transparent = True
        cube(matt(), location=(-1.2, 0, 1.01), is_holdout=True)
        sphere(material(lambda graph: graph.node("Holdout")), location=(1.2, 0, 1))
        self.assert_matches_cycles(0.02, samples=32)

    def test_a_shadow_catcher_keeps_the_shadows_that_bounced_light_does_not_fill(self):
        self.floor.is_shadow_catcher = True
        sphere(matt(0.9), location=(0, 0, 1))
        cube(matt((0.9, 0.9, 0.2)), location=(2.2, 1, 1))
        for is_transparent in (True, False):
            self.scene.render.film_transparent = is_transparent
            with self.subTest(is_transparent):
                self.assert_matches_cycles(0.012, samples=64, name=str(is_transparent))

    def test_light_stops_after_the_limit_on_transparent_surfaces(self):
        kinds = {"tinted": lambda _: 0.9, "cutout": lambda graph: graph.out("TexChecker", "Fac", {"Scale": 0.1})}
        sheets = [plane(matt(), location=(0.4 * i - 1.5, 0, 0.5 + 0.2 * i), scale=(1.5, 2, 1)) for i in range(7)]
        self.scene.cycles.transparent_max_bounces = 3
        for name, factor in kinds.items():
            clear = partly_clear(
                lambda graph, factor=factor: graph.out("Math", 0, {0: factor(graph), 1: 0.8}, operation="MAXIMUM")
            )
            for sheet in sheets:
                sheet.data.materials[0] = clear
            with self.subTest(name):
                self.assert_matches_cycles(0.025, samples=64, name=name)

    def test_a_coarse_smooth_ball_has_a_smooth_terminator(self):
        bpy.ops.mesh.primitive_uv_sphere_add(segments=12, ring_count=8, location=(0, 0, 2), radius=1.4)
        bpy.context.object.data.shade_smooth()
        bpy.context.object.data.materials.append(matt())
        self.floor.hide_render = True
        world(lambda graph: graph.node("Background", {"Color": 0}))
        light("SUN", rotation=(0, -1.6, 0), energy=6, angle=0)
        self.assert_matches_cycles(0.02, size=64, block=2)


class InARoom(Case):
    def setUp(self):
        super().setUp()
        cube(matt(0.9), scale=(3, 3, 3))
        sphere(mirror(0.3), location=(-1.1, 0, -2))
        sphere(material(lambda graph: graph.node("BsdfGlass", {"Roughness": 0.3})), location=(1.1, 0, -2))
        plane(material(lambda graph: graph.node("Emission", {"Strength": 2})), location=(0, 0, 2.9), scale=(2, 2, 1))
        camera((0, 0, 2.5))

    def test_each_limit_on_bounces(self):
        for kind in ("max", "diffuse", "glossy", "transmission"):
            before = getattr(self.scene.cycles, f"{kind}_bounces")
            setattr(self.scene.cycles, f"{kind}_bounces", 0 if kind == "glossy" else 1)
            with self.subTest(kind):
                self.assert_matches_cycles(0.03, samples=32, size=32, block=8, name=kind)
            setattr(self.scene.cycles, f"{kind}_bounces", before)

    def test_caustics_can_be_turned_off(self):
        self.scene.cycles.caustics_reflective = self.scene.cycles.caustics_refractive = False
        self.assert_matches_cycles(0.03, samples=32, size=32, block=8)
