"""The panels that give a material one of Kiln's stylised shaders, and a scene its post effects."""

from typing import Any

import bpy

from . import controls, program, stylised
from .context import Json
from .panels import KilnPanel, RenderPanel, draw_message
from .program import KilnError
from .stylised import POST, SHADER

# Blender's own nodes do the work of these.
NOT_STYLISED = ("graph", "pbr")
NODES = "Blender's Nodes"


def _block(context: bpy.types.Context, place: str) -> bpy.types.ID:
    if place.startswith(POST):
        return context.scene
    return getattr(context, "material", None) or context.object.active_material


def _members(place: str) -> dict[str, Json]:
    family = program.family("effect" if place.startswith(POST) else "material")
    return {name: member for name, member in family.items() if name not in NOT_STYLISED}


class Edit(bpy.types.Operator):
    bl_idname = "kiln.edit"
    bl_label = "Kiln"
    bl_options = {"INTERNAL", "UNDO"}

    HINTS = {
        "choose": "Use the material's nodes",
        "remove": "Remove this",
        "raise": "Apply this effect earlier",
        "set": "Give this a value",
        "picture": "Switch between a value and a picture",
        "extend": "Add a colour",
    }

    action: bpy.props.EnumProperty(items=[(name, name, "") for name in HINTS])  # type: ignore[valid-type]
    # Of a shader or an effect.
    place: bpy.props.StringProperty()  # type: ignore[valid-type]
    # The type to choose, or the parameter to edit.
    subject: bpy.props.StringProperty()  # type: ignore[valid-type]

    @classmethod
    def description(cls, _: bpy.types.Context, properties: Any) -> str:
        if properties.action == "choose" and properties.subject:
            return _members(properties.place)[properties.subject]["description"].removesuffix(".")
        return cls.HINTS[properties.action]

    def execute(self, context: bpy.types.Context) -> set[str]:
        block = _block(context, self.place)
        if self.action == "choose":
            controls.remove(block, self.place)
            if self.subject:
                controls.add_member(block, self.place, _members(self.place)[self.subject])
        elif self.action == "remove":
            controls.remove(block, f"{self.place}.{self.subject}".removesuffix("."))
        elif self.action == "raise":
            effects, spare = stylised.items(block, POST), controls.next_item(block, POST)
            before = effects[effects.index(self.place) - 1]
            for source, target in ((before, spare), (self.place, before), (spare, self.place)):
                controls.move(block, source, target)
        else:
            self._edit_parameter(block, f"{self.place}.{self.subject}")
        block.update_tag()
        return {"FINISHED"}

    def _edit_parameter(self, block: bpy.types.ID, key: str) -> None:
        schema = _members(self.place)[block[f"{self.place}.type"]]["properties"][self.subject]
        if self.action == "extend" and (color := controls.ramp_color(schema)):
            controls.add(block, controls.next_item(block, key), color)
            return
        wants_picture = self.action == "picture" and not isinstance(block.get(key), str)
        controls.remove(block, key)
        (controls.add_picture if wants_picture else controls.add)(block, key, schema)


def _button(layout: bpy.types.UILayout, action: str, place: str, subject: str = "", **look: Any) -> None:
    button = layout.operator(Edit.bl_idname, **{"text": "", **look})
    button.action, button.place, button.subject = action, place, subject


def _labelled_row(layout: bpy.types.UILayout, label: str) -> bpy.types.UILayout:
    halves = layout.split(factor=0.4)
    title = halves.row()
    title.alignment = "RIGHT"
    title.label(text=label)
    return halves.row(align=True)


def _draw_parameters(layout: bpy.types.UILayout, block: bpy.types.ID, place: str, parameters: dict[str, Json]) -> None:
    for name, schema in parameters.items():
        key = f"{place}.{name}"
        row = _labelled_row(layout, controls.label(name))
        if stops := stylised.items(block, key):
            for stop in stops:
                row.prop(block, f'["{stop}"]', text="")
            _button(row, "extend", place, name, icon="ADD")
            if len(stops) > 1:
                _button(row, "remove", place, stops[-1].removeprefix(f"{place}."), icon="REMOVE")
            continue
        if key in block:
            row.prop(block, f'["{key}"]', text="")
        else:
            _button(row, "set", place, name, text="Set")
        if controls.takes_picture(schema):
            _button(row, "picture", place, name, icon="IMAGE_DATA", depress=isinstance(block.get(key), str))
        if key in block and "default" not in schema:
            _button(row, "remove", place, name, icon="X")


class ShaderMenu(bpy.types.Menu):
    bl_idname = "KILN_MT_shaders"
    bl_label = "Shader"

    def draw(self, _: bpy.types.Context) -> None:
        _button(self.layout, "choose", SHADER, text=NODES)
        self.layout.separator()
        for name in _members(SHADER):
            _button(self.layout, "choose", SHADER, name, text=controls.label(name))


class EffectMenu(bpy.types.Menu):
    bl_idname = "KILN_MT_effects"
    bl_label = "Add Effect"

    def draw(self, context: bpy.types.Context) -> None:
        for name in _members(POST):
            _button(self.layout, "choose", controls.next_item(context.scene, POST), name, text=controls.label(name))


class ShaderPanel(KilnPanel):
    bl_idname = "KILN_PT_shader"
    bl_label = "Kiln Shader"
    bl_context = "material"
    bl_options = {"HIDE_HEADER"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and context.material is not None

    def draw(self, context: bpy.types.Context) -> None:
        layout, material = self.layout, context.material
        try:
            members = _members(SHADER)
        except KilnError as error:
            draw_message(layout, context, str(error))
            return
        chosen = material.get(f"{SHADER}.type")
        _labelled_row(layout, self.bl_label).menu(
            ShaderMenu.bl_idname, text=controls.label(chosen) if chosen else NODES
        )
        if chosen not in members:
            return
        parameters = controls.parameters(members[chosen])
        common = {
            name: one for name, one in parameters.items() if all(name in m["properties"] for m in members.values())
        }
        _draw_parameters(
            layout, material, SHADER, {name: one for name, one in parameters.items() if name not in common}
        )
        header, body = layout.panel("kiln_surface", default_closed=True)
        header.label(text="Alpha and Normals")
        if body:
            _draw_parameters(body, material, SHADER, common)


class EffectsPanel(KilnPanel):
    bl_idname = "KILN_PT_effects"
    bl_label = "Post Effects"
    bl_parent_id = RenderPanel.bl_idname

    def draw(self, context: bpy.types.Context) -> None:
        layout, scene = self.layout, context.scene
        try:
            members = _members(POST)
        except KilnError as error:
            draw_message(layout, context, str(error))
            return
        layout.menu(EffectMenu.bl_idname, icon="ADD")
        for index, place in enumerate(stylised.items(scene, POST)):
            chosen, box = scene.get(f"{place}.type", ""), layout.box()
            header = box.row(align=True)
            header.label(text=controls.label(chosen))
            if index > 0:
                _button(header, "raise", place, icon="TRIA_UP", emboss=False)
            _button(header, "remove", place, icon="X", emboss=False)
            if chosen in members:
                _draw_parameters(box.column(), scene, place, controls.parameters(members[chosen]))
