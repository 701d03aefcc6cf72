"""Runs `kiln` on saved files, and on a farm of the test's own."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import bpy

import harness


def wait_until(is_ready: Callable[[], Any], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not is_ready():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.02)


class Case(harness.Case):
    def setUp(self) -> None:
        super().setUp()
        self.enterContext(
            mock.patch.dict(os.environ, KILN_HOME=str(self.folder / "home"), KILN_BLENDER=bpy.app.binary_path)
        )
        os.environ.pop("KILN_FARM", None)

    def kiln(self, *words: Any, status: int = 0, **variables: str) -> subprocess.CompletedProcess[str]:
        command = [harness.KILN, *map(str, words)]
        done = subprocess.run(
            command, capture_output=True, text=True, cwd=self.folder, env=os.environ | variables, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def save(self, name: str = "shot.blend") -> Path:
        bpy.ops.wm.save_as_mainfile(filepath=str(self.folder / name))
        return self.folder / name

    def start_farm(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        self._serve("server", "--listen", address)
        wait_until(lambda: any((self.folder / "server").rglob("client.json")))
        self.farm = next((self.folder / "server").rglob("client.json"))
        wait_until(self.farm.with_name("worker.json").exists)

    def add_worker(self) -> None:
        self._serve("worker", "--farm", str(self.farm.with_name("worker.json")), "--threads", "1")

    def start_gateway(self) -> str:
        """Returns a link to it, which is over HTTPS."""
        options = [
            "--farm",
            self.farm,
            "--listen",
            "127.0.0.1:0",
            "--certificate",
            self.folder / "server/server/identity.pem",
        ]
        process = self._serve("dashboard", "--json", *map(str, options), stdout=subprocess.PIPE)
        with process.stdout:
            return json.loads(process.stdout.readline())["url"]

    def jobs(self) -> list[dict[str, Any]]:
        return json.loads(self.kiln("jobs", "--json", "--farm", self.farm).stdout)

    def _serve(self, role: str, *options: str, stdout: int | None = None) -> Any:
        variables = os.environ | {"KILN_HOME": str(self.folder / role)}
        process = subprocess.Popen([harness.KILN, role, "--quiet", *options], env=variables, stdout=stdout)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process
