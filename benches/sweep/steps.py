"""Each step of the catalogue, on each depth and at each size, on one thread."""

import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import albumentations as a
import cv2
import numpy as np
import torch
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode, v2

from .case import DEPTHS, FOLDER, SIDES, Case, Work, each, photos, pipeline
from .opencv_steps import MEAN, STD, in_opencv

CATALOGUE = Path(__file__).parents[2] / "crates/stoker-vision/tests/catalogue.toml"
# The catalogue's lengths suit a photo of this height.
CATALOGUE_SIDE = 375
LENGTHS = ("size", "top", "left", "padding", "min_size", "max_size", "target_size")
# These do no work on pixels, or only that of other steps.
UNTIMED = "ToImage Rgb Identity RandomApply RandomChoice RandomOrder InputOnly Schedule"
# These work on targets.
UNTIMED += " Clamp Sanitize Convert Tighten Format ClassLimited Reduce"

Step = Callable[[Any], Any]


def scaled(value: Any, side: int) -> Any:
    if isinstance(value, list):
        return [scaled(own, side) for own in value]
    return max(1, value * side // CATALOGUE_SIDE)


def in_torchvision(name: str, given: dict[str, Any], side: int) -> Step:
    to_floats, crop = v2.ToDtype(torch.float32, scale=True), v2.RandomIoUCrop()
    corners = [[0.2 * side, 0.2 * side, 0.7 * side, 0.8 * side]]
    box = tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=(side, side))
    size = given.get("size")
    special: dict[str, Callable[[], Step]] = {
        "Crop": lambda: (
            lambda own: v2.functional.crop(own, given["top"], given["left"], size, size)
        ),
        "Rotate": lambda: v2.RandomRotation((20, 20), InterpolationMode.BILINEAR),
        "ScaleJitter": lambda: v2.ScaleJitter([given["target_size"]] * 2, given["scale_range"]),
        "RandomIoUCrop": lambda: lambda own: crop(own, box)[0],
        "Jpeg": lambda: v2.JPEG((5, 50)),
        "ToTensor": lambda: to_floats,
        "ToDtype": lambda: to_floats,
        "Compose": lambda: v2.Compose([to_floats, v2.Normalize(MEAN, STD)]),
    }
    return special.get(name, lambda: getattr(v2, name)(**given))()


def in_albumentations(name: str, given: dict[str, Any], side: int) -> Step:
    """The nearest thing to each step. Its elastic warp has a coarse grid, which is another job."""
    size, top, left = (given.get(key, 0) for key in ("size", "top", "left"))
    low, high = given.get("min_size", 0), given.get("max_size", 0)
    ranges = {"rotate": (-15, 15), "scale": (0.8, 1.2), "shear": (-10, 10)}
    makers: dict[str, Callable[[], Any]] = {
        "Resize": lambda: a.SmallestMaxSize(size),
        "CenterCrop": lambda: a.CenterCrop(size, size),
        "Crop": lambda: a.Crop(left, top, left + size, top + size),
        "RandomCrop": lambda: a.Sequential([a.Pad(given["padding"]), a.RandomCrop(size, size)], 1),
        "RandomResizedCrop": lambda: a.RandomResizedCrop((size, size)),
        "Pad": lambda: a.Pad(given["padding"], border_mode=cv2.BORDER_REFLECT_101),
        "Letterbox": lambda: a.LetterBox((size, size)),
        "RandomQuarterTurn": lambda: a.RandomRotate90(p=1),
        "RandomHsv": lambda: a.HueSaturationValue(p=1),
        "RandomHorizontalFlip": lambda: a.HorizontalFlip(p=1),
        "RandomVerticalFlip": lambda: a.VerticalFlip(p=1),
        "AlternatingFlip": lambda: a.HorizontalFlip(p=0.5),
        "Rotate": lambda: a.Rotate((20, 20), p=1),
        "RandomRotation": lambda: a.Rotate((-30, 30), interpolation=cv2.INTER_NEAREST, p=1),
        "RandomAffine": lambda: a.Affine(translate_percent=(-0.1, 0.1), p=1, **ranges),
        "RandomPerspective": lambda: a.Perspective(p=1),
        "RandomResize": lambda: a.SmallestMaxSize(list(range(low, high))),
        "RandomShortestSize": lambda: a.SmallestMaxSize(low),
        "ScaleJitter": lambda: a.RandomScale((-0.57, 0.28), p=1),
        "ColorJitter": lambda: a.ColorJitter(*[(0.6, 1.4)] * 3, (-0.1, 0.1), p=1),
        "Grayscale": lambda: a.ToGray(num_output_channels=1, p=1),
        "RandomGrayscale": lambda: a.ToGray(p=1),
        "RandomInvert": lambda: a.InvertImg(p=1),
        "RandomPosterize": lambda: a.Posterize((2, 2), p=1),
        "RandomSolarize": lambda: a.Solarize(p=1),
        "RandomAutocontrast": lambda: a.AutoContrast(method="pil", p=1),
        "RandomEqualize": lambda: a.Equalize(p=1),
        "RandomAdjustSharpness": lambda: a.Sharpen(p=1),
        "RandomChannelPermutation": lambda: a.ChannelShuffle(p=1),
        "RandomPhotometricDistort": lambda: a.PhotoMetricDistort(p=1),
        "RandomLighting": lambda: a.RGBShift(p=1),
        "GaussianBlur": lambda: a.GaussianBlur((9, 9), (1, 3), p=1),
        "GaussianNoise": lambda: a.GaussNoise((0.1, 0.1), per_channel=True, p=1),
        "Jpeg": lambda: a.ImageCompression(quality_range=(5, 50), p=1),
        "RandomErasing": lambda: a.Erasing(p=1),
        "Cutout": lambda: a.CoarseDropout((1, 1), (size, size), (size, size), p=1),
        "ToTensor": lambda: a.Sequential([a.ToFloat(), a.ToTensorV2()], p=1),
        "ToDtype": lambda: a.ToFloat(),
        "Compose": lambda: a.Sequential([a.Normalize(MEAN, STD), a.ToTensorV2()], p=1),
    }
    transform = makers[name]()
    return lambda image: transform(image=image)["image"]


def peers(name: str, given: dict[str, Any], side: int, depth: str) -> dict[str, Work]:
    """Those that have the step for this depth, each with images in its own layout."""
    arrays = list(photos(side, depth))
    if not (file := FOLDER / f"{side}-{depth}.npy").exists():
        np.save(file, photos(side, depth))
    tensors = [torch.from_numpy(array).permute(2, 0, 1) for array in arrays]
    # Putting the channels first is part of the work of ToTensor.
    if name not in ("ToTensor", "Compose"):
        tensors = [tensor.contiguous() for tensor in tensors]
    makers = {
        "torchvision": (in_torchvision, tensors),
        "AlbumentationsX": (in_albumentations, arrays),
        "OpenCV": (in_opencv, arrays),
    }
    # torchvision's policies draw some operations that it lacks for 16 bits.
    if "Aug" in name and depth == "u16":
        del makers["torchvision"]
    found = {}
    for peer, (make, images) in makers.items():
        with suppress(Exception):
            step = make(name, given, side)
            output = step(images[0])
            # Some give bytes for an image of another depth.
            if output.dtype == images[0].dtype or name in ("ToTensor", "ToDtype", "Compose"):
                found[peer] = each(step, images)
    return found


def cases() -> Iterator[Case]:
    for step in tomllib.loads(CATALOGUE.read_text())["transform"]:
        name = step.pop("type")
        for side in SIDES if not name.startswith(tuple(UNTIMED.split())) else ():
            given = {key: scaled(own, side) if key in LENGTHS else own for key, own in step.items()}
            for depth in DEPTHS:
                if "threshold" in given:
                    given = given | {"threshold": {"u8": 128, "u16": 32768, "f32": 0.5}[depth]}
                ours = {"kind": "step", "images": str(FOLDER / f"{side}-{depth}.npy")}
                ours["pipeline"] = pipeline({"type": name} | given)
                label = "ToTensor and Normalize" if name == "Compose" else name
                yield Case(
                    f"{label}, {depth}, {side}", ours, partial(peers, name, given, side, depth)
                )
