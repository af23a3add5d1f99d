"""A client on Python `mcp` 2.x, which prefers the current protocol."""

import asyncio

import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client import Transport
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from job import SENTENCE, Report, job

JOB, REPORT = job(), Report()


def transport() -> Transport:
    if JOB.target.endswith("/sse"):
        return sse_client(JOB.target, headers=JOB.headers)
    if JOB.target.startswith("http://"):
        http = httpx2.AsyncClient(headers=JOB.headers, timeout=60)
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
    async with Client(
        transport(),
        elicitation_callback=elicit if JOB.answer else None,
        sampling_callback=sample if JOB.sampling else None,
    ) as client:
        REPORT.protocol = client.protocol_version
        REPORT.tools = sorted(tool.name for tool in (await client.list_tools()).tools)
        for name, arguments in JOB.calls:
            try:
                result = await client.call_tool(
                    name, arguments, progress_callback=REPORT.on_progress
                )
            except MCPError as error:
                REPORT.results.append(f"error: {error.error.code} {error.error.message}")
            else:
                REPORT.add(result.content[0], failed=result.is_error)
        if JOB.read:
            REPORT.add((await client.read_resource(JOB.read)).contents[0])
        if JOB.prompt:
            REPORT.add((await client.get_prompt(*JOB.prompt)).messages[-1].content)
    REPORT.print()


asyncio.run(main())
