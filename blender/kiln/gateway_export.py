"""Exports a saved file's frames, and sends them to a gateway. It takes the part of `kiln` in talking to export_service."""

import json
import os
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from . import export_service
from .context import Json
from .gateway import Gateway, GatewayError, write_json
from .gateway_upload import Upload

NO_COMPOSITOR = "the compositor is not applied to frames that are sent to a gateway; Render Animation applies it"


class GatewayChannel:
    def __init__(self, folder: Path, request: Json) -> None:
        self.folder = str(folder)
        self._request = request
        self._gateway = Gateway(Path(request["gateway"]))
        self._upload = Upload(self._gateway)
        self._frames = ""
        self._waiting: list[int] = []
        self._warnings: dict[str, None] = {}

    def send(self, message: Json) -> None:
        if "job" not in message:
            self._report([NO_COMPOSITOR] if "compositor_passes" in message else [])
            whole = "{first}-{last}x{step}".format(**message)
            self._frames = whole if self._request["frames"] == "all" else self._request["frames"]
            self._waiting = self._gateway.ask("GET", "frames", frames=self._frames)
            return
        frame = self._waiting.pop(0)
        self._report(message["problems"])
        self._warnings |= dict.fromkeys(message["warnings"])
        self._upload.add_frame(Path(message["job"]), str(frame), frame)

    def receive(self) -> Any:
        if not self._waiting:
            self._end({"upload": self._upload.finish(), "frames": self._frames, "warnings": list(self._warnings)})
        return {"frame": self._waiting[0], "name": "frame"}

    def refuse(self, cause: str) -> None:
        self._end({"error": f"{os.path.basename(self._request['file'])}: {cause}"})

    def guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except GatewayError as error:
            self._end({"error": str(error)})
        except Exception:
            self._end({"error": traceback.format_exc().strip()})

    def _report(self, problems: list[str]) -> None:
        if problems and not self._request["blender.ignore_problems"]:
            self.refuse(
                "\n".join([*problems, "To submit all the same, turn on Render Anyway in the Render properties."])
            )
        self._warnings |= dict.fromkeys(problems)

    def _end(self, result: Json) -> NoReturn:
        """The exporter waits inside a render, which has no other way out."""
        write_json(Path(self.folder) / "result.json", result)
        os._exit(0)


def main(folder: Path) -> None:
    request = json.loads((folder / "request.json").read_text())
    channel: Any = GatewayChannel(folder, request)
    wanted = {"file": request["file"], "scene": request["subscene"], "scripts": request["blender.scripts"]}
    channel.guarded(lambda: export_service.serve(channel, wanted | {"needs_camera": True, "compositor": True}))
