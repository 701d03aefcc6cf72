"""The add-on, installed from its zip."""

import json
from unittest import mock

import bpy
import numpy as np

import add_on
import commands
import harness
from add_on import module


class AddOn(add_on.Case):
    def use_farm(self):
        self.start_farm()
        self.preferences.farm = str(self.farm)

    def test_f12_gives_the_picture_of_the_command_line(self):
        np.testing.assert_allclose(self.press_f12(), self.render_kiln(), 2e-3)

    def test_a_render_region_lands_in_its_place(self):
        render = self.scene.render
        render.use_border, render.border_min_x, render.border_min_y, render.border_max_y = True, 0.4, 0.3, 0.9
        ours = self.press_f12()
        render.engine = "CYCLES"
        self.assert_alike(self.render_cycles(), ours, 0.02, 4)

    def composite(self, *names):
        """Shows the pass that has one of these names."""
        if bpy.app.version >= (5, 0):
            tree = self.scene.compositing_node_group = bpy.data.node_groups.new("Compositor", "CompositorNodeTree")
            tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
            output = tree.nodes.new("NodeGroupOutput")
        else:
            self.scene.use_nodes = True
            tree, output = self.scene.node_tree, self.scene.node_tree.nodes["Composite"]
        layers = tree.nodes.new("CompositorNodeRLayers")
        tree.links.new(next(one for one in layers.outputs if one.name in names), output.inputs[0])

    def test_a_pass_that_was_linked_under_cycles_is_not_lost_in_silence(self):
        self.scene.render.engine = "CYCLES"
        self.scene.view_layers[0].use_pass_glossy_color = True
        self.composite("GlossCol", "Glossy Color")
        self.scene.render.engine = "KILN"
        with self.assertRaisesRegex(RuntimeError, "which Kiln lacks"):
            self.press_f12()
        self.assertIn("which Kiln lacks", self.kiln("check", self.save(), status=2).stderr)

    def test_a_saved_file_keeps_its_denoising_passes(self):
        self.scene.view_layers[0].cycles.denoising_store_passes = True
        self.composite("Denoising Albedo")
        self.kiln("render", self.save(), "-o", "kiln.exr")
        for picture in (self.press_f12(), harness.read_picture(self.folder / "kiln.exr")):
            np.testing.assert_allclose(picture[17, 45, :3], (1, 0.5, 0.2), 0.01)

    def test_passes_reach_the_compositor(self):
        self.scene.view_layers[0].use_pass_z = True
        self.composite("Depth")
        depth = self.press_f12()[..., 0]
        self.assertAlmostEqual(depth.min(), 4, delta=0.02)
        self.assertGreater(depth[-1, 0], 1e4)

    def test_traced_tiles_are_shown_before_the_effects_are_done(self):
        bpy.ops.kiln.edit(action="choose", place="kiln.post.0", subject="blur")
        # Drafts are sent only while the job runs.
        self.scene.cycles.samples = 4096
        canvas = module("render_passes").Canvas
        with mock.patch.object(canvas, "show", autospec=True, side_effect=canvas.show) as show:
            self.press_f12()
        self.assertIn("rough.R", show.call_args_list[0].args[3])
        self.assertIn("R", show.call_args_list[-1].args[3])

    def test_a_problem_stops_the_render_unless_the_artist_insists(self):
        self.scene.cycles.use_fast_gi = True
        with self.assertRaisesRegex(RuntimeError, "(?s)Fast GI.*Render Anyway"):
            self.press_f12()
        self.scene.kiln.ignore_problems = True
        self.assertGreater(self.press_f12()[..., :3].min(), 0)

    def test_a_missing_program_or_farm_is_named(self):
        self.scene.kiln.place = "FARM"
        with self.assertRaisesRegex(RuntimeError, "No farm is set"):
            self.press_f12()
        self.preferences.program = "/nowhere/kiln"
        with self.assertRaisesRegex(RuntimeError, '"/nowhere/kiln" is not a program'):
            self.press_f12()

    def test_a_farm_gives_the_same_picture_and_esc_withdraws_its_job(self):
        here = self.press_f12()
        self.use_farm()
        self.scene.kiln.place = "FARM"
        engine = module("engine").KilnEngine
        # A Blender without a window has no Esc key. This one is pressed once the farm has told of its progress.
        window, show_all = mock.Mock(), engine._show_all
        window.test_break = lambda: window.update_progress.called
        with mock.patch.object(engine, "_show_all", lambda _, *given: show_all(window, *given)):
            bpy.ops.render.render()
        commands.wait_until(lambda: self.jobs()[0]["state"] == "cancelled")
        self.add_worker()
        np.testing.assert_array_equal(self.press_f12(), here)
        self.assertEqual(self.jobs()[1]["state"], "done")

    def test_frames_are_submitted_listed_and_fetched_under_any_name(self):
        self.use_farm()
        self.save("a; $(b) 'c'.blend")
        self.scene.render.filepath, self.scene.kiln.frames = "//out/-take 1_###", "2-3"
        bpy.ops.kiln.submit()
        farm = self.finish_commands()
        self.assertEqual(farm.notes["command"], ("Submitted job 1.", False))
        farm.refresh_if_stale()
        self.assertEqual([job["name"] for job in self.finish_commands().jobs], ["a; $(b) 'c'.blend"])
        self.add_worker()
        bpy.ops.kiln.job_action(job=1, action="fetch")
        self.finish_commands()
        self.assertEqual(
            sorted(file.name for file in (self.folder / "out").iterdir()), ["-take 1_002.exr", "-take 1_003.exr"]
        )

    def test_a_stylised_shader_and_effects_are_saved_with_the_file(self):
        bpy.ops.kiln.edit(action="choose", place="kiln.shader", subject="unlit")
        self.material["kiln.shader.color"][:] = 0.25, 0.5, 0.75
        bpy.ops.kiln.edit(action="choose", place="kiln.post.0", subject="grade")
        self.scene["kiln.post.0.exposure"] = 1.0
        self.kiln("render", self.save(), "-o", "kiln.exr")
        np.testing.assert_allclose(harness.read_picture(self.folder / "kiln.exr")[17, 45], (0.5, 1, 1.5, 1), 2e-3)

    def test_every_control_gives_a_valid_job(self):
        program, controls = module("program"), module("controls")
        for index, name in enumerate(program.family("effect")):
            bpy.ops.kiln.edit(action="choose", place=f"kiln.post.{index}", subject=name)
            for parameter in controls.parameters(program.family("effect")[name]):
                bpy.ops.kiln.edit(action="set", place=f"kiln.post.{index}", subject=parameter)
        for name in program.family("material").keys() - {"graph", "pbr"}:
            bpy.context.view_layer.objects.active = harness.plane(bpy.data.materials.new(name))
            bpy.ops.kiln.edit(action="choose", place="kiln.shader", subject=name)
            for parameter in controls.parameters(program.family("material")[name]):
                bpy.ops.kiln.edit(action="set", place="kiln.shader", subject=parameter)
        self.kiln("check", self.export().job)

    def test_effects_keep_their_values_when_they_are_reordered(self):
        for index, name in enumerate(("bloom", "vignette", "blur")):
            bpy.ops.kiln.edit(action="choose", place=f"kiln.post.{index}", subject=name)
        self.scene["kiln.post.2.radius"] = 7.0
        bpy.ops.kiln.edit(action="remove", place="kiln.post.1", subject="")
        bpy.ops.kiln.edit(action="raise", place="kiln.post.2")
        effects = json.loads(self.export().job.read_text())["post"]
        self.assertEqual(effects, [{"type": "blur", "radius": 7}, {"type": "bloom", "strength": 0.25, "threshold": 1}])
        self.assertEqual(self.scene.id_properties_ui("kiln.post.0.radius").as_dict()["max"], 2000)

    def test_cycles_panels_are_kept_until_it_is_disabled(self):
        light, camera = harness.light("POINT").data, self.scene.camera.data
        context = mock.Mock(engine="KILN", material=self.material, light=light, world=self.scene.world, camera=camera)

        def shown(*names):
            return [bool(getattr(bpy.types, name).poll(context)) for name in names]

        kept = ("CYCLES_MATERIAL_PT_surface", "CYCLES_LIGHT_PT_light", "CYCLES_WORLD_PT_surface", "DATA_PT_lens")
        self.assertEqual(shown(*kept, "CYCLES_RENDER_PT_light_paths"), [True] * 5)
        self.assertEqual(shown("CYCLES_RENDER_PT_bake", "CYCLES_MATERIAL_PT_preview"), [False] * 2)
        module("registration").unregister()
        self.addCleanup(module("registration").register)
        self.assertEqual(shown(*kept), [False] * 4)
        context.engine = "CYCLES"
        self.assertEqual(shown("CYCLES_RENDER_PT_bake", "CYCLES_MATERIAL_PT_preview"), [True] * 2)
