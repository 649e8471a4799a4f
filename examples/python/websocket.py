"""As much of an RFC 6455 client as the protocol needs: binary messages over ws:// or wss://."""

from __future__ import annotations

import base64
import hashlib
import os
import socket
import ssl
import time
from contextlib import suppress
from urllib.parse import urlsplit

BINARY, CLOSE, PING, PONG = 2, 8, 9, 10
ACCEPT_SALT = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
TIMEOUT = 10


class WebSocket:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("ws", "wss") or not parts.hostname:
            raise ValueError(f"{url} is not a ws:// or wss:// address")
        secure = parts.scheme == "wss"
        self._socket = socket.create_connection((parts.hostname, parts.port or (443 if secure else 80)), TIMEOUT)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if secure:
            self._socket = ssl.create_default_context().wrap_socket(self._socket, server_hostname=parts.hostname)
        self._buffer = b""
        self._fragments = b""
        self._upgrade(parts.netloc, (parts.path or "/") + (f"?{parts.query}" if parts.query else ""))

    def send(self, data: bytes, opcode: int = BINARY) -> None:
        if len(data) < 126:
            size = bytes([0x80 | len(data)])
        elif len(data) < 65536:
            size = b"\xfe" + len(data).to_bytes(2, "big")
        else:
            size = b"\xff" + len(data).to_bytes(8, "big")
        mask = os.urandom(4)
        masked = bytes(byte ^ mask[i % 4] for i, byte in enumerate(data))
        self._socket.settimeout(TIMEOUT)
        self._socket.sendall(bytes([0x80 | opcode]) + size + mask + masked)

    def receive(self, deadline: float) -> bytes | None:
        """Returns the next message, or None if there is none by `deadline`, a `time.monotonic()`."""
        while True:
            frame = self._take_frame()
            if frame is None:
                if not self._fill(deadline):
                    return None
                continue
            final, opcode, data = frame
            if opcode == CLOSE:
                code = int.from_bytes(data[:2], "big") or "none"
                raise ConnectionError(f"the gateway closed the socket, code {code} {data[2:].decode(errors='replace')}")
            if opcode == PING:
                self.send(data, PONG)
            elif opcode != PONG:
                self._fragments += data
                if final:
                    message, self._fragments = self._fragments, b""
                    return message

    def close(self) -> None:
        with suppress(OSError):
            self.send((1000).to_bytes(2, "big"), CLOSE)
        self._socket.close()

    def _upgrade(self, host: str, path: str) -> None:
        key = base64.b64encode(os.urandom(16)).decode()
        self._socket.sendall(
            f"GET {path} HTTP/1.1\r\nHost: {host}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            f"Sec-WebSocket-Key: {key}\r\nSec-WebSocket-Version: 13\r\n\r\n".encode()
        )
        deadline = time.monotonic() + TIMEOUT
        while b"\r\n\r\n" not in self._buffer:
            if not self._fill(deadline):
                raise TimeoutError("the server did not answer the WebSocket handshake")
        head, self._buffer = self._buffer.split(b"\r\n\r\n", 1)
        status = head.decode("latin-1").split("\r\n")[0]
        accept = base64.b64encode(hashlib.sha1((key + ACCEPT_SALT).encode()).digest())
        if status.split()[1:2] != ["101"] or accept not in head:
            raise ConnectionError(f"the server refused the WebSocket handshake: {status}")

    def _fill(self, deadline: float) -> bool:
        wait = deadline - time.monotonic()
        if wait <= 0:
            return False
        self._socket.settimeout(wait)
        try:
            data = self._socket.recv(65536)
        except socket.timeout:
            return False
        if not data:
            raise ConnectionError("the connection was closed")
        self._buffer += data
        return True

    def _take_frame(self) -> tuple[bool, int, bytes] | None:
        buffer = self._buffer
        if len(buffer) < 2:
            return None
        size = buffer[1] & 0x7F
        start = {126: 4, 127: 10}.get(size, 2)
        end = start + (size if start == 2 else int.from_bytes(buffer[2:start], "big"))
        if len(buffer) < end:
            return None
        self._buffer = buffer[end:]
        return buffer[0] >= 0x80, buffer[0] & 0x0F, buffer[start:end]
