"""The other loaders' side of compare.py. contenders.py describes what a contender prints.

usage: peers.py PEER WORKLOAD [SHARD...]

Each peer imports its own libraries, since they do not all fit in one environment.
"""

import contextlib
import functools
import importlib
import itertools
import os
import random
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

DATA = Path(os.environ["STOKER_DATA"])
WORKERS = 2
SIDE, RESIZED, CIFAR_SIDE, CIFAR_PAD = 224, 256, 32, 4
ERASING = 0.25
SHUFFLE_BUFFER = 250

Epoch = Callable[[], Iterator[int]]
"""Gives the size of each batch."""


class Workload:
    def __init__(self, name: str, shards: tuple[str, ...]) -> None:
        name = name.removesuffix("-parquet")
        self.max_side = RESIZED if name == "packed" else None
        self.name, self.shards = name, list(shards)
        has_files = name.startswith(("cifar", "large", "progressive", "png", "webp", "tiff"))
        self.data = name if has_files else "photos"
        self.batch_size = {"cifar": 128, "large": 8}.get(self.data, 64)
        self.items: Any
        if name == "cifar":
            files = sorted(DATA.glob("cifar-10-batches-bin/data_batch_*.bin"))
            records = np.concatenate([np.fromfile(file, "u1") for file in files]).reshape(-1, 3073)
            self.items = records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1).copy()
            figures = [[0.4914, 0.4822, 0.4465], [0.247, 0.2435, 0.2616]]
        else:
            self.items = sorted(str(path) for path in (DATA / self.data).glob("*/*"))
            figures = [[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]
        self.mean, self.std = np.array(figures)


class Mapped:
    """A map-style dataset, as PyTorch and FFCV take one."""

    def __init__(self, work: Workload, load: Callable[[Any], Any]) -> None:
        self.items, self.load = work.items, load

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        return self.load(self.items[index]), index


def in_pytorch(work: Workload, load: Callable[[Any], Any]) -> Epoch:
    import torch

    torch.set_num_threads(1)
    loader = torch.utils.data.DataLoader(
        Mapped(work, load),
        batch_size=work.batch_size,
        shuffle=True,
        num_workers=WORKERS,
        persistent_workers=True,
    )
    return lambda: (len(images) for images, _ in loader)


def in_torchvision(work: Workload, read: Callable[[Any], Any], to_tensor: list[Any]) -> Epoch:
    import torch
    from torchvision.transforms import v2

    if work.name == "cifar":
        steps = [v2.RandomCrop(CIFAR_SIDE, CIFAR_PAD), v2.RandomHorizontalFlip()]
    elif work.name == "evaluation":
        steps = [v2.Resize(RESIZED), v2.CenterCrop(SIDE)]
    else:
        steps = [v2.RandomResizedCrop(SIDE), v2.RandomHorizontalFlip()]
    finish = [v2.ToDtype(torch.float32, scale=True), v2.Normalize(work.mean, work.std, True)]
    if work.name == "randaugment":
        steps.append(v2.RandAugment())
        finish.append(v2.RandomErasing(ERASING, inplace=True))
    pipeline = v2.Compose(steps + to_tensor + finish)
    return in_pytorch(work, lambda item: pipeline(read(item)))


def torchvision(work: Workload) -> Epoch:
    import torch
    from torchvision.io import decode_image

    if work.name == "cifar":
        return in_torchvision(work, lambda array: torch.from_numpy(array).permute(2, 0, 1), [])
    return in_torchvision(work, lambda path: decode_image(path, mode="RGB"), [])


def open_in_pillow(item: Any) -> Any:
    from PIL import Image

    return Image.open(item).convert("RGB") if isinstance(item, str) else Image.fromarray(item)


def pillow(work: Workload) -> Epoch:
    from torchvision.transforms import v2

    return in_torchvision(work, open_in_pillow, [v2.PILToTensor()])


def timm(work: Workload, has_prefetcher: bool = False) -> Epoch:
    """The A1 recipe, put together as timm's training script does."""
    import torch
    from timm import data

    torch.set_num_threads(1)
    mixing = {"mixup_alpha": 0.2, "cutmix_alpha": 1.0, "label_smoothing": 0.1, "num_classes": 1000}
    # timm repeats samples only in a distributed run, which this is one of with a single process.
    sampler = functools.partial(data.loader.RepeatAugSampler, num_replicas=1, rank=0)
    data.loader.RepeatAugSampler = sampler
    loader = data.create_loader(
        data.create_dataset("", root=str(DATA / work.data)),
        input_size=SIDE,
        batch_size=work.batch_size,
        is_training=True,
        auto_augment="rand-m7-mstd0.5-inc1",
        interpolation="random",
        num_aug_repeats=3,
        distributed=True,
        num_workers=WORKERS,
        use_prefetcher=has_prefetcher,
        collate_fn=data.FastCollateMixup(**mixing) if has_prefetcher else None,
        device=torch.device("cpu"),
    )
    mix, epochs = data.Mixup(**mixing), itertools.count()

    def epoch() -> Iterator[int]:
        loader.sampler.set_epoch(next(epochs))
        for images, targets in loader:
            yield len(images if has_prefetcher else mix(images, targets)[0])

    return epoch


def timm_prefetcher(work: Workload) -> Epoch:
    return timm(work, has_prefetcher=True)


def albumentations_sample(work: Workload) -> Callable[[Any], Any]:
    os.environ |= dict.fromkeys(
        ["NO_ALBUMENTATIONS_UPDATE", "ALBUMENTATIONS_NO_TELEMETRY", "ALBUMENTATIONS_OFFLINE"], "1"
    )
    import albumentations as a
    import cv2

    def read(item: Any) -> Any:
        return cv2.imread(item, cv2.IMREAD_COLOR_RGB) if isinstance(item, str) else item

    cv2.setNumThreads(0)
    if work.name == "cifar":
        padded = CIFAR_SIDE + 2 * CIFAR_PAD
        steps = [a.PadIfNeeded(padded, padded), a.RandomCrop(CIFAR_SIDE, CIFAR_SIDE)]
        steps.append(a.HorizontalFlip())
    elif work.name == "evaluation":
        steps = [a.SmallestMaxSize(RESIZED), a.CenterCrop(SIDE, SIDE)]
    else:
        steps = [a.RandomResizedCrop((SIDE, SIDE)), a.HorizontalFlip()]
    pipeline = a.Compose([*steps, a.Normalize(tuple(work.mean), tuple(work.std)), a.ToTensorV2()])
    return lambda item: pipeline(image=read(item))["image"]


def albumentations(work: Workload) -> Epoch:
    return in_pytorch(work, albumentations_sample(work))


def tifffile(work: Workload) -> Epoch:
    """With OpenCV alone, since AlbumentationsX lacks 16 bits. The resize does not antialias."""
    import cv2
    from sweep.opencv_steps import normalized, resized_crop
    from tifffile import imread

    def load(path: str) -> Any:
        crop = resized_crop(imread(path, maxworkers=1), SIDE)
        return normalized(cv2.flip(crop, 1) if random.getrandbits(1) else crop)

    cv2.setNumThreads(0)
    return in_pytorch(work, load)


def dali(work: Workload) -> Epoch:
    from nvidia.dali import fn, pipeline_def, types
    from nvidia.dali.auto_aug.rand_augment import rand_augment

    name, size, count = work.name, work.batch_size, len(work.items) // work.batch_size
    finish = {"mean": work.mean * 255, "std": work.std * 255}

    def shuffled() -> Iterator[Any]:
        while True:
            order = np.random.permutation(len(work.items))[: count * size]
            yield from (work.items[indices] for indices in order.reshape(count, size))

    def graph() -> Any:
        if name == "cifar":
            shift = fn.random.uniform(values=list(range(-CIFAR_PAD, CIFAR_PAD + 1)), shape=[2])
            images = fn.slice(
                fn.external_source(shuffled, layout="HWC"),
                start=fn.cast(shift, dtype=types.INT32),
                shape=[CIFAR_SIDE] * 2,
                axes=[0, 1],
                out_of_bounds_policy="pad",
            )
            return fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip(), **finish)
        encoded, _ = fn.readers.file(files=work.items, shuffle_after_epoch=True)
        if name == "evaluation":
            images = fn.resize(fn.decoders.image(encoded, device="cpu"), resize_shorter=RESIZED)
            return fn.crop_mirror_normalize(images, crop=[SIDE] * 2, **finish)
        images = fn.resize(fn.decoders.image_random_crop(encoded, device="cpu"), size=[SIDE] * 2)
        if name == "randaugment":
            images = rand_augment(images, n=2, m=9, interp_type=types.INTERP_NN)
            if fn.random.coin_flip(probability=ERASING):
                anchor, shape = (fn.random.uniform(range=[0.1, 0.5], shape=[2]) for _ in range(2))
                images = fn.erase(images, anchor=anchor, shape=shape, normalized=True)
        return fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip(), **finish)

    define = pipeline_def(graph, enable_conditionals=name == "randaugment")
    pipeline = define(batch_size=size, num_threads=WORKERS, device_id=None)
    pipeline.build()
    return lambda: (len(pipeline.run()[0]) for _ in range(count))


def ffcv(work: Workload) -> Epoch:
    """From its own packed file, which is written once."""
    import torch
    from ffcv import fields, transforms
    from ffcv.fields import decoders
    from ffcv.loader import Loader, OrderOption
    from ffcv.writer import DatasetWriter

    torch.set_num_threads(1)
    packed = DATA / f"{work.data}{f'-{work.max_side}' if work.max_side else ''}.beton"
    if not packed.exists():
        form = "raw" if work.name == "cifar" else "jpg"
        images = fields.RGBImageField(form, max_resolution=work.max_side, jpeg_quality=90)
        writer = DatasetWriter(
            str(packed), {"x": images, "y": fields.IntField()}, num_workers=WORKERS
        )
        writer.from_indexed_dataset(Mapped(work, lambda item: np.array(open_in_pillow(item))))
    # The packed file takes the images' place in memory.
    del work.items
    flip = transforms.RandomHorizontalFlip()
    if work.name == "cifar":
        steps = [decoders.SimpleRGBImageDecoder(), transforms.RandomTranslate(CIFAR_PAD), flip]
    elif work.name == "evaluation":
        steps = [decoders.CenterCropRGBImageDecoder((SIDE, SIDE), ratio=SIDE / RESIZED)]
    else:
        steps = [decoders.RandomResizedCropRGBImageDecoder((SIDE, SIDE)), flip]
    steps.append(transforms.NormalizeImage(work.mean * 255, work.std * 255, np.float32))
    steps += [transforms.ToTensor(), transforms.ToTorchImage()]
    loader = Loader(
        str(packed),
        batch_size=work.batch_size,
        num_workers=WORKERS,
        order=OrderOption.RANDOM,
        drop_last=False,
        pipelines={"x": steps, "y": [decoders.IntDecoder(), transforms.ToTensor()]},
    )
    return lambda: (len(images) for images, _ in loader)


def streamed(work: Workload, rows: Any, column: Callable[[Any], bytes]) -> Epoch:
    """Decodes each row's JPEG with torchvision, on tensors, which is the fastest way."""
    import torch
    from torchvision.io import decode_image
    from torchvision.transforms import v2

    torch.set_num_threads(1)
    steps = [v2.RandomResizedCrop(SIDE), v2.RandomHorizontalFlip()]
    steps += [v2.ToDtype(torch.float32, scale=True), v2.Normalize(work.mean, work.std, True)]
    pipeline = v2.Compose(steps)

    def collate(batch: list[Any]) -> Any:
        files = (torch.frombuffer(bytearray(column(row)), dtype=torch.uint8) for row in batch)
        return torch.stack([pipeline(decode_image(file, mode="RGB")) for file in files])

    loader = torch.utils.data.DataLoader(
        rows, work.batch_size, num_workers=WORKERS, persistent_workers=True, collate_fn=collate
    )
    return lambda: map(len, loader)


def webdataset(work: Workload) -> Epoch:
    import webdataset as wds

    rows = wds.WebDataset(work.shards, shardshuffle=len(work.shards)).shuffle(SHUFFLE_BUFFER)
    return streamed(work, rows, lambda row: row["jpg"])


def datasets(work: Workload) -> Epoch:
    import datasets as hf

    rows = hf.IterableDataset.from_parquet(work.shards).cast_column("image", hf.Image(decode=False))
    rows = rows.shuffle(buffer_size=SHUFFLE_BUFFER, max_buffer_input_shards=1)
    return streamed(work, rows, lambda row: row["image"]["bytes"])


def datasets_in_arrow(work: Workload) -> Epoch:
    """CIFAR-10 as `load_dataset` keeps it, with each row's PNG decoded by torchvision."""
    os.environ |= {"HF_HUB_OFFLINE": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
    import torch
    from torchvision.io import decode_image

    import datasets as hf

    file = DATA / "cifar10-parquet-old/plain_text/train-00000-of-00001.parquet"
    rows = hf.Dataset.from_parquet(str(file), cache_dir=str(DATA / "arrow"))
    work.items = rows.cast_column("img", hf.Image(decode=False))

    def read(row: Any) -> Any:
        return decode_image(torch.frombuffer(bytearray(row["img"]["bytes"]), dtype=torch.uint8))

    return in_torchvision(work, read, [])


def ultralytics(work: Workload) -> Epoch:
    """Its own dataset and loader, with the default augmentation of its trainer."""
    # It would otherwise ask the network whether it is there, report usage, and install packages.
    settings = DATA / "detection/settings"
    settings.mkdir(exist_ok=True)
    os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false"}
    os.environ["YOLO_CONFIG_DIR"] = str(settings)
    with contextlib.redirect_stdout(sys.stderr):
        from ultralytics.cfg import get_cfg
        from ultralytics.data import build_dataloader, build_yolo_dataset
        from ultralytics.utils import SETTINGS

        SETTINGS.update(sync=False)
        config = get_cfg(overrides={"cache": "ram" if work.name == "yolo-cached" else False})
        data = {"names": dict(enumerate(map(str, range(80)))), "nc": 80, "channels": 3}
        samples = build_yolo_dataset(config, str(DATA / "detection/images"), 16, data)
        loader = build_dataloader(samples, 16, WORKERS)
    assert loader.num_workers == WORKERS
    return lambda: (len(batch["img"]) for batch in loader)


def torchvision_jitter(work: Workload) -> Epoch:
    import torch
    from torchvision.datasets import CocoDetection, wrap_dataset_for_transforms_v2
    from torchvision.transforms import v2

    steps = [
        v2.ToImage(),
        v2.ScaleJitter((1024, 1024)),
        v2.RandomCrop(1024, pad_if_needed=True),
        v2.RandomHorizontalFlip(),
        v2.SanitizeBoundingBoxes(),
        v2.ToDtype(torch.float32, scale=True),
        v2.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225), inplace=True),
    ]
    root = DATA / "detection"
    with contextlib.redirect_stdout(sys.stderr):
        coco = CocoDetection(root / "images", root / "few.json", transforms=v2.Compose(steps))
    samples = wrap_dataset_for_transforms_v2(coco, target_keys=["boxes", "labels", "masks"])
    loader = torch.utils.data.DataLoader(
        samples, 8, shuffle=True, num_workers=WORKERS, persistent_workers=True, collate_fn=list
    )
    return lambda: map(len, loader)


def main(peer: str, workload: str, *shards: str) -> None:
    makers = [torchvision, pillow, albumentations, dali, ffcv, webdataset, datasets]
    makers += [ultralytics, torchvision_jitter, timm, timm_prefetcher, datasets_in_arrow, tifffile]
    work = Workload(workload, shards)
    if shards:
        # Nothing is asked of the Hub, and importing is not counted as opening.
        os.environ |= {
            "HF_HUB_OFFLINE": "1",
            "HF_DATASETS_OFFLINE": "0",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
        }
        for module in ["torchvision.transforms.v2", peer]:
            importlib.import_module(module)
    start = time.perf_counter()
    epoch = {make.__name__: make for make in makers}[peer](work)
    opening, warm_up = time.perf_counter() - start, epoch()
    first = next(warm_up)
    print(opening, time.perf_counter() - start, flush=True)
    print((first + sum(warm_up)) / (time.perf_counter() - start), flush=True)
    for _ in sys.stdin:
        start = time.perf_counter()
        images = sum(epoch())
        print(images / (time.perf_counter() - start), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
