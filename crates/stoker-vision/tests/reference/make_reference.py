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
from torchvision import tv_tensors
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
    arrays["wide_gray"] = arrays["wide"][:1]
    arrays["dull"] = arrays["wide"][:, :24, :32] // 3 + np.arange(40, 104, 2, dtype=np.uint8)
    arrays["dull_unit"] = arrays["dull"] / np.float32(255)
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


def tone() -> Iterator[Case]:
    yield "invert", "rgb gray unit deep", invert
    yield "posterize", "bytes unit", partial(F.posterize, bits=3)
    yield "solarize", "bytes", partial(F.solarize, threshold=100)
    yield "solarize_unit", "unit", partial(F.solarize, threshold=0.4)
    yield "autocontrast", "dull gray unit", F.autocontrast
    yield "equalize", "dull wide gray dull_unit", F.equalize
    for factor in [0.0, 2.5]:
        sharpen = partial(F.adjust_sharpness, sharpness_factor=factor)
        yield f"sharpness_{factor:g}", "rgb gray wide unit", sharpen
    yield "blur", "rgb gray rgba wide unit", v2.GaussianBlur((7, 3), 1.3)
    for quality in [5, 40, 90]:
        yield f"jpeg_{quality}", "rgb gray wide dull", v2.JPEG(quality)
    yield "to_bytes", "deep unit", v2.ToDtype(torch.uint8, scale=True)
    yield "to_floats", "rgb deep", v2.ToDtype(torch.float32)
    matrix = torch.sin(torch.arange(561 * 561, dtype=torch.float64)).reshape(561, 561).float()
    yield "linear", "unit", v2.LinearTransformation(matrix, torch.full([561], 0.5))
    yield "ten_crop", "rgb", lambda image: torch.cat(v2.TenCrop((8, 6))(image))


def invert(image: Tensor) -> Tensor:
    return 65535 - image.float() if image.dtype == torch.uint16 else F.invert(image)


def warps(mode: Mode) -> dict[str, Step]:
    """Each with its parameters fixed, for a 40x53 image."""
    common: dict[str, Any] = {"interpolation": mode, "fill": 9}
    y, x = torch.meshgrid(torch.arange(40.0), torch.arange(53.0), indexing="ij")
    field = torch.stack([2.3 * torch.sin(y / 6) / 26.5, 1.7 * torch.cos(x / 5) / 20], dim=-1)
    corners = [[0, 0], [52, 0], [52, 39], [0, 39]], [[6, 3], [45, 8], [50, 33], [2, 36]]
    return {
        "rotate": partial(F.rotate, angle=23.0, **common),
        "rotate_about": partial(F.rotate, angle=-100.0, center=[20, 15], **common),
        "affine": v2.RandomAffine((17, 17), scale=(1.2, 1.2), shear=(8, 8, -5, -5), **common),
        "perspective": lambda image: F.perspective(image, *corners, **common),
        "elastic": partial(F.elastic, displacement=field[None], **common),
        "expand": partial(F.rotate, angle=23.0, expand=True, **common),
        "quarter_turn": partial(F.rotate, angle=90.0, expand=True, **common),
    }


def warping() -> Iterator[Case]:
    for mode in [Mode.NEAREST, Mode.BILINEAR]:
        for name, warp in warps(mode).items():
            yield f"{name}_{mode.value}", "wide wide_gray", warp


def policy_operations() -> Iterator[Case]:
    """What each of RandAugment's operations can give at level 20, as one stack of channels."""
    policy = v2.RandAugment(magnitude=20)

    def outcomes(image: Tensor) -> Iterator[Tensor]:
        for name, (levels, signed) in policy._AUGMENTATION_SPACE.items():
            scale = levels(31, *image.shape[1:])
            for sign in [1, -1 if signed else 1]:
                amount = 0.0 if scale is None else sign * float(scale[20])
                run = policy._apply_image_or_video_transform
                yield run(image, name, amount, Mode.NEAREST, policy._fill)

    yield "rand_augment", "dull", lambda image: torch.cat(list(outcomes(image)))


def moved_targets() -> dict[str, Any]:
    """Boxes as xyxy, then key points, all in one row of numbers."""
    steps = warps(Mode.NEAREST) | {
        "crop": partial(F.crop, top=5, left=9, height=20, width=30),
        "pad": v2.Pad([1, 2, 3, 4]),
        "resize": v2.Resize((25, 80)),
        "flip_horizontal": F.horizontal_flip,
        "flip_vertical": F.vertical_flip,
        "center_crop": v2.CenterCrop((50, 31)),
    }
    corners = torch.tensor([[10.0, 12, 30, 25], [1, 2, 50, 9]])
    boxes = tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=(40, 53))
    points = tv_tensors.KeyPoints(torch.tensor([[12.0, 14], [33, 20]]), canvas_size=(40, 53))
    return {
        f"targets/{name}": torch.cat([step(boxes).flatten(), step(points).flatten()]).numpy()
        for name, step in steps.items()
    }


def policy_changes(image: Tensor) -> Any:
    """For each policy, the mean change to the image in each of 1000 draws."""
    torch.manual_seed(0)
    learned = v2.AutoAugmentPolicy
    policies = [
        *(v2.AutoAugment(policy) for policy in [learned.IMAGENET, learned.CIFAR10, learned.SVHN]),
        v2.RandAugment(),
        v2.TrivialAugmentWide(),
        v2.AugMix(interpolation=Mode.NEAREST),
        v2.AugMix(8, chain_depth=1, all_ops=False, interpolation=Mode.NEAREST),
    ]
    changes = [policy(image).double() - image for policy in policies for _ in range(1000)]
    return np.array([change.abs().mean() for change in changes]).round(2)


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
    for group in [geometry, resizing, conversion, colour, tone, warping, policy_operations]:
        for name, input_names, step in group():
            for input_name in input_names.split():
                arrays[f"{name}/{input_name}"] = step(images[input_name]).contiguous().numpy()
    arrays |= moved_targets()
    arrays["policy_changes"] = policy_changes(images["dull"])
    for number in range(2):
        stream = xoshiro(splitmix(splitmix(7) ^ number))
        arrays[f"stream_{number}"] = np.array(list(islice(stream, 8)), dtype=np.uint64)
    np.savez_compressed(Path(__file__).with_name("reference.npz"), **arrays)


if __name__ == "__main__":
    main()
