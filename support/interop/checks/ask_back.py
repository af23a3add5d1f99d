"""Lesson 6 against Python's clients: 1.30 is asked in a request, 2.4 in a result."""

from collections.abc import Iterator
from functools import partial

from harness import Check, equal, expect, lesson, python_client
from peers.job import SENTENCE

PEERS = ["mcp-1.30", "mcp-2.4"]
LESSONS = ["ask-back"]

PROTOCOLS = {"1.30": "2025-11-25", "2.4": "2026-07-28"}
ANSWERS = {"accept": "Hello, Ada!", "decline": "declined", "cancel": "cancelled"}
GREET: tuple[str, dict[str, str]] = ("greet", {})
WRITE = ("write_sentence", {"topic": "crabs"})


def results(version: str, asked: list[str], **job: object) -> list[str]:
    report = python_client(version, target=lesson("ask-back"), **job)
    equal((report["protocol"], report["asked"]), (PROTOCOLS[version], asked))
    return list(report["results"])


def elicitation(version: str, answer: str) -> None:
    (result,) = results(version, ["user"], calls=[GREET], answer=answer)
    expect(result, ANSWERS[answer])
    equal(result.startswith("error: "), False)


def sampling(version: str) -> None:
    equal(results(version, ["model"], calls=[WRITE], sampling=True), [SENTENCE])


def no_capability(version: str) -> None:
    greeting, sentence, given = results(
        version, [], calls=[GREET, WRITE, ("greet", {"name": "Bo"})]
    )
    expect(greeting, "error: -32021")
    expect(sentence, "error: -32021")
    equal(given, "Hello, Bo!")


def checks() -> Iterator[Check]:
    for version in PROTOCOLS:
        name = f"Python {version} client: ask-back"
        for answer in ANSWERS:
            yield f"{name}, {answer}", partial(elicitation, version, answer)
        yield f"{name}, sampling", partial(sampling, version)
        yield f"{name}, no capability", partial(no_capability, version)
