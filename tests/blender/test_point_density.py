"""The Point Density node, which Blender 5 lacks."""

import unittest

import bpy

from harness import Case, camera, cube, material


@unittest.skipUnless(hasattr(bpy.types, "ShaderNodeTexPointDensity"), "this Blender has no Point Density node")
class PointDensity(Case):
    def setUp(self):
        super().setUp()
        camera((0, -4, 3), (0.95, 0, 0))
        self.points = cube(material(lambda _: None), location=(0.2, 0, 0.3), rotation_euler=(0.2, 0.1, 0.5))
        self.points.scale = (0.9, 0.6, 0.4)
        self.points.visible_camera = False
        colors = self.points.data.color_attributes.new("Col", "BYTE_COLOR", "CORNER")
        for loop in self.points.data.loops:
            colors.data[loop.index].color = (*(0.2 + 0.8 * (loop.vertex_index >> bit & 1) for bit in range(3)), 1)

    def check(self, name="", **properties):
        def glow(g):
            node = g.node("TexPointDensity", point_source="OBJECT", object=self.points, radius=0.9, **properties)
            inputs = {"Color": node.outputs["Color"], "Strength": node.outputs["Density"]}
            g.set(g.output.inputs["Volume"], g.node("Emission", inputs))

        box = cube(material(glow), scale=(1.6, 1.2, 0.9))
        self.assert_matches_cycles(0.025, samples=64, size=32, name=name)
        bpy.data.objects.remove(box)

    def test_it_lies_around_its_points_in_world_space_with_each_interpolation(self):
        for kind in ("Closest", "Linear", "Cubic"):
            self.check(kind, space="WORLD", resolution=7, interpolation=kind)

    def test_it_fills_its_own_object_in_object_space(self):
        self.check(resolution=12)
