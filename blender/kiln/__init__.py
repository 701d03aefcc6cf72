"""Kiln for Blender: the add-on, and the exporter that `kiln render shot.blend` runs, which needs none of the interface."""

import importlib


def register() -> None:
    importlib.import_module(".registration", __package__).register()


def unregister() -> None:
    importlib.import_module(".registration", __package__).unregister()
