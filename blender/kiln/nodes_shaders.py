"""The nodes whose output is a shader."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import bpy

from .node_rule import NodeRule, Parameters, name_of

if TYPE_CHECKING:
    from .context import Export

_VERSION = bpy.app.version
_ROUGH_DIFFUSE = {"diffuse_multiscatter": _VERSION >= (4, 3)}
_LAYERS = {"film_on_metal": _VERSION >= (5, 0), "coat_albedo": "rough" if _VERSION >= (4, 5) else "smooth"}


def _bump_correction(owner: bpy.types.ID) -> Parameters:
    # A file has no Cycles settings while that add-on is turned off.
    if not getattr(getattr(owner, "cycles", None), "use_bump_map_correction", True):
        return {"bump_correction": "none"}
    return {"bump_correction": "conty" if _VERSION >= (4, 5) else "chiang"}


def _closure(name: str, *properties: str, fixed: Parameters | None = None) -> NodeRule:
    return NodeRule(name, properties, fixed=fixed or {}, of_owner=_bump_correction)


def _name_walk(key: str) -> Callable[[Export, bpy.types.Node, Parameters, str], None]:
    """Blender 5.2 gave the name Random Walk to a new method."""

    def extra(_export: Export, node: bpy.types.Node, parameters: Parameters, _where: str) -> None:
        if parameters[key] == "random_walk" and "RANDOM_WALK_LEGACY" not in node.bl_rna.properties[key].enum_items:
            parameters[key] = "random_walk_legacy"

    return extra


def _principled_hair(_export: Export, node: bpy.types.Node, parameters: Parameters, _where: str) -> None:
    if not node.inputs["Random"].is_linked:
        del parameters["random"]


def _stand_in(name: str, what: str, *kept: str) -> NodeRule:
    def extra(export: Export, node: bpy.types.Node, parameters: Parameters, where: str) -> None:
        export.problem(where, f'{what}, in the node "{name_of(node)}", is not supported')
        for key in parameters.keys() - {"type", *kept}:
            del parameters[key]

    return NodeRule(name, extra=extra)


NODES = {
    "ShaderNodeAddShader": NodeRule("add_shader"),
    "ShaderNodeMixShader": NodeRule("mix_shader"),
    "ShaderNodeBackground": NodeRule("emission"),
    "ShaderNodeEmission": NodeRule("emission"),
    "ShaderNodeHoldout": NodeRule("holdout"),
    "ShaderNodeBsdfTransparent": NodeRule("transparent"),
    "ShaderNodeBsdfAnisotropic": _closure("glossy", "distribution"),
    "ShaderNodeBsdfDiffuse": _closure("diffuse", fixed=_ROUGH_DIFFUSE),
    "ShaderNodeBsdfGlass": _closure("glass", "distribution"),
    "ShaderNodeBsdfHair": NodeRule("hair", ("component",)),
    "ShaderNodeBsdfHairPrincipled": NodeRule(
        "principled_hair",
        ("model", "parametrization"),
        _principled_hair,
        attributes=lambda node, _: [".strand_normal"] if node.get("aspect_ratio", 1) != 1 else [],
    ),
    "ShaderNodeBsdfMetallic": _closure("metallic", "distribution", "fresnel_type"),
    "ShaderNodeBsdfRefraction": _closure("refraction", "distribution"),
    "ShaderNodeBsdfSheen": _closure("sheen", "distribution"),
    "ShaderNodeBsdfToon": _closure("toon", "component"),
    "ShaderNodeBsdfTranslucent": _closure("translucent"),
    "ShaderNodeBsdfPrincipled": NodeRule(
        "principled",
        ("distribution", "subsurface_method"),
        extra=_name_walk("subsurface_method"),
        fixed=_ROUGH_DIFFUSE | _LAYERS,
        of_owner=_bump_correction,
    ),
    "ShaderNodeSubsurfaceScattering": NodeRule(
        "subsurface_scattering", ("falloff",), extra=_name_walk("falloff"), of_owner=_bump_correction
    ),
    # This is reported. The simpler shader that stands in for it is for a user who renders anyway.
    "ShaderNodeBsdfRayPortal": _stand_in("transparent", "a ray portal", "color"),
}
