"""The MCP project's own tools: its conformance scenarios, and the Inspector's command line."""

import json
import re
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory

from harness import Check, CheckError, equal, lesson, run, serving
from install import NODE_MODULES

PEERS = ["npm"]
LESSONS = ["hello-world", "http-demo"]

# The other scenarios need tools of their own on the server. Some of those pass on an
# "unknown tool" error, which proves nothing.
BOTH = ["tools-list", "dns-rebinding-protection", "server-sse-multiple-streams"]
# For older clients these two test sessions, which are optional. Without one they only warn.
NEED_SESSIONS = ["server-sse-multiple-streams", "server-session-lifecycle"]
SCENARIOS = {
    "2025-11-25": [*BOTH, "server-initialize", "server-session-lifecycle", "ping"],
    "2026-07-28": [*BOTH, "http-header-validation"],
}


def conformance(version: str, scenario: str) -> None:
    sessions = ["--sessions"] if version == "2025-11-25" and scenario in NEED_SESSIONS else []
    with serving([lesson("http-demo"), "server", "--port", "0", *sessions]) as server:
        flags = ["--url", f"{server.origin()}/mcp", "--spec-version", version]
        said = run([NODE_MODULES / ".bin/conformance", "server", *flags, "--scenario", scenario])
    if not re.search(r"Passed: ([1-9]\d*)/\1, 0 failed, 0 warnings", said):
        raise CheckError(said[-3000:])


def inspector() -> None:
    command = [NODE_MODULES / ".bin/mcp-inspector", "--cli", lesson("hello-world"), "server"]
    call = ["tools/call", "--tool-name", "plus_tool", "--tool-arg", "a=3", "--tool-arg", "b=2"]
    # It keeps its settings in the home folder.
    with TemporaryDirectory() as home:
        tools, result = (
            json.loads(run([*map(str, command), "--method", *method], settings={"HOME": home}))
            for method in (["tools/list"], call)
        )
    equal([tool["name"] for tool in tools["tools"]], ["hello", "plus_tool"])
    equal(result["content"], [{"type": "text", "text": "5"}])


def checks() -> Iterator[Check]:
    for version, scenarios in SCENARIOS.items():
        for scenario in scenarios:
            yield f"conformance {version}: {scenario}", partial(conformance, version, scenario)
    yield "Inspector CLI: hello-world", inspector
