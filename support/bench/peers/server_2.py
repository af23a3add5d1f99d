"""The lessons' `hello` and `add` on Python `mcp` 2.x: server_2.py [sse PORT | http PORT]."""

import sys

from mcp.server.mcpserver import MCPServer

mcp = MCPServer("python", log_level="CRITICAL")


# Plain text, as ours gives. `async` spares each call a trip to a worker thread.
@mcp.tool(structured_output=False)
async def hello(text: str = "World") -> str:
    """Say hello to someone, or to the world."""
    return f"Hello, {text}!"


@mcp.tool(structured_output=False)
async def add(a: int, b: int) -> str:
    """Add two numbers."""
    return str(a + b)


match sys.argv[1:]:
    case ["sse", port]:
        mcp.run("sse", port=int(port))
    case ["http", port]:
        mcp.run("streamable-http", port=int(port), json_response=True)
    case _:
        mcp.run()
