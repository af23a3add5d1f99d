"""Python `mcp` 2.x drives lesson 8, and prints what it saw: todo_2.py MODE PROGRAM DB [URL].

MODE is `auto` or `legacy`. With no URL, it starts the server on stdio.
"""

import asyncio
import json
import sys
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from mcp import Client, StdioServerParameters, types

MODE, PROGRAM, DB, *URL = sys.argv[1:]
OPEN_ITEMS = "todo://open"
STDIO = StdioServerParameters(command=PROGRAM, args=["server"], env={"TODO_DB": DB})
UPDATES: asyncio.Queue[str] = asyncio.Queue()


async def on_message(message: object) -> None:
    if isinstance(message, types.ResourceUpdatedNotification):
        UPDATES.put_nowait(message.params.uri)


@asynccontextmanager
async def subscription(client: Client) -> AsyncIterator[Callable[[], Awaitable[str]]]:
    """Gives a function that waits for the next notification, and returns its URI."""
    if MODE == "legacy":
        warnings.filterwarnings("ignore", message="resources/.*subscribe")
        await client.subscribe_resource(OPEN_ITEMS)
        yield UPDATES.get
        await client.unsubscribe_resource(OPEN_ITEMS)
        return
    async with client.listen(resource_subscriptions=[OPEN_ITEMS]) as events:

        async def next_uri() -> str:
            return str(getattr(await anext(events), "uri", None))

        yield next_uri


async def call(client: Client, tool: str, **arguments: object) -> object:
    """The client itself checks each structured result against the tool's output schema."""
    result = await client.call_tool(tool, arguments)
    return f"error: {result.content[0]}" if result.is_error else result.structured_content


async def main() -> None:
    async with (
        Client(URL[0] if URL else STDIO, mode=MODE, message_handler=on_message) as client,
        Client(STDIO) as other_process,
        subscription(client) as next_uri,
    ):
        report: dict[str, Any] = {"protocol": client.protocol_version, "results": [], "told": []}
        report["instructions"] = client.instructions
        changes: list[tuple[Client, str, dict[str, object]]] = [
            (client, "add_todo", {"title": "Buy milk"}),
            (other_process, "add_todo", {"title": "订机票", "priority": "high"}),
            (client, "complete_todo", {"id": 1}),
            (client, "delete_todo", {"id": 2}),
        ]
        for writer, tool, arguments in changes:
            report["results"].append(await call(writer, tool, **arguments))
            uri = await asyncio.wait_for(next_uri(), timeout=30)
            contents = (await client.read_resource(uri)).contents[0]
            todos = json.loads(getattr(contents, "text", ""))["todos"]
            report["told"].append([todo["id"] for todo in todos])
        report["results"].append(await call(client, "list_todos", search="MILK", status="all"))
        report["refusal"] = await call(client, "delete_todo", id=2)
    print(json.dumps(report))


asyncio.run(main())
