"""Kiln's PNG of a chart of colours, against the one that Blender saves."""

import json
import os

import bpy
import numpy as np

import commands
import harness


class ViewTransform(commands.Case):
    def setUp(self):
        super().setUp()
        self.view = self.scene.view_settings
        self.scene.render.dither_intensity = 0
        # Fourteen stops of colours, from grey to almost pure.
        random = np.random.default_rng(1)
        colors = 2 ** random.uniform(-9, 5, (96, 96, 1)) * random.uniform(0, 1, (96, 96, 3)) ** 2
        self.chart = bpy.data.images.new("Chart", 96, 96, float_buffer=True)
        self.chart.pixels.foreach_set(np.dstack([colors, np.ones((96, 96))]).astype(np.float32).ravel())
        self.chart.save_render(str(self.folder / "chart.exr"), scene=self.scene)
        self.scene.render.image_settings.file_format = "PNG"
        self.scene.render.image_settings.color_depth = "8"

    def assert_matches_blender(self, most=5):
        """In steps of an 8-bit file. Returns the tone map."""
        tone_map = json.loads(self.export().job.read_text())["tonemap"]
        (self.folder / "job.json").write_text(json.dumps({"kind": "post", "image": "chart.exr", "tonemap": tone_map}))
        self.kiln("render", "job.json", "-o", "kiln.png")
        self.chart.save_render(str(self.folder / "blender.png"), scene=self.scene)
        theirs, ours = (harness.read_picture(self.folder / name)[..., :3] for name in ("blender.png", "kiln.png"))
        steps = np.rint(np.abs(theirs - ours) * 255)
        if os.environ.get("KILN_KEEP_PICTURES"):
            print(
                f"{self.view.view_transform}: mean {steps.mean():.2f}, {(steps > 1).mean():.2%} over 1, most {steps.max()}"
            )
        self.assertLess(steps.mean(), 0.2)
        self.assertLess((steps > 1).mean(), 0.005)
        self.assertLessEqual(steps.max(), most)
        return tone_map

    def test_standard_needs_no_table(self):
        self.view.exposure = -1.5
        self.assertEqual(self.assert_matches_blender(most=1)["type"], "standard")

    def test_each_view_matches(self):
        aces = {"ACES 1.3": 16, "ACES 2.0": 16} if bpy.app.version >= (5, 0) else {}
        for name, most in ({"AgX": 5, "Filmic": 2, "Khronos PBR Neutral": 5, "Raw": 1} | aces).items():
            with self.subTest(name):
                self.view.view_transform = name
                self.assert_matches_blender(most)

    def test_look_exposure_and_gamma_match(self):
        self.view.view_transform = "AgX"
        self.view.look, self.view.exposure, self.view.gamma = "AgX - Punchy", 1.3, 0.8
        self.assertEqual(self.assert_matches_blender()["exposure"], self.view.exposure)

    def test_curves_come_before_the_exposure(self):
        self.view.use_curve_mapping = True
        self.view.curve_mapping.curves[0].points.new(0.3, 0.5)
        self.view.curve_mapping.update()
        for self.view.exposure in (0, -1):
            self.assertEqual(self.assert_matches_blender(most=1)["dimensions"], 1)

    def test_the_outputs_own_view_is_used(self):
        output = self.scene.render.image_settings
        output.color_management = "OVERRIDE"
        output.view_settings.view_transform = "Filmic"
        self.assertEqual(self.assert_matches_blender(most=2)["type"], "lut")

    def test_the_scene_is_left_as_it_was(self):
        self.view.view_transform, self.view.gamma = "Filmic", 1.1
        self.export()
        self.assertEqual(self.scene.render.image_settings.file_format, "PNG")
        self.assertEqual(len(bpy.data.scenes), 1)
        self.assertEqual([image.name for image in bpy.data.images if image.type != "RENDER_RESULT"], ["Chart"])

    def test_a_table_that_is_no_cube_is_refused(self):
        for table, cause in (("AAAAAAAA" * 9, "9 colours do not make a cube"), ("", "0 colours"), ("A*", "not base64")):
            tone_map = json.dumps({"type": "lut", "toe": 1, "top": 1, "table": table})
            (self.folder / "job.json").write_text(f'{{"kind": "post", "image": "chart.exr", "tonemap": {tone_map}}}')
            self.assertIn(cause, self.kiln("render", "job.json", status=2).stderr)

    def test_a_farm_job_is_fetched_without_blender(self):
        self.view.view_transform = "Filmic"
        harness.world(lambda graph: graph.node("Background", {"Color": (2, 0.5, 0.1)}))
        self.start_farm()
        self.add_worker()
        self.kiln("render", self.save(), "--detach", "--farm", self.farm, "-o", "kiln.png")
        self.kiln("fetch", 1, "--farm", self.farm, KILN_BLENDER="/nowhere", KILN_HOME=str(self.folder / "other"))
        self.scene.render.filepath = str(self.folder / "cycles.png")
        bpy.ops.render.render(write_still=True)
        theirs, ours = (harness.read_picture(self.folder / name) for name in ("cycles.png", "kiln.png"))
        self.assertLess(np.abs(theirs - ours).max(), 1.5 / 255)
