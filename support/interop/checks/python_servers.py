"""The clients of lessons 4 and 5 against Python's servers."""

from collections.abc import Iterator
from functools import partial

from harness import Check, expect, lesson, python_server, run

PEERS = ["mcp-1.6", "mcp-1.30", "mcp-2.4"]
LESSONS = ["sse-demo", "http-demo"]


def over_sse(version: str) -> None:
    with python_server(version, "sse") as url:
        said = run([lesson("sse-demo"), "client", url])
        expect(said, "MCP 2024-11-05", "← Python greets Ferris", "← 5.0")
        expect(run([lesson("http-demo"), "client", url], fails=True), f"sse-demo -- client {url}")


def over_http(version: str, newest: str) -> None:
    with python_server(version, "streamable-http") as url:
        for target in (url, f"{url}/"):
            first, _, older = run([lesson("http-demo"), "client", target]).partition("older client")
            expect(first, f"MCP {newest}", "← 5.0")
            expect(older, "MCP 2025-11-25", "← 5.0")
        expect(run([lesson("sse-demo"), "client", url], fails=True), f"http-demo -- client {url}")


def checks() -> Iterator[Check]:
    for version in ("1.6", "1.30", "2.4"):
        yield f"sse-demo client: Python {version} server", partial(over_sse, version)
    for version, newest in (("1.30", "2025-11-25"), ("2.4", "2026-07-28")):
        yield f"http-demo client: Python {version} server", partial(over_http, version, newest)
