"""Lesson 7's `list`, `call` and `read`, on servers that have nothing to do with this course."""

import json
import shlex
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from harness import Check, Settings, equal, expect, lesson, peer, python_server, run
from install import HERE, NODE_MODULES, path_with_node, python

PEERS = ["mcp-1.6", "mcp-1.30", "mcp-2.4", "npm"]
LESSONS = ["mcp-chat"]

# The newest version of the protocol that each version of Python's `mcp` speaks.
NEWEST = {"1.6": "2024-11-05", "1.30": "2025-11-25", "2.4": "2026-07-28"}


def chat(target: str, *words: str, fails: bool = False, settings: Settings = None) -> str:
    command = [lesson("mcp-chat"), "--timeout", "60", "--server", target, *words]
    return run(command, fails=fails, settings=settings).strip()


def listing(target: str, settings: Settings = None) -> dict[str, Any]:
    listed = json.loads(chat(target, "list", "--json", settings=settings))
    equal(listed["failed"], [])
    return dict(listed["servers"][0])


def names(items: list[dict[str, str]]) -> str:
    return " ".join(item["name"] for item in items)


def everything() -> None:
    target = str(NODE_MODULES / "@modelcontextprotocol/server-everything/dist/index.js")
    server = listing(target)
    expect(names(server["tools"]), "echo", "get-sum")
    expect(names(server["prompts"]), "simple-prompt")
    equal(chat(target, "call", "echo", '{"message": "你好"}'), "Echo: 你好")
    expect(chat(target, "call", "get-sum", "a=3", "b=5"), "is 8")
    expect(chat(target, "call", "get-tiny-image"), "image/png")
    expect(chat(target, "read", server["resources"][0]["uri"]), "Everything")
    env = chat(target, "call", "get-env", settings={"OPENAI_API_KEY": "not-for-children"})
    equal({"PATH", "OPENAI_API_KEY"} & json.loads(env).keys(), {"PATH"})


def filesystem() -> None:
    with TemporaryDirectory(prefix="课程 files ") as folder:
        shared, note = Path(folder, "shared"), Path(folder, "shared/note.txt")
        shared.mkdir()
        Path(folder, "private.txt").write_text("private")
        target = shlex.join([str(NODE_MODULES / ".bin/mcp-server-filesystem"), str(shared)])
        expect(names(listing(target)["tools"]), "read_text_file", "write_file")
        chat(target, "call", "write_file", f"path={note}", "content=42")
        equal(note.read_text(), "42")
        equal(chat(target, "call", "read_text_file", f"path={note}"), "42")
        outside = f"path={folder}/private.txt"
        expect(chat(target, "call", "read_text_file", outside, fails=True), "Access denied")


def use_python(target: str, transport: str, protocol: str, settings: Settings = None) -> None:
    server = listing(target, settings)
    equal((server["transport"], server["protocolVersion"]), (transport, protocol))
    equal(names(server["tools"]), "hello plus_tool")
    equal(chat(target, "call", "plus_tool", "a=3", "b=2", settings=settings), "5.0")
    equal(chat(target, "read", "greeting://Ada", settings=settings), "Welcome, Ada")


def activated(version: str) -> dict[str, str]:
    """The environment of a learner who has activated that virtual environment."""
    scripts = python(version).parent
    return {"VIRTUAL_ENV": str(scripts.parent), "PATH": f"{scripts}:{path_with_node()}"}


def script(version: str) -> None:
    with TemporaryDirectory(prefix="我的 server ") as folder:
        target = shutil.copy(peer("server", version)[1], f"{folder}/server.py")
        use_python(target, "stdio", NEWEST[version], activated(version))


def over_sse(version: str) -> None:
    with python_server(version, "sse") as url:
        use_python(url, "HTTP+SSE", min(NEWEST[version], "2025-11-25"))


def over_http(version: str) -> None:
    with python_server(version, "streamable-http") as url:
        use_python(url, "streamable HTTP", NEWEST[version])


def old_import() -> None:
    said = chat(str(HERE / "peers/server_1.py"), "list", fails=True, settings=activated("2.4"))
    expect(said, "server_1.py", "ModuleNotFoundError", "mcp.server.fastmcp")


def checks() -> Iterator[Check]:
    yield "mcp-chat: server-everything", everything
    yield "mcp-chat: server-filesystem", filesystem
    for version in NEWEST:
        yield f"mcp-chat: Python {version}, --server server.py", partial(script, version)
        yield f"mcp-chat: Python {version} over HTTP+SSE", partial(over_sse, version)
        if version != "1.6":  # which is older than this transport
            yield f"mcp-chat: Python {version} over streamable HTTP", partial(over_http, version)
    yield "mcp-chat: FastMCP under mcp 2 shows its own error", old_import
