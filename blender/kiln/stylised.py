"""Kiln's own shaders and post effects, as a file holds them.

Each parameter is a custom property, named by its place in a job: "kiln.shader.color", "kiln.post.0.radius". So it can be
animated, and `kiln render` reads it in a Blender that does not have the add-on.
"""

import json
from typing import Any

import bpy

from .context import Json

SHADER, POST = "kiln.shader", "kiln.post"


def shader(material: bpy.types.Material) -> Json | None:
    """The material of a job that replaces its nodes, if it has one."""
    return _read(material, SHADER) if f"{SHADER}.type" in material else None


def post_effects(scene: bpy.types.Scene) -> list[Json]:
    return [_read(scene, place) for place in items(scene, POST)]


def keys(block: bpy.types.ID, place: str) -> list[str]:
    """The properties at or under a place."""
    return [key for key in block.keys() if f"{key}.".startswith(f"{place}.")]  # noqa: SIM118


def _children(block: bpy.types.ID, place: str) -> set[str]:
    return {key[len(place) + 1 :].partition(".")[0] for key in keys(block, place)} - {""}


def items(block: bpy.types.ID, place: str) -> list[str]:
    """The places of a list's items, whose numbers may have gaps."""
    return [f"{place}.{number}" for number in sorted(filter(str.isdecimal, _children(block, place)), key=int)]


def _read(block: bpy.types.ID, place: str) -> Any:
    if place not in block:
        if listed := items(block, place):
            return [_read(block, item) for item in listed]
        parts = {name: _read(block, f"{place}.{name}") for name in sorted(_children(block, place))}
        return {name: part for name, part in parts.items() if part != ""}
    value = block[place]
    if isinstance(value, str):
        is_file = value and not place.endswith(".type")
        return bpy.path.abspath(value, library=block.original.library) if is_file else value
    if isinstance(value, int) and (choices := block.original.id_properties_ui(place).as_dict().get("items")):
        return json.loads(choices[value][0])
    # Seven digits bring a limit such as 0.1 back from single precision.
    if isinstance(value, float):
        return float(f"{value:.7g}")
    return value if isinstance(value, int) else [float(f"{part:.7g}") for part in value]
