"""Python's client against lesson 8: its tools and its subscription, in both generations."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryDirectory

from harness import Check, equal, expect, lesson, peer, run, serving

PEERS = ["mcp-2.4"]
LESSONS = ["todo"]

PROTOCOLS = {"auto": "2026-07-28", "legacy": "2025-11-25"}
MILK = {"id": 1, "title": "Buy milk", "priority": "normal", "done": False}
TICKET = {"id": 2, "title": "订机票", "priority": "high", "done": False}
DONE = {**MILK, "done": True}


def drive(mode: str, transport: str) -> None:
    with ExitStack() as stack:
        db = stack.enter_context(TemporaryDirectory()) + "/todos.db"
        command = [*peer("todo", "2.4"), mode, lesson("todo"), db]
        if transport == "HTTP":
            server = serving([lesson("todo"), "server", "--db", db, "--http", "--port", "0"])
            command.append(stack.enter_context(server).origin() + "/mcp")
        report = json.loads(run(command))
    equal(report["protocol"], PROTOCOLS[mode])
    equal(report["results"], [MILK, TICKET, DONE, {"deleted": TICKET}, {"todos": [DONE]}])
    # The open items, as they were read after each notification.
    equal(report["told"], [[1], [1, 2], [2], []])
    expect(report["instructions"], "list_todos")
    expect(report["refusal"], "error: ", "no item with id 2")


def checks() -> Iterator[Check]:
    for mode, protocol in PROTOCOLS.items():
        for transport in ("stdio", "HTTP"):
            name = f"Python 2.4 client: todo over {transport}, {protocol}, with a subscription"
            yield name, partial(drive, mode, transport)
