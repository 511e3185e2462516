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
import packing
import photos
import storage
from contenders import Contender, alternate, markdown, ratio

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"
OURS, FIRST_EPOCHS = "burn-stoker", "in its first epoch"
CIFAR_PARQUET = "plain_text/train-00000-of-00001.parquet"
# Each of 2,000 files has the share of the default budget that it would have among ImageNet's.
IMAGENET_INDEX_BYTES = (512 << 20) * 2000 // 1_281_167
PEERS = {
    "torchvision": "torchvision, on tensors",
    "pillow": "torchvision, on Pillow",
    "albumentations": "albumentations",
    "dali": "DALI",
    "ffcv": "FFCV, from its packed file",
    "datasets_in_arrow": "`datasets`, from its Arrow cache",
    "timm": "timm",
    "timm_prefetcher": "timm, with its prefetcher",
}
GENERAL_PEERS = ["torchvision", "pillow", "albumentations", "dali", "ffcv"]
WORKLOADS = {
    "cifar": GENERAL_PEERS,
    "cifar-parquet": ["datasets_in_arrow"],
    "photos": GENERAL_PEERS,
    "progressive": ["torchvision", "albumentations", "dali"],
    "png": ["torchvision", "albumentations", "dali"],
    "webp": ["torchvision", "albumentations", "dali"],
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


def table(workload: str, contenders: dict[str, Contender]) -> str:
    ours = contenders[OURS]
    heads = [f"`{workload}`, {len(ours.rates)} rounds", "images/s", "range", f"{OURS} over it"]
    rows = []
    for name, each in contenders.items():
        rates = [f"{median(each.rates):,.0f}", f"{min(each.rates):,.0f}-{max(each.rates):,.0f}"]
        over = "" if each is ours else ratio(ours.rates, each.rates)
        first_batch = "" if name == FIRST_EPOCHS else f"{each.first_batch:.2f}"
        rows.append([name, *rates, over, f"{each.peak:,.0f}", first_batch])
    return markdown([*heads, "peak MB", "first batch, s"], rows)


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


def own_arguments(workload: str, data: Path) -> dict[str, list[str]]:
    if workload == "cifar-parquet":
        forms = {OURS: "cifar10-parquet-old", "from a paged file": "cifar10-parquet"}
        return {
            name: ["cifar", f"--data={data / at / CIFAR_PARQUET}"] for name, at in forms.items()
        }
    plain = ["photos", f"--data={data / workload}"] if workload in photos.FORMS else [workload]
    variants = {
        "cifar": {
            "with one worker": "--workers=1",
            "a hand-fused loop": "--fused",
            "burn's stock loader": "--stock",
        },
        "photos": {
            "with ImageNet's share of the index": f"--index-bytes={IMAGENET_INDEX_BYTES}",
            "with one worker": "--workers=1",
            "cached": "--cached",
        },
        "large": {"with reduced_scale": "--reduced-scale"},
    }.get(workload, {})
    if workload in ("photos", "progressive", "evaluation", "large"):
        variants = {FIRST_EPOCHS: "--first-epochs"} | variants
    return {OURS: plain} | {name: [*plain, flag] for name, flag in variants.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "workloads", nargs="*", default=list(WORKLOADS), help="or storage, packing or detection"
    )
    parser.add_argument("--dali-python", default=sys.executable, help="a Python that has DALI")
    parser.add_argument("--stream-python", default=sys.executable, help="one that has datasets")
    parser.add_argument("--server", help="for storage: a program that serves a folder slowly")
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()

    default, data = build("epochs", "--workspace"), Path(os.environ["STOKER_DATA"])
    publish("hardware", hardware())
    for workload in arguments.workloads:
        if workload == "storage":
            peer_command = [arguments.stream_python, str(HERE / "peers.py")]
            run = storage.Comparison(default, peer_command, arguments.server, arguments.rounds)
            for name, text in run.tables():
                publish(name, text)
            continue
        if workload == "packing":
            for name, text in packing.tables(default, data, arguments.rounds):
                publish(name, text)
            continue
        if workload == "detection":
            program = build("detection", "--workspace")
            peer_command = [sys.executable, str(HERE / "peers.py")]
            for name, text in detection.tables(program, peer_command, data, arguments.rounds):
                publish(name, text)
            continue
        photos.make(workload, data)
        commands = {name: [default, *own] for name, own in own_arguments(workload, data).items()}
        pythons = {"dali": arguments.dali_python, "datasets_in_arrow": arguments.stream_python}
        for peer in WORKLOADS[workload]:
            python = pythons.get(peer, sys.executable)
            commands[PEERS[peer]] = [python, str(HERE / "peers.py"), peer, workload]
        if "ffcv" in WORKLOADS[workload]:
            # Its first run packs the data, which is not timed.
            subprocess.run(
                commands[PEERS["ffcv"]], input=b"", stdout=subprocess.DEVNULL, check=True
            )
        publish(workload, table(workload, alternate(commands, arguments.rounds)))


if __name__ == "__main__":
    main()
