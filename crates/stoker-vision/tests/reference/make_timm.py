"""Write timm.npz: each of timm's operations at fixed magnitudes, and what its random steps change.

usage: make_timm.py    (needs timm 1.0)
"""

import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
from PIL import Image
from timm.data import auto_augment
from timm.data.random_erasing import RandomErasing
from timm.data.transforms import RandomResizedCropAndInterpolation

HEIGHT, WIDTH, DRAWS = 21, 26, 4000
SETTINGS = {"translate_const": int(HEIGHT * 0.45), "img_mean": (124, 116, 104)}
POLICIES = """rand-m9-mstd0.5-inc1 rand-m7-n3-p0.8 rand-m12-mmax15-mstd101-inc1 rand-m8-tweights
    rand-m9-t3a rand-m9-t3aw augmix-m5-w4-d2 original-mstd0.5 originalr v0 v0r 3a"""


def picture() -> Image.Image:
    """Noise on a slope, which leaves room for autocontrast and equalize."""
    noise = np.random.default_rng(0).integers(0, 110, (HEIGHT, WIDTH, 3))
    return Image.fromarray((noise + np.arange(20, 20 + 4 * WIDTH, 4)[:, None]).astype(np.uint8))


def operations() -> Iterator[tuple[str, Image.Image]]:
    """Each in both of its directions."""
    for name in auto_augment.NAME_TO_OP.keys() - {"GaussianBlurRand"}:
        is_geometric = name.startswith(("Rotate", "Shear", "Translate"))
        for interpolation in ["bilinear", "bicubic"] if is_geometric else ["bilinear"]:
            for magnitude in [3, 10]:
                own = SETTINGS | {"interpolation": Image.Resampling[interpolation.upper()]}
                operation = auto_augment.AugmentOp(name, 1.0, magnitude, own)
                for direction in [0, 1]:
                    with mock.patch("random.random", return_value=float(direction)):
                        output = operation(picture()).convert("RGB")
                    yield f"timm/{name}/{interpolation}/{magnitude}/{direction}", output


def policy(text: str) -> Any:
    if text.startswith("rand"):
        return auto_augment.rand_augment_transform(text, dict(SETTINGS))
    if text.startswith("augmix"):
        return auto_augment.augment_and_mix_transform(text, SETTINGS | {"translate_pct": 0.3})
    return auto_augment.auto_augment_transform(text, dict(SETTINGS))


def changes(step: Callable[[Image.Image], Image.Image]) -> Any:
    """The mean change of the values, and of their magnitudes, in each draw."""
    image = picture()
    outputs = np.stack([np.asarray(step(image).convert("RGB")) for _ in range(DRAWS)])
    change = outputs.astype(np.float32) - np.asarray(image)
    return np.stack([change.mean((1, 2, 3)), np.abs(change).mean((1, 2, 3))])


def erased_shares(count: int) -> Any:
    erase = RandomErasing(0.7, mode="pixel", max_count=count, device="cpu")
    return np.array([(erase(torch.zeros(1, 40, 60)) != 0).float().mean() for _ in range(DRAWS)])


def main() -> None:
    random.seed(0)
    np.random.seed(0)
    images = {"timm/input": picture(), **dict(sorted(operations()))}
    arrays = {name: np.asarray(image).transpose(2, 0, 1).copy() for name, image in images.items()}
    for text in POLICIES.split():
        arrays[f"timm/changes/{text}"] = np.sort(changes(policy(text)))[:, 2::4].copy()
    crop = RandomResizedCropAndInterpolation((HEIGHT, WIDTH), interpolation="random")
    arrays["timm/changes/crop"] = np.sort(changes(crop))[:, 2::4].copy()
    for count in [1, 3]:
        arrays[f"timm/erased/{count}"] = np.sort(erased_shares(count))[2::4].copy()
    contents: dict[str, Any] = arrays
    np.savez_compressed(Path(__file__).with_name("timm.npz"), **contents)


if __name__ == "__main__":
    main()
