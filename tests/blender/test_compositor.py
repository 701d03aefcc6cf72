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

    def assert_pass_is_alike(self, *names, tolerance=0.04):
        self.show(next(one for one in self.layers.outputs if one.name in names and one.enabled))
        theirs, ours = self.render_cycles(), self.render_file()
        self.assertGreater(np.abs(theirs[..., :3]).max(), 0.05, names)
        self.assert_alike(theirs, ours, tolerance, 4, names[0])

    def test_positions_uvs_and_light_are_those_of_cycles(self):
        layer = self.scene.view_layers[0]
        layer.use_pass_position = layer.use_pass_uv = layer.use_pass_emit = layer.use_pass_environment = True
        layer.use_pass_ambient_occlusion = True
        harness.plane(location=(0, 0, -1), scale=(2, 2, 2))
        for names in (("Position",), ("UV",), ("Emit", "Emission"), ("Env", "Environment")):
            self.assert_pass_is_alike(*names)
        harness.plane(location=(0, 0, -1.01), scale=(9, 9, 9))
        self.assert_pass_is_alike("AO", "Ambient Occlusion")

    def test_light_groups_are_those_of_cycles(self):
        layer = self.scene.view_layers[0]
        for name in ("key", "glow", "sky"):
            layer.lightgroups.add(name=name)
        self.scene.objects["Sphere"].lightgroup, self.scene.world.lightgroup = "glow", "sky"
        harness.light("POINT", location=(-1, 0, 1), energy=60).lightgroup = "key"
        harness.plane(location=(0, 0, -1), scale=(2, 2, 2))
        self.scene.cycles.samples = 64
        layer.update_render_passes()
        for name in ("key", "glow", "sky"):
            self.assert_pass_is_alike(f"Combined_{name}")

    def test_motion_vectors_are_those_of_cycles(self):
        self.scene.view_layers[0].use_pass_vector = True
        ball, camera = self.scene.objects["Sphere"], self.scene.camera
        stretched = [ball.shape_key_add(), ball.shape_key_add()][1]
        for point in stretched.data:
            point.co.x *= 1.6
        for frame, step in ((1, 0), (2, 1), (3, 3)):
            ball.location, ball.rotation_euler.z = (0.1 * step, 0.6, 0), 0.1 * step
            camera.location.y, stretched.value = 0.05 * step, 0.3 * step
            for owner, path in (
                (ball, "location"),
                (ball, "rotation_euler"),
                (camera, "location"),
                (stretched, "value"),
            ):
                owner.keyframe_insert(path, frame=frame)
        self.scene.frame_set(2)
        self.show(self.layers.outputs["Vector"])
        inside = np.s_[12:24, 27:39, :3]
        np.testing.assert_allclose(self.render_file()[inside], self.render_cycles()[inside], atol=0.1)

    def pick(self, name, **properties):
        node = self.graph.node("CompositorNodeCryptomatteV2", **properties)
        node.matte_id = name
        self.show(node.outputs["Matte"])
        return node

    def test_the_compositor_picks_an_object_by_name_from_the_render(self):
        self.scene.view_layers[0].use_pass_cryptomatte_object = True
        harness.cube(location=(-0.5, 0, -1.5)).name = "Crate é"
        self.pick("Crate é", source="RENDER", scene=self.scene)
        theirs = self.render_cycles()
        self.assertGreater(theirs[..., 0].mean(), 0.05)
        self.assert_alike(theirs, self.render_file(), 0.02, 2)

    def test_blender_picks_by_name_from_a_cryptomatte_in_an_exr(self):
        layer = self.scene.view_layers[0]
        layer.use_pass_cryptomatte_object = layer.use_pass_cryptomatte_material = True
        wood = harness.material(lambda graph: graph.node("BsdfDiffuse"), "Oak")
        harness.cube(wood, location=(-0.5, 0, -1.5)).name = "Crate é"
        self.show(self.layers)
        self.kiln(
            "render", self.save(), "-o", "layers.exr", "--set", 'passes=["cryptomatte"]', "--set", "exr.half=true"
        )
        image = bpy.data.images.load(str(self.folder / "layers.exr"))
        for kind, name in (("Object", "Crate é"), ("Object", "Sphere"), ("Material", "Oak")):
            self.pick(name, source="RENDER", scene=self.scene, layer_name=f"{layer.name}.Crypto{kind}")
            theirs = self.render_cycles()
            self.assertGreater(theirs[..., 0].mean(), 0.05)
            self.pick(name, source="IMAGE", image=image, layer_name=f"Crypto{kind}")
            self.assert_alike(theirs, self.render_cycles(), 0.02, 2, name)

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
        self.scene.view_layers[0].use_pass_glossy_color = True
        lacking = next(one for one in self.layers.outputs if one.name in ("GlossCol", "Glossy Color"))
        unused = self.graph.node("CompositorNodeExposure", {"Image": lacking})
        self.show(self.layers)
        self.kiln("check", self.save())
        self.show(unused)
        self.assertIn(
            f'compositor: it needs the pass "{lacking.name}"', self.kiln("check", self.save(), status=2).stderr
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
