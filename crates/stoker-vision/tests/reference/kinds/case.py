"""A file, and what reading it must give."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# Sides that no tile, MCU or byte of packed bits divides.
HEIGHT, WIDTH = 19, 37


class Case(NamedTuple):
    name: str
    content: bytes
    # Pixels as HW or HWC, or a phrase of the refusal.
    expected: Array | str
    mode: Literal["rgb", "unchanged", "pages", "ids", "whole", "half", "quarter", "eighth"] = (
        "unchanged"
    )
    tolerance: int = 0


def smooth(height: int = HEIGHT, width: int = WIDTH) -> Array:
    """RGB that suits JPEG, and is unlike itself under every flip and turn."""
    y, x = np.mgrid[:height, :width]
    channels = [x * 240 / width, y * 240 / height, 128 + 100 * np.sin(x / 7 + y / 5)]
    return np.stack(channels, axis=-1).astype(np.uint8)


def noise(dtype: str, bands: int = 1, bits: int | None = None) -> Array:
    """The same for the same arguments, and over the whole range of the type."""
    rng, shape = np.random.default_rng(bands), (HEIGHT, WIDTH, bands)
    if dtype == "?":
        return rng.random(shape) < 0.3
    if dtype[0] == "f":
        return (rng.normal(size=shape) * 1000).astype(dtype)
    limits = np.iinfo(dtype)
    highest = limits.max if bits is None else 2**bits - 1
    values: Array = rng.integers(limits.min, highest, shape, dtype, endpoint=True)
    return values
