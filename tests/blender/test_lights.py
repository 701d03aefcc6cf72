"""Each kind of light, the world, and linking, against Cycles."""

import math
from typing import Any

import bpy
import numpy as np

import harness

TILTED = {"location": (0.3, -0.5, 1.2), "rotation": (0.5, 0.2, 0.7)}


def ies_text(kind: int, vertical: list[int], horizontal: list[int]) -> bpy.types.Text:
    candelas = [5 + (3 * row + 7 * column) % 11 for row in range(len(horizontal)) for column in range(len(vertical))]
    numbers = [1, -1, 2, len(vertical), len(horizontal), kind, 2, 0, 0, 0, 1, 1, 60, *vertical, *horizontal, *candelas]
    text = bpy.data.texts.new("Profile")
    text.write("IESNA:LM-63-2002\nTILT=NONE\n" + " ".join(map(str, numbers)) + "\n")
    return text


class Lit(harness.Case):
    """A matt floor, a matt block and a glossy ball."""

    def setUp(self) -> None:
        super().setUp()
        matt = harness.material(lambda g: g.node("BsdfDiffuse"))
        glossy = harness.material(lambda g: g.node("BsdfAnisotropic", {"Roughness": 0.35}))
        self.floor = harness.plane(matt, scale=(3, 3, 1))
        self.block = harness.cube(matt, location=(-0.3, 0.2, 0.25), scale=(0.15, 0.15, 0.25))
        self.ball = harness.sphere(glossy, location=(0.4, 0.3, 0.25), scale=(0.25,) * 3)
        self.scene.cycles.max_bounces = 2
        # They would be all noise.
        self.scene.cycles.caustics_reflective = False

    def check(self, name: str = "", tolerance: float = 0.02, samples: int = 32) -> None:
        with self.subTest(name):
            self.assert_matches_cycles(tolerance, samples, 48, 6, name)

    def check_light(self, name: str, lamp: bpy.types.Object, **properties: Any) -> None:
        for key, value in properties.items():
            setattr(lamp, key, value)
        self.check(name)
        bpy.data.objects.remove(lamp)


class Lamps(Lit):
    def test_point_lights_have_their_radius(self) -> None:
        self.check_light("point", harness.light("POINT", **TILTED, energy=20, shadow_soft_size=0))
        for soft in (False, True):
            lamp = harness.light("POINT", location=(0, -0.5, 0.3), shadow_soft_size=0.4, use_soft_falloff=soft)
            self.check_light(f"soft {soft}", lamp)

    def test_spot_lights_have_their_blend_and_scale(self) -> None:
        lamp = harness.light("SPOT", **TILTED, energy=30, spot_size=1.2, spot_blend=0.6, shadow_soft_size=0.1)
        self.check_light("scaled", lamp, scale=(0.5, 1.5, 1.2))
        lamp = harness.light("SPOT", **TILTED, energy=30, spot_blend=0, shadow_soft_size=0.2, use_soft_falloff=False)
        self.check_light("sphere", lamp)

    def test_area_lights_have_their_shape_and_spread(self) -> None:
        for shape, spread in (("SQUARE", math.pi), ("RECTANGLE", 1), ("DISK", 0), ("ELLIPSE", 2)):
            lamp = harness.light("AREA", **TILTED, energy=4, shape=shape, size=1, size_y=0.4, spread=spread)
            self.check_light(shape, lamp, scale=(-1.2, 0.8, 2))

    def test_a_sun_has_its_angle_and_a_negative_light_takes_from_it(self) -> None:
        harness.light("SUN", **TILTED, energy=3, angle=2)
        self.check_light("", harness.light("POINT", location=(0, -0.5, 1), energy=-5), visible_glossy=False)

    def test_a_shear_is_a_problem_only_where_it_changes_the_light(self) -> None:
        parent = harness.place(None, scale=(3, 1, 1))
        for kind in ("POINT", "SUN"):
            harness.light(kind, **TILTED).parent = parent
        harness.light("AREA").parent = parent
        self.check()
        for kind in ("AREA", "SPOT"):
            lamp = harness.light(kind, **TILTED)
            lamp.parent = parent
            self.assertIn(f'light "{lamp.name}": it is sheared', "".join(self.problems()))

    def test_a_portal_gives_no_light(self) -> None:
        harness.light("SUN", **TILTED, energy=1)
        harness.light("AREA", energy=100).data.cycles.is_portal = True
        self.check()

    def test_exposure_temperature_and_normalize_scale_a_light(self) -> None:
        if bpy.app.version < (4, 5):
            self.skipTest("they came in Blender 4.5")
        common = {"exposure": 1.5, "use_temperature": True, "temperature": 3000, "normalize": False, "energy": 3}
        harness.light("AREA", **TILTED, size=0.5, **common)
        harness.light("POINT", location=(-0.5, -0.5, 1), shadow_soft_size=0.2, **common)
        harness.light("SUN", angle=0.4, **common)
        self.check()


class Visibility(Lit):
    def test_each_kind_of_ray_can_be_kept_from_a_light(self) -> None:
        for kind in ("diffuse", "glossy"):
            self.check_light(kind, harness.light("AREA", **TILTED, size=0.4), **{f"visible_{kind}": False})

    def test_the_camera_can_see_lights(self) -> None:
        harness.light("POINT", location=(-0.5, -0.5, 1), energy=2, shadow_soft_size=0.3).visible_camera = True
        lamp = harness.light("AREA", location=(0.5, -0.5, 1), rotation=(2.5, 0, 0), energy=1, size=0.5)
        self.check_light("", lamp, visible_camera=True)

    def test_a_light_can_do_without_shadows_mis_or_bounces(self) -> None:
        harness.light("POINT", **TILTED, shadow_soft_size=0.05, use_shadow=False)
        settings = harness.light("AREA", location=(-0.8, 0, 1), energy=3, size=0.3).data.cycles
        settings.use_multiple_importance_sampling, settings.max_bounces = False, 0
        self.check()

    def test_a_glowing_mesh_and_the_world_can_be_hidden(self) -> None:
        glow = harness.material(lambda g: g.node("Emission", {"Strength": 8}))
        harness.plane(glow, location=(0, 0, 1.5), scale=(0.4,) * 3, visible_camera=False, visible_glossy=False)
        harness.world(lambda g: g.node("Background", {"Color": (0, 0.5, 1)})).cycles_visibility.diffuse = False
        self.check(tolerance=0.03)


class Linking(Lit):
    @staticmethod
    def collection(member: bpy.types.Object, state: str) -> bpy.types.Collection:
        made = bpy.data.collections.new("Linked")
        made.objects.link(member)
        made.collection_objects[0].light_linking.link_state = state
        return made

    def emitters(self) -> list[Any]:
        glow = harness.material(lambda g: g.node("Emission", {"Color": (0, 1, 0), "Strength": 20}))
        made = [
            harness.light("AREA", **TILTED, energy=5, size=0.5, color=(1, 0, 0)),
            harness.light("SUN", rotation=(-0.6, 0.5, 0), energy=2, angle=0.3, color=(0, 0, 1)),
            harness.plane(glow, location=(-1.3, 0, 1), scale=(0.25,) * 3),
        ]
        return [emitter.light_linking for emitter in made]

    def test_lights_shine_only_on_their_receivers(self) -> None:
        area, sun, mesh = self.emitters()
        area.receiver_collection = self.collection(self.floor, "INCLUDE")
        sun.receiver_collection = self.collection(self.floor, "EXCLUDE")
        mesh.receiver_collection = self.collection(self.ball, "EXCLUDE")
        self.check(tolerance=0.03)

    def test_only_their_blockers_cast_shadows(self) -> None:
        area, sun, mesh = self.emitters()
        area.blocker_collection = self.collection(self.block, "INCLUDE")
        sun.blocker_collection = mesh.blocker_collection = self.collection(self.block, "EXCLUDE")
        self.check(tolerance=0.03)


class LightNodes(Lit):
    def test_coordinates_lie_on_each_kind_of_light_as_in_cycles(self) -> None:
        def build(g: harness.Graph) -> Any:
            outputs = g.node("TexCoord").outputs
            total = g.node("VectorMath", {0: outputs["Normal"], 1: 0.3, 2: outputs["UV"]}, operation="MULTIPLY_ADD")
            total = g.node("VectorMath", {0: outputs["Object"], 1: 0.2, 2: total}, operation="MULTIPLY_ADD")
            return g.node("VectorMath", {0: total}, operation="ABSOLUTE")

        self.check_light("point", harness.light("POINT", build, **TILTED, energy=30))
        self.check_light("spot", harness.light("SPOT", build, **TILTED, energy=40, spot_size=1.4))
        self.check_light("area", harness.light("AREA", build, **TILTED, energy=5, size=1.5, spread=0.6))
        self.check_light("sun", harness.light("SUN", build, **TILTED, energy=3, angle=1))

    def test_a_light_has_cycles_location_and_its_random_number_is_a_problem(self) -> None:
        def build(g: harness.Graph) -> Any:
            return g.node("VectorMath", {0: g.out("ObjectInfo", "Location"), 1: 0.6})

        self.check_light("", harness.light("POINT", build, **TILTED, energy=30))
        harness.light("POINT", lambda g: g.out("ObjectInfo", "Random"))
        self.assertIn("cannot read its object's random number", "".join(self.problems()))

    def test_light_falloff_changes_how_a_light_fades(self) -> None:
        def build(g: harness.Graph) -> Any:
            outputs = g.node("LightFalloff", {"Strength": 1, "Smooth": 0.7}).outputs
            return g.node("CombineColor", dict(enumerate(outputs)))

        self.check_light("", harness.light("POINT", build, **TILTED, energy=30))

    def test_each_type_of_ies_file_shapes_a_beam(self) -> None:
        profiles = {
            "C quadrant": (1, [0, 20, 45, 70, 90], [0, 30, 90]),
            "C whole": (1, [0, 30, 60, 120, 180], [0, 90, 180, 270]),
            "B": (2, [0, 30, 60, 90], [-90, -40, 0, 40, 90]),
            "A": (3, [-90, -60, -30, 0, 90], [0, 40, 90]),
        }
        for name, profile in profiles.items():
            text = ies_text(*profile)
            self.check_light(name, harness.light("POINT", lambda g, t=text: g.node("TexIES", ies=t), **TILTED))

    def test_a_missing_ies_file_is_a_problem(self) -> None:
        harness.light("POINT", lambda g: g.node("TexIES", mode="EXTERNAL", filepath=str(self.folder / "gone.ies")))
        self.assertRegex("".join(self.problems()), 'light "Light": the IES file ".*gone.ies" cannot be read')


class World(Lit):
    def setUp(self) -> None:
        super().setUp()
        harness.camera((0, -2.5, 0.6), (math.pi / 2, 0, 0), lens=18)

    def sky(self, strength: float, **properties: Any) -> None:
        harness.world(lambda g: g.node("Background", {"Color": g.node("TexSky", **properties), "Strength": strength}))

    def test_scattering_skies_match_by_day_and_at_dusk(self) -> None:
        is_new = bpy.app.version >= (5, 0)
        for kind in ("SINGLE_SCATTERING", "MULTIPLE_SCATTERING") if is_new else ("NISHITA",):
            self.sky(0.03, sky_type=kind, sun_elevation=0.7, sun_rotation=2)
            self.check(f"{kind} day")
            dust = {"aerosol_density" if is_new else "dust_density": 3}
            self.sky(0.1, sky_type=kind, sun_elevation=0.08, sun_size=0.1, sun_rotation=0.3, altitude=900, **dust)
            self.check(f"{kind} dusk", 0.03)
            self.sky(2, sky_type=kind, sun_elevation=-0.04, sun_rotation=-0.5, ozone_density=2)
            self.check(f"{kind} twilight", 0.05)

    def test_the_smallest_suns_are_as_bright_as_in_cycles(self) -> None:
        for size in (0, 0.0015):
            self.sky(0.03, sun_elevation=0.6, sun_rotation=2, sun_size=size)
            self.check(str(size))

    def test_a_texture_mapping_may_turn_a_sky_and_its_sun_but_not_tilt_them(self) -> None:
        self.sky(0.03, sun_elevation=0.6, sun_rotation=2)
        mapping = self.scene.world.node_tree.nodes["Sky Texture"].texture_mapping
        for kind in ("POINT", "TEXTURE"):
            mapping.vector_type, mapping.rotation = kind, (0, 0, 1)
            self.check(kind)
        mapping.rotation = (0.3, 0, 1)
        self.assertIn('world "World": the Texture Mapping', "".join(self.problems()))

    def test_preethams_and_hosek_wilkies_skies_match(self) -> None:
        for kind in ("PREETHAM", "HOSEK_WILKIE"):
            self.sky(1, sky_type=kind, sun_direction=(0.48, 0.64, 0.6), turbidity=4, ground_albedo=0.7)
            self.check(kind)

    def test_each_kind_of_ray_can_see_its_own_world(self) -> None:
        def build(g: harness.Graph) -> Any:
            path = g.node("LightPath").outputs
            return g.node(
                "CombineColor", {i: path[f"Is {k} Ray"] for i, k in enumerate(("Camera", "Diffuse", "Glossy"))}
            )

        harness.world(build)
        self.check()

    def test_window_coordinates_follow_the_camera(self) -> None:
        harness.world(lambda g: g.node("VectorMath", {0: g.out("TexCoord", "Window")}, operation="FRACTION"))
        self.check()

    def test_a_sun_of_one_texel_is_not_lost(self) -> None:
        pixels = np.full((1024, 2048, 4), 0.1, np.float32)
        pixels[800, 1301, :3] = 400_000
        image = bpy.data.images.new("Panorama", 2048, 1024, float_buffer=True)
        image.pixels.foreach_set(pixels.ravel())
        harness.world(lambda g: g.node("TexEnvironment", image=image))
        self.check(tolerance=0.04)
