"""Time each transform of the catalogue on one thread, beside torchvision and albumentations.

usage: transforms.py [NAME...]    (docs/performance.md says what it needs)

Each library gets 500x375 photos in its own favourite layout, and must hand back contiguous values.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

import albumentations as a
import cv2
import numpy as np
import torch
from compare import build
from PIL import Image
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode, v2

CATALOGUE = Path(__file__).parent.parent / "crates/stoker-vision/tests/catalogue.toml"
PHOTOS, ROUNDS, SECONDS = 16, 5, 0.1
# These do no work on pixels, or only that of other steps.
UNTIMED = "ToImage Rgb Identity RandomApply RandomChoice RandomOrder Clamp Sanitize Convert"
# These work on targets that the benchmark does not have.
UNTIMED += " Tighten Format ClassLimited Reduce"
# These have no like in the peers.
UNTIMED += " Timm Schedule RandomSizeCrop FixedSizeCrop"
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BOX = tv_tensors.BoundingBoxes([[100.0, 80, 350, 300]], format="XYXY", canvas_size=(375, 500))

Step = Callable[[Any], Any]


def in_torchvision(name: str, arguments: dict[str, Any]) -> Step | None:
    to_floats = v2.ToDtype(torch.float32, scale=True)
    crop = v2.RandomIoUCrop()
    special: dict[str, Step] = {
        "Crop": lambda image: v2.functional.crop(image, 40, 120, 224, 224),
        "Rotate": v2.RandomRotation((20, 20), InterpolationMode.BILINEAR),
        "ScaleJitter": v2.ScaleJitter((400, 400), (0.4, 1.2)),
        "RandomIoUCrop": lambda image: crop(image, BOX)[0],
        "Jpeg": v2.JPEG((5, 50)),
        "ToTensor": to_floats,
        "ToDtype": to_floats,
        "Compose": v2.Compose([to_floats, v2.Normalize(MEAN, STD, inplace=True)]),
    }
    if name in special or not hasattr(v2, name):
        return special.get(name)
    step: Step = getattr(v2, name)(**arguments)
    return step


def in_albumentations() -> dict[str, Any]:
    """The nearest thing to each step. Its resizes do not antialias, which is less work."""
    ranges = {"rotate": (-15, 15), "scale": (0.8, 1.2), "shear": (-10, 10)}
    border = cv2.BORDER_REFLECT_101
    return {
        "Resize": a.SmallestMaxSize(256),
        "CenterCrop": a.CenterCrop(224, 224),
        "Crop": a.Crop(120, 40, 344, 264),
        "RandomCrop": a.Sequential([a.Pad(16), a.RandomCrop(224, 224)], p=1),
        "RandomResizedCrop": a.RandomResizedCrop((224, 224)),
        "Pad": a.Pad(40, border_mode=border),
        "Letterbox": a.Sequential([a.LongestMaxSize(416), a.PadIfNeeded(416, 416, fill=114)], p=1),
        "RandomQuarterTurn": a.RandomRotate90(p=1),
        "RandomHsv": a.HueSaturationValue(p=1),
        "RandomHorizontalFlip": a.HorizontalFlip(p=1),
        "RandomVerticalFlip": a.VerticalFlip(p=1),
        "AlternatingFlip": a.HorizontalFlip(p=0.5),
        "Rotate": a.Rotate((20, 20), p=1),
        "RandomRotation": a.Rotate(30, interpolation=cv2.INTER_NEAREST, p=1),
        "RandomAffine": a.Affine(translate_percent=(-0.1, 0.1), p=1, **ranges),
        "RandomPerspective": a.Perspective(p=1),
        "ElasticTransform": a.ElasticTransform(alpha=250, sigma=5, p=1),
        "RandomResize": a.SmallestMaxSize(list(range(200, 400))),
        "RandomShortestSize": a.SmallestMaxSize([256, 320, 384]),
        "ScaleJitter": a.RandomScale((-0.68, -0.04), p=1),
        "ColorJitter": a.ColorJitter(0.4, 0.4, 0.4, 0.1, p=1),
        "Grayscale": a.ToGray(num_output_channels=1, p=1),
        "RandomGrayscale": a.ToGray(p=1),
        "RandomInvert": a.InvertImg(p=1),
        "RandomPosterize": a.Posterize(2, p=1),
        "RandomSolarize": a.Solarize(p=1),
        "RandomAutocontrast": a.AutoContrast(method="pil", p=1),
        "RandomEqualize": a.Equalize(p=1),
        "RandomAdjustSharpness": a.Sharpen(p=1),
        "RandomChannelPermutation": a.ChannelShuffle(p=1),
        "RandomLighting": a.RGBShift(p=1),
        "GaussianBlur": a.GaussianBlur((9, 9), (1, 3), p=1),
        "GaussianNoise": a.GaussNoise((0.1, 0.1), p=1),
        "Jpeg": a.ImageCompression(quality_range=(5, 50), p=1),
        "RandomErasing": a.Erasing(p=1),
        "Cutout": a.CoarseDropout((1, 1), (120, 120), (120, 120), p=1),
        "ToTensor": a.Sequential([a.ToFloat(), a.ToTensorV2()], p=1),
        "ToDtype": a.ToFloat(),
        "Compose": a.Sequential([a.Normalize(MEAN, STD), a.ToTensorV2()], p=1),
    }


def microseconds(step: Step | None, photos: list[Any]) -> float:
    if step is None:
        return float("inf")
    start, calls = time.perf_counter(), 0
    while time.perf_counter() - start < SECONDS:
        for photo in photos:
            output = step(photo)
            output.contiguous() if torch.is_tensor(output) else np.ascontiguousarray(output)
        calls += len(photos)
    return (time.perf_counter() - start) * 1e6 / calls


def by_keyword(transform: Any) -> Step | None:
    return None if transform is None else lambda image: transform(image=image)["image"]


def main(names: list[str]) -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(0)
    images = map(Image.open, sorted(Path(os.environ["STOKER_DATA"]).glob("photos/*/0.JPEG")))
    chosen = islice((image for image in images if image.size == (500, 375)), PHOTOS)
    arrays = [np.array(image.convert("RGB")) for image in chosen]
    tensors = [torch.from_numpy(array).permute(2, 0, 1).contiguous() for array in arrays]
    albumentations, ratios = in_albumentations(), []

    with tempfile.NamedTemporaryFile() as raw:
        np.stack(arrays).tofile(raw.name)
        command = [build("transforms", "--package=stoker-vision"), raw.name]
        ours = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert ours.stdin and ours.stdout
        print("| transform | burn-stoker | torchvision | albumentations | speed-up |")
        print("|---|---|---|---|---|")
        for step in tomllib.loads(CATALOGUE.read_text())["transform"]:
            line, name = json.dumps(step), step.pop("type")
            if name.startswith(tuple(UNTIMED.split())) or (names and name not in names):
                continue
            peers = [
                (in_torchvision(name, step), tensors),
                (by_keyword(albumentations.get(name)), arrays),
            ]
            rounds = []
            for _ in range(ROUNDS):
                print(line, file=ours.stdin, flush=True)
                rounds.append([float(ours.stdout.readline()), *(microseconds(*p) for p in peers)])
            ratios.append(median(min(times[1:]) / times[0] for times in rounds))
            cells = [f"{median(times):,.0f}".replace("inf", "") for times in np.transpose(rounds)]
            label = "ToTensor, Normalize" if name == "Compose" else name
            print(f"| {label} | {' | '.join(cells)} | {ratios[-1]:.2f}x |", flush=True)
        ours.communicate()
    ahead = sum(ratio >= 1 for ratio in ratios)
    print(f"\nAt least as fast on {ahead} of {len(ratios)}; the lowest is {min(ratios):.2f}x.")


if __name__ == "__main__":
    main(sys.argv[1:])
