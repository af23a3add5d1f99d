"""What the conformance suite runs as its client: `mcp-chat`, used as a person would use it.

conformance_client.py URL        lists the tools and calls each, signing in when told to
conformance_client.py visit URL  stands in for the browser, whose user agrees at once
"""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import urlopen

from harness import lesson

BROWSER = shlex.join([sys.executable, __file__, "visit"])
# The suite's authorization server takes this URL as a client id. Nothing fetches it.
CLIENT_METADATA_URL = "https://conformance-test.local/client-metadata.json"
MOST_SIGN_INS = 2
SCENARIO = os.environ.get("MCP_CONFORMANCE_SCENARIO", "")


class User:
    def __init__(self, folder: Path, entry: dict[str, Any]) -> None:
        self.config = folder / "mcp.json"
        self.config.write_text(json.dumps({"mcpServers": {"server": entry}}))
        self.env = os.environ | {"MCP_CHAT_HOME": str(folder), "BROWSER": BROWSER}
        self.sign_ins = 0

    def run(self, *words: str) -> str:
        command = [lesson("mcp-chat"), "--config", str(self.config), *words]
        if SCENARIO.startswith("elicitation") and words[0] == "call":
            return self.accept_defaults(command)
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)
        sys.stderr.write(done.stderr)
        if "run `mcp-chat login`" in done.stderr and self.sign_ins < MOST_SIGN_INS:
            self.sign_ins += 1
            self.run("login")
            return self.run(*words)
        if done.returncode != 0:
            sys.exit(done.returncode)
        return done.stdout

    def accept_defaults(self, command: list[str]) -> str:
        """A form needs a terminal. This presses Enter at each of its questions."""
        keyboard, terminal = os.openpty()
        env = self.env | {"TERM": "dumb"}
        # In a session of its own, it cannot reach the terminal of whoever runs the checks.
        with subprocess.Popen(
            command, env=env, stdin=terminal, stdout=terminal, start_new_session=True
        ) as child:
            while child.poll() is None:
                os.write(keyboard, b"\n")
                time.sleep(0.1)
        if child.returncode != 0:
            sys.exit(child.returncode)
        return os.read(keyboard, 1 << 16).decode()


def calls(tools: list[dict[str, Any]], context: dict[str, Any]) -> list[tuple[str, Any]]:
    """The calls that the scenario names, or else one for each tool."""
    if "toolCalls" in context:
        return [(call["name"], call["arguments"]) for call in context["toolCalls"]]
    if SCENARIO == "json-schema-ref-no-deref":
        return []  # Its server only lists.
    if SCENARIO == "json-schema-2020-12-preservation":
        original, echo = tools
        return [(echo["name"], {"schema": original["inputSchema"]})]
    return [(tool["name"], example(tool["inputSchema"])) for tool in tools]


def example(schema: dict[str, Any]) -> dict[str, Any]:
    fields = schema.get("properties", {})
    return {
        name: 2 if fields[name].get("type") == "number" else "x"
        for name in schema.get("required", [])
    }


def use(url: str) -> None:
    context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    oauth = {
        "clientId": context.get("client_id"),
        "clientSecret": context.get("client_secret"),
        "clientMetadataUrl": CLIENT_METADATA_URL,
    }
    with TemporaryDirectory() as folder:
        user = User(Path(folder), {"url": url, "oauth": oauth})
        server = json.loads(user.run("list", "--json"))["servers"][0]
        for name, arguments in calls(server["tools"], context):
            user.run("call", name, json.dumps(arguments))
        for resource in server["resources"]:
            user.run("read", resource["uri"])


if __name__ == "__main__":
    if sys.argv[1] == "visit":
        urlopen(sys.argv[2], timeout=30).close()
    else:
        use(sys.argv[1])
