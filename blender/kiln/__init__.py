"""Kiln for Blender."""
