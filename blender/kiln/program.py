"""Finds and runs the `kiln` program. Its arguments never pass through a shell."""

import functools
import json
import os
import shutil
import subprocess
from typing import Any

import bpy

from .context import Json


class KilnError(Exception):
    """Its message is for the artist."""


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__

    program: bpy.props.StringProperty(  # type: ignore[valid-type]
        name="Kiln Program", subtype="FILE_PATH", description="If this is empty, kiln is looked for on the PATH"
    )
    farm: bpy.props.StringProperty(  # type: ignore[valid-type]
        name="Farm",
        subtype="FILE_PATH",
        description="The client.json that `kiln server` wrote. If this is empty, KILN_FARM names it",
    )

    def draw(self, _: bpy.types.Context) -> None:
        self.layout.prop(self, "program")
        self.layout.prop(self, "farm")
        try:
            self.layout.label(text=f"Using {find()}", icon="CHECKMARK")
        except KilnError as error:
            self.layout.label(text=str(error), icon="ERROR")


def _preference(name: str) -> str:
    path = getattr(bpy.context.preferences.addons[__package__].preferences, name)
    return path and os.path.abspath(os.path.expanduser(bpy.path.abspath(path)))


def find() -> str:
    chosen = _preference("program")
    if found := shutil.which(chosen or "kiln"):
        return found
    cause = f'"{chosen}" is not a program' if chosen else "The kiln program is not on the PATH"
    raise KilnError(f"{cause}. Choose it in Preferences > Add-ons > Kiln.")


def farm_option() -> str:
    if file := _preference("farm") or os.environ.get("KILN_FARM"):
        return f"--farm={os.path.abspath(file)}"
    raise KilnError("No farm is set. Choose its client.json in Preferences > Add-ons > Kiln.")


def start(arguments: list[str], **options: Any) -> subprocess.Popen[bytes]:
    """Only --farm sends it to a farm, and a .blend is opened by this same Blender."""
    variables = {name: value for name, value in os.environ.items() if name != "KILN_FARM"}
    variables["KILN_BLENDER"] = bpy.app.binary_path
    try:
        return subprocess.Popen([find(), *arguments], stdin=subprocess.DEVNULL, env=variables, **options)
    except OSError as error:
        raise KilnError(f"Kiln cannot be started: {error}") from error


def messages(errors: bytes) -> str:
    """What the program said, without its name."""
    return "\n".join(line.removeprefix("kiln: ") for line in errors.decode(errors="replace").splitlines())


def failure(status: int, errors: bytes) -> KilnError:
    return KilnError(messages(errors) or f"Kiln ended with status {status}")


def family(name: str) -> dict[str, Json]:
    """The JSON Schema of each material, or of each effect."""
    program = find()
    schema = _schema(program, os.path.getmtime(program))
    if isinstance(schema, str):
        raise KilnError(schema)
    return {member["title"]: member for member in schema["$defs"][name]["anyOf"] if "title" in member}


@functools.lru_cache(maxsize=1)
def _schema(program: str, _modified: float) -> Json | str:
    """A failure is remembered too, since panels ask each time that they are drawn."""
    process = start(["describe", "--schema"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    try:
        return json.loads(process.communicate(timeout=10)[0])
    except (subprocess.TimeoutExpired, ValueError):
        process.kill()
        return f'"{program}" did not describe its shaders. Is it Kiln?'
