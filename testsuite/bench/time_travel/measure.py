#!/usr/bin/env python3
"""Measures what recording costs, and how fast the debugger moves through a long run.

Usage: testsuite/bench/time_travel/measure.py [BROLGA]
"""

import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DIRECTORY = Path(__file__).parent
RECORDED = ["lox/calls.lox", "lox/database.lox", "lox/mandelbrot.lox", "fun/sort.fun", "kaleidoscope/fib.k"]
RUNS = 3
JUMPS = 30


class Debugger:
    def __init__(self, brolga: str, program: Path) -> None:
        command = [brolga, "debug", str(program)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.output = ""

    def time_command(self, command: str) -> float:
        """Runs `command`, and returns its latency in milliseconds."""
        assert self.process.stdin and self.process.stdout
        started = time.perf_counter()
        print(command, "print 0", sep="\n", file=self.process.stdin, flush=True)
        self.output = "".join(iter(self.process.stdout.readline, "0 = 0\n"))
        return (time.perf_counter() - started) * 1000

    def measure_memory_mib(self) -> float:
        """Returns the memory of the debugger and its replay processes, with each shared page counted once."""
        pid = self.process.pid
        kibibytes = 0
        for process in [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]:
            try:
                kibibytes += int(
                    Path(f"/proc/{process}/smaps_rollup").read_text().split("Pss:")[1].split()[0]
                )
            except ProcessLookupError:
                continue
        return kibibytes / 1024


def measure_cpu_seconds(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure_recording(brolga: str, trace: Path) -> None:
    for program in [*(DIRECTORY.parent / name for name in RECORDED), DIRECTORY / "churn.lox"]:
        commands = [[brolga, "run", "-O0", str(program)], [brolga, "record", str(program), "-o", str(trace)]]
        rounds = [[measure_cpu_seconds(command) for command in commands] for _ in range(RUNS)]
        baseline, recorded = (min(times) for times in zip(*rounds, strict=True))
        extra = trace.stat().st_size - program.stat().st_size
        print(
            f"record {program.name}: {recorded / baseline:.2f} times -O0 ({baseline:.2f} s), source + {extra} bytes"
        )


def measure_moves(brolga: str, trace: Path) -> None:
    debugger = Debugger(brolga, trace)
    open_time = debugger.time_command("")
    total = int(debugger.output.split()[3].rstrip(","))
    print(f"open, and count {total:,} steps: {open_time:.0f} ms")
    jumps, reverse_steps, memory = [], [], [debugger.measure_memory_mib()]
    for step in random.Random(0).sample(range(100, total), JUMPS):
        jumps.append(debugger.time_command(f"goto {step}"))
        reverse_steps += [debugger.time_command("reverse-step") for _ in range(5)]
        memory.append(debugger.measure_memory_mib())
    for name, times in [("jump", jumps), ("step back", reverse_steps)]:
        print(f"{name}: median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms")
    debugger.time_command("break halfway\nend")
    print(f"reverse-continue over half the run: {debugger.time_command('reverse-continue'):.0f} ms")
    assert "Breakpoint 1" in debugger.output
    print(f"peak memory: {max(*memory, debugger.measure_memory_mib()):.0f} MiB")
    debugger.process.communicate("quit")


def main() -> None:
    brolga = sys.argv[1] if len(sys.argv) > 1 else "target/release/brolga"
    with tempfile.TemporaryDirectory() as directory:
        trace = Path(directory, "churn.trace")
        measure_recording(brolga, trace)
        measure_moves(brolga, trace)


if __name__ == "__main__":
    main()
