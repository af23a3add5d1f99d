"""What the checks share: running programs and servers, and comparing what they say."""

import json
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from install import HERE, TARGET, path_with_node, python

PATIENCE = 90
Check = tuple[str, Callable[[], None]]
Command = Sequence[str | Path]
Settings = Mapping[str, str] | None


class Group(Protocol):
    """A module of checks/: what it needs installed and built, and its checks."""

    PEERS: list[str]
    LESSONS: list[str]

    def checks(self) -> Iterator[Check]: ...


class CheckError(Exception):
    """A program did not do what it should."""


def lesson(name: str) -> str:
    return str(TARGET / "debug" / name)


def environment(settings: Settings) -> dict[str, str]:
    """None of the user's keys, tokens or proxies, so that nothing leaves this machine."""
    kept = {name: os.environ[name] for name in ("HOME", "TMPDIR") if name in os.environ}
    return {**kept, "PATH": path_with_node(), "PYTHONUTF8": "1", **(settings or {})}


def run(command: Command, *, fails: bool = False, settings: Settings = None) -> str:
    """Runs `command` in an empty folder. Gives its stdout, or its stderr if it `fails`."""
    with TemporaryDirectory() as folder:
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment(settings),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
            check=False,
        )
    if (done.returncode != 0) != fails:
        raise CheckError(f"exit code {done.returncode}:\n{(done.stdout + done.stderr)[-3000:]}")
    return done.stderr if fails else done.stdout


def expect(text: str, *parts: str) -> None:
    for part in parts:
        if part not in text:
            raise CheckError(f"expected {part!r} in:\n{text[-3000:]}")


def equal(got: object, wanted: object) -> None:
    if got != wanted:
        raise CheckError(f"expected {wanted!r}\n but got {got!r}")


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    log: Path

    def wait_for(self, pattern: str) -> str:
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(pattern, self.log.read_text(errors="replace"))):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise CheckError(f"the server never printed {pattern}:\n{self.log.read_text()}")
            time.sleep(0.02)
        return found[0]

    def origin(self) -> str:
        return self.wait_for(r"http://127\.0\.0\.1:\d+(?=\D)")


@contextmanager
def serving(command: Command, settings: Settings = None) -> Iterator[Server]:
    with TemporaryDirectory() as folder, (Path(folder) / "log").open("wb") as log:
        env = environment(settings)
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
        try:
            yield Server(process, Path(log.name))
        finally:
            process.kill()
            process.wait()


def peer(role: str, version: str) -> list[str]:
    """The command for peers/client_N.py or peers/server_N.py on that version of `mcp`."""
    return [str(python(version)), str(HERE / f"peers/{role}_{version[0]}.py")]


@contextmanager
def python_server(version: str, transport: str) -> Iterator[str]:
    """A Python server on `sse` or `streamable-http`, and its URL."""
    with serving([*peer("server", version), transport]) as server:
        yield server.origin() + ("/sse" if transport == "sse" else "/mcp")


def python_client(version: str, **job: object) -> dict[str, Any]:
    """Has a Python client do a job; peers/job.py says what a job and its report hold."""
    report: dict[str, Any] = json.loads(run([*peer("client", version), json.dumps(job)]))
    return report
