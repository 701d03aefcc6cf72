"""The add-on in a Blender that has no `kiln` within reach, with a link to a gateway."""

import json
import os
from unittest import mock

import bpy
import numpy as np

import add_on
import commands
from add_on import module
from test_grids import add_puff, principled


class Gateway(add_on.Case):
    def setUp(self):
        super().setUp()
        self.start_farm()
        self.link = self.start_gateway()
        self.preferences.program = ""
        self.enterContext(mock.patch.dict(os.environ, PATH=str(self.folder / "nothing")))
        self.addCleanup(bpy.ops.kiln.disconnect)
        self.scene.kiln.place = "FARM"

    def add_texture(self):
        """It lies outside the export's folder."""
        image = bpy.data.images.new("paint", 4, 4)
        image.pixels[:] = np.random.default_rng(1).random(64)
        image.filepath_raw, image.file_format = str(self.folder / "peinture é.png"), "PNG"
        image.save()
        tree = self.material.node_tree
        node = tree.nodes.new("ShaderNodeTexImage")
        node.image = bpy.data.images.load(image.filepath_raw)
        tree.links.new(node.outputs[0], next(one for one in tree.nodes if one.type == "BSDF_DIFFUSE").inputs["Color"])

    def stored_chunks(self):
        return {file.name: file.stat().st_size for file in (self.folder / "dashboard").glob("**/people/*/blobs/*")}

    def test_an_animation_is_submitted_and_fetched_as_kiln_would_write_it(self):
        self.add_texture()
        ball = bpy.context.view_layer.objects.active
        for frame in (1, 3):
            ball.location.x = frame / 3
            ball.keyframe_insert("location", frame=frame)
        self.scene.frame_start, self.scene.frame_end, self.scene.render.filepath = 1, 3, "//out/-take é_###"
        self.scene.render.image_settings.file_format = "PNG"
        shot = self.save("a shot.blend")
        bpy.ops.kiln.connect(link=self.link)
        bpy.ops.kiln.submit()
        farm = self.finish_commands()
        self.assertEqual(farm.notes["command"], ("Submitted job 1.", False))
        farm.refresh_if_stale()
        self.assertEqual([(job["id"], job["state"]) for job in self.finish_commands().jobs], [(1, "queued")])

        bpy.ops.kiln.job_action(job=1, action="fetch")
        self.add_worker()
        self.assertFalse(self.finish_commands().notes["command"][1], farm.notes)
        self.kiln("render", shot, "--frames", "all", "-o", "expected/-take é_###.png")
        ours, expected = (
            {file.name: file.read_bytes() for file in (self.folder / name).iterdir()} for name in ("out", "expected")
        )
        self.assertEqual(len(set(ours.values())), 3)
        self.assertEqual(ours, expected)
        self.assertTrue(self.jobs()[0]["fetched"])

        retouched = self.folder / "out/-take é_002.png"
        retouched.write_text("retouched")
        bpy.ops.kiln.job_action(job=1, action="fetch")
        self.assertIn("is newer than this job", self.finish_commands().notes["command"][0])
        self.assertEqual(retouched.read_text(), "retouched")

    def test_f12_shows_the_farms_tiles_and_sends_only_what_changed(self):
        self.add_texture()
        bpy.ops.mesh.primitive_grid_add(x_subdivisions=300, y_subdivisions=300, location=(0, 0, -2))
        bpy.ops.kiln.connect(link=self.link)
        self.add_worker()
        np.testing.assert_allclose(self.press_f12(), self.render_kiln(), 2e-3)
        before = self.stored_chunks()
        self.scene.camera.location.x += 0.1
        self.press_f12()
        added = sum(size for name, size in self.stored_chunks().items() if name not in before)
        self.assertGreater(sum(before.values()), 3e6)
        self.assertLess(added, 1e4)
        self.assertIn("phong", module("program").family("material"))

    def test_a_volume_travels(self):
        add_puff(bpy.context.view_layer.objects.active, principled({"Density": 3}))
        bpy.ops.kiln.connect(link=self.link)
        self.add_worker()
        np.testing.assert_allclose(self.press_f12(), self.render_kiln(), 2e-3)

    def test_esc_withdraws_the_job(self):
        bpy.ops.kiln.connect(link=self.link)
        engine = module("engine").KilnEngine
        window, show_all = mock.Mock(), engine._show_all
        window.test_break = lambda: window.update_progress.called
        with mock.patch.object(engine, "_show_all", lambda _, *given: show_all(window, *given)):
            bpy.ops.render.render()
        commands.wait_until(lambda: self.jobs()[0]["state"] == "cancelled")

    def test_a_problem_stops_a_submission(self):
        self.scene.cycles.use_fast_gi, self.scene.kiln.frames = True, "1"
        self.save()
        bpy.ops.kiln.connect(link=self.link)
        bpy.ops.kiln.submit()
        self.assertRegex(self.finish_commands().notes["command"][0], "(?s)Fast GI.*Render Anyway")
        self.assertEqual(self.jobs(), [])

    def test_only_the_certificate_in_the_link_is_trusted_and_a_link_works_once(self):
        address = self.link.partition("#")[0]
        for link, cause in (
            (address, "does not name"),
            (f"{address}#sha256={'0' * 64}", "does not have"),
            ("x", "not a"),
        ):
            with self.assertRaisesRegex(RuntimeError, cause):
                bpy.ops.kiln.connect(link=link)
        bpy.ops.kiln.connect(link=f" {self.link}\n")
        with self.assertRaisesRegex(RuntimeError, "has been used"):
            bpy.ops.kiln.connect(link=self.link)

        file = module("program")._sign_in_file()
        old = json.loads(file.read_text()) | {"since": 0}
        file.write_text(json.dumps(old))
        module("gateway").Gateway(file).renew_if_old()
        self.assertNotEqual(json.loads(file.read_text())["headers"], old["headers"])

    def test_an_insertion_leaves_the_later_chunks_as_they_were(self):
        data = np.random.default_rng(1).bytes(8_000_000)
        chunks = []
        for content in (data, bytes(12) + data):
            (self.folder / "data").write_bytes(content)
            chunks.append(list(module("gateway_upload").chunks_of(self.folder / "data")))
            self.assertEqual(b"".join(chunks[-1]), content)
        self.assertLess(sum(map(len, set(chunks[1]) - set(chunks[0]))), 1_000_000)
