#!/usr/bin/env python3
"""Installs other people's MCP clients and servers under target/peers, at pinned versions.

    support/interop/install.py [mcp-1.6] [mcp-1.30] [mcp-2.4] [lint] [npm]

With no argument it installs them all. What is already there is skipped. Afterwards:

    target/peers/mcp-VERSION/bin/python    Python with that version of `mcp`
    target/peers/node/bin/node             Node 26 or later
    target/peers/npm/node_modules          the packages of peers/package.json
"""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
PEERS = (TARGET / "peers").resolve()
NODE = PEERS / "node/bin/node"
NODE_MODULES = PEERS / "npm/node_modules"
NAMES = ("mcp-1.6", "mcp-1.30", "mcp-2.4", "lint", "npm")


class MissingError(Exception):
    """Something that has to be installed is not there."""


def python(version: str) -> Path:
    return PEERS / f"mcp-{version}/bin/python"


def path_with_node() -> str:
    return f"{NODE.parent}{os.pathsep}{os.environ['PATH']}"


def execute(*command: str | Path, cwd: Path = ROOT) -> None:
    env = os.environ | {"PATH": path_with_node()}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        words = " ".join(map(str, command))
        raise MissingError(f"`{words}` failed:\n{(done.stdout + done.stderr)[-2000:]}")


def install_node() -> None:
    if NODE.exists():
        return
    shutil.rmtree(PEERS / "node", ignore_errors=True)
    node, npm = shutil.which("node"), shutil.which("npm")
    version = subprocess.check_output([node, "--version"], text=True) if node else "v0.0"
    if node and npm and tuple(map(int, version[1:].split(".")[:2])) >= (26, 13):
        NODE.parent.mkdir(parents=True)
        NODE.symlink_to(node)
    elif shutil.which("micromamba"):
        channel = ("--override-channels", "-c", "conda-forge")
        execute("micromamba", "create", "-y", "-p", PEERS / "node", *channel, "nodejs=26")
    else:
        raise MissingError("Node 26.13 or later is missing. Put it, or micromamba, on PATH.")


def install_one(name: str) -> None:
    folder = PEERS / name
    pins = HERE / "peers" / ("package-lock.json" if name == "npm" else f"{name}.txt")
    # Written last, so that an install that was cut short is done again.
    stamp, wanted = folder / "installed", f"{folder}\n{pins.read_text()}"
    with (PEERS / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if name == "npm":
            install_node()
        if stamp.exists() and stamp.read_text() == wanted:
            return
        print(f"installing {name}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        if name == "npm":
            folder.mkdir()
            shutil.copy(pins, folder)
            shutil.copy(pins.with_name("package.json"), folder)
            execute("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", cwd=folder)
        else:
            execute(sys.executable, "-m", "venv", folder)
            execute(folder / "bin/python", "-m", "pip", "install", "--no-deps", "-r", pins)
        stamp.write_text(wanted)


def install(names: Iterable[str]) -> None:
    PEERS.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor() as pool:
        list(pool.map(install_one, names))


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(NAMES):
        sys.exit(__doc__)
    try:
        install(sys.argv[1:] or NAMES)
    except MissingError as error:
        sys.exit(f"error: {error}")
