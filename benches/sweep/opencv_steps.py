"""The steps as a program would write them with OpenCV and NumPy alone.

Its resizes do not antialias, which is less work.
"""

import math
from collections.abc import Callable
from random import choice, randint, randrange, sample, uniform
from typing import Any

import cv2
import numpy as np

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SHARPENING = (4 * np.eye(1, 9, 4) - 3 * (1 + 4 * np.eye(1, 9, 4)) / 13).reshape(3, 3)
TURNS = [None, cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_COUNTERCLOCKWISE]


def white(image: Any) -> float:
    return 1.0 if image.dtype == np.float32 else np.iinfo(image.dtype).max


def resized(image: Any, side: float) -> Any:
    return cv2.resize(image, (int(side), int(side)))


def cropped(image: Any, height: int, width: int) -> Any:
    top, left = randint(0, len(image) - height), randint(0, image.shape[1] - width)
    return image[top : top + height, left : left + width]


def padded(image: Any, by: int, border: int = cv2.BORDER_CONSTANT) -> Any:
    return cv2.copyMakeBorder(image, by, by, by, by, border)


def resized_crop(image: Any, size: int) -> Any:
    area, ratio = uniform(0.08, 1) * math.prod(image.shape[:2]), math.exp(uniform(-0.288, 0.288))
    sides = [
        min(image.shape[axis], int(math.sqrt(area * ratio**power)))
        for axis, power in ((0, -1), (1, 1))
    ]
    return resized(cropped(image, *sides), size)


def turned(image: Any, degrees: float, scale: float = 1, how: int = cv2.INTER_LINEAR) -> Any:
    side = len(image)
    matrix = cv2.getRotationMatrix2D((side / 2, side / 2), degrees, scale)
    return cv2.warpAffine(image, matrix, (side, side), flags=how)


def in_perspective(image: Any) -> Any:
    side = len(image)
    corners = np.array([[0, 0], [side, 0], [side, side], [0, side]], "f4")
    moved = abs(corners - np.random.uniform(0, side / 4, (4, 2)).astype("f4"))
    return cv2.warpPerspective(image, cv2.getPerspectiveTransform(corners, moved), (side, side))


def elastic(image: Any) -> Any:
    noise = cv2.randu(np.empty((len(image), len(image), 2), "f4"), (-1, -1), (1, 1))
    places = cv2.GaussianBlur(noise, (41, 41), 5) * 125
    places[..., 0] += np.arange(len(image), dtype="f4")
    places[..., 1] += np.arange(len(image), dtype="f4")[:, None]
    return cv2.remap(image, places, None, cv2.INTER_LINEAR)


def erased(image: Any, side: int) -> Any:
    cropped(copy := image.copy(), side, side)[:] = 0
    return copy


def by_plane(image: Any, change: Callable[[Any], Any]) -> Any:
    return cv2.merge([change(plane) for plane in cv2.split(image)])


def as_floats(image: Any) -> Any:
    return cv2.multiply(image, (1 / white(image),) * 4, dtype=cv2.CV_32F)


def normalized(image: Any) -> Any:
    planes = np.empty((3, *image.shape[:2]), "f4")
    for plane, own, mean, std in zip(planes, cv2.split(image), MEAN, STD, strict=True):
        cv2.addWeighted(own, 1 / white(image) / std, own, 0, -mean / std, plane, cv2.CV_32F)
    return planes


def compressed(image: Any) -> Any:
    assert image.dtype == np.uint8
    _, file = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, randint(5, 50)])
    return cv2.imdecode(file, cv2.IMREAD_COLOR)


def in_opencv(name: str, given: dict[str, Any], side: int) -> Callable[[Any], Any]:
    size, padding = given.get("size", 0), given.get("padding", 0)
    low, high = given.get("min_size", 0), given.get("max_size", 0)
    steps: dict[str, Callable[[Any], Any]] = {
        "Resize": lambda own: resized(own, size),
        "CenterCrop": lambda own: own[(side - size) // 2 :, (side - size) // 2 :][:size, :size],
        "Crop": lambda own: own[given["top"] :, given["left"] :][:size, :size],
        "RandomCrop": lambda own: cropped(padded(own, padding), size, size),
        "RandomSizeCrop": lambda own: cropped(own, *(randint(low, min(side, high)) for _ in "hw")),
        "RandomResizedCrop": lambda own: resized_crop(own, size),
        "Pad": lambda own: padded(own, padding, cv2.BORDER_REFLECT_101),
        "Letterbox": lambda own: resized(own, size),
        "RandomHorizontalFlip": lambda own: cv2.flip(own, 1),
        "RandomVerticalFlip": lambda own: cv2.flip(own, 0),
        "AlternatingFlip": lambda own: cv2.flip(own, 1) if randrange(2) else own,
        "Rotate": lambda own: turned(own, 20),
        "RandomRotation": lambda own: turned(own, uniform(-30, 30), 1, cv2.INTER_NEAREST),
        "RandomAffine": lambda own: turned(own, uniform(-15, 15), uniform(0.8, 1.2)),
        "RandomPerspective": in_perspective,
        "ElasticTransform": elastic,
        "RandomResize": lambda own: resized(own, randrange(low, high)),
        "RandomShortestSize": lambda own: resized(own, choice(low)),
        "ScaleJitter": lambda own: resized(own, given["target_size"] * uniform(0.4, 1.2)),
        "RandomZoomOut": lambda own: padded(own, int(side * uniform(0, 0.5))),
        "RandomQuarterTurn": lambda own: (
            own if (turn := choice(TURNS)) is None else cv2.rotate(own, turn)
        ),
        "Grayscale": lambda own: cv2.cvtColor(own, cv2.COLOR_RGB2GRAY),
        "RandomGrayscale": lambda own: cv2.cvtColor(
            cv2.cvtColor(own, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB
        ),
        "RandomInvert": lambda own: 1 - own if own.dtype == np.float32 else ~own,
        "RandomPosterize": lambda own: own & own.dtype.type(3 << (8 * own.itemsize - 2)),
        "RandomAutocontrast": lambda own: by_plane(
            own, lambda plane: cv2.normalize(plane, None, 0, white(own), cv2.NORM_MINMAX)
        ),
        "RandomEqualize": lambda own: by_plane(own, cv2.equalizeHist),
        "RandomAdjustSharpness": lambda own: cv2.filter2D(own, -1, SHARPENING),
        "RandomChannelPermutation": lambda own: cv2.merge(sample(cv2.split(own), 3)),
        "RandomLighting": lambda own: cv2.add(own, (*(uniform(0, 0.1) * white(own),) * 3, 0)),
        "GaussianBlur": lambda own: cv2.GaussianBlur(own, (9, 9), uniform(1, 3)),
        "Jpeg": compressed,
        "Cutout": lambda own: erased(own, size),
        "RandomErasing": lambda own: erased(own, int(side * math.sqrt(uniform(0.02, 0.33)))),
        "ToDtype": lambda own: own if own.dtype == np.float32 else as_floats(own),
        "Compose": normalized,
    }
    return steps[name]
