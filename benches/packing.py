"""Packing the photos at a longest side of 256, and training from what was packed.

usage: packing.py FILTER PHOTOS OUTPUT    packs with Pillow, as compare.py has it do
"""

import io
import json
import os
import random
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from contenders import alternate, markdown, ratio
from PIL import Image

SIDE, QUALITY, WORKERS = 256, 90, 2
FORMATS = {"WebDataset": "*.tar", "Parquet": "data/*.parquet"}


def shrunk(path: Path, resampling: str) -> bytes:
    """Small files are copied."""
    image = Image.open(path)
    if max(image.size) <= SIDE:
        return path.read_bytes()
    rgb = image if image.mode == "RGB" else image.convert("RGB")
    rgb.thumbnail((SIDE, SIDE), Image.Resampling[resampling])
    rgb.save(file := io.BytesIO(), "JPEG", quality=QUALITY)
    return file.getvalue()


def write_shard(output: Path, samples: list[tuple[Path, int]], resampling: str) -> None:
    with tarfile.open(output, "w", format=tarfile.USTAR_FORMAT) as shard:
        for number, (path, label) in enumerate(samples):
            about = json.dumps({"key": f"{path.parent.name}/{path.name}"})
            members = {
                "jpg": shrunk(path, resampling),
                "cls": str(label).encode(),
                "json": about.encode(),
            }
            for field, content in members.items():
                header = tarfile.TarInfo(f"{number:09}.{field}")
                header.size = len(content)
                shard.addfile(header, io.BytesIO(content))


def pack_with_pillow(resampling: str, photos: Path, output: Path) -> None:
    """Each process writes a shard of its own. Unlike ours, it writes no index and syncs nothing."""
    folders = enumerate(sorted(photos.iterdir()))
    samples = [(path, label) for label, folder in folders for path in sorted(folder.iterdir())]
    random.Random(0).shuffle(samples)
    output.mkdir()
    shards = [
        (output / f"train-{at}.tar", samples[at::WORKERS], resampling) for at in range(WORKERS)
    ]
    with get_context("fork").Pool(WORKERS) as pool:
        pool.starmap(write_shard, shards)


def stoker(photos: Path, *flags: str) -> list[str]:
    return ["stoker", "pack", str(photos), "--workers", str(WORKERS), *flags, "-o"]


def writing(photos: Path, rounds: int) -> str:
    resize = ["--max-side", str(SIDE)]
    commands = {
        "WebDataset": stoker(photos, *resize),
        "Parquet": stoker(photos, *resize, "--format", "parquet"),
        "WebDataset, copying the files": stoker(photos),
        "Pillow, bilinear": [sys.executable, __file__, "BILINEAR", str(photos)],
        "Pillow, with its default, bicubic": [sys.executable, __file__, "BICUBIC", str(photos)],
    }
    rates: dict[str, list[float]] = {name: [] for name in commands}
    count, sizes = len(list(photos.glob("*/*"))), {}
    for _ in range(rounds):
        for name, command in commands.items():
            with tempfile.TemporaryDirectory() as scratch:
                os.sync()
                start, output = time.perf_counter(), Path(scratch, "packed")
                subprocess.run([*command, output], check=True, stdout=subprocess.DEVNULL)
                rates[name].append(count / (time.perf_counter() - start))
                sizes[name] = sum(file.stat().st_size for file in output.rglob("train-*"))
    rows = []
    for name, own in rates.items():
        peers = [theirs for peer, theirs in rates.items() if peer.startswith("Pillow")]
        over = [ratio(own, theirs) if name in FORMATS else "" for theirs in peers]
        rows.append([name, f"{median(own):,.0f}", *over, f"{sizes[name] / 1e6:.0f}"])
    heads = [f"packing, {rounds} rounds", "images/s", "over bilinear", "over bicubic", "MB"]
    return markdown(heads, rows)


def reading(program: str, photos: Path, rounds: int) -> str:
    ffcv = [sys.executable, str(Path(__file__).with_name("peers.py")), "ffcv", "packed"]
    # Its first run packs the data, which is not timed.
    subprocess.run(ffcv, input=b"", stdout=subprocess.DEVNULL, check=True)
    with tempfile.TemporaryDirectory() as scratch:
        commands = {}
        for name, shards in FORMATS.items():
            flags, output = ["--max-side", str(SIDE), "--format", name.lower()], Path(scratch, name)
            subprocess.run([*stoker(photos, *flags), output], check=True, stdout=subprocess.DEVNULL)
            commands[name] = [program, "photos", f"--data={output / shards}"]
        contenders = alternate(commands | {"FFCV": ffcv}, rounds)
    theirs, rows = contenders["FFCV"].rates, []
    for name, each in contenders.items():
        over = "" if each.rates is theirs else ratio(each.rates, theirs)
        rows.append([name, f"{median(each.rates):,.0f}", over, f"{each.peak:,.0f}"])
    return markdown([f"`photos`, {rounds} rounds", "images/s", "over FFCV", "peak MB"], rows)


def tables(program: str, data: Path, rounds: int) -> Iterator[tuple[str, str]]:
    yield "packing", writing(data / "photos", rounds)
    yield "packed", reading(program, data / "photos", rounds)


if __name__ == "__main__":
    pack_with_pillow(sys.argv[1], *map(Path, sys.argv[2:]))
