"""Pack small datasets with `stoker pack`, and read the shards with `webdataset` and `datasets`.

usage: compare_packed.py STOKER    (needs webdataset, datasets and Pillow)

It fails unless both readers give the pixels and the targets that the data was made of. A resized
JPEG must have the very codes that Pillow writes for the same pixels.
"""

import io
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

ROOT = Path((SCRATCH := tempfile.TemporaryDirectory()).name)
os.environ |= {"HF_HOME": str(ROOT / "home"), "HF_HUB_OFFLINE": "1", "TQDM_DISABLE": "1"}
os.environ |= {"HF_UPDATE_DOWNLOAD_COUNTS": "0", "HF_DATASETS_DISABLE_PROGRESS_BARS": "1"}

import webdataset  # noqa: E402

import datasets  # noqa: E402

STOKER = Path(sys.argv[1]).resolve()
RNG = np.random.default_rng(0)
HEIGHT, WIDTH, MAX_SIDE = 60, 80, 40
NAMES = ["a.b.c.jpg", "猫 1.png", "x..y.webp", "007.JPEG", "ünï.bmp", "f.jpg", "g.png", "h.jpg"]
CLASSES = ["007", "no: #1", "yes", "狗"]
CAPTIONS = ["007", "A cat.\nOr two.", "[1, 2]", "null", "猫 🐈", '"quoted"', "1e5", "a,b"]

Samples = dict[tuple[str, str], tuple[Image.Image, Any]]
"""Each image and its target, by its split and its key."""
Rows = Iterator[tuple[str, dict[str, Any], Any]]
"""Each has its split, its cells and the names of its classes."""


def photo(path: Path, height: int = HEIGHT, width: int = WIDTH, **options: Any) -> Image.Image:
    path.parent.mkdir(parents=True, exist_ok=True)
    coarse = Image.fromarray(RNG.integers(0, 256, (6, 8, 3), dtype=np.uint8))
    coarse.resize((width, height), Image.Resampling.BICUBIC).save(path, **options)
    return Image.open(path).convert("RGB")


def classes(root: Path) -> Samples:
    places = product(["train", "val", "test"], CLASSES, NAMES)
    keys = [(split, name, f"{split}/{name}/{file}") for split, name, file in places]
    return {(split, key): (photo(root / key), name) for split, name, key in keys}


def listed(root: Path, column: str, targets: list[Any]) -> Samples:
    rows = [{"file_name": name, column: own} for name, own in zip(NAMES, targets, strict=True)]
    samples = {
        ("train", row["file_name"]): (photo(root / row["file_name"]), row[column]) for row in rows
    }
    (root / "metadata.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return samples


def captions(root: Path) -> Samples:
    return listed(root, "text", CAPTIONS)


def tags(root: Path) -> Samples:
    return listed(root, "labels", [["a", "b", "c"][at % 2 : at % 4] for at in range(len(NAMES))])


def values(root: Path) -> Samples:
    return listed(root, "point", RNG.normal(size=(len(NAMES), 2)).astype(np.float32).tolist())


def masks(root: Path) -> Samples:
    (root / "masks").mkdir(parents=True)
    samples = {}
    for at, name in enumerate(NAMES):
        ids = RNG.integers(0, 300 if at % 2 else 4, (6, 8)).repeat(10, 0).repeat(10, 1)
        mask = Image.fromarray(ids.astype(np.uint16 if at % 2 else np.uint8))
        mask.save(root / "masks" / f"{Path(name).stem}.png")
        samples["train", f"images/{name}"] = (photo(root / "images" / name), ids)
    return samples


def objects(root: Path) -> Samples:
    """Most images have none, so a reader cannot guess the types. One photo is read unturned."""
    annotations: list[dict[str, Any]] = []
    samples, exif = {}, Image.Exif()
    exif[0x0112] = 3
    for at, name in enumerate(NAMES):
        found = []
        for number in range(max(0, at - 5)):
            x, y, width, height = (RNG.integers(8, 100, 4) / 4).tolist()
            ring = [x, y, x + width, y, x, y + height]
            found.append((CLASSES[number], [x, y, width, height], [ring]))
            about = {"bbox": found[-1][1], "segmentation": [ring], "category_id": 7 + number}
            annotations.append(about | {"image_id": at, "id": len(annotations)})
        turned: Any = {"exif": exif} if at == len(NAMES) - 1 else {}
        samples["train", f"train/{name}"] = (photo(root / "train" / name, **turned), found)
    size = {"height": HEIGHT, "width": WIDTH}
    coco = {
        "images": [{"id": at, "file_name": name} | size for at, name in enumerate(NAMES)],
        "categories": [{"id": 7 + at, "name": name} for at, name in enumerate(CLASSES)],
        "annotations": annotations,
    }
    (root / "train" / "_annotations.coco.json").write_text(json.dumps(coco))
    return samples


def target_of(row: dict[str, Any], names: Any) -> Any:
    if "objects" in row:
        own = row["objects"]
        labels = [names[label] for label in own["category"]]
        return list(zip(labels, own["bbox"], own["segmentation"] or [], strict=True))
    if "label" in row:
        return names[row["label"]]
    if "labels" in row:
        return [names[label] for label in row["labels"]]
    if "values" in row:
        return np.array(row["values"], np.float32).tolist()
    return np.array(row["mask"]) if "mask" in row else row["text"]


def as_in_parquet(sample: dict[str, Any]) -> Any:
    columns = {"cls": "label", "txt": "text", "mask.png": "mask"}
    columns |= dict.fromkeys(["jpg", "png", "webp", "bmp"], "image")
    there = {
        name: sample[field] for field, name in columns.items() if sample.get(field) is not None
    }
    return sample["json"] | there


def by_webdataset(folder: Path) -> Rows:
    keep_depth = webdataset.handle_extension("mask.png", lambda data: Image.open(io.BytesIO(data)))
    for split, about in json.loads((folder / "_info.json").read_text())["splits"].items():
        shards = [str(folder / name) for name in about["filenames"]]
        samples = webdataset.WebDataset(shards, shardshuffle=False).decode(keep_depth, "pil")
        for row in map(as_in_parquet, samples):
            yield split, row, about["stoker"]["names"]


def class_names(feature: Any) -> Any:
    inner = feature.values() if isinstance(feature, dict) else [getattr(feature, "feature", None)]
    found = (class_names(each) for each in inner if each is not None)
    return getattr(feature, "names", None) or next(filter(None, found), None)


def by_datasets(folder: Path, streaming: bool = False) -> Rows:
    for split, rows in datasets.load_dataset(str(folder), streaming=streaming).items():
        for row in rows:
            yield split, as_in_parquet(row) if "json" in row else row, class_names(rows.features)


def by_streaming(folder: Path) -> Rows:
    return by_datasets(folder, streaming=True)


def halved(target: Any) -> Any:
    if isinstance(target, np.ndarray):
        return np.array(
            Image.fromarray(target.astype(np.int32)).resize((40, 30), Image.Resampling.NEAREST)
        )
    if isinstance(target, list) and all(isinstance(own, tuple) for own in target):
        return [(name, *((np.array(own) / 2).tolist() for own in rest)) for name, *rest in target]
    return target


def compare(rows: Rows, samples: Samples, is_resized: bool) -> None:
    left = dict(samples)
    for split, row, names in rows:
        image, target = left.pop((split, row["key"]))
        found = np.array(ImageOps.exif_transpose(row["image"]).convert("RGB"), int)
        if is_resized:
            image, target = image.resize((40, 30), Image.Resampling.BILINEAR), halved(target)
        errors = np.abs(found - np.array(image))
        if is_resized and not row["key"].endswith((".png", ".bmp")):
            # The resize may be a grey level off, and JPEG then rounds otherwise.
            image.save(file := io.BytesIO(), "JPEG", quality=90)
            pillows = np.abs(np.array(Image.open(file), int) - np.array(image))
            assert errors.mean() < 1.1 * pillows.mean(), row["key"]
        else:
            assert errors.max() <= is_resized, row["key"]
        np.testing.assert_equal(target_of(row, names), target, row["key"])
    assert not left, left.keys()


def pack(data: Path, output: Path, *flags: object) -> Path:
    command = [str(own) for own in [STOKER, "pack", data, "-o", output, *flags]]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return output


def compare_readers() -> None:
    readers: dict[str, list[Callable[[Path], Rows]]] = {
        "webdataset": [by_webdataset, by_datasets],
        "parquet": [by_datasets, by_streaming],
    }
    for make in [classes, captions, tags, values, masks, objects]:
        samples = make(data := ROOT / make.__name__)
        for form, max_side in product(readers, [WIDTH, MAX_SIDE]):
            flags = ["--format", form, "--max-side", max_side, "--shard-size", "20kB"]
            flags += ["--values", "point"] * (make is values)
            flags += ["--exif-orientation=false"] * (make is objects and form == "parquet")
            folder = pack(data, ROOT / f"{make.__name__}-{form}-{max_side}", *flags)
            for reader in readers[form]:
                compare(reader(folder), samples, max_side == MAX_SIDE)
        print(f"{make.__name__}: {len(samples)} samples are the same in every reader")


def scan_of(jpeg: bytes) -> bytes:
    return jpeg[jpeg.index(b"\xff\xda") :]


def compare_jpeg() -> None:
    sizes = [(1, 1), (8, 8), (17, 9), (9, 40), (33, 100), (120, 250)]
    for (height, width), channels, quality in product(sizes, [1, 3], [1, 50, 90, 100]):
        name = f"{height}-{width}-{channels}-{quality}"
        noise = RNG.integers(0, 256, (height, width, 3), dtype=np.uint8)
        smooth = np.array(photo(ROOT / "smooth.png", height, width))
        images = np.stack([noise, 255 * (noise > 127), smooth]).astype(np.uint8)[..., :channels]
        np.save(ROOT / f"{name}.npy", images)
        flags = ["--quality", quality, "--no-shuffle", "--layout", "hwc"]
        shards = [str(own) for own in pack(ROOT / f"{name}.npy", ROOT / name, *flags).glob("*.tar")]
        samples = webdataset.WebDataset(shards, shardshuffle=False)
        for pixels, sample in zip(images, samples, strict=True):
            image = Image.fromarray(pixels[..., 0] if channels == 1 else pixels)
            options = {"quality": quality, "restart_marker_blocks": 24 if channels == 1 else 4}
            image.save(file := io.BytesIO(), "JPEG", **options)
            assert scan_of(sample["jpg"]) == scan_of(file.getvalue()), name
            assert Image.open(io.BytesIO(sample["jpg"])).tobytes() == Image.open(file).tobytes()
    print("JPEG: every scan is Pillow's, byte for byte")


if __name__ == "__main__":
    with SCRATCH:
        compare_jpeg()
        compare_readers()
