"""Running the template's functions: in this process, or under AWS's runtime emulator."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from collections import defaultdict
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

START_TIMEOUT_S = 10


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_for_port(port: int, timeout_s: float = START_TIMEOUT_S) -> None:
    deadline = time.monotonic() + timeout_s
    while time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)
    raise TimeoutError(f"Nothing listens on port {port}.")


def in_process(function: dict[str, Any], event: Any) -> tuple[Any, bool]:
    """The functions' variables never conflict, so they can share one environment."""
    os.environ.update(function["Environment"]["Variables"])
    module, _, name = function["Handler"].rpartition(".")
    try:
        return json.loads(
            json.dumps(getattr(import_module(module), name)(event, None), allow_nan=False)
        ), False
    except Exception as error:
        return {"errorType": type(error).__name__, "errorMessage": str(error)}, True


class Emulators(ExitStack):
    """One warm runtime for each function. With a `tree`, it sees nothing else that is installed."""

    def __init__(self, binary: Path, tree: Path | None = None) -> None:
        super().__init__()
        self._binary, self._tree = binary, tree
        self._ports: dict[str, int] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def __call__(self, function: dict[str, Any], event: Any) -> tuple[Any, bool]:
        name = function["FunctionName"]
        with self._locks[name]:  # An emulator takes one event at a time.
            if name not in self._ports:
                self._ports[name] = self._start(function)
            url = f"http://127.0.0.1:{self._ports[name]}/2015-03-31/functions/function/invocations"
            with urllib.request.urlopen(url, json.dumps(event).encode()) as response:
                text = response.read().decode()
        # Errors come back as HTTP 200, and a time-out as plain text.
        reply = (
            json.loads(text)
            if text.startswith("{")
            else {"errorType": "Sandbox.Timedout", "errorMessage": text}
        )
        return reply, "errorType" in reply

    def _start(self, function: dict[str, Any]) -> int:
        port = free_port()
        command = [str(self._binary), "--runtime-interface-emulator-address", f"127.0.0.1:{port}"]
        command += ["--runtime-api-address", f"127.0.0.1:{free_port()}", sys.executable]
        command += [*["-S"] * bool(self._tree), "-m", "awslambdaric", function["Handler"]]
        folder = self._tree or Path(__file__).parents[1]
        variables = {
            **os.environ,
            **function["Environment"]["Variables"],
            "PYTHONPATH": str(folder),
        }
        variables["AWS_LAMBDA_FUNCTION_TIMEOUT"] = str(function["Timeout"])
        variables.pop("PYTHONPYCACHEPREFIX", None)
        process = self.enter_context(
            subprocess.Popen(command, env=variables, cwd=folder, stdout=sys.stderr)
        )
        self.callback(process.terminate)
        wait_for_port(port)
        return port
