"""Alternate this library with its peers, and write a table for each workload into results/.

README.md says what it needs. Run it with the Python that has torchvision.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

import detection
import packing
import photos
import storage
from contenders import FIRST_EPOCH, HERE, Contender, alternate, build, markdown, publish, ratio

OURS, EARLIER = "burn-stoker", "the earlier build"
BINARY_FILES = "from the binary files"
CIFAR_PARQUET = "plain_text/train-00000-of-00001.parquet"
# Each of 2,000 files has the share of the default budget that it would have among ImageNet's.
IMAGENET_INDEX_BYTES = (512 << 20) * 2000 // 1_281_167
PEERS = {
    "torchvision": "torchvision, on tensors",
    "pillow": "torchvision, on Pillow",
    "albumentations": "AlbumentationsX",
    "dali": "DALI",
    "ffcv": "FFCV, from its packed file",
    "datasets_in_arrow": "`datasets`, from its Arrow cache",
    "tifffile": "tifffile with OpenCV",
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
    **{name: ["tifffile"] for name in photos.TIFF_FORMS},
    "randaugment": ["torchvision", "pillow", "dali"],
    "a1": ["timm", "timm_prefetcher"],
    "evaluation": GENERAL_PEERS,
    "large": ["torchvision", "albumentations", "dali", "ffcv"],
}


def table(workload: str, contenders: dict[str, Contender]) -> str:
    ours = contenders[OURS]
    heads = [f"`{workload}`, {len(ours.rates)} rounds", "images/s", "range", f"{OURS} over it"]
    rows = []
    for name, each in contenders.items():
        rates = [f"{median(each.rates):,.0f}", f"{min(each.rates):,.0f}-{max(each.rates):,.0f}"]
        over = "" if each is ours else ratio(ours.rates, each.rates)
        rows.append([name, *rates, over, f"{each.peak:,.0f}", f"{each.first_batch:.2f}"])
    text = markdown([*heads, "peak MB", "first batch, s"], rows)
    for name in ("DALI", f"{EARLIER}, {FIRST_EPOCH}"):
        if name in contenders and FIRST_EPOCH in contenders:
            over = ratio(contenders[FIRST_EPOCH].rates, contenders[name].rates)
            text += f"\n\nThe first epoch over {name}: {over}."
    if BINARY_FILES in contenders:
        text += "\n\nThis data is small enough that its decoded pixels are kept."
    return text


def own_arguments(workload: str, data: Path) -> dict[str, list[str]]:
    if workload == "cifar-parquet":
        old, paged = (
            ["cifar", f"--data={data / folder / CIFAR_PARQUET}"]
            for folder in ("cifar10-parquet-old", "cifar10-parquet")
        )
        return {OURS: old, FIRST_EPOCH: old, "from a paged file": paged, BINARY_FILES: ["cifar"]}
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
    cold = {FIRST_EPOCH: plain} if workload in ("photos", "webp", "evaluation") else {}
    return {OURS: plain} | cold | {name: [*plain, flag] for name, flag in variants.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "workloads", nargs="*", default=list(WORKLOADS), help="or storage, packing or detection"
    )
    parser.add_argument("--dali-python", default=sys.executable, help="a Python that has DALI")
    parser.add_argument("--stream-python", default=sys.executable, help="one that has datasets")
    parser.add_argument("--server", help="for storage: a program that serves a folder slowly")
    parser.add_argument("--program", help="the benchmark `epochs`, if it has been built")
    parser.add_argument("--earlier", help="the same from another commit, to run beside it")
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()

    default = arguments.program or build("epochs", "--workspace")
    data = Path(os.environ["STOKER_DATA"])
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
        if arguments.earlier:
            names = {OURS: EARLIER, FIRST_EPOCH: f"{EARLIER}, {FIRST_EPOCH}"}
            for own in [name for name in names if name in commands]:
                commands[names[own]] = [arguments.earlier, *commands[own][1:]]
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
