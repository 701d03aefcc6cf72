"""Talks to a farm's gateway, which is `kiln dashboard`. It needs nothing of Blender, and works on any system."""

import hashlib
import hmac
import http.client
import ipaddress
import json
import os
import socket
import ssl
import tempfile
import time
import urllib.parse
from pathlib import Path
from typing import Any, Self

PATIENCE = 30
# Of silence before the gateway is probed, and between the probes.
PROBE_SECONDS = 15
# A sign-in lasts a week, and is renewed when it is used after this many seconds.
RENEWAL_AGE = 24 * 3600
NEW_LINK = "Make a link under your name in the dashboard, and connect with it in Preferences > Add-ons > Kiln."


class GatewayError(Exception):
    """Its message is for the artist."""


class UnreachableError(GatewayError):
    """Trying again may help."""


def write_json(file: Path, content: Any) -> None:
    """The file is its owner's alone, and is replaced whole."""
    with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as stream:
        json.dump(content, stream)
    os.replace(stream.name, file)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _probe_when_idle(connection: socket.socket) -> None:
    """A slow call only reads, so after a change of network it would wait for ever."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    # The second is macOS's name for the first.
    for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):
        if hasattr(socket, name):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), PROBE_SECONDS)


class Gateway:
    """A sign-in, which is kept in a file."""

    def __init__(self, file: Path, saved: dict[str, Any] | None = None) -> None:
        self.file = file
        self._saved = saved or json.loads(file.read_text())
        self.origin: str = self._saved["origin"]

    @classmethod
    def connect(cls, link: str, file: Path) -> Self:
        """Spends a link from the dashboard."""
        try:
            parts = urllib.parse.urlsplit(link.strip())
            ticket = urllib.parse.parse_qs(parts.query)["ticket"][0]
            host, _port = parts.hostname or "", parts.port
        except (KeyError, ValueError):
            raise GatewayError(f"That is not a sign-in link. {NEW_LINK}") from None
        fingerprint = urllib.parse.parse_qs(parts.fragment).get("sha256", [""])[0].lower()
        if not (fingerprint if parts.scheme == "https" else parts.scheme == "http" and _is_loopback(host)):
            raise GatewayError(f"That link does not name the farm's certificate. {NEW_LINK}")
        gateway = cls(file, {"origin": f"{parts.scheme}://{parts.netloc}", "sha256": fingerprint})
        gateway._redeem(ticket)
        return gateway

    def renew_if_old(self) -> None:
        if time.time() > self._saved["since"] + RENEWAL_AGE:
            self._redeem(self.ask("POST", "link")["ticket"])

    def _redeem(self, ticket: str) -> None:
        with self._request("POST", "/sign-in", {"ticket": ticket}, None, PATIENCE, {}) as reply:
            cookie = reply.headers["Set-Cookie"].partition(";")[0]
            self._saved |= {"headers": {"Cookie": cookie, "Kiln-Key": json.load(reply)["key"]}, "since": time.time()}
        person = self.ask("GET", "me")
        if not person.get("isGateway"):
            raise GatewayError("That link is the coordinator's own. Use one from `kiln dashboard --listen`.")
        write_json(self.file, self._saved | {"person": person["name"]})

    def open(
        self, method: str, call: str, body: bytes | None = None, *, is_slow: bool = False, **query: Any
    ) -> http.client.HTTPResponse:
        return self._request(method, f"/api/{call}", query, body, None if is_slow else PATIENCE, self._saved["headers"])

    def ask(self, method: str, call: str, body: bytes | None = None, *, is_slow: bool = False, **query: Any) -> Any:
        with self.open(method, call, body, is_slow=is_slow, **query) as reply:
            try:
                return json.load(reply)
            except (OSError, http.client.HTTPException) as error:
                raise UnreachableError(f"The connection to {self.origin} broke: {error}") from error

    def _request(
        self,
        method: str,
        path: str,
        query: dict[str, Any],
        body: bytes | None,
        patience: float | None,
        headers: dict[str, str],
    ) -> http.client.HTTPResponse:
        address = urllib.parse.urlsplit(self.origin).netloc
        try:
            connection = self._dial(address)
            connection.sock.settimeout(patience)
            _probe_when_idle(connection.sock)
            target = f"{path}?{urllib.parse.urlencode(query)}"
            connection.request(method, target, body, headers | {"Host": address, "Origin": self.origin})
            reply = connection.getresponse()
            if reply.status == http.HTTPStatus.OK:
                return reply
            with reply:
                reason = json.load(reply)["error"]
        except (OSError, http.client.HTTPException, ValueError) as error:
            raise UnreachableError(f"The gateway at {self.origin} cannot be reached: {error}") from error
        if reply.status == http.HTTPStatus.UNAUTHORIZED:
            raise GatewayError(f"The farm refused the sign-in: {reason}. {NEW_LINK}")
        raise (UnreachableError if reply.status == http.HTTPStatus.SERVICE_UNAVAILABLE else GatewayError)(reason)

    def _dial(self, address: str) -> http.client.HTTPConnection:
        """Nothing is sent until the peer has shown the very certificate that the link named."""
        if self.origin.startswith("http:"):
            plain = http.client.HTTPConnection(address, timeout=PATIENCE)
            plain.connect()
            return plain
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection = http.client.HTTPSConnection(address, timeout=PATIENCE, context=context)
        connection.connect()
        shown = hashlib.sha256(connection.sock.getpeercert(binary_form=True) or b"").hexdigest()
        if not hmac.compare_digest(shown.encode(), self._saved["sha256"].encode()):
            connection.close()
            raise GatewayError(f"{self.origin} does not have the farm's certificate. If it was replaced: {NEW_LINK}")
        return connection
