"""The other loaders' side of compare.py: for each line on standard input, one epoch and its rate.

usage: peers.py PEER WORKLOAD

Each peer imports its own libraries, since they do not all fit in one environment.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

DATA = Path(os.environ["STOKER_DATA"])
WORKERS = 2
SIDE = 224
MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
BATCH_SIZES = {"photos": 64, "large": 8}

Epoch = Callable[[], int]


def files_of(workload: str) -> list[str]:
    return sorted(str(path) for path in (DATA / workload).glob("*/*.JPEG"))


class Files:
    """A map-style data set, as PyTorch and FFCV take one."""

    def __init__(self, workload: str, load: Callable[[str], Any]) -> None:
        self.paths, self.load = files_of(workload), load

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        return self.load(self.paths[index]), index


def in_pytorch(workload: str, load: Callable[[str], Any]) -> Epoch:
    import torch

    torch.set_num_threads(1)
    loader = torch.utils.data.DataLoader(
        Files(workload, load),
        batch_size=BATCH_SIZES[workload],
        shuffle=True,
        num_workers=WORKERS,
        persistent_workers=True,
    )
    return lambda: sum(len(images) for images, _ in loader)


def torchvision(workload: str) -> Epoch:
    import torch
    from torchvision.io import decode_image
    from torchvision.transforms import v2

    steps = [v2.RandomResizedCrop(SIDE), v2.RandomHorizontalFlip()]
    finish = [v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD, inplace=True)]
    pipeline = v2.Compose(steps + finish)
    return in_pytorch(workload, lambda path: pipeline(decode_image(path, mode="RGB")))


def albumentations(workload: str) -> Epoch:
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
    import albumentations as a
    import cv2

    cv2.setNumThreads(0)
    steps = [a.RandomResizedCrop((SIDE, SIDE)), a.HorizontalFlip()]
    pipeline = a.Compose([*steps, a.Normalize(tuple(MEAN), tuple(STD)), a.ToTensorV2()])
    return in_pytorch(
        workload, lambda path: pipeline(image=cv2.imread(path, cv2.IMREAD_COLOR_RGB))["image"]
    )


def dali(workload: str) -> Epoch:
    from nvidia.dali import Pipeline, fn

    paths, batch_size = files_of(workload), BATCH_SIZES[workload]
    pipeline = Pipeline(batch_size=batch_size, num_threads=WORKERS, device_id=None)
    with pipeline:
        encoded, _ = fn.readers.file(files=paths, shuffle_after_epoch=True)
        crops = fn.decoders.image_random_crop(encoded, device="cpu")
        resized = fn.resize(crops, resize_x=SIDE, resize_y=SIDE)
        mirror = fn.random.coin_flip()
        pipeline.set_outputs(
            fn.crop_mirror_normalize(resized, mirror=mirror, mean=MEAN * 255, std=STD * 255)
        )
    pipeline.build()
    return lambda: sum(len(pipeline.run()[0]) for _ in range(len(paths) // batch_size))


def ffcv(workload: str) -> Epoch:
    """From its own packed file, which is written once and not timed."""
    import torch
    from ffcv import fields, transforms
    from ffcv.fields import decoders
    from ffcv.loader import Loader, OrderOption
    from ffcv.writer import DatasetWriter
    from PIL import Image

    torch.set_num_threads(1)
    packed = DATA / f"{workload}.beton"
    if not packed.exists():
        columns = {"x": fields.RGBImageField("jpg", jpeg_quality=90), "y": fields.IntField()}
        decoded = Files(workload, lambda path: np.array(Image.open(path).convert("RGB")))
        DatasetWriter(str(packed), columns, num_workers=WORKERS).from_indexed_dataset(decoded)
    images = [
        decoders.RandomResizedCropRGBImageDecoder((SIDE, SIDE)),
        transforms.RandomHorizontalFlip(),
        transforms.NormalizeImage(MEAN * 255, STD * 255, np.float32),
        transforms.ToTensor(),
        transforms.ToTorchImage(),
    ]
    loader = Loader(
        str(packed),
        batch_size=BATCH_SIZES[workload],
        num_workers=WORKERS,
        order=OrderOption.RANDOM,
        drop_last=False,
        pipelines={"x": images, "y": [decoders.IntDecoder(), transforms.ToTensor()]},
    )
    return lambda: sum(len(images) for images, _ in loader)


def main(peer: str, workload: str) -> None:
    peers = {make.__name__: make for make in [torchvision, albumentations, dali, ffcv]}
    epoch = peers[peer](workload)
    for _ in sys.stdin:
        start = time.perf_counter()
        images = epoch()
        print(images / (time.perf_counter() - start), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
