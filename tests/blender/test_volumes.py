"""Volumes in objects and in the world."""

import bpy

from harness import Case, camera, cube, light, material, plane, sphere, world


def filled(build, surface=lambda _: None):
    """Builds a tree whose Volume is what `build` returns."""

    def whole(graph):
        graph.set(graph.output.inputs["Volume"], build(graph))
        return surface(graph)

    return whole


def node(kind, inputs, **properties):
    return lambda graph: graph.node(kind, inputs, **properties)


def puffs(graph, density):
    noise = graph.out("TexNoise", 0, {"Scale": 3, "Detail": 0})
    return graph.node("MapRange", {0: noise, 1: 0.5, 2: 0.6, 4: density})


class Volumes(Case):
    def setUp(self):
        super().setUp()
        world(node("Background", {"Color": (0.2, 0.3, 0.4)}))
        self.sun = light("SUN", rotation=(-0.9, 0.5, 0), energy=3)
        camera((0, -5, 2.5), (1.25, 0, 0))
        self.floor = plane(material(node("BsdfDiffuse", {"Color": 0.5})), scale=(4, 4, 1))
        self.scene.cycles.volume_bounces = 2

    def check(self, name=""):
        self.assert_matches_cycles(0.025, samples=128, size=32, block=8, name=name)

    def check_each(self, builds):
        box = cube(material(lambda _: None), location=(0, 0, 1.1), rotation_euler=(0, 0, 0.4))
        for name, build in builds.items():
            box.data.materials[0] = material(filled(build))
            with self.subTest(name):
                self.check(name)

    def test_each_shader(self):
        ink = node("VolumeAbsorption", {"Color": (0.9, 0.4, 0.1)})
        smoke = node("VolumePrincipled", {"Color": (0.7, 0.3, 0.2), "Absorption Color": (0.1, 0.5, 0.2), "Density": 2})
        fire = node("VolumePrincipled", {"Blackbody Intensity": 1, "Temperature": 2000, "Emission Strength": 0.1})
        builds = {
            "absorption": ink,
            "principled": smoke,
            "fire": fire,
            "mixed": lambda g: g.node("MixShader", {0: 0.3, 1: fire(g), 2: ink(g)}),
            "added": lambda g: g.node("AddShader", {0: g.node("Emission", {"Strength": 0.3}), 1: smoke(g)}),
            "patterned": lambda g: g.node("VolumeScatter", {"Density": puffs(g, 3)}),
            "dense": lambda g: g.node("VolumePrincipled", {"Density": puffs(g, 80)}),
        }
        if bpy.app.version >= (4, 5):
            builds["coefficients"] = node("VolumeCoefficients", {0: (0.1, 0.5, 1), "Scatter Coefficients": (2, 1, 0)})
        self.check_each(builds)

    def test_each_phase_function(self):
        builds = {"backwards": node("VolumeScatter", {"Anisotropy": -0.6})}
        if bpy.app.version >= (4, 3):
            inputs = {"FOURNIER_FORAND": {}, "DRAINE": {"Anisotropy": 0.5, "Alpha": 4}, "RAYLEIGH": {}}
            inputs["MIE"] = {"Diameter": 1}
            builds |= {phase: node("VolumeScatter", own, phase=phase) for phase, own in inputs.items()}
        self.check_each(builds)

    def test_a_volume_in_glass_that_overlaps_another(self):
        glass = node("BsdfGlass", {"Roughness": 0.3})
        self.sun.hide_render = True
        sphere(
            material(filled(node("VolumeScatter", {"Color": (1, 0.5, 0.1), "Density": 2}), glass)), location=(0, 0, 1.1)
        )
        cube(material(filled(node("VolumeAbsorption", {"Color": (0.2, 0.9, 0.9)}))), location=(1, 0, 1.5))
        self.check()

    def test_a_spot_shines_through_the_worlds_fog(self):
        world(filled(node("VolumeScatter", {"Density": 0.1, "Anisotropy": 0.3})))
        self.sun.hide_render = True
        self.scene.cycles.volume_bounces = 0
        light("SPOT", location=(0, 0, 3), energy=300)
        self.check()

    def test_a_volume_and_a_light_can_be_hidden_from_rays(self):
        box = cube(material(filled(node("VolumeScatter", {}))), location=(0, 0, 1.1))
        for owner, kind in ((box, "camera"), (box, "shadow"), (self.sun, "volume_scatter")):
            setattr(owner, f"visible_{kind}", False)
            with self.subTest(kind):
                self.check(kind)
            setattr(owner, f"visible_{kind}", True)

    def test_smoke_over_a_shadow_catcher_shades_it_and_is_counted_once(self):
        self.floor.is_shadow_catcher = True
        cube(material(filled(node("VolumePrincipled", {"Color": 0.8, "Density": 0.7}))), location=(0, 0, 1.1))
        self.scene.render.film_transparent = True
        self.check()
        # On an opaque film Cycles is darker over the catcher than its own transparent picture laid over the sky.
        over_sky = self.render_kiln()
        over_sky += (1 - over_sky[..., 3:]) * (0.2, 0.3, 0.4, 1)
        self.scene.render.film_transparent = False
        self.assert_alike(over_sky, self.render_kiln(), 0.01, 8)

    def test_a_moving_volume_takes_its_pattern_with_it(self):
        smoke = material(filled(lambda g: g.node("VolumePrincipled", {"Density": puffs(g, 4)})))
        box = cube(smoke)
        for frame, x in ((0, -4), (2, 4)):
            box.location, box.rotation_euler = (x, 0, 1.1), (0, 0, x / 8)
            box.keyframe_insert("location", frame=frame)
            box.keyframe_insert("rotation_euler", frame=frame)
        self.scene.render.use_motion_blur = True
        if bpy.app.version >= (5, 0):
            # Its unbiased method bounds the density only where the volume is at rest.
            self.scene.cycles.volume_biased = True
        self.check()

    def test_a_camera_under_a_sheet_is_in_its_volume_only_within_its_bounds(self):
        water = material(filled(node("VolumeAbsorption", {"Color": (0.7, 0.9, 1)})))
        sheet = plane(water, location=(0.3, 0, 3.5), scale=(6, 6, 1))
        cube(material(node("Emission", {})), location=(0, 2, 1.4), scale=(1, 1, 1.4))
        self.floor.hide_render = True
        for tilt in (0, 0.2):
            sheet.rotation_euler.y = tilt
            with self.subTest(tilt):
                self.check(str(tilt))

    def test_a_transparent_film_is_covered_by_what_a_volume_stops(self):
        self.scene.render.film_transparent = True
        sphere(material(filled(node("VolumePrincipled", {"Color": (0.9, 0.5, 0.1)}))), location=(0, 0, 2))
        self.check()
