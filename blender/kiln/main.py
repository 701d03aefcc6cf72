"""The script that the `kiln` program runs in a Blender of its own. The two exchange lines of JSON over a socket.

Kiln is first told Blender's version, so this file must run in any Blender. Its first message then names the module of this
package whose serve() takes over.
"""

import importlib
import json
import os
import shutil
import socket
import sys
import traceback
from collections.abc import Callable
from typing import Any

import bpy

SOCKET = 3


class Channel:
    def __init__(self) -> None:
        os.set_inheritable(SOCKET, False)
        self._stream = socket.socket(fileno=SOCKET).makefile("rwb")
        self.folder = os.environ["KILN_SCRATCH"]

    def send(self, message: "dict[str, Any]") -> None:
        try:
            self._stream.write(json.dumps(message).encode() + b"\n")
            self._stream.flush()
        except OSError:
            self._leave()

    def receive(self) -> Any:
        try:
            return json.loads(self._stream.readline())
        except (OSError, ValueError):
            self._leave()

    def refuse(self, cause: str) -> None:
        """Tells Kiln that the user's input is at fault, and waits to be ended."""
        self.send({"refused": cause})
        self.receive()

    def guarded(self, work: "Callable[[], None]") -> None:
        """Runs `work`, and reports its exception. Blender would only print one that is raised in a callback."""
        try:
            work()
        except Exception:
            self.send({"failed": traceback.format_exc().strip()})
            self.receive()

    def _leave(self) -> None:
        """Kiln ends this process when it has finished with it, so it must have been killed, and cannot tidy up."""
        shutil.rmtree(self.folder, ignore_errors=True)
        os._exit(1)


def main() -> None:
    channel = Channel()
    channel.send({"version": list(bpy.app.version)})
    request = channel.receive()
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
    channel.guarded(lambda: importlib.import_module("kiln." + request["module"]).serve(channel, request))


if __name__ == "__main__":
    main()
