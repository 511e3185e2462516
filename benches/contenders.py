"""Programs that take turns at being timed.

A contender counts from just before it opens its data. At its first batch it prints the seconds to
open the data and to that batch, and after its first epoch that epoch's images per second. From then
on it answers each line on standard input with a turn's images per second.
"""

import json
import os
import re
import select
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

HERE = Path(__file__).parent
RESULTS = HERE / "results"
FIRST_EPOCH = "in its first epoch"
# A peer that reads ahead must finish that before the next one is timed.
PAUSE = 0.6


def build(bench: str, *options: str) -> str:
    """The path of a benchmark program, built with these options of cargo's."""
    command = ["cargo", "build", "--release", "--bench", bench, *options]
    command.append("--message-format=json-render-diagnostics")
    output = subprocess.run(command, cwd=HERE, check=True, stdout=subprocess.PIPE).stdout
    programs = [json.loads(line).get("executable") for line in output.splitlines()]
    return str(next(program for program in programs if program and bench in program))


def hardware() -> str:
    info = Path("/proc/cpuinfo").read_text()
    model = re.findall(r"model name\s*: (.*)", info) or [os.uname().machine]
    vectors = [flag for flag in ["avx2", "avx512f", "asimd"] if f" {flag} " in info]
    kind = "A virtual machine" if " hypervisor " in info else "A machine"
    return f"{kind} with {len(os.sched_getaffinity(0))} cores of {model[0]} ({', '.join(vectors)})."


def megabytes(pid: int) -> float:
    """The memory of a process and its children, with each shared page split among its users."""
    with suppress(OSError, IndexError):
        own = re.findall(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[0]
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for path in lists for child in path.read_text().split()]
        return int(own) * 1024 / 1e6 + sum(map(megabytes, children))
    return 0.0


class Contender:
    def __init__(self, command: list[str]) -> None:
        start, pipe = time.perf_counter(), subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0)
        self.opening, self.own_first_batch = map(float, self.answer().split())
        self.first_batch = time.perf_counter() - start
        self.first_epoch = float(self.answer())
        self.rates: list[float] = []
        self.peak = 0.0

    def answer(self) -> bytes:
        assert self.process.stdout
        line: bytes = self.process.stdout.readline()
        if not line:
            sys.exit(f"{self.process.args!r} stopped")
        return line

    def start_turn(self) -> None:
        assert self.process.stdin
        time.sleep(PAUSE)
        self.process.stdin.write(b"\n")

    def time_a_turn(self) -> None:
        self.start_turn()
        self.rates.append(float(self.answer()))

    def watch_a_turn(self) -> None:
        """Reading the memory takes time, so this turn's rate does not count."""
        assert self.process.stdout
        self.start_turn()
        while not select.select([self.process.stdout], [], [], 0.02)[0]:
            self.peak = max(self.peak, megabytes(self.process.pid))
        self.answer()


class FromColdStart(Contender):
    """Each turn is the first epoch of a new process, with the opening of its data."""

    def __init__(self, command: list[str]) -> None:
        super().__init__(command)
        self.command = command

    def time_a_turn(self) -> None:
        time.sleep(PAUSE)
        fresh = Contender(self.command)
        fresh.process.communicate()
        self.rates.append(fresh.first_epoch)


def alternate(commands: dict[str, list[str]], rounds: int) -> dict[str, Contender]:
    contenders = {
        name: (FromColdStart if name.endswith(FIRST_EPOCH) else Contender)(command)
        for name, command in commands.items()
    }
    for _ in range(rounds):
        for contender in contenders.values():
            contender.time_a_turn()
    for contender in contenders.values():
        contender.watch_a_turn()
    for contender in contenders.values():
        contender.process.communicate()
    return contenders


def ratio(ours: list[float], theirs: list[float]) -> str:
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    return f"{median(ratios):.2f}x ({min(ratios):.2f}-{max(ratios):.2f})"


def markdown(heads: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *rows])


def publish(name: str, text: str) -> None:
    """Write a table to its file of results, with the machine and the commit that it is of."""
    print(text, end="\n\n", flush=True)
    commit = subprocess.check_output(["git", "log", "-1", "--format=%h"], cwd=HERE, text=True)
    heading = f"# `{name}`\n\nMeasured at commit {commit.strip()}. {hardware()}"
    (RESULTS / f"{name}.md").write_text(f"{heading}\n\n{text}\n")
