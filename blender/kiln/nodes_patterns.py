"""The procedural textures, and the colours of spectra."""

from __future__ import annotations

import bpy

from .node_rule import NodeRule

NODES = {
    "ShaderNodeBlackbody": NodeRule("blackbody"),
    "ShaderNodeRadialTiling": NodeRule("radial_tiling", ("normalize",)),
    "ShaderNodeTexBrick": NodeRule("brick", ("offset", "offset_frequency", "squash", "squash_frequency")),
    "ShaderNodeTexChecker": NodeRule("checker_texture"),
    "ShaderNodeTexGabor": NodeRule("gabor", ("gabor_type",)),
    "ShaderNodeTexGradient": NodeRule("gradient_texture", ("gradient_type",)),
    "ShaderNodeTexMagic": NodeRule(
        "magic", ("turbulence_depth",), fixed={"wrap_before_scale": bpy.app.version < (5, 2)}
    ),
    "ShaderNodeTexNoise": NodeRule("noise_texture", ("noise_dimensions", "noise_type", "normalize")),
    "ShaderNodeTexVoronoi": NodeRule(
        "voronoi",
        ("voronoi_dimensions", "feature", "distance", "normalize"),
        fixed={"hash": "lookup3" if bpy.app.version < (5, 0) else "pcg"},
    ),
    # Unlike the other textures, it has no coordinates of its own.
    "ShaderNodeTexWhiteNoise": NodeRule("white_noise", ("noise_dimensions",), literal=("vector",)),
    "ShaderNodeTexWave": NodeRule("wave", ("wave_type", "bands_direction", "rings_direction", "wave_profile")),
    "ShaderNodeWavelength": NodeRule("wavelength"),
}
