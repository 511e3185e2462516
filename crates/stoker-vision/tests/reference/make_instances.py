"""Write instances.json: what pycocotools, torchvision and OpenCV make of generated objects.

usage: make_instances.py    (needs torchvision 0.28, pycocotools and OpenCV)
"""

import json
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from pycocotools import mask as coco
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode as Mode
from torchvision.transforms.v2 import functional as F

RNG = np.random.default_rng(0)
SIZE = (40, 53)


def compressed(pixels: Any) -> str:
    return str(coco.encode(np.asfortranarray(pixels, np.uint8))["counts"].decode())


def polygons() -> Iterator[dict[str, Any]]:
    """Rings that cross themselves, each other and the image's edges, on whole and broken pixels."""
    for number in range(300):
        height, width = map(int, RNG.integers(1, 70, 2))
        decimals, reach = number % 3, [0, 0.3][number % 2]
        rings = [
            (RNG.uniform(-reach, 1 + reach, (RNG.integers(3, 9), 2)) * [width, height])
            .round(decimals)
            .ravel()
            .tolist()
            for _ in range(RNG.integers(1, 4))
        ]
        pixels = coco.decode(coco.merge(coco.frPyObjects(rings, height, width)))
        yield {"size": [height, width], "rings": rings, "text": compressed(pixels)}


def runs() -> Iterator[dict[str, Any]]:
    for share in [0, 1, *RNG.random(30)]:
        coarse = RNG.random(RNG.integers(1, 9, 2)) < share
        pixels = coarse.repeat(RNG.integers(1, 40), 0).repeat(RNG.integers(1, 4), 1)
        counts = [0] * int(pixels[0, 0]) + [len(list(run)) for _, run in groupby(pixels.T.ravel())]
        rows = ["".join(map(str, row)) for row in pixels.astype(int)]
        yield {"size": pixels.shape, "counts": counts, "text": compressed(pixels), "rows": rows}


def steps() -> Iterator[tuple[dict[str, Any], Callable[[Any], Any]]]:
    yield {"type": "Identity"}, lambda part: part
    yield {"type": "RandomHorizontalFlip", "p": 1}, F.horizontal_flip
    yield {"type": "RandomVerticalFlip", "p": 1}, F.vertical_flip
    yield {"type": "Crop", "top": 7, "left": 9, "size": [25, 30]}, lambda x: F.crop(x, 7, 9, 25, 30)
    yield {"type": "Pad", "padding": [1, 2, 3, 4]}, lambda x: F.pad(x, [1, 2, 3, 4])
    for size in [23, 31], [97, 80]:
        yield (
            {"type": "Resize", "size": size},
            lambda x, size=size: F.resize(x, size, Mode.NEAREST_EXACT),  # type: ignore[misc]
        )
    yield {"type": "Rotate", "degrees": 25}, lambda x: F.rotate(x, 25)
    yield (
        {"type": "RandomAffine", "degrees": [-12, -12], "scale": [1.3, 1.3], "shear": [9, 9]},
        lambda x: F.affine(x, -12, [0, 0], 1.3, [9, 0]),
    )


def geometry() -> Iterator[dict[str, Any]]:
    rings = [[3, 4, 25, 2, 17, 21], [30, 12, 51, 18, 44, 37, 36, 25], [8, 27, 27, 24, 13, 38]]
    masks = coco.decode(coco.frPyObjects(rings, *SIZE)).transpose(2, 0, 1).copy()
    points = torch.tensor([np.reshape(ring, (-1, 2))[:3].tolist() for ring in rings]) + 0.25
    boxes = torch.tensor([[3, 2, 25.5, 21.5], [30, 12, 51.5, 37.5], [8, 24, 27.5, 38.5]])
    parts = (
        tv_tensors.BoundingBoxes(boxes, format="XYXY", canvas_size=SIZE),
        tv_tensors.Image(masks),
        tv_tensors.KeyPoints(points, canvas_size=SIZE),
    )
    for step, function in steps():
        moved_boxes, moved_masks, moved_points = map(function, parts)
        yield {
            "step": step,
            "boxes": moved_boxes.tolist(),
            "masks": [compressed(mask.numpy()) for mask in moved_masks],
            "points": moved_points.tolist(),
        }


def hsv() -> Iterator[dict[str, Any]]:
    """In floats, since OpenCV's bytes have only 180 hues."""
    colours = RNG.integers(0, 256, (1, 100, 3))
    colours[0, :4] = [[0, 0, 0], [255, 255, 255], [90, 90, 90], [255, 0, 0]]
    for hue, saturation, value in [(0.015, 1.7, 0.6), (-0.3, 0.3, 1.4), (0.5, 1, 1)]:
        h, s, v = cv2.split(cv2.cvtColor((colours / 255).astype(np.float32), cv2.COLOR_RGB2HSV))
        changed = [(h + 360 * hue) % 360, (s * saturation).clip(0, 1), (v * value).clip(0, 1)]
        output = (255 * cv2.cvtColor(cv2.merge(changed), cv2.COLOR_HSV2RGB)).round().astype(int)
        gains = [hue, saturation, value]
        yield {"gains": gains, "input": colours.ravel().tolist(), "output": output.ravel().tolist()}


if __name__ == "__main__":
    cases = {make.__name__: list(make()) for make in [polygons, runs, geometry, hsv]}
    text = json.dumps(cases, separators=(",", ":"))
    Path(__file__).with_name("instances.json").write_text(text + "\n")
