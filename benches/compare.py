"""Alternate this library with its peers, an epoch at a time, and print a table for each workload.

docs/performance.md says what it needs. Run it with the Python that has torchvision.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

HERE = Path(__file__).parent
FILE_READERS = ["torchvision", "albumentations", "dali"]
LARGE_PHOTOS = 64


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
    for folder in sorted((data / "photos").iterdir())[:LARGE_PHOTOS]:
        path = data / "large" / folder.name / "0.JPEG"
        if not path.exists():
            photo = Image.open(min(folder.iterdir())).convert("RGB").resize((4000, 3000))
            pixels = (np.asarray(photo) + grain).clip(0, 255).astype(np.uint8)
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(path, quality=92)


def alternate(commands: dict[str, list[str]], rounds: int) -> dict[str, list[float]]:
    """Each contender's rates, after a round of warm-up."""
    pipe = subprocess.PIPE
    running = {
        name: subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        for name, command in commands.items()
    }
    rates: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(1 + rounds):
        for name, process in running.items():
            assert process.stdin and process.stdout
            print(file=process.stdin, flush=True)
            rates[name].append(float(process.stdout.readline()))
            # A peer that reads ahead must finish that before the next one is timed.
            time.sleep(0.6 if name == "dali" else 0.05)
    for process in running.values():
        process.communicate()
    return {name: series[1:] for name, series in rates.items()}


def report(workload: str, rates: dict[str, list[float]]) -> None:
    best = max(FILE_READERS, key=lambda name: median(rates[name]))
    print(f"\n| `{workload}` | images/s | range | over {best} |\n|---|---|---|---|")
    for name, series in rates.items():
        ratio = median(ours / theirs for ours, theirs in zip(series, rates[best], strict=True))
        spread = f"{min(series):,.0f}-{max(series):,.0f}"
        print(f"| {name} | {median(series):,.0f} | {spread} | {ratio:.2f}x |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["photos", "large"])
    parser.add_argument("--dali-python", default=sys.executable, help="a Python that has DALI")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    default = build("epochs", "--workspace")
    turbo = build("epochs", "--workspace", "--features=burn-stoker/turbojpeg")
    for workload in arguments.workloads:
        commands = {"burn-stoker": [default, workload], "with turbojpeg": [turbo, workload]}
        if workload == "large":
            make_large_photos(Path(os.environ["STOKER_DATA"]))
            commands["with reduced_scale"] = [default, workload, "--reduced-scale"]
            commands["with both"] = [turbo, workload, "--reduced-scale"]
        else:
            commands["cached"] = [default, workload, "--cached"]
        for peer in [*FILE_READERS, "ffcv"]:
            python = arguments.dali_python if peer == "dali" else sys.executable
            commands[peer] = [python, str(HERE / "peers.py"), peer, workload]
        report(workload, alternate(commands, arguments.rounds))


if __name__ == "__main__":
    main()
