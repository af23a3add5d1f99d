"""ruff and mypy on this folder and the benchmark's peers.

Each peer is checked against the `mcp` that it is written for.
"""

from collections.abc import Iterator

from harness import Check, run
from install import HERE, TARGET, python

PEERS = ["lint", "mcp-1.30", "mcp-2.4"]
LESSONS: list[str] = []

TOOLS = TARGET / "peers/lint"
CONFIG = HERE / "pyproject.toml"
FOLDERS = [HERE, HERE.parent / "bench"]


def ruff() -> None:
    for task in (["check"], ["format", "--check"]):
        run([TOOLS / "bin/ruff", *task, "--no-cache", f"--config={CONFIG}", *FOLDERS])


def mypy() -> None:
    command = [str(TOOLS / "bin/mypy"), f"--config-file={CONFIG}"]
    run([*command, f"--cache-dir={TOOLS}/cache", HERE / "main.py"])
    for version in ("1.30", "2.4"):
        flags = [f"--cache-dir={TOOLS}/cache-{version}", f"--python-executable={python(version)}"]
        for folder in FOLDERS:
            run([*command, *flags, *folder.glob(f"peers/*_{version[0]}.py")])


def checks() -> Iterator[Check]:
    yield "ruff", ruff
    yield "mypy", mypy
