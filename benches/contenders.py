"""Programs that take turns at being timed.

A contender counts from just before it opens its data. At its first batch it prints the seconds to
open the data and to that batch, and after its first epoch that epoch's images per second. From then
on it answers each line on standard input with a turn's images per second.
"""

import re
import select
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import median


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
        # A peer that reads ahead must finish that before the next one is timed.
        time.sleep(0.6)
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


def alternate(commands: dict[str, list[str]], rounds: int) -> dict[str, Contender]:
    contenders = {name: Contender(command) for name, command in commands.items()}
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
