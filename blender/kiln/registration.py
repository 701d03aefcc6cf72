"""Adds the engine, its settings and its panels to Blender, and takes them away again."""

import contextlib

import addon_utils
import bpy

from . import engine, farm, panels, program, stylised_panels

CLASSES = (
    program.Connect,
    program.Disconnect,
    program.Preferences,
    engine.KilnEngine,
    panels.Settings,
    panels.RenderPanel,
    farm.Submit,
    farm.JobAction,
    farm.FarmPanel,
    stylised_panels.Edit,
    stylised_panels.ShaderMenu,
    stylised_panels.EffectMenu,
    stylised_panels.ShaderPanel,
    stylised_panels.EffectsPanel,
)

_undo = contextlib.ExitStack()


def register() -> None:
    # Kiln renders by Cycles' settings, and shows them in its panels.
    if not addon_utils.check("cycles")[1]:
        addon_utils.enable("cycles", default_set=True)
    for one in CLASSES:
        bpy.utils.register_class(one)
        _undo.callback(bpy.utils.unregister_class, one)
    bpy.types.Scene.kiln = bpy.props.PointerProperty(type=panels.Settings)
    _undo.callback(delattr, bpy.types.Scene, "kiln")
    # It is not saved with the scene, so that no file can turn it on for itself.
    bpy.types.WindowManager.kiln_scripts = bpy.props.BoolProperty(
        name="Run the File's Scripts",
        description="Let its Python scripts and drivers run while its frames are exported",
    )
    _undo.callback(delattr, bpy.types.WindowManager, "kiln_scripts")
    panels.keep_blenders_panels(_undo)


def unregister() -> None:
    if bpy.app.timers.is_registered(farm.poll):
        bpy.app.timers.unregister(farm.poll)
    _undo.close()
