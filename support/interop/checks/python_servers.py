"""The clients of lessons 3, 4 and 5 against Python's servers."""

import json
import shlex
from collections.abc import Iterator
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

from harness import Check, equal, expect, lesson, peer, python_server, run

PEERS = ["mcp-1.6", "mcp-1.30", "mcp-2.4"]
LESSONS = ["bmi-time", "sse-demo", "http-demo"]


class ScriptedModel(BaseHTTPRequestHandler):
    """Calls `hello` with the question, and then answers with the tool's result."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        last = request["messages"][-1]
        call = {"id": "a", "function": {"name": "hello", "arguments": {"text": last["content"]}}}
        message = {"content": last["content"]} if last["role"] == "tool" else {"tool_calls": [call]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Keeps the report free of requests."""


def with_a_model(version: str) -> None:
    target = shlex.join(peer("server", version))
    with HTTPServer(("127.0.0.1", 0), ScriptedModel) as model:
        Thread(target=model.serve_forever, daemon=True).start()
        settings = {"LLM_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1"}
        try:
            answer = run([lesson("bmi-time"), "ask", "北京", "--server", target], settings=settings)
        finally:
            model.shutdown()
    equal(answer, "Python greets 北京\n")


def over_sse(version: str) -> None:
    with python_server(version, "sse") as url:
        said = run([lesson("sse-demo"), "client", url])
        expect(said, "MCP 2024-11-05", "← Python greets Ferris", "← 5.0")
        expect(run([lesson("http-demo"), "client", url], fails=True), "sse-demo -- client URL")


def over_http(version: str, newest: str) -> None:
    with python_server(version, "streamable-http") as url:
        for target in (url, f"{url}/"):
            first, _, older = run([lesson("http-demo"), "client", target]).partition("older client")
            expect(first, f"MCP {newest}", "← 5.0")
            expect(older, "MCP 2025-11-25", "← 5.0")
        expect(run([lesson("sse-demo"), "client", url], fails=True), "http-demo -- client URL")


def checks() -> Iterator[Check]:
    for version in ("1.6", "1.30", "2.4"):
        yield f"bmi-time client: Python {version} server", partial(with_a_model, version)
        yield f"sse-demo client: Python {version} server", partial(over_sse, version)
    for version, newest in (("1.30", "2025-11-25"), ("2.4", "2026-07-28")):
        yield f"http-demo client: Python {version} server", partial(over_http, version, newest)
