"""What a Python client is asked to do, as JSON in its one argument, and what it reports."""

import json
import sys
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

SENTENCE = "Crabs walk sideways."


@dataclass
class Job:
    target: str  # a lesson's binary, or a URL
    token: str | None = None
    calls: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    read: str | None = None
    prompt: tuple[str, dict[str, str]] | None = None
    answer: Literal["accept", "decline", "cancel"] | None = None  # None: no elicitation
    sampling: bool = False

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}


@dataclass
class Report:
    protocol: str = ""
    tools: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    progress: list[float] = field(default_factory=list)
    asked: list[str] = field(default_factory=list)

    async def on_progress(self, progress: float, total: float | None, message: str | None) -> None:
        self.progress.append(progress)

    def add(self, block: object, *, failed: bool = False) -> None:
        self.results.append(("error: " if failed else "") + getattr(block, "text", repr(block)))

    def fill_in(self, request: dict[str, Any]) -> dict[str, Any]:
        """Answers each field of a form with a value of its type."""
        fields = request["requestedSchema"]["properties"]
        return {name: "Ada" if it["type"] == "string" else 7 for name, it in fields.items()}

    def print(self) -> None:
        print(json.dumps(asdict(self)))


def job() -> Job:
    return Job(**json.loads(sys.argv[1]))
