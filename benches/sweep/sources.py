"""Each kind of source, from opening it to the last of its samples, on one thread.

Ours reads in a random order. So do the peers, but for those that can only stream.
"""

import csv
import gzip
import io
import json
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import tables
import webdataset as wds
from torchvision.datasets import ImageFolder

from .case import DATA, FOLDER, Case, Work, each

SMALL, LARGE = "2,000 PNG files of 32", "250 photos"


def decoded(file: bytes) -> Any:
    return cv2.imdecode(np.frombuffer(file, "u1"), cv2.IMREAD_COLOR_RGB)


def read(path: str) -> Any:
    return cv2.imread(path, cv2.IMREAD_COLOR_RGB)


def shuffled(get: Callable[[int], Any], count: int) -> int:
    return each(get, np.random.permutation(count).tolist())()


def cifar_records() -> Any:
    files = sorted(DATA.glob("cifar-10-batches-bin/data_batch_*.bin"))
    return np.concatenate([np.fromfile(file, "u1") for file in files]).reshape(-1, 3073)


def write(root: Path, size: str) -> None:
    """The same images and classes, in every kind of source."""
    if size == SMALL:
        images = cifar_records()[:2000, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
        files, suffix = [cv2.imencode(".png", image)[1].tobytes() for image in images], "png"
    else:
        files, suffix = [path.read_bytes() for path in DATA.glob("photos/*/0.JPEG")], "jpg"
    labels = [number % 10 for number in range(len(files))]
    names = [f"{label}/{number}.{suffix}" for number, label in enumerate(labels)]
    root.mkdir(exist_ok=True)
    with (
        zipfile.ZipFile(root / "all.zip", "w") as archive,
        tarfile.open(root / "all.tar", "w") as tar,
    ):
        for number, (name, file, label) in enumerate(zip(names, files, labels, strict=True)):
            (root / "folder" / name).parent.mkdir(parents=True, exist_ok=True)
            (root / "folder" / name).write_bytes(file)
            archive.writestr(name, file)
            for field, content in ((suffix, file), ("cls", str(label).encode())):
                (member := tarfile.TarInfo(f"{number}.{field}")).size = len(content)
                tar.addfile(member, io.BytesIO(content))
    rows = [f"folder/{name},{label}\n" for name, label in zip(names, labels, strict=True)]
    (root / "list.csv").write_text("path,label\n" + "".join(rows))
    sizes = [decoded(file).shape for file in files]
    coco = {
        "categories": [{"id": label, "name": f"class {label}"} for label in range(10)],
        "images": [
            {"id": number, "file_name": f"folder/{name}", "height": size[0], "width": size[1]}
            for number, (name, size) in enumerate(zip(names, sizes, strict=True))
        ],
        "annotations": [
            {"id": number, "image_id": number, "category_id": label, "bbox": [2, 3, 20, 10]}
            for number, label in enumerate(labels)
        ],
    }
    (root / "coco.json").write_text(json.dumps(coco))
    table = pa.table({"image": [{"bytes": file, "path": ""} for file in files], "label": labels})
    pq.write_table(table, root / "all.parquet", row_group_size=100)


def of_folder(path: Path) -> int:
    folder = ImageFolder(path, loader=read)
    return shuffled(lambda index: folder[index][0], len(folder))


def of_list(path: Path) -> int:
    rows = list(csv.DictReader(path.read_text().splitlines()))
    return shuffled(lambda index: read(f"{path.parent}/{rows[index]['path']}"), len(rows))


def of_coco(path: Path) -> int:
    images = json.loads(path.read_text())["images"]
    return shuffled(lambda index: read(f"{path.parent}/{images[index]['file_name']}"), len(images))


def of_zip(path: Path) -> int:
    members = (archive := zipfile.ZipFile(path)).infolist()
    return shuffled(lambda index: decoded(archive.read(members[index])), len(members))


def of_tar(path: Path) -> int:
    rows = wds.WebDataset(str(path), shardshuffle=False)
    return sum(decoded(row.get("jpg") or row["png"]) is not None for row in rows)


def of_parquet(path: Path) -> int:
    files = pq.read_table(path, use_threads=False)["image"].to_pylist()
    return shuffled(lambda index: decoded(files[index]["bytes"]), len(files))


def of_array(path: Path) -> int:
    array = np.load(path, mmap_mode="r").view(np.ndarray)
    return shuffled(lambda index: array[index].copy(), len(array))


def of_cifar(_: Path) -> int:
    records = cifar_records()
    return shuffled(lambda index: records[index, 1:].reshape(3, 32, 32), len(records))


def of_mnist(path: Path) -> int:
    file = next(path.glob("train-images*"))
    content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    images = np.frombuffer(content, "u1", offset=16).reshape(-1, 28, 28)
    return shuffled(images.__getitem__, len(images))


def case(
    name: str,
    path: Path,
    peer: str,
    work: Callable[[Path], int],
    make: Callable[[], None] | None = None,
) -> Case:
    def peers() -> dict[str, Work]:
        if make and not path.exists():
            make()
        return {peer: partial(work, path)}

    return Case(name, {"kind": "source", "path": str(path)}, peers)


def table_peers(path: Path, rows: int) -> dict[str, Work]:
    """They may use every core, as ours does."""
    if not path.exists():
        frame = tables.frame(rows)
        writers = {".csv": partial(frame.to_csv, index=False), ".parquet": frame.to_parquet}
        writers.get(path.suffix, partial(frame.to_json, orient="records", lines=True))(path)
    readers: dict[str, dict[str, Callable[[Path], Any]]] = {
        ".csv": {"pandas": partial(pd.read_csv, engine="pyarrow"), "Polars": pl.read_csv},
        ".parquet": {"pandas": pd.read_parquet, "Polars": pl.read_parquet},
        ".jsonl": {"pandas": partial(pd.read_json, lines=True), "Polars": pl.read_ndjson},
    }
    return {
        peer: partial(lambda read: len(read(path)), read)
        for peer, read in readers[path.suffix].items()
    }


def cases() -> Iterator[Case]:
    kinds = [
        ("folder", "folder", "torchvision with OpenCV", of_folder),
        ("list", "list.csv", "csv with OpenCV", of_list),
        ("COCO", "coco.json", "json with OpenCV", of_coco),
        ("zip", "all.zip", "zipfile with OpenCV", of_zip),
        ("tar", "all.tar", "webdataset with OpenCV", of_tar),
        ("Parquet", "all.parquet", "pyarrow with OpenCV", of_parquet),
    ]
    for size, root in ((SMALL, FOLDER / "small"), (LARGE, FOLDER / "large")):
        for name, file, peer, work in kinds:
            yield case(f"{name}, {size}", root / file, peer, work, partial(write, root, size))
    for shape in [(2000, 32, 32, 3), (50000, 32, 32, 3), (1000, 224, 224, 3)]:
        path = FOLDER / f"stack-{shape[0]}.npy"
        make = partial(np.save, path, np.broadcast_to(np.arange(3, dtype="u1"), shape))
        yield case(f"NumPy, {shape[0]:,} images of {shape[1]}", path, "NumPy", of_array, make)
    yield case("CIFAR-10", DATA, "NumPy", of_cifar)
    yield case("MNIST", DATA / "mnist", "NumPy", of_mnist)
    for rows in (10_000, 1_000_000):
        for name, suffix in {"CSV": "csv", "JSON Lines": "jsonl", "Parquet": "parquet"}.items():
            path = FOLDER / f"table-{rows}.{suffix}"
            ours = {"kind": "table", "path": str(path)}
            yield Case(f"{name} table, {rows:,} rows", ours, partial(table_peers, path, rows))
