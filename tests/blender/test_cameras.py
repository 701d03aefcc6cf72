"""Each kind of camera, in a room whose colours tell where every ray lands."""

import math
from typing import Any

import bpy

import harness

SIZE = (48, 32)


def checks(graph: harness.Graph) -> Any:
    position = graph.out("NewGeometry", "Position")
    scaled = graph.node("VectorMath", {0: position, 1: 0.4}, operation="MULTIPLY")
    return graph.node("VectorMath", {0: scaled}, operation="FRACTION")


def glowing(build: harness.Build) -> bpy.types.Material:
    made = harness.material(build)
    made.cycles.emission_sampling = "NONE"
    return made


class Cameras(harness.Case):
    def room(self, build: harness.Build = checks) -> None:
        harness.cube(glowing(build), scale=(4.1, 4.1, 4.1))
        harness.world(lambda graph: graph.node("Background", {"Color": (0.9, 0.3, 0.1)}))

    def compare(self, name: str = "", size: tuple[int, int] = SIZE, **properties: Any) -> None:
        harness.camera((0.3, -0.5, 0.2), (1.2, 0.2, 0.5), **properties)
        with self.subTest(name):
            self.assert_matches_cycles(tolerance=0.02, samples=32, size=size, block=2, name=name)

    def test_sensor_fit_shift_and_pixel_aspect_frame_the_same_view(self) -> None:
        self.room()
        self.scene.render.pixel_aspect_y = 2
        for fit in ("AUTO", "HORIZONTAL", "VERTICAL"):
            self.compare(fit, lens=20, sensor_fit=fit, shift_x=0.2, shift_y=-0.1)

    def test_an_orthographic_view_has_the_same_scale_and_shift(self) -> None:
        self.room()
        self.compare("wide", type="ORTHO", ortho_scale=4, shift_x=-0.2, shift_y=0.1)
        self.compare("tall", (32, 48), type="ORTHO", ortho_scale=4, shift_x=-0.2, shift_y=0.1)

    def test_clipping_cuts_at_the_same_depths(self) -> None:
        self.room()
        harness.sphere(glowing(checks), location=(-0.3, 1.2, -0.4))
        for kind in ("PERSP", "ORTHO", "PANO"):
            self.compare(kind, type=kind, lens=15, ortho_scale=5, clip_start=1.3, clip_end=5)

    def test_a_camera_with_a_negative_scale_mirrors_the_picture(self) -> None:
        self.room()
        harness.camera((0.3, -0.5, 0.2), (1.2, 0.2, 0.5), lens=20, shift_x=0.2).scale = (-2, 1, 3)
        self.assert_matches_cycles(tolerance=0.02, samples=32, size=SIZE, block=2)

    def test_each_panorama_looks_in_the_same_directions(self) -> None:
        self.room()
        ranges = {"latitude_min": -0.4, "latitude_max": 1.2, "longitude_min": 2, "longitude_max": -1}
        cylinder = {"central_cylindrical_range_u_min": -1, "central_cylindrical_radius": 0.7}
        cases: dict[str, dict[str, Any]] = {
            "EQUIRECTANGULAR": ranges | {"shift_x": 0.1},
            "EQUIANGULAR_CUBEMAP_FACE": {},
            "MIRRORBALL": {},
            "FISHEYE_EQUIDISTANT": {"fisheye_fov": 4},
            "FISHEYE_EQUISOLID": {"fisheye_lens": 9, "shift_y": 0.1},
            "FISHEYE_LENS_POLYNOMIAL": {"fisheye_polynomial_k1": -0.07, "fisheye_polynomial_k2": -0.002},
            "CENTRAL_CYLINDRICAL": cylinder,
        }
        for kind, properties in cases.items():
            self.compare(kind, type="PANO", panorama_type=kind, **properties)

    def test_outside_a_fisheyes_circle_a_transparent_picture_is_as_in_cycles(self) -> None:
        harness.sphere(glowing(checks), location=(-0.3, 1.2, -0.4))
        self.scene.render.film_transparent = True
        self.compare(type="PANO", panorama_type="FISHEYE_EQUIDISTANT")

    def test_window_coordinates_follow_the_projection(self) -> None:
        self.room(lambda graph: graph.out("TexCoord", "Window"))
        self.compare("shifted", shift_x=0.3)
        self.compare("panorama", type="PANO", panorama_type="FISHEYE_EQUISOLID")

    def test_a_blurred_highlight_has_the_shape_of_the_aperture(self) -> None:
        harness.sphere(glowing(lambda graph: graph.node("Emission", {"Strength": 6})), scale=(0.25,) * 3)
        armature = harness.place(bpy.data.armatures.new("Armature"), location=(1, 0, 2))
        bpy.context.view_layer.objects.active = armature
        bpy.ops.object.mode_set(mode="EDIT")
        bone = armature.data.edit_bones.new("Bone")
        bone.head, bone.tail = (0, 0, 1), (0, 1, 1)
        bpy.ops.object.mode_set(mode="OBJECT")
        for kind, blades, f_stop in (("PERSP", 3, 0.04), ("ORTHO", 5, 0.9), ("PERSP", 0, 0.04)):
            focus = harness.camera(type=kind, ortho_scale=3).data.dof
            focus.use_dof, focus.aperture_fstop, focus.aperture_ratio = True, f_stop, 1.4
            focus.aperture_blades, focus.aperture_rotation = blades, math.radians(25)
            focus.focus_object, focus.focus_subtarget = armature, "Bone"
            with self.subTest(kind):
                self.assert_matches_cycles(tolerance=0.04, samples=2048, size=16, block=2, name=f"{kind} {blades}")

    def test_a_panorama_is_sharp_on_a_sphere(self) -> None:
        self.room()
        focus = harness.camera((0, 0, 0), type="PANO", panorama_type="EQUIRECTANGULAR").data.dof
        focus.use_dof, focus.aperture_fstop, focus.focus_distance = True, 0.05, 2
        self.assert_matches_cycles(tolerance=0.03, samples=128, size=SIZE, block=2)
