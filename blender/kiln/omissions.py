"""Reports what a scene or an object has that Kiln does not render, and what is missing from the file."""

import bpy

from .context import Export, named

SCRIPTS_ADVICE = "if you trust the file, add --set blender.scripts=true"


def report(export: Export) -> None:
    _report_settings(export)
    for block in export.depsgraph.ids:
        if (original := block.original).is_missing:
            file = bpy.path.abspath(original.library.filepath)
            where = f'{original.bl_rna.name.lower()} "{original.name}"'
            export.problem(where, f'it is linked from "{file}", which is missing or does not have it')
    if bpy.app.autoexec_fail:
        _report_scripts(export)


def report_object(export: Export, instance: bpy.types.DepsgraphObjectInstance) -> None:
    own, layer = instance.object, export.view_layer

    def refuse(what: str) -> None:
        export.problem(named("object", instance.instance_object or own), f"Kiln does not render {what}")

    if not instance.show_self:
        return
    if own.type in ("GPENCIL", "GREASEPENCIL") and own.data.layers and getattr(layer, "use_grease_pencil", True):
        refuse("Grease Pencil")
    elif own.type == "MESH":
        _report_shadows(export, instance)


def _report_shadows(export: Export, instance: bpy.types.DepsgraphObjectInstance) -> None:
    own = instance.object
    # The setting has moved from Cycles' own to the object, and the old one then has no effect.
    if getattr(own, "shadow_terminator_shading_offset", own.cycles.shadow_terminator_offset) > 0:
        export.warn(named("object", own), "Kiln has no Shading Offset for the shadow terminator")


def _report_settings(export: Export) -> None:
    scene, layer = export.scene, export.view_layer
    render, cycles = scene.render, scene.cycles
    colors = getattr(bpy.data, "colorspace", None)
    unsupported = {
        "Freestyle": render.use_freestyle and layer.use_freestyle and layer.freestyle_settings.linesets,
        "Stereoscopy": render.use_multiview,
        "Fast GI Approximation": cycles.use_fast_gi,
        "Transparent Glass": render.film_transparent and cycles.film_transparent_glass,
        "working space but Linear Rec.709": colors and colors.working_space != "Linear Rec.709",
    }
    where = named("scene", scene)
    for feature in (feature for feature, is_on in unsupported.items() if is_on):
        export.problem(where, f"Kiln has no {feature}")

    editor = export.depsgraph.scene.sequence_editor
    strips = editor and (editor.strips if hasattr(editor, "strips") else editor.sequences)
    ignored = {
        "the video sequencer": render.use_sequencer
        and any(not one.mute and one.type != "SOUND" for one in strips or ()),
        "Burn Into Image": render.use_stamp,
        "Time Limit": cycles.time_limit > 0,
        "Culling": render.use_simplify and (cycles.use_camera_cull or cycles.use_distance_cull),
    }
    for feature in (feature for feature, is_on in ignored.items() if is_on):
        export.warn(where, f"Kiln renders it without {feature}")


def _report_scripts(export: Export) -> None:
    """Blender marks a driver that it would not run as invalid."""
    for block in export.depsgraph.ids:
        for part in (block, getattr(block, "node_tree", None)):
            motion = getattr(part, "animation_data", None)
            for curve in motion.drivers if motion else ():
                driver = curve.driver
                if driver.type == "SCRIPTED" and not (driver.is_valid or driver.is_simple_expression or curve.mute):
                    cause = f"the driver of {curve.data_path} needs the file's scripts; {SCRIPTS_ADVICE}"
                    export.problem(named(block.bl_rna.name.lower(), block), cause)
    for text in bpy.data.texts:
        if text.use_module:
            export.warn(named("script", text), f"it was not run; {SCRIPTS_ADVICE}")
