"""`kiln render shot.blend` for files that use the compositor."""

import bpy
import numpy as np

import commands
import harness


class Compositor(commands.Case):
    def setUp(self):
        super().setUp()
        harness.world(lambda graph: graph.node("Background", {"Color": (0.1, 0.2, 0.4)}))
        harness.sphere(
            harness.material(lambda graph: graph.node("Emission", {"Color": (1, 0.5, 0.2)})), location=(1, 0.6, 0)
        )
        harness.camera(lens=35)
        self.scene.render.resolution_x = 64
        if bpy.app.version >= (5, 0):
            tree = self.scene.compositing_node_group = bpy.data.node_groups.new("Compositor", "CompositorNodeTree")
            tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        else:
            self.scene.use_nodes = True
            tree = self.scene.node_tree
            tree.nodes.clear()
        self.graph = harness.Graph(tree)
        self.output = self.graph.node("NodeGroupOutput" if bpy.app.version >= (5, 0) else "CompositorNodeComposite")
        self.layers = self.graph.node("CompositorNodeRLayers")

    def show(self, source):
        self.graph.set(self.output.inputs[0], source)

    def expose(self, stops):
        node = self.graph.node("CompositorNodeExposure", {"Image": self.layers, "Exposure": stops})
        self.show(node)
        return node

    def render_file(self, *options, **variables):
        self.kiln("render", self.save(), "-o", "kiln.exr", *options, **variables)
        return harness.read_picture(self.folder / "kiln.exr")

    def test_the_picture_is_composited_unless_that_is_turned_off(self):
        self.expose(2)
        composited = self.render_file()
        self.assert_alike(self.render_cycles(), composited, 0.01, 4)
        np.testing.assert_allclose(
            self.render_file("--set", "blender.compositor=false")[..., :3] * 4, composited[..., :3], 2e-3
        )

    def test_normals_and_mist_are_those_of_cycles(self):
        layer, mist = self.scene.view_layers[0], self.scene.world.mist_settings
        layer.use_pass_normal = layer.use_pass_mist = True
        mist.start, mist.depth = 4, 1.5
        for name in ("Normal", "Mist"):
            self.show(self.layers.outputs[name])
            theirs, ours = self.render_cycles(), self.render_file()
            self.assert_alike(theirs, ours, 0.04, 4, name)
            self.assertLess(np.abs(theirs - ours)[15:20, 42:48].max(), 0.02, name)

    def test_a_render_region_is_composited_in_its_frame(self):
        self.show(self.graph.node("CompositorNodeEllipseMask"))
        render = self.scene.render
        render.use_border, render.border_min_x, render.border_min_y, render.border_max_y = True, 0.5, 0.25, 0.75
        ours = self.render_file()
        self.assertEqual(ours.shape, (24, 32, 4))
        self.assert_alike(self.render_cycles()[12:36, 32:], ours, 0.001, 1)
        self.assertGreater(ours[..., 0].max(), 0)

    def test_an_exr_holds_the_passes_that_the_job_asks_for_and_not_the_compositors(self):
        self.scene.view_layers[0].use_pass_z = True
        self.show(self.layers.outputs["Depth"])
        self.kiln("render", self.save(), "-o", "kiln.exr", "--set", 'passes=["albedo"]')
        header = (self.folder / "kiln.exr").read_bytes()[:1000]
        self.assertIn(b"albedo.R", header)
        self.assertNotIn(b"depth.Z", header)

    def test_a_pass_that_kiln_lacks_is_a_problem_only_if_it_reaches_the_picture(self):
        self.scene.view_layers[0].use_pass_ambient_occlusion = True
        occlusion = next(one for one in self.layers.outputs if one.name in ("AO", "Ambient Occlusion"))
        unused = self.graph.node("CompositorNodeExposure", {"Image": occlusion})
        self.show(self.layers)
        self.kiln("check", self.save())
        self.show(unused)
        self.assertIn(
            f'compositor: it needs the pass "{occlusion.name}"', self.kiln("check", self.save(), status=2).stderr
        )
        self.kiln("check", "shot.blend", "--set", "blender.compositor=false")

    def test_file_output_nodes_write_nothing_and_say_so(self):
        writer = self.graph.node("CompositorNodeOutputFile")
        setattr(writer, "directory" if bpy.app.version >= (5, 0) else "base_path", str(self.folder / "written"))
        if bpy.app.version >= (5, 0):
            writer.file_output_items.new("RGBA", "Image")
        self.graph.set(writer.inputs[0], self.expose(1))
        self.assertIn("File Output", self.kiln("render", self.save(), "-o", "kiln.png").stderr)
        self.assertEqual(list(self.folder.glob("written*")), [])

    def test_a_later_fetch_applies_the_compositor_as_it_was_submitted(self):
        stops = self.expose(0).inputs["Exposure"]
        for frame in (1, 2):
            stops.default_value = frame
            stops.keyframe_insert("default_value", frame=frame)
        self.start_farm()
        self.add_worker()
        self.kiln("render", self.save(), "--frames", "1-2", "--detach", "--farm", self.farm, "-o", "shot_##.exr")
        (self.folder / "shot.blend").unlink()

        elsewhere = {"KILN_HOME": str(self.folder / "other")}
        self.assertIn("--no-compositor", self.kiln("fetch", 1, "--farm", self.farm, status=2, **elsewhere).stderr)
        self.kiln("fetch", 1, "--farm", self.farm, "--no-compositor", "-o", "plain_##.exr", **elsewhere)
        self.assertIn(
            "needs Blender", self.kiln("fetch", 1, "--farm", self.farm, status=2, KILN_BLENDER="/nowhere").stderr
        )
        self.kiln("fetch", 1, "--farm", self.farm)
        for frame in (1, 2):
            plain, composited = (
                harness.read_picture(self.folder / f"{name}_0{frame}.exr") for name in ("plain", "shot")
            )
            np.testing.assert_allclose(plain[..., :3] * 2**frame, composited[..., :3], 2e-3)
