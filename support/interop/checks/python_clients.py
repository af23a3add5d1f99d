"""Python's clients against the servers of lessons 1 to 5, each on its transport."""

from collections.abc import Iterator
from functools import partial

from harness import Check, equal, expect, lesson, python_client, serving

PEERS = ["mcp-1.30", "mcp-2.4"]
LESSONS = ["hello-world", "calculator", "bmi-time", "sse-demo", "http-demo"]

PROTOCOLS = {"1.30": "2025-11-25", "2.4": "2026-07-28"}
CALLS = [("hello", {"text": "世界"}), ("hello", {}), ("plus_tool", {"a": 3, "b": 2})]
RESULTS = ["Hello, 世界!", "Hello, World!", "5"]


def hello_world(version: str) -> None:
    report = python_client(version, target=lesson("hello-world"), calls=CALLS)
    equal(report["protocol"], PROTOCOLS[version])
    equal((report["tools"], report["results"]), (["hello", "plus_tool"], RESULTS))


def calculator(version: str) -> None:
    report = python_client(
        version,
        target=lesson("calculator"),
        calls=[("add", {"a": 0.1, "b": 0.2}), ("divide", {"a": 1, "b": 0})],
        read="greeting://Alice",
        prompt=("math_tutor", {"problem": "12 * 34"}),
    )
    total, quotient, greeting, prompt = report["results"]
    equal((report["protocol"], total), (PROTOCOLS[version], "0.3"))
    expect(quotient, "error: ", "zero")
    expect(greeting, "Alice")
    expect(prompt, "12 * 34")


def bmi_time(version: str) -> None:
    calls = [("calculate_bmi", {"weight_kg": 81, "height_m": height}) for height in (1.8, 180)]
    report = python_client(version, target=lesson("bmi-time"), calls=[*calls, ("get_time", {})])
    bmi, refusal, time = report["results"]
    equal((report["protocol"], float(bmi)), (PROTOCOLS[version], 25))
    expect(refusal, "error: ", "metres")
    expect(time, "20", ":")


def sse_demo(version: str) -> None:
    with serving([lesson("sse-demo"), "server", "--port", "0"]) as server:
        report = python_client(version, target=f"{server.origin()}/sse", calls=CALLS)
    equal((report["tools"], report["results"]), (["hello", "plus_tool"], RESULTS))


def http_demo(version: str, path: str, token: str, *flags: str) -> None:
    calls = [*CALLS, ("slow_count", {"steps": 2})]
    command = [lesson("http-demo"), "server", "--port", "0", *flags]
    with serving(command, {"MCP_TOKEN": token}) as server:
        report = python_client(version, target=server.origin() + path, token=token, calls=calls)
    equal(report["protocol"], PROTOCOLS[version])
    equal((report["results"], report["progress"]), ([*RESULTS, "Counted to 2."], [1, 2]))


def checks() -> Iterator[Check]:
    for version in PROTOCOLS:
        client = f"Python {version} client"
        yield f"{client}: hello-world", partial(hello_world, version)
        yield f"{client}: calculator", partial(calculator, version)
        yield f"{client}: bmi-time", partial(bmi_time, version)
        yield f"{client}: sse-demo", partial(sse_demo, version)
        yield f"{client}: http-demo", partial(http_demo, version, "/mcp", "")
        yield (
            f"{client}: http-demo at /mcp/, with a token",
            partial(http_demo, version, "/mcp/", "sesame"),
        )
        yield (
            f"{client}: http-demo with sessions",
            partial(http_demo, version, "/mcp", "", "--sessions"),
        )
