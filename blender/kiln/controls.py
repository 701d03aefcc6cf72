"""Makes the custom properties of a shader or an effect, from its JSON Schema."""

import json
from collections.abc import Iterator
from typing import Any

import bpy

from . import stylised
from .context import Json

LARGEST = 1e9


def _forms(schema: Json) -> Iterator[Json]:
    """The ways in which a parameter may be written."""
    if "anyOf" not in schema:
        yield schema
    for option in schema.get("anyOf", ()):
        yield from _forms(option)


def _form(schema: Json, *types: str) -> Json | None:
    return next((form for form in _forms(schema) if form.get("type") in types), None)


def _is_color(schema: Json) -> bool:
    return any("pattern" in form for form in _forms(schema))


def ramp_color(schema: Json) -> Json | None:
    """The schema of its colours, if it is a list of them."""
    listed = _form(schema, "array")
    return listed["items"] if listed and _is_color(listed["items"]) else None


def takes_picture(schema: Json) -> bool:
    return any(form == {"type": "string"} for form in _forms(schema))


def parameters(member: Json) -> dict[str, Json]:
    """Those of a shader or an effect that a control can stand for."""
    return {
        name: schema
        for name, schema in member["properties"].items()
        if "enum" in schema or ramp_color(schema) or _form(schema, "boolean", "integer", "number")
    }


def add_member(block: bpy.types.ID, place: str, member: Json) -> None:
    block[f"{place}.type"] = member["title"]
    for name, schema in parameters(member).items():
        if "default" in schema:
            add(block, f"{place}.{name}", schema)


def add(block: bpy.types.ID, key: str, schema: Json) -> None:
    default, about = schema.get("default"), {"description": schema.get("description", "")}
    value: Any
    if color := ramp_color(schema):
        for index, stop in enumerate(default or (0, 1)):
            add(block, f"{key}.{index}", color | about | {"default": stop})
        return
    if number := _form(schema, "integer", "number"):
        value, limits = _number(schema, number)
        about |= limits
    elif choices := schema.get("enum"):
        value = choices.index(default) if default in choices else 0
        about["items"] = [(json.dumps(choice), label(str(choice)), "") for choice in choices]
    else:
        value = bool(default)
    block[key] = value
    block.id_properties_ui(key).update(default=value, **about)


def _number(schema: Json, number: Json) -> tuple[Any, Json]:
    """The first value of a number, a vector or a colour, and how Blender is to show it."""
    kind = int if number["type"] == "integer" else float
    low, high = (kind(min(max(limit, -LARGEST), LARGEST)) for limit in _limits(number))
    default: Any = schema.get("default")
    parts = default if isinstance(default, list) else [default if isinstance(default, (int, float)) else 1]
    parts = [kind(min(max(part, low), high)) for part in parts]
    about: Json = {"min": low, "max": high, "soft_min": low, "soft_max": high}
    if _is_color(schema):
        about |= {"subtype": "COLOR", "soft_max": min(high, 1)}
    elif kind is float and low >= 0 and high <= 1:
        about["subtype"] = "FACTOR"
    vector = _form(schema, "array")
    return (parts * vector["maxItems"])[: vector["maxItems"]] if vector else parts[0], about


def _limits(number: Json) -> tuple[float, float]:
    return number.get("minimum", -LARGEST), number.get("maximum", LARGEST)


def add_picture(block: bpy.types.ID, key: str, schema: Json) -> None:
    block[key] = ""
    block.id_properties_ui(key).update(subtype="FILE_PATH", description=schema.get("description", ""))


def remove(block: bpy.types.ID, place: str) -> None:
    for key in stylised.keys(block, place):
        del block[key]


def move(block: bpy.types.ID, source: str, target: str) -> None:
    for key in stylised.keys(block, source):
        moved = target + key.removeprefix(source)
        block[moved] = block[key]
        block.id_properties_ui(moved).update_from(block.id_properties_ui(key))
        del block[key]


def next_item(block: bpy.types.ID, place: str) -> str:
    listed = stylised.items(block, place)
    return f"{place}.{int(listed[-1].rpartition('.')[2]) + 1 if listed else 0}"


def label(name: str) -> str:
    return name.replace("_", " ").title()
