"""A pytest plugin that starts pytest once, and forks it for each run.

It stops where the plugins are loaded and none of the project is: each fork imports that afresh.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import json
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from typing import Any

import pytest

_SPARE_SECONDS = 30  # after which a run ends itself, should `prove` have been killed


@pytest.hookimpl(hookwrapper=True, tryfirst=True)  # before the output is captured
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Iterator[None]:
    channel = socket.socket(fileno=int(os.environ.pop("LADDER_CHANNEL")))
    if threading.active_count() > 1 or _has_loaded_the_project():
        os._exit(0)
    order = _serve(channel)
    _become(order)
    # The project's `addopts` stand before what we were started with.
    args[len(args) - len(early_config.invocation_params.args) :] = ["--no-header", *order["args"]]
    early_config.known_args_namespace.file_or_dir = parser.parse_known_args(args).file_or_dir
    yield


def _has_loaded_the_project() -> bool:
    copy = os.path.join(os.environ["LADDER_COPY"], "")
    files = (str(getattr(module, "__file__", "")) for module in list(sys.modules.values()))
    return any(file.startswith(copy) and "site-packages" not in file for file in files)


def _serve(channel: socket.socket) -> Any:
    """Returns only in a fork, with what it is to run."""
    importlib.import_module("pdb")  # or pytest would, in each fork
    gc.freeze()
    channel.sendall(b"ready\n")
    with channel, channel.makefile("rb") as orders:
        for order in map(json.loads, orders):
            child = os.fork()
            if not child:
                return order
            channel.sendall(b"%d\n" % _wait(child, order["timeout"]))
    os._exit(0)


def _wait(child: int, timeout: float) -> int:
    def end(*_: object) -> None:
        with contextlib.suppress(OSError):
            os.killpg(child, signal.SIGKILL)

    before = signal.signal(signal.SIGALRM, end)
    signal.alarm(int(timeout) + _SPARE_SECONDS)
    _, status = os.waitpid(child, 0)
    signal.alarm(0)
    signal.signal(signal.SIGALRM, before)
    end()  # whatever it left running
    return os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)


def _become(order: Any) -> None:
    os.setsid()
    os.chdir(order["cwd"])
    os.environ.update(order["env"])
    with open(order["output"], "ab") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    sys.argv[1:] = order["args"]
    importlib.invalidate_caches()
