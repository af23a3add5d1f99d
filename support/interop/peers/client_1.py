"""A client on Python `mcp` 1.x, as the 2025 tutorials write it."""

import asyncio
from contextlib import AbstractAsyncContextManager
from typing import Any

import httpx
from mcp import ClientSession, McpError, StdioServerParameters, stdio_client, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from pydantic import AnyUrl

from job import SENTENCE, Report, job

JOB, REPORT = job(), Report()


def transport() -> AbstractAsyncContextManager[tuple[Any, ...]]:
    if JOB.target.endswith("/sse"):
        return sse_client(JOB.target, headers=JOB.headers)
    if JOB.target.startswith("http://"):
        http = httpx.AsyncClient(headers=JOB.headers, timeout=60)
        return streamable_http_client(JOB.target, http_client=http)
    return stdio_client(StdioServerParameters(command=JOB.target, args=["server"]))


async def elicit(context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
    REPORT.asked.append("user")
    content = REPORT.fill_in(params.model_dump(by_alias=True)) if JOB.answer == "accept" else None
    return types.ElicitResult(action=JOB.answer or "cancel", content=content)


async def sample(context: object, params: object) -> types.CreateMessageResult:
    REPORT.asked.append("model")
    text = types.TextContent(type="text", text=SENTENCE)
    return types.CreateMessageResult(role="assistant", content=text, model="scripted")


async def main() -> None:
    async with (
        transport() as (read, write, *_),
        ClientSession(
            read,
            write,
            elicitation_callback=elicit if JOB.answer else None,
            sampling_callback=sample if JOB.sampling else None,
        ) as client,
    ):
        REPORT.protocol = str((await client.initialize()).protocolVersion)
        REPORT.tools = sorted(tool.name for tool in (await client.list_tools()).tools)
        for name, arguments in JOB.calls:
            try:
                result = await client.call_tool(
                    name, arguments, progress_callback=REPORT.on_progress
                )
            except McpError as error:
                REPORT.results.append(f"error: {error.error.code} {error.error.message}")
            else:
                REPORT.add(result.content[0], failed=result.isError)
        if JOB.read:
            REPORT.add((await client.read_resource(AnyUrl(JOB.read))).contents[0])
        if JOB.prompt:
            REPORT.add((await client.get_prompt(*JOB.prompt)).messages[-1].content)
    REPORT.print()


asyncio.run(main())
