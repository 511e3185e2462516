"""Write reference.npz: small inputs, and what torchvision makes of them. Images are CHW.

usage: make_reference.py    (needs torchvision 0.28)
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torchvision.transforms import InterpolationMode as Mode
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional as F

Step = Callable[[Tensor], Tensor]
Case = tuple[str, str, Step]  # a name, the inputs that it runs on, and the step

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
WORD = 2**64 - 1


def inputs() -> dict[str, Tensor]:
    """Noise on odd sizes, which hides no misplaced pixel."""
    rng = np.random.default_rng(0)
    rgb = rng.integers(0, 256, (3, 17, 11), dtype=np.uint8)
    rgb[:, 0, :5] = [[0, 255, 128, 255, 255], [0, 255, 128, 0, 255], [0, 255, 128, 0, 0]]
    arrays: dict[str, Any] = {
        "rgb": rgb,
        "gray": rng.integers(0, 256, (1, 17, 11), dtype=np.uint8),
        "rgba": rng.integers(0, 256, (4, 17, 11), dtype=np.uint8),
        "wide": rng.integers(0, 256, (3, 40, 53), dtype=np.uint8),
        "bytes": np.tile(np.arange(256, dtype=np.uint8).reshape(16, 16), (3, 1, 1)),
        "deep": rng.integers(0, 65536, (3, 17, 11), dtype=np.uint16),
        "unit": rng.random((3, 17, 11), dtype=np.float32),
        "signed": rng.uniform(-20.73, 10.13, (3, 17, 11)).astype(np.float32),
    }
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def through_pillow(step: Callable[[Any], Any]) -> Step:
    return lambda image: F.pil_to_tensor(step(F.to_pil_image(image)))


def geometry() -> Iterator[Case]:
    for mode in ["constant", "edge", "reflect", "symmetric"]:
        yield f"pad_{mode}", "rgb gray signed", v2.Pad([1, 2, 3, 4], padding_mode=mode)
    yield "pad_colour", "rgb", v2.Pad([2, 1], fill=(10, 20, 30))
    yield "pad_reflect_far", "rgb", through_pillow(v2.Pad(25, padding_mode="reflect"))
    yield "pad_symmetric_far", "rgb", through_pillow(v2.Pad(25, padding_mode="symmetric"))
    yield "crop", "rgb deep", partial(F.crop, top=3, left=2, height=9, width=8)
    for height, width in [(8, 8), (10, 6), (20, 14), (6, 16)]:
        yield f"center_crop_{height}x{width}", "rgb", v2.CenterCrop((height, width))
    yield "flip_horizontal", "rgb rgba signed", F.horizontal_flip
    yield "flip_vertical", "rgb rgba signed", F.vertical_flip


def resizing() -> Iterator[Case]:
    for size in [(9, 7), (30, 23), (12, 31)]:
        suffix = f"{size[0]}x{size[1]}"
        for name in ["nearest_exact", "bilinear", "bicubic"]:
            resize = v2.Resize(size, Mode[name.upper()])
            yield f"{name}_{suffix}", "rgb gray rgba wide signed", resize
        yield f"lanczos_{suffix}", "rgb gray wide", through_pillow(v2.Resize(size, Mode.LANCZOS))
    yield "shorter_side", "rgb wide", v2.Resize(8)
    yield "max_size", "rgb wide", v2.Resize(20, max_size=25)
    yield "resized_crop", "wide", lambda image: F.resized_crop(image, 5, 7, 30, 21, [12, 12])
    yield "bilinear_deep", "deep", lambda image: F.resize(image.float(), [9, 7]).round()


def conversion() -> Iterator[Case]:
    to_tensor = v2.ToDtype(torch.float32, scale=True)
    yield "to_tensor", "bytes deep signed", to_tensor
    yield "imagenet", "bytes deep unit", v2.Compose([to_tensor, v2.Normalize(MEAN, STD)])
    yield "mnist", "gray bytes", v2.Compose([to_tensor, v2.Normalize([0.1307], [0.3081])])
    yield "grayscale", "rgb unit", v2.Grayscale()
    yield "grayscale_3", "rgb gray", v2.Grayscale(3)
    yield "to_rgb", "gray rgba", through_pillow(lambda image: image.convert("RGB"))


def colour() -> Iterator[Case]:
    for factor in [0.0, 0.6, 1.7]:
        for name in ["brightness", "contrast", "saturation"]:
            bounds: dict[str, Any] = {name: (factor, factor)}
            yield f"{name}_{factor:g}", "rgb gray unit", v2.ColorJitter(**bounds)
    for turns in [-0.5, -0.2, 0.07, 0.5]:
        yield f"hue_{turns:g}", "rgb gray unit", v2.ColorJitter(hue=(turns, turns))


def splitmix(state: int) -> int:
    z = (state + 0x9E3779B97F4A7C15) & WORD
    z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & WORD
    z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & WORD
    return z ^ (z >> 31)


def xoshiro(seed: int) -> Iterator[int]:
    """xoshiro256++ seeded by SplitMix64, from Blackman and Vigna's definition."""

    def rotate(word: int, bits: int) -> int:
        return ((word << bits) | (word >> (64 - bits))) & WORD

    a, b, c, d = (splitmix((seed + step * 0x9E3779B97F4A7C15) & WORD) for step in range(4))
    while True:
        yield (rotate((a + d) & WORD, 23) + a) & WORD
        a, b, c, d = a ^ b ^ d, a ^ b ^ c, a ^ c ^ ((b << 17) & WORD), rotate(b ^ d, 45)


def main() -> None:
    images = inputs()
    arrays: dict[str, Any] = {name: image.numpy() for name, image in images.items()}
    for group in [geometry, resizing, conversion, colour]:
        for name, input_names, step in group():
            for input_name in input_names.split():
                arrays[f"{name}/{input_name}"] = step(images[input_name]).contiguous().numpy()
    for number in range(2):
        stream = xoshiro(splitmix(splitmix(7) ^ number))
        arrays[f"stream_{number}"] = np.array(list(islice(stream, 8)), dtype=np.uint64)
    np.savez_compressed(Path(__file__).with_name("reference.npz"), **arrays)


if __name__ == "__main__":
    main()
