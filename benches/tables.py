"""Writes the files of the benchmark `tables`, and times `datasets` on them.

usage: tables.py [write]    (needs pandas, pyarrow and datasets; the files go under STOKER_DATA)

A row has eight floats, a town and a class. Each figure is the median of five runs.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import datasets

FOLDER = Path(os.environ["STOKER_DATA"]) / "tables"
BATCH, GROUP_ROWS = 256, 100_000


def frame(rows: int) -> Any:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 8)).astype("f4"), columns=list("abcdefgh"))
    table["town"] = np.array(["Graz", "Ulm", "Bern"])[rng.integers(0, 3, rows)]
    table["label"] = rng.integers(0, 10, rows)
    return table


def write() -> None:
    FOLDER.mkdir(exist_ok=True)
    for rows in (100_000, 1_000_000, 10_000_000):
        frame(rows).to_parquet(FOLDER / f"{rows}.parquet", row_group_size=GROUP_ROWS)


def report(name: str, work: Callable[[], Any]) -> None:
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    print(f"| {name} | {statistics.median(seconds):.3f} |", flush=True)


def epoch(data: Any) -> None:
    assert sum(len(batch["label"]) for batch in data.shuffle(seed=0).iter(BATCH)) == 1_000_000


def main() -> None:
    print("| a million rows | seconds |\n|---|---|")
    datasets.disable_caching()
    data = datasets.Dataset.from_parquet(str(FOLDER / "1000000.parquet"), keep_in_memory=True)
    data = data.remove_columns("town").with_format("numpy")
    report("datasets, a shuffled epoch in memory", partial(epoch, data))
    streamed = data.to_iterable_dataset(num_shards=10).with_format("numpy")
    report("datasets, iterable with a shuffle buffer", partial(epoch, streamed))


if __name__ == "__main__":
    write() if sys.argv[1:] == ["write"] else main()
