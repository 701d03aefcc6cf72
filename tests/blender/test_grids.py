"""Volume objects, Geometry Nodes volumes and smoke domains."""

import sys
import unittest
from types import SimpleNamespace
from unittest import mock

import bpy
import numpy as np
from mathutils import Matrix

from harness import Case, Graph, camera, cube, distance, light, material, place, plane, sphere, world
from test_volumes import filled, node


def principled(inputs):
    return material(filled(node("VolumePrincipled", inputs)))


def lumps(graph, position):
    radius = graph.out("VectorMath", "Value", {0: position, 1: (0.2, 0, 0.1)}, operation="DISTANCE")
    return graph.node("Math", {0: graph.out("TexNoise", 0, {"Scale": 2, "Detail": 0}), 1: radius})


def add_puff(owner, surface=None, density=1, field=lumps):
    """A modifier that fills the part of a cube where the field is under about 1.2."""
    tree = bpy.data.node_groups.new("Puff", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    graph = Graph(tree)
    inside = graph.node(
        "MapRange", {0: field(graph, graph.node("GeometryNodeInputPosition")), 1: 1.3, 2: 1.1, 4: density}
    )
    sizes = {f"Resolution {axis}": size for axis, size in zip("XYZ", (24, 32, 20), strict=True)}
    puff = graph.node("GeometryNodeVolumeCube", {"Density": inside, **sizes})
    graph.node("NodeGroupOutput", {0: graph.node("GeometryNodeSetMaterial", {0: puff, "Material": surface})})
    owner.modifiers.new("Puff", "NODES").node_group = tree


class Field(list):
    """Stands in for a grid of a domain."""

    def foreach_get(self, values):
        values[:] = self


class Grids(Case):
    def setUp(self):
        super().setUp()
        world(node("Background", {"Color": (0.2, 0.3, 0.4)}))
        light("SUN", rotation=(-0.9, 0.5, 0), energy=3)
        camera((0, -4, 2.3), (1.25, 0, 0))
        plane(material(node("BsdfDiffuse", {"Color": 0.5})), scale=(4, 4, 1))
        self.scene.cycles.volume_bounces = 1
        # Cycles' steps are then too short to bias it.
        self.scene.cycles.volume_step_rate = 0.25
        self.scene.cycles.samples = 64
        self.scene.render.resolution_x = self.scene.render.resolution_y = 32
        self.empty = self.render_cycles()

    def assert_shows_the_same(self, theirs, ours, name=""):
        self.assertGreater(distance(self.empty, ours, 4), 0.1, "there is no volume to be seen")
        if bpy.app.version >= (5, 0) and distance(self.empty, theirs, 4) < 0.005:
            self.skipTest("this Cycles was built without NanoVDB, and draws no grids")
        self.assert_alike(theirs, ours, 0.02, 4, name)

    def check(self, name=""):
        with self.subTest(name):
            self.assert_shows_the_same(self.render_cycles(), self.render_kiln(), name)

    def write_puff(self, name, density=1):
        source = place(bpy.data.volumes.new("Source"))
        add_puff(source, density=density)
        grids = source.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.grids
        self.assertTrue(grids.save(str(self.folder / name)))
        bpy.data.objects.remove(source)

    def volume_object(self, name, **properties):
        volume = bpy.data.volumes.new("Smoke")
        volume.filepath = str(self.folder / name)
        volume.materials.append(principled({"Color": (0.9, 0.4, 0.2), "Density": 3}))
        return place(volume, location=(0, 0, 1), **properties)

    def test_a_volume_object(self):
        self.write_puff("puff.vdb")
        smoke = self.volume_object("puff.vdb", scale=(1.6, 1.2, 1.3), rotation_euler=(0.2, 0, 0.5))
        self.check("density in its own space")
        smoke.data.render.space = "WORLD"
        smoke.data.materials[0].cycles.volume_interpolation = "CUBIC"
        self.check("cubic, in the world's space")
        smoke.data.materials.clear()
        self.check("no material")

    def test_a_packed_file(self):
        self.write_puff("puff.vdb")
        self.volume_object("puff.vdb")
        expected = self.render_cycles()
        bpy.ops.file.pack_all()
        (self.folder / "puff.vdb").unlink()
        bpy.ops.wm.save_as_mainfile(filepath=str(self.folder / "packed.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(self.folder / "packed.blend"))
        self.scene = bpy.context.scene
        self.assert_shows_the_same(expected, self.render_kiln())

    def test_a_sequence(self):
        self.write_puff("puff_001.vdb", 0.1)
        self.write_puff("puff_002.vdb", 2)
        volume = self.volume_object("puff_001.vdb").data
        volume.is_sequence, volume.frame_start, volume.frame_duration = True, 5, 2
        self.scene.frame_set(6)
        self.check()
        self.scene.frame_set(9)
        self.assert_alike(self.empty, self.render_kiln(), 0.005, 4, "after its end")

    def test_a_modifier_changes_what_is_in_the_file(self):
        self.write_puff("puff.vdb", 0.05)
        smoke = self.volume_object("puff.vdb")
        add_puff(smoke, smoke.data.materials[0])
        self.check()

    def test_geometry_nodes_make_a_fire(self):
        inputs = {"Blackbody Intensity": 1, "Temperature": 2200, "Temperature Attribute": "density"}
        add_puff(cube(location=(0, 0, 1)), principled(inputs))
        self.check()

    def test_volume_info_and_attribute_nodes_read_grids(self):
        def build(graph):
            glow = graph.node("Emission", {"Color": (1, 0.2, 0), "Strength": graph.out("VolumeInfo", "Density")})
            ink = graph.node(
                "VolumeAbsorption", {"Color": 0, "Density": graph.out("Attribute", 2, attribute_name="density")}
            )
            return graph.node("AddShader", {0: glow, 1: ink})

        add_puff(cube(location=(0, 0, 1)), material(filled(build)))
        self.check()

    def test_a_mesh_becomes_a_volume(self):
        fog = place(bpy.data.volumes.new("Fog"))
        fog.data.materials.append(principled({"Color": 0.9, "Density": 4}))
        fog.modifiers.new("Fill", "MESH_TO_VOLUME").object = sphere(location=(0, 0, 1), hide_render=True)
        self.check()

    def test_the_grid_of_a_domain_fills_its_box(self):
        smoke = principled({"Color": (0.9, 0.4, 0.2), "Density": 3})
        box = cube(smoke, location=(0, 0, 1.1))
        z, y, x = np.meshgrid(*((np.arange(side) + 0.5) / side * 2 - 1 for side in (20, 32, 24)), indexing="ij")
        density = np.clip((1.3 - 2 * np.sqrt((x - 0.3) ** 2 + (y + 0.2) ** 2 + (z - 0.1) ** 2)) / 0.2, 0, 1)
        settings = {
            "cache_frame_start": 1,
            "cache_frame_end": 1,
            "velocity_scale": 1,
            "use_noise": False,
            "clipping": 0,
        }
        domain = SimpleNamespace(domain_resolution=(24, 32, 20), density_grid=Field(density.ravel()), **settings)
        with mock.patch("kiln.volumes.gas_domain", lambda owner: domain if owner.original == box else None):
            ours = self.render_kiln()
            self.scene.render.use_motion_blur = True
            self.assertIn("does not blur a volume by its velocity", self.problems()[0])

        def ball(graph, position):
            radius = graph.out("VectorMath", "Value", {0: position, 1: (0.3, -0.2, 0.1)}, operation="DISTANCE")
            return graph.node("Math", {0: radius, 1: 2}, operation="MULTIPLY")

        add_puff(box, smoke, field=ball)
        self.assert_shows_the_same(self.render_cycles(), ours)

    @unittest.skipIf(bpy.app.version < (4, 5) and sys.version_info >= (3, 12), "its fluids crash with this Python")
    def test_a_baked_domain_looks_like_its_cache(self):
        source = sphere(location=(0.2, 0, 0.7), scale=(0.45,) * 3, hide_render=True)
        source.modifiers.new("Flow", "FLUID").fluid_type = "FLOW"
        flow = source.modifiers["Flow"].flow_settings
        flow.flow_type, flow.flow_behavior = "BOTH", "INFLOW"
        fire = principled(
            {"Density": 5, "Blackbody Intensity": 1, "Temperature": 1800, "Temperature Attribute": "flame"}
        )
        box = cube(fire)
        box.data.transform(Matrix.LocRotScale((0, 0, 1.1), None, (1.2, 1, 1)))
        box.modifiers.new("Domain", "FLUID").fluid_type = "DOMAIN"
        domain = box.modifiers["Domain"].domain_settings
        domain.resolution_max, domain.cache_frame_end, domain.cache_type = 24, 6, "ALL"
        domain.cache_directory, domain.use_adaptive_domain, domain.adapt_margin = str(self.folder), True, 2
        self.assertEqual(bpy.ops.fluid.bake_all(), {"FINISHED"})
        self.scene.frame_set(6)
        ours = self.render_kiln()
        corner = box.evaluated_get(bpy.context.evaluated_depsgraph_get()).bound_box[0][:]
        self.assertGreater(corner[0], -1.05, "the domain has not shrunk")

        box.hide_render = True
        cache = self.volume_object("data/fluid_data_0006.vdb")
        cache.data.materials[0] = fire
        # The cache of an adaptive domain has neither its place nor the true size of its voxels.
        cache.data.grids.load()
        to_voxels = cache.data.grids["density"].matrix_object.inverted()
        cache.matrix_world = Matrix.LocRotScale(corner, None, (0.1,) * 3) @ to_voxels
        cache.data.render.space = "WORLD"
        self.assert_shows_the_same(self.render_kiln(), ours)

    def test_a_damaged_file_is_a_problem(self):
        (self.folder / "bad.vdb").write_text("This is no grid.")
        self.volume_object("bad.vdb")
        self.assertRegex(self.problems()[0], r'object "Smoke": ".*bad.vdb" cannot be read')
