"""Installs the peers, builds the lessons, and runs the chosen groups of checks."""

import argparse
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

from checks import (
    ask_back,
    lint,
    mcp_chat,
    official,
    python_clients,
    python_servers,
    replicas,
    sign_in,
    todo,
)
from harness import Check, Group
from install import ROOT, MissingError, install

GROUPS: dict[str, Group] = {
    "python-clients": python_clients,
    "python-servers": python_servers,
    "official": official,
    "replicas": replicas,
    "ask-back": ask_back,
    "mcp-chat": mcp_chat,
    "sign-in": sign_in,
    "todo": todo,
    "lint": lint,
}


def build(lessons: set[str]) -> None:
    packages = [f"--package={lesson}" for lesson in sorted(lessons)]
    # No check needs the embedded model, which takes minutes to compile.
    command = ["cargo", "build", "--quiet", "--no-default-features", *packages]
    if packages and subprocess.run(command, cwd=ROOT, check=False).returncode != 0:
        raise MissingError("the lessons did not build")


def attempt(check: Check) -> tuple[bool, str]:
    name, action = check
    try:
        action()
    except Exception as error:
        return False, f"FAIL  {name}\n{textwrap.indent(str(error) or repr(error), '      ')}"
    return True, f"ok    {name}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="just interop", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    names = parser.parse_args().groups or list(GROUPS)
    if unknown := set(names) - set(GROUPS):
        parser.error(f"no group {', '.join(unknown)}. The groups are {', '.join(GROUPS)}")
    groups = [GROUPS[name] for name in names]
    install({peer for group in groups for peer in group.PEERS})
    build({lesson for group in groups for lesson in group.LESSONS})

    checks = [check for group in groups for check in group.checks()]
    passed = 0
    with ThreadPoolExecutor(max_workers=3) as pool:
        for ok, line in pool.map(attempt, checks):
            passed += ok
            print(line, flush=True)
    print(f"{passed} passed, {len(checks) - passed} failed")
    return int(passed < len(checks))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except MissingError as error:
        sys.exit(f"error: {error}")
