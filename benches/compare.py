"""Alternate this library with its peers, and write a table for each workload into the docs.

docs/performance.md says what it needs. Run it with the Python that has torchvision.

A contender prints a line at its first batch and another after its first epoch. From then on it
answers each line on standard input with a turn's images per second.
"""

import argparse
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

import numpy as np
from PIL import Image

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"
OURS = "burn-stoker"
LARGE_PHOTOS: dict[str, tuple[int, str, dict[str, int]]] = {
    "large": (64, "0.JPEG", {"quality": 92}),
    "large-progressive": (4, "0.JPEG", {"quality": 92, "progressive": True}),
    "large-png": (4, "0.png", {"compress_level": 1}),
}
PEERS = {
    "torchvision": "torchvision, on tensors",
    "pillow": "torchvision, on Pillow",
    "albumentations": "albumentations",
    "dali": "DALI",
    "ffcv": "FFCV, from its packed file",
}
WORKLOADS = {
    "cifar": list(PEERS),
    "photos": list(PEERS),
    "randaugment": ["torchvision", "pillow", "dali"],
    "evaluation": list(PEERS),
    "large": ["torchvision", "albumentations", "dali", "ffcv"],
}


def build(bench: str, *options: str) -> str:
    """The path of a benchmark program, built with these options of cargo's."""
    command = ["cargo", "build", "--release", "--bench", bench, *options]
    command.append("--message-format=json-render-diagnostics")
    output = subprocess.run(command, cwd=HERE, check=True, stdout=subprocess.PIPE).stdout
    programs = [json.loads(line).get("executable") for line in output.splitlines()]
    return str(next(program for program in programs if program and bench in program))


def make_large_photos(data: Path) -> None:
    """Enlarge photos to 12 megapixels, with grain, so that they weigh what a camera's files do."""
    rng = np.random.default_rng(0)
    grain = rng.normal(0, 3.5, (3000, 4000, 1)).astype(np.int16)
    for name, (count, file_name, options) in LARGE_PHOTOS.items():
        for folder in sorted((data / "photos").iterdir())[:count]:
            path = data / name / folder.name / file_name
            if not path.exists():
                photo = Image.open(min(folder.iterdir())).convert("RGB").resize((4000, 3000))
                pixels = (np.asarray(photo) + grain).clip(0, 255).astype(np.uint8)
                path.parent.mkdir(parents=True, exist_ok=True)
                Image.fromarray(pixels).save(path, None, **options)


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
        self.answer()
        self.first_batch = time.perf_counter() - start
        self.answer()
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


def table(workload: str, contenders: dict[str, Contender]) -> str:
    def ratio(ours: Contender, theirs: Contender) -> str:
        ratios = [a / b for a, b in zip(ours.rates, theirs.rates, strict=True)]
        return (
            "" if ours is theirs else f"{median(ratios):.2f}x ({min(ratios):.2f}-{max(ratios):.2f})"
        )

    leaders = {name: contenders[name] for name in [OURS, "with turbojpeg"] if name in contenders}
    rounds = len(contenders[OURS].rates)
    heads = [f"`{workload}`, {rounds} rounds", "images/s", "range"]
    heads += [f"{name} over it" for name in leaders] + ["peak MB", "first batch, s"]
    rows = [heads, ["---"] * len(heads)]
    for name, each in contenders.items():
        rates = [f"{median(each.rates):,.0f}", f"{min(each.rates):,.0f}-{max(each.rates):,.0f}"]
        ratios = [ratio(leader, each) for leader in leaders.values()]
        rows.append([name, *rates, *ratios, f"{each.peak:,.0f}", f"{each.first_batch:.2f}"])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def hardware() -> str:
    info = Path("/proc/cpuinfo").read_text()
    model = re.findall(r"model name\s*: (.*)", info) or [os.uname().machine]
    vectors = [flag for flag in ["avx2", "avx512f", "asimd"] if f" {flag} " in info]
    kind = "A virtual machine" if " hypervisor " in info else "A machine"
    return f"{kind} with {len(os.sched_getaffinity(0))} cores of {model[0]} ({', '.join(vectors)})."


def publish(name: str, text: str) -> None:
    """Replace what stands between the page's two marks of that name."""
    print(text, end="\n\n", flush=True)
    before, _, after = PAGE.read_text().split(mark := f"<!-- {name} -->")
    PAGE.write_text(f"{before}{mark}\n{text}\n{mark}{after}")


def own_commands(workload: str, default: str, turbo: str) -> dict[str, list[str]]:
    commands = {OURS: [default, workload]}
    if workload in ("cifar", "photos"):
        commands["with one worker"] = [default, workload, "--workers=1"]
    if workload == "cifar":
        commands["a hand-fused loop"] = [default, workload, "--fused"]
        commands["burn's stock loader"] = [default, workload, "--stock"]
        return commands
    if workload == "photos":
        commands["cached"] = [default, workload, "--cached"]
    if workload == "large":
        commands["with reduced_scale"] = [default, workload, "--reduced-scale"]
        commands["with that and turbojpeg"] = [turbo, workload, "--reduced-scale"]
    return commands | {"with turbojpeg": [turbo, workload]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--dali-python", default=sys.executable, help="a Python that has DALI")
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()

    packages = ["--workspace", "--exclude=stoker-cli"]
    default = build("epochs", *packages)
    turbo = build("epochs", *packages, "--features=burn-stoker/turbojpeg")
    publish("hardware", hardware())
    for workload in arguments.workloads:
        if workload == "large":
            make_large_photos(Path(os.environ["STOKER_DATA"]))
        commands = own_commands(workload, default, turbo)
        for peer in WORKLOADS[workload]:
            python = arguments.dali_python if peer == "dali" else sys.executable
            commands[PEERS[peer]] = [python, str(HERE / "peers.py"), peer, workload]
        if "ffcv" in WORKLOADS[workload]:
            # Its first run packs the data, which is not timed.
            subprocess.run(
                commands[PEERS["ffcv"]], input=b"", stdout=subprocess.DEVNULL, check=True
            )
        publish(workload, table(workload, alternate(commands, arguments.rounds)))


if __name__ == "__main__":
    main()
