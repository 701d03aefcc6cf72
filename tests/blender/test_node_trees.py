"""How whole node trees are read: groups, mutes, conversions, outputs and what is reported."""

import math
import unittest
from itertools import product
from unittest import mock

import bpy

import harness
from kiln.shader_nodes import RULES
from test_converter_nodes import color, slope, vector, waves


def group(g, socket_type, inside=lambda _, given: given, given=None, result_type=None):
    """A group node with one input and one output."""
    tree = bpy.data.node_groups.new("Group", "ShaderNodeTree")
    tree.interface.new_socket("In", in_out="INPUT", socket_type=f"NodeSocket{socket_type}")
    tree.interface.new_socket("Out", in_out="OUTPUT", socket_type=f"NodeSocket{result_type or socket_type}")
    inner = harness.Graph(tree)
    inner.node("NodeGroupOutput", {0: inside(inner, inner.node("NodeGroupInput"))})
    return g.node("Group", None if given is None else {0: given}, node_tree=tree)


def glow(g, shade):
    return g.node("Emission", {"Color": shade})


def unsupported(g):
    return g.node("BsdfRayPortal")


class Trees(harness.Case):
    def test_values_convert_at_the_sockets_of_groups(self):
        sources = {
            "colour": lambda g: g.node("Invert", {"Color": color(g)}),
            "vector": vector,
            "number": lambda g: slope(g, 1.7, 0.3, 0),
        }
        swatches = {}
        for (name, source), kind in product(sources.items(), ("Float", "Int", "Bool", "Vector", "Color")):
            swatches[f"{name} as {kind}"] = lambda g, source=source, kind=kind: group(g, kind, given=source(g))
            swatches[f"{name} as {kind} as Float"] = lambda g, source=source, kind=kind: group(
                g, kind, given=source(g), result_type="Float"
            )
        for kind, constant in (("Int", -1), ("Bool", True), ("Color", (0.9, 0.1, 0.3)), ("Vector", (-2, 0.1, 0.3))):
            swatches[f"constant {kind}"] = lambda g, kind=kind, constant=constant: group(
                g, kind, given=constant, result_type="Float"
            )
        self.assert_swatches_match(swatches, signed=True)

    def test_groups_reroutes_and_mutes_are_followed(self):
        def twice(g):
            first = group(g, "Color", lambda inner, given: inner.node("Gamma", {0: given, 1: 2}), color(g))
            return g.node("Group", {0: first}, node_tree=first.node_tree)

        def muted_link(g):
            node = g.node("Invert", {"Color": (0.2, 0.5, 0.9)})
            g.tree.links.new(color(g).outputs[0], node.inputs["Color"]).is_muted = True
            return node

        def hidden_input(g, given=None):
            facing = group(g, "Vector", lambda inner, v: inner.out("LayerWeight", "Facing", {"Normal": v}), given)
            facing.node_tree.interface.items_tree["In"].hide_value = True
            return facing

        swatches = {
            "used twice": twice,
            "nested": lambda g: group(g, "Color", lambda inner, given: group(inner, "Float", given=given), color(g)),
            "shader": lambda g: group(g, "Shader", given=glow(g, color(g))),
            "colour as shader": lambda g: group(g, "Shader", given=color(g)),
            "shader as colour": lambda g: g.node("Invert", {"Color": glow(g, 1)}),
            "reroute": lambda g: g.node("NodeReroute", {0: g.node("NodeReroute", {0: color(g)})}),
            "loose reroute": lambda g: g.node("Gamma", {0: 0.3, 1: g.node("NodeReroute")}),
            "muted": lambda g: g.node("Invert", {"Color": color(g)}, mute=True),
            "muted source": lambda g: g.node("Gamma", {0: g.node("NewGeometry", mute=True)}),
            "muted mix": lambda g: g.node("MixShader", {1: glow(g, (1, 0, 0)), 2: glow(g, 1)}, mute=True),
            "muted link": muted_link,
            "hidden input": hidden_input,
            "constant hidden input": lambda g: hidden_input(g, g.node("CombineXYZ", {0: 0.8, 2: 0.6})),
            "Eevee's node": lambda g: g.node("Gamma", {0: g.node("ShaderToRGB", {0: glow(g, 0.2)})}),
            "negative colour": lambda g: g.node("Invert", {"Color": g.node("CombineXYZ", {0: -1})}),
            "negative constant": lambda g: group(g, "Vector", lambda inner, v: inner.node("Invert", {1: v}), -0.5),
            "infinite": lambda g: g.node("Math", {0: slope(g, 0.3, 0, 0.5), 1: math.inf}, operation="MINIMUM"),
            "no surface": lambda _: None,
        }
        self.assert_swatches_match(swatches, shape="sphere", tolerance=0.02, block=4)

    def test_the_output_is_the_one_that_cycles_takes(self):
        def targets(g, *names):
            g.tree.nodes.remove(g.output)
            for index, name in enumerate(names):
                g.node("OutputMaterial", {0: glow(g, (0.2 + 0.3 * index, 0.5, 0))}, target=name).is_active_output = True

        def inside_group(g):
            tree = bpy.data.node_groups.new("Group", "ShaderNodeTree")
            inner = harness.Graph(tree)
            inner.node("OutputMaterial", {0: glow(inner, (0, 1, 0))})
            g.node("Group", node_tree=tree)
            return glow(g, (1, 0, 0))

        orders = [("CYCLES", "ALL", "EEVEE"), ("EEVEE", "CYCLES"), ("ALL", "EEVEE"), ("ALL", "ALL"), ("EEVEE",), ()]
        swatches = {str(order): lambda g, order=order: targets(g, *order) for order in orders}
        self.assert_swatches_match(swatches | {"inside a group": inside_group}, size=2)

    def test_a_textures_own_mapping_is_applied(self):
        def mapped(g, kind, linked):
            node = g.node("TexGradient", {0: vector(g)} if linked else None, gradient_type="DIAGONAL")
            mapping = node.texture_mapping
            mapping.vector_type, mapping.mapping_x, mapping.mapping_z = kind, "Y", "NONE"
            mapping.translation, mapping.rotation, mapping.scale = (0.1, -0.2, 0), (0.2, 0.1, 0.6), (2, 0.7, 1)
            return node

        cases = product(("POINT", "TEXTURE", "VECTOR", "NORMAL"), (False, True))
        self.assert_swatches_match({str(case): lambda g, case=case: mapped(g, *case) for case in cases})

    @unittest.skipIf(bpy.app.version >= (5, 0), "everything has nodes")
    def test_a_material_and_a_world_without_nodes_have_their_colours(self):
        harness.sphere(
            harness.material(unsupported, diffuse_color=(0.8, 0.3, 0.1, 1))
        ).active_material.use_nodes = False
        self.scene.world.use_nodes, self.scene.world.color = False, (0.5, 0.7, 1)
        self.assert_matches_cycles(0.01)

    @unittest.skipIf(bpy.app.version < (5, 0), "they came with Blender 5")
    def test_repeat_zones_bundles_closures_and_menus_match(self):
        def repeat(g):
            start, end = g.node("GeometryNodeRepeatInput"), g.node("GeometryNodeRepeatOutput")
            start.pair_with_output(end)
            end.repeat_items.new("FLOAT", "Sum")
            g.set(start.inputs["Iterations"], 400)
            g.set(start.inputs["Sum"], slope(g, 0.1, 0.1, 0.2))
            g.set(end.inputs["Sum"], g.node("Math", {0: start.outputs["Sum"], 1: 0.001}))
            return end.outputs["Sum"]

        def bundle(g):
            packed, unpacked = g.node("NodeCombineBundle"), g.node("NodeSeparateBundle")
            for node in (packed, unpacked):
                node.bundle_items.new("RGBA", "Tint")
            g.set(packed.inputs["Tint"], color(g))
            g.set(unpacked.inputs[0], packed)
            return unpacked.outputs["Tint"]

        def closure(g):
            start, end, call = (g.node(f"Node{kind}") for kind in ("ClosureInput", "ClosureOutput", "EvaluateClosure"))
            start.pair_with_output(end)
            for node in (end, call):
                node.input_items.new("RGBA", "In")
                node.output_items.new("RGBA", "Out")
            g.set(end.inputs["Out"], g.node("Gamma", {0: start.outputs["In"], 1: 2}))
            g.set(call.inputs["Closure"], end)
            g.set(call.inputs["In"], color(g))
            return call.outputs["Out"]

        def menu(g):
            return g.node("GeometryNodeMenuSwitch", {"Menu": "B", "A": (1, 0, 0), "B": color(g)})

        self.scene.frame_set(12)
        swatches = {build.__name__: build for build in (repeat, bundle, closure, menu)}
        if hasattr(bpy.types, "NodeImplicitConversion"):
            swatches["time"] = lambda g: g.out("GeometryNodeInputSceneTime", "Seconds")
            swatches["vector"] = lambda g: g.node("FunctionNodeInputVector", vector=(0.2, 0.4, 0.6))
            swatches["conversion"] = lambda g: g.node("NodeImplicitConversion", {0: color(g)}, data_type="FLOAT")
        self.assert_swatches_match(swatches)

    def test_a_displacement_that_is_only_a_bump_leaves_the_mesh_alone(self):
        def bumpy(g):
            g.set(g.output.inputs["Displacement"], g.node("Displacement", {"Height": waves(g), "Scale": 0.15}))
            return g.node("BsdfDiffuse")

        harness.plane(harness.material(bumpy, displacement_method="BUMP"))
        harness.light("SUN", rotation=(0.5, 0.3, 0), energy=3)
        self.assert_matches_cycles(0.02, block=1)

    def test_a_material_may_be_clear_and_still_cast_a_solid_shadow(self):
        harness.plane(harness.material(lambda g: g.node("BsdfDiffuse")))
        for x, is_clear in ((-0.4, False), (0.4, True)):
            veil = harness.material(lambda g: g.node("BsdfPrincipled", {"Alpha": 0.2}), use_transparent_shadow=is_clear)
            harness.plane(veil, location=(x, 0, 1), scale=(0.3, 0.3, 1))
        harness.light("SUN", rotation=(0.5, 0, 0), energy=3, angle=0)
        self.assert_matches_cycles(0.02, samples=64)


class Problems(harness.Case):
    def problems_of(self, build):
        self.start_again()
        harness.plane(harness.material(build, "Wood"))
        return self.problems()

    def test_an_unsupported_node_is_reported_with_its_material(self):
        (problem,) = self.problems_of(lambda g: group(g, "Shader", lambda inner, _: unsupported(inner)))
        self.assertRegex(problem, r'^material "Wood": .*"Ray Portal BSDF".* is not supported$')

    def test_a_node_that_kiln_does_not_know_is_reported_by_its_name(self):
        with mock.patch.dict(RULES):
            del RULES["ShaderNodeWireframe"]
            problems = self.problems_of(lambda g: g.node("Wireframe", name="Ink"))
        self.assertEqual(problems, ['material "Wood": the Wireframe node "Ink" is not supported'])

    @unittest.skipIf(bpy.app.version < (5, 0), "menus came with Blender 5")
    def test_a_menu_behind_an_output_for_cycles_alone_is_reported_with_its_remedy(self):
        def menu(g):
            g.output.target = "CYCLES"
            return g.node("GeometryNodeMenuSwitch")

        (problem,) = self.problems_of(menu)
        self.assertIn("only if the output node's target is All", problem)

    def test_a_node_that_cannot_reach_the_output_is_not_reported(self):
        builds = {
            "loose": lambda g: unsupported(g) and glow(g, 1),
            "mixed out": lambda g: g.node("MixShader", {0: 0, 1: glow(g, 1), 2: unsupported(g)}),
            "muted": lambda g: g.node("BsdfRayPortal", mute=True),
            "unused by its group": lambda g: group(g, "Shader", lambda inner, _: glow(inner, 1), unsupported(g)),
            "empty volume": lambda g: g.set(g.output.inputs["Volume"], group(g, "Shader")),
        }
        for name, build in builds.items():
            with self.subTest(name):
                self.assertEqual(self.problems_of(build), [])
