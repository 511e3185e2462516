"""Each sampler's order for one epoch, beside PyTorch's sampler and the same order in NumPy."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch.utils.data as data

from .case import Case, Work

CLASSES, BATCH = 100, 64


def orders(size: int) -> dict[str, dict[str, Callable[[], Any]]]:
    rng, indices = np.random.default_rng(0), range(size)
    labels = np.arange(size) * 7919 % CLASSES
    weights, by_class = labels + 1.0, np.argsort(labels, kind="stable").reshape(CLASSES, -1)
    evens, parts = np.arange(0, size, 2), np.split(np.arange(size), [size // 4])

    def pytorch(make: Callable[[], Any]) -> Callable[[], Any]:
        return lambda: list(make())

    def in_batches(groups: Any) -> Any:
        whole = rng.permuted(groups, axis=1)[:, : groups.shape[1] // BATCH * BATCH]
        return rng.permutation(whole.reshape(-1, BATCH))

    def by_ratio() -> Any:
        shuffled = rng.permutation(size)
        grouped = shuffled[np.argsort((labels[shuffled] // 13).astype("u1"), kind="stable")]
        return rng.permutation(grouped[: size // BATCH * BATCH].reshape(-1, BATCH))

    def by_blocks() -> Any:
        starts = rng.permutation(size // 100).repeat(100)
        return np.argsort(starts + rng.uniform(0, min(128, size // 1600), size))

    def mixed() -> Any:
        shares = [np.resize(rng.permutation(part), size // 2) for part in parts]
        return rng.permutation(np.concatenate(shares))

    shuffles = {
        "PyTorch": pytorch(lambda: data.RandomSampler(indices)),
        "NumPy": lambda: rng.permutation(size),
    }
    return {
        "SequentialSampler": {"PyTorch": pytorch(lambda: data.SequentialSampler(indices))},
        "RandomSampler": shuffles,
        "RandomSampler, with replacement": {"NumPy": lambda: rng.integers(0, size, size)},
        "PermutationSampler": shuffles,
        "SubsetRandomSampler": {"NumPy": lambda: rng.permutation(evens)},
        "WeightedRandomSampler": {
            "PyTorch": pytorch(lambda: data.WeightedRandomSampler(weights, size)),
            "NumPy": lambda: rng.choice(size, size, p=weights / weights.sum()),
        },
        "WeightedRandomSampler, without replacement": {
            "PyTorch": pytorch(lambda: data.WeightedRandomSampler(weights, size, False)),
            "NumPy": lambda: np.argsort(rng.exponential(size=size) / weights),
        },
        "ClassBalancedSampler": {
            "NumPy": lambda: rng.permutation(rng.permuted(by_class, axis=1).ravel())
        },
        "MixtureSampler": {"NumPy": mixed},
        "DistributedSampler": {
            "PyTorch": pytorch(lambda: data.DistributedSampler(indices, 4, 1)),
            "NumPy": lambda: rng.permutation(size)[1::4].copy(),
        },
        "RepeatedSampler": {"NumPy": lambda: rng.permutation(size)[: size // 3].repeat(3)},
        "PkSampler": {
            "NumPy": lambda: rng.permutation(rng.permuted(by_class, axis=1).reshape(-1, 4))
        },
        "BucketSampler": {"NumPy": lambda: in_batches(by_class)},
        "AspectRatioSampler": {"NumPy": by_ratio},
        "BlockShuffleSampler": {"NumPy": by_blocks},
    }


def peers(name: str, size: int) -> dict[str, Work]:
    def work(order: Callable[[], Any]) -> int:
        order()
        return size

    return {peer: partial(work, order) for peer, order in orders(size)[name].items()}


def cases() -> Iterator[Case]:
    for name in orders(CLASSES):
        for size in (10_000, 2_000_000):
            ours = {"kind": "sampler", "name": name, "len": size}
            yield Case(f"{name}, {size:,}", ours, partial(peers, name, size))
