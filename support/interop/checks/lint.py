"""ruff and mypy on this folder. Each peer is checked against the `mcp` that it is written for."""

from collections.abc import Iterator

from harness import Check, run
from install import HERE, TARGET, python

PEERS = ["lint", "mcp-1.30", "mcp-2.4"]
LESSONS: list[str] = []

TOOLS = TARGET / "peers/lint"


def ruff() -> None:
    run([TOOLS / "bin/ruff", "check", "--no-cache", HERE])
    run([TOOLS / "bin/ruff", "format", "--no-cache", "--check", HERE])


def mypy() -> None:
    command = [TOOLS / "bin/mypy", "--config-file", HERE / "pyproject.toml"]
    run([*map(str, command), f"--cache-dir={TOOLS}/cache", HERE / "main.py"])
    for version in ("1.30", "2.4"):
        flags = [f"--cache-dir={TOOLS}/cache-{version}", f"--python-executable={python(version)}"]
        run([*map(str, command), *flags, *HERE.glob(f"peers/*_{version[0]}.py")])


def checks() -> Iterator[Check]:
    yield "ruff", ruff
    yield "mypy", mypy
