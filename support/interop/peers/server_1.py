"""A tutorial's server on Python `mcp` 1.x: server_1.py [sse | streamable-http]."""

import sys

from mcp.server.fastmcp import FastMCP

mcp = FastMCP("python", port=0, host="127.0.0.1")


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
        mcp.run("sse")
    case ["streamable-http"]:
        mcp.run("streamable-http")
    case _:
        mcp.run()
