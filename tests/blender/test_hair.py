"""Hair curves, particle hair and point clouds, with their shaders, against Cycles."""

from __future__ import annotations

from typing import Any
from unittest import mock

import bpy
import numpy as np

import harness
from kiln import control_points
from test_motion_blur import animate


def shader(kind: str, inputs: dict[str | int, Any] | None = None, **properties: Any) -> harness.Build:
    return lambda graph: graph.node(f"Bsdf{kind}", inputs, **properties)


def output(kind: str, name: str, **properties: Any) -> harness.Build:
    return lambda graph: graph.out(kind, name, **properties)


def store(data: Any, name: str, kind: str, domain: str, values: Any) -> None:
    attribute = data.attributes.get(name) or data.attributes.new(name, kind, domain)
    field = {"FLOAT": "value", "FLOAT_COLOR": "color"}.get(kind, "vector")
    attribute.data.foreach_set(field, np.asarray(values, np.float32).ravel())


def curves(surface: bpy.types.Material, count: int, radius: float, **properties: Any) -> bpy.types.Object:
    """Wavy strands that cross a square 1.6 wide, in a layer 0.6 deep."""
    random = np.random.default_rng(1)
    along = np.linspace(-0.8, 0.8, 5)
    points = np.empty((count, 5, 3))
    points[..., 0] = np.linspace(-0.7, 0.7, count)[:, None] + random.uniform(-0.07, 0.07, (count, 5))
    points[..., 1] = along * random.uniform(0.7, 1, (count, 1))
    points[..., 2] = random.uniform(-0.3, 0.3, (count, 1)) - 0.4 * along**2
    data = bpy.data.hair_curves.new("Hair")
    data.add_curves([5] * count)
    store(data, "position", "FLOAT_VECTOR", "POINT", points)
    store(data, "radius", "FLOAT", "POINT", np.tile(np.linspace(radius, radius / 2, 5), count))
    store(data, "surface_uv_coordinate", "FLOAT2", "CURVE", random.random((count, 2)))
    store(data, "of_curve", "FLOAT_COLOR", "CURVE", random.random((count, 4)))
    store(data, "of_point", "FLOAT_COLOR", "POINT", random.random((5 * count, 4)))
    data.materials.append(surface)
    return harness.place(data, **properties)


def few_strands(surface: bpy.types.Material, **properties: Any) -> bpy.types.Object:
    return curves(surface, 5, 0.12, **properties)


def tuft(surface: bpy.types.Material, **properties: Any) -> bpy.types.Object:
    return curves(surface, 200, 0.01, **properties)


def with_nodes(owner: bpy.types.Object, *steps: tuple[str, dict[str | int, Any]]) -> bpy.types.Object:
    """Passes its geometry through a chain of Geometry Nodes."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    graph = harness.Graph(tree)
    last = graph.node("NodeGroupInput")
    for kind, inputs in (*steps, ("NodeGroupOutput", {})):
        last = graph.node(kind, {0: last} | inputs)
    owner.modifiers.new("Nodes", "NODES").node_group = tree
    return owner


def cloud(surface: bpy.types.Material, **properties: Any) -> bpy.types.Object:
    owner = harness.cube(**properties)
    for vertex in owner.data.vertices:
        vertex.co = vertex.co * 0.45 + vertex.co.zxy * 0.15
    store(owner.data, "of_point", "FLOAT_COLOR", "POINT", np.random.default_rng(1).random((8, 4)))
    steps = ("GeometryNodeMeshToPoints", {"Radius": 0.25}), ("GeometryNodeSetMaterial", {"Material": surface})
    return with_nodes(owner, *steps)


def furry(surface: bpy.types.Material, settings: dict[str, Any] | None = None, **properties: Any) -> bpy.types.Object:
    """A black ball, with particle hair."""
    ball = harness.sphere(harness.material(shader("Diffuse", {"Color": 0})), scale=(0.45,) * 3, **properties)
    ball.rotation_euler = (1, 0.3, 0)
    ball.data.materials.append(surface)
    ball.data.color_attributes.new("Paint", "BYTE_COLOR", "CORNER")
    corners = np.array([ball.data.vertices[loop.vertex_index].co for loop in ball.data.loops])
    store(ball.data, "Paint", "FLOAT_COLOR", "CORNER", np.hstack([corners / 2 + 0.5, np.ones((len(corners), 1))]))
    own = ball.modifiers.new("Fur", "PARTICLE_SYSTEM").particle_system.settings
    usual = {"type": "HAIR", "count": 40, "hair_length": 0.4, "radius_scale": 0.15, "material": 2}
    for name, value in (usual | (settings or {})).items():
        setattr(own, name, value)
    return ball


CHILDREN = {"child_type": "INTERPOLATED", "rendered_child_count": 4, "roughness_2": 0.1}
ATTRIBUTES = {
    "uv": output("TexCoord", "UV"),
    "generated": output("TexCoord", "Generated"),
    "object": output("TexCoord", "Object"),
    "normal": output("NewGeometry", "Normal"),
    "of_curve": output("Attribute", "Color", attribute_name="of_curve"),
    "of_point": output("Attribute", "Color", attribute_name="of_point"),
    "default colour": output("VertexColor", "Color"),
}
OF_STRANDS = {name: output("HairInfo", name) for name in ("Is Strand", "Intercept", "Length", "Thickness", "Random")}


class Shapes(harness.Case):
    def test_each_shape_of_curve_has_its_outline_and_its_values(self) -> None:
        for shape in self.scene.cycles_curves.bl_rna.properties["shape"].enum_items.keys():  # noqa: SIM118
            with self.subTest(shape):
                self.start_again()
                self.scene.cycles_curves.shape = shape
                tangents = {"across": output("HairInfo", "Tangent Normal"), "along": output("NewGeometry", "Tangent")}
                swatches = {f"{shape} {name}": one for name, one in (ATTRIBUTES | OF_STRANDS | tangents).items()}
                self.assert_swatches_match(
                    swatches, shape=few_strands, signed=True, tolerance=0.02, samples=128, block=4
                )

    def test_points_have_their_values(self) -> None:
        own = {name: output("PointInfo", name) for name in ("Position", "Radius", "Random")}
        self.assert_swatches_match(ATTRIBUTES | own, shape=cloud, signed=True, tolerance=0.02, samples=128, block=4)

    def test_particle_hair_takes_its_values_from_its_emitter(self) -> None:
        swatches = ATTRIBUTES | OF_STRANDS | {"paint": output("Attribute", "Color", attribute_name="Paint")}
        self.assert_swatches_match(
            swatches,
            shape=lambda one, **own: furry(one, CHILDREN, **own),
            signed=True,
            tolerance=0.02,
            samples=128,
            block=4,
        )

    def test_each_kind_of_particle_hair_has_its_shape(self) -> None:
        kinds: list[dict[str, Any]] = [
            {"shape": 0.6, "tip_radius": 0.3, "use_close_tip": False},
            {"count": 5, "shape": -0.5},
            {"child_type": "SIMPLE", "rendered_child_count": 3, "child_length": 0.5, "child_length_threshold": 0.5},
            CHILDREN | {"kink": "SPIRAL", "kink_amplitude": 0.1, "radius_scale": 0.05},
        ]
        waiting = iter(kinds)
        self.assert_swatches_match(
            {str(index): OF_STRANDS["Intercept"] for index in range(len(kinds))},
            shape=lambda one, **own: furry(one, next(waiting), **own),
            tolerance=0.02,
            samples=128,
            size=48,
            block=8,
        )

    def test_a_grooms_points_are_not_read_one_by_one(self) -> None:
        furry(harness.material(OF_STRANDS["Random"]), CHILDREN)
        with mock.patch.object(control_points, "_paths_by_api", wraps=control_points._paths_by_api) as by_api:
            self.assertEqual(self.problems(), [])
        self.assertEqual([len(call.args[1]) for call in by_api.call_args_list], [control_points.CHECKED_STRANDS])

    def test_hair_shows_without_its_emitter_in_each_instance_and_for_each_system(self) -> None:
        ball = furry(harness.material(OF_STRANDS["Random"]), location=(-0.5, 0.5, 0), show_instancer_for_render=False)
        ball.modifiers.new("More", "PARTICLE_SYSTEM").particle_system.settings = ball.particle_systems[0].settings
        ball.particle_systems[1].seed = 5
        group = bpy.data.collections.new("Beast")
        group.objects.link(ball)
        harness.place(None, instance_type="COLLECTION", instance_collection=group, location=(1, -1, 0))
        self.assert_matches_cycles(block=8)

    def test_curves_of_geometry_nodes_and_stretched_instances_are_drawn(self) -> None:
        surface = harness.material(harness.signed_swatch(ATTRIBUTES["normal"]))
        wires = harness.cube(scale=(0.3,) * 3, location=(-0.5, 0.5, 0), rotation_euler=(0.5, 0.4, 0))
        steps: list[tuple[str, dict[str | int, Any]]] = [
            ("GeometryNodeMeshToCurve", {}),
            ("GeometryNodeSetCurveRadius", {"Radius": 0.15}),
            ("GeometryNodeSetMaterial", {"Material": surface}),
        ]
        with_nodes(wires, *steps)
        first = few_strands(surface, location=(0.5, 0.5, 0), scale=(0.3, 0.5, 0.8))
        harness.place(first.data, location=(0.5, -0.5, 0), scale=(-0.5, 0.5, 0.5))
        cloud(surface, location=(-0.5, -0.5, 0), scale=(0.5,) * 3)
        self.assert_matches_cycles(size=64)


class Blur(harness.Case):
    def setUp(self) -> None:
        super().setUp()
        self.scene.render.use_motion_blur, self.scene.render.motion_blur_shutter = True, 0.8
        self.surface = harness.material(harness.signed_swatch(ATTRIBUTES["normal"]))

    def check(self) -> None:
        self.scene.frame_set(2)
        self.assert_matches_cycles(0.02, samples=512, size=64)

    def animate_input(self, owner: bpy.types.Object, node: str, name: str, before: Any, after: Any) -> None:
        socket = harness.socket_of(owner.modifiers[-1].node_group.nodes[node].inputs, name)
        animate(socket, "default_value", before, after)

    def test_curves_and_points_deform_by_nodes_or_a_velocity(self) -> None:
        waving = curves(self.surface, 2, 0.15, location=(-0.5, 0.5, 0), scale=(0.5,) * 3)
        with_nodes(waving, ("GeometryNodeTransform", {}))
        self.animate_input(waving, "Transform Geometry", "Rotation", (0, 0, -1), (0, 0, 1))
        circling = cloud(self.surface, location=(0.5, 0.5, 0), scale=(0.5,) * 3)
        with_nodes(circling, ("GeometryNodeTransform", {}))
        self.animate_input(circling, "Transform Geometry", "Rotation", (0, 0, -1), (0, 0, 1))
        for x, shape in ((-0.5, cloud), (0.5, few_strands)):
            thrown = shape(self.surface, location=(x, -0.5, 0), scale=(0.4,) * 3)
            count = len(thrown.data.attributes["position"].data)
            store(thrown.data, "velocity", "FLOAT_VECTOR", "POINT", [(20, 15, 0)] * count)
        self.check()

    def test_a_point_that_swells_covers_its_mean_area(self) -> None:
        glow = harness.material(lambda graph: graph.node("Emission"))
        steps = ("GeometryNodePoints", {0: 1}), ("GeometryNodeSetMaterial", {"Material": glow})
        point = with_nodes(harness.plane(), *steps)
        self.animate_input(point, "Points", "Radius", 0, 1)
        radii, socket = [], point.modifiers[0].node_group.nodes["Points"].inputs["Radius"]
        for frame, subframe in ((1, 0.6), (2, 0), (2, 0.4)):
            self.scene.frame_set(frame, subframe=subframe)
            radii.append(socket.default_value)
        self.scene.frame_set(2)
        area = np.pi * np.mean(np.interp(np.linspace(0, 2, 1000), range(3), radii) ** 2)
        self.assertGreater(area, 1.05 * np.pi * radii[1] ** 2)
        self.assertAlmostEqual(4 * self.render_kiln()[..., 0].mean(), area, delta=0.01)

    def test_particle_hair_follows_its_emitter_as_that_deforms(self) -> None:
        ball = furry(self.surface, CHILDREN)
        ball.shape_key_add()
        for point in animate(ball.shape_key_add(), "value", 0, 1).data:
            point.co.x += 2 * point.co.y
        self.check()

    def test_instances_spin_and_stretch_without_deforming(self) -> None:
        small = {"scale": (0.4,) * 3}
        animate(curves(self.surface, 2, 0.2, location=(-0.5, 0.5, 0), **small), "rotation_euler", (0, 0, -1), (0, 0, 1))
        animate(cloud(self.surface, location=(0.5, 0.5, 0)), "scale", (0.1, 0.1, 0.1), (0.7, 0.7, 0.7))
        animate(furry(self.surface), "location", (-0.7, -0.5, 0), (0.7, -0.5, 0))
        self.check()
        self.assertNotIn(".motion0", self.export().job.with_suffix(".kscene").read_text())


class Shading(harness.Case):
    def setUp(self) -> None:
        super().setUp()
        harness.light("SUN", rotation=(0.7, 0.6, 0), energy=2, angle=0.6)
        harness.world(lambda graph: graph.node("Background", {"Color": 0.2}))

    def compare(self, swatches: dict[str, harness.Build], shape: Any = tuft, tolerance: float = 0.04) -> None:
        self.assert_swatches_match(swatches, shape=shape, tolerance=tolerance, samples=96, size=16, block=8)

    def test_chiangs_hair(self) -> None:
        def hair(parametrization: str, inputs: dict[str | int, Any]) -> harness.Build:
            return shader("HairPrincipled", inputs, model="CHIANG", parametrization=parametrization)

        varied: dict[str | int, Any] = {"Random Color": 0.8, "Random Roughness": 0.6}
        self.compare(
            {
                "colour": hair("COLOR", {"Color": (0.8, 0.4, 0.1), "Radial Roughness": 0.7}),
                "blond": hair("MELANIN", {"Melanin": 0.3, "Melanin Redness": 0.4, "Tint": (1, 0.8, 0.9)} | varied),
                "absorbing": hair("ABSORPTION", {"Offset": 0.15, "IOR": 1.8}),
                "black": hair("MELANIN", {"Melanin": 1, "Roughness": 0.6}),
            }
        )

    def test_huangs_hair(self) -> None:
        def hair(inputs: dict[str | int, Any]) -> harness.Build:
            return shader("HairPrincipled", {"Melanin": 0.4} | inputs, model="HUANG", parametrization="MELANIN")

        self.compare(
            {
                "round": hair({"Aspect Ratio": 1}),
                "usual": hair({}),
                "black": hair({"Melanin": 1, "Aspect Ratio": 1, "Offset": 0.15}),
                "lobes": hair({"Reflection": 0.3, "Transmission": 0.5, "Roughness": 0.15, "Aspect Ratio": 1}),
            },
            tolerance=0.05,
        )

    def test_the_simple_hair_shader(self) -> None:
        self.compare(
            {
                "reflection": shader("Hair", {"Offset": 0.1, "RoughnessU": 0.3}, component="Reflection"),
                "narrow": shader("Hair", {"RoughnessV": 0.3}, component="Reflection"),
                "transmission": shader("Hair", {"RoughnessV": 0.5}, component="Transmission"),
            },
            tolerance=0.05,
        )

    def test_other_shaders_on_each_shape(self) -> None:
        def faded(graph: harness.Graph) -> Any:
            inputs = {0: graph.out("HairInfo", "Intercept"), 1: graph.node("BsdfDiffuse")}
            return graph.node("MixShader", {**inputs, 2: graph.node("BsdfTransparent")})

        others = {"matt": shader("Diffuse"), "plastic": shader("Principled"), "leaf": shader("Translucent")}
        self.compare(others | {"faded": faded})
        self.setUp()
        self.scene.cycles_curves.shape = "THICK"
        self.compare({f"thick {name}": one for name, one in (others | {"hair": shader("HairPrincipled")}).items()})
        self.setUp()
        solids = {"glass": shader("Glass"), "wax": shader("Principled", {"Subsurface Weight": 1})}
        self.compare({f"points {name}": one for name, one in (others | solids).items()}, cloud)
