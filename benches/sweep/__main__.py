"""Time every part of the library beside its fastest peer, and list the worst ratios first.

benches/README.md says what it needs. With no pattern it writes benches/results/sweep.md.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean, median

# The peers must not ask the network for updates, or report their use.
os.environ |= dict.fromkeys(
    ["NO_ALBUMENTATIONS_UPDATE", "ALBUMENTATIONS_NO_TELEMETRY", "ALBUMENTATIONS_OFFLINE"], "1"
)

import cv2
import torch
from contenders import build, markdown, publish

from . import files, samplers, sources, steps, ways
from .case import FOLDER, Case, Work

ROUNDS, SECONDS = 5, 0.015


@dataclass
class Row:
    group: str
    name: str
    ours: float
    """Samples per second, as the peer's are."""
    peer: str
    theirs: float
    ratio: float


class Program:
    """Our side, which benches/sweep/main.rs describes."""

    def __init__(self, path: str) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([path, "--serve"], stdin=pipe, stdout=pipe, text=True)

    def ask(self, line: str) -> str:
        assert self.process.stdin and self.process.stdout
        print(line, file=self.process.stdin, flush=True)
        return str(self.process.stdout.readline()).strip() or sys.exit("our side stopped")

    def rate(self) -> float:
        return float(self.ask(str(SECONDS)))


def rate(work: Work) -> float:
    start, samples = time.perf_counter(), 0
    while time.perf_counter() - start < SECONDS:
        samples += work()
    return samples / (time.perf_counter() - start)


def measure(group: str, case: Case, program: Program) -> Row | str:
    """The row, or why there is none."""
    peers, ours = case.peers(), program.rate
    if not isinstance(case.ours, dict):
        ours = partial(rate, case.ours)
    elif (answer := program.ask(json.dumps(case.ours))) != "ready":
        return f"ours refuses it ({answer})"
    if not peers:
        return f"no peer does it; ours takes {1e6 / ours():,.1f} microseconds"
    # A peer that is far behind after one turn has no more.
    first = {name: rate(work) for name, work in peers.items()}
    close = [name for name in peers if 3 * first[name] > max(first.values())]
    turns: list[Callable[[], float]] = [ours, *(partial(rate, peers[name]) for name in close)]
    own, *others = zip(*([turn() for turn in turns] for _ in range(ROUNDS)), strict=True)
    peer, theirs = max(zip(close, others, strict=True), key=lambda pair: median(pair[1]))
    ratio = median(mine / other for mine, other in zip(own, theirs, strict=True))
    return Row(group, case.name, median(own), peer, median(theirs), ratio)


def summary(name: str, rows: list[Row]) -> list[str]:
    ratios = [row.ratio for row in rows]
    counts = [len(rows), sum(ratio < 1 for ratio in ratios)]
    return [name, *map(str, counts), f"{min(ratios):.2f}x", f"{geometric_mean(ratios):.2f}x"]


def report(rows: list[Row], unmatched: list[str]) -> Iterator[str]:
    groups = {row.group: [own for own in rows if own.group == row.group] for row in rows}
    totals = [summary(name, own) for name, own in (groups | {"all": rows}).items()]
    yield markdown(["part", "rows", "under 1x", "lowest", "geometric mean"], totals)
    lines = [
        [f"{row.ratio:.2f}x", row.group, row.name, f"{1e6 / row.ours:.4g}"]
        + [f"{1e6 / row.theirs:.4g}", row.peer]
        for row in sorted(rows, key=lambda row: row.ratio)
    ]
    heads = ["ratio", "part", "case", "microseconds a sample", "the peer's", "the fastest peer"]
    yield markdown(heads, lines)
    yield "\n".join(["These have no ratio:\n", *(f"- {line}" for line in unmatched)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", help='a regular expression, as "step Rotate.*f32"')
    parser.add_argument("--program", help="our side, if it has been built")
    parser.add_argument("--stoker", default="stoker", help="the stoker program")
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    cv2.setNumThreads(0)
    warnings.simplefilter("ignore")
    FOLDER.mkdir(exist_ok=True)
    os.environ["BURN_STOKER_CACHE"] = str(FOLDER / "cache")
    program = Program(arguments.program or build("sweep", "--workspace"))
    groups = {"step": steps.cases(), "file": files.cases(), "source": sources.cases()}
    groups |= {"sampler": samplers.cases(), "interface": ways.cases(arguments.stoker)}
    rows, unmatched = [], []
    for group, cases in groups.items():
        for case in cases:
            if re.search(arguments.pattern or "", f"{group} {case.name}"):
                try:
                    outcome = measure(group, case, program)
                except (NotImplementedError, RuntimeError, cv2.error) as error:
                    outcome = f"a peer fails on some draws ({str(error).splitlines()[0]})"
                if isinstance(outcome, Row):
                    rows.append(outcome)
                else:
                    unmatched.append(f"{case.name}: {outcome}")
    text = "\n\n".join(report(rows, unmatched))
    if arguments.pattern:
        print(text)
    else:
        publish("sweep", text)


if __name__ == "__main__":
    main()
