#!/usr/bin/env python3
"""Times every command in every language, on a one-line program, an example, and ten copies of that example.

Usage: testsuite/bench/commands.py [BROLGA]
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
RUNS = 3
COPIES = 10


@dataclass
class Language:
    name: str
    title: str
    example: str
    one_line: str
    # Finds the names that an example defines.
    definitions: str
    # Combines renamed copies into one program.
    join: Callable[[list[str]], str]
    # The REPL input that follows the program, if the language has one.
    repl_suffix: str | None


def join_kaleidoscope(copies: list[str]) -> str:
    operators = re.compile(r"^def (unary|binary).*$", re.MULTILINE)
    return copies[0] + "".join(operators.sub("", copy) for copy in copies[1:])


def join_winzig(copies: list[str]) -> str:
    parts = [(copy.index("\nfunction"), copy.rindex("\nbegin"), copy.rindex("\nend")) for copy in copies]
    functions = "".join(copy[first:main] for copy, (first, main, _) in zip(copies, parts, strict=True))
    mains = "".join(f"{copy[main:end]}\nend;" for copy, (_, main, end) in zip(copies, parts, strict=True))
    return f"{copies[0][: parts[0][0]]}{functions}\nbegin{mains}{copies[0][parts[0][2] :]}"


def join_fun(copies: list[str]) -> str:
    calls = "".join(f"    main{'x' * (copy + 1)}()\n" for copy in range(len(copies)))
    return "".join(copies) + f"proc main() [\n{calls}]\n"


LANGUAGES = [
    Language("lox", "Lox", "schedule.lox", "print 1;\n", r"^(?:fun|class|var) (\w+)", "".join, ""),
    Language(
        "fun",
        "Fun",
        "huffman.fun",
        "proc main() [ print(1) ]\n",
        r"^(?:fun|proc) (\w+)",
        join_fun,
        "main()\n",
    ),
    Language("kaleidoscope", "Kaleidoscope", "orbits.k", "1 + 2;\n", r"^def (\w+)\(", join_kaleidoscope, ""),
    Language(
        "winzig",
        "WinZigC",
        "calendar.wz",
        "program p: begin output(1) end p.\n",
        r"^function (\w+)",
        join_winzig,
        None,
    ),
]


def create_programs(language: Language) -> list[str]:
    example = (EXAMPLES / language.example).read_text()
    names = "|".join(re.findall(language.definitions, example, re.MULTILINE))
    # A string, or a key of a dictionary, is not a reference to a definition.
    uses = re.compile(rf'"[^"\n]*"|\b({names})\b(?!:)')

    def rename_definitions(suffix: str) -> str:
        return uses.sub(lambda match: match[0] + (suffix if match[1] else ""), example)

    return [
        language.one_line,
        example,
        language.join([rename_definitions("x" * (copy + 1)) for copy in range(COPIES)]),
    ]


class Session:
    """Runs each brolga command on one program."""

    def __init__(self, brolga: str, language: Language, path: Path) -> None:
        self.brolga, self.language, self.path = brolga, language, path

    def run_command(self, *arguments: str, stdin: str = "") -> bytes:
        process = subprocess.run(
            [self.brolga, *arguments],
            input=stdin.encode(),
            capture_output=True,
            check=False,
            cwd=self.path.parent,
        )
        if process.returncode != 0 or process.stderr:
            sys.exit(
                f"`brolga {' '.join(arguments)}` failed:\n{(process.stderr + process.stdout).decode()[:2000]}"
            )
        return process.stdout

    def run_repl(self) -> None:
        self.run_command(
            "repl", "--lang", self.language.name, stdin=f"{self.path.read_text()}{self.language.repl_suffix}"
        )

    def run_dap(self) -> None:
        with subprocess.Popen([self.brolga, "dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as adapter:
            assert adapter.stdin and adapter.stdout
            for command, arguments, expected in [
                ("initialize", {"adapterID": "brolga"}, "initialize"),
                ("launch", {"program": str(self.path), "stopAtEnd": True}, "initialized"),
                ("configurationDone", {}, "stopped"),
                ("stepBack", {"threadId": 1}, "stopped"),
                ("stackTrace", {"threadId": 1}, "stackTrace"),
                ("disconnect", {}, "disconnect"),
            ]:
                body = json.dumps({"seq": 1, "type": "request", "command": command, "arguments": arguments})
                adapter.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
                adapter.stdin.flush()
                await_message(adapter.stdout, expected)

    def run_explore(self) -> None:
        command = [self.brolga, "explore", "--no-open"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server:
            try:
                assert server.stdout
                url = server.stdout.readline().strip().replace("/?", "/ask?")
                program = {"language": self.language.name, "text": self.path.read_text()}
                request = {"ask": "phases", "program": program, "level": "O", "phases": ["mir", "asm"]}
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                opener.open(url, json.dumps(request).encode()).read()
            finally:
                server.terminate()

    def list_actions(self) -> dict[str, Callable[[], object] | None]:
        def create_action(line: str, stdin: str = "") -> Callable[[], object]:
            return lambda: self.run_command(*line.split(), self.path.name, stdin=stdin)

        command_lines = ["run", "run -O0", "build", "build -O", "check"]
        command_lines += [f"emit {phase}" for phase in ["tokens", "ast", "mir", "clif", "asm", "dwarf"]]
        return {
            **{line: create_action(line) for line in command_lines},
            "repl": None if self.language.repl_suffix is None else self.run_repl,
            "test": create_action("test"),
            "record": create_action("record -o trace"),
            "replay": lambda: self.run_command("replay", "trace"),
            "debug": create_action("debug", "end\nreverse-step\nbacktrace\n"),
            "dap": self.run_dap,
            "explore": self.run_explore,
            "explore --html": create_action("explore --html page.html"),
        }


def await_message(stream: IO[bytes], name: str) -> None:
    while True:
        length = int(stream.readline().split()[1])
        message = json.loads(stream.read(length + 2))
        assert message.get("success", True), message
        if name in (message.get("event"), message.get("command")):
            return


def measure_milliseconds(action: Callable[[], object]) -> str:
    def measure_once() -> float:
        started = time.perf_counter()
        action()
        return (time.perf_counter() - started) * 1000

    minimum = min(measure_once() for _ in range(RUNS))
    return f"{minimum:.1f}" if minimum < 10 else f"{minimum:,.0f}"


def main() -> None:
    brolga = os.path.abspath(sys.argv[1] if len(sys.argv) > 1 else "target/release/brolga")
    rows: dict[str, dict[str, list[str]]] = {}
    for language in LANGUAGES:
        for text in create_programs(language):
            with tempfile.TemporaryDirectory() as directory:
                path = Path(directory, language.example)
                path.write_text(text)
                session = Session(brolga, language, path)
                path.with_suffix(".out").write_bytes(session.run_command("run", path.name))
                for name, action in session.list_actions().items():
                    cell = rows.setdefault(name, {}).setdefault(language.title, [])
                    cell.extend([measure_milliseconds(action)] if action else [])
    print("| Command |", " | ".join(language.title for language in LANGUAGES), "|")
    print("|---" * (len(LANGUAGES) + 1) + "|")
    for name, cells in rows.items():
        print(f"| `{name}` |", " | ".join(" / ".join(times) for times in cells.values()), "|")


if __name__ == "__main__":
    main()
