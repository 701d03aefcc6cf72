"""The colour, vector and converter nodes, against Cycles."""

import unittest
from functools import partial
from itertools import product

import bpy

import harness


def choices(kind, name):
    return [item.identifier for item in getattr(bpy.types, f"ShaderNode{kind}").bl_rna.properties[name].enum_items]


def slope(g, across, up, start):
    """A number that changes evenly over a swatch, and is `start` in its middle."""
    dot = g.node("VectorMath", {0: g.out("TexCoord", "Object"), 1: (across, up, 0)}, operation="DOT_PRODUCT")
    return g.node("Math", {0: dot, 1: start})


def vector(g, seed=0):
    return g.node("CombineXYZ", {axis: slope(g, *SLOPES[(axis + 3 * seed) % len(SLOPES)]) for axis in range(3)})


def color(g, seed=0):
    """Some of it is brighter than white."""
    return g.node("VectorMath", {0: vector(g, seed), 1: 0.3, 2: 0.6}, operation="MULTIPLY_ADD")


SLOPES = [
    (1.5, 0.2, 0.1),
    (0.3, 1.4, -0.1),
    (-0.9, 0.7, 0.2),
    (0.2, -1.1, 0.4),
    (1, 0.6, 0.3),
    (-0.5, -1, 0.1),
    (1, 0, 0),
]


def with_inputs(g, kind, output=0, **properties):
    """A node whose inputs all vary."""
    node = g.node(kind, **properties)
    for seed, socket in enumerate(socket for socket in node.inputs if socket.enabled):
        varied = {"VECTOR": vector, "RGBA": color}.get(socket.type)
        g.set(socket, varied(g, seed) if varied else slope(g, *SLOPES[seed % len(SLOPES)]))
    return harness.socket_of(node.outputs, output)


def each_choice(kind, name, **properties):
    return {
        " ".join(map(str, (kind, choice, *properties.values()))): partial(
            with_inputs, kind=kind, **{name: choice}, **properties
        )
        for choice in choices(kind, name)
    }


def ramp(g, output="Color", alpha=1, **properties):
    node = g.node("ValToRGB", {0: slope(g, 0.6, 0.05, 0.5)})
    for name, value in properties.items():
        setattr(node.color_ramp, name, value)
    node.color_ramp.elements.new(0.3).color = (1, 0.1, 0, alpha)
    node.color_ramp.elements.new(0.62).color = (0, 0.4, 2, 1)
    return node.outputs[output]


def curves(g, kind, extend):
    node = g.node(kind, {0: 0.8, 1: vector(g)})
    node.mapping.extend = extend
    for index, curve in enumerate(node.mapping.curves):
        curve.points.new(0.3 + 0.1 * index, 0.7 - 0.15 * index)
    node.mapping.update()
    return node


def waves(g, coordinates="Object"):
    scaled = g.node("VectorMath", {0: g.out("TexCoord", coordinates), 1: (9, 7, 8)}, operation="MULTIPLY")
    return g.node("VectorMath", {0: scaled}, operation="SINE")


def skewed_sphere(surface, **properties):
    return harness.sphere(surface, **{"scale": (0.95, 0.6, 0.8), "rotation_euler": (0.5, 0.7, 0.3)} | properties)


def mirrored_sphere(surface, **properties):
    return skewed_sphere(surface, scale=(-0.9, 0.7, 0.8), **properties)


def back_of_plane(surface, **properties):
    return harness.plane(surface, rotation_euler=(2.7, 0.2, 0), scale=(0.9, 0.8, 1), **properties)


class Converters(harness.Case):
    def test_every_math_operation_matches(self):
        clamped = {"clamped": partial(with_inputs, kind="Math", use_clamp=True)}
        self.assert_swatches_match(each_choice("Math", "operation") | clamped, signed=True)

    def test_math_is_exact_at_whole_numbers_and_zero_where_it_is_undefined(self):
        cases = [("POWER", -2, 3), ("POWER", 0, 0), ("POWER", -2, 0.5), ("POWER", -1, 41)]
        cases += [("MODULO", 1, 0.1), ("MODULO", -6, 3), ("MODULO", 1, 0), ("DIVIDE", 1, 0), ("LOGARITHM", 2, 1)]
        cases += [("ARCTAN2", 0, 0), ("PINGPONG", 1, 0), ("SNAP", 1, 0), ("ROUND", -0.5), ("TANH", 500)]
        # Older Cycles gives infinity. Kiln gives zero for every version.
        cases += [("POWER", 0, -1)] if bpy.app.version >= (5, 2) else []

        def exact(g, operation, a, *rest):
            # Blender would fold a constant itself.
            first = g.node("Math", {0: g.out("LightPath", "Is Camera Ray"), 1: a}, operation="MULTIPLY")
            result = g.node("Math", dict(enumerate((first, *rest))), operation=operation)
            return g.node("Math", {0: g.node("Math", {0: result, 1: 0.1}, operation="SNAP"), 1: 9})

        self.assert_swatches_match(
            {str(case): lambda g, case=case: exact(g, *case) for case in cases}, size=2, tolerance=0.002
        )

    def test_every_vector_math_operation_matches(self):
        self.assert_swatches_match(each_choice("VectorMath", "operation"), signed=True)

    def test_every_blend_mode_matches(self):
        swatches = each_choice("Mix", "blend_type", data_type="RGBA")
        swatches |= each_choice("MixRGB", "blend_type", use_clamp=True)
        swatches |= each_choice("Mix", "factor_mode", data_type="VECTOR")
        swatches["unclamped"] = partial(with_inputs, kind="Mix", data_type="RGBA", clamp_factor=False)
        swatches["float"] = partial(with_inputs, kind="Mix", data_type="FLOAT", clamp_factor=False)
        for mode, factor in product(("MIX", "DODGE", "ADD"), (0, 1)):
            swatches[f"{mode} {factor}"] = lambda g, mode=mode, factor=factor: g.node(
                "Mix", {0: factor, 1: color(g), 2: color(g, 1)}, data_type="RGBA", blend_type=mode
            )
        self.assert_swatches_match(swatches, signed=True, tolerance=0.005)

    def test_ranges_and_clamps_match(self):
        swatches = each_choice("Clamp", "clamp_type")
        for data_type, clamp in product(("FLOAT", "FLOAT_VECTOR"), (False, True)):
            swatches |= each_choice("MapRange", "interpolation_type", data_type=data_type, clamp=clamp)
        swatches["empty"] = lambda g: g.node("MapRange", {0: slope(g, 1, 0, 0), 1: 1, 2: 1, 3: -1})
        swatches["steps"] = lambda g: g.node("MapRange", {0: slope(g, 1, 0.1, 0)}, interpolation_type="STEPPED")
        self.assert_swatches_match(swatches, signed=True)

    def test_ramps_and_curves_match(self):
        swatches = {
            name: partial(ramp, interpolation=name) for name in ("LINEAR", "CONSTANT", "EASE", "CARDINAL", "B_SPLINE")
        }
        swatches |= {"HSV": partial(ramp, color_mode="HSV"), "alpha": partial(ramp, output="Alpha", alpha=0.2)}
        for kind, extend in product(("RGBCurve", "VectorCurve", "FloatCurve"), ("HORIZONTAL", "EXTRAPOLATED")):
            swatches[f"{kind} {extend}"] = partial(curves, kind=kind, extend=extend)
        self.assert_swatches_match(swatches, signed=True, tolerance=0.003)

    def test_a_sharp_ramp_has_its_edge_where_cycles_puts_it(self):
        def edge(g, interpolation):
            node = g.node("ValToRGB", {0: slope(g, 0.01, 0.001, 0.81)})
            node.color_ramp.interpolation = interpolation
            node.color_ramp.elements[1].position = 0.8101
            node.color_ramp.elements[0].position = 0.81
            return node

        self.assert_swatches_match({name: partial(edge, interpolation=name) for name in ("LINEAR", "CONSTANT")})

    def test_colour_nodes_match(self):
        kinds = ["HueSaturation", "Invert", "BrightContrast", "Gamma", "RGBToBW", "CombineRGB", "CombineHSV"]
        swatches = {kind: partial(with_inputs, kind=kind) for kind in kinds if hasattr(bpy.types, f"ShaderNode{kind}")}
        swatches |= each_choice("CombineColor", "mode")
        for output in range(3):
            swatches |= each_choice("SeparateColor", "mode", output=output)
            for kind in ("SeparateXYZ", "SeparateRGB", "SeparateHSV"):
                if hasattr(bpy.types, f"ShaderNode{kind}"):
                    swatches[f"{kind} {output}"] = partial(with_inputs, kind=kind, output=output)
        self.assert_swatches_match(swatches, signed=True)

    def test_mappings_and_rotations_match(self):
        swatches = each_choice("Mapping", "vector_type") | each_choice("VectorRotate", "rotation_type")
        swatches |= each_choice("VectorRotate", "rotation_type", invert=True)
        swatches["flat"] = lambda g: g.node("Mapping", {0: vector(g), "Scale": (2, 0, 1)}, vector_type="TEXTURE")
        swatches["no axis"] = lambda g: g.node("VectorRotate", {0: vector(g), "Axis": 0, "Angle": 1})

        def normal(g, output):
            node = g.node("Normal", {0: vector(g)})
            node.outputs[0].default_value = (0.3, -0.5, 0.6)
            return node.outputs[output]

        swatches |= {f"Normal {output}": partial(normal, output=output) for output in range(2)}
        self.assert_swatches_match(swatches, signed=True)

    def test_vectors_change_space_as_in_cycles(self):
        spaces = ("WORLD", "OBJECT", "CAMERA")
        swatches = {}
        for start, end in product(spaces, spaces):
            for kind in choices("VectorTransform", "vector_type"):
                swatches[f"{kind} {start} {end}"] = lambda g, kind=kind, start=start, end=end: g.node(
                    "VectorMath",
                    {
                        0: g.node(
                            "VectorTransform", {0: vector(g)}, vector_type=kind, convert_from=start, convert_to=end
                        )
                    },
                    operation="SINE",
                )
        self.assert_swatches_match(swatches, shape=mirrored_sphere, signed=True, samples=64)


class Normals(harness.Case):
    def test_normal_maps_match_on_skewed_mirrored_and_back_faces(self):
        def mapped(g, strength, **properties):
            picture = g.node(
                "VectorMath", {0: waves(g), 1: (0.3, 0.3, 0.1), 2: (0.5, 0.5, 0.8)}, operation="MULTIPLY_ADD"
            )
            return g.node("NormalMap", {"Color": picture, "Strength": strength}, **properties)

        swatches = {
            f"{space} {strength}": partial(mapped, space=space, strength=strength)
            for space, strength in product(choices("NormalMap", "space"), (0.4, 2))
        }
        swatches |= {f"map {name}": partial(mapped, strength=1, uv_map=name) for name in ("UVMap", "Absent")}
        if "convention" in bpy.types.ShaderNodeNormalMap.bl_rna.properties:
            swatches["DirectX"] = partial(mapped, strength=1, convention="DIRECTX")
        self.assert_on_each_shape(swatches)

    def test_bumps_match_on_skewed_mirrored_and_back_faces(self):
        def bump(g, coordinates="Object", strength=1, normal=None, **properties):
            inputs = {"Height": waves(g, coordinates), "Distance": 0.2, "Strength": strength}
            return g.node("Bump", inputs | ({"Normal": normal(g)} if normal else {}), **properties)

        swatches = {name: partial(bump, coordinates=name) for name in ("Object", "Generated", "UV", "Camera")}
        swatches |= {"weak": partial(bump, strength=0.3), "inverted": partial(bump, invert=True)}
        swatches |= {"chained": partial(bump, coordinates="UV", normal=bump), "flat": lambda g: g.node("Bump")}
        self.assert_on_each_shape(swatches)

    @unittest.skipIf(bpy.app.version[:2] == (5, 2), "Cycles 5.2 leaves this bump flat, unlike 4.3")
    def test_vertex_colors_make_bumps(self):
        def painted(surface, **properties):
            mesh = harness.plane(surface, **properties).data
            colors = mesh.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
            mesh.color_attributes.render_color_index = 0
            for vertex, corner in zip(mesh.vertices, colors.data, strict=True):
                corner.color = (*[1 - vertex.co.x] * 3, 1)

        def bump(g):
            return g.node("Bump", {"Height": g.node("VertexColor"), "Distance": 1})

        self.assert_swatches_match({"bump": bump}, shape=painted, signed=True)

    def test_a_bump_with_sharp_edges_or_fine_grain_is_filtered_as_in_cycles(self):
        harness.camera((0, -2.2, 1.6), (0.93, 0, 0))
        floor = harness.plane(harness.material(lambda _: None), scale=(3, 3, 3))
        for kind, scale in (("TexChecker", 12), ("TexNoise", 150)):

            def bump(g, kind=kind, scale=scale):
                height = g.node(kind, {0: g.out("TexCoord", "Object"), "Scale": scale})
                return g.node(
                    "VectorMath", {0: g.node("Bump", {"Height": height, "Distance": 0.02})}, operation="ABSOLUTE"
                )

            floor.data.materials[0] = harness.material(bump)
            with self.subTest(kind):
                self.assert_matches_cycles(0.02, samples=64, name=kind)

    def test_displacement_vectors_match_and_become_bumps(self):
        def displaced(g):
            g.set(g.output.inputs["Displacement"], g.node("Displacement", {"Height": waves(g), "Scale": 0.2}))
            return g.out("NewGeometry", "Normal")

        swatches = each_choice("Displacement", "space") | each_choice("VectorDisplacement", "space")
        self.assert_on_each_shape(swatches | {"as a bump": displaced})

    def assert_on_each_shape(self, swatches):
        for shape in (skewed_sphere, mirrored_sphere, back_of_plane):
            self.start_again()
            named = {f"{shape.__name__} {name}": build for name, build in swatches.items()}
            self.assert_swatches_match(named, shape=shape, signed=True, samples=64)
