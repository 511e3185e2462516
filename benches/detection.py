"""The detection recipes beside their peers, opening COCO, the way back, and a TIFF's windows."""

import contextlib
import io
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from contenders import alternate, markdown, ratio
from detection_data import make

OPEN_IN_PYCOCOTOOLS = """
import contextlib, io, re, sys, time
from pycocotools.coco import COCO
start = time.perf_counter()
with contextlib.redirect_stdout(io.StringIO()):
    coco = COCO(sys.argv[1])
peak = re.findall(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[0]
print(len(coco.anns), time.perf_counter() - start, int(peak) * 1024 / 1e6)
"""


def numbers(*command: str) -> list[float]:
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return list(map(float, output.split()))


def recipes(program: str, peer_command: list[str], rounds: int) -> str:
    rows = []
    for name, own, peer in [
        ("YOLO at 640", ["yolo"], ["ultralytics", "yolo"]),
        ("the same, both cached", ["yolo", "cached"], ["ultralytics", "yolo-cached"]),
        ("large-scale jitter with masks", ["jitter"], ["torchvision_jitter", "jitter"]),
    ]:
        commands = {"ours": [program, *own], "theirs": [*peer_command, *peer]}
        ours, theirs = alternate(commands, rounds).values()
        called = peer[0].split("_")[0]
        rates = [f"{median(ours.rates):,.0f}", f"{called}, {median(theirs.rates):,.0f}"]
        peaks = f"{ours.peak:,.0f} and {theirs.peak:,.0f}"
        rows.append([name, *rates, ratio(ours.rates, theirs.rates), peaks])
    return markdown([f"{rounds} rounds", "images/s", "peer", "over the peer", "peak MB"], rows)


def opening(program: str, file: Path) -> str:
    commands = [[program, "open"], [sys.executable, "-c", OPEN_IN_PYCOCOTOOLS, str(file)]]
    runs = [[numbers(*command) for command in commands] for _ in range(3)]
    rows = []
    for column, name in enumerate(["burn-stoker", "pycocotools"]):
        count, seconds, peak = map(median, zip(*(run[column] for run in runs), strict=True))
        rows.append([name, f"{count:,.0f}", f"{seconds:.2f}", f"{peak:,.0f}"])
    head = f"a file of {file.stat().st_size / 1e6:.0f} MB, 3 rounds"
    return markdown([head, "objects", "seconds", "peak MB"], rows)


def round_trips(program: str, root: Path) -> str:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    def precision(kind: str) -> str:
        with contextlib.redirect_stdout(io.StringIO()):
            truth = COCO(root / "few.json")
            scores = COCOeval(truth, truth.loadRes(str(root / "results.json")), kind)
            scores.evaluate()
            scores.accumulate()
            scores.summarize()
        return f"{scores.stats[0]:.3f}"

    rows = []
    for recipe in "yolo-eval", "mask-rcnn-eval":
        numbers(program, "round-trip", recipe)
        rows.append([f"`{recipe}`", precision("bbox"), precision("segm")])
    return markdown(["there and back", "box AP", "mask AP"], rows)


def tables(
    program: str, peer_command: list[str], data: Path, rounds: int
) -> Iterator[tuple[str, str]]:
    root = make(data)
    yield "round-trips", round_trips(program, root)
    count, seconds, peak = numbers(program, "windows")
    yield "windows", f"{count:,.0f} windows, at {count / seconds:,.0f} a second, in {peak:.0f} MB."
    yield "opening", opening(program, root / "train2017.json")
    yield "recipes", recipes(program, peer_command, rounds)
