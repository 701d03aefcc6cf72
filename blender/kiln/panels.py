"""Kiln's render settings, and the panels of Blender and Cycles that it keeps."""

import contextlib
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

import bpy
from bl_ui import node_add_menu_shader

from . import program
from .program import KilnError

ENGINE = "KILN"
# Those whose settings mean nothing to Kiln.
LEFT_OUT = re.compile(
    r"preview|bake|debug|crypto|aov|light_?group|culling|passes_light|shading_caustics|gi_approximation"
    r"|performance_(?!threads|compositor)|sampling_(viewport|path_guiding|lights)|CYCLES_VIEW3D"
)
CHARACTER_WIDTH = 6.6
MOST_LINES = 12


class Settings(bpy.types.PropertyGroup):
    place: bpy.props.EnumProperty(  # type: ignore[valid-type]
        name="Render On",
        description="Where F12 and Render Animation run",
        items=[("LOCAL", "This Machine", ""), ("FARM", "Farm", "")],
    )
    ignore_problems: bpy.props.BoolProperty(  # type: ignore[valid-type]
        name="Render Anyway",
        description="Render, with warnings, a scene that lacks a texture or has something that Kiln does not support",
    )
    frames: bpy.props.StringProperty(  # type: ignore[valid-type]
        name="Frames", description="Such as 1-100x2 or 3,7-9. If this is empty, the scene's frame range"
    )
    priority: bpy.props.IntProperty(  # type: ignore[valid-type]
        name="Priority", description="Jobs of higher priority run first", soft_min=-10, soft_max=10
    )


class KilnPanel(bpy.types.Panel):
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.engine == ENGINE

    def split_column(self) -> bpy.types.UILayout:
        column = self.layout.column()
        column.use_property_split, column.use_property_decorate = True, False
        return column


class RenderPanel(KilnPanel):
    bl_idname = "KILN_PT_render"
    bl_label = "Kiln"
    bl_context = "render"
    # Only a panel without a header comes before those of Cycles.
    bl_options = {"HIDE_HEADER"}

    def draw(self, context: bpy.types.Context) -> None:
        try:
            (program.find if context.scene.kiln.place == "FARM" else program.find_kiln)()
        except KilnError as error:
            draw_message(self.layout, context, str(error))
        column = self.split_column()
        column.row().prop(context.scene.kiln, "place", expand=True)
        column.prop(context.scene.kiln, "ignore_problems")


def draw_message(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, *, is_error: bool = True) -> None:
    """Blender's labels do not wrap by themselves."""
    width = max(int(context.region.width / context.preferences.system.ui_scale / CHARACTER_WIDTH) - 10, 20)
    lines = [line for paragraph in text.splitlines() for line in textwrap.wrap(paragraph, width)]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES - 3 : -2] = ["…"]
    if lines:
        column = layout.column(align=True)
        column.label(text=lines[0], icon="ERROR" if is_error else "INFO", translate=False)
        for line in lines[1:]:
            column.label(text=line, icon="BLANK1", translate=False)


class AsCycles:
    """A context for the few parts of Blender's interface that ask for Cycles by name."""

    def __init__(self, context: bpy.types.Context) -> None:
        self._context = context
        self.engine = "CYCLES" if context.engine == ENGINE else context.engine

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


def _descendants(base: type) -> Iterator[Any]:
    for child in base.__subclasses__():
        yield child
        yield from _descendants(child)


def _unless_kiln(poll: Callable[[bpy.types.Context], bool]) -> Any:
    return classmethod(lambda _, context: context.engine != ENGINE and poll(context))


def keep_blenders_panels(undo: contextlib.ExitStack) -> None:
    def replace(owner: Any, name: str, value: Any) -> None:
        undo.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)

    for panel in _descendants(bpy.types.Panel):
        engines: set[str] = getattr(panel, "COMPAT_ENGINES", set())
        if "CYCLES" not in engines:
            continue
        if ENGINE not in engines:
            engines.add(ENGINE)
            undo.callback(engines.discard, ENGINE)
        # Cycles' panels share one set of engines, so only its poll can hide one of them.
        if LEFT_OUT.search(panel.__name__) and hasattr(panel, "poll"):
            replace(panel, "poll", _unless_kiln(panel.poll))
    # The panoramic lenses, and the nodes in the Add menu that only Cycles has.
    draw_lens, offers_nodes = bpy.types.DATA_PT_lens.draw, node_add_menu_shader.cycles_shader_nodes_poll
    replace(bpy.types.DATA_PT_lens, "draw", lambda panel, context: draw_lens(panel, AsCycles(context)))
    replace(node_add_menu_shader, "cycles_shader_nodes_poll", lambda context: offers_nodes(AsCycles(context)))
