"""The input nodes, against Cycles."""

import unittest
from functools import partial
from itertools import product

import bpy
import numpy as np

import harness
from test_converter_nodes import back_of_plane, mirrored_sphere, skewed_sphere


def wrapped(g, value):
    """Shows a value of any size."""
    return g.node("VectorMath", {0: g.node("VectorMath", {0: value}, operation="SINE"), 1: 2}, operation="MULTIPLY")


def outputs(kind, inputs=None, only=None, **properties):
    """A swatch for each output of a node."""
    tree = bpy.data.node_groups.new("Scratch", "ShaderNodeTree")
    names = [socket.name for socket in tree.nodes.new(f"ShaderNode{kind}").outputs if socket.name]
    return {
        " ".join(map(str, (kind, name, *(inputs or {}).values(), *properties.values()))): (
            lambda g, name=name: wrapped(g, g.out(kind, name, inputs, **properties))
        )
        for name in only or names
    }


def painted(surface, **properties):
    made = skewed_sphere(surface, color=(0.9, 0.3, 0.1, 0.6), pass_index=4, **properties)
    surface.pass_index = 2
    made["tint"] = (0.2, 0.9, 0.4)
    mesh = made.data
    places = np.array([vertex.co for vertex in mesh.vertices], np.float32) / 2 + 0.5
    mesh.color_attributes.new("Paint", "FLOAT_COLOR", "POINT").data.foreach_set(
        "color", places[:, [0, 1, 2, 0]].ravel()
    )
    mesh.color_attributes.default_color_name = "Paint"
    mesh.attributes.new("wear", "FLOAT", "POINT").data.foreach_set("value", places[:, 1].copy())
    second = mesh.uv_layers.new(name="Second")
    second.uv.foreach_set("vector", places[[loop.vertex_index for loop in mesh.loops], 1:].ravel())
    return made


def step_and_block(surface, location):
    """A floor with a step that is part of it, and a block that is not."""
    floor = harness.plane(surface, location=location)
    x, y, _ = location
    step = harness.cube(surface, location=(x - 0.4, y, 0.1), scale=(0.3, 0.5, 0.3), rotation_euler=(0.5, 0.5, 0.3))
    floor.select_set(True)
    bpy.context.view_layer.objects.active = floor
    step.select_set(True)
    bpy.ops.object.join()
    harness.cube(location=(x + 0.5, y, 0.2), scale=(0.2, 0.5, 0.2))
    return floor


class Inputs(harness.Case):
    def test_the_geometry_of_skewed_mirrored_and_back_faces_matches(self):
        for shape in (skewed_sphere, mirrored_sphere, back_of_plane):
            self.start_again()
            swatches = outputs("NewGeometry") | outputs("TexCoord") | outputs("Fresnel", {"IOR": 1.05})
            swatches |= outputs("LayerWeight", {"Blend": 0.2}) | outputs("LayerWeight", {"Blend": 0.8})
            swatches |= outputs("Tangent", direction_type="UV_MAP") | outputs("Wireframe", {"Size": 0.05})
            # A plane has no tangent round an axis that lies in it.
            for axis in "Z" if shape is back_of_plane else "XYZ":
                swatches |= outputs("Tangent", axis=axis)
            named = {f"{shape.__name__} {name}": build for name, build in swatches.items()}
            self.assert_swatches_match(named, shape=shape, signed=True, tolerance=0.015, block=4)

    def test_an_attribute_that_only_cycles_makes_is_warned_of(self):
        harness.plane(harness.material(lambda g: g.node("Attribute", attribute_name="N")))
        self.assertIn('material "Material": the attribute "N"', "".join(self.export().warnings))

    def test_attributes_of_meshes_objects_and_scenes_match(self):
        self.scene["season"] = (0.1, 0.5, 0.9, 0.3)
        swatches = outputs("ObjectInfo") | outputs("UVMap") | outputs("UVMap", uv_map="Second") | outputs("HairInfo")
        for name in ("", "Paint", "Absent"):
            swatches |= outputs("VertexColor", layer_name=name)
        for name in ("Paint", "wear", "Absent"):
            swatches |= outputs("Attribute", attribute_name=name)
        swatches |= outputs("Attribute", only=["Vector"], attribute_name="Second")
        for kind, name in (("OBJECT", "tint"), ("OBJECT", "Absent"), ("INSTANCER", "tint"), ("VIEW_LAYER", "season")):
            swatches |= outputs("Attribute", attribute_type=kind, attribute_name=name)
        self.assert_swatches_match(swatches, shape=painted, signed=True, size=16, samples=64, block=4)

    def test_what_depends_on_a_perspective_camera_matches(self):
        harness.camera((2, -4, 3), (1, 0.1, 0.45))
        other = harness.place(None, location=(0.3, 0.2, 1), rotation_euler=(1, 2, 3), scale=(1, 2, 0.5))
        swatches = outputs("CameraData") | outputs("TexCoord", only=["Camera", "Window", "Reflection"])
        swatches |= outputs("TexCoord", only=["Object"], object=other) | outputs("NewGeometry", only=["Incoming"])
        swatches |= outputs("Wireframe", {"Size": 3}, use_pixel_size=True)
        shown = harness.cube(harness.material(lambda _: None))
        for name, build in swatches.items():
            with self.subTest(name):
                shown.data.materials[0] = harness.material(harness.signed_swatch(build))
                self.assert_matches_cycles(0.01, size=(48, 32), name=name)

    def test_texture_coordinates_match_in_a_world(self):
        harness.camera((2, -4, 3), (1, 0.1, 0.45), lens=20)
        for name, build in (outputs("TexCoord") | outputs("NewGeometry", only=["Normal", "Incoming"])).items():
            with self.subTest(name):
                harness.world(harness.signed_swatch(build)).cycles.sampling_method = "NONE"
                self.assert_matches_cycles(0.01, samples=4, size=(32, 24), name=name)

    def test_texture_coordinates_match_on_a_light(self):
        harness.plane(harness.material(lambda g: g.node("BsdfDiffuse")))
        swatches = outputs("TexCoord", only=["Normal", "Object", "UV"])
        swatches |= outputs("NewGeometry", only=["Position", "Incoming", "Parametric"])
        for kind, (name, build) in product(("SPOT", "AREA"), swatches.items()):
            with self.subTest(f"{kind} {name}"):
                lamp = harness.light(kind, harness.signed_swatch(build), (0.2, 0, 1.5), (0.2, 0.1, 0.5), energy=30)
                self.assert_matches_cycles(0.02, size=24, name=f"{kind} {name}")
            bpy.data.objects.remove(lamp)

    def test_instances_know_their_particle_and_their_place_on_the_parent(self):
        emitter = harness.plane(show_instancer_for_render=False, scale=(0.8, 0.8, 1))
        grain = harness.cube(harness.material(lambda _: None), location=(0, 0, 20))
        emitter.modifiers.new("Particles", "PARTICLE_SYSTEM")
        settings = emitter.particle_systems[0].settings
        settings.count, settings.frame_end, settings.render_type, settings.instance_object = 20, 1, "OBJECT", grain
        settings.particle_size, settings.size_random, settings.factor_random = 0.2, 0.5, 1
        for frame in (1, 2):
            self.scene.frame_set(frame)
        swatches = outputs("ParticleInfo") | outputs("TexCoord", only=["Generated", "UV"], from_instancer=True)
        for name, build in (swatches | outputs("UVMap", from_instancer=True)).items():
            with self.subTest(name):
                grain.data.materials[0] = harness.material(harness.signed_swatch(build))
                self.assert_matches_cycles(0.02, samples=64, size=24, name=name)

    def test_light_paths_match_when_seen_directly_and_in_a_mirror(self):
        def behind_a_mirror(surface, location):
            x, y, _ = location
            mirror = harness.material(lambda g: g.node("BsdfAnisotropic", {"Color": 1, "Roughness": 0}))
            harness.plane(mirror, location=(x + 0.5, y, 0), scale=(0.5, 1, 1))
            harness.plane(surface, location=(x, y, 6))
            return harness.plane(surface, location=(x - 0.5, y, 0), scale=(0.5, 1, 1))

        self.assert_swatches_match(outputs("LightPath"), shape=behind_a_mirror, signed=True, size=8, tolerance=0.02)

    def test_light_paths_tell_shadow_and_diffuse_rays_from_the_cameras(self):
        def veil(g, output):
            return g.node("MixShader", {0: g.out("LightPath", output), 1: g.node("BsdfDiffuse"), 2: shaders[output](g)})

        shaders = {
            "Is Shadow Ray": lambda g: g.node("BsdfTransparent", {0: (1, 0.2, 0.2)}),
            "Is Diffuse Ray": lambda g: g.node("Emission", {0: (0, 2, 0)}),
            "Ray Depth": lambda g: g.node("BsdfTransparent", {0: (0.2, 0.2, 1)}),
        }
        harness.plane(harness.material(lambda g: g.node("BsdfDiffuse")))
        for x, output in zip((-0.65, 0, 0.65), shaders, strict=True):
            surface = harness.material(partial(veil, output=output))
            # Cycles would weigh this glow against samples of its own, which see none, and lose light.
            surface.cycles.emission_sampling = "NONE"
            harness.plane(surface, location=(x, 0.4, 0.5), scale=(0.3, 0.4, 1))
        harness.light("SUN", rotation=(-1, 0, 0), energy=3, angle=0)
        self.assert_matches_cycles(0.02, samples=64)

    def test_ambient_occlusion_and_bevels_match(self):
        def occlusion(g, output="AO", **properties):
            return g.out("AmbientOcclusion", output, {"Color": (1, 0.5, 0.2), "Distance": 0.5}, **properties)

        def bevel(g, **properties):
            rounded = g.node("Bevel", {"Radius": 0.2}, **properties)
            return g.node("VectorMath", {0: rounded, 1: 0.5, 2: 0.5}, operation="MULTIPLY_ADD")

        swatches = {"open": occlusion, "color": partial(occlusion, output="Color", samples=4)}
        swatches |= {name: partial(occlusion, **{name: True}) for name in ("inside", "only_local")}
        swatches |= {"bevel": bevel, "fine bevel": partial(bevel, samples=16)}
        self.assert_swatches_match(swatches, shape=step_and_block, size=32, block=4)

    @unittest.skipUnless(hasattr(bpy.types, "ShaderNodeRaycast"), "this Blender has no Raycast node")
    def test_raycasts_match(self):
        def cast(g, output, **properties):
            direction = g.node("CombineXYZ", {0: 0.8, 2: 0.6})
            return g.out("Raycast", output, {"Direction": direction, "Length": 0.5}, **properties)

        swatches = {f"output {output}": partial(cast, output=output) for output in range(5)}
        swatches["local"] = partial(cast, output=0, only_local=True)
        self.assert_swatches_match(swatches, shape=step_and_block, signed=True)
