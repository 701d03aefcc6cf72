"""A Blender animation on a farm, whose workers see neither the file nor Blender."""

import json

import numpy as np

import commands
import harness


class Farm(commands.Case):
    def animate(self) -> None:
        """A floor that stays, a cube that spins under motion blur, a ball that deforms, and a lamp that brightens."""
        harness.plane(
            harness.material(lambda graph: graph.node("BsdfDiffuse", {"Color": graph.out("TexNoise", "Color")}))
        )
        cube = harness.cube(location=(-0.4, 0, 0.3), scale=(0.25, 0.25, 0.25))
        glass = harness.material(lambda graph: graph.node("BsdfGlass", {"Roughness": 0.2}))
        ball = harness.sphere(glass, location=(0.5, 0, 0.4), scale=(0.3, 0.3, 0.3))
        bend = ball.modifiers.new("Bend", "SIMPLE_DEFORM")
        bend.deform_method = "BEND"
        lamp = harness.light("AREA", location=(1, 1, 3))
        for frame in (1, 3):
            cube.rotation_euler.z, bend.angle, lamp.data.energy = frame * 0.5, frame * 0.6, frame * 30
            cube.keyframe_insert("rotation_euler", frame=frame)
            bend.keyframe_insert("angle", frame=frame)
            lamp.data.keyframe_insert("energy", frame=frame)
        self.scene.frame_start, self.scene.frame_end = 1, 3
        self.scene.render.use_motion_blur = True
        self.scene.render.resolution_x = self.scene.render.resolution_y = 160

    def test_three_workers_give_the_bits_of_an_embedded_run(self) -> None:
        self.animate()
        file = self.save()
        self.start_farm()
        for _ in range(3):
            self.add_worker()
        commands.wait_until(lambda: len(json.loads(self.kiln("workers", "--json", "--farm", self.farm).stdout)) == 3)

        self.kiln("render", file, "--frames", "all", "-o", "farm####.exr", "--farm", self.farm, "--tile", 32)
        self.kiln("render", file, "--frames", "all", "-o", "alone####.exr", KILN_HOME=str(self.folder / "alone"))

        frames = [harness.read_picture(self.folder / f"alone{frame:04}.exr") for frame in (1, 2, 3)]
        for number, frame in enumerate(frames, 1):
            np.testing.assert_array_equal(harness.read_picture(self.folder / f"farm{number:04}.exr"), frame)
        self.assertGreater(harness.distance(frames[0], frames[1]), 0.1)
        self.assertGreater(harness.distance(frames[1], frames[2]), 0.1)
