"""Two replicas of http-demo behind real nginx, with the configuration that the docs show."""

import json
import os
import shutil
import socket
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import Check, Server, equal, expect, lesson, python_client, run, serving
from install import ROOT, MissingError

PEERS = ["mcp-1.30", "mcp-2.4"]
LESSONS = ["http-demo"]

SURROUNDINGS = """
daemon off; master_process off; pid nginx.pid; error_log stderr notice;
events {}
http {
    access_log off; include site.conf;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
}
"""


@contextmanager
def cluster() -> Iterator[tuple[str, Server, Server]]:
    """nginx's address, and the two replicas behind it."""
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if not nginx:
        raise MissingError("nginx is missing. Install it: sudo apt-get install nginx-light")
    replica, logged = [lesson("http-demo"), "server", "--port", "0"], {"RUST_LOG": "net=info"}
    with serving(replica, logged) as a, serving(replica, logged) as b, TemporaryDirectory() as home:
        site = (ROOT / "http-demo/nginx.conf").read_text()
        for port, server in ((8001, a), (8002, b)):
            site = site.replace(f"127.0.0.1:{port};", f"{server.origin().removeprefix('http://')};")
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        Path(home, "site.conf").write_text(site.replace("127.0.0.1:8000;", f"{address};"))
        Path(home, "nginx.conf").write_text(SURROUNDINGS)
        with serving([nginx, "-e", "stderr", "-p", home, "-c", "nginx.conf"]) as proxy:
            proxy.wait_for("nginx/")
            yield address, a, b


@contextmanager
def call(address: str, tool: str, **arguments: object) -> Iterator[Iterator[bytes]]:
    """One stateless call, and the lines of its reply."""
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "progressToken": 1,
    }
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
        "MCP-Protocol-Version": "2026-07-28",
        "Mcp-Method": "tools/call",
        "Mcp-Name": tool,
    }
    with closing(HTTPConnection(address, timeout=30)) as connection:
        connection.request("POST", "/mcp", json.dumps(body), headers)
        with connection.getresponse() as response:
            equal(response.status, 200)
            yield iter(response)


def calls_served(replica: Server) -> int:
    return replica.log.read_text().count("mcp-name: plus_tool")


def one_is_killed() -> None:
    with cluster() as (address, doomed, survivor):

        def add(number: int) -> None:
            if number == 200:
                doomed.process.kill()
            with call(address, "plus_tool", a=number, b=1) as lines:
                equal(json.loads(b"".join(lines))["result"]["content"][0]["text"], str(number + 1))

        with ThreadPoolExecutor(max_workers=8) as pool:
            list(pool.map(add, range(600)))
        equal(calls_served(doomed) > 50, True)
        equal(calls_served(survivor) > 400, True)


def progress_and_cancelling() -> None:
    with cluster() as (address, *replicas):
        # The count takes a minute, longer than we wait: a buffered reply would time out.
        with call(address, "slow_count", steps=300) as lines:
            expect(next(lines).decode(), "notifications/progress")
        (busy,) = (replica for replica in replicas if "slow_count" in replica.log.read_text())
        busy.wait_for("slow_count was cancelled")


def both_generations() -> None:
    with cluster() as (address, *_):
        url, calls = f"http://{address}/mcp", [("plus_tool", {"a": 3, "b": 2})] * 6
        for version in ("1.30", "2.4"):
            equal(python_client(version, target=url, calls=calls)["results"], ["5"] * 6)
        expect(run([lesson("http-demo"), "client", url]), "2026-07-28", "2025-11-25", "Counted")


def checks() -> Iterator[Check]:
    yield "nginx: 600 calls succeed while one of two replicas is killed", one_is_killed
    yield "nginx: progress and cancelling pass through", progress_and_cancelling
    yield "nginx: clients of both generations", both_generations
