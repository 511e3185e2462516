"""What the sweep's cases have in common."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

DATA = Path(os.environ["STOKER_DATA"])
FOLDER = DATA / "sweep"
DEPTHS = ("u8", "u16", "f32")
SIDES = (32, 224, 1024)

Work = Callable[[], int]
"""Does a case's work once, and counts its samples."""


@dataclass
class Case:
    name: str
    ours: dict[str, Any] | Work
    """A case of main.rs, or work that starts a program."""
    peers: Callable[[], dict[str, Work]]
    """Sets them up, which may write the case's files."""


def pipeline(*steps: dict[str, Any]) -> str:
    return json.dumps({"version": 1, "transform": steps})


def each(work: Callable[[Any], Any], items: Sequence[Any]) -> Work:
    """Runs `work` on every item, and has it give contiguous values."""

    def run() -> int:
        for item in items:
            output = work(item)
            output.contiguous() if hasattr(output, "contiguous") else np.ascontiguousarray(output)
        return len(items)

    return run


@cache
def photos(side: int, depth: str) -> Any:
    """Square photos, as one array. Deep ones have noise in their low bits, as a sensor's do."""
    paths = sorted(DATA.glob("photos/*/0.JPEG"))[100:][: 4 if side > 500 else 16]
    read = (cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in paths)
    stack = np.stack([cv2.resize(own, (side, side), interpolation=cv2.INTER_AREA) for own in read])
    if depth == "u8":
        return stack
    deep = stack.astype("u2") << 8 | np.random.default_rng(0).integers(0, 64, stack.shape, "u2")
    return deep if depth == "u16" else deep.astype("f4") / 65535
