"""Light under the surface, by each method, from Principled and from the Subsurface Scattering node."""

import bpy

from harness import Case, camera, cube, light, material, sphere, world

FLESH = (0.8, 0.45, 0.25)


def methods():
    return [
        item.identifier for item in bpy.types.ShaderNodeSubsurfaceScattering.bl_rna.properties["falloff"].enum_items
    ]


class LitFromBehind(Case):
    def setUp(self):
        super().setUp()
        world(lambda graph: graph.node("Background", {"Color": 0.2}))
        light("SUN", rotation=(-1.0, 0.7, 0), energy=4, angle=0.3)
        camera((0, -5, 1.5), (1.28, 0, 0))

    def check(self, name, build, tolerance=0.025):
        surface = material(build)
        shapes = [sphere(surface, location=(-0.8, 0, 0)), cube(surface, location=(0.9, 0, 0), scale=(0.6, 0.1, 0.9))]
        with self.subTest(name):
            self.assert_matches_cycles(tolerance, samples=128, size=32, block=8, name=name)
        for shape in shapes:
            bpy.data.objects.remove(shape)

    def test_each_method_of_the_node(self):
        for method in methods():
            inputs = {"Color": FLESH, "Scale": 1.5 if method in ("BURLEY", "RANDOM_WALK_LEGACY") else 0.4}
            self.check(method, lambda graph, m=method, i=inputs: graph.node("SubsurfaceScattering", i, falloff=m))

    def test_each_method_of_principled(self):
        inputs = {"Base Color": FLESH, "Subsurface Weight": 0.8, "Subsurface Scale": 0.3, "Roughness": 0.3}
        for method in methods():
            self.check(method, lambda graph, m=method: graph.node("BsdfPrincipled", inputs, subsurface_method=m))

    def test_anisotropy_takes_light_deeper(self):
        inputs = {"Color": FLESH, "Scale": 0.5, "Anisotropy": 0.7}
        for method in ("RANDOM_WALK", "RANDOM_WALK_SKIN"):
            self.check(method, lambda graph, m=method: graph.node("SubsurfaceScattering", inputs, falloff=m))

    def test_a_channel_with_no_radius_is_diffuse(self):
        self.check("red", lambda graph: graph.node("SubsurfaceScattering", {"Radius": (1, 0, 0), "Scale": 1}))

    def test_light_leaves_by_the_bumps_where_it_comes_out(self):
        def build(graph):
            bump = graph.node("Bump", {"Height": graph.out("TexNoise", 0, {"Scale": 3}), "Distance": 0.5})
            return graph.node("SubsurfaceScattering", {"Scale": 0.1, "Normal": bump})

        self.check("bumps", build)
