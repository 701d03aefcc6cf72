"""Finds and runs the `kiln` program, or its stand-in for a gateway. Their arguments never pass through a shell."""

import functools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import bpy

from .context import Json
from .gateway import Gateway, GatewayError

STAND_IN = str(Path(__file__).with_name("gateway_main.py"))
GATEWAY_OPTION = "--gateway="


class KilnError(Exception):
    """Its message is for the artist."""


def _sign_in_file() -> Path:
    """It is not among the preferences, which get copied from desk to desk."""
    return Path(bpy.utils.user_resource("CONFIG", path="kiln")) / "gateway.json"


class Connect(bpy.types.Operator):
    """Use the farm through its dashboard, with no need for the kiln program"""

    bl_idname = "kiln.connect"
    bl_label = "Connect with a Link"
    bl_options = {"INTERNAL"}

    link: bpy.props.StringProperty(  # type: ignore[valid-type]
        name="Link", description="From your name in the dashboard", options={"SKIP_SAVE"}
    )

    def invoke(self, context: bpy.types.Context, _: bpy.types.Event) -> set[str]:
        if "/sign-in?ticket=" in (copied := context.window_manager.clipboard):
            self.link = copied
        return context.window_manager.invoke_props_dialog(self, width=420)

    def execute(self, _: bpy.types.Context) -> set[str]:
        try:
            _sign_in_file().parent.mkdir(parents=True, exist_ok=True)
            gateway = Gateway.connect(self.link, _sign_in_file())
        except (GatewayError, OSError) as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Connected to {gateway.origin}")
        return {"FINISHED"}


class Disconnect(bpy.types.Operator):
    """Forget the link"""

    bl_idname = "kiln.disconnect"
    bl_label = "Disconnect"
    bl_options = {"INTERNAL"}

    def execute(self, _: bpy.types.Context) -> set[str]:
        _sign_in_file().unlink(missing_ok=True)
        return {"FINISHED"}


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__

    program: bpy.props.StringProperty(  # type: ignore[valid-type]
        name="Kiln Program", subtype="FILE_PATH", description="If this is empty, kiln is looked for on the PATH"
    )
    farm: bpy.props.StringProperty(  # type: ignore[valid-type]
        name="Join File",
        subtype="FILE_PATH",
        description="The client.json that `kiln server` wrote. If this is empty, KILN_FARM names it. A link comes first",
    )

    def draw(self, _: bpy.types.Context) -> None:
        row = self.layout.row()
        if _sign_in_file().exists():
            row.label(text=f"Connected to {Gateway(_sign_in_file()).origin}", icon="LINKED")
            row.operator(Disconnect.bl_idname)
        row.operator(Connect.bl_idname)
        self.layout.prop(self, "program")
        self.layout.prop(self, "farm")
        try:
            self.layout.label(text=f"Using {find_kiln()}", icon="CHECKMARK")
        except KilnError as error:
            self.layout.label(text=str(error), icon="INFO" if _sign_in_file().exists() else "ERROR")


def _preference(name: str) -> str:
    path = getattr(bpy.context.preferences.addons[__package__].preferences, name)
    return path and os.path.abspath(os.path.expanduser(bpy.path.abspath(path)))


def find_kiln() -> str:
    chosen = _preference("program")
    if found := shutil.which(chosen or "kiln"):
        return found
    cause = f'"{chosen}" is not a program' if chosen else "The kiln program is not on the PATH"
    other = "set Render On to Farm" if _sign_in_file().exists() else "connect to a farm with a link"
    raise KilnError(f"{cause}. Choose it in Preferences > Add-ons > Kiln, or {other}.")


def find() -> str:
    """The program, or else the file of a gateway's sign-in."""
    try:
        return find_kiln()
    except KilnError:
        if not _sign_in_file().exists():
            raise
        return str(_sign_in_file())


def farm_option() -> str:
    if _sign_in_file().exists():
        return f"{GATEWAY_OPTION}{_sign_in_file()}"
    if file := _preference("farm") or os.environ.get("KILN_FARM"):
        return f"--farm={os.path.abspath(file)}"
    raise KilnError("No farm is set. Connect with a link, or choose a client.json, in Preferences > Add-ons > Kiln.")


def start(arguments: list[str], **options: Any) -> subprocess.Popen[bytes]:
    """Only farm_option() sends it to a farm, and a .blend is opened by this same Blender."""
    variables = {name: value for name, value in os.environ.items() if name != "KILN_FARM"}
    variables["KILN_BLENDER"] = bpy.app.binary_path
    is_for_gateway = any(word.startswith(GATEWAY_OPTION) for word in arguments)
    command = [sys.executable, "-I", "-X", "utf8", STAND_IN] if is_for_gateway else [find_kiln()]
    # On Windows, a console would open for each.
    options["creationflags"] = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    try:
        return subprocess.Popen([*command, *arguments], stdin=subprocess.DEVNULL, env=variables, **options)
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
    where = [farm_option()] if program == str(_sign_in_file()) else []
    process = start(["describe", "--schema", *where], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    try:
        return json.loads(process.communicate(timeout=10)[0])
    except (subprocess.TimeoutExpired, ValueError):
        process.kill()
        if where:
            return "The farm did not describe its shaders. Connect to it again."
        return f'"{program}" did not describe its shaders. Is it Kiln?'
