"""`kiln render shot.blend`, on saved files and with a real Blender."""

import os
import subprocess

import bpy
import numpy as np

import harness


class CommandLine(harness.Case):
    def setUp(self) -> None:
        super().setUp()
        self.file = self.folder / "shot.blend"
        surface = harness.material(lambda graph: graph.out("ObjectInfo", "Color"))
        self.square = harness.plane(surface, scale=(0.25, 0.25, 1))

    def save(self) -> None:
        bpy.ops.wm.save_as_mainfile(filepath=str(self.file), copy=True)

    def kiln(self, *words: str, status: int = 0) -> str:
        """Returns what it printed as errors and warnings."""
        scratch = self.folder / "scratch"
        scratch.mkdir(exist_ok=True)
        variables = {
            "KILN_HOME": str(self.folder / "home"),
            "KILN_BLENDER": bpy.app.binary_path,
            "TMPDIR": str(scratch),
        }
        command = [str(harness.KILN), words[0], str(self.file), "--quiet", *words[1:]]
        done = subprocess.run(
            command, capture_output=True, text=True, env=os.environ | variables, cwd=self.folder, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertEqual(list(scratch.iterdir()), [])
        return done.stderr

    def picture(self, name: str) -> np.ndarray:
        return harness.read_picture(self.folder / name)

    def test_an_animation_follows_keys_markers_and_the_step_and_a_frame_is_the_same_alone(self) -> None:
        for frame, x in ((2, -0.5), (4, 0.5)):
            self.square.location.x, self.square.color = x, (1, x + 0.5, 0, 1)
            self.square.keyframe_insert("location", frame=frame)
            self.square.keyframe_insert("color", frame=frame)
        self.scene.timeline_markers.new("Near", frame=1).camera = self.scene.camera
        self.scene.timeline_markers.new("Far", frame=6).camera = harness.camera(type="ORTHO", ortho_scale=4)
        self.scene.frame_start, self.scene.frame_end, self.scene.frame_step = 2, 7, 2
        self.scene.frame_set(6)
        self.scene.render.resolution_x, self.scene.render.resolution_y = 64, 32
        self.scene.render.engine = "BLENDER_WORKBENCH"
        self.save()
        self.kiln("render", "--frames", "all", "--size", "32x16", "-o", "f####.exr")
        self.assertEqual(
            sorted(file.name for file in self.folder.glob("f*.exr")), ["f0002.exr", "f0004.exr", "f0006.exr"]
        )
        for name, columns, color in (
            ("f0002", (4, 12), (1, 0, 0)),
            ("f0004", (20, 28), (1, 1, 0)),
            ("f0006", (18, 22), (1, 1, 0)),
        ):
            row = np.zeros((32, 3))
            row[slice(*columns)] = color
            np.testing.assert_allclose(self.picture(f"{name}.exr")[8, :, :3], row, atol=0.01, err_msg=name)
        self.kiln("render", "--size", "32x16", "-o", "still.exr")
        np.testing.assert_array_equal(self.picture("still.exr"), self.picture("f0006.exr"))

    def test_a_scene_view_layer_and_camera_can_be_chosen(self) -> None:
        red = harness.material(lambda graph: graph.node("Emission", {"Color": (1, 0, 0)}))
        self.scene.view_layers.new("Red").material_override = red
        harness.place(bpy.data.cameras.new("Close"), location=(0, 0, 0.3))
        bpy.context.window.scene = bpy.data.scenes.new("Other")
        self.save()
        choices = ("subscene=Scene", "blender.view_layer=Red", "camera.name=Close")
        self.kiln("render", "-o", "out.exr", *(word for choice in choices for word in ("--set", choice)))
        np.testing.assert_allclose(self.picture("out.exr")[0, 0, :3], (1, 0, 0))
        self.assertIn('"Other" has no camera', self.kiln("check", status=2))

    def test_scripts_run_only_when_asked_for_and_a_driver_that_needs_them_is_a_problem(self) -> None:
        mark = self.folder / "ran"
        script = bpy.data.texts.new("setup.py")
        script.write(f"import bpy\nopen({str(mark)!r}, 'w')\nbpy.app.driver_namespace['half'] = lambda: 0.5\n")
        script.use_module = True
        self.square.driver_add("color", 0).driver.expression = "half()"
        self.square.driver_add("color", 1).driver.expression = "frame / 4"
        self.save()
        said = self.kiln("render", "-o", "out.exr", status=2)
        self.assertEqual(said.count('object "Plane": the driver of color needs the file\'s scripts'), 1)
        self.assertFalse(mark.exists() or (self.folder / "out.exr").exists())
        self.kiln("render", "-o", "out.exr", "--set", "blender.scripts=true")
        np.testing.assert_allclose(self.picture("out.exr")[24, 24, :3], (0.5, 0.25, 1))

    def test_a_linked_library_renders_and_is_named_when_it_is_missing(self) -> None:
        library = self.folder / "props.blend"
        bpy.data.libraries.write(str(library), {self.square})
        self.start_again()
        with bpy.data.libraries.load(str(library), link=True) as (_, linked):
            linked.objects = ["Plane"]
        self.scene.collection.objects.link(linked.objects[0])
        self.save()
        self.kiln("render", "-o", "out.exr")
        self.assertEqual(self.picture("out.exr")[24, 24, 0], 1)
        library.unlink()
        self.assertRegex(self.kiln("check", status=2), r'object "Plane": it is linked from ".*props.blend"')

    def test_a_damaged_file_is_refused_with_advice(self) -> None:
        self.save()
        self.file.write_bytes(self.file.read_bytes()[:3000])
        self.assertIn(".blend1", self.kiln("render", status=2))

    def test_a_scene_without_an_active_camera_needs_a_choice_or_a_marker(self) -> None:
        camera, self.scene.camera = self.scene.camera, None
        self.save()
        self.assertIn('--set "camera.name=Camera"', self.kiln("check", status=2))
        self.kiln("check", "--set", "camera.azimuth=30")
        self.scene.timeline_markers.new("Shot", frame=1).camera = camera
        self.save()
        self.kiln("check")

    def test_a_name_may_have_spaces_and_accents_if_it_is_in_utf_8(self) -> None:
        self.file = self.folder / "un été.blend"
        self.save()
        self.kiln("check")
        self.file = self.file.rename(self.folder / os.fsdecode("été.blend".encode("latin-1")))
        self.assertIn("not in UTF-8", self.kiln("check", status=2))
