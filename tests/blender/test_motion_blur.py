"""Motion blur, against Cycles."""

import json
from typing import Any

import bpy
import numpy as np

import commands
import harness
from harness import Graph
from test_export import cubes_on_grid, geometry_nodes, glow, in_collection, normals, plain
from test_volumes import filled, puffs


def animate(owner: Any, name: str, before: Any, after: Any) -> Any:
    """From frame 1 to frame 3."""
    for frame, value in ((1, before), (3, after)):
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)
    return owner


def checks() -> bpy.types.Material:
    return glow(lambda graph: graph.node("TexChecker", {"Vector": graph.out("TexCoord", "Object"), "Scale": 1.3}))


class MotionBlur(commands.Case):
    def start_again(self) -> None:
        super().start_again()
        self.scene.render.use_motion_blur = True
        self.scene.render.motion_blur_shutter = 0.8
        self.scene.cycles.samples = 512

    def check(self, name: str = "", tolerance: float = 0.02) -> None:
        self.scene.frame_set(2)
        self.assert_matches_cycles(tolerance, block=2, name=name)

    def test_objects_follow_their_steps_and_switches(self) -> None:
        for x, steps in ((-0.5, 1), (0.5, 3)):
            hub = animate(harness.place(None, location=(x, 0.5, 0)), "rotation_euler", (0, 0, -2), (0, 0, 2))
            harness.plane(checks(), parent=hub, location=(0.3, 0, 0), scale=(0.15, 0.08, 1)).cycles.motion_steps = steps
        for y, blurs in ((-0.25, True), (-0.7, False)):
            ball = animate(harness.sphere(normals(), scale=(0.2,) * 3), "location", (-0.6, y, 0), (0.6, y, 0))
            animate(ball, "rotation_euler", (0, 0, 0), (1, 1, 0)).cycles.use_motion_blur = blurs
        self.check()

    def test_the_shutter_has_a_position_and_a_curve_and_rolls(self) -> None:
        animate(harness.plane(plain(1), scale=(0.2, 0.9, 1)), "location", (-0.6, 0, 0), (0.6, 0, 0))
        render = self.scene.render
        render.motion_blur_position = "START"
        render.motion_blur_shutter_curve.curves[0].points[1].location = (0.9, 0.3)
        render.motion_blur_shutter_curve.update()
        self.check("curve")
        render.motion_blur_position = "END"
        self.scene.cycles.rolling_shutter_type, self.scene.cycles.rolling_shutter_duration = "TOP", 0.3
        self.check("rolling", 0.04)
        self.assertEqual((self.scene.frame_current, self.scene.frame_subframe), (2, 0))

    def test_a_camera_moves_turns_and_zooms_but_does_not_blur_into_a_cut(self) -> None:
        harness.plane(checks(), scale=(2, 2, 1))
        markers = self.scene.timeline_markers
        markers.new("Before", frame=1).camera = harness.camera((1, 1, 3))
        markers.new("Cut", frame=2).camera = camera = harness.camera()
        animate(camera, "location", (-0.3, 0, 5), (0.3, 0.2, 5))
        animate(camera, "rotation_euler", (0, 0, -0.3), (0.05, 0, 0.3))
        animate(camera.data, "lens", 35, 60)
        self.check()

    def test_meshes_deform_by_shape_keys_or_a_velocity(self) -> None:
        for y, deforms in ((0.65, True), (0, False)):
            ball = harness.sphere(normals(), location=(-0.5, y, 0), scale=(0.28,) * 3)
            ball.cycles.use_deform_motion = deforms
            ball.shape_key_add()
            key = animate(ball.shape_key_add(), "value", 0, 1)
            for point in key.data:
                point.co.x += 3 + point.co.y
        drop = harness.sphere(plain(1), location=(0, -0.65, 0), scale=(0.25,) * 3)
        velocity = drop.data.attributes.new("velocity", "FLOAT_VECTOR", "POINT")
        velocity.data.foreach_set("vector", [90, 10, 0] * len(velocity.data))
        self.check()

    def test_instances_are_matched_by_id_as_they_come_and_go(self) -> None:
        def build(graph: Graph) -> bpy.types.Node:
            frame = graph.out("GeometryNodeInputSceneTime", "Frame")
            index = graph.node("GeometryNodeInputIndex")
            named = graph.node("GeometryNodeSetID", {"Geometry": graph.node("GeometryNodeMeshGrid"), "ID": index})
            gone = graph.node("Math", {0: index, 1: graph.node("Math", {0: frame, 1: 1.5}, operation="MULTIPLY")})
            gone.operation = "LESS_THAN"
            points = graph.node("GeometryNodeDeleteGeometry", {"Geometry": named, "Selection": gone})
            cubes = cubes_on_grid(graph, plain(1))
            graph.set(cubes.inputs["Points"], points)
            graph.set(cubes.inputs["Scale"], 0.4)
            turn = graph.node("CombineXYZ", {"Z": graph.node("Math", {0: frame, 1: 0.4}, operation="MULTIPLY")})
            return graph.node("GeometryNodeTransform", {"Geometry": cubes, "Rotation": turn})

        geometry_nodes(harness.plane(), build)
        self.check()

    def test_particles_are_born_and_die_and_collections_follow_both_of_their_motions(self) -> None:
        emitter = harness.plane(show_instancer_for_render=False, location=(-0.8, 0.5, 0), scale=(0.1, 0.4, 1))
        settings = emitter.modifiers.new("Sparks", "PARTICLE_SYSTEM").particle_system.settings
        settings.count, settings.frame_start, settings.frame_end, settings.lifetime = 12, 1, 6, 3
        settings.object_align_factor, settings.particle_size = (12, 0, 0), 0.07
        settings.render_type, settings.instance_object = "OBJECT", harness.cube(normals(), location=(0, 0, 50))
        blade = animate(harness.plane(checks(), scale=(0.3, 0.1, 1)), "rotation_euler", (0, 0, 0), (0, 0, 3))
        holder = harness.place(None, instance_type="COLLECTION", instance_collection=in_collection(blade))
        animate(holder, "location", (-0.6, -0.5, 0), (0.6, -0.5, 0))
        for frame in range(1, 6):
            self.scene.frame_set(frame)
        for frame in (4, 2):
            self.scene.frame_set(frame)
            self.assert_matches_cycles(0.02, name=str(frame))

    def test_a_mesh_that_bends_as_it_travels_keeps_its_subdivision_and_displacement(self) -> None:
        def bumpy(graph: Graph) -> Any:
            height = graph.node("TexNoise", {"Scale": 2, "Detail": 0})
            graph.set(graph.output.inputs["Displacement"], graph.node("Displacement", {"Height": height, "Scale": 0.3}))
            return graph.out("TexCoord", "Generated")

        ball = harness.sphere(harness.material(bumpy, displacement_method="DISPLACEMENT"), scale=(0.5,) * 3)
        animate(ball.modifiers.new("Bend", "SIMPLE_DEFORM"), "angle", -2, 2)
        ball.modifiers.new("Smooth", "SUBSURF").render_levels = 1
        animate(ball, "location", (-0.5, 0, 0), (0.5, 0, 0))
        self.check()

    def test_the_command_line_changes_the_shutter_and_a_frame_is_the_same_alone(self) -> None:
        animate(harness.plane(plain(1), scale=(0.2, 0.9, 1)), "location", (-0.6, 0, 0), (0.6, 0, 0))
        self.scene.render.motion_blur_position = "END"
        self.scene.frame_set(2)
        theirs = self.render_cycles()
        self.scene.render.use_motion_blur, self.scene.render.motion_blur_position = False, "CENTER"
        blurred = ("render", self.save(), "--shutter", 0.8, "--set", "motion_blur.position=end")
        self.kiln(*blurred, "--frames", "1-3", "-o", "all_####.exr")
        self.kiln(*blurred, "--frames", "2", "-o", "one_####.exr", KILN_HOME=str(self.folder / "other"))
        ours = harness.read_picture(self.folder / "all_0002.exr")
        self.assert_alike(theirs, ours, 0.02, 2)
        np.testing.assert_array_equal(ours, harness.read_picture(self.folder / "one_0002.exr"))

    def test_shadows_glass_and_glowing_meshes_move(self) -> None:
        harness.plane(harness.material(lambda graph: graph.node("BsdfDiffuse")), scale=(3, 3, 1))
        lamp = harness.cube(glow(lambda graph: graph.node("Emission", {"Strength": 8})), scale=(0.3, 0.3, 0.05))
        animate(lamp, "location", (-1.5, 1.4, 1), (1.5, 1.4, 1))
        animate(harness.cube(scale=(0.15,) * 3), "location", (-0.9, 0.3, 0.3), (0.2, 0.3, 0.3))
        glass = harness.material(lambda graph: graph.node("BsdfGlass", {"Color": (1, 0.5, 0.5), "Roughness": 0}))
        animate(harness.sphere(glass, scale=(0.3,) * 3), "location", (0, -0.6, 0.4), (0.8, -0.3, 0.4))
        self.scene.frame_set(2)
        self.assert_matches_cycles(samples=128)

    def test_smoke_and_its_shadow_move_with_their_object(self) -> None:
        harness.plane(harness.material(lambda graph: graph.node("BsdfDiffuse")), scale=(3, 3, 1))
        harness.light("SUN", rotation=(0.8, 0, 0), energy=3)
        smoke = harness.material(filled(lambda graph: graph.node("VolumePrincipled", {"Density": puffs(graph, 6)})))
        box = animate(harness.cube(smoke, scale=(0.4,) * 3), "location", (-0.8, -0.4, 0.6), (0.8, -0.4, 0.6))
        animate(box, "rotation_euler", (0, 0, -0.6), (0, 0, 0.6))
        self.scene.frame_set(2)
        self.assert_matches_cycles(0.015)

    def test_what_stays_still_is_exported_without_motion(self) -> None:
        animate(harness.cube(), "location", (1, 0, 0), (1, 0, 0)).modifiers.new("Smooth", "SMOOTH")
        job = self.export().job
        content = json.loads(job.with_suffix(".kscene").read_text())
        self.assertEqual(content["motion_transforms"][1], 0)
        self.assertNotIn(".motion0", content["meshes"][0]["slots"][0])
        self.assertNotIn("motion", json.loads(job.read_text())["camera"])
