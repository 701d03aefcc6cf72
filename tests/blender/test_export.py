"""Meshes, instances and render settings, against Cycles."""

import json
from typing import Any

import bpy
import numpy as np

import harness
from harness import Build, Graph


def glow(build: Build, name: str = "Glow") -> bpy.types.Material:
    return harness.material(build, name)


def plain(color: Any) -> bpy.types.Material:
    return glow(lambda graph: graph.node("Emission", {"Color": color}))


def normals() -> bpy.types.Material:
    return glow(harness.signed_swatch(lambda graph: graph.out("NewGeometry", "Normal")))


def attribute(name: str, kind: str = "GEOMETRY") -> Build:
    return lambda graph: graph.node("Attribute", attribute_name=name, attribute_type=kind)


def geometry_nodes(owner: bpy.types.Object, build: Build) -> None:
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    graph = Graph(tree)
    graph.node("NodeGroupOutput", {0: build(graph)})
    owner.modifiers.new("Nodes", "NODES").node_group = tree


def cubes_on_grid(graph: Graph, surface: bpy.types.Material) -> bpy.types.Node:
    cube = graph.node("GeometryNodeMeshCube", {"Size": 0.4})
    shape = graph.node("GeometryNodeSetMaterial", {"Geometry": cube, "Material": surface})
    grid = graph.node("GeometryNodeMeshGrid", {"Size X": 1.5, "Size Y": 1.5, "Vertices X": 4, "Vertices Y": 4})
    return graph.node("GeometryNodeInstanceOnPoints", {"Points": grid, "Instance": shape})


def in_collection(*objects: bpy.types.Object) -> bpy.types.Collection:
    collection = bpy.data.collections.new("Collection")
    for member in objects:
        member.users_collection[0].objects.unlink(member)
        collection.objects.link(member)
    return collection


class Meshes(harness.Case):
    def test_normals_are_smooth_flat_mixed_sharp_or_custom_as_in_cycles(self) -> None:
        kinds = ["smooth", "flat", "mixed", "sharp", "custom", "mirrored"]
        waiting = list(kinds)

        def add(surface: bpy.types.Material, **properties: Any) -> bpy.types.Object:
            bpy.ops.mesh.primitive_cylinder_add(vertices=7, radius=0.7, depth=1.2, rotation=(1, 0.3, 0), **properties)
            made, kind = bpy.context.object, waiting.pop(0)
            mesh = made.data
            mesh.materials.append(surface)
            for face in mesh.polygons:
                face.use_smooth = kind != "flat" and (kind != "mixed" or len(face.vertices) == 4)
            if kind == "sharp":
                mesh.set_sharp_from_angle(angle=1.2)
            if kind == "custom":
                mesh.normals_split_custom_set_from_vertices([(vertex.co.x, 1, 0.5) for vertex in mesh.vertices])
            made.scale = (-1, 0.7, 1.2) if kind == "mirrored" else (1, 1, 1)
            return made

        swatches = dict.fromkeys(kinds, lambda graph: graph.out("NewGeometry", "Normal"))
        self.assert_swatches_match(swatches, shape=add, signed=True)

    def test_attributes_of_every_domain_and_type_match(self) -> None:
        layouts = {
            "FLOAT": ("value", 1, np.float32),
            "INT": ("value", 1, np.int32),
            "BOOLEAN": ("value", 1, np.bool_),
            "FLOAT2": ("vector", 2, np.float32),
            "FLOAT_VECTOR": ("vector", 3, np.float32),
            "FLOAT_COLOR": ("color", 4, np.float32),
            "BYTE_COLOR": ("color", 4, np.float32),
        }
        names = [f"{domain} {kind}" for domain in ("POINT", "EDGE", "FACE", "CORNER") for kind in layouts]

        def add(surface: bpy.types.Material, **properties: Any) -> bpy.types.Object:
            bpy.ops.mesh.primitive_grid_add(x_subdivisions=3, y_subdivisions=3, **properties)
            made, random = bpy.context.object, np.random.default_rng(1)
            made.data.materials.append(surface)
            if surface.name == "Group":
                made.vertex_groups.new(name="Group").add([0, 5, 6], 0.7, "REPLACE")
                return made
            domain, kind = surface.name.split()
            field, width, dtype = layouts[kind]
            data = made.data.attributes.new(surface.name, kind, domain).data
            values = random.random(len(data) * width)
            data.foreach_set(field, (values if dtype == np.float32 else values > 0.6).astype(dtype))
            return made

        self.assert_swatches_match({name: attribute(name) for name in [*names, "Group"]}, shape=add, size=12)

    def test_generated_coordinates_pointiness_islands_and_tangents_match_on_a_deformed_mesh(self) -> None:
        def add(surface: bpy.types.Material, **properties: Any) -> bpy.types.Object:
            bpy.ops.mesh.primitive_monkey_add(rotation=(-1.4, 0, 0), size=1.4, **properties)
            made = bpy.context.object
            made.data.materials.append(surface)
            made.data.shade_smooth()
            if "sharp" in surface.name:
                made.data.set_sharp_from_angle(angle=0.7)
            if "bare" in surface.name:
                made.data.uv_layers.remove(made.data.uv_layers[0])
                # Cycles moves a mesh that has one user into world space first, which shifts these tangents.
                harness.place(made.data, location=(0, 0, 50))
                return made
            made.modifiers.new("Twist", "SIMPLE_DEFORM")
            return made

        def islands(graph: Graph) -> Any:
            return graph.out("NewGeometry", "Random Per Island")

        def pointiness(graph: Graph) -> Any:
            return graph.node("MapRange", {0: graph.out("NewGeometry", "Pointiness"), 1: 0.4, 2: 0.7})

        tangents = harness.signed_swatch(lambda graph: graph.node("Tangent", direction_type="UV_MAP"))
        swatches = {
            "generated": lambda graph: graph.out("TexCoord", "Generated"),
            "pointiness": pointiness,
            "sharp pointiness": pointiness,
            "islands": islands,
            "sharp islands": islands,
            "tangents": tangents,
            "bare tangents": tangents,
        }
        self.assert_swatches_match(swatches, shape=add, tolerance=0.02, size=32, samples=64)

    def test_text_curves_metaballs_and_modifiers_are_taken_at_render_settings(self) -> None:
        surface = normals()
        text = bpy.data.curves.new("Text", "FONT")
        text.body, text.extrude = "K", 0.1
        harness.place(text, location=(-0.9, 0.1, 0))
        bpy.ops.curve.primitive_bezier_circle_add(radius=0.3, location=(0.5, 0.5, 0))
        bpy.context.object.data.bevel_depth = 0.1
        bpy.ops.object.metaball_add(radius=0.6, location=(-0.5, -0.5, 0))
        bpy.context.object.data.render_resolution = 0.1
        cube = harness.cube(location=(0.5, -0.5, 0), scale=(0.4, 0.4, 0.4), hide_viewport=True)
        cube.modifiers.new("Smooth", "SUBSURF").levels = 0
        harness.cube(hide_render=True)
        bpy.context.view_layer.material_override = surface
        self.assert_matches_cycles(tolerance=0.02, block=2)

    def test_slots_take_the_objects_material_or_the_default(self) -> None:
        harness.world(lambda graph: graph.node("Background", {"Color": 0.5}))
        bpy.ops.mesh.primitive_grid_add(x_subdivisions=2, y_subdivisions=2, size=0.9, location=(-0.5, 0, 0))
        first = bpy.context.object
        for surface in (plain((1, 0, 0)), None, plain((0, 1, 0))):
            first.data.materials.append(surface)
        first.data.polygons.foreach_set("material_index", [0, 1, 2, 9])
        second = harness.place(first.data, location=(0.5, 0, 0))
        second.material_slots[0].link = "OBJECT"
        second.material_slots[0].material = plain((0, 0, 1))
        self.assert_matches_cycles(tolerance=0.02)


class Instances(harness.Case):
    def manifest(self) -> Any:
        return json.loads(self.export().job.with_suffix(".kscene").read_text())

    def test_geometry_nodes_instances_share_a_mesh_and_have_cycles_random_numbers(self) -> None:
        surface = glow(lambda graph: graph.out("ObjectInfo", "Random"))
        geometry_nodes(harness.plane(), lambda graph: cubes_on_grid(graph, surface))
        harness.sphere(surface, name="Kugel für Zoë", scale=(0.3, 0.3, 2))
        self.assert_matches_cycles(tolerance=0.01, samples=64)
        self.assertEqual(len(self.manifest()["meshes"]), 2)

    def test_an_attribute_of_geometry_nodes_instances_matches_or_is_a_problem(self) -> None:
        surface = glow(attribute("tint", "INSTANCER"))

        def tinted(graph: Graph) -> bpy.types.Node:
            tint = graph.node("FunctionNodeRandomValue", data_type="FLOAT_VECTOR")
            inputs = {"Geometry": cubes_on_grid(graph, surface), "Name": "tint", "Value": tint}
            return graph.node("GeometryNodeStoreNamedAttribute", inputs, data_type="FLOAT_VECTOR", domain="INSTANCE")

        geometry_nodes(harness.plane(), tinted)
        if bpy.app.version < (4, 5):
            self.assertIn("Blender 4.5 or later", self.problems()[0])
        else:
            self.assert_matches_cycles(tolerance=0.01, samples=64)

    def test_nested_collections_take_properties_from_objects_and_instancers(self) -> None:
        builds = [attribute("tint", "INSTANCER"), attribute("tint", "OBJECT"), attribute("scale", "INSTANCER")]
        builds += [lambda graph, name=name: graph.out("ObjectInfo", name) for name in ("Color", "Object Index")]
        members = [
            harness.plane(glow(build), location=(0.4 * i - 0.8, 0, 0), scale=(0.18, 0.2, 1), color=(0, 1, 0.5, 1))
            for i, build in enumerate(builds)
        ]
        for member in members:
            member["tint"], member.pass_index = (0.2, 0.4, 0.8), 2
        inner = harness.place(None, instance_type="COLLECTION", instance_collection=in_collection(*members))
        outer = in_collection(inner)
        harness.place(None, instance_type="COLLECTION", instance_collection=outer, location=(0, 0.5, 0.3))["tint"] = 0.6
        harness.place(
            None, instance_type="COLLECTION", instance_collection=outer, location=(0, -0.5, 0), color=(1, 0, 0, 1)
        )
        self.assert_matches_cycles(tolerance=0.01, samples=64)

    def test_particles_have_their_own_values(self) -> None:
        outputs = [
            ("ParticleInfo", name) for name in ("Index", "Random", "Age", "Lifetime", "Location", "Size", "Velocity")
        ]
        builds = {name: lambda graph, kind=kind, name=name: graph.out(kind, name) for kind, name in outputs}
        for name in ("Generated", "UV"):
            builds[name] = lambda graph, name=name: graph.out("TexCoord", name, from_instancer=True)

        def add(surface: bpy.types.Material, **properties: Any) -> bpy.types.Object:
            emitter = harness.plane(show_instancer_for_render=False, scale=(0.7, 0.7, 0.7), **properties)
            settings = emitter.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system.settings
            settings.count, settings.frame_start, settings.frame_end = 6, -2, 0
            settings.particle_size, settings.size_random, settings.lifetime = 0.3, 0.5, 20
            settings.render_type, settings.instance_object = "OBJECT", harness.cube(surface, location=(0, 0, 50))
            return emitter

        def in_range(build: Build) -> Build:
            return lambda graph: graph.node(
                "VectorMath", {0: harness.signed_swatch(wave(build))(graph)}, operation="ABSOLUTE"
            )

        def wave(build: Build) -> Build:
            return lambda graph: graph.node("VectorMath", {0: build(graph)}, operation="SINE")

        self.assert_swatches_match({name: in_range(build) for name, build in builds.items()}, shape=add, tolerance=0.02)

    def test_objects_and_collections_hide_from_rays_and_cut_holes(self) -> None:
        self.scene.render.film_transparent = True
        harness.plane(harness.material(lambda graph: graph.node("BsdfDiffuse")))
        harness.light("SUN", rotation=(0.6, 0, 0), energy=3)
        red = harness.material(lambda graph: graph.node("BsdfDiffuse", {"Color": (0.8, 0.1, 0.1)}))
        cubes = [harness.cube(red, location=(0.38 * i - 0.76, -0.3, 0.5), scale=(0.15, 0.2, 0.1)) for i in range(5)]
        cubes[0].visible_camera, cubes[1].visible_shadow, cubes[2].is_holdout = False, False, True
        for cube, setting in zip(cubes[3:], ("holdout", "indirect_only"), strict=True):
            self.scene.collection.children.link(in_collection(cube))
            setattr(bpy.context.view_layer.layer_collection.children[-1], setting, True)
        self.assert_matches_cycles(samples=32)


class Settings(harness.Case):
    def test_filters_have_cycles_widths(self) -> None:
        harness.plane(plain(1), scale=(0.13, 0.6, 1), rotation_euler=(0, 0, 0.2))
        for kind, width in (("BLACKMAN_HARRIS", 4), ("GAUSSIAN", 4), ("BOX", 4)):
            self.scene.cycles.pixel_filter_type, self.scene.cycles.filter_width = kind, width
            self.assert_matches_cycles(samples=1024, size=16, block=1, name=kind)

    def test_the_border_exposure_and_the_direct_clamp_apply(self) -> None:
        ramp = glow(lambda graph: graph.out("SeparateXYZ", 1, {0: graph.out("TexCoord", "Generated")}))
        harness.plane(ramp)
        render = self.scene.render
        render.use_border = render.use_crop_to_border = True
        render.border_min_x, render.border_max_x, render.border_min_y, render.border_max_y = 0.1, 0.63, 0.2, 0.95
        self.scene.cycles.film_exposure, self.scene.cycles.sample_clamp_direct = 1.7, 0.6
        self.assert_matches_cycles(tolerance=0.01, block=1)

    def test_a_border_that_does_not_crop_leaves_the_rest_of_the_frame_empty(self) -> None:
        harness.plane(plain(1))
        render = self.scene.render
        render.use_border, render.border_min_x, render.border_max_y = True, 0.25, 0.5
        self.render_kiln("-o", str(self.folder / "whole.png"), "--set", "tonemap=standard")
        ours = harness.read_picture(self.folder / "whole.png")
        np.testing.assert_allclose(ours[..., :3], self.render_cycles()[..., :3], atol=0.01)

    def test_bounce_limits_darken_a_room_as_in_cycles(self) -> None:
        harness.cube(harness.material(lambda graph: graph.node("BsdfDiffuse")), scale=(2, 2, 6))
        harness.light("POINT", location=(0, 0, -3), energy=100)
        self.scene.cycles.diffuse_bounces = 1
        self.assert_matches_cycles(samples=64, size=16)

    def test_a_scene_with_sequencer_strips_is_exported_with_a_warning(self) -> None:
        editor = self.scene.sequence_editor_create()
        (editor.strips if hasattr(editor, "strips") else editor.sequences).new_meta("Titles", 1, 1)
        self.assertEqual(self.export().warnings, ['scene "Scene": Kiln renders it without the video sequencer'])

    def test_a_shading_offset_is_a_warning(self) -> None:
        ball = harness.sphere()
        if hasattr(ball, "shadow_terminator_shading_offset"):
            ball.shadow_terminator_shading_offset = 0.5
        else:
            ball.cycles.shadow_terminator_offset = 0.5
        self.assertRegex(" ".join(self.export().warnings), "Shading Offset")
