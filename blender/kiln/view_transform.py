"""The scene's view transform, as the "tonemap" of a job."""

from .context import Export, Json


def tone_map(export: Export) -> Json:
    view = export.scene.view_settings
    return {"type": "standard" if view.view_transform == "Standard" else "agx", "exposure": view.exposure}
