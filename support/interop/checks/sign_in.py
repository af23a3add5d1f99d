"""`mcp-chat` as a client: the conformance suite's scenarios, and a sign-in to Python's SDK."""

import json
import re
import shlex
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from conformance_client import BROWSER
from harness import Check, CheckError, equal, expect, lesson, run, serving
from install import HERE, NODE_MODULES, ROOT, python

PEERS = ["mcp-2.4", "npm"]
LESSONS = ["mcp-chat"]

CONFORMANCE = NODE_MODULES / ".bin/conformance"
# They say that their diagram is from this run.
PAGES_WITH_THE_DIAGRAM = {name: ROOT / "docs" / name / "7-mcp-chat.md" for name in ("en", "zh-CN")}
CLIENT = shlex.join([sys.executable, str(HERE / "conformance_client.py")])


def scenarios() -> Iterator[tuple[str, str]]:
    """Each client scenario that is no extension, with the versions of MCP to run it in."""
    for name, versions in re.findall(r"- (\S+) \[(2.*)\]", run([CONFORMANCE, "list", "--client"])):
        # The newest one, and the one before it.
        for version in versions.split(",")[-2:]:
            yield name, version


def conformance(scenario: str, version: str) -> None:
    flags = ["--command", CLIENT, "--scenario", scenario, "--spec-version", version]
    said = run(["sh", "-c", '"$@" 2>&1', "sh", CONFORMANCE, "client", *flags])
    if not re.search(r"Passed: ([1-9]\d*)/\1, 0 failed, 0 warnings", said):
        raise CheckError(said[-3000:])


def python_sdk(transport: str, path: str) -> None:
    peer = [str(python("2.4")), str(HERE / "peers/oauth_server_2.py"), transport]
    with serving(peer) as server, TemporaryDirectory() as home:
        config, diagram = Path(home, "mcp.json"), Path(home, "diagram.md")
        config.write_text(json.dumps({"mcpServers": {"notes": {"url": server.origin() + path}}}))
        settings = {"MCP_CHAT_HOME": home, "BROWSER": BROWSER}

        def chat(*words: str, fails: bool = False, language: str = "en") -> str:
            command = [lesson("mcp-chat"), *words, "--config", str(config)]
            spoken = settings | {"COURSE_LANG": language}
            return run(command, fails=fails, settings=spoken).strip()

        expect(chat("call", "whoami", fails=True), "401", "mcp-chat login")
        for language, page in PAGES_WITH_THE_DIAGRAM.items():
            chat("logout")
            chat("login", "--diagram", str(diagram), language=language)
            drawn = diagram.read_text().partition("```mermaid")[2]
            if transport == "streamable-http" and drawn not in page.read_text():
                raise CheckError(f"{page} should have this diagram:{drawn}")
        equal(chat("call", "whoami"), "token 2")
        # As if a day had passed.
        file = Path(home, "sign-ins.json")
        saved = json.loads(file.read_text())
        for sign_in in saved["servers"].values():
            sign_in["credentials"]["token_received_at"] -= 86400
        file.write_text(json.dumps(saved))
        equal(chat("call", "whoami"), "token 3")
        chat("logout")
        expect(chat("call", "whoami", fails=True), "401")


def checks() -> Iterator[Check]:
    for scenario, version in scenarios():
        yield f"conformance client {version}: {scenario}", partial(conformance, scenario, version)
    for transport, path in [("streamable-http", "/mcp"), ("sse", "/sse")]:
        yield f"sign-in: Python 2.4 over {transport}", partial(python_sdk, transport, path)
