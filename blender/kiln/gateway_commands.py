"""The commands of `kiln` that the add-on uses, done through a gateway. They take the same words, and print the same."""

import argparse
import http.client
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from typing import Any

from .gateway import Gateway, GatewayError, write_json
from .gateway_upload import Upload

JOBS_LISTED = 25


def _receipt(gateway: Gateway, job: dict[str, Any]) -> Path:
    """Where a job's files go is kept here, so that nothing that a farm says can choose a folder to write in."""
    return gateway.file.with_name(f"receipt-{int(job['id'])}-{int(job['submitted'])}.json")


def _status(gateway: Gateway, job: int | str) -> dict[str, Any]:
    return gateway.ask("GET", "job", job=job)["status"]


def _as_kiln_prints(job: dict[str, Any]) -> dict[str, Any]:
    return job | {"id": int(job["id"]), "state": job["state"].removeprefix("JOB_STATE_").lower()}


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)


def _stream(gateway: Gateway, given: argparse.Namespace) -> None:
    """The gateway cancels the job if this process ends first."""
    upload, job = Upload(gateway), Path(given.subject)
    upload.add_frame(job, job.stem)
    order = {"upload": upload.finish(), "file": job.name, "set": given.set, "priority": given.priority}
    output, is_done = sys.stdout.buffer, False
    with gateway.open("POST", "render", json.dumps({"order": order}).encode(), is_slow=True) as reply:
        while text := reply.readline():
            line = json.loads(text)
            if "error" in line:
                raise GatewayError(line["error"])
            if "warnings" in line:
                _warn(line["warnings"])
                continue
            size = 4 * line["size"][0] * line["size"][1] * len(line["channels"]) if "channels" in line else 0
            output.write(text + reply.read(size))
            output.flush()
            is_done = line.get("state") == "done"
    if not is_done:
        raise GatewayError(f"The connection to {gateway.origin} broke")


def _submit(gateway: Gateway, given: argparse.Namespace) -> dict[str, Any]:
    """A Blender without a window exports the saved file, and sends each frame as it goes."""
    began = time.time()
    settings = {key: json.loads(value) for key, _, value in (text.partition("=") for text in given.set)}
    with tempfile.TemporaryDirectory(prefix="kiln-") as name:
        folder = Path(name)
        write_json(folder / "request.json", {"gateway": str(gateway.file), "file": given.subject, **settings})
        script = str(Path(__file__).with_name("gateway_main.py"))
        command = [os.environ["KILN_BLENDER"], "--background", "--factory-startup", "--python", script, "--", name]
        ended = subprocess.run(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
        )
        if not (folder / "result.json").exists():
            raise GatewayError(f"Blender crashed while exporting: {ended.stderr.decode(errors='replace')[-500:]}")
        exported = json.loads((folder / "result.json").read_text())
    if "error" in exported:
        raise GatewayError(exported["error"])
    order = {
        "upload": exported["upload"],
        "exported": True,
        "file": Path(given.subject).name,
        "set": [f"frames={json.dumps(exported['frames'])}"],
        "outputs": [Path(given.output).name],
        "priority": given.priority,
    }
    job = gateway.ask("POST", "submit", json.dumps({"order": order}).encode(), is_slow=True)
    _warn(exported["warnings"] + job["warnings"])
    write_json(
        _receipt(gateway, _status(gateway, job["id"])), {"folder": str(Path(given.output).parent), "date": began}
    )
    return {"id": job["id"]}


def _fetch(gateway: Gateway, job: str) -> dict[str, Any]:
    """Each file appears whole. Like `kiln fetch`, it dates files as their job, and keeps those that are newer."""
    status = _status(gateway, job)
    receipt = _receipt(gateway, status)
    known: dict[str, Any] = {"folder": ".", "date": int(status["submitted"])}
    if receipt.exists():
        known = json.loads(receipt.read_text())
    folder, date, files = Path(known["folder"]).absolute(), int(known["date"]), []
    try:
        with (
            gateway.open("GET", "download", is_slow=True, job=job, tar="", save="") as reply,
            tarfile.open(fileobj=reply, mode="r|", bufsize=tarfile.BLOCKSIZE, encoding="utf-8") as archive,
        ):
            for member in archive:
                file = Path(os.path.abspath(folder / member.name))
                if not member.isfile() or not file.is_relative_to(os.path.abspath(folder)):
                    raise GatewayError(f'The farm sent "{member.name}", which is no file of this job')
                if file.exists() and file.stat().st_mtime > known["date"]:
                    _warn([f"kept {file}, which is newer than this job"])
                    continue
                _replace(file, archive.extractfile(member), date)
                files.append(str(file))
            # A stream that was cut between two files looks like an archive's end.
            reply.read()
    except (tarfile.TarError, http.client.HTTPException, ConnectionError, TimeoutError) as error:
        status = _as_kiln_prints(_status(gateway, job))
        has_stopped = status["state"] in ("failed", "cancelled")
        cause = (
            f"Job {job}: {status['note'] or status['state']}" if has_stopped else "The download broke; fetch it again"
        )
        raise GatewayError(f"{cause}. {len(files)} of its files were written.") from error
    return {"files": files}


def _replace(file: Path, content: Any, date: int) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".{file.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as stream:
            shutil.copyfileobj(content, stream)
            stream.flush()
            os.fsync(stream.fileno())
        os.utime(partial, (date, date))
        os.replace(partial, file)
    finally:
        partial.unlink(missing_ok=True)


def _run(given: argparse.Namespace) -> Any:
    gateway = Gateway(given.gateway)
    gateway.renew_if_old()
    match given.command:
        case "render":
            return _stream(gateway, given) if given.stream else _submit(gateway, given)
        case "fetch":
            return _fetch(gateway, given.subject)
        case "jobs":
            return [_as_kiln_prints(job) for job in gateway.ask("GET", "jobs", count=JOBS_LISTED)["jobs"][::-1]]
        case "describe":
            return gateway.ask("GET", "schema")
    return _as_kiln_prints(gateway.ask("POST", given.command, job=given.subject))


def main() -> int:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("command")
    parser.add_argument("subject", nargs="?")
    parser.add_argument("--gateway", type=Path, required=True)
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--priority", type=int, default=0)
    parser.add_argument("--output")
    parser.add_argument("--stream", action="store_true")
    try:
        # The others, such as --threads, mean nothing here.
        if (result := _run(parser.parse_known_args()[0])) is not None:
            print(json.dumps(result))
    except (GatewayError, OSError, http.client.HTTPException) as error:
        print(error, file=sys.stderr)
        return 1
    return 0
