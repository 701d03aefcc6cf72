"""True displacement, of a mesh's own vertices and with adaptive subdivision."""

from typing import Any

import bpy

import harness


def noise(graph: harness.Graph, coordinates: str = "Object") -> bpy.types.Node:
    return graph.node("TexNoise", {"Vector": graph.out("TexCoord", coordinates), "Scale": 2.5, "Detail": 1})


def raised(graph: harness.Graph, coordinates: str = "Object", **properties: Any) -> bpy.types.Node:
    return graph.node("Displacement", {"Height": noise(graph, coordinates), "Scale": 0.6}, **properties)


def normals(graph: harness.Graph) -> Any:
    return graph.out("NewGeometry", "Normal")


def displaced(move: harness.Build = raised, show: harness.Build = normals, method: str = "DISPLACEMENT") -> Any:
    def build(graph: harness.Graph) -> Any:
        graph.set(graph.output.inputs["Displacement"], move(graph))
        return harness.signed_swatch(lambda g: g.node("VectorMath", {0: show(g), 1: 2}, operation="MULTIPLY"))(graph)

    made = harness.material(build, displacement_method=method)
    made.cycles.emission_sampling = "NONE"
    return made


def subdivide(owner: bpy.types.Object, kind: str = "SIMPLE", adaptive: bool = True, levels: int = 2) -> Any:
    modifier = owner.modifiers.new("Subdivision", "SUBSURF")
    modifier.subdivision_type, modifier.render_levels = kind, levels
    if bpy.app.version >= (5, 0):
        modifier.use_adaptive_subdivision = adaptive
    else:
        bpy.context.scene.cycles.feature_set = "EXPERIMENTAL"
        owner.cycles.use_adaptive_subdivision = adaptive
    return modifier


class Displacement(harness.Case):
    def setUp(self) -> None:
        super().setUp()
        harness.camera((0, -4, 3), (0.93, 0, 0), lens=60)

    def compare(self, tolerance: float = 0.01) -> None:
        self.assert_matches_cycles(tolerance, samples=64, size=64, block=2)

    def test_a_meshs_own_vertices_move_and_its_normals_follow(self) -> None:
        harness.sphere(displaced(), scale=(1.2, 0.8, -1), rotation_euler=(0.3, 0.2, 1))
        self.compare()

    def test_a_vector_moves_flat_faces_in_tangent_space(self) -> None:
        def move(graph: harness.Graph) -> Any:
            return graph.node("VectorDisplacement", {"Vector": noise(graph).outputs["Color"], "Midlevel": 0.5})

        subdivide(harness.plane(displaced(move)), adaptive=False, levels=4)
        self.compare()

    def test_generated_coordinates_move_with_the_surface_and_object_ones_do_not(self) -> None:
        for x, name in ((-0.8, "Generated"), (0.8, "Object")):
            surface = displaced(lambda g, name=name: raised(g, name), lambda g, name=name: g.out("TexCoord", name))
            harness.sphere(surface, location=(x, 0, 0), scale=(0.7,) * 3)
        self.compare()

    def test_the_bump_of_both_lies_where_the_surface_was(self) -> None:
        # For a position, Cycles starts at the undisplaced point but steps along the displaced triangle.
        for coordinates, tolerance in (("Generated", 0.01), ("Object", 0.05)):
            self.start_again()
            harness.camera((0, -4, 3), (0.93, 0, 0), lens=60)
            surface = displaced(lambda g, name=coordinates: raised(g, name), method="BOTH")
            harness.sphere(surface, location=(-0.7, 0, 0), scale=(0.6,) * 3)
            subdivide(harness.plane(surface, location=(0.7, 0, 0), scale=(0.6,) * 3), adaptive=False, levels=4)
            with self.subTest(coordinates):
                self.compare(tolerance)

    def test_materials_that_meet_stay_joined(self) -> None:
        ball = harness.sphere(displaced())
        ball.data.materials.append(harness.material(lambda graph: graph.node("Emission")))
        for face in ball.data.polygons:
            face.material_index = face.center.x > 0.2
        self.compare()

    def test_objects_that_share_a_mesh_are_displaced_as_the_first_is(self) -> None:
        surface = displaced(lambda graph: raised(graph, "Generated"))
        first = harness.sphere(surface, location=(-0.7, 0, 0), scale=(0.6,) * 3)
        harness.place(first.data, location=(0.7, 0, 0), scale=(0.4,) * 3, rotation_euler=(1, 0, 0))
        self.compare()

    def test_adaptive_subdivision_shows_detail_as_small_as_a_pixel(self) -> None:
        subdivide(harness.plane(displaced(), scale=(1.3,) * 3))
        self.compare(0.02)

    def test_adaptive_catmull_clark_rounds_a_cube(self) -> None:
        # Older versions of Cycles subdivide the modifier's result again, which shrinks a coarse one.
        levels = 2 if bpy.app.version >= (5, 0) else 4
        for x, surface in ((-0.7, displaced()), (0.8, harness.material(harness.signed_swatch(normals)))):
            subdivide(harness.cube(surface, location=(x, 0, 0), scale=(0.7,) * 3), "CATMULL_CLARK", levels=levels)
        self.compare(0.04)

    def test_a_limit_surface_with_no_vertices_on_it_is_reported(self) -> None:
        subdivide(harness.cube(), "CATMULL_CLARK", levels=0)
        self.assertRegex(self.problems()[0], 'object "Cube": .*Levels Render')
