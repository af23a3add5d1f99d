"""The lessons' `hello` and `add` on Python `mcp` 1.x: server_1.py [sse PORT | http PORT]."""

import sys

from mcp.server.fastmcp import FastMCP

mcp = FastMCP("python", log_level="CRITICAL", json_response=True)


# Plain text, as ours gives: structured output would add a second copy and a schema check.
@mcp.tool(structured_output=False)
async def hello(text: str = "World") -> str:
    """Say hello to someone, or to the world."""
    return f"Hello, {text}!"


@mcp.tool(structured_output=False)
async def add(a: int, b: int) -> str:
    """Add two numbers."""
    return str(a + b)


match sys.argv[1:]:
    case [transport, port]:
        mcp.settings.port = int(port)
        mcp.run("sse" if transport == "sse" else "streamable-http")
    case _:
        mcp.run()
