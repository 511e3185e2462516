"""Alternate this library with its peers, and write a table for each workload into the docs.

docs/performance.md says what it needs. Run it with the Python that has torchvision.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from statistics import median

import detection
import numpy as np
import storage
from contenders import Contender, alternate, markdown, ratio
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
    "timm": "timm",
    "timm_prefetcher": "timm, with its prefetcher",
}
GENERAL_PEERS = ["torchvision", "pillow", "albumentations", "dali", "ffcv"]
WORKLOADS = {
    "cifar": GENERAL_PEERS,
    "photos": GENERAL_PEERS,
    "randaugment": ["torchvision", "pillow", "dali"],
    "a1": ["timm", "timm_prefetcher"],
    "evaluation": GENERAL_PEERS,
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


def table(workload: str, contenders: dict[str, Contender]) -> str:
    leaders = {name: contenders[name] for name in [OURS, "with turbojpeg"] if name in contenders}
    rounds = len(contenders[OURS].rates)
    heads = [f"`{workload}`, {rounds} rounds", "images/s", "range"]
    heads += [f"{name} over it" for name in leaders] + ["peak MB", "first batch, s"]
    rows = []
    for name, each in contenders.items():
        rates = [f"{median(each.rates):,.0f}", f"{min(each.rates):,.0f}-{max(each.rates):,.0f}"]
        ratios = ["" if one is each else ratio(one.rates, each.rates) for one in leaders.values()]
        rows.append([name, *rates, *ratios, f"{each.peak:,.0f}", f"{each.first_batch:.2f}"])
    return markdown(heads, rows)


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
    parser.add_argument(
        "workloads", nargs="*", default=list(WORKLOADS), help="or storage, or detection"
    )
    parser.add_argument("--dali-python", default=sys.executable, help="a Python that has DALI")
    parser.add_argument("--stream-python", default=sys.executable, help="one that has datasets")
    parser.add_argument("--server", help="for storage: a program that serves a folder slowly")
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()

    packages = ["--workspace"]
    default = build("epochs", *packages)
    publish("hardware", hardware())
    for workload in arguments.workloads:
        if workload == "storage":
            peer_command = [arguments.stream_python, str(HERE / "peers.py")]
            run = storage.Comparison(default, peer_command, arguments.server, arguments.rounds)
            for name, text in run.tables():
                publish(name, text)
            continue
        if workload == "detection":
            program, data = build("detection", *packages), Path(os.environ["STOKER_DATA"])
            peer_command = [sys.executable, str(HERE / "peers.py")]
            for name, text in detection.tables(program, peer_command, data, arguments.rounds):
                publish(name, text)
            continue
        turbo = build("epochs", *packages, "--features=burn-stoker/turbojpeg")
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
