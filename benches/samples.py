"""PyTorch's side of the benchmarks `rows`, `sequences` and `samples`.

It needs torchvision and transformers. Run `cargo bench --bench samples` first, which makes the
files. Each workload is timed in several settings, which take turns: compare with the fastest.
"""

import argparse
import functools
import itertools
import math
import os
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch.utils.data import BatchSampler, DataLoader, RandomSampler, TensorDataset
from torchvision.io import decode_image
from torchvision.transforms import InterpolationMode, v2
from torchvision.transforms.v2 import functional

WORKERS = 2
SHORTEST_TURN = 0.3
"""In seconds, as in common/mod.rs."""

Settings = dict[str, Iterable[Any]]
"""Each setting's batches, of which every pass is an epoch."""
Size = tuple[int, int]


class Mapped:
    """A map-style dataset."""

    def __init__(self, items: Sequence[Any], load: Callable[[Any], Any]) -> None:
        self.items, self.load = items, load

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> Any:
        return self.load(self.items[index])


class Epochs:
    """Calls a generator anew for each pass."""

    def __init__(self, epoch: Callable[[], Iterator[Any]]) -> None:
        self.epoch = epoch

    def __iter__(self) -> Iterator[Any]:
        return self.epoch()


def loader(dataset: Any, workers: int = WORKERS, **options: Any) -> Iterable[Any]:
    batches: Iterable[Any] = DataLoader(
        dataset, num_workers=workers, persistent_workers=workers > 0, **options
    )
    return batches


def made_by_cargo(name: str) -> Path:
    folder = Path(os.environ.get("STOKER_DATA", "$STOKER_DATA")) / name
    if not folder.is_dir():
        raise SystemExit(f"{folder} is missing; `cargo bench --bench samples -- {name}` makes it")
    return folder


def read(path: Path) -> Any:
    return decode_image(str(path), mode="RGB")


def to_float(image: Any) -> Any:
    return functional.to_dtype(image, torch.float32, scale=True)


def rows(count: int, columns: int) -> Settings:
    features, targets = torch.rand(count, columns), torch.rand(count)

    def by_hand() -> Iterator[Any]:
        for indices in torch.randperm(count).split(256):
            yield features.index_select(0, indices), targets.index_select(0, indices)

    table = TensorDataset(features, targets)
    sampler = BatchSampler(RandomSampler(table), 256, drop_last=False)
    return {
        "`index_select`, with no loader": Epochs(by_hand),
        "`DataLoader`, by batches, no workers": loader(table, 0, sampler=sampler, batch_size=None),
        "`DataLoader`, by batches": loader(table, sampler=sampler, batch_size=None),
    }


def sequences() -> Settings:
    # These take seconds to import, which the other workloads need not wait for.
    from tokenizers import Tokenizer, models
    from transformers import DataCollatorWithPadding, PreTrainedTokenizerFast
    from transformers.trainer_pt_utils import LengthGroupedSampler

    lengths = [random.randint(16, 512) for _ in range(25_000)]
    texts = [
        {"input_ids": torch.randint(30_000, (length,)).tolist(), "label": index % 4}
        for index, length in enumerate(lengths)
    ]
    # The collator asks its tokenizer only how to pad.
    words = Tokenizer(models.WordLevel({"[PAD]": 0}, "[PAD]"))
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, pad_token="[PAD]")
    options = {
        "batch_size": 64,
        "sampler": LengthGroupedSampler(64, lengths=lengths),
        "collate_fn": DataCollatorWithPadding(tokenizer, pad_to_multiple_of=8),
    }
    return {
        "length buckets": loader(texts, WORKERS, **options),
        "length buckets, no workers": loader(texts, 0, **options),
    }


def aspect_buckets(side: int, multiple: int) -> list[Size]:
    """As `AspectBuckets::around`."""
    shorts = range(multiple, side + 1, multiple)
    wide = [(short, side * side // short // multiple * multiple) for short in shorts]
    return sorted({size for a, b in wide if b <= 4 * a for size in [(a, b), (b, a)]})


def captions() -> Settings:
    buckets, members = aspect_buckets(512, 64), defaultdict(list)

    def bucket_of(path: Path) -> Size:
        with Image.open(path) as image:
            ratio = image.height / image.width
        return min(buckets, key=lambda size: abs(math.log(size[0] / size[1] / ratio)))

    items = [
        (path, path.with_suffix(".txt").read_text(), bucket_of(path))
        for path in sorted(made_by_cargo("captions").glob("*.jpg"))
    ]
    for index, (_, _, bucket) in enumerate(items):
        members[bucket].append(index)

    def batches() -> Iterator[list[int]]:
        shuffled = [random.sample(own, len(own)) for own in members.values()]
        cut = [own[start : start + 8] for own in shuffled for start in range(0, len(own), 8)]
        yield from random.sample(cut, len(cut))

    def load(item: tuple[Path, str, Size]) -> Any:
        path, caption, (height, width) = item
        image = read(path)
        size = image.shape[1:]
        scale = max(height / size[0], width / size[1])
        image = functional.resize(image, [round(side * scale) for side in size])
        top = random.randint(0, image.shape[1] - height)
        left = random.randint(0, image.shape[2] - width)
        image = to_float(functional.crop(image, top, left, height, width))
        image = functional.normalize(image, [0.5], [0.5], inplace=True)
        return image, caption, torch.tensor([*size, top, left])

    return {"torchvision": loader(Mapped(items, load), batch_sampler=Epochs(batches))}


def flipped_and_turned(*images: Any) -> list[Any]:
    is_flipped, turns = random.random() < 0.5, random.randrange(4)
    return [(image.flip(2) if is_flipped else image).rot90(turns, (1, 2)) for image in images]


def pairs() -> Settings:
    root = made_by_cargo("pairs")
    paths = [(root / "low" / high.name, high) for high in sorted(root.glob("high/*.png"))]

    def crop_both(pair: Iterable[Any]) -> Any:
        low, high = pair
        top, left = (random.randint(0, side - 48) for side in low.shape[1:])
        low = functional.crop(low, top, left, 48, 48)
        high = functional.crop(high, 4 * top, 4 * left, 192, 192)
        return [to_float(image) for image in flipped_and_turned(low, high)]

    crop, jpeg = v2.RandomCrop(192), v2.JPEG((40, 95))
    shrink = v2.Compose([v2.GaussianBlur(7, (0.2, 2.0)), v2.Resize(48, InterpolationMode.BICUBIC)])

    def degrade(pair: tuple[Path, Path]) -> Any:
        [high] = flipped_and_turned(crop(read(pair[1])))
        low = jpeg(functional.gaussian_noise(shrink(high), sigma=random.uniform(0, 0.05)))
        return to_float(low), to_float(high)

    datasets = {
        "two folders": Mapped(paths, lambda pair: crop_both(map(read, pair))),
        "two folders, cached": Mapped([[read(path) for path in pair] for pair in paths], crop_both),
        "degraded on the fly": Mapped(paths, degrade),
    }
    settings = {name: loader(own, batch_size=16, shuffle=True) for name, own in datasets.items()}
    alone = loader(datasets["two folders, cached"], 0, batch_size=16, shuffle=True)
    return settings | {"two folders, cached, no workers": alone}


def clips() -> Settings:
    classes = sorted(made_by_cargo("clips").iterdir())
    videos = [
        (sorted(video.iterdir()), label)
        for label, folder in enumerate(classes)
        for video in sorted(folder.iterdir())
    ]
    normalize = v2.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225], inplace=True)
    augment = v2.Compose([v2.RandomResizedCrop(112), v2.RandomHorizontalFlip()])

    def load(video: tuple[list[Path], int], stacks_first: bool) -> Any:
        paths, label = video
        start = random.randint(0, len(paths) - 16)
        frames = [read(path) for path in paths[start : start + 16]]
        if stacks_first:
            clip = augment(torch.stack(frames))
        else:
            # Of several plain tensors, v2 would transform the first alone.
            clip = torch.stack(augment([functional.to_image(frame) for frame in frames]))
        return normalize(to_float(clip)), label

    return {
        name: loader(
            Mapped(videos, functools.partial(load, stacks_first=first)), batch_size=8, shuffle=True
        )
        for name, first in [("stacked, then cropped", True), ("cropped, then stacked", False)]
    }


WORKLOADS: dict[str, Callable[[], Settings]] = {
    "rows-8": lambda: rows(1_000_000, 8),
    "rows-256": lambda: rows(200_000, 256),
    "sequences": sequences,
    "captions": captions,
    "pairs": pairs,
    "clips": clips,
}


def parts(batch: Any) -> list[Any]:
    return list(batch.values() if isinstance(batch, Mapping) else batch)


def rate(batches: Iterable[Any]) -> float:
    """The samples per second of one turn."""
    start, samples = time.perf_counter(), 0
    while time.perf_counter() - start < SHORTEST_TURN:
        samples += sum(len(parts(batch)[0]) for batch in batches)
    return samples / (time.perf_counter() - start)


def alternate(settings: Settings, rounds: int) -> None:
    _warm_up, *turns = [[rate(own) for own in settings.values()] for _ in range(rounds + 1)]
    print("| setting | samples/s | range |\n|---|---|---|")
    for name, rates in zip(settings, zip(*turns, strict=True), strict=True):
        print(f"| {name} | {statistics.median(rates):.0f} | {min(rates):.0f}-{max(rates):.0f} |")


def show_shapes(settings: Settings) -> None:
    for name, batches in settings.items():
        for batch in itertools.islice(batches, 3):
            print(name, *(list(getattr(part, "shape", [len(part)])) for part in parts(batch)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="+", choices=WORKLOADS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--shapes", action="store_true", help="show 3 batches, and time nothing")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    # The datasets hold closures, which only a forked worker can be given.
    torch.multiprocessing.set_start_method("fork")
    for name in arguments.workloads:
        print(f"\n{name}")
        if arguments.shapes:
            show_shapes(WORKLOADS[name]())
        else:
            alternate(WORKLOADS[name](), arguments.rounds)


if __name__ == "__main__":
    main()
