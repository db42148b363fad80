"""Test runners that stay alive between runs, and are spoken to in lines of JSON."""

import contextlib
import json
import socket
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from evidence_ladder.runners.process import Command, Processes

_CLOSING_SECONDS = 10


class Server:
    """One such process. It finds its end of a socket in `LADDER_CHANNEL`."""

    def __init__(self, processes: Processes, command: Command, start_seconds: float) -> None:
        self._channel, theirs = socket.socketpair()
        self._replies = self._channel.makefile("rb")
        with theirs:
            env = {**command.env, "LADDER_CHANNEL": str(theirs.fileno())}
            self._end = processes.start(command._replace(env=env), theirs)
        self.is_alive = True
        with contextlib.suppress(TimeoutError):
            self.ask(None, start_seconds)

    def ask(self, order: Mapping[str, object] | None, seconds: float) -> dict[str, Any] | None:
        """Give its reply, or None if it is gone. When time is up, end it and raise TimeoutError."""
        try:
            self._channel.settimeout(seconds)
            if order is not None:
                self._channel.sendall(json.dumps(order).encode() + b"\n")
            reply: dict[str, Any] = json.loads(self._replies.readline())
        except (OSError, ValueError) as error:
            self._kill()
            if isinstance(error, TimeoutError):
                raise
            return None
        if reply.get("is_last"):
            self._kill()
        return reply

    def close(self) -> None:
        """Give it a moment to end by itself, and to clean up."""
        with contextlib.suppress(OSError):
            self._channel.shutdown(socket.SHUT_WR)
            self._channel.settimeout(_CLOSING_SECONDS)
            self._channel.recv(1)
        self._kill()

    def _kill(self) -> None:
        if self.is_alive:
            self.is_alive = False
            self._replies.close()
            self._channel.close()
            self._end()


class Servers:
    """Those of one session. A key names its copy, which only one thread uses at a time."""

    def __init__(self) -> None:
        self._servers: dict[Hashable, Server | None] = {}  # None: it would not start

    def get(self, key: Hashable, start: Callable[[], Server | None]) -> Server | None:
        """Return the key's server, started again if it has ended."""
        server = self._servers.get(key)
        if key not in self._servers or (server and not server.is_alive):
            server = start()
            self._servers[key] = server = server if server and server.is_alive else None
        return server

    def close(self) -> None:
        for server in filter(None, self._servers.values()):
            server.close()
