"""The Farm panel: submits frames, and lists, steers and fetches jobs. Each command runs beside the interface."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from . import program
from .context import Json
from .panels import KilnPanel, RenderPanel, draw_message
from .program import KilnError

# Seconds between looks at the running commands, and between lists of jobs while the panel is open.
POLL, REFRESH = 0.2, 3
MOST_JOBS_SHOWN = 8
EXTENSIONS = {"PNG": ".png", "JPEG": ".jpg", "OPEN_EXR": ".exr", "OPEN_EXR_MULTILAYER": ".exr", "FFMPEG": ".mp4"}
ACTIONS = {
    "fetch": ("IMPORT", "Write the job's frames, as they finish"),
    "pause": ("PAUSE", "Start no more of the job's tasks"),
    "resume": ("PLAY", "Carry on with the job"),
    "retry": ("FILE_REFRESH", "Run the job again, keeping its finished tasks"),
    "cancel": ("X", "Stop the job"),
}
ACTIONS_BY_STATE = {"paused": ("resume", "cancel"), "failed": ("retry",), "cancelled": ("retry",), "done": ("fetch",)}


class Command:
    """A run of `kiln --json`, or of its stand-in, on the farm. It outlives Blender if need be, so its output goes to files."""

    def __init__(self, arguments: list[str], on_success: Callable[[Any], str]) -> None:
        self.on_success = on_success
        self._output, self._errors = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        # The files of a job from another machine go in the current folder.
        folder = os.path.dirname(bpy.data.filepath) or Path.home()
        words = [*arguments, "--json", "--quiet", program.farm_option()]
        self.process: subprocess.Popen[bytes] = program.start(
            words, stdout=self._output, stderr=self._errors, cwd=folder
        )

    def finish(self) -> str:
        """Once it has ended, returns what to tell the artist, or raises it."""
        with self._output, self._errors:
            self._output.seek(0)
            self._errors.seek(0)
            output, errors = self._output.read(), self._errors.read()
        if self.process.returncode != 0:
            raise program.failure(self.process.returncode, errors)
        return f"{self.on_success(json.loads(output))}\n{program.messages(errors)}".strip()


class Farm:
    """What the panel knows."""

    def __init__(self) -> None:
        self.jobs: list[Json] = []
        self.running: dict[str, Command] = {}
        # What the list and the artist's last command had to say, and whether it was an error.
        self.notes: dict[str, tuple[str, bool]] = {}
        self._listed = -float("inf")

    def run(self, title: str, arguments: list[str], on_success: Callable[[Any], str]) -> None:
        if title not in self.running:
            self.running[title] = Command(arguments, on_success)
        if not bpy.app.timers.is_registered(poll):
            bpy.app.timers.register(poll, persistent=True)

    def refresh_if_stale(self) -> None:
        if time.monotonic() > self._listed + REFRESH:
            self.run("", ["jobs"], self._keep_jobs)

    def _keep_jobs(self, jobs: list[Json]) -> str:
        self.jobs = jobs
        return ""

    def poll(self) -> float | None:
        ended = [title for title, command in self.running.items() if command.process.poll() is not None]
        for title in ended:
            topic = "command" if title else "list"
            self._listed = -float("inf") if title else time.monotonic()
            try:
                self.notes[topic] = self.running.pop(title).finish(), False
            except (KilnError, ValueError) as error:
                self.notes[topic] = str(error), True
        is_stale = not self.running and time.monotonic() > self._listed + REFRESH
        # Drawing the panel starts the next refresh, so they stop when it is closed.
        if ended or is_stale:
            for window in bpy.context.window_manager.windows:
                for area in window.screen.areas:
                    if area.type == "PROPERTIES":
                        area.tag_redraw()
        return None if is_stale else POLL


FARM = Farm()


def poll() -> float | None:
    return FARM.poll()


def output_pattern(render: bpy.types.RenderSettings) -> str:
    """The files that Blender itself would write, as Kiln's -o names them."""
    if not (extension := EXTENSIONS.get(render.image_settings.file_format)):
        raise KilnError("Kiln writes PNG, JPEG, OpenEXR and MP4 video. Choose one of those in the Output properties.")
    first, other = (render.frame_path(frame=number) for number in (1, 222222))
    if not render.is_movie_format:
        start = len(os.path.commonprefix([first, other]))
        end = len(first) - len(os.path.commonprefix([first[::-1], other[::-1]]))
        first = first[:start] + "#" * max(end - start, 2) + first[end:]
    return os.path.abspath((os.path.splitext(first)[0] if render.use_file_extension else first) + extension)


class Submit(bpy.types.Operator):
    """Save the file, and send its frames to the farm"""

    bl_idname = "kiln.submit"
    bl_label = "Save and Submit"

    @classmethod
    def poll(cls, _: bpy.types.Context) -> bool:
        cls.poll_message_set("Save the file first" if not bpy.data.filepath else "The last job is still being sent")
        return bool(bpy.data.filepath) and "Submitting" not in FARM.running

    def execute(self, context: bpy.types.Context) -> set[str]:
        scene = context.scene
        settings = {
            "subscene": scene.name,
            "frames": scene.kiln.frames.strip() or "all",
            "blender.ignore_problems": scene.kiln.ignore_problems,
            "blender.scripts": context.window_manager.kiln_scripts,
        }
        arguments = ["render", bpy.data.filepath, "--detach", f"--priority={scene.kiln.priority}"]
        arguments += [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
        try:
            arguments.append(f"--output={output_pattern(scene.render)}")
            # Nothing is saved for a job that cannot be sent.
            program.find()
            program.farm_option()
            bpy.ops.wm.save_mainfile()
            FARM.run("Submitting", arguments, lambda job: f"Submitted job {job['id']}.")
        except KilnError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class JobAction(bpy.types.Operator):
    bl_idname = "kiln.job_action"
    bl_label = "Kiln Job"
    bl_options = {"INTERNAL"}

    job: bpy.props.IntProperty()  # type: ignore[valid-type]
    action: bpy.props.EnumProperty(items=[(name, name, "") for name in ACTIONS])  # type: ignore[valid-type]

    @classmethod
    def description(cls, _: bpy.types.Context, properties: Any) -> str:
        return ACTIONS[properties.action][1]

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if self.action == "cancel":
            return context.window_manager.invoke_confirm(self, event, title=f"Stop job {self.job}?")
        return self.execute(context)

    def execute(self, _: bpy.types.Context) -> set[str]:
        title = f"{'Fetching' if self.action == 'fetch' else 'Changing'} job {self.job}"
        try:
            FARM.run(title, [self.action, str(self.job)], _files_written)
        except KilnError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


def _files_written(report: Json) -> str:
    if not (files := report.get("files")):
        return ""
    return f"Wrote {files[0]}" + (f" and {len(files) - 1} more." if len(files) > 1 else "")


class FarmPanel(KilnPanel):
    bl_idname = "KILN_PT_farm"
    bl_label = "Farm"
    bl_parent_id = RenderPanel.bl_idname

    def draw(self, context: bpy.types.Context) -> None:
        layout, scene = self.layout, context.scene
        try:
            program.farm_option()
            FARM.refresh_if_stale()
        except KilnError as error:
            draw_message(layout, context, str(error))
            layout.operator(program.Connect.bl_idname, icon="LINKED")
            return
        column = self.split_column()
        column.prop(scene.kiln, "frames", placeholder=f"{scene.frame_start}-{scene.frame_end}")
        column.prop(scene.kiln, "priority")
        column.prop(context.window_manager, "kiln_scripts")
        layout.operator(Submit.bl_idname, icon="RENDER_ANIMATION")
        for title in filter(None, FARM.running):
            layout.label(text=f"{title}…", icon="TIME")
        for text, is_error in FARM.notes.values():
            draw_message(layout, context, text, is_error=is_error)
        for job in FARM.jobs[::-1][:MOST_JOBS_SHOWN]:
            _draw_job(layout, context, job)


def _draw_job(layout: bpy.types.UILayout, context: bpy.types.Context, job: Json) -> None:
    halves = layout.split(factor=0.45)
    halves.label(text=f"{job['id']}  {job['name']}", translate=False)
    row = halves.row(align=True)
    state = "fetched" if job["fetched"] else job["state"]
    row.progress(factor=job["progress"], text=f"{job['progress']:.0%}" if state == "running" else state)
    for action in ACTIONS_BY_STATE.get(job["state"], ("fetch", "pause", "cancel")):
        button = row.operator(JobAction.bl_idname, text="", icon=ACTIONS[action][0])
        button.job, button.action = job["id"], action
    draw_message(layout, context, job.get("note") or "", is_error=job["state"] == "failed")
