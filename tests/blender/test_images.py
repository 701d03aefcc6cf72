"""Image and environment textures, against Cycles."""

from __future__ import annotations

import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import harness
from harness import Build, Graph


def pattern(width: int = 6, height: int = 5, seed: int = 1, *, clear: bool = False) -> np.ndarray:
    pixels = np.random.default_rng(seed).uniform(0.05, 1, (height, width, 4)).astype(np.float32)
    if not clear:
        pixels[..., 3] = 1
    return pixels


def painted(pixels: np.ndarray, *, floats: bool = False, space: str = "") -> bpy.types.Image:
    image = bpy.data.images.new("Painted", pixels.shape[1], pixels.shape[0], alpha=True, float_buffer=floats)
    if space:
        image.colorspace_settings.name = space
    image.pixels.foreach_set(pixels.ravel())
    return image


def save(pixels: np.ndarray, path: Path) -> Path:
    image = painted(pixels, floats=path.suffix == ".exr")
    image.file_format = "OPEN_EXR" if path.suffix == ".exr" else "PNG"
    image.save(filepath=str(path))
    bpy.data.images.remove(image)
    return path


def load(path: Path, space: str = "", *, pack: bool = False, **properties: Any) -> bpy.types.Image:
    image = bpy.data.images.load(str(path))
    if space:
        image.colorspace_settings.name = space
    for name, value in properties.items():
        setattr(image, name, value)
    if pack:
        image.pack()
    return image


def uvs(graph: Graph, scale: float, offset: float) -> bpy.types.Node:
    return graph.node("VectorMath", {0: graph.out("TexCoord", "UV"), 1: scale, 2: offset}, operation="MULTIPLY_ADD")


def shown(image: bpy.types.Image | None, scale: float = 1, offset: float = 0, **properties: Any) -> Build:
    return lambda graph: graph.node("TexImage", {"Vector": uvs(graph, scale, offset)}, image=image, **properties)


def over_blue(image: bpy.types.Image) -> Build:
    def build(graph: Graph) -> Any:
        color, alpha = graph.node("TexImage", image=image).outputs
        return graph.node("MixShader", {0: alpha, 1: graph.node("Emission", {0: (0, 0, 0.3)}), 2: color})

    return build


def at_frame(image: bpy.types.Image, **user: Any) -> Build:
    def build(graph: Graph) -> Any:
        node = graph.node("TexImage", image=image)
        for name, value in user.items():
            setattr(node.image_user, name, value)
        return node

    return build


class Images(harness.Case):
    def test_each_interpolation_and_extension_matches(self) -> None:
        image = load(save(pattern(), self.folder / "a.png"))
        self.assert_swatches_match(
            {
                f"{way} {beyond}": shown(image, 2, -0.5, interpolation=way, extension=beyond)
                for way in ("Closest", "Linear", "Cubic", "Smart")
                for beyond in ("REPEAT", "EXTEND", "CLIP", "MIRROR")
            },
            samples=64,
        )

    def test_each_projection_lands_where_cycles_puts_it(self) -> None:
        image = load(save(pattern(), self.folder / "a.png"))

        def projected(projection: str, blend: float = 0) -> Build:
            return lambda graph: graph.node(
                "TexImage",
                {"Vector": graph.out("TexCoord", "Generated")},
                image=image,
                projection=projection,
                projection_blend=blend,
            )

        swatches = {name: projected(name) for name in ("FLAT", "SPHERE", "TUBE")}
        swatches |= {f"BOX {blend}": projected("BOX", blend) for blend in (0, 0.3, 1)}
        for turn in ((0.9, 0.7, 0.3), (4, 3.7, 0)):
            self.assert_swatches_match(
                swatches,
                shape=lambda surface, turn=turn, **at: harness.sphere(
                    surface, rotation_euler=turn, scale=(0.9, 0.7, 0.8), **at
                ),
                samples=64,
                tolerance=0.015,
            )
            for each in [each for each in self.scene.objects if each.type == "MESH"]:
                bpy.data.objects.remove(each)

    def test_each_colour_space_matches(self) -> None:
        # Kiln clips the colours that lie outside Rec. 709.
        pixels = pattern() * 0.15 + 0.4
        pixels[..., 3] = 1
        files = [save(pixels, self.folder / name) for name in ("a.png", "a.exr")]
        spaces = ("sRGB", "Non-Color", "Linear Rec.709", "Display P3", "Rec.1886", "Rec.2020", "Linear DCI-P3 D65")
        spaces += ("Linear Rec.2020", "Linear CIE-XYZ D65", "ACEScg", "ACES2065-1", "Filmic sRGB", "AgX Base sRGB")
        self.assert_swatches_match(
            {
                f"{space} {file.name}": shown(load(file, space), interpolation="Closest")
                for space in spaces
                for file in files
            },
            size=12,
        )

    def test_each_alpha_mode_matches_whether_or_not_alpha_is_used(self) -> None:
        files = [save(pattern(clear=True), self.folder / name) for name in ("a.png", "a.exr")]
        images = {
            f"{file.name} {mode}": load(file, alpha_mode=mode)
            for file in files
            for mode in ("STRAIGHT", "PREMUL", "CHANNEL_PACKED", "NONE")
        }
        images["data"] = load(files[0], "Non-Color")
        images["packed png"] = load(files[0], pack=True)
        images["packed exr"] = load(files[1], pack=True)
        images["packed straight exr"] = load(files[1], pack=True, alpha_mode="STRAIGHT")
        images["painted"] = painted(pattern(clear=True))
        images["painted floats"] = painted(pattern(clear=True), floats=True)
        swatches = {f"{name} alone": shown(image) for name, image in images.items()}
        swatches |= {f"{name} over blue": over_blue(image) for name, image in images.items()}
        self.assert_swatches_match(swatches, size=12, tolerance=0.015)

    def test_generated_and_absent_images_match(self) -> None:
        grid = bpy.data.images.new("Grid", 64, 64)
        grid.generated_type = "COLOR_GRID"
        plain = bpy.data.images.new("Plain", 4, 4, float_buffer=True)
        plain.generated_color = (0.8, 0.4, 0.1, 1)
        self.assert_swatches_match({"grid": shown(grid), "plain": shown(plain), "none": shown(None)}, samples=64)

    def test_udim_tiles_match_from_files_and_packed(self) -> None:
        for seed, number in enumerate((1001, 1002, 1012)):
            save(pattern(4 + seed, 4, seed), self.folder / f"skin.{number}.png")
        images = {name: load(self.folder / "skin.1001.png", source="TILED") for name in ("files", "packed")}
        for image in images.values():
            image.reload()
            self.assertEqual(len(image.tiles), 3)
        images["packed"].pack()
        self.assert_swatches_match({name: shown(image, 3, -0.5) for name, image in images.items()}, samples=64)

    def test_a_sequence_shows_the_frame_that_cycles_does(self) -> None:
        for frame in range(1, 7):
            save(pattern(seed=frame), self.folder / f"take2_{frame:03}.png")
        image = load(self.folder / "take2_001.png", source="SEQUENCE")
        self.scene.frame_set(5)
        users = {
            "plain": {"frame_duration": 6},
            "late": {"frame_duration": 6, "frame_start": 4},
            "ended": {"frame_duration": 3},
            "cyclic": {"frame_duration": 3, "use_cyclic": True, "frame_offset": 2},
        }
        self.assert_swatches_match({name: at_frame(image, **user) for name, user in users.items()}, size=12)

    @unittest.skipUnless(shutil.which("ffmpeg"), "needs FFmpeg")
    def test_a_movie_shows_the_frame_that_cycles_does(self) -> None:
        for frame in range(1, 7):
            save(pattern(8, 8, seed=frame), self.folder / f"{frame}.png")
        movie = self.folder / "clip.mov"
        frames = ["-framerate", "30000/1001", "-i", str(self.folder / "%d.png")]
        subprocess.run(["ffmpeg", "-v", "error", *frames, "-c:v", "png", str(movie)], check=True)
        self.scene.frame_set(4)
        users = {"plain": {}, "first": {"frame_start": 4}, "past its end": {"frame_offset": 20}}
        self.assert_swatches_match(
            {name: at_frame(load(movie), frame_duration=6, **user) for name, user in users.items()}, size=16
        )

    def test_a_panorama_lands_where_cycles_puts_it(self) -> None:
        image = load(save(pattern(8, 6), self.folder / "sky.exr"))

        def seen(projection: str) -> Build:
            return lambda graph: graph.node(
                "TexEnvironment", {"Vector": graph.out("TexCoord", "Object")}, image=image, projection=projection
            )

        self.assert_swatches_match(
            {projection: seen(projection) for projection in ("EQUIRECTANGULAR", "MIRROR_BALL")},
            shape=lambda surface, **at: harness.sphere(surface, rotation_euler=(2, 0.7, 0.3), **at),
            samples=64,
            tolerance=0.015,
        )

    def test_a_large_picture_is_as_sharp_as_in_cycles_near_and_far(self) -> None:
        # Detail at every scale, as a photograph has.
        pixels = np.ones((1030, 1030, 4), np.float32)
        octaves = [
            pattern(1030 // side + 1, 1030 // side + 1, side).repeat(side, 0).repeat(side, 1) for side in (1, 8, 48)
        ]
        pixels[..., :3] = sum(octave[:1030, :1030, :3] for octave in octaves) / 3
        image = load(save(pixels, self.folder / "large.png"))
        harness.plane(harness.material(shown(image, 4)), scale=(4, 4, 4))
        harness.camera((0, -4, 0.8), (1.15, 0, 0))
        self.scene.cycles.pixel_filter_type = "BLACKMAN_HARRIS"
        self.assert_matches_cycles(tolerance=0.015, samples=1024, size=48, block=1)

    def test_a_library_s_image_is_found_beside_the_library(self) -> None:
        (self.folder / "library").mkdir()
        image = load(save(pattern(), self.folder / "library/a.png"))
        image.filepath_raw = "//a.png"
        wood = harness.material(shown(image), "Wood")
        bpy.data.libraries.write(str(self.folder / "library/woods.blend"), {wood}, path_remap="NONE")
        self.start_again()
        with bpy.data.libraries.load(str(self.folder / "library/woods.blend"), link=True) as (_, linked):
            linked.materials = ["Wood"]
        harness.plane(linked.materials[0])
        self.assert_matches_cycles(tolerance=0.01, size=16)

    def test_a_missing_file_is_a_problem_that_names_the_material(self) -> None:
        path = save(pattern(), self.folder / "wood.png")
        harness.plane(harness.material(shown(load(path)), "Floor"))
        path.unlink()
        self.assertEqual(self.problems(), [f'material "Floor": the image "wood.png" is missing: {path}'])
