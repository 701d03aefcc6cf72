"""Light linking and shadow linking. Each collection becomes an object attribute, which is 1 for the objects in force."""

from typing import Any
from weakref import WeakKeyDictionary

import bpy

from .context import Export, Json, named

MOST_SETS = 32
# A job's keys for a light's two collections. An emissive mesh has the attribute ".link_KEY:SET" instead.
ROLES = {"receivers": "receiver_collection", "blockers": "blocker_collection"}

# For each frame and each set: whether the objects that its collection lists are included. None stands for the rest.
_sets: WeakKeyDictionary[Export, dict[str, dict[bpy.types.Object | None, bool]]] = WeakKeyDictionary()


def links_of(export: Export, emitter: bpy.types.Object) -> Json:
    links = {}
    for key, collection in _collections(emitter).items():
        name = links[key] = _name(collection)
        sets = _sets.setdefault(export, {})
        if name not in sets:
            sets[name] = _members(collection)
            export.need_object_attribute(name)
            if len(sets) > MOST_SETS:
                export.problem(named("object", emitter), f"lights are linked to over {MOST_SETS} collections")
        if list(sets).index(name) >= MOST_SETS:
            del links[key]
    return links


def link_meshes(export: Export) -> None:
    for block in export.depsgraph.ids:
        if isinstance(block, bpy.types.Object) and block.type != "LIGHT":
            for key, name in links_of(export, block).items():
                export.need_object_attribute(f".link_{key}:{name}")


def link_value(export: Export, name: str, instance: Any) -> float:
    """The value of one of these attributes, for anything that has an `object` and a `parent`."""
    if (members := _sets[export].get(name)) is None:
        return float(any(name == f".link_{key}:{_name(one)}" for key, one in _collections(instance.object).items()))
    parent = instance.parent and instance.parent.original
    return float(members.get(parent if parent and parent in members else instance.object.original, members[None]))


def _name(collection: bpy.types.Collection) -> str:
    return f".link:{collection.name_full}"


def _collections(emitter: bpy.types.Object) -> dict[str, bpy.types.Collection]:
    linking = emitter.original.light_linking
    return {key: collection for key, role in ROLES.items() if (collection := getattr(linking, role)) is not None}


def _members(collection: bpy.types.Collection) -> dict[bpy.types.Object | None, bool]:
    members: dict[bpy.types.Object | None, bool] = {}
    for child, entry in zip(collection.children, collection.collection_children, strict=True):
        members |= dict.fromkeys(child.all_objects, entry.light_linking.link_state == "INCLUDE")
    for member, entry in zip(collection.objects, collection.collection_objects, strict=True):
        members[member] = entry.light_linking.link_state == "INCLUDE"
    # A collection that only excludes leaves all other objects in.
    members[None] = not any(members.values())
    return members
