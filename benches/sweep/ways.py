"""The workloads `cifar` and `photos` through each interface, and the `stoker` program's passes."""

import subprocess
from collections.abc import Callable, Iterator
from functools import cache, partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import peers as loaders

from .case import DATA, Case, Work, each

LOADERS = ["Loader", "Loader, with a user's batcher", "burn's loader, with our Mapper and Batcher"]


@cache
def workload(name: str) -> loaders.Workload:
    """A part of it, since its peers have the same rate on the whole."""
    work = loaders.Workload(name, ())
    work.items = work.items[:5000] if name == "cifar" else work.items[::4]
    return work


def getting(name: str) -> dict[str, Work]:
    work = workload(name)
    return {"AlbumentationsX": each(loaders.albumentations_sample(work), work.items)}


@cache
def loading(name: str) -> dict[str, Work]:
    epoch = loaders.albumentations(workload(name))
    return {"AlbumentationsX in a DataLoader": lambda: sum(epoch())}


def stoker(program: str, command: str, folder: Path) -> Work:
    count = len(list(folder.glob("*/*")))

    def run() -> int:
        subprocess.run([program, command, folder], check=True, capture_output=True)
        return count

    return run


def on_threads(work: Callable[[Any], Any], folder: Path) -> dict[str, Work]:
    """OpenCV lets go of Python's lock. Starting Python is not counted, but starting ours is."""

    def run() -> int:
        paths = map(str, folder.glob("*/*"))
        with ThreadPool(loaders.WORKERS) as pool:
            return len(pool.map(lambda path: work(cv2.imread(path)), paths, 16))

    return {"OpenCV on threads": run}


def cases(program: str) -> Iterator[Case]:
    for name in ("cifar", "photos"):
        for way in ["get", *LOADERS]:
            ours = {"kind": "way", "name": way, "workload": name}
            yield Case(f"{way}, {name}", ours, partial(getting if way == "get" else loading, name))
    for name, folder in {"cifar": DATA / "cifar10-folder/train", "photos": DATA / "photos"}.items():
        for command, work in (("check", np.shape), ("stats", cv2.meanStdDev)):
            peers = partial(on_threads, work, folder)
            yield Case(f"stoker {command}, {name}", stoker(program, command, folder), peers)
