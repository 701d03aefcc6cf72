"""The render engine: exports a frame, runs `kiln render --stream` on it, and shows its tiles as they land."""

import contextlib
import json
import queue
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import IO

import bpy
import numpy as np

from . import program, render_passes
from .compositor import Compositor
from .context import Json
from .export import export_frame
from .program import KilnError

# Seconds between looks at the Esc key, and that Kiln has to withdraw its job from a farm.
POLL, GRACE = 0.05, 10

Event = tuple[Json, bytes]


class KilnEngine(render_passes.PassEngine):
    bl_idname = "KILN"
    bl_label = "Kiln"
    bl_use_eevee_viewport = True
    in_blender = True

    def render(self, depsgraph: bpy.types.Depsgraph) -> None:
        try:
            with tempfile.TemporaryDirectory(prefix="kiln-") as folder:
                self._run(self._prepare(depsgraph, Path(folder)), depsgraph)
        except KilnError as error:
            self.report({"ERROR"}, str(error))
            # This also ends an animation.
            self.error_set(" ".join(str(error).split()))

    def _prepare(self, depsgraph: bpy.types.Depsgraph, folder: Path) -> list[str]:
        """Exports the frame, and returns the arguments that render it."""
        scene, layer = depsgraph.scene, depsgraph.view_layer
        program.find()
        options = [program.farm_option(), f"--priority={scene.kiln.priority}"] if scene.kiln.place == "FARM" else []
        if scene.render.threads_mode == "FIXED":
            options.append(f"--threads={scene.render.threads}")
        self.update_stats("", "Exporting")
        name = Path(bpy.data.filepath).stem or "untitled"
        exported = export_frame(self, depsgraph, folder, name, with_tone_map=False)
        problems = exported.problems + Compositor(scene, layer, in_blender=True).problems
        if problems and not scene.kiln.ignore_problems:
            raise KilnError(
                "\n".join([*problems, "To render all the same, turn on Render Anyway in the Render properties."])
            )
        for warning in problems + exported.warnings:
            self.report({"WARNING"}, warning)
        passes = render_passes.needed_for(render_passes.enabled(layer, in_blender=True).values())
        return ["render", str(exported.job), "--stream", f"--set=passes={json.dumps(passes)}", *options]

    def _run(self, arguments: list[str], depsgraph: bpy.types.Depsgraph) -> None:
        canvas = render_passes.Canvas(self, depsgraph)
        events: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        self.update_stats("", "Starting Kiln")
        with tempfile.TemporaryFile() as errors:
            process = program.start(arguments, stdout=subprocess.PIPE, stderr=errors)
            threading.Thread(target=_read_events, args=(process.stdout, events), daemon=True).start()
            try:
                if not self._show_all(events, canvas):
                    return
                status = process.wait()
            finally:
                _stop(process)
            errors.seek(0)
            said = errors.read()
        if status != 0:
            raise program.failure(status, said)
        for line in program.messages(said).splitlines():
            if line.startswith("warning: "):
                self.report({"WARNING"}, line.removeprefix("warning: "))

    def _show_all(self, events: "queue.SimpleQueue[Event | None]", canvas: render_passes.Canvas) -> bool:
        """False if the artist stopped it."""
        while not self.test_break():
            try:
                event = events.get(timeout=POLL)
            except queue.Empty:
                continue
            if event is None:
                return True
            line, pixels = event
            if "channels" in line:
                planes = np.frombuffer(pixels, np.float32).reshape(-1, line["size"][1], line["size"][0])
                canvas.show(line["position"][0], line["position"][1], line["channels"], planes)
            else:
                self.update_progress(line["progress"])
                self.update_stats(
                    "", line.get("note") or f"Kiln: {line['ran'] + line['cached']} of {line['tasks']} tasks"
                )
        return False


def _read_events(stream: IO[bytes], events: "queue.SimpleQueue[Event | None]") -> None:
    with stream, contextlib.suppress(ValueError):
        while text := stream.readline():
            line = json.loads(text)
            size = 4 * line["size"][0] * line["size"][1] * len(line["channels"]) if "channels" in line else 0
            if len(pixels := stream.read(size)) == size:
                events.put((line, pixels))
    events.put(None)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Does not wait, since a farm may be slow to answer."""

    def reap() -> None:
        try:
            process.wait(GRACE)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()

    process.terminate()
    threading.Thread(target=reap, daemon=True).start()
