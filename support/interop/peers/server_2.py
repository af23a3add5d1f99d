"""A tutorial's server on Python `mcp` 2.x: server_2.py [sse | streamable-http]."""

import sys

from mcp.server.mcpserver import MCPServer

mcp = MCPServer("python")


@mcp.tool()
def hello(text: str = "World") -> str:
    """Say hello."""
    return f"Python greets {text}"


@mcp.tool()
def plus_tool(a: float, b: float) -> float:
    """Add two numbers."""
    return a + b


@mcp.resource("greeting://{name}")
def greeting(name: str) -> str:
    """A greeting."""
    return f"Welcome, {name}"


match sys.argv[1:]:
    case ["sse"]:
        mcp.run("sse", port=0)
    case ["streamable-http"]:
        mcp.run("streamable-http", port=0)
    case _:
        mcp.run()
