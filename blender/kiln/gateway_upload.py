"""Sends exported frames to a gateway, as chunks that are named by their hashes. Only those that it lacks travel."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from .gateway import Gateway, UnreachableError

SMALLEST_CHUNK, LARGEST_CHUNK = 1 << 17, 1 << 21
# Past the smallest size, a chunk ends after one word in 2 ** CUT_BITS.
CUT_BITS = 16
BATCH_BYTES = 1 << 25
LANES = 4
# Seconds for which an upload outlasts a loss of the network.
PERSISTENCE = 120


def chunks_of(file: Path) -> Iterator[bytes]:
    """The content chooses the cuts, so an array that grows leaves the chunks after it as they were."""
    with file.open("rb") as stream:
        data = b""
        while data := data + stream.read(LARGEST_CHUNK - len(data)):
            words = np.frombuffer(data, "<u4", len(data) // 4)[SMALLEST_CHUNK // 4 :]
            mixed = (words[:-1] * np.uint32(0x9E3779B1) + words[1:] + np.uint32(1)) * np.uint32(0x85EBCA6B)
            cuts = np.flatnonzero(mixed >> (32 - CUT_BITS) == 0)
            end = SMALLEST_CHUNK + 4 * int(cuts[0]) if len(cuts) else len(data)
            yield data[:end]
            data = data[end:]


class Upload:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._files: list[dict[str, Any]] = []
        self._parts: list[str] = []
        self._part_bytes = 0
        # Pictures and volumes, by their paths here.
        self._shared: dict[str, str] = {}
        self._waiting: dict[str, bytes] = {}
        self._sent: set[str] = set()

    def add_frame(self, job_file: Path, name: str, frame: int | None = None) -> None:
        """Adds an exported job as NAME.json, with all that it names. Its files may then be overwritten."""
        job = json.loads(job_file.read_text())
        scene = json.loads((job_file.parent / job["scene"]).read_text())
        self._add(f"{name}.bin", chunks_of(job_file.parent / scene["data"]), frame)
        for extension, content in (
            ("kscene", scene | {"data": f"{name}.bin"}),
            ("json", job | {"scene": f"{name}.kscene"}),
        ):
            self._add(f"{name}.{extension}", _pieces(json.dumps(self._relocated(content)).encode()), frame)

    def finish(self) -> str:
        """Returns the upload's name."""
        name = self._queue(json.dumps({"files": self._files, "parts": self._parts}).encode())
        self._flush()
        return name

    def _relocated(self, value: Any) -> Any:
        """The exporter names every other file by its whole path."""
        if isinstance(value, dict):
            return {key: part if key == "name" else self._relocated(part) for key, part in value.items()}
        if isinstance(value, list):
            return [self._relocated(part) for part in value]
        if not isinstance(value, str) or not os.path.isabs(value) or not os.path.isfile(value):
            return value
        if value not in self._shared:
            self._shared[value] = f"files/{len(self._shared)}/{os.path.basename(value)}"
            self._add(self._shared[value], chunks_of(Path(value)), None)
        return self._shared[value]

    def _add(self, path: str, chunks: Iterator[bytes], frame: int | None) -> None:
        self._files.append({"path": path, "chunks": [self._queue(chunk) for chunk in chunks], "frame": frame})
        self._part_bytes += len(json.dumps(self._files[-1]))
        if self._part_bytes > LARGEST_CHUNK:
            self._parts.append(self._queue(json.dumps({"files": self._files}).encode()))
            self._files, self._part_bytes = [], 0

    def _queue(self, chunk: bytes) -> str:
        name = hashlib.sha256(chunk).hexdigest()
        if name not in self._sent:
            self._waiting[name] = chunk
        if sum(map(len, self._waiting.values())) > BATCH_BYTES:
            self._flush()
        return name

    def _flush(self) -> None:
        deadline = time.monotonic() + PERSISTENCE
        while self._waiting:
            try:
                missing = self._gateway.ask("POST", "missing", json.dumps(list(self._waiting)).encode())
                with ThreadPoolExecutor(LANES) as lanes:
                    list(
                        lanes.map(
                            lambda name: self._gateway.ask("POST", "chunk", self._waiting[name], name=name), missing
                        )
                    )
                self._sent.update(self._waiting)
                self._waiting.clear()
            except UnreachableError:
                # A gateway that was never there is reported at once.
                if not self._sent or time.monotonic() > deadline:
                    raise
                time.sleep(1)


def _pieces(data: bytes) -> Iterator[bytes]:
    return (data[start : start + LARGEST_CHUNK] for start in range(0, len(data), LARGEST_CHUNK))
